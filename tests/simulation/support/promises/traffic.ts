import assert from 'node:assert/strict';
import { sameJson } from '../../../../src/api/json.js';
import { REPLICA_SETS } from '../../../../src/api/resources.js';
import { isExperiment, pinOf, routersIn } from '../routers.js';
import { enoughOf, hashOf, scaleByHand, sizeOf } from './limits.js';

/** Promise 3 behind a router: no revision gains traffic beyond its pods, or loses pods that its traffic needs. */

/** A route, with the revision that each backend selects. */
export function trafficIn(router, get) {
  const route = router.read(get);
  if (!route) return undefined;
  const backends = Object.entries(route.weights).map(([name, weight]) => ({
    name,
    weight,
    hash: isExperiment(name) ? undefined : pinOf(get, name),
  }));
  const sum = some => some.reduce((total, { weight }) => total + weight, 0);
  return {
    sides: backends.filter(({ name }) => !isExperiment(name)),
    experiments: backends.filter(({ name }) => isExperiment(name)),
    managed: route.managed.map(name => pinOf(get, name)),
    total: sum(backends),
    weightOn: hash => sum(backends.filter(backend => backend.hash === hash)),
    lent: sum(backends.filter(({ name }) => isExperiment(name))),
  };
}

const podsFor = (replicas, weight, { total }) => Math.ceil((replicas * weight) / total);

/** The user has sized the canary apart from its traffic, in this step or the last. */
const isSizedByHand = ({ settings, status }, hash) =>
  hash === status.currentPodHash &&
  hash !== status.stableRS &&
  [0, 1].some(back => scaleByHand(settings, status.currentStepIndex - back));

export function trafficFollowsPods(write) {
  const { action, kind, after, replicas } = write;
  if (replicas === 0) return;
  const replacing = object => (resource, name) =>
    resource.kind === kind && name === after.metadata.name ? object : write.known(resource, name);

  for (const router of routersIn(write.rollout.spec)) {
    if (kind === 'ReplicaSet') {
      if (action.verb === 'apply' && action.body.spec) keepsPodsForTraffic(write, router);
      continue;
    }
    const [live, next] = [write.known, replacing(action.verb === 'delete' ? undefined : after)].map(get =>
      trafficIn(router, get),
    );
    // What differs may be another's write, which this one has only left as it was.
    const found = trafficIn(router, replacing(write.before));
    const isUnmoved =
      found && next && ['sides', 'experiments', 'managed'].every(part => sameJson(found[part], next[part]));
    if (live && next && !isUnmoved) raisesOnlyToPods(write, live, next);
  }
}

function keepsPodsForTraffic(write, router) {
  const { after, replicas, settings } = write;
  const [hash, size] = [hashOf(after), sizeOf(after)];
  if (size >= sizeOf(write.known(REPLICA_SETS, after.metadata.name))) return;
  const live = trafficIn(router, write.known);
  if (!live) return;
  const isSelected =
    live.managed.includes(hash) ||
    live.sides.some(side => side.hash === hash && (side.weight > 0 || !settings.pingPong));
  const needed = isSizedByHand(write, hash) ? 0 : podsFor(replicas, live.weightOn(hash), live);
  assert.ok(size >= Math.max(needed, isSelected ? 1 : 0), 'promise 3: removed pods under traffic');
}

function raisesOnlyToPods(write, live, next) {
  const { replicas, settings, status, sets } = write;
  const availableOf = hash => write.available(sets.find(set => hashOf(set) === hash));

  for (const hash of next.managed.filter(hash => hash && !live.managed.includes(hash)))
    assert.ok(availableOf(hash) > 0, 'promise 3: a header or mirror route before the pods');
  for (const { name } of next.experiments.filter(
    ({ name }) => !live.experiments.some(other => other.name === name),
  )) {
    const templates = write.observed.flatMap(({ object }) => object.status?.templateStatuses ?? []);
    assert.ok(
      templates.some(({ serviceName, availableReplicas }) => serviceName === name && availableReplicas > 0),
      "promise 3: traffic before an experiment's pods",
    );
  }

  // An unpinned Service reaches every revision, so pinning it again is judged with the Services.
  if (live.sides.some(({ hash }) => !hash)) return;
  const isStableSide = ({ name }) =>
    name.endsWith('stable') || name === (status.canary?.stablePingPong ?? 'pong');
  for (const hash of new Set(next.sides.map(side => side.hash).filter(Boolean))) {
    // An experiment borrows its weight from the stable side, which keeps the pods for it.
    // Once the Rollout is made again, that side still selects the stable revision of the deleted one.
    const isLender = ({ sides }) =>
      sides.find(isStableSide)?.hash === hash ||
      (live.weightOn(hash) > 0 && !sets.some(set => hashOf(set) === hash));
    const weightOn = route => route.weightOn(hash) + (isLender(route) ? route.lent : 0);
    if (weightOn(next) / next.total <= weightOn(live) / live.total) continue;
    const isReturn = hash === status.stableRS && (status.abort || status.currentPodHash === hash);
    const wasShrunk =
      settings.dynamicStableScale && weightOn(live) > 0 && podsFor(replicas, weightOn(live), live) < replicas;
    const needsAll = !(isReturn && !wasShrunk) && !isSizedByHand(write, hash);
    const needed = needsAll ? enoughOf(settings, podsFor(replicas, weightOn(next), next)) : 1;
    // The stable side may leave a revision that has no more pods than this one: that can only help.
    const left = live.sides.find((side, index) => side.hash !== hash && next.sides[index]?.hash === hash);
    const toBeat = left && hash === status.stableRS ? Math.max(1, availableOf(left.hash)) : Infinity;
    assert.ok(availableOf(hash) >= Math.min(needed, toBeat), 'promise 3: traffic beyond what the pods carry');
  }
}
