import { Experiments, type Experiment } from '../../api/kinds/experiment.js';
import type { Reconciler } from '../../dsl/reconciler.js';
import { observe, type Observed } from './observe.js';
import { reconcile } from './reconcile.js';

export const experimentReconciler: Reconciler<Experiment, Observed | undefined> = {
  kind: Experiments,
  watches: [],
  isUrgent: (before, after) => after.spec.terminate === true && !before.spec.terminate,
  observe,
  reconcile,
};
