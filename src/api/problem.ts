/** What is wrong with one field of a manifest. `field` is its full path, such as `spec.template.spec.containers[0].image`. */
export interface Problem {
  readonly field: string;
  readonly message: string;
}

/** A problem, unless `ok`. Spread checks into one list: `[...unless(...), ...unless(...)]`. */
export const unless = (ok: boolean, field: string, message: string): Problem[] =>
  ok ? [] : [{ field, message }];

/** Puts problems under the path of their parent field. */
export const within = <P extends Problem>(parent: string, problems: readonly P[]): P[] =>
  problems.map(problem => ({ ...problem, field: problem.field ? `${parent}.${problem.field}` : parent }));
