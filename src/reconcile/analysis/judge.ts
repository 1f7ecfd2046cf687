/** From what a provider measured to the phase that a metric's conditions give it. */
import * as E from 'fp-ts/lib/Either.js';
import type { Metric } from '../../api/schema/analysis.js';
import { Condition } from '../../expression/expr/condition.js';
import { subjectOf, type Gap } from '../../expression/expr/gaps.js';
import { evaluateCondition } from '../../expression/expr/index.js';
import { Budget } from '../../expression/limits.js';
import type { Result } from './phase.js';

export interface Measured {
  /** What the conditions see. A number is a float64 and a bigint is an int. */
  readonly result: unknown;
  /** For a result that has a shape even without data. */
  readonly isEmpty?: boolean;
  /** Why a result without data has none, if not because the query matched nothing. */
  readonly whyEmpty?: string;
  /** The result that each series would give alone. If there are several, each is judged in place of `result`. */
  readonly series?: readonly unknown[];
  /** `result` holds all the series, so they are judged one by one only if the conditions would skip some. */
  readonly isJoined?: boolean;
}

export interface Verdict {
  readonly phase: Result;
  readonly message?: string;
  /** It is Inconclusive for want of data. It `fails` if the conditions would fail it, taking a gap for a value. */
  readonly noData?: { readonly fails: boolean };
}

export const CONDITIONS = ['successCondition', 'failureCondition'] as const;
type Field = (typeof CONDITIONS)[number];
type Answers<T> = Partial<Record<Field, T>>;

interface Court {
  readonly metric: Metric;
  readonly conditions: Answers<Condition>;
  readonly now: number;
  /** One for all that is run on a measurement. */
  readonly budget: Budget;
}

const WORST_FIRST: readonly Result[] = ['Failed', 'Error', 'Inconclusive', 'Successful'];
const COMBINE = 'combine them in the query, or judge them all, as in all(result, {# < 1})';

const unevaluated = (metric: Metric, field: Field, cause: string): Verdict => ({
  phase: 'Error',
  message: `could not evaluate ${field} "${metric[field] ?? ''}": ${cause}`,
});

export function phaseOf({ successCondition: passes, failureCondition: fails }: Answers<boolean>): Result {
  if (fails || (fails === undefined && passes === false)) return 'Failed';
  return passes === false ? 'Inconclusive' : 'Successful';
}

/** The phase if gaps are taken for values, as the expr language takes them. */
export function literalPhase(metric: Metric, result: unknown, now: number, budget = new Budget()): Result {
  const answers: Answers<boolean> = {};
  for (const field of CONDITIONS) {
    const answer = metric[field]
      ? evaluateCondition(metric[field], { result }, { now, budget })
      : E.right(undefined);
    if (E.isLeft(answer)) return 'Error';
    answers[field] = answer.right;
  }
  return phaseOf(answers);
}

const described = ({ place, kind }: Gap) =>
  kind === 'NaN'
    ? 'the result has NaN in it'
    : `${place.replace(/^#/, 'an item').replace('item.', "item's ")} is ${kind}`;

const readsData = (condition: Condition | undefined) => (condition?.paths.length ?? 0) > 0;

/** A field that only the failureCondition misses, and can do without, as `result.error == true` can on a good reply. */
const isOptional = ({ kind }: Gap, { metric, now, budget }: Court, { result }: Measured) =>
  (kind === 'missing' || kind === 'empty') && literalPhase(metric, result, now, budget) === 'Successful';

function judgeOne(court: Court, measured: Measured): Verdict {
  const { metric, conditions, now } = court;
  const subject = subjectOf(measured.result);
  const isEmpty = Boolean(measured.isEmpty) || !subject.hasData;
  const why = measured.whyEmpty ?? 'the query matched nothing';
  const lack = subject.hasNaN
    ? 'the result has NaN in it'
    : isEmpty
      ? `the result is empty (${why})`
      : undefined;

  const answers: Answers<boolean> = {};
  let unknown: Gap | undefined;
  /** The successCondition has held on data. */
  let isProven = false;
  for (const field of CONDITIONS) {
    const answer = conditions[field]?.holds(subject, now) ?? E.right(undefined);
    if (E.isLeft(answer)) return unevaluated(metric, field, [lack, answer.left].filter(Boolean).join(': '));
    if (typeof answer.right !== 'object') answers[field] = answer.right;
    else if (!(isProven && isOptional(answer.right, court, measured))) unknown ??= answer.right;
    isProven =
      answers.successCondition === true && !subject.gaps.tested && readsData(conditions.successCondition);
  }

  const phase = phaseOf(answers);
  if (answers.failureCondition || (phase !== 'Successful' && !unknown)) return { phase, message: lack };
  // Without a condition, nothing has picked the parts of the result that matter.
  const isSuspect = isEmpty || (subject.hasNaN && Object.keys(conditions).length === 0);
  const isAccepted = !isSuspect || subject.gaps.tested !== undefined || subject.gaps.isRecognised;
  if (!unknown && isAccepted) return { phase, message: lack };
  const cause = unknown && !isEmpty ? described(unknown) : lack;
  return {
    phase: 'Inconclusive',
    message: `no data: ${cause ?? ''}, and no condition tests for that`,
    noData: { fails: false },
  };
}

function worstOf(court: Court, measured: Measured): { verdict: Verdict; result: unknown } {
  const { series = [], isJoined, result } = measured;
  const conditions = Object.values(court.conditions);
  const skipsSeries = (['first', 'last'] as const).some(end => conditions.every(each => each.readsOnly(end)));
  if (series.length < 2 || (isJoined && !skipsSeries)) {
    const verdict = judgeOne(court, measured);
    if (verdict.phase !== 'Error' || series.length < 2) return { verdict, result };
    const message = `${verdict.message ?? ''}; the result has ${series.length} series: ${COMBINE}`;
    return { verdict: { ...verdict, message }, result };
  }
  const verdicts: Verdict[] = [];
  for (const one of series) {
    verdicts.push(judgeOne(court, { result: one, whyEmpty: 'it has no value' }));
    if (court.budget.isSpent) break;
  }
  const phase = WORST_FIRST.find(worst => verdicts.some(verdict => verdict.phase === worst)) ?? 'Error';
  const index = verdicts.findIndex(verdict => verdict.phase === phase);
  const which = phase === 'Successful' ? undefined : `series ${index + 1} of ${series.length}`;
  const message = [which, verdicts[index]?.message].filter(Boolean).join(': ') || undefined;
  return { verdict: { ...verdicts[index], phase, message }, result: series[index] };
}

/** The phase that a metric's conditions give one result. */
export function judge(metric: Metric, measured: Measured, now: number): Verdict {
  const conditions: Answers<Condition> = {};
  const budget = new Budget();
  for (const field of CONDITIONS) {
    if (!metric[field]) continue;
    const condition = Condition.of(metric[field], budget);
    if (E.isLeft(condition)) return unevaluated(metric, field, condition.left);
    conditions[field] = condition.right;
  }
  const court = { metric, conditions, now, budget };
  const { verdict, result } = worstOf(court, measured);
  if (!verdict.noData || literalPhase(metric, result, now, budget) !== 'Failed') return verdict;

  // A gap among values does not excuse the others: `max(result) < 1` has failed once one of them is 9.
  const values = Array.isArray(result) ? result.filter(item => item !== null && !Number.isNaN(item)) : [];
  const isFailed = values.length > 0 && judgeOne(court, { result: values }).phase === 'Failed';
  return isFailed ? { phase: 'Failed' } : { ...verdict, noData: { fails: true } };
}
