import type { KubeObject } from '../api/object.js';
import type { Reconciler } from '../dsl/reconciler.js';
import { analysisRunReconciler } from './analysis/index.js';
import { experimentReconciler } from './experiment/index.js';
import { rolloutReconciler } from './rollout/index.js';
import type { RolloutSettings } from '../api/rollout-settings.js';

export type AnyReconciler = Reconciler<KubeObject, unknown>;

/** Every kind of object that the controller runs. */
export const RECONCILERS: readonly AnyReconciler[] = [
  rolloutReconciler,
  experimentReconciler,
  analysisRunReconciler(),
];

/** Gives every Rollout these options, unless its annotations say otherwise. */
export function withRolloutDefaults(
  reconcilers: readonly AnyReconciler[],
  defaults: RolloutSettings,
): AnyReconciler[] {
  const configured: typeof rolloutReconciler = {
    ...rolloutReconciler,
    observe: (...given) => ({ ...rolloutReconciler.observe(...given), defaults }),
  };
  return reconcilers.map(reconciler => (reconciler === rolloutReconciler ? configured : reconciler));
}
