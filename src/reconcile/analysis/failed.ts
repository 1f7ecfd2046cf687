import * as t from 'io-ts';
import type { KubeObject, Resource } from '../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS, JOBS } from '../../api/resources.js';

const FailedRun = t.type({ status: t.type({ phase: t.keyof({ Failed: null, Error: null }) }) });
const FailedJob = t.type({ outcome: t.literal('Failed') });

/** The links of the chain that ends in an abort: a Job, its AnalysisRun, and the Experiment of that. */
export function hasFailed(resource: Resource, object: KubeObject): boolean {
  if (resource === JOBS) return FailedJob.is(object);
  return (resource === ANALYSIS_RUNS || resource === EXPERIMENTS) && FailedRun.is(object);
}
