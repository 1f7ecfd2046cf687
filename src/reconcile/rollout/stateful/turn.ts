/**
 * Whose turn it is among a StatefulSet's pods. A pod is always evicted, and the partition decides what follows it:
 *
 *   shut                 a pod of the stable revision
 *   open at its place    a pod of the new one. So does every place above, which is why an update works from the top
 */
import { hasBeenHealthy, hasTimedOut } from '../../../api/rollout-facts.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { wasStable } from '../../analysis/evidence.js';
import { isFromBeforeRestart, isRestartDue } from '../position/restart.js';
import { isFastTracked } from '../position/rollback.js';
import { progressDeadlineMs } from '../world/strategy.js';
import type { StatefulWorld } from '../world/world.js';
import { wantedPods } from './goal.js';
import { placesOf, runs, surplusPod, type Place } from './places.js';

export interface Turn {
  readonly place: Place;
  /** What its next pod is to run. */
  readonly to: 'new' | 'stable';
  readonly wait?: Wait;
}

export interface Wait {
  /** Ends the sentence "It waits for ...". */
  readonly what: string;
  /** When it gives up on that, if it does. */
  readonly until?: number;
}

/** A stray that is down goes first, as that costs nothing, and may keep Kubernetes from making any other pod. */
export const turnOf = oncePerWorld((w: StatefulWorld): Turn | undefined => {
  const update = nextToUpdate(w);
  const strays = straysOf(w);
  const down = strays.filter(({ pod }) => pod?.readySince === undefined);
  if (update && !update.wait && down.every(place => place === update.place)) return update;
  const place = down[0] ?? (update ? undefined : strays.at(-1));
  return place ? { place, to: 'stable', wait: waitToTakeBack(w, place) } : update;
});

/** Pods of a revision that was aborted or overtaken, and those from before a restart. */
function straysOf(w: StatefulWorld): Place[] {
  const { set } = w.stateful;
  if (!w.stable || set.fallback !== w.stable.hash) return [];
  const isWanted = (place: Place) =>
    runs(place, w.stable) || (w.stage === 'updating' && runs(place, w.current));
  return placesOf(w).filter(
    place => place.pod && (!isWanted(place) || (isRestartDue(w) && isFromBeforeRestart(w, place.pod))),
  );
}

function waitToTakeBack(w: StatefulWorld, place: Place): Wait | undefined {
  const down = placesOf(w).filter(other => other !== place && !other.isUp);
  const isServing = place.pod?.readySince !== undefined;
  const first = isServing ? down[0] : down.find(({ leaving }) => leaving);
  return first ? toBeUp(first) : isServing ? forScaling(w) : undefined;
}

function nextToUpdate(w: StatefulWorld): Turn | undefined {
  const { current, stateful } = w;
  const { set } = stateful;
  const isMoving = (w.stage === 'updating' || w.stage === 'settled') && !w.held;
  if (!isMoving || current?.hash !== set.update || set.fallback === set.update) return undefined;
  const places = placesOf(w);
  const waiting = places.filter(place => !runs(place, current));
  const top = waiting.at(-1);
  if (!top || places.length - waiting.length >= wantedPods(w)) return undefined;

  // Under OrderedReady nothing above a pod that is down is made again, so only that pod's own place can be filled.
  const lowestDown = set.isOrdered ? places.find(({ isUp }) => !isUp) : undefined;
  const place = lowestDown && !runs(lowestDown, current) ? lowestDown : top;
  return { place, to: 'new', wait: waitToUpdate(w, place, place === top) };
}

function waitToUpdate(w: StatefulWorld, place: Place, isTop: boolean): Wait | undefined {
  const { set } = w.stateful;
  const down = placesOf(w).filter(other => other !== place && !other.isUp);
  const leaving = down.find(other => other.leaving);
  if (leaving) return toBeUp(leaving);
  if (isTop && down.length === 0) return place.isUp ? forScaling(w) : undefined;

  // A pod that is down loses nothing, so it need not wait where there is no working revision or no step to protect.
  const isPressing = isFastTracked(w) || w.stage === 'settled' || !hasEverWorked(w);
  if (set.isOrdered) {
    const below = down.find(({ index }) => index < place.index || place.isUp);
    if (below) return toBeUp(below);
    return isPressing || set.claim?.openAt === place.index ? undefined : forSick(w, [place]);
  }
  const starting = down.find(other => runs(other, w.current));
  if (starting && (place.isUp || !isFastTracked(w))) return toBeUp(starting);
  return isPressing && !place.isUp ? undefined : forSick(w, down);
}

/** The mark outlasts a lost status. */
const hasEverWorked = ({ status, stable }: StatefulWorld): boolean =>
  hasBeenHealthy(status) || (stable !== undefined && wasStable(stable));

const toBeUp = ({ name, leaving }: Place): Wait => ({
  what: `Pod ${name} to ${leaving ? 'end, and be available again' : 'be available'}`,
});

function forScaling(w: StatefulWorld): Wait | undefined {
  const surplus = surplusPod(w);
  return surplus && { what: `Pod ${surplus.metadata.name} to be removed, as the StatefulSet was scaled in` };
}

/**
 * An old pod that is restarting looks the same as one that never will, so it gets half the progress deadline. Then
 * the update goes on without it: the new revision may be the very fix that it needs.
 */
function forSick(w: StatefulWorld, places: readonly Place[]): Wait | undefined {
  const { isClockRunning, since = w.now } = w.stored;
  if (hasTimedOut(w.status)) return undefined;
  const stalledSince = isClockRunning && w.stage === 'updating' ? since : w.now;
  const waits = places.map(place => {
    const { downSince = w.now } = place.pod ?? place.leaving ?? {};
    return { ...toBeUp(place), until: Math.min(downSince, stalledSince) + progressDeadlineMs(w.spec) / 2 };
  });
  return waits.find(({ until }) => until > w.now);
}
