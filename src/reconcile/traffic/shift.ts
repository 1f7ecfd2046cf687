import { oncePerWorld } from '../../dsl/memoize.js';
import { goalOf, isRouted, maxWeight } from '../rollout/canary/goal.js';
import { hasSelectorPolicy } from '../rollout/selector-policy.js';
import { hasGivenUpOnStable } from '../rollout/sick-stable.js';
import { experimentDestinations } from '../rollout/trials/traffic.js';
import type { World } from '../rollout/world.js';
import { isAboutToBePinned, isCanaryUp, selectsCanary } from './capacity.js';
import { routeWrites, type Channel } from './channels.js';
import { nextCanaryHash, nextStableHash } from './next-selectors.js';
import { isStranded, nextWeight } from './next-weight.js';
import type { RouteWrite, Split } from './router.js';

/** The next safe state of a channel, and the writes that bring its routes there. */
export interface Shift {
  readonly channel: Channel;
  readonly split: Split;
  readonly writes: readonly RouteWrite[];
}

/**
 * The order of selectors and weights, for every router. Each part of a split is the next safe value of one
 * thing, given what is live now. So a change that depends on another waits until that one is observed:
 *
 *   to the canary   pods, then its selector, then weight
 *   promotion       stable's selector, then weight, then the old pods
 *   back to stable  stable's pods, then weight, then the canary's selector, then its pods
 */
export const shiftsOf = oncePerWorld((w: World): readonly Shift[] =>
  w.channels.map(channel => {
    const split = nextSplit(w, channel);
    return { channel, split, writes: writesFor(w, channel, split) };
  }),
);

function nextSplit(w: World, channel: Channel): Split {
  const canaryWeight = nextWeight(w, channel);
  const extra = experimentDestinations(w);
  const leadsToCanary =
    selectsCanary(w, channel) || (channel.hasManagedRoutes && isAboutToBePinned(w, channel));
  const split = {
    canaryWeight,
    stableWeight: Math.max(0, maxWeight(w) - canaryWeight - weightOf(extra)),
    stableHash: nextStableHash(w, channel),
    canaryHash: channel.canary?.hash,
    extra,
    managedRoutes: leadsToCanary && isCanaryUp(w) ? goalOf(w).managedRoutes : [],
    atRest: w.stage !== 'updating' && canaryWeight === 0 && extra.length === 0,
    hasSelectorPolicy: hasSelectorPolicy(w),
  };
  return { ...split, canaryHash: nextCanaryHash(w, channel, split) };
}

/** A stranded weight is not copied to a router that has less. */
function writesFor(w: World, channel: Channel, split: Split): RouteWrite[] {
  if (!isStranded(w, channel, split.canaryWeight)) return routeWrites(channel, split);
  return channel.routers.flatMap(router => {
    const canaryWeight = Math.min(split.canaryWeight, Math.max(0, ...router.routes.weights));
    const stableWeight = split.stableWeight + split.canaryWeight - canaryWeight;
    return routeWrites({ ...channel, routers: [router] }, { ...split, canaryWeight, stableWeight });
  });
}

export const weightOf = (destinations: readonly { weight: number }[]): number =>
  destinations.reduce((sum, { weight }) => sum + weight, 0);

/** What the routes still lack for this step, if anything. */
export function trafficGap(w: World): string | undefined {
  // Without a stable revision there is no split to wait for.
  if (!isRouted(w) || !w.stable) return undefined;
  const goal = goalOf(w);
  const weight = goal.canary > 0 ? goal.weight : 0;
  for (const { channel, writes } of shiftsOf(w)) {
    if (goal.canary > 0 && channel.canary && !selectsCanary(w, channel))
      return 'the canary side does not select the new revision yet';
    const live = channel.weights.find(other => other < weight || (other > weight && !hasGivenUpOnStable(w)));
    if (live !== undefined) return `the canary has weight ${live}, and the step wants ${weight}`;
    if (writes.length > 0) return 'the routes are being updated';
  }
  return undefined;
}
