import { AnalysisRuns, type AnalysisRun } from '../../api/kinds/analysis.js';
import type { Reconciler } from '../../dsl/reconciler.js';
import { hasFailed } from './failed.js';
import { observe, type JobSettings, type Observed } from './observe.js';
import { reconcile, ruleNames } from './reconcile.js';

export const analysisRunReconciler = (jobSettings: JobSettings = {}): Reconciler<AnalysisRun, Observed> => ({
  kind: AnalysisRuns,
  watches: [],
  isUrgent: (before, after) => Boolean(after.spec.terminate) && !before.spec.terminate,
  hasFailed,
  ruleNames,
  observe: (view, key, memory) => observe(view, key, memory, jobSettings),
  reconcile,
});
