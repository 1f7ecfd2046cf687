import * as E from 'fp-ts/lib/Either.js';
import assert from 'node:assert/strict';
import { sameJson } from '../../../../src/api/json.js';
import { HPAS, ROLLOUTS } from '../../../../src/api/resources.js';
import { readId } from '../../../../src/dsl/action.js';
import { SECOND } from '../release.js';
import { blamesNobody } from '../restores.js';
import { ownerOf } from '../scene.js';
import { ageOf, hashOf, limitsOf, sizeOf } from './limits.js';
import { keepsPods, podsBeforeTraffic, restartsWithinBudget } from './pods.js';
import { keepsLastPod, spareIsNeeded } from './restart.js';
import { experimentKeepsTraffic, gatesFailClosed, runIsNeeded, stableIsEarned } from './runs.js';
import { finishedStaysFinished, keepsCommands, leavesSpecAlone, neverConflicts } from './status.js';
import { pluginGateFailsClosed } from './step-plugins.js';
import { trafficFollowsPods } from './traffic.js';

/**
 * The promises, as checks on each write of one controller. They are worked out from the raw objects, not with
 * the product's own helpers.
 */
export function watchPromises(controller, scene) {
  const { history } = scene.server;
  /** Its last write to each object, whether or not it has heard that the write landed. */
  const written = new Map();
  /** The server's version at the last time that it sent each read. */
  const readAt = new Map();

  controller.cache.subscribe({
    changed({ before, after }) {
      controller.hasSeenRestore ||=
        scene.lost.has(before) && after?.metadata.resourceVersion < +before.metadata.resourceVersion;
      const stored = after && history[after.metadata.resourceVersion - 1]?.object;
      // A late reply.
      if (after && stored?.metadata.uid !== after.metadata.uid) scene.lost.set(after, {});
    },
  });

  controller.onSent = sent => {
    scene.sent.push(sent);
    const { action, outcome } = sent;
    if (action.verb === 'get' || action.verb === 'list')
      return void readAt.set(readId(action), history.length);
    for (const [id, { object }] of written) if (scene.undone.has(object)) written.delete(id);
    if (restsOnLostVersions(scene, sent)) return;
    neverConflicts(scene, sent);
    const event = E.isRight(outcome) && history.length > scene.versionBeforeWrite && history.at(-1);
    if (!event) return;
    judge(new Write(scene, sent, event, written, readAt));
    const id = idOf(event.resource, event.object.metadata.name);
    const sizeLeft = written.get(id)?.object.spec?.replicas;
    written.set(id, { ...event, observed: sent.observed, sizeLeft });
  };
}

/** While all its watches are silent, a controller cannot know of a restore. Once a list has shown it one, it must. */
function restsOnLostVersions({ lost, server }, { seen, by }) {
  const isLost = seen.some(
    object =>
      lost.has(object) &&
      !sameJson(lost.get(object), server.history[object.metadata.resourceVersion - 1]?.object),
  );
  assert.ok(
    !(isLost && by.hasSeenRestore),
    'promise 6: acted on a mix of caches from both sides of a restore',
  );
  return isLost;
}

const idOf = ({ kind }, name) => `${kind}/${name}`;
const versionOf = ({ object }) => Number(object.metadata.resourceVersion);

/** The write left a size alone that this controller had neither seen nor written. */
const bringsRivalsResize = ({ resource, before, object, sizeLeft }, seen) =>
  resource.kind === 'ReplicaSet' &&
  before?.spec.replicas === object.spec.replicas &&
  ![sizeLeft, seen.object.spec.replicas].includes(object.spec.replicas);

/** A write that changed an object. Pods and traffic are judged on what its pass had observed. */
class Write {
  constructor(scene, sent, { resource, before, object }, written, readAt) {
    Object.assign(this, {
      scene,
      sent,
      action: sent.action,
      kind: resource.kind,
      before,
      after: object,
      written,
      readAt,
    });
    this.observed = sent.seen.map(({ metadata }) => scene.server.history[metadata.resourceVersion - 1]);
    this.rollout = this.seen(ROLLOUTS, 'web');
    this.status = this.rollout?.status ? { ...this.rollout.status, stableRS: this.servingHash() } : {};
    if (this.rollout) Object.assign(this, limitsOf(this.rollout, this.seen(HPAS, 'web')?.spec));
  }

  /** Pods and traffic treat another revision as stable while that one's ReplicaSet is deleted. No gate does. */
  servingHash() {
    const { stableRS, currentPodHash, abort } = this.rollout.status;
    const sets = this.observed
      .map(({ object }) => object)
      .filter(object => object.spec?.template && ownerOf(object)?.uid === this.rollout.metadata.uid);
    if (!stableRS || sets.some(set => hashOf(set) === stableRS)) return stableRS;
    const running = sets.filter(set => set.spec.replicas > 0).sort((a, b) => ageOf(a) - ageOf(b));
    const wasStable = ({ metadata }) => 'glidepath.dev/stable-at-revision' in metadata.annotations;
    const serving =
      stableRS === currentPodHash ? (running.findLast(wasStable) ?? running.at(-1)) : running[0];
    return serving ? hashOf(serving) : abort ? stableRS : currentPodHash;
  }

