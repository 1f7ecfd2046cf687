import { canaryOf, goalOf, maxWeight, podsToCarry } from '../rollout/canary/goal.js';
import { isFastTracked } from '../rollout/rollback.js';
import { enoughOf } from '../rollout/settings.js';
import type { World } from '../rollout/world.js';
import { capacityOf, isAboutToBePinned, isCanaryUp, selectsCanary, stableCanTake } from './capacity.js';
import { highestWeight, lowestWeight, type Channel } from './channels.js';

/** The canary's weight rises as far as its pods have earned, and falls as far as stable can take it back. */
export function nextWeight(w: World, channel: Channel): number {
  const [live, wanted] = [highestWeight(channel), wantedWeight(w, channel)];
  if (wanted >= live) return wanted;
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
  const size = goal.scaledByHand ? goal.canary : podsToCarry(w, goal.weight);
  if (w.current.available >= enoughOf(w.strategy, size)) return goal.weight;

  // Short of those pods, it keeps what it has, and regains what a sync took from it.
  const kept = Math.min(lowestWeight(channel), goal.weight);
  // With no steps to honour, a shrinking stable hands its traffic over pod by pod.
  const owed = isFastTracked(w) && canaryOf(w).dynamicStableScale ? goal.weight : goal.reachedWeight;
  return Math.max(kept, Math.min(owed, capacityOf(w, w.current)));
}
