/** `maxSurge` behind a router. */
import { isIgnored, isSticky } from '../world/channels.js';
import type { World } from '../world/world.js';
import { canaryOf, goalOf } from './goal.js';

/**
 * The most pods that a routed update may have while its canary grows. Only a stable that shrinks can make room, and
 * whoever wrote no `maxSurge`, or has sized the canary by hand, asked for no cap.
 */
export function surgeCap(w: World): number | undefined {
  const { dynamicStableScale, maxSurge } = canaryOf(w);
  if (!dynamicStableScale || maxSurge === undefined || w.stage !== 'updating' || !w.stable) return undefined;
  const routed = w.channels.filter(({ routers }) => routers.length > 0);
  const canShrink = routed.length > 0 && !routed.some(channel => isSticky(channel) || isIgnored(channel));
  return canShrink && !goalOf(w).scaledByHand ? w.replicas + w.budget.surge : undefined;
}
