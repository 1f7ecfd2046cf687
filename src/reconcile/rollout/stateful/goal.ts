/** How many of a StatefulSet's pods the stored step asks for, and what they still lack. */
import { overdueMeasurement } from '../position/gates.js';
import { goalOf } from '../position/goal.js';
import { isPastSteps } from '../world/bypass.js';
import { pods } from '../world/language.js';
import type { StatefulWorld } from '../world/world.js';
import { placesOf, runs } from './places.js';

/** The last pod is the point of no return, so no step has it, and it waits for a background analysis that is behind. */
export function wantedPods(w: StatefulWorld): number {
  const mayFinish = w.stage === 'settled' || (isPastSteps(w) && !overdueMeasurement(w));
  return mayFinish ? w.replicas : Math.max(0, Math.min(goalOf(w).canary, w.replicas - 1));
}

export function statefulGap(w: StatefulWorld): string | undefined {
  const { current, stateful } = w;
  const places = placesOf(w);
  const wanted = wantedPods(w);
  const available = places.filter(place => place.isUp && runs(place, current)).length;
  if (available < wanted) return `${available} of ${pods(wanted)} of the new revision available`;
  // `finish-stateful-set` ends the update once it has.
  if (isPastSteps(w) && !overdueMeasurement(w))
    return 'Kubernetes has yet to make the new revision the current one of the StatefulSet';
  // They cannot go while another pod is down, and the next step may be the very fix for that one.
  const overtaken = places.filter(place => place.pod && !runs(place, current) && !runs(place, w.stable));
  const canGo = places.every(({ isUp }) => isUp) && stateful.set.fallback === w.stable?.hash;
  return overtaken.length > 0 && canGo ? `${pods(overtaken.length)} still to be replaced` : undefined;
}
