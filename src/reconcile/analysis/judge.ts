import * as E from 'fp-ts/lib/Either.js';
import type { Metric } from '../../api/schema/analysis.js';
import { evaluateCondition } from '../../expression/expr/index.js';
import type { Result } from './phase.js';

interface Measured {
  readonly result: unknown;
  readonly isEmpty?: boolean;
}

/** What is odd about a result that says nothing about the release. */
function gapIn({ result, isEmpty }: Measured): string | undefined {
  const values: unknown[] = Array.isArray(result) ? result : [result];
  if (isEmpty || result === null || values.length === 0) return 'the result is empty';
  return values.some(Number.isNaN) ? 'the result has NaN in it' : undefined;
}

/** A condition that uses one of these has been written with empty results or NaN in mind. */
const TESTS_FOR_GAPS = /\b(isNaN|isNil|len|default|nil)\b|\?\?/;

/** The phase that a metric's conditions give one result. */
export function judge(metric: Metric, measured: Measured, now: number): { phase: Result; message?: string } {
  const gap = gapIn(measured);
  const holds: Partial<Record<'successCondition' | 'failureCondition', boolean>> = {};
  for (const field of ['successCondition', 'failureCondition'] as const) {
    const source = metric[field];
    if (!source) continue;
    const verdict = evaluateCondition(source, { result: measured.result }, { now });
    if (E.isLeft(verdict)) {
      const cause = [gap, verdict.left].filter(Boolean).join(': ');
      return { phase: 'Error', message: `could not evaluate ${field} "${source}": ${cause}` };
    }
    holds[field] = verdict.right;
  }

  const { successCondition: passes, failureCondition: fails } = holds;
  if (passes === undefined && fails === undefined)
    return gap
      ? { phase: 'Inconclusive', message: `${gap}, and no condition accepts that` }
      : { phase: 'Successful' };
  if (fails || (fails === undefined && !passes)) return { phase: 'Failed', message: gap };
  // Every comparison with NaN is false, so a failure condition that does not hold is no proof of health.
  if (gap && passes === undefined && !TESTS_FOR_GAPS.test(metric.failureCondition ?? '')) {
    return { phase: 'Inconclusive', message: `${gap}, and failureCondition does not say what that means` };
  }
  return { phase: passes === false ? 'Inconclusive' : 'Successful', message: gap };
}
