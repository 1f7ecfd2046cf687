/** From measurements to the phase of each metric, and from those to the phase of the run. */
import { isComparison } from '../../api/comparison.js';
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import type { AnalysisRunStatus, Measurement, MetricResult } from '../../api/schema/analysis.js';
import {
  gathersEvidence,
  QUOTED_ERROR,
  tellsOfUnreadSecret,
  UNPROVEN_TEXTS,
} from '../../api/stored-texts.js';
import { timestamp } from '../../api/time.js';
import { hasPassingMeasurement } from './evidence.js';
import { isEnding, METRIC_TERMINATED, resultOf, type World } from './language.js';
import type { RunMetric } from './metrics.js';
import { isCompleted, isWorse, type Result } from './phase.js';
import { awaitsPlugin } from './plugin.js';

/** An error is no measurement of the release, so it does not count towards `count`. */
export function withMeasurement(result: MetricResult, measurement: Measurement, kept: number): MetricResult {
  const finished = (result.measurements ?? []).filter(({ phase }) => isCompleted(phase));
  const { phase } = measurement;
  const next = { ...result, measurements: [...finished, measurement].slice(-kept) };
  if (!isCompleted(phase)) return next;
  const tally = tallyOf(phase);
  return {
    ...next,
    [tally]: (result[tally] ?? 0) + 1,
    count: (result.count ?? 0) + Number(phase !== 'Error'),
    consecutiveError: phase === 'Error' ? (result.consecutiveError ?? 0) + 1 : 0,
    consecutiveSuccess: phase === 'Successful' ? (result.consecutiveSuccess ?? 0) + 1 : 0,
  };
}

const tallyOf = (phase: Result) => phase.toLowerCase() as Lowercase<Result>;

interface Breach {
  readonly phase: Result;
  readonly cause: string;
}

/** Which limit a metric has passed. */
function breachOf(metric: RunMetric, result: MetricResult): Breach | undefined {
  const { count = 0, failed = 0, inconclusive = 0, consecutiveError = 0, consecutiveSuccess = 0 } = result;
  const { failureLimit, inconclusiveLimit, consecutiveErrorLimit, consecutiveSuccessLimit } = metric;
  if (consecutiveError > consecutiveErrorLimit) {
    const cause = `consecutiveErrors (${consecutiveError}) > consecutiveErrorLimit (${consecutiveErrorLimit})`;
    return { phase: 'Error', cause };
  }
  if (inconclusive > inconclusiveLimit)
    return {
      phase: 'Inconclusive',
      cause: `inconclusive (${inconclusive}) > inconclusiveLimit (${inconclusiveLimit})`,
    };
  if (failureLimit >= 0 && failed > failureLimit)
    return { phase: 'Failed', cause: `failed (${failed}) > failureLimit (${failureLimit})` };
  if (count < metric.count || consecutiveSuccess >= consecutiveSuccessLimit) return undefined;
  return {
    phase: failureLimit < 0 ? 'Failed' : 'Inconclusive',
    cause: `consecutiveSuccess (${consecutiveSuccess}) < consecutiveSuccessLimit (${consecutiveSuccessLimit})`,
  };
}

function withinLimits(metric: RunMetric, result: MetricResult, ending: boolean): MetricResult {
  const last = result.measurements?.at(-1);
  if (isCompleted(result.phase)) return result;
  if (last && !isCompleted(last.phase)) return { ...result, phase: 'Running' };
  const breach = breachOf(metric, result);
  if (breach) return endedBy(breach, metric, result);
  const { count = 0, consecutiveSuccess = 0 } = result;
  const isDone = count >= metric.count || consecutiveSuccess >= (metric.consecutiveSuccessLimit || Infinity);
  return isDone || ending ? { ...result, phase: 'Successful', message: last?.message } : result;
}

const endedBy = ({ phase, cause }: Breach, { dryRun }: RunMetric, result: MetricResult): MetricResult => ({
  ...result,
  phase,
  message: dryRun ? `Metric assessed ${phase} due to ${cause}` : result.measurements?.at(-1)?.message,
});

/** Whoever terminates a run judges what it has measured, so its phase claims nothing. */
function lackOfEvidence({ spec }: AnalysisRun, result: MetricResult | undefined): Breach | undefined {
  if (spec.terminate || hasPassingMeasurement(result)) return undefined;
  const { failed = 0, inconclusive = 0 } = result ?? {};
  return {
    phase: 'Inconclusive',
    cause: `no passing measurement (${failed} failed, ${inconclusive} inconclusive): it needs one, whatever its limits allow`,
  };
}

/** A stored success is checked too, since Argo Rollouts and earlier releases asked for no evidence. */
function assessMetric(
  run: AnalysisRun,
  metric: RunMetric,
  stored: MetricResult,
  ending: boolean,
): MetricResult {
  const result = withinLimits(metric, stored, ending);
  const lack = result.phase === 'Successful' && lackOfEvidence(run, result);
  return lack ? endedBy(lack, metric, result) : result;
}

interface Assessed {
  readonly metric: RunMetric;
  readonly result?: MetricResult;
}

function summaryOf(metrics: readonly Assessed[]): AnalysisRunStatus['runSummary'] {
  const summary = { count: metrics.length, successful: 0, failed: 0, inconclusive: 0, error: 0 };
  for (const { result } of metrics) if (isCompleted(result?.phase)) summary[tallyOf(result.phase)]++;
  return summary;
}

