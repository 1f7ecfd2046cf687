import assert from 'node:assert/strict';
import { REPLICA_SETS } from '../../../../../src/api/resources.js';
import { hashOf, scaleByHand, sizeOf } from '../../promises/limits.js';
import { trafficIn } from '../../promises/traffic.js';
import { routersIn } from '../../routers.js';

/** No write grows a capped canary past the bound, except for traffic that it already has. */
export function judge(write) {
  const { kind, action, after, replicas, settings, status } = write;
  if (kind !== 'ReplicaSet' || action.verb === 'delete' || !action.body?.spec || !replicas) return;
  const hash = hashOf(after);
  const size = sizeOf(after);
  const others = write.sets.filter(set => set.metadata.name !== after.metadata.name);
  const stable = others.find(set => hashOf(set) === status.stableRS);
  const isCapped =
    settings.dynamicStableScale &&
    settings.maxSurge !== undefined &&
    routersIn(write.rollout.spec).length > 0 &&
    !scaleByHand(settings, status.currentStepIndex);
  const hasGrown = size > sizeOf(write.known(REPLICA_SETS, after.metadata.name));
  if (!isCapped || !hasGrown || !stable || hash !== status.currentPodHash) return;

  // Only this canary can relieve an overtaken one while stable is sick.
  const isOvertaking = others.some(set => set !== stable && set.spec.replicas > 0);
  if (isOvertaking && write.available(stable) < sizeOf(stable)) return;

  const all = settings.trafficRouting.maxTrafficWeight ?? 100;
  const fewest = Math.min(replicas, settings.minPodsPerReplicaSet ?? 0);
  const bound = replicas + Math.max(write.surge, Math.ceil(replicas / all) + 1, fewest);
  const total = others.reduce((sum, set) => sum + sizeOf(set), size);
  if (total <= bound) return;

  // A plugin that has failed may still have set any weight that it was asked for.
  const { asked, earlier } = JSON.parse(stable.metadata.annotations['glidepath.dev/plugin-traffic'] ?? '{}');
  const ofPlugin = asked?.canaryHash === hash ? [asked.weight, ...(earlier?.weights ?? [])] : [];
  const share = Math.max(shareOf(write, hash, all), ...ofPlugin);
  const forTraffic = share > 0 ? Math.max(fewest, Math.ceil((replicas * share) / all)) : 0;
  assert.ok(size <= forTraffic, 'promise 3: beyond maxSurge behind a router');
}

/** The most weight that a route gives the canary, or gave it before a sync. */
function shareOf(write, hash, all) {
  const { canary } = write.status.canary?.weights ?? {};
  const live = routersIn(write.rollout.spec).flatMap(router => trafficIn(router, write.known) ?? []);
  return Math.max(
    canary?.podTemplateHash === hash ? canary.weight : 0,
    ...live.map(route => (all * route.weightOn(hash)) / route.total),
  );
}
