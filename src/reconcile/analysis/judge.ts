import * as E from 'fp-ts/lib/Either.js';
import type { Metric } from '../../api/schema/analysis.js';
import { evaluateCondition } from '../../expression/expr/index.js';
import type { Result } from './phase.js';

interface Measured {
  readonly result: unknown;
  readonly isEmpty?: boolean;
}

/** What is odd about a result that says nothing about the release, and how a condition shows that it expects it. */
const EMPTY = { message: 'the result is empty', tests: /\b(isNil|len|default|nil)\b|\?\?/ };
const NOT_A_NUMBER = { message: 'the result has NaN in it', tests: /\bisNaN\b/ };

const hasNaN = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.values(value).some(hasNaN) : Number.isNaN(value);

function gapIn({ result, isEmpty }: Measured): typeof EMPTY | undefined {
  if (isEmpty || result === null || (Array.isArray(result) && result.length === 0)) return EMPTY;
  return hasNaN(result) ? NOT_A_NUMBER : undefined;
}

/** The phase that a metric's conditions give one result. */
export function judge(metric: Metric, measured: Measured, now: number): { phase: Result; message?: string } {
  const { message: gap, tests } = gapIn(measured) ?? {};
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
  if (gap && passes === undefined && !tests?.test(metric.failureCondition ?? '')) {
    return { phase: 'Inconclusive', message: `${gap}, and failureCondition does not say what that means` };
  }
  return { phase: passes === false ? 'Inconclusive' : 'Successful', message: gap };
}
