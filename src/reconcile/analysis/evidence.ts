/**
 * What it takes to pass a gate. Every gate, of every strategy, is judged here.
 *
 *   a measurement   passes only on data that its condition really judged (`analysis/judge.ts`)
 *   a metric        needs at least one such measurement, whatever its limits allow
 *   an AnalysisRun  needs that of every metric that is not a dry run
 *   an Experiment   needs that of every one of its analyses
 *   a revision      skips the gates only if it has passed them before, and so was once stable
 *
 * A phase alone is no evidence: a run is also Successful when it is terminated, and under Argo Rollouts when
 * every measurement failed within its limits. The only other way through is a person's command to skip the gate.
 */
import * as E from 'fp-ts/lib/Either.js';
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import type { Experiment } from '../../api/kinds/experiment.js';
import type { RevisionRecord } from '../../api/kinds/revision.js';
import { STABLE_AT_REVISION } from '../../api/names.js';
import type { MetricResult } from '../../api/schema/analysis.js';
import { whyUnproven } from '../../api/stored-texts.js';
import { metricsUnderWay } from './metrics.js';

export const hasPassingMeasurement = (result: MetricResult | undefined): boolean =>
  (result?.successful ?? 0) > 0;

/** Results are counted, not matched by name, because a metric's name may hold an argument. */
export function hasEvidence({ spec, status }: AnalysisRun): boolean {
  const results = status?.metricResults ?? [];
  const counted = results.filter(({ dryRun }) => !dryRun);
  if (!counted.every(hasPassingMeasurement)) return false;
  if (results.length >= spec.metrics.length) return true;
  // Only a dry run may have no result at all.
  const metrics = metricsUnderWay(spec);
  return E.isRight(metrics) && counted.length >= metrics.right.filter(({ dryRun }) => !dryRun).length;
}

export const runHasPassed = (run: AnalysisRun): boolean =>
  run.status?.phase === 'Successful' && !whyUnproven(run.status) && hasEvidence(run);

/** An analysis that is not required watches for as long as the Experiment lasts, so it need not have ended. */
export function experimentHasPassed({ spec, status, unreadableSpec }: Experiment): boolean {
  if (status?.phase !== 'Successful' || unreadableSpec) return false;
  if (spec.terminate || whyUnproven(status)) return false;
  return (spec.analyses ?? []).every(({ name, requiredForCompletion }) => {
    const run = status.analysisRuns?.find(entry => entry.name === name);
    if (whyUnproven(run)) return false;
    return run?.phase === 'Successful' || (run?.phase === 'Running' && !requiredForCompletion);
  });
}

/** Argo Rollouts leaves no such mark, so of its revisions only the one that was stable at the switch has it. */
export const wasStable = (set: RevisionRecord): boolean => STABLE_AT_REVISION in set.metadata.annotations;
