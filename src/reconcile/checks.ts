import type { Problem } from '../api/problem.js';

/** A problem, unless `ok`. Spread checks into one list: `[...unless(...), ...unless(...)]`. */
export const unless = (ok: boolean, field: string, message: string): Problem[] =>
  ok ? [] : [{ field, message }];

/** Puts problems under the path of their parent field. */
export const within = <P extends Problem>(parent: string, problems: readonly P[]): P[] =>
  problems.map(problem => ({ ...problem, field: problem.field ? `${parent}.${problem.field}` : parent }));
