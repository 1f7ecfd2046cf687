import type { Revision } from '../../../api/kinds/revision.js';
import { SECOND } from '../../../api/time.js';
import { earliest } from '../../../dsl/rule.js';
import type { Split } from '../../../routers/common/router.js';
import {
  canaryOf,
  goalOf,
  loadOf,
  maxWeight,
  podsForWeight,
  podsToCarry,
  weightForCanary,
  weightForPods,
} from '../position/goal.js';
import { isFastTracked } from '../position/rollback.js';
import { hasGivenUpOnStable } from '../position/stable.js';
import { surgeCap } from '../position/surge.js';
import { highestWeight, isSticky, lowestWeight, routeWrites, type Channel } from '../world/channels.js';
import { writeFailed } from '../world/problems.js';
import { enoughOf } from '../world/strategy.js';
import type { World } from '../world/world.js';
import { canaryRegisteredAt, stableRegisteredAt } from './registration.js';
import { mayPinFirst } from './services.js';

/** The next safe weight and selectors of a channel: what traffic each revision is fit to take. */

/** The most weight that a revision's available pods carry. */
const capacityOf = (w: World, set?: Revision): number =>
  set === w.stable
    ? weightForPods(w.replicas, set?.available ?? 0, maxWeight(w))
    : weightForCanary(w, set?.available ?? 0);

export const isCanaryUp = (w: World): boolean => goalOf(w).canary > 0 && (w.current?.available ?? 0) > 0;

export const selectsCanary = (w: World, channel: Channel): boolean =>
  w.stage === 'updating' && w.current !== undefined && channel.canary?.hash === w.current.hash;

/** Whether the new revision can have the canary side as it is, weight and all. */
function canaryCanTakeOver(w: World, channel: Channel): boolean {
  const live = highestWeight(channel);
  const goal = goalOf(w);
  return (
    isCanaryUp(w) &&
    (live <= goal.weight || hasGivenUpOnStable(w)) &&
    (goal.scaledByHand || live <= capacityOf(w, w.current))
  );
}

/** A sync that removes the pin is undone by pinning again, not by taking the traffic away. */
export const isAboutToBePinned = (w: World, channel: Channel): boolean =>
  channel.canary?.hash === undefined && canaryCanTakeOver(w, channel);

/** The most weight that may go to the stable side. */
function stableCanTake(w: World, channel: Channel): number {
  const all = maxWeight(w);
  // A side that a sync has unpinned is pinned again in this very pass.
  const side = channel.stable;
  const hash = side?.hash ?? (side && w.stable && mayPinFirst(w, side, w.stable) ? w.stable.hash : undefined);
  const weightMovesNothing = w.replicas === 0 || hash === undefined || hash === channel.canary?.hash;
  if (weightMovesNothing) return all;
  if (hash !== w.stable?.hash || w.stable.available === 0) return 0;
  const isShrunk =
    canaryOf(w).dynamicStableScale &&
    !w.channels.some(isSticky) &&
    podsForWeight(w.replicas, all - highestWeight(channel), all) < w.replicas;
  // An abort or a rollback must not wait for a sick stable to recover, only for pods that we removed.
  return w.stage !== 'updating' && !isShrunk ? all : capacityOf(w, w.stable);
}

/** The canary's weight rises as far as its pods have earned, and falls as far as stable can take it back. */
export function nextWeight(w: World, channel: Channel): number {
  const [live, wanted] = [highestWeight(channel), wantedWeight(w, channel)];
  if (wanted >= live) return canaryRegisteredAt(w, channel) ? live : wanted;
  if (stableRegisteredAt(w, channel)) return live;
  const beyondStable = maxWeight(w) - stableCanTake(w, channel);
  return Math.min(live, Math.max(wanted, beyondStable));
}

/** The weight stays only because stable cannot take it back, and the canary side lacks the pods for it too. */
export function isStranded(w: World, channel: Channel, weight: number): boolean {
  const selected = w.replicaSets.find(set => set.hash === channel.canary?.hash);
  return weight > wantedWeight(w, channel) && weight > capacityOf(w, selected);
}

function wantedWeight(w: World, channel: Channel): number {
  if (selectsCanary(w, channel)) return earnedWeight(w, channel);
  return isAboutToBePinned(w, channel) ? highestWeight(channel) : 0;
}

