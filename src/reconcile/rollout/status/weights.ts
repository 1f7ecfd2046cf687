import type { TrafficWeights } from '../../../api/schema/rollout-status.js';
import { routingProblems } from '../../traffic/channels.js';
import { isCallingBackSubsets } from '../../traffic/rules.js';
import { shiftsOf, weightOf } from '../../traffic/shift.js';
import { maxWeight } from '../canary/goal.js';
import { experimentDestinations } from '../trials/traffic.js';
import type { World } from '../world.js';

/** `status.canary.weights`: what the routes say, not what we want of them. */
export function observedWeights(w: World): TrafficWeights | undefined {
  if (isCallingBackSubsets(w) && w.observed.releases.length === 0) return undefined;
  // Without a route to read, a canary side that rests on stable still shows that the canary has no traffic.
  const channel =
    w.channels.find(
      ({ weights, isContested, isMisnamed }) => weights.length > 0 && !isContested && !isMisnamed,
    ) ?? w.channels.find(({ canary }) => w.status.canary?.weights && canary?.hash === w.status.stableRS);
  if (!channel || !w.stable)
    return w.channels.length > 0 || w.problems.length > 0 ? w.status.canary?.weights : undefined;
  const weight = Math.max(0, ...channel.weights);
  const { stableService, canaryService } = channel.context;
  // An idle canary side may rest on the stable pods; it is still the current revision's.
  const canaryHash = weight > 0 ? channel.canary?.hash : undefined;
  const additional = experimentWeights(w);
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

/** An Experiment keeps its pods while it is listed here, so it stays listed until every route has dropped it. */
function experimentWeights(w: World) {
  const listed = w.status.canary?.weights?.additional ?? [];
  if (shiftsOf(w).some(({ writes }) => writes.length > 0)) return listed;
  const isOutOfSight =
    routingProblems(w.channels).length > 0 || w.channels.some(({ isMisnamed }) => isMisnamed);
  if (isOutOfSight) return listed;
  return experimentDestinations(w).map(({ serviceName, podTemplateHash, weight }) => ({
    serviceName,
    podTemplateHash,
    weight,
  }));
}