/** The worst phase of the metrics that count. Of equals, one that ended by itself is named before one cut short. */
function verdictOf(run: AnalysisRun, metrics: readonly Assessed[]): { phase: Result; message?: string } {
  let verdict: { phase: Result; message?: string } = {
    phase: 'Successful',
    message: run.spec.terminate ? UNPROVEN_TEXTS.runTerminated : undefined,
  };
  const wasCutShort = ({ metric }: Assessed): number =>
    Number(!isCompleted(resultOf(run, metric.name)?.phase));
  for (const { metric, result } of metrics.toSorted((a, b) => wasCutShort(a) - wasCutShort(b))) {
    const lack = lackOfEvidence(run, result);
    const phase = isCompleted(result?.phase) ? result.phase : lack?.phase;
    if (metric.dryRun || !phase || !isWorse(phase, verdict.phase)) continue;
    const breach = [result && breachOf(metric, result), lack].find(found => found?.phase === phase);
    const detail = result?.message ? `: ${QUOTED_ERROR}${result.message}"` : '';
    verdict = {
      phase,
      message: `Metric "${metric.name}" assessed ${phase} due to ${breach?.cause ?? 'its measurements'}${detail}`,
    };
  }
  return verdict;
}

/** A Job's unfinished measurement has a message only while something holds the Job up, and a comparison's says how it stands. Any other may just await data. */
function hindranceOf(metrics: readonly Assessed[]): string | undefined {
  const hindrances = metrics.flatMap(({ metric, result }) => {
    const last = result?.measurements?.at(-1);
    if (!last?.message || isCompleted(last.phase)) return [];
    const isHindered =
      metric.resolved.provider.job ??
      (isComparison(metric.resolved) || awaitsPlugin(last) || tellsOfUnreadSecret(last.message));
    // A back end's words are marked, so that `explain --save` can hide them.
    const hasMissed =
      isComparison(metric.resolved) && last.metadata?.missed && !tellsOfUnreadSecret(last.message);
    const text = hasMissed ? `a look failed: ${QUOTED_ERROR}${last.message}"` : last.message;
    return isHindered ? [`Metric "${metric.name}": ${text}`] : [];
  });
  // Only the first is told, and a comparison that gathers evidence needs nobody.
  const [first, ...others] = hindrances.sort(
    (a, b) => Number(gathersEvidence(a)) - Number(gathersEvidence(b)),
  );
  return first && others.length > 0 ? `${first} (and ${others.length} more)` : first;
}

const summariesOf = (metrics: readonly Assessed[]) => ({
  runSummary: summaryOf(metrics.filter(({ metric }) => !metric.dryRun)),
  dryRunSummary: summaryOf(metrics.filter(({ metric }) => metric.dryRun)),
});

/** Nothing is left Running in a run that has ended. A measurement that is cut short counts towards no limit. */
function stopped(result: MetricResult, phase: Result, now: number): MetricResult {
  if (isCompleted(result.phase)) return result;
  const measurements = result.measurements?.map(measurement => {
    if (isCompleted(measurement.phase)) return measurement;
    const message = [METRIC_TERMINATED, measurement.message].filter(Boolean).join(': ');
    return {
      ...measurement,
      phase: 'Inconclusive',
      message,
      finishedAt: timestamp(now),
      resumeAt: undefined,
    };
  });
  return { ...result, phase, message: METRIC_TERMINATED, measurements };
}

/** The status of a run that cannot go on measuring. It has no `metrics` if its spec is to blame. */
export function errored(
  { run, now }: World,
  metrics: readonly RunMetric[],
  message: string,
): AnalysisRunStatus {
  const metricResults = run.status?.metricResults?.map(result => stopped(result, 'Error', now));
  const summaries = metricResults && metrics.length > 0 && summariesOf(paired(metrics, metricResults));
  return { ...run.status, ...summaries, phase: 'Error', message, metricResults };
}

function paired(metrics: readonly RunMetric[], results: readonly MetricResult[]): Assessed[] {
  const byName = new Map(results.map(result => [result.name, result]));
  return metrics.map(metric => ({ metric, result: byName.get(metric.name) }));
}

/**
 * A run ends when every metric has, or at once when it is ending. A metric that decides the run is stored first,
 * and the next pass stops the others.
 */
export function assess(
  { run, now }: World,
  metrics: readonly RunMetric[],
  results: readonly MetricResult[],
  held: boolean,
): AnalysisRunStatus {
  const ending = isEnding(run) && !held;
  const byName = new Map(results.map(result => [result.name, result]));
  const assessed = metrics.map((metric): Assessed => {
    const result = byName.get(metric.name);
    return { metric, result: result && assessMetric(run, metric, result, ending) };
  });
  for (const { result } of assessed) if (result) byName.set(result.name, result);
  const isOver = ending || assessed.every(({ result }) => isCompleted(result?.phase));
  const metricResults = [...byName.values()].map(result =>
    isOver ? stopped(result, hasPassingMeasurement(result) ? 'Successful' : 'Inconclusive', now) : result,
  );
  return {
    ...(isOver ? verdictOf(run, assessed) : { phase: 'Running', message: hindranceOf(assessed) }),
    metricResults,
    ...summariesOf(paired(metrics, metricResults)),
  };
}
