import { Experiments, type Experiment } from '../../api/kinds/experiment.js';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../api/resources.js';
import { ownerKeys } from '../../dsl/instance.js';
import type { Reconciler } from '../../dsl/reconciler.js';
import { hasFailed } from '../analysis/failed.js';
import { reconcile, ruleNames } from './reconcile.js';
import { observe, type Departed, type Observed } from './world/observe.js';

export const experimentReconciler: Reconciler<Experiment, Observed | Departed> = {
  kind: Experiments,
  watches: [],
  wakes: (resource, object) => (resource === ANALYSIS_RUNS ? ownerKeys(EXPERIMENTS, object) : []),
  isUrgent: (before, after) => after.spec.terminate === true && !before.spec.terminate,
  hasFailed,
  ruleNames,
  observe,
  reconcile,
};
