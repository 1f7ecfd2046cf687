import { RECONCILERS } from '../../../src/reconcile/reconcilers.js';

/** Which of the product's rules have fired. */

const idOf = (reconciler, rule) => `${reconciler.kind.resource.kind} ${rule}`;
export const RULES = RECONCILERS.flatMap(reconciler =>
  reconciler.ruleNames.map(rule => idOf(reconciler, rule)),
);

/** An `onPlan` that adds each rule that fires to the set. */
export const noteRules =
  fired =>
  ({ trace }, { reconciler }) => {
    for (const verdict of trace) if (verdict.fired) fired.add(idOf(reconciler, verdict.rule));
  };

export const unfiredRules = fired => RULES.filter(id => !fired.includes(id));

/** Rules that fired, and that their reconciler does not list. */
export const unlistedRules = fired => fired.filter(id => !RULES.includes(id));
