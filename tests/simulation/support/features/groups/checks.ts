import assert from 'node:assert/strict';
import { DEPLOYMENTS, ROLLOUTS } from '../../../../../src/api/resources.js';
import { hashOf } from '../../promises/limits.js';
import {
  GROUP,
  holderOf,
  isFinished,
  peersOf,
  progressOf,
  RELEASE,
  releaseIn,
  stepsIn,
  storedIn,
} from './members.js';
import { raisedWeight } from './weights.js';

const namedIn = (scene, name) => scene.server.get(holderOf(scene, name)).metadata.annotations[RELEASE];

/** Of the slowest peer, and -1 if one is not taking part. */
const slowest = (rollout, find, release = releaseIn(rollout.status)) =>
  Math.min(...peersOf(rollout).map(name => progressOf(find(ROLLOUTS, name), release) ?? -1));

/** Whether a write, for any member, keeps to the group. It is judged on the peers that its pass had observed. */
export function judgeAny(write) {
  const { scene, kind, before, after, sent } = write;
  const { name } = sent.observed.rollout.metadata;
  const owner =
    kind === 'Rollout'
      ? after.metadata
      : after.metadata.ownerReferences?.find(each => each.kind === 'Rollout');
  assert.equal(owner?.name ?? name, name, 'groups: a member wrote to a peer');

  const own = write.seen(ROLLOUTS, name);
  const { status } = own ?? {};
  if (!status || peersOf(own).length === 0) return;
  if (write.action.subresource === 'status') keepsAborts(write, before.status ?? {}, after.status ?? {});
  const raised = raisedWeight(write, own);

  const isUpdating = status.stableRS && !isFinished(status) && releaseIn(status);
  if (!isUpdating || status.promoteFull || scene.wasStable(status.currentPodHash)) return;
  const index = status.currentStepIndex ?? 0;
  // A revision that is only given another name belongs to that release at once.
  const holder = own.spec.workloadRef ? write.seen(DEPLOYMENTS, name) : own;
  if (slowest(own, (...id) => write.seen(...id), holder?.metadata.annotations[RELEASE]) >= index) return;

  const reached = stepsIn(own)
    .slice(0, index)
    .map(step => step.setWeight ?? 0);
  assert.ok(raised <= Math.max(0, ...reached), 'groups: took a weight ahead of a peer');
  if (kind === 'ReplicaSet' && index === 0 && hashOf(after) === status.currentPodHash) {
    const hasStable = scene.server
      .list(write.action.target.resource)
      .some(set => hashOf(set) === status.stableRS);
    const starts = before?.spec.replicas === 0 && after.spec.replicas > 0;
    assert.ok(!(starts && hasStable), 'groups: started a pod before its peers had joined');
  }
  const is = kind === 'Rollout' && after.status;
  const isSame = field => is[field] === status[field];
  if (!is || !['currentPodHash', 'currentStepHash'].every(isSame) || releaseIn(is) !== releaseIn(status))
    return;
  const was = before.status ?? {};
  assert.ok(!(is.currentStepIndex > was.currentStepIndex), 'groups: finished a step ahead of a peer');
  assert.ok(!isFinished(is) || isFinished(was), 'groups: finished the update ahead of a peer');
}

function keepsAborts(write, was, is) {
  const isSameUpdate = was.currentPodHash === is.currentPodHash;
  if (was.abort && storedIn(was).followed && isSameUpdate && !was.promoteFull && !isFinished(is))
    assert.ok(is.abort, 'groups: a followed abort ended with no retry');
  const { followed } = storedIn(is);
  if (was.abort || !followed) return;
  assert.ok(!(isSameUpdate && isFinished(was)), 'groups: a finished member aborted');
  const { status } = write.seen(ROLLOUTS, followed);
  assert.ok(
    status.abort && releaseIn(status) === releaseIn(is) && !storedIn(status).followed,
    "groups: followed what was not a peer's own abort of the release",
  );
}

/** The version since which `read` has given what it gives now. */
function since(scene, rollout, read) {
  const version = Number(rollout.metadata.resourceVersion);
  const { before } = scene.server.history[version - 1];
  return before && read(before.status ?? {}) === read(rollout.status) ? since(scene, before, read) : version;
}

export function atRest(scene) {
  const members = scene.server.list(ROLLOUTS).filter(each => peersOf(each).length > 0);
  for (const member of members) {
    const { status } = member;
    const release = releaseIn(status);
    if (!release || !status.stableRS || isFinished(status) || status.abort) continue;
    const begunAt = since(
      scene,
      member,
      each => `${each.currentPodHash} ${releaseIn(each)} ${each.abortedAt}`,
    );
    const hasAbortedSince = peer =>
      peer.status.abort &&
      peer.status.abortedAt &&
      !isFinished(peer.status) &&
      releaseIn(peer.status) === release &&
      !storedIn(peer.status).followed &&
      since(scene, peer, each => each.abortedAt) > begunAt;
    assert.ok(!members.some(hasAbortedSince), "groups: a peer's abort was not followed");
    // The slowest waits for nobody, so the group cannot wait for itself.
    if (/of its group has yet to finish step/.test(status.message))
      assert.ok(
        slowest(member, scene.find) < status.currentStepIndex,
        'groups: waits for a peer that is not behind',
      );
    if (/of its group (is|has gone|has yet to take)/.test(status.message))
      assert.equal(
        slowest(member, scene.find, namedIn(scene, member.metadata.name)),
        -1,
        'groups: waits for a peer that is there',
      );
  }
  if (scene.status.phase === 'Healthy' && releaseIn(scene.status) === 'good')
    for (const { status } of members)
      assert.ok(status.phase === 'Healthy' || status.abort, 'groups: a peer did not converge');
}

export function mistakes(scene) {
  const { rollout } = scene;
  if (peersOf(rollout).length === 0) return [];
  if (rollout.spec.strategy.blueGreen) return [GROUP];
  const release = namedIn(scene, 'web');
  const differs = peer =>
    peer &&
    peer.metadata.annotations[RELEASE] === release &&
    storedIn(peer.status).release === release &&
    stepsIn(peer).length !== stepsIn(rollout).length;
  return peersOf(rollout).some(name => differs(scene.find(ROLLOUTS, name))) ? ['steps'] : [];
}

/** A peer that is behind is a planned wait. */
export function mayWait(scene) {
  const progress = slowest(scene.rollout, scene.find, namedIn(scene, 'web'));
  return progress >= 0 && progress < scene.status.currentStepIndex;
}

/** One that is not taking part is a stall. */
export const isStalled = write =>
  slowest(write.rollout, (...id) => write.seen(...id), storedIn(write.after.status).release) < 0;
