import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { canaryOf, goalOf, maxWeight } from '../rollout/canary/goal.js';
import { podsForWeight, weightForPods } from '../rollout/canary/split.js';
import { enoughOf } from '../rollout/settings.js';
import { hasGivenUpOnStable } from '../rollout/sick-stable.js';
import { hasBeenHealthy } from '../rollout/status/notes.js';
import type { World } from '../rollout/world.js';
import { highestWeight, type Channel } from './channels.js';
import type { Selector } from './router.js';

/** What traffic each revision is fit to take. */

/** The most weight that a revision's available pods carry. */
export const capacityOf = (w: World, set?: ReplicaSet): number =>
  weightForPods(w.replicas, set?.available ?? 0, maxWeight(w));

export const isCanaryUp = (w: World): boolean => goalOf(w).canary > 0 && (w.current?.available ?? 0) > 0;

export const selectsCanary = (w: World, channel: Channel): boolean =>
  w.stage === 'updating' && w.current !== undefined && channel.canary?.hash === w.current.hash;

/** Whether the new revision can have the canary side as it is, weight and all. */
export function canaryCanTakeOver(w: World, channel: Channel): boolean {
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
export function stableCanTake(w: World, channel: Channel): number {
  const all = maxWeight(w);
  // A side that a sync has unpinned is pinned again in this very pass.
  const side = channel.stable;
  const hash = side?.hash ?? (side && w.stable && mayPinFirst(w, side, w.stable) ? w.stable.hash : undefined);
  const weightMovesNothing = w.replicas === 0 || hash === undefined || hash === channel.canary?.hash;
  if (weightMovesNothing) return all;
  if (hash !== w.stable?.hash || w.stable.available === 0) return 0;
  const isShrunk =
    canaryOf(w).dynamicStableScale &&
    podsForWeight(w.replicas, all - highestWeight(channel), all) < w.replicas;
  // An abort or a rollback must not wait for a sick stable to recover, only for pods that we removed.
  return w.stage !== 'updating' && !isShrunk ? all : capacityOf(w, w.stable);
}

/** Before its first pin, a selector may be serving a Deployment's pods, so ours must all be there. */
export function mayPinFirst(w: World, selector: Selector, set: ReplicaSet): boolean {
  const wasOurs = selector.claimed || (w.stage !== 'settled' && hasBeenHealthy(w.status));
  return set.available >= (wasOurs ? 1 : Math.max(1, enoughOf(w.strategy, w.replicas)));
}
