import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { targetId } from '../../api/object.js';
import type { Write } from '../../dsl/action.js';
import { canaryOf, goalOf, isRouted, maxWeight, podsToCarry } from '../rollout/canary/goal.js';
import { podsForWeight, weightForPods } from '../rollout/canary/split.js';
import { isFastTracked } from '../rollout/rollback.js';
import { enoughOf } from '../rollout/settings.js';
import { hasGivenUpOnStable } from '../rollout/sick-stable.js';
import { hasBeenHealthy } from '../rollout/status/notes.js';
import { experimentDestinations } from '../rollout/trials/traffic.js';
import type { World } from '../rollout/world.js';
import { highestWeight, lowestWeight, type Channel } from './channels.js';
import type { Selector, Split } from './router.js';

/**
 * The order of selectors and weights, for every router. Each function gives the next safe value of one
 * thing from what is live now, so a change that depends on another waits until that one is observed:
 *
 *   to the canary   pods, then its selector, then weight
 *   promotion       stable's selector, then weight, then the old pods
 *   back to stable  stable's pods, then weight, then the canary's selector, then its pods
 */
export function nextSplit(w: World, channel: Channel): Split {
  const goal = goalOf(w);
  const canaryWeight = nextWeight(w, channel);
  const extra = experimentDestinations(w);
  const split = {
    canaryWeight,
    stableWeight: Math.max(0, maxWeight(w) - canaryWeight - weightOf(extra)),
    stableHash: nextStableHash(w, channel),
    canaryHash: channel.canary?.hash,
    extra,
    managedRoutes: selectsCanary(w, channel) && isCanaryUp(w) ? goal.managedRoutes : [],
    atRest: w.stage !== 'updating' && canaryWeight === 0,
  };
  return { ...split, canaryHash: nextCanaryHash(w, channel, split) };
}

export const weightOf = (destinations: readonly { weight: number }[]): number =>
  destinations.reduce((sum, { weight }) => sum + weight, 0);

export const routeWrites = (channel: Channel, split: Split): { field: string; write: Write }[] =>
  (channel.isContested ? [] : channel.routers).flatMap(({ router, objects }) =>
    router.write(objects, channel.context, split).map(write => ({ field: router.field, write })),
  );

/** What the routes still lack for this step, if anything. */
export function trafficGap(w: World): string | undefined {
  if (!isRouted(w)) return undefined;
  const goal = goalOf(w);
  const weight = goal.canary > 0 ? goal.weight : 0;
  for (const channel of w.channels) {
    if (goal.canary > 0 && channel.canary && !selectsCanary(w, channel))
      return 'the canary side does not select the new revision yet';
    const live = channel.weights.find(other => other < weight || (other > weight && !hasGivenUpOnStable(w)));
    if (live !== undefined) return `the canary has weight ${live}, and the step wants ${weight}`;
    if (routeWrites(channel, nextSplit(w, channel)).length > 0) return 'the routes are being updated';
  }
  return undefined;
}

/** Before its first pin, a selector may be serving a Deployment's pods, so ours must all be there. */
export function mayPinFirst(w: World, selector: Selector, set: ReplicaSet): boolean {
  const wasOurs = selector.claimed || (w.stage !== 'settled' && hasBeenHealthy(w.status));
  return set.available >= (wasOurs ? 1 : Math.max(1, enoughOf(w.strategy, w.replicas)));
}

const selectsCanary = (w: World, channel: Channel): boolean =>
  w.stage === 'updating' && w.current !== undefined && channel.canary?.hash === w.current.hash;

const isCanaryUp = (w: World): boolean => goalOf(w).canary > 0 && (w.current?.available ?? 0) > 0;

const capacityOf = (w: World, set?: ReplicaSet): number =>
  weightForPods(w.replicas, set?.available ?? 0, maxWeight(w));

function nextWeight(w: World, channel: Channel): number {
  const live = highestWeight(channel);
  // A sync that removes the pin is undone by pinning again, not by taking the traffic away.
  const aboutToPin = channel.canary?.hash === undefined && canTakeOver(w, channel);
  const wanted = selectsCanary(w, channel) ? weightForCanary(w, channel) : aboutToPin ? live : 0;
  return wanted >= live ? wanted : Math.min(live, Math.max(wanted, maxWeight(w) - stableCanTake(w, channel)));
}

