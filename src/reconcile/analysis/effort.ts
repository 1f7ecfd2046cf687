/** Arguments, patterns and templates multiply, so the work of putting analyses together is counted in steps. */
import * as E from 'fp-ts/lib/Either.js';
import type { Problem } from '../../api/problem.js';
import { Budget, LimitFault } from '../../expression/limits.js';

/** For one run, and for all the analyses of one Rollout or Experiment. */
const MAX_STEPS = 1_000_000;

export const analysisBudget = (): Budget => new Budget(MAX_STEPS);

/** The work's result, or a problem in this field if it has passed a limit. */
export function withinLimits<A>(field: string, work: () => E.Either<Problem, A>): E.Either<Problem, A> {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof LimitFault)) throw error;
    const message = `too large to put together: ${error.message}`;
    return E.left({ field, message, fix: 'use fewer or smaller analyses, metrics, arguments or patterns' });
  }
}
