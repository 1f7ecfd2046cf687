/** A restart takes no revision's last available pod. One that has a single pod gets a spare first. */
import type { Pod } from '../../../api/kinds/pod.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { DELETION_COST, OUR_MANAGER } from '../../../api/names.js';
import { PODS } from '../../../api/resources.js';
import { editAnnotations, guardedPatch } from '../../../dsl/writes.js';
import { isActive } from '../position/blue-green.js';
import { isRouted } from '../position/goal.js';
import { isInUse } from '../traffic/in-use.js';
import { send, type Change } from '../world/language.js';
import { podCount } from '../world/strategy.js';
import type { ReplicaSetWorld } from '../world/world.js';

/** Some pods cannot run twice, and whoever allows them all to be down has asked for no more. */
export function mayGoDown({ strategy }: Pick<ReplicaSetWorld, 'strategy'>): boolean {
  const allowsNoSurge = strategy.kind === 'canary' && podCount(strategy.maxSurge ?? 1, 100, Math.ceil) === 0;
  return allowsNoSurge || strategy.maxUnavailable === '100%';
}

/** One that is only waiting to be scaled down serves nobody. */
function isServing(w: ReplicaSetWorld, set: ReplicaSet): boolean {
  if (set === w.stable || (set === w.current && w.stage !== 'aborted')) return true;
  if (w.strategy.kind === 'blueGreen') return isActive(w, set);
  return isRouted(w) ? isInUse(w, set) : !w.stable?.available;
}

export const keepsLastPod = (w: ReplicaSetWorld, set: ReplicaSet): boolean =>
  !mayGoDown(w) && isServing(w, set);

/** How many of its available pods may go now. */
export const podsToSpare = (w: ReplicaSetWorld, set: ReplicaSet): number =>
  keepsLastPod(w, set) ? (set.withSpare ?? set).available - 1 : Infinity;

const LOWEST_COST = String(-(2 ** 31));

/**
 * The ReplicaSet's controller may see the shrink before it sees the eviction, and would then remove the new pod too.
 * The cost makes it choose the old one, and is set first, so that it has long been seen by then.
 */
export function addSpare(replicaSet: ReplicaSet, pod: Pod): Change {
  const edits = editAnnotations(pod, { [DELETION_COST]: LOWEST_COST });
  return edits.length > 0
    ? send(guardedPatch(PODS, pod, OUR_MANAGER, edits))
    : { kind: 'edit', revision: replicaSet, hasSpare: true };
}

export const removeSpare = (replicaSet: ReplicaSet): Change => ({
  kind: 'edit',
  revision: replicaSet,
  hasSpare: false,
});
