import { AnalysisRuns, type AnalysisRun } from '../../api/kinds/analysis.js';
import { Experiments } from '../../api/kinds/experiment.js';
import { revisionOf } from '../../api/kinds/revision.js';
import { HOOK_LABEL } from '../../api/names.js';
import { childrenOf, type Kind, type KubeObject } from '../../api/object.js';
import type { RecordedMetric } from '../../api/schema/release-record.js';
import { clip } from '../../api/text.js';
import type { View } from '../../dsl/reconciler.js';
import { isMetricCutShort } from '../analysis/cut-short.js';
import { isCompleted } from '../analysis/phase.js';
import { LIMITS } from './limits.js';

/** A run's results, with the revision that they are about. */
export interface RunResults {
  readonly revision: number;
  readonly metrics: readonly RecordedMetric[];
}

function metricsOf(run: AnalysisRun): RecordedMetric[] {
  const { metadata, status } = run;
  return (status?.metricResults ?? []).slice(0, LIMITS.metrics).map(result => {
    const valued = result.measurements?.filter(({ value }) => value) ?? [];
    const { value } = valued.findLast(({ phase }) => phase !== 'Successful') ?? valued.at(-1) ?? {};
    const hasVerdict = isCompleted(result.phase) && !isMetricCutShort(run, result);
    return {
      run: metadata.name,
      startedAt: metadata.creationTimestamp || undefined,
      metric: clip(result.name, LIMITS.value),
      phase: hasVerdict ? result.phase : 'Stopped',
      value: value && clip(value, LIMITS.value),
      measurements: result.count ?? 0,
      passed: result.successful ?? 0,
      role: result.dryRun ? 'DryRun' : undefined,
    };
  });
}

export const resultsOf = (run: AnalysisRun): RunResults => ({
  revision: revisionOf(run.metadata),
  // A hook has its own place in the record.
  metrics: HOOK_LABEL in run.metadata.labels ? [] : metricsOf(run),
});

export const ownedBy = <T extends KubeObject>(
  view: View,
  kind: Kind<T>,
  ownerKind: string,
  owner: KubeObject,
): T[] =>
  view
    .indexed(kind, childrenOf(ownerKind, owner.metadata.namespace, owner.metadata.name))
    .filter(({ metadata }) => metadata.controller?.uid === owner.metadata.uid);

/** Those of a Rollout's own runs, and of its Experiments' runs. */
export const resultsIn = (view: View, rollout: KubeObject): RunResults[] => [
  ...ownedBy(view, AnalysisRuns, 'Rollout', rollout).map(resultsOf),
  ...ownedBy(view, Experiments, 'Rollout', rollout).map(experiment => ({
    revision: revisionOf(experiment.metadata),
    metrics: ownedBy(view, AnalysisRuns, 'Experiment', experiment).flatMap(metricsOf),
  })),
];
