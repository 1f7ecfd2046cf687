import { QUOTE_IT } from '../decode.js';
import { isObject } from '../schema/codec.js';
import { parseTime, timestamp } from '../time.js';
import { parseQuantity } from './quantity.js';

export interface Scalar {
  readonly expected: string;
  readonly fix?: string;
  /** Go's JSON for the value, or undefined if Go would refuse it. */
  readonly write: (value: unknown) => string | undefined;
  /** Go's JSON for a value that was not given. */
  readonly zero: string;
  /** Go holds it in a struct, which is never left out as empty. */
  readonly isStruct?: true;
}

/** The entries of a map in Go's order, which is that of the keys' UTF-8 bytes. */
export const sortedEntries = (map: object): [string, unknown][] =>
  Object.entries(map).sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));

/** Most strings need no escape, and `JSON.stringify` is slow to find that out. */
export const jsonString = (text: string): string =>
  /^[ !#-[\]-~]*$/.test(text) ? `"${text}"` : JSON.stringify(text);

/** JSON for a value of no known type, the same whatever the order of its keys. */
export function sortedJson(value: unknown): string {
  if (typeof value === 'string') return jsonString(value);
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const members = sortedEntries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${sortedJson(member)}`).join(',')}}`;
}

const quoted = (value: unknown) => (typeof value === 'string' ? jsonString(value) : undefined);

const integerOf = (bits: number) => (value: unknown) =>
  typeof value === 'number' &&
  Number.isInteger(value) &&
  value >= -(2 ** (bits - 1)) &&
  value < 2 ** (bits - 1)
    ? String(value)
    : undefined;

function quotedTime(value: unknown): string | undefined {
  const time = typeof value === 'string' ? parseTime(value) : undefined;
  return time === undefined ? undefined : quoted(timestamp(time));
}

export const SCALARS: Readonly<Record<string, Scalar>> = {
  string: { expected: 'a string', fix: QUOTE_IT, write: quoted, zero: '""' },
  bool: {
    expected: 'true or false',
    write: value => (typeof value === 'boolean' ? String(value) : undefined),
    zero: 'false',
  },
  int32: { expected: 'a 32-bit integer', write: integerOf(32), zero: '0' },
  int64: { expected: 'an integer', write: integerOf(64), zero: '0' },
  IntOrString: {
    expected: 'an integer or a string',
    write: value => quoted(value) ?? integerOf(32)(value),
    zero: '0',
    isStruct: true,
  },
  Quantity: {
    expected: 'a quantity such as 500m or 128Mi',
    fix: 'write a number with a unit such as m, Mi or Gi',
    write: value => quoted(parseQuantity(value)?.canonical),
    zero: '"0"',
    isStruct: true,
  },
  Time: { expected: 'a timestamp', write: quotedTime, zero: 'null' },
  Json: { expected: 'JSON', write: sortedJson, zero: 'null' },
};
