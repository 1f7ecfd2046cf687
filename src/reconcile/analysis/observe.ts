import { AnalysisRuns, type AnalysisRun } from '../../api/kinds/analysis.js';
import { Jobs, type Job } from '../../api/kinds/job.js';
import type { Key, PassMemory, View } from '../../dsl/reconciler.js';

/** What the controller's environment says about Jobs. */
export interface JobSettings {
  /** ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE. */
  readonly namespace?: string;
  /** ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG. */
  readonly kubeconfig?: string;
}

/** All that `reconcile` knows, as plain data. */
export interface Observed {
  /** Undefined once it is deleted. */
  readonly run?: AnalysisRun;
  readonly jobs: readonly Job[];
  readonly jobSettings: JobSettings;
  /** Why Jobs cannot be watched. */
  readonly jobsUnavailable?: string;
  readonly memory: PassMemory;
}

export function observe(view: View, key: Key, memory: PassMemory, jobSettings: JobSettings): Observed {
  const run = view.get(AnalysisRuns, key.namespace, key.name);
  if (!run?.spec.metrics.some(({ provider }) => provider.job)) return { run, jobs: [], jobSettings, memory };
  const availability = view.availability(Jobs);
  const jobsUnavailable = typeof availability === 'object' ? availability.unavailable : undefined;
  return { run, jobs: view.indexed(Jobs, run.metadata.uid), jobSettings, jobsUnavailable, memory };
}
