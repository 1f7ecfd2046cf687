import type * as E from 'fp-ts/lib/Either.js';
import { asTime } from '../go/time.js';
import { asBool, type Dict } from '../go/values.js';
import { attempt, Budget, LIMITS, type RunOptions } from '../limits.js';
import { Checker } from './check.js';
import { Evaluator } from './evaluate.js';
import { parse } from './parse.js';

function run(source: string, variables: Dict, { now, budget = new Budget() }: RunOptions): unknown {
  budget.spend(Math.min(source.length, LIMITS.expression));
  const tree = parse(source);
  new Checker(variables, budget).typeOf(tree);
  return new Evaluator(variables, { now, budget }).run(tree);
}

/** Finds every fault that does not depend on the variables. */
export const checkExpression = (source: string, budget = new Budget()): E.Either<string, void> =>
  attempt(source, () => {
    new Checker(undefined, budget).typeOf(parse(source));
  });

/** In the variables and in the value, a number is a float64 and a bigint is an int. */
export const evaluateExpression = (
  source: string,
  variables: Dict,
  options: RunOptions = {},
): E.Either<string, unknown> => attempt(source, () => run(source, variables, options));

export const evaluateCondition = (
  source: string,
  variables: Dict,
  options: RunOptions = {},
): E.Either<string, boolean> => attempt(source, () => asBool(run(source, variables, options)));

/** Epoch milliseconds of an expression such as `now() - duration("1h")`. */
export const evaluateTime = (source: string, options: RunOptions = {}): E.Either<string, number> =>
  attempt(source, () => Number(asTime(run(source, {}, options)).nanoseconds / 1_000_000n));
