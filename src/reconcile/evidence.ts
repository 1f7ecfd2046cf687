/**
 * What it takes to pass a gate. Every gate, of every strategy, is judged here.
 *
 *   a measurement   passes only on data that its condition really judged (`analysis/judge.ts`)
 *   a metric        needs at least one such measurement, whatever its limits allow
 *   an AnalysisRun  needs that of every metric that is not a dry run
 *   an Experiment   needs that of every one of its analyses
 *
 * A phase alone is no evidence: a run is also Successful when it is terminated, and under Argo Rollouts when
 * every measurement failed within its limits.
 */
import type { MetricResult } from '../api/schema/analysis.js';

export const hasPassingMeasurement = (result: MetricResult | undefined): boolean =>
  (result?.successful ?? 0) > 0;
