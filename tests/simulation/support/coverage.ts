import { RECONCILERS } from '../../../src/reconcile/reconcilers.js';
import { rules } from '../../../src/reconcile/rollout/rules.js';
import { statefulRules } from '../../../src/reconcile/rollout/stateful-rules.js';

/** Which of the product's rules have fired. */

const idOf = (reconciler, rule) => `${reconciler.kind.resource.kind} ${rule}`;
const ALL_RULES = RECONCILERS.flatMap(reconciler => reconciler.ruleNames.map(rule => idOf(reconciler, rule)));

/** Only a history with a StatefulSet can fire these. Plain histories answer for all the others. */
export const STATEFUL_RULES = [
  ...new Set([
    ...statefulRules.names.filter(rule => !rules.names.includes(rule)),
    'hold-bypassed',
    'release-stateful-set',
    'release-leftover-stateful-set',
  ]),
].map(rule => `Rollout ${rule}`);
export const RULES = ALL_RULES.filter(id => !STATEFUL_RULES.includes(id));

/** An `onPlan` that adds each rule that fires to the set. */
export const noteRules =
  fired =>
  ({ trace }, { reconciler }) => {
    for (const verdict of trace) if (verdict.fired) fired.add(idOf(reconciler, verdict.rule));
  };

export const unfiredRules = (fired, wanted = RULES) => wanted.filter(id => !fired.includes(id));

/** Rules that fired, and that their reconciler does not list. */
export const unlistedRules = fired => fired.filter(id => !ALL_RULES.includes(id));
