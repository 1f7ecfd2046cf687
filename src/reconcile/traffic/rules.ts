import * as t from 'io-ts';
import { targetOf } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import type { TrafficWeights } from '../../api/schema/rollout-status.js';
import type { Write } from '../../dsl/action.js';
import { maxWeight } from '../rollout/canary/goal.js';
import { afterReading, allOf, deliver, ruleForEach, send } from '../rollout/language.js';
import { pinning } from '../rollout/services.js';
import type { World } from '../rollout/world.js';
import { highestWeight } from './channels.js';
import { nextSplit, routeWrites, weightOf } from './shift.js';

const splits = (w: World) => w.channels.map(channel => ({ channel, split: nextSplit(w, channel) }));

const WithOwners = t.type({ metadata: t.type({ ownerReferences: t.UnknownArray }) });
const adopts = (write: Write): boolean => write.verb === 'apply' && WithOwners.is(write.body);

export const trafficRules = allOf(
  pinning('point-stable-service', w =>
    splits(w).map(({ channel, split }) => ({ service: channel.stable?.service, hash: split.stableHash })),
  ),
  pinning('point-canary-service', w =>
    splits(w).map(({ channel, split }) => ({ service: channel.canary?.service, hash: split.canaryHash })),
  ),
  ruleForEach('update-route', {
    when: w =>
      splits(w).flatMap(({ channel, split }) =>
        routeWrites(channel, split).map(({ write }) => ({ write, split })),
      ),
    because: (_, { write: { target }, split }) =>
      `${target.resource.kind} ${target.name} should give the canary weight ${split.canaryWeight}`,
    // A child that looks orphaned may belong to a Rollout whose deletion has yet to reach the cache.
    then: (w, { write }) =>
      afterReading(w, adopts(write) ? [{ verb: 'get', target: targetOf(ROLLOUTS, w.rollout) }] : [], [
        deliver(write),
      ]),
  }),
);

export const releaseRoutes = ruleForEach('release-route', {
  // A typo in a name must not open the real route to every revision.
  // Nor may a route's weight go back to a stable that we have shrunk.
  when: w =>
    w.problems.length > 0 || w.specChanged || (w.stable && w.stable.size < w.replicas)
      ? []
      : w.observed.releases,
  because: (_, { target }) => `the strategy no longer names ${target.resource.kind} ${target.name}`,
  then: (_, write) => [send(write)],
});

/** `status.canary.weights`: what the routes say, not what we want of them. */
export function observedWeights(w: World): TrafficWeights | undefined {
  // Without a route to read, a canary side that rests on stable still shows that the canary has no traffic.
  const channel =
    w.channels.find(({ weights, isContested }) => weights.length > 0 && !isContested) ??
    w.channels.find(({ canary }) => w.status.canary?.weights && canary?.hash === w.status.stableRS);
  if (!channel || !w.stable)
    return w.channels.length > 0 || w.problems.length > 0 ? w.status.canary?.weights : undefined;
  const weight = highestWeight(channel);
  const { stableService, canaryService } = channel.context;
  // An idle canary side may rest on the stable pods; it is still the current revision's.
  const canaryHash = weight > 0 ? channel.canary?.hash : undefined;
  // An Experiment keeps its pods while it is listed here, so it stays listed until the routes have dropped it.
  const areUpToDate = splits(w).every(({ channel, split }) => routeWrites(channel, split).length === 0);
  const additional = areUpToDate
    ? nextSplit(w, channel).extra.map(({ serviceName, podTemplateHash, weight }) => ({
        serviceName,
        podTemplateHash,
        weight,
      }))
    : (w.status.canary?.weights?.additional ?? []);
  return {
    additional,
    canary: {
      weight,
      serviceName: canaryService || undefined,
      podTemplateHash: canaryHash ?? w.status.currentPodHash,
    },
    stable: {
      weight: Math.max(0, maxWeight(w) - weight - weightOf(additional)),
      serviceName: stableService || undefined,
      podTemplateHash: channel.stable?.hash ?? w.stable.hash,
    },
  };
}
