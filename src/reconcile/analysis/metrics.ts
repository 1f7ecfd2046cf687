import * as E from 'fp-ts/lib/Either.js';
import { comparisonOf, isComparison } from '../../api/comparison.js';
import { tooMany } from '../../api/limits.js';
import { supported, unless, within, type Problem } from '../../api/problem.js';
import type { AnalysisRunSpec, Metric } from '../../api/schema/analysis.js';
import { MetricProvider } from '../../api/schema/providers.js';
import { parseDuration } from '../../api/time.js';
import { memoize } from '../../dsl/memoize.js';
import type { Budget } from '../../expression/limits.js';
import { fill, unsetArgument, valuesOf } from './arguments.js';
import { analysisBudget, withinLimits } from './effort.js';
import { safeJob } from './job-secrets.js';
import { picker, type Picks } from './picking.js';

/** A metric that is known to be valid, with its defaults filled in. Times are in milliseconds. */
export interface RunMetric {
  readonly name: string;
  /** As the spec has it. */
  readonly written: Metric;
  /** With its arguments put in, and its secrets hidden. */
  readonly resolved: Metric;
  readonly initialDelay: number;
  readonly interval?: number;
  /** Infinity for a metric that runs until something stops it. */
  readonly count: number;
  /** -1 for no limit. */
  readonly failureLimit: number;
  readonly inconclusiveLimit: number;
  readonly consecutiveErrorLimit: number;
  /** 0 for no limit. */
  readonly consecutiveSuccessLimit: number;
  readonly dryRun: boolean;
  /** How many measurements the status keeps. */
  readonly kept: number;
}

const MEASUREMENTS_KEPT = 10;
/** A pass lists the pods of each one that is running. */
export const MAX_JOBS = 100;
const METRIC_STEPS = 200;
const DEFAULTS = {
  count: 0,
  failureLimit: 0,
  inconclusiveLimit: 0,
  consecutiveErrorLimit: 4,
  consecutiveSuccessLimit: 0,
};
type Limit = keyof typeof DEFAULTS;

/** NaN for text that is no whole number. An argument left empty means the default. */
function limitOf(metric: Metric, limit: Limit): number {
  const given = metric[limit] ?? '';
  if (given === '') return DEFAULTS[limit];
  return /^[-+]?\d+$/.test(String(given)) ? Number(given) : NaN;
}

const PROVIDERS = Object.keys(MetricProvider.schema.properties as object);

/** The fields of `provider` that are set. A valid metric has one. */
export const providersOf = ({ provider }: Metric): string[] =>
  Object.keys(provider).filter(field => field !== 'plugin' || Object.keys(provider.plugin ?? {}).length > 0);

/** The name of the plugin that measures a metric, and judges it too. A comparison is written like one, but is built in. */
export const pluginOf = (metric: Metric): string | undefined =>
  isComparison(metric) ? undefined : Object.keys(metric.provider.plugin ?? {})[0];

function providerProblems(metric: Metric): Problem[] {
  const [field, ...others] = providersOf(metric);
  const plugins = Object.keys(metric.provider.plugin ?? {});
  return [
    ...unless(field !== undefined, 'provider', 'no provider specified'),
    ...unless(others.length === 0, 'provider', 'multiple providers specified'),
    ...unless(plugins.length <= 1, 'provider.plugin', 'a metric may name only one plugin'),
    ...supported(PROVIDERS.includes(field ?? ''), 'provider', `provider "${field ?? ''}" is not supported`),
  ];
}

function metricProblems(metric: Metric): Problem[] {
  const count = limitOf(metric, 'count');
  const failures = limitOf(metric, 'failureLimit');
  const successes = limitOf(metric, 'consecutiveSuccessLimit');
  const needed = Math.max(failures, 0) + successes;
  const comparison = isComparison(metric) ? comparisonOf(metric) : undefined;
  return [
    ...(comparison && E.isLeft(comparison) ? [comparison.left] : []),
    ...(Object.keys(DEFAULTS) as Limit[]).flatMap(limit => {
      const least = limit === 'failureLimit' ? -1 : 0;
      const message = `${limit} must be a whole number >= ${least}, not "${metric[limit] ?? ''}"`;
      return unless(limitOf(metric, limit) >= least, limit, message);
    }),
    ...unless(
      failures >= 0 || successes > 0,
      'failureLimit',
      'failureLimit and consecutiveSuccessLimit cannot both be disabled',
    ),
    ...unless(
      count === 0 || count >= needed,
      'count',
      `count (${count}) must be >= failureLimit + consecutiveSuccessLimit (${needed})`,
    ),
    ...unless(
      count === 0 || count >= limitOf(metric, 'inconclusiveLimit'),
      'count',
      'count must be >= inconclusiveLimit',
    ),
    ...unless(
      count <= 1 || Boolean(metric.interval),
      'interval',
      'interval must be specified when count > 1',
    ),
    ...(['interval', 'initialDelay'] as const).flatMap(field => {
      const text = metric[field] || '0';
      return unless(
        parseDuration(text) !== undefined,
        field,
        `"${text}" is not a duration, such as 30s or 5m`,
      );
    }),
    ...providerProblems(metric),
  ];
}

