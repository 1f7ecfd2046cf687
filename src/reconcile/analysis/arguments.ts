import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { Problem } from '../../api/problem.js';
import type { Argument, Metric } from '../../api/schema/analysis.js';
import { isObject } from '../../api/schema/codec.js';
import { HIDDEN } from '../../dsl/redact.js';

export type Values = ReadonlyMap<string, string>;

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

const RawSecret = t.partial({ data: t.record(t.string, t.string) });

/** The keys of a Secret as the API server returns it, or undefined for one that does not exist. */
export function secretData(raw: unknown): Values | undefined {
  if (!RawSecret.is(raw)) return undefined;
  const entries = Object.entries(raw.data ?? {});
  return new Map(entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
}

export const secretNamesIn = (args: readonly Argument[]): string[] => [
  ...new Set(args.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.name ?? [])),
];

/** A metric with every argument put in, given the Secrets that `secretNamesIn` lists. */
export function withSecrets(
  written: Metric,
  args: readonly Argument[],
  secretNamed: (name: string) => Values | undefined,
): E.Either<string, { metric: Metric; secrets: string[] }> {
  const secrets = new Map<string, string>();
  for (const { name, valueFrom } of args) {
    const ref = valueFrom?.secretKeyRef;
    if (!ref) continue;
    const data = secretNamed(ref.name);
    const value = data?.get(ref.key);
    if (!data) return E.left(`secrets "${ref.name}" not found`);
    if (value === undefined) return E.left(`key '${ref.key}' does not exist in secret '${ref.name}'`);
    secrets.set(name, value);
  }
  const values = valuesOf(args, name => secrets.get(name));
  if (E.isLeft(values)) return E.left(values.left.message);
  const metric = substitute(written, values.right);
  return E.isLeft(metric) ? metric : E.right({ metric: metric.right, secrets: [...secrets.values()] });
}
