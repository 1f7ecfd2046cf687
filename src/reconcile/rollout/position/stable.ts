/**
 * Someone has deleted the stable ReplicaSet mid-update. The service still needs pods, so another revision serves
 * in its place. That makes nothing stable: the steps and gates hold as before.
 */
import { hasTimedOut } from '../../../api/rollout-facts.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { progressDeadlineMs } from '../world/strategy.js';
import type { World } from '../world/world.js';

export const hasLostStable = ({ status, stable, stage }: World): boolean =>
  status.stableRS !== undefined && stage !== 'settled' && stable?.hash !== status.stableRS;

/** The world as pods and traffic see it. With no other revision running, the current one is treated as stable. */
export const servingWorld = oncePerWorld((w: World): World => {
  const { current } = w;
  // An aborted revision that is down stays down.
  const mayServe = current !== undefined && (w.stage !== 'aborted' || current.size > 0);
  return hasLostStable(w) && !w.stable && mayServe
    ? { ...w, stage: 'settled', stable: current, update: w }
    : w;
});

/**
 * A step may need stable to take back pods or traffic, from a lower weight or an overtaken canary. Pods that
 * are starting look the same as pods that never will, so the step waits for half the progress deadline.
 * Then it goes on without them: the new revision may be the very fix that stable needs.
 */
export function givesUpAt(w: World): number | undefined {
  const isShort = w.stable !== undefined && w.stable.available < w.stable.size;
  if (!isShort || w.stage !== 'updating' || w.held || !w.stored.isClockRunning) return undefined;
  return hasTimedOut(w.status) ? 0 : (w.stored.since ?? w.now) + progressDeadlineMs(w.spec) / 2;
}

export const hasGivenUpOnStable = (w: World): boolean => (givesUpAt(w) ?? Infinity) <= w.now;