function weightForCanary(w: World, channel: Channel): number {
  if (!w.current || !isCanaryUp(w)) return 0;
  const goal = goalOf(w);
  const size = goal.scaledByHand ? goal.canary : podsToCarry(w, goal.weight);
  if (w.current.available >= enoughOf(w.strategy, size)) return goal.weight;
  // Short of the step's pods, the canary keeps what it has and regains what a sync took from it.
  // With no steps to honour, a shrinking stable hands its traffic over pod by pod.
  const earned = isFastTracked(w) && canaryOf(w).dynamicStableScale ? goal.weight : goal.reachedWeight;
  return Math.max(Math.min(lowestWeight(channel), goal.weight), Math.min(earned, capacityOf(w, w.current)));
}

/** The most weight that may go to the stable side. */
function stableCanTake(w: World, channel: Channel): number {
  const all = maxWeight(w);
  const { hash } = channel.stable ?? {};
  if (w.replicas === 0 || hash === undefined || hash === channel.canary?.hash) return all;
  if (hash !== w.stable?.hash || w.stable.available === 0) return 0;
  const shrunk =
    canaryOf(w).dynamicStableScale &&
    podsForWeight(w.replicas, all - highestWeight(channel), all) < w.replicas;
  // An abort or a rollback must not wait for a sick stable to recover, only for pods that we removed.
  return w.stage !== 'updating' && !shrunk ? all : capacityOf(w, w.stable);
}

function nextStableHash(w: World, channel: Channel): string | undefined {
  const { stable } = w;
  const side = channel.stable;
  if (!stable || !side) return undefined;
  if (side.hash === undefined) return mayPinFirst(w, side, stable) ? stable.hash : undefined;
  const share = channel.routers.length > 0 ? maxWeight(w) - lowestWeight(channel) : 0;
  // An old revision that is short of pods itself is not worth waiting on.
  const selected = w.replicaSets.find(set => set.hash === side.hash);
  const toMatch = w.stage === 'updating' && selected === w.current ? Infinity : (selected?.available ?? 0);
  const needed = Math.min(enoughOf(w.strategy, podsForWeight(w.replicas, share, maxWeight(w))), toMatch);
  return stable.available >= Math.max(needed, Math.min(1, w.replicas)) ? stable.hash : side.hash;
}

/** Whether the new revision can have the canary side as it is, weight and all. */
function canTakeOver(w: World, channel: Channel): boolean {
  const live = highestWeight(channel);
  const goal = goalOf(w);
  return (
    isCanaryUp(w) &&
    (live <= goal.weight || hasGivenUpOnStable(w)) &&
    (goal.scaledByHand || live <= capacityOf(w, w.current))
  );
}

function nextCanaryHash(w: World, channel: Channel, split: Split): string | undefined {
  const { current, stable } = w;
  const side = channel.canary;
  if (!current || !stable || !side) return undefined;
  const live = highestWeight(channel);
  const idle = live === 0 && !channel.hasManagedRoutes;

  // A sick stable may be unable to take an earlier canary's traffic back. Its fix then takes it directly.
  const weightIsStuck = split.canaryWeight === live && !channel.hasManagedRoutes;
  if ((weightIsStuck || side.hash === undefined) && canTakeOver(w, channel)) return current.hash;

  // Load balancers gate the readiness of pods that a Service already selects when they are made.
  if (channel.backends === 'pingPong') return w.stage === 'updating' && idle ? current.hash : side.hash;

  // Whoever tests the canary must not be shown stable, unless an empty Service would take the route down.
  const needsEndpoints = channel.routers.some(({ router }) => router.needsEndpoints);
  if (selectsCanary(w, channel) && goalOf(w).canary > 0 && (current.available > 0 || !needsEndpoints))
    return side.hash;

  // With a router that cannot be written, moving the selector is what brings the traffic back.
  const routerFails = routeWrites(channel, split).some(
    ({ write }) => targetId(write.target) in w.observed.memory.failures,
  );
  const isFree = idle || (routerFails && split.canaryWeight === 0);
  const stableIsThere =
    (!channel.stable || split.stableHash === stable.hash) && stable.available >= Math.min(1, w.replicas);
  const mayPin = side.hash !== undefined || mayPinFirst(w, side, stable);
  return isFree && stableIsThere && mayPin ? stable.hash : side.hash;
}
