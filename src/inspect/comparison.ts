/** How a comparison of a canary with its baseline stands, by the notes of its latest measurement. */
import * as E from 'fp-ts/lib/Either.js';
import { comparisonOf, isComparison, type Comparison } from '../api/comparison.js';
import type { Metric, MetricResult } from '../api/schema/analysis.js';
import { parseTime, timestamp } from '../api/time.js';
import { ENOUGH_EVIDENCE, type Counts } from '../reconcile/analysis/comparison.js';

export interface Evidence {
  readonly canary: Counts;
  readonly baseline: Counts;
  readonly toPass: number;
  readonly toFail: number;
}

export interface ComparisonProgress {
  readonly tolerate: number;
  readonly floor?: number;
  /** Undefined until both sides have had requests. */
  readonly evidence?: Evidence;
  /** Only while it is open. */
  readonly timesOutAt?: string;
}

/** Undefined for any other metric, and for a comparison that is not valid. */
export const settingsOf = (metric: Metric | undefined): Comparison | undefined =>
  metric && isComparison(metric) ? E.getOrElseW(() => undefined)(comparisonOf(metric)) : undefined;

export function evidenceIn({ measurements = [] }: MetricResult): Evidence | undefined {
  const { metadata = {} } = measurements.findLast(each => each.metadata?.until) ?? {};
  const counts = (side: string) => ({
    bad: Number(metadata[`${side}Bad`]),
    total: Number(metadata[`${side}Total`]),
  });
  const [canary, baseline] = [counts('canary'), counts('baseline')];
  const [toPass, toFail] = [Number(metadata.toPass), Number(metadata.toFail)];
  const isWhole = [canary.bad / canary.total, baseline.bad / baseline.total, toPass, toFail].every(
    Number.isFinite,
  );
  return isWhole ? { canary, baseline, toPass, toFail } : undefined;
}

export function comparisonProgress(
  metric: Metric | undefined,
  result: MetricResult,
): ComparisonProgress | undefined {
  const settings = settingsOf(metric);
  if (!settings) return undefined;
  const last = result.measurements?.at(-1);
  const until = last?.phase === 'Running' ? parseTime(last.metadata?.until) : undefined;
  return {
    tolerate: settings.tolerate,
    floor: settings.floor,
    evidence: evidenceIn(result),
    timesOutAt: until === undefined ? undefined : timestamp(until),
  };
}

export const percent = (rate: number): string => `${Number((100 * rate).toPrecision(3))}%`;

export const rateText = ({ bad, total }: Counts): string => percent(bad / total);

export const passText = ({ tolerate, floor }: ComparisonProgress): string =>
  `the canary is less than ${tolerate} times as bad as its baseline${floor ? `, or below ${percent(floor)}` : ''}`;

/** Evidence multiplies, so it is its logarithm that grows steadily with the traffic. */
export const shareOfVerdict = (evidence: number): number =>
  Math.min(1, Math.log(Math.max(1, evidence)) / Math.log(ENOUGH_EVIDENCE));
