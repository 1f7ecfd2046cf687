import { Pattern } from '../go/pattern.js';
import { bytesOf } from '../go/strings.js';
import {
  asBool,
  asList,
  asNumber,
  asString,
  deepEqual,
  Duration,
  entry,
  int64,
  isDict,
  isList,
  isNil,
  isNumeric,
  kindOf,
  Time,
  truncate,
} from '../go/values.js';
import { type Budget, fail, quotable } from '../limits.js';

type Operator = (a: unknown, b: unknown, budget: Budget) => unknown;

export const mismatch = (operator: string, a: string, b: string): never =>
  fail(`invalid operation: ${a} ${operator} ${b}`);

export const equal = (a: unknown, b: unknown, budget: Budget): boolean =>
  deepEqual(a, b, budget, (x, y) =>
    isNumeric(x) && isNumeric(y) && typeof x !== typeof y ? Number(x) === Number(y) : x === y,
  );

const sign = <T>(x: T, y: T) => (x < y ? -1 : x > y ? 1 : x === y ? 0 : NaN);

/** Negative, zero or positive; NaN if either side is. */
export function order(a: unknown, b: unknown, operator = '<'): number {
  if (isNumeric(a) && isNumeric(b)) return typeof a === typeof b ? sign(a, b) : sign(Number(a), Number(b));
  if (typeof a === 'string' && typeof b === 'string') return sign(a, b);
  if ((a instanceof Time && b instanceof Time) || (a instanceof Duration && b instanceof Duration))
    return sign(a.nanoseconds, b.nanoseconds);
  return mismatch(operator, kindOf(a), kindOf(b));
}

function arithmetic(
  operator: string,
  a: unknown,
  b: unknown,
  ints: (x: bigint, y: bigint) => bigint,
  floats: (x: number, y: number) => number,
): number | bigint {
  if (typeof a === 'bigint' && typeof b === 'bigint') return int64(ints(a, b));
  return isNumeric(a) && isNumeric(b)
    ? floats(Number(a), Number(b))
    : mismatch(operator, kindOf(a), kindOf(b));
}

export const add: Operator = (a, b, budget) => {
  if (typeof a === 'string' && typeof b === 'string') return budget.join([a, b]);
  if (a instanceof Time && b instanceof Duration) return new Time(a.nanoseconds + b.nanoseconds, a.zone);
  if (a instanceof Duration && b instanceof Time) return add(b, a, budget);
  if (a instanceof Duration && b instanceof Duration)
    return new Duration(int64(a.nanoseconds + b.nanoseconds));
  return arithmetic(
    '+',
    a,
    b,
    (x, y) => x + y,
    (x, y) => x + y,
  );
};

const subtract: Operator = (a, b) => {
  if (a instanceof Time && b instanceof Duration) return new Time(a.nanoseconds - b.nanoseconds, a.zone);
  if ((a instanceof Time && b instanceof Time) || (a instanceof Duration && b instanceof Duration))
    return new Duration(int64(a.nanoseconds - b.nanoseconds));
  return arithmetic(
    '-',
    a,
    b,
    (x, y) => x - y,
    (x, y) => x - y,
  );
};

const multiply: Operator = (a, b, budget) => {
  if (a instanceof Duration && typeof b === 'bigint') return new Duration(int64(a.nanoseconds * b));
  if (typeof a === 'bigint' && b instanceof Duration) return multiply(b, a, budget);
  return arithmetic(
    '*',
    a,
    b,
    (x, y) => x * y,
    (x, y) => x * y,
  );
};

/** Go's math.Pow gives 1 in two cases where JavaScript gives NaN. */
const power = (x: number, y: number) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);

const onText =
  (test: (a: string, b: string, budget: Budget) => boolean): Operator =>
  (a, b, budget) => {
    if (isNil(a) || isNil(b)) return false;
    const texts = [asString(a), asString(b)] as const;
    budget.search(texts);
    return test(...texts, budget);
  };

const OPERATORS: Record<string, Operator> = {
  '==': equal,
  '!=': (a, b, budget) => !equal(a, b, budget),
  '<': (a, b) => order(a, b, '<') < 0,
  '>': (a, b) => order(a, b, '>') > 0,
  '<=': (a, b) => order(a, b, '<=') <= 0,
  '>=': (a, b) => order(a, b, '>=') >= 0,
  '+': add,
  '-': subtract,
  '*': multiply,
  '/': (a, b) => asNumber(a) / asNumber(b),
  '**': (a, b) => power(asNumber(a), asNumber(b)),
  '%': (a, b) => {
    if (typeof a !== 'bigint' || typeof b !== 'bigint') return mismatch('%', kindOf(a), kindOf(b));
    return b === 0n ? fail('integer divide by zero') : a % b;
  },
  '..': (a, b, budget) => {
    const length = Math.max(0, toIndex(b) - toIndex(a) + 1);
    budget.spend(length);
    return Array.from({ length }, (_, i) => BigInt(toIndex(a) + i));
  },
  in: (a, b, budget) => {
    if (isDict(b)) return !isNil(a) && entry(b, asString(a)) !== undefined;
    return !isNil(b) && asList(b).some(item => equal(item, a, budget));
  },
  matches: onText((a, b, budget) => new Pattern(b, budget).test(a)),
  contains: onText((a, b) => a.includes(b)),
  startsWith: onText((a, b) => a.startsWith(b)),
  endsWith: onText((a, b) => a.endsWith(b)),
};

export function applyBinary(operator: string, a: unknown, b: unknown, budget: Budget): unknown {
  if (typeof a === 'string') budget.scan(a);
  return (entry(OPERATORS, operator) ?? fail(`unknown operator ${operator}`))(a, b, budget);
}

export function applyUnary(operator: string, value: unknown): unknown {
  if (operator === '!') return !asBool(value);
  if (operator === '+') return value;
  return typeof value === 'bigint' ? int64(-value) : -asNumber(value);
}

export const toIndex = (value: unknown): number => Number(truncate(asNumber(value)));

export function member(target: unknown, key: unknown): unknown {
  if (isDict(target)) return entry(target, isNil(key) ? '' : asString(key)) ?? null;
  if ((!isList(target) && typeof target !== 'string') || typeof key === 'string')
    return fail(
      `cannot fetch ${typeof key === 'string' ? quotable(key) : 'an element'} from ${kindOf(target)}`,
    );
  if (typeof target === 'string') return BigInt(element(bytesOf(target), key));
  return element(target, key) ?? null;
}

function element<T>(items: ArrayLike<T>, key: unknown): T {
  const index = toIndex(key);
  if (index >= items.length || index < -items.length)
    fail(`index out of range: ${index} (array length is ${items.length})`);
  return items[index < 0 ? index + items.length : index] as T;
}

export function slice(target: unknown, from: number, to: number | undefined): unknown {
  return typeof target === 'string'
    ? bytesOf(target).subarray(from, to).toString()
    : asList(target).slice(from, to);
}
