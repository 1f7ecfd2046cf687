import { RECONCILERS } from '../../../src/reconcile/reconcilers.js';

/**
 * Which of the product's rules have fired. Some names are used more than once in a reconciler, by rules for
 * different strategies or for a deleted Rollout, so those are counted by where they fired.
 */

const idOf = (reconciler, rule) => `${reconciler.kind.resource.kind} ${rule}`;
export const RULES = RECONCILERS.flatMap(reconciler =>
  reconciler.ruleNames.map(rule => idOf(reconciler, rule)),
);
const usesOf = id => RULES.filter(other => other === id).length;
const SHARED = new Set(RULES.filter(id => usesOf(id) > 1));

function placeOf(rule, { rollout }) {
  if (!rollout || rollout.metadata.deletionTimestamp) return 'deleted';
  if (rule.startsWith('release-')) return 'present';
  const { canary, blueGreen } = rollout.spec.strategy;
  const isTakenUp = String(rollout.status?.observedGeneration) === String(rollout.metadata.generation);
  if (!isTakenUp || rollout.status.message?.startsWith('InvalidSpec')) return undefined;
  return blueGreen ? 'blue-green' : canary.trafficRouting ? 'routed' : 'basic';
}

/** An `onPlan` that adds each rule that fires to the set. */
export const noteRules =
  fired =>
  ({ trace }, { reconciler, observed }) => {
    for (const verdict of trace) {
      if (!verdict.fired) continue;
      const id = idOf(reconciler, verdict.rule);
      const place = SHARED.has(id) ? placeOf(verdict.rule, observed) : '';
      if (place !== undefined) fired.add(place ? `${id} (${place})` : id);
    }
  };

const isOf = (id, entry) => entry === id || entry.startsWith(`${id} (`);

export const unfiredRules = fired =>
  [...new Set(RULES)].filter(id => fired.filter(entry => isOf(id, entry)).length < usesOf(id));

/** Rules that fired, and that their reconciler does not list. */
export const unlistedRules = fired => fired.filter(entry => !RULES.some(id => isOf(id, entry)));
