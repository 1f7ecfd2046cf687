/** What becomes of a metric whose query has no data. */
import * as E from 'fp-ts/lib/Either.js';
import type { Metric } from '../../api/schema/analysis.js';
import { parseDuration, SECOND } from '../../api/time.js';
import { Condition } from '../../expression/expr/condition.js';
import { fillTags } from './arguments.js';
import { CONDITIONS, judge, literalPhase, type Measured } from './judge.js';

export const LOOK_AGAIN_MS = 10 * SECOND;
const CONSECUTIVE_ERROR_LIMIT = 4;

const limitIn = (given: string | number | undefined, otherwise: number) =>
  given === undefined || given === '' ? otherwise : Number(given);

/**
 * How long a measurement waits for data, such as a first scrape, before it is Inconclusive. It is as long as the
 * metric's limits put up with errors, or with failures if its conditions would take the gap for one.
 */
export function patienceOf(metric: Metric, { fails }: { readonly fails: boolean }): number {
  const forErrors = limitIn(metric.consecutiveErrorLimit, CONSECUTIVE_ERROR_LIMIT) * LOOK_AGAIN_MS;
  const interval = parseDuration(metric.interval ?? '');
  if (!fails || !interval) return forErrors;
  const failureLimit = limitIn(metric.failureLimit, 0);
  const failures = failureLimit < 0 ? limitIn(metric.count, 0) || Infinity : failureLimit;
  return Math.max(forErrors, failures * interval);
}

/** A reply that has each of these paths, with `leaf` at their ends. */
function hollow(paths: readonly unknown[][], leaf: unknown): unknown {
  const keys = [...new Set(paths.flatMap(path => path.slice(0, 1)))];
  if (keys.length === 0) return leaf;
  const under = (key: unknown) =>
    hollow(
      paths.filter(path => path[0] === key).map(path => path.slice(1)),
      leaf,
    );
  if (typeof keys[0] !== 'bigint') return Object.fromEntries(keys.map(key => [String(key), under(key)]));
  return keys.map(under);
}

/** The empty results that the metric's provider used to hand to conditions. On the rest it gave an Error. */
function emptyResults({ provider }: Metric, paths: readonly unknown[][]): Measured[] {
  const shaped = (leaves: unknown[], isEmpty: boolean) =>
    leaves.map(leaf => ({ result: hollow(paths, leaf), isEmpty }));
  if (provider.prometheus ?? provider.graphite) return [{ result: [] }];
  if (provider.datadog) return [{ result: null }];
  if (provider.influxdb) return [{ result: [null], isEmpty: true }];
  if (provider.cloudWatch) return [{ result: [{ Values: [], Timestamps: [] }], isEmpty: true }];
  if (provider.newRelic ?? provider.skywalking) return shaped([[], null], true);
  return provider.web ? shaped([[], null, ''], false) : [];
}

/** Any of these words in a lone failureCondition used to count as a test. */
const ONCE_A_TEST = /\b(isNil|len|default|nil)\b|\?\?/;

function usedToPass(metric: Metric, { result, isEmpty }: Measured): boolean {
  const wasNoticed = isEmpty || result === null || (Array.isArray(result) && result.length === 0);
  if (wasNoticed && !metric.successCondition && !ONCE_A_TEST.test(metric.failureCondition ?? ''))
    return false;
  return literalPhase(metric, result, 0) === 'Successful';
}

/** True if the metric's conditions used to pass an empty result, which is now Inconclusive. */
export function passedOnNoData(written: Metric): boolean {
  // An argument in a condition is most often a threshold.
  const [successCondition, failureCondition] = CONDITIONS.map(field =>
    fillTags(written[field] ?? '', () => '1', []),
  );
  if (!successCondition && !failureCondition) return false;
  const metric = { ...written, successCondition, failureCondition };
  const paths = CONDITIONS.map(field => Condition.of(metric[field] ?? '')).flatMap(condition =>
    E.isRight(condition) ? condition.right.paths : [],
  );
  return emptyResults(metric, paths).some(
    measured => usedToPass(metric, measured) && judge(metric, measured, 0).noData !== undefined,
  );
}
