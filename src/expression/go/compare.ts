import { fail } from '../limits.js';
import { isNil, kindOf } from './values.js';

// Templates and JSONPath filters compare strictly: an int and a float64 are different kinds.

function sameKind(a: unknown, b: unknown, kinds: string[]): void {
  if (kindOf(a) !== kindOf(b) || !kinds.includes(kindOf(a)))
    fail(`incompatible types for comparison: ${kindOf(a)} and ${kindOf(b)}`);
}

function strictEqual(a: unknown, b: unknown): boolean {
  sameKind(a, b, ['bool', 'int', 'float64', 'string']);
  return a === b;
}

export const nilOrEqual = (a: unknown, b: unknown): boolean =>
  isNil(a) || isNil(b) ? isNil(a) && isNil(b) : strictEqual(a, b);

export function less(a: unknown, b: unknown): boolean {
  sameKind(a, b, ['int', 'float64', 'string']);
  return (a as string | number | bigint) < (b as string | number | bigint);
}

export const COMPARISONS = {
  '==': strictEqual,
  '!=': (a: unknown, b: unknown) => !strictEqual(a, b),
  '<': less,
  '<=': (a: unknown, b: unknown) => less(a, b) || a === b,
  '>': (a: unknown, b: unknown) => !less(a, b) && a !== b,
  '>=': (a: unknown, b: unknown) => !less(a, b),
};
