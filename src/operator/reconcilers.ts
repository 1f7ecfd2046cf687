import type { KubeObject } from '../api/object.js';
import type { Reconciler } from '../dsl/reconciler.js';

export type AnyReconciler = Reconciler<KubeObject, unknown>;

/** Every kind of object that the controller runs. */
export const reconcilers: (settings: { startedAt: number }) => AnyReconciler[] = () => [];
