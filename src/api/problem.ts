/** What is wrong with one field of a manifest. `field` is its full path, such as `spec.template.spec.containers[0].image`. */
export interface Problem {
  readonly field: string;
  /** Stored in status, so people and their alerts may match on it. */
  readonly message: string;
  /** What to do about it, which `lint` prints. */
  readonly fix?: string;
  /** The object that the field names, if all that is wrong is that it does not exist. */
  readonly missing?: { readonly kind: string; readonly name: string };
}

export const describeProblem = ({ field, message }: Problem): string => `${field}: ${message}`;

/** A problem, unless `ok`. Spread checks into one list: `[...unless(...), ...unless(...)]`. */
export const unless = (ok: boolean, field: string, message: string, fix?: string): Problem[] =>
  ok ? [] : [{ field, message, fix }];

export const required = (isGiven: boolean, field: string, message = 'is required'): Problem[] =>
  unless(isGiven, field, message, 'add it');

export const supported = (ok: boolean, field: string, message = 'is not supported by Glidepath'): Problem[] =>
  unless(ok, field, message, 'remove it');

export const between = (value: number, least: number, most: number, field: string): Problem[] => {
  const range = `between ${least} and ${most}`;
  return unless(value >= least && value <= most, field, `must be ${range}`, `choose a value ${range}`);
};

export const notFound = (field: string, kind: string, name: string): Problem => ({
  field,
  message: `${kind} "${name}" not found`,
  missing: { kind, name },
});

/** Puts problems under the path of their parent field. */
export const within = <P extends Problem>(parent: string, problems: readonly P[]): P[] =>
  problems.map(problem => ({ ...problem, field: problem.field ? `${parent}.${problem.field}` : parent }));

export const notNegative = <Field extends string>(
  fields: Partial<Record<NoInfer<Field>, number>>,
  names: readonly Field[],
): Problem[] => names.flatMap(name => unless((fields[name] ?? 0) >= 0, name, 'must not be negative'));

export const among = (value: string, allowed: readonly string[], field: string): Problem[] =>
  unless(
    allowed.includes(value),
    field,
    `must be ${allowed.slice(0, -1).join(', ')} or ${allowed.at(-1) ?? ''}`,
  );
