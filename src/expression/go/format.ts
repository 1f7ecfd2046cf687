import { type Budget, checkDepth, fail } from '../limits.js';
import { formatDuration, formatTime } from './time.js';
import { Duration, isDict, isList, isNil, keysOf, Time } from './values.js';

export const twoDigitExponent = (text: string): string => text.replace(/e([-+])(\d)$/, 'e$10$2');

/** A float as `%v` prints it. */
export function formatFloat(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  return Math.abs(value) < 1e-4 || Math.abs(value) >= 1e6
    ? twoDigitExponent(value.toExponential())
    : String(value);
}

export function formatScalar(value: unknown): string {
  if (typeof value === 'number') return formatFloat(value);
  if (typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean')
    return String(value);
  if (value instanceof Time) return formatTime(value, '2006-01-02 15:04:05.999999999 -0700 MST');
  if (value instanceof Duration) return formatDuration(value);
  return isNil(value) ? '<nil>' : fail('cannot print a function');
}

/** A value as `%v` prints it, or with another format for what its lists and maps hold. */
export function formatValue(
  value: unknown,
  budget: Budget,
  scalar: (value: unknown, nested: boolean) => string = formatScalar,
  depth = 0,
): string {
  budget.spend();
  checkDepth(depth);
  const inner = (item: unknown) => formatValue(item, budget, scalar, depth + 1);
  if (isList(value)) return `[${budget.join(value.map(inner), ' ')}]`;
  if (!isDict(value)) return budget.scan(scalar(value, depth > 0));
  return `map[${budget.join(
    keysOf(value, budget).map(key => `${inner(key)}:${inner(value[key])}`),
    ' ',
  )}]`;
}

export const unicodeEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** JSON as Go writes it: keys in order, and HTML's characters escaped unless `raw`. */
export function formatJson(root: unknown, budget: Budget, { indent = '', raw = false } = {}): string {
  const write = (value: unknown, depth: number): string => {
    budget.spend();
    checkDepth(depth);
    const line = (level: number) => (indent ? `\n${indent.repeat(level)}` : '');
    const block = (items: string[]) =>
      items.length === 0 ? '' : line(depth + 1) + budget.join(items, `,${line(depth + 1)}`) + line(depth);
    if (isList(value)) return `[${block(value.map(item => write(item, depth + 1)))}]`;
    if (isDict(value)) {
      const pair = (key: string) => `${write(key, depth)}:${indent && ' '}${write(value[key], depth + 1)}`;
      return `{${block(keysOf(value, budget).map(pair))}}`;
    }
    if (typeof value === 'string')
      return budget.scan(
        JSON.stringify(value).replace(raw ? /[\u2028\u2029]/g : /[<>&\u2028\u2029]/g, unicodeEscape),
      );
    if (typeof value === 'number')
      return Number.isFinite(value) ? String(value) : fail(`JSON cannot hold ${value}`);
    if (value instanceof Time) return `"${formatTime(value, '2006-01-02T15:04:05.999999999Z07:00')}"`;
    if (value instanceof Duration) return String(value.nanoseconds);
    return isNil(value) ? 'null' : formatScalar(value);
  };
  return write(root, 0);
}

/** Undefined if the text is not JSON. */
export function readJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
