/** The analyses and the experiment that an update is measured by, and what they have found so far. */
import * as E from 'fp-ts/lib/Either.js';
import type { AnalysisRun } from '../api/kinds/analysis.js';
import type { Experiment } from '../api/kinds/experiment.js';
import type { Measurement, MetricResult } from '../api/schema/analysis.js';
import type { RolloutStatus } from '../api/schema/rollout-status.js';
import { metricsUnderWay, type RunMetric } from '../reconcile/analysis/metrics.js';
import { isCompleted } from '../reconcile/analysis/phase.js';
import { entryOf, SLOTS, type Slot } from '../reconcile/rollout/world/runs.js';
import { comparisonProgress, passText, type ComparisonProgress } from './comparison.js';

export interface MetricProgress {
  readonly name: string;
  readonly phase: string;
  readonly dryRun?: true;
  /** How many measurements it takes, unless it runs until something stops it. */
  readonly count?: number;
  readonly successful: number;
  readonly failed: number;
  readonly inconclusive: number;
  readonly error: number;
  /** How many may fail, unless any number may. */
  readonly failureLimit?: number;
  /** With their arguments filled in. One that comes from a Secret is hidden. */
  readonly successCondition?: string;
  readonly failureCondition?: string;
  readonly comparison?: ComparisonProgress;
  /** The latest, oldest first. */
  readonly measurements: readonly (Pick<Measurement, 'phase' | 'value' | 'message'> & { job?: string })[];
}

/** A run that status names. The background one holds the update only by its verdict. */
export interface Gate {
  readonly slot: Slot;
  readonly kind: 'AnalysisRun' | 'Experiment';
  readonly name: string;
  readonly phase?: string;
  /** Undefined if the run has not been read. */
  readonly metrics?: readonly MetricProgress[];
}

/** What could be read of a namespace's runs. */
export interface Runs {
  readonly runs: readonly AnalysisRun[];
  readonly experiments: readonly Experiment[];
}

export const NO_RUNS: Runs = { runs: [], experiments: [] };

const MEASUREMENTS_SHOWN = 5;
const MAX_VALUE_LENGTH = 80;

export const runNamesOf = ({ status }: Experiment): string[] =>
  status?.analysisRuns?.map(({ analysisRun }) => analysisRun) ?? [];

export const gatesOf = (status: RolloutStatus, { runs, experiments }: Runs = NO_RUNS): Gate[] =>
  SLOTS.flatMap((slot): Gate[] => {
    const entry = entryOf(status, slot);
    if (!entry) return [];
    const { name } = entry;
    const named = (names: readonly string[]) => runs.filter(run => names.includes(run.metadata.name));
    if (slot !== 'experiment') {
      const [run] = named([name]);
      return [{ slot, kind: 'AnalysisRun', name, phase: entry.status, metrics: run && progressOf(run) }];
    }
    const experiment = experiments.find(({ metadata }) => metadata.name === name);
    const metrics = experiment && named(runNamesOf(experiment)).flatMap(progressOf);
    return [{ slot, kind: 'Experiment', name, phase: experiment?.status?.phase, metrics }];
  });

/** The gate that the update waits for. */
export const closedGateOf = (gates: readonly Gate[]): Gate | undefined =>
  gates.find(({ slot, phase }) => slot !== 'background' && !isCompleted(phase));

const metricsOf = ({ spec }: AnalysisRun) => E.getOrElse((): RunMetric[] => [])(metricsUnderWay(spec));

/** Each metric, whether or not it has been measured yet. */
function progressOf(run: AnalysisRun): MetricProgress[] {
  const results = new Map(run.status?.metricResults?.map(result => [result.name, result]));
  return [...new Set([...metricsOf(run).map(({ name }) => name), ...results.keys()])].map(name =>
    metricProgress(run, results.get(name) ?? { name, phase: 'Pending' }),
  );
}

export function metricProgress(run: AnalysisRun, result: MetricResult): MetricProgress {
  const metric = metricsOf(run).find(({ name }) => name === result.name);
  const { name, phase, successful = 0, failed = 0, inconclusive = 0, error = 0, measurements = [] } = result;
  return {
    name,
    phase,
    dryRun: (result.dryRun ?? metric?.dryRun) || undefined,
    count: metric && metric.count < Infinity ? metric.count : undefined,
    successful,
    failed,
    inconclusive,
    error,
    failureLimit: metric && metric.failureLimit >= 0 ? metric.failureLimit : undefined,
    successCondition: metric?.resolved.successCondition || undefined,
    failureCondition: metric?.resolved.failureCondition || undefined,
    comparison: comparisonProgress(metric?.resolved, result),
    measurements: measurements
      .slice(-MEASUREMENTS_SHOWN)
      .map(({ phase, value, message, metadata }) => ({ phase, value, message, job: metadata?.['job-name'] })),
  };
}

export const shortValue = (value: string): string =>
  value.length > MAX_VALUE_LENGTH ? `${value.slice(0, MAX_VALUE_LENGTH)}...` : value;

/** `1 failed, 2 of 5 passed`. A comparison is one measurement, so it has nothing to count. */
export const tallyText = ({ count = 1, ...metric }: MetricProgress): string =>
  metric.comparison
    ? 'comparison'
    : (['failed', 'error', 'inconclusive'] as const)
        .flatMap(outcome =>
          metric[outcome] ? `${metric[outcome]} ${outcome.replace('error', 'in error')}` : [],
        )
        .concat(`${metric.successful}${count > 1 ? ` of ${count}` : ''} passed`)
        .join(', ');

export const conditionTexts = (metric: MetricProgress): string[] =>
  (['successCondition', 'failureCondition'] as const).flatMap(field =>
    metric[field] ? `${field} is ${metric[field].trim().replace(/\s*\n\s*/g, ' ')}` : [],
  );

/** A look's message has the counts and the evidence, or says what is missing. */
function comparisonFacts({ phase, measurements }: MetricProgress, comparison: ComparisonProgress): string[] {
  const { message } = measurements.at(-1) ?? {};
  if (isCompleted(phase)) return message ? [message] : [];
  return [
    message ?? 'it has yet to look',
    `it passes once it is shown that ${passText(comparison)}`,
    ...(comparison.timesOutAt ? [`it times out at ${comparison.timesOutAt}`] : []),
  ];
}

/** `metric "errors" (2 of 5 passed): measured 0.01, 0.02; successCondition is result < 0.05; failureLimit is 1`. */
export function metricText(metric: MetricProgress): string {
  const { name, dryRun, measurements, failureLimit } = metric;
  const values = measurements.flatMap(({ value }) => (value ? shortValue(value) : []));
  const last = measurements.at(-1);
  const facts = metric.comparison
    ? comparisonFacts(metric, metric.comparison)
    : [
        values.length > 0 && `measured ${values.join(', ')}`,
        last?.job && last.phase === 'Running' && `Job ${last.job} has not finished`,
        last?.message && shortValue(last.message),
        ...conditionTexts(metric),
        failureLimit && `failureLimit is ${failureLimit}`,
      ].filter(Boolean);
  const subject = `${dryRun ? 'dry-run ' : ''}metric "${name}" (${tallyText(metric)})`;
  return facts.length > 0 ? `${subject}: ${facts.join('; ')}` : subject;
}