  sighting({ kind }, name) {
    return this.observed.find(
      ({ resource, object }) => resource.kind === kind && object.metadata.name === name,
    );
  }

  seen(resource, name) {
    return this.sighting(resource, name)?.object;
  }

  /** As observed, unless this controller has written it since. Not knowing of its own write is no excuse. */
  known = (resource, name) => {
    if (resource.kind === 'Proxy') return this.leftByPlugin(resource, name);
    const [seen, ours] = [this.sighting(resource, name), this.written.get(idOf(resource, name))];
    if (!ours || (seen && versionOf(seen) >= versionOf(ours))) return seen?.object;
    if (ours.type === 'DELETED') return undefined;
    // A rival's resize may come with the reply to a write of this very plan, which cannot have allowed for it.
    if (seen && ours.observed === this.sent.observed && bringsRivalsResize(ours, seen)) return seen.object;
    return seen || this.scene.find(resource, name)?.metadata.uid === ours.object.metadata.uid
      ? ours.object
      : undefined;
  };

  /** No controller sees a plugin's route. One that leads alone must still allow for all that it had the plugin write. */
  leftByPlugin(resource, name) {
    const { trafficPlugin, rival } = this.scene;
    const { proxy, uid } = trafficPlugin.last ?? {};
    const isOurs = !rival && uid === this.rollout.metadata.uid;
    return isOurs && sameJson(proxy, this.scene.find(resource, name)) ? proxy : undefined;
  }

  /** What a live object has been since the pass's first read, newest first. Undefined stands for not being there. */
  sinceReads(object) {
    const { history } = this.scene.server;
    const reads = Object.keys(this.sent.observed.memory.replies).map(id => this.readAt.get(id) ?? Infinity);
    const isNewer = object && versionOf({ object }) > Math.min(history.length - 1, ...reads);
    return [object, ...(isNewer ? this.sinceReads(history[versionOf({ object }) - 1].before) : [])];
  }

  /** The Rollout's ReplicaSets, as known. */
  get sets() {
    return this.observed
      .filter(
        ({ resource, object }) =>
          resource.kind === 'ReplicaSet' && ownerOf(object)?.uid === this.rollout.metadata.uid,
      )
      .flatMap(({ resource, object }) => this.known(resource, object.metadata.name) ?? []);
  }

  /** The pods that the pass has listed, of each list. */
  get podLists() {
    return Object.entries(this.sent.observed.memory.replies).filter(([id]) => id.includes('pods?'));
  }

  /** Available pods as the pass saw them, less what it has removed since. */
  available(set, size = sizeOf(set)) {
    if (!set) return 0;
    const seen = this.seen({ kind: 'ReplicaSet' }, set.metadata.name);
    const listed = this.podLists
      .filter(([id]) => id.includes(set.spec.selector.matchLabels['rollouts-pod-template-hash']))
      .map(([, pods]) => pods.filter(pod => pod.status?.conditions).length);
    return Math.min(size, sizeOf(seen), seen?.status?.availableReplicas ?? 0, ...listed);
  }
}

function judge(write) {
  const { kind, action, sent, rollout, scene } = write;
  const runs = sent.reconciler.kind.resource.kind;
  blamesNobody(write);
  if (runs === 'Experiment') experimentKeepsTraffic(write);
  if (runs !== 'Rollout' || !sent.observed.rollout) return;
  for (const feature of scene.features) feature.judgeAny?.(write);
  if (!rollout || sent.observed.rollout.metadata.name !== 'web') return;
  for (const feature of scene.features) feature.judge?.(write);

  if (kind === 'Rollout') {
    leavesSpecAlone(write);
    keepsCommands(write);
    finishedStaysFinished(write);
    gatesFailClosed(write);
    pluginGateFailsClosed(write);
    stableIsEarned(write);
    return;
  }
  if (['AnalysisRun', 'Experiment'].includes(kind) && action.verb === 'create') runIsNeeded(write);
  if (kind === 'ReplicaSet' && action.verb === 'delete')
    assert.equal(
      write.known(action.target.resource, action.target.name).spec.replicas,
      0,
      'promise 3: pruned a running revision',
    );
  // Until `replicas` is filled in, the size is the product's to choose.
  if (write.replicas === undefined) return;
  if (kind === 'ReplicaSet' && action.body?.spec && action.verb === 'apply') keepsPods(write);
  if (kind === 'ReplicaSet' && action.verb === 'apply') spareIsNeeded(write);
  if (kind === 'Service') podsBeforeTraffic(write);
  if (write.settings.trafficRouting) trafficFollowsPods(write);
  if (action.verb !== 'evict') return;
  restartsWithinBudget(write);
  keepsLastPod(write);
  // A controller whose clock is ahead evicts the replacements too, until the server's has reached `restartAt`.
  // That takes time, which stands still here unless it is moved.
  if (scene.cluster.now < Date.parse(rollout.spec.restartAt)) scene.cluster.now += 5 * SECOND;
}
