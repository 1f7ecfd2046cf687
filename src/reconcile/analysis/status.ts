import { omitEmpty, sameJson } from '../../api/json.js';
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import { OUR_MANAGER } from '../../api/names.js';
import { ANALYSIS_RUNS } from '../../api/resources.js';
import type { AnalysisRunStatus, MetricResult } from '../../api/schema/analysis.js';
import { timestamp } from '../../api/time.js';
import { normal, warning, type Cause, type KubeEvent, type Operation } from '../../dsl/action.js';
import type { StatusUpdate } from '../../dsl/reconciler.js';
import { guardedPatch, pointer, set, test } from '../../dsl/writes.js';
import { assess, withMeasurement } from './assess.js';
import { resultOf, type Change, type World } from './language.js';
import type { RunMetric } from './metrics.js';
import { isCompleted } from './phase.js';

export function statusUpdate(
  { run, now }: World,
  metrics: readonly RunMetric[],
  changes: readonly (Change & Cause)[],
): StatusUpdate | undefined {
  const failure = changes.find(change => change.kind === 'fail');
  const isHeld = changes.some(change => change.kind === 'hold');
  const assessed = failure
    ? { ...run.status, phase: 'Error', message: failure.message }
    : assess(run, metrics, resultsAfter(run, metrics, changes), isHeld);
  const next = normalize({
    ...assessed,
    startedAt: run.status?.startedAt ?? timestamp(now),
    completedAt: isCompleted(assessed.phase) ? timestamp(now) : undefined,
  });
  // The summaries follow from the rest, so a CRD that prunes them causes no write.
  const essentials = (status: AnalysisRunStatus) => ({ ...status, runSummary: {}, dryRunSummary: {} });
  if (run.status && sameJson(essentials(next), essentials(normalize(run.status)))) return undefined;

  const { rule, reason } = failure ??
    changes.find(change => change.kind === 'record') ?? { rule: 'report-status', reason: next.phase };
  const write = guardedPatch(ANALYSIS_RUNS, run, OUR_MANAGER, [...guards(run), set('/status', next)]);
  return { action: { ...write, rule, reason, events: eventsOf(run, next) } };
}

function resultsAfter(run: AnalysisRun, metrics: readonly RunMetric[], changes: readonly Change[]) {
  const results = new Map(run.status?.metricResults?.map(result => [result.name, result]));
  for (const { name, dryRun, kept } of metrics) {
    const taken = changes.filter(change => change.kind === 'record').find(({ metric }) => metric === name);
    if (!taken) continue;
    const result: MetricResult = {
      name,
      phase: 'Running',
      dryRun,
      metadata: taken.metadata,
      ...results.get(name),
    };
    results.set(name, withMeasurement(result, taken.measurement, kept));
  }
  return [...results.values()];
}

/** The write fails if the run has been terminated meanwhile, or if a measurement has been stored since. */
function guards({ spec, status, unreadableSpec }: AnalysisRun): Operation[] {
  const terminate = unreadableSpec ? [] : [test('/spec/terminate', spec.terminate)];
  if (!status) return [...terminate, test('/status', undefined)];
  const { phase, metricResults: results } = status;
  const tallies = results?.flatMap((result, index) =>
    (['phase', 'count', 'error'] as const).map(field =>
      test(pointer('status', 'metricResults', index, field), result[field]),
    ),
  );
  return [
    ...terminate,
    test('/status/phase', phase),
    ...(tallies ?? [test('/status/metricResults', undefined)]),
  ];
}

function eventsOf(run: AnalysisRun, next: AnalysisRunStatus): KubeEvent[] {
  const completed = (kind: string, subject: string, phase: string) => {
    const event = phase === 'Failed' || phase === 'Error' ? warning : normal;
    return isCompleted(phase) ? [event(kind + phase, `${subject} Completed. Result: ${phase}`)] : [];
  };
  return [
    ...(next.metricResults ?? [])
      .filter(({ name, phase }) => phase !== resultOf(run, name)?.phase)
      .flatMap(({ name, phase }) => completed('Metric', `Metric '${name}'`, phase)),
    ...completed('AnalysisRun', 'Analysis', next.phase),
  ];
}

/** As Go writes it: without false, empty or zero fields. */
const normalize = (status: AnalysisRunStatus): AnalysisRunStatus => omitEmpty(status, value => !value);
