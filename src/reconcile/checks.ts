import type { Problem } from '../api/problem.js';

/** A problem, unless `ok`. Spread checks into one list: `[...unless(...), ...unless(...)]`. */
export const unless = (ok: boolean, field: string, message: string): Problem[] =>
  ok ? [] : [{ field, message }];

/** `title` is the object's kind and name. */
export const notFound = (field: string, title: string): Problem => ({
  field,
  message: `${title} not found`,
  isMissing: true,
});

/** Puts problems under the path of their parent field. */
export const within = (parent: string, problems: readonly Problem[]): Problem[] =>
  problems.map(problem => ({ ...problem, field: problem.field ? `${parent}.${problem.field}` : parent }));