function specProblems(metrics: readonly Metric[]): Problem[] {
  const jobs = metrics.filter(({ provider }) => provider.job).length;
  const names = metrics.map(({ name }) => name);
  return [
    ...unless(metrics.length > 0, 'metrics', 'no metrics specified'),
    ...(jobs > MAX_JOBS ? [tooMany('metrics', jobs, MAX_JOBS, 'Jobs')] : []),
    ...metrics.flatMap((metric, index) =>
      within(`metrics[${index}]`, [
        ...unless(
          names.indexOf(metric.name) === index,
          'name',
          `two metrics have the same name '${metric.name}'`,
        ),
        ...metricProblems(metric),
      ]),
    ),
  ];
}

function runMetric(spec: AnalysisRunSpec, written: Metric, resolved: Metric, picks: Picks): RunMetric {
  const interval = parseDuration(resolved.interval ?? '');
  const kept = spec.measurementRetention?.findLast(rule => picks(rule, resolved))?.limit ?? 0;
  return {
    name: resolved.name,
    written,
    resolved,
    initialDelay: parseDuration(resolved.initialDelay ?? '') ?? 0,
    interval,
    count: limitOf(resolved, 'count') || (interval === undefined ? 1 : Infinity),
    failureLimit: limitOf(resolved, 'failureLimit'),
    inconclusiveLimit: limitOf(resolved, 'inconclusiveLimit'),
    consecutiveErrorLimit: limitOf(resolved, 'consecutiveErrorLimit'),
    consecutiveSuccessLimit: limitOf(resolved, 'consecutiveSuccessLimit'),
    dryRun: spec.dryRun?.some(rule => picks(rule, resolved)) ?? false,
    kept: kept > 0 ? kept : MEASUREMENTS_KEPT,
  };
}

/** The metrics of a run, or the first thing that is wrong with its spec. */
export const metricsOf = memoize((spec: AnalysisRunSpec): E.Either<Problem, RunMetric[]> => {
  const metrics = metricsUnderWay(spec);
  if (E.isLeft(metrics)) return metrics;
  const [problem] = spec.metrics.flatMap((metric, index) => {
    const job = metric.provider.job && safeJob(metric, spec.args ?? []);
    return job && E.isLeft(job) ? within(`metrics[${index}]`, [job.left]) : [];
  });
  return problem ? E.left(problem) : metrics;
});

/** As `metricsOf`, for a run that has begun. A Job that we would refuse to make may exist, and its verdict counts. */
export const metricsUnderWay = (spec: AnalysisRunSpec): E.Either<Problem, RunMetric[]> =>
  checked(spec).metrics;

/** What it took to work those out. */
export const stepsFor = (spec: AnalysisRunSpec): number => checked(spec).steps;

const checked = memoize((spec: AnalysisRunSpec) => {
  const budget = analysisBudget();
  const metrics = withinLimits('metrics', () => resolveMetrics(spec, budget));
  return { metrics, steps: budget.spent };
});

function resolveMetrics(spec: AnalysisRunSpec, budget: Budget): E.Either<Problem, RunMetric[]> {
  const values = valuesOf(spec.args ?? []);
  const unset = unsetArgument(spec.metrics, spec.args ?? [], values);
  if (unset) return E.left(unset);
  const picks = picker(budget);
  const metrics: RunMetric[] = [];
  for (const [index, written] of spec.metrics.entries()) {
    const before = budget.spent;
    const filled = fill(written, values, budget);
    if (E.isLeft(filled)) return E.left({ field: `metrics[${index}]`, message: filled.left });
    // A Job is filled in once more, and searched for the arguments that come from Secrets.
    budget.spend(METRIC_STEPS + (written.provider.job ? 2 * (budget.spent - before + 4 * values.size) : 0));
    metrics.push(runMetric(spec, written, filled.right.metric, picks));
  }
  const [problem] = specProblems(metrics.map(({ resolved }) => resolved));
  return problem ? E.left(problem) : E.right(metrics);
}