/** The step's weight, once the canary has the pods for it. */
function earnedWeight(w: World, channel: Channel): number {
  if (!w.current || !isCanaryUp(w)) return 0;
  const goal = goalOf(w);
  const size = goal.scaledByHand ? goal.canary : podsToCarry(w, loadOf(w, goal.weight));
  // Under a surge cap, `replicaProgressThreshold` excuses the stragglers of each batch, not pods that have no room yet.
  const isCapped = surgeCap(w) !== undefined;
  const batch = isCapped ? Math.min(size, w.current.size) : size;
  const isBatchUp = w.current.available >= enoughOf(w.strategy, batch);
  if (isBatchUp && batch === size) return goal.weight;

  // Short of those pods, it keeps what it has, and regains what a sync took from it.
  const kept = Math.min(lowestWeight(channel), goal.weight);
  // With no steps to honour, or no room for the step's pods, a shrinking stable hands its traffic over pod by pod.
  const isGradual = (isFastTracked(w) && canaryOf(w).dynamicStableScale) || isCapped;
  const owed = isGradual ? goal.weight : goal.reachedWeight;
  return Math.max(kept, Math.min(owed, weightForCanary(w, isBatchUp ? batch : w.current.available)));
}

/** The stable side moves to the stable revision once that has the pods for the side's share of traffic. */
export function nextStableHash(w: World, channel: Channel): string | undefined {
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

/** The canary side moves to the new revision once that has pods, and rests on stable once it has no traffic. */
export function nextCanaryHash(w: World, channel: Channel, split: Split): string | undefined {
  const { current, stable } = w;
  const side = channel.canary;
  if (!stable || !side) return undefined;
  const live = highestWeight(channel);
  const isIdle = live === 0 && !channel.hasManagedRoutes;
  const needsEndpoints = channel.routers.some(({ router }) => router.needsEndpoints);
  if (!current)
    return needsEndpoints && isIdle && side.hash && stable.available > 0 ? stable.hash : undefined;

  // The weight stands still at 0, or where a sick stable cannot take an earlier canary's traffic back.
  const weightStandsStill = split.canaryWeight === live && !channel.hasManagedRoutes;
  // A route in doubt may still be giving this side any weight at all.
  const carriesIt = !channel.doubt || Math.min(current.available, goalOf(w).canary) >= w.replicas;
  const mayMove = weightStandsStill && carriesIt && !stableRegisteredAt(w, channel);
  if ((mayMove || side.hash === undefined) && canaryCanTakeOver(w, channel)) return current.hash;

  // Load balancers gate the readiness of pods that a Service already selects when they are made.
  if (channel.backends === 'pingPong') {
    // Until its first pin, a side may be serving pods that are not ours.
    const mayServe = side.hash === undefined && channel.routers.some(({ routes }) => routes.isUnknown);
    return w.stage === 'updating' && isIdle && !mayServe ? current.hash : side.hash;
  }

  // Whoever tests the canary must not be shown stable, unless an empty Service would take the route down.
  if (selectsCanary(w, channel) && goalOf(w).canary > 0 && (current.available > 0 || !needsEndpoints))
    return side.hash;

  // With a router that cannot be written, moving the selector is what brings the traffic back.
  const isFree = isIdle || (split.canaryWeight === 0 && isRouterFailing(w, channel, split));
  const stableIsThere =
    (!channel.stable || split.stableHash === stable.hash) && stable.available >= Math.min(1, w.replicas);
  const mayPin = side.hash !== undefined || mayPinFirst(w, side, stable);
  return isFree && stableIsThere && mayPin ? stable.hash : side.hash;
}

const isRouterFailing = (w: World, channel: Channel, split: Split): boolean =>
  (overdueAt(channel) ?? Infinity) <= w.now ||
  routeWrites(channel, split).some(({ target }) => writeFailed(w, target));

/** A call may hang for far longer than an abort can wait. */
const PATIENCE_MS = 2 * SECOND;

/** From when a router that still owes an answer counts as failing. */
export const overdueAt = ({ routers }: Channel): number | undefined =>
  earliest(...routers.map(({ routes: { awaitedSince } }) => awaitedSince && awaitedSince + PATIENCE_MS));
