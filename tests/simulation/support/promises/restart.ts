import assert from 'node:assert/strict';
import { REPLICA_SETS, SERVICES } from '../../../../src/api/resources.js';
import { HASH, SECOND } from '../release.js';
import { routersIn } from '../routers.js';
import { ownerOf } from '../scene.js';
import { hashOf, hasSpare } from './limits.js';
import { trafficIn } from './traffic.js';

/** Promise 3 for a restart: it takes no serving revision's last pod, and its spare stays only while it is needed. */

const mayGoDown = ({ isCanary, settings }) =>
  (isCanary && parseInt(settings.maxSurge) === 0) || settings.maxUnavailable === '100%';

const isRestarting = ({ spec, status }) => spec.restartAt && spec.restartAt !== status?.restartedAt;

function isServing(write, hash) {
  const { status, settings, rollout } = write;
  if (hash === status.stableRS || (hash === status.currentPodHash && !status.abort)) return true;
  if (!write.isCanary) return write.known(SERVICES, settings.activeService)?.spec.selector[HASH] === hash;
  return routersIn(rollout.spec).some(router => trafficIn(router, write.known)?.weightOn(hash) > 0);
}

export function keepsLastPod(write) {
  const { scene, sent, before } = write;
  const set = write.sets.find(({ metadata }) => metadata.uid === ownerOf(before)?.uid);
  if (!set || mayGoDown(write) || !isServing(write, hashOf(set))) return;
  const ready = write.podLists
    .flatMap(([, pods]) => pods)
    .filter(pod => ownerOf(pod)?.uid === set.metadata.uid && pod.status?.conditions);
  // By the server's clock, whatever the controller's says.
  const isAvailable = ({ status }) =>
    Date.parse(status.conditions[0].lastTransitionTime) + (set.spec.minReadySeconds ?? 0) * SECOND <=
    scene.cluster.now;
  if (!ready.some(pod => pod.metadata.uid === before.metadata.uid && isAvailable(pod))) return;
  const evicted = scene.sent
    .filter(({ observed, action }) => observed === sent.observed && action.verb === 'evict')
    .map(({ action }) => action.uid);
  assert.ok(
    ready.some(pod => !evicted.includes(pod.metadata.uid)),
    "promise 3: a restart took a revision's last pod",
  );
}

export function spareIsNeeded(write) {
  const { action, after, rollout } = write;
  if (!action.body?.spec) return;
  const before = write.seen(REPLICA_SETS, after.metadata.name);
  const size = after.spec.replicas;
  // A ReplicaSet removes a pod that is down before one that is up, so a size of 1 keeps the last.
  if (action.rule === 'remove-spare-pod') assert.equal(size, 1, 'promise 3: a pod went with the spare');
  if (!hasSpare(action.body)) return;
  assert.equal(size, 2, 'promise 3: the mark of a spare on another size');
  if (hasSpare(before)) return;
  assert.ok(
    before.spec.replicas === 1 && isRestarting(rollout) && !mayGoDown(write),
    'promise 3: a needless spare pod',
  );
}

export function noSpareIsLeft(scene) {
  for (const set of scene.replicaSets.filter(hasSpare))
    assert.ok(
      isRestarting(scene.rollout) && set.spec.replicas === 2 && set.status.availableReplicas < 2,
      'promise 8: a spare pod was left',
    );
}
