import type { KubeObject } from '../api/object.js';
import type { Reconciler } from '../dsl/reconciler.js';
import { analysisRunReconciler } from './analysis/index.js';
import { experimentReconciler } from './experiment/index.js';
import { rolloutReconciler } from './rollout/index.js';

export type AnyReconciler = Reconciler<KubeObject, unknown>;

/** Every kind of object that the controller runs. */
export const RECONCILERS: readonly AnyReconciler[] = [
  rolloutReconciler,
  experimentReconciler,
  analysisRunReconciler(),
];
