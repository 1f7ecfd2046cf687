import assert from 'node:assert/strict';
import { REPLICA_SETS, SERVICES } from '../../../../src/api/resources.js';
import { HASH } from '../release.js';
import { enoughOf, hashOf, hasSpare, sizeOf } from './limits.js';

/** Promise 3 where no router is involved: the budget, and Services that move. */

export function keepsPods(write) {
  const { after, replicas, surge, unavailable, isCanary, settings, status } = write;
  const [hash, size] = [hashOf(after), sizeOf(after)];
  const before = write.known(REPLICA_SETS, after.metadata.name);
  const sets = write.sets.map(set => (set === before ? after : set));
  const sum = count => sets.reduce((total, set) => total + count(set), 0);
  const pinned = write.known(SERVICES, settings.activeService)?.spec.selector[HASH];
  const isActive = !isCanary && (pinned ?? status.blueGreen?.activeSelector) === hash;

  if (size > sizeOf(before)) {
    const isAborted =
      status.abort && status.stableRS && hash === status.currentPodHash && hash !== status.stableRS;
    assert.ok(!isAborted || isActive, 'promise 4: an aborted revision grew');
    if (write.isBasic && sets.some(set => hashOf(set) === status.stableRS)) {
      assert.ok(sum(sizeOf) <= replicas + surge, 'promise 3: beyond maxSurge');
    }
  }
  if (write.available(after) >= write.available(before)) return;
  if (!isCanary) assert.ok(!isActive || size >= replicas, 'promise 3: removed active pods');
  else if (write.isBasic) {
    // A threshold counts a share of the canary's stragglers as up, and rounds that share up to a whole pod.
    const rounding = settings.replicaProgressThreshold ? 1 : 0;
    assert.ok(
      sum(set => write.available(set)) + rounding >= enoughOf(settings, replicas - unavailable),
      'promise 3: beyond maxUnavailable',
    );
  }
}

export function podsBeforeTraffic(write) {
  const { after, replicas, isCanary, settings, status } = write;
  const { name } = after.metadata;
  const to = after.spec.selector[HASH];
  const stays = [write.before, write.known(SERVICES, name)].some(
    service => service.spec.selector[HASH] === to,
  );
  // Ping-pong's idle Service selects pods before they are made. It is judged by the route.
  if (!to || stays || name === settings.previewService || settings.pingPong) return;
  const isCutover = !isCanary && to !== status.stableRS && to !== status.blueGreen?.activeSelector;
  assert.ok(
    write.available(write.sets.find(set => hashOf(set) === to)) >=
      (isCutover ? replicas : Math.min(1, replicas)),
    'promise 3: a Service moved before the pods',
  );
}

export function restartsWithinBudget({
  scene,
  sent,
  before,
  replicas,
  unavailable,
  podLists,
  rollout,
  sets,
}) {
  const listed = podLists.flatMap(([, pods]) => pods);
  const isReady = pod => pod.status?.conditions !== undefined;
  if (!listed.some(pod => pod.metadata.uid === before.metadata.uid && isReady(pod))) return;
  const evicted = scene.sent.filter(
    other => other.observed === sent.observed && other.action.verb === 'evict',
  );
  const left = listed.filter(
    pod => isReady(pod) && !evicted.some(({ action }) => action.uid === pod.metadata.uid),
  );
  const isSibling = pod => hashOf(pod) === hashOf(before);
  // Its spare has taken its place.
  if (hasSpare(sets.find(isSibling)) && left.some(isSibling)) return;
  assert.ok(
    rollout.spec.minReadySeconds || left.length >= replicas - Math.max(1, unavailable),
    'promise 3: a restart took too many pods',
  );
}
