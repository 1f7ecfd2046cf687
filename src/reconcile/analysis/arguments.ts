import * as E from 'fp-ts/lib/Either.js';
import type { Problem } from '../../api/problem.js';
import type { Argument, Metric } from '../../api/schema/analysis.js';
import { isObject } from '../../api/schema/codec.js';

export type Values = ReadonlyMap<string, string>;

/** Stands for a secret wherever one would be shown. */
export const HIDDEN = '*****';

/** Each argument's value. Those that come from a Secret take what `secretOf` gives. */
export function valuesOf(
  args: readonly Argument[],
  secretOf: (name: string) => string | undefined = () => HIDDEN,
): E.Either<Problem, Values> {
  const values = new Map<string, string>();
  for (const { name, value, valueFrom } of args) {
    const given = valueFrom?.secretKeyRef ? secretOf(name) : value;
    if (given === undefined) return E.left({ field: 'args', message: `args.${name} was not resolved` });
    values.set(name, given);
  }
  return E.right(values);
}

/** Replaces each `{{TAG}}` in a text, and never reads what it has put in. Tags without a value join `unresolved`. */
export function fillTags(
  text: string,
  valueOf: (tag: string) => string | undefined,
  unresolved: string[],
): string {
  let result = '';
  let position = 0;
  for (let open = text.indexOf('{{'); open >= 0; open = text.indexOf('{{', position)) {
    const close = text.indexOf('}}', open + 2);
    if (close < 0) break;
    const value = valueOf(text.slice(open + 2, close).trim());
    if (value === undefined) unresolved.push(text.slice(open, close + 2));
    result += text.slice(position, open) + (value ?? '');
    position = close + 2;
  }
  return result + text.slice(position);
}

/**
 * Replaces each `{{args.NAME}}` in a metric. It works on one string at a time, so no value can reach another
 * field or pull in another argument.
 */
export function substitute(metric: Metric, values: Values): E.Either<string, Metric> {
  const unresolved: string[] = [];
  const valueOf = (tag: string) =>
    tag.startsWith('args.') ? values.get(tag.slice('args.'.length)) : undefined;
  const inText = (text: string) => fillTags(text, valueOf, unresolved);
  const inValue = (value: unknown): unknown => {
    if (typeof value === 'string') return inText(value);
    if (Array.isArray(value)) return value.map(inValue);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [inText(key), inValue(member)]));
  };
  const resolved = inValue(metric) as Metric;
  return unresolved[0] === undefined ? E.right(resolved) : E.left(`failed to resolve ${unresolved[0]}`);
}
