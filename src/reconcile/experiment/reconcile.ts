import type { Plan } from '../../dsl/reconciler.js';
import { changesOf, wakeTimeOf, type NameOf } from '../../dsl/rule.js';
import { DEPARTURE_RULE_NAMES, fetchRuns, planForDeparted } from './children/handover.js';
import { rules } from './rules.js';
import { statusUpdate } from './status/update.js';
import type { Departed, Observed } from './world/observe.js';
import { worldOf } from './world/world.js';

export const ruleNames = [...fetchRuns.names, ...rules.names, ...DEPARTURE_RULE_NAMES];

/** From what was observed to what to do about it. No I/O, no clock. */
export function reconcile(observed: Observed | Departed, now: number): Plan {
  if (!('experiment' in observed)) return planForDeparted(observed);
  const w = worldOf(observed, now);
  // Status would take a run that is still elsewhere for a lost one.
  const fetching = fetchRuns(w);
  if (changesOf(fetching).length > 0) return { actions: changesOf(fetching), trace: fetching };

  const trace = rules(w);
  const urgentAt = wakeTimeOf(
    trace.filter(({ rule }) => rule === ('await-pods' satisfies NameOf<typeof rules>)),
  );
  return { actions: changesOf(trace), status: statusUpdate(w), wakeAt: wakeTimeOf(trace), urgentAt, trace };
}
