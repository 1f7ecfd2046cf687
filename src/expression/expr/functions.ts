import { formatJson, formatValue, readJson } from '../go/format.js';
import {
  bytesOf,
  fromBase64,
  repeat,
  replaceAll,
  runesOf,
  split,
  toBase64,
  trimAny,
  trimPrefix,
  trimSuffix,
} from '../go/strings.js';
import { readDuration, readTime, TIME_HELPERS } from '../go/time.js';
import {
  asDict,
  asList,
  asNumber,
  asString,
  Builtin,
  distinct,
  entry,
  fixed,
  int64,
  isDict,
  isList,
  isNil,
  isNumeric,
  keysOf,
  kindOf,
  parseInteger,
  parseNumber,
  roundHalfAway,
  textual,
  truncate,
  unary,
  valuesOf,
  wrongKind,
} from '../go/values.js';
import { type Budget, checkDepth, fail, quotable } from '../limits.js';
import { equal, order, toIndex } from './operators.js';
import { sortBy } from './predicates.js';

const unreadable = (text: string, kind: string) =>
  fail(`cannot read ${quotable(JSON.stringify(text))} as ${kind}`);
const numeric = (value: unknown) => (isNumeric(value) ? value : wrongKind('a number', value));
const float = (value: unknown) => (typeof value === 'number' ? value : wrongKind('float64', value));
const toInt = fixed(value =>
  typeof value === 'string' ? (parseInteger(value) ?? unreadable(value, 'an int')) : truncate(numeric(value)),
);
const toFloat = fixed(value =>
  typeof value === 'string' ? (parseNumber(value) ?? unreadable(value, 'a float')) : asNumber(value),
);
const byteOffset = (text: string, index: number) =>
  BigInt(index < 0 ? -1 : bytesOf(text.slice(0, index)).length);

function flatten(items: unknown[], budget: Budget, depth = 0): unknown[] {
  checkDepth(depth);
  return budget
    .scan(items)
    .flatMap(item => (isList(item) ? budget.scan(flatten(item, budget, depth + 1)) : [item]));
}

const aggregate = (body: (numbers: (number | bigint)[]) => unknown) =>
  new Builtin(1, Infinity, (args, { budget }) => body(flatten(args, budget).map(numeric)));
const extreme = (sign: number) =>
  aggregate(numbers =>
    numbers.length === 0
      ? null
      : numbers.reduce((best, next) => (order(next, best) * sign > 0 ? next : best)),
  );
const mean = (numbers: (number | bigint)[]) =>
  numbers.reduce<number>((sum, next) => sum + Number(next), 0) / (numbers.length || 1);

function median(numbers: (number | bigint)[]): number {
  // Go sorts NaN first.
  const unordered = numbers.filter(Number.isNaN);
  const sorted = [
    ...unordered,
    ...Float64Array.from(
      numbers.filter(n => !Number.isNaN(n)),
      Number,
    ).sort(),
  ];
  return mean(sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1));
}

function get(target: unknown, key: unknown): unknown {
  if (isDict(target)) return entry(target, asString(key)) ?? null;
  return isList(target) ? (target.at(toIndex(key)) ?? null) : null;
}

export const FUNCTIONS: Record<string, Builtin> = {
  asInt: toInt,
  asFloat: toFloat,
  isNaN: fixed(value => Number.isNaN(float(value))),
  isInf: fixed(value => Math.abs(float(value)) === Infinity),
  isNil: fixed(isNil),
  default: fixed((value, fallback) => value ?? fallback),

  int: toInt,
  float: toFloat,
  string: unary(formatValue),
  type: fixed(value => {
    const kind = kindOf(value);
    return entry({ float64: 'float', time: 'time.Time', duration: 'time.Duration' }, kind) ?? kind;
  }),
  toJSON: unary((value, budget) => formatJson(value, budget, { indent: '  ' })),
  fromJSON: textual(text => {
    const value = readJson(text);
    return value === undefined ? unreadable(text, 'JSON') : value;
  }),
  toBase64: textual(toBase64),
  fromBase64: textual(fromBase64),

  abs: fixed(value =>
    typeof value === 'bigint' ? int64(value < 0n ? -value : value) : Math.abs(asNumber(value)),
  ),
  ceil: fixed(value => Math.ceil(asNumber(value))),
  floor: fixed(value => Math.floor(asNumber(value))),
  round: fixed(value => roundHalfAway(asNumber(value))),
  max: extreme(1),
  min: extreme(-1),
  mean: aggregate(mean),
  median: aggregate(median),

  len: unary((value, budget) =>
    BigInt(
      (typeof value === 'string' ? runesOf(value) : isDict(value) ? keysOf(value, budget) : asList(value))
        .length,
    ),
  ),
  first: fixed(items => get(items, 0)),
  last: fixed(items => get(items, -1)),
  get: fixed(get),
  take: fixed((items, count) =>
    toIndex(count) < 0 ? fail('cannot take a negative count') : asList(items).slice(0, toIndex(count)),
  ),
  reverse: fixed(items => asList(items).toReversed()),
  flatten: unary((items, budget) => flatten(asList(items), budget)),
  concat: new Builtin(1, Infinity, (lists, { budget }) => lists.flatMap(list => budget.scan(asList(list)))),
  uniq: unary((items, budget) => distinct(asList(items), (a, b) => equal(a, b, budget), budget)),
  sort: new Builtin(1, 2, ([items, direction], { budget }) =>
    sortBy(asList(items), asList(items), direction, budget),
  ),
  join: new Builtin(1, 2, ([items, glue = ''], { budget }) =>
    budget.join(budget.scan(asList(items)).map(asString), asString(glue)),
  ),
  keys: unary((dict, budget) => keysOf(asDict(dict), budget)),
  values: unary((dict, budget) => valuesOf(asDict(dict), budget)),

  trim: new Builtin(1, 2, ([text, cut]) =>
    cut === undefined ? asString(text).trim() : trimAny(asString(text), asString(cut)),
  ),
  trimPrefix: textual(trimPrefix),
  trimSuffix: textual(trimSuffix),
  upper: textual(text => text.toUpperCase()),
  lower: textual(text => text.toLowerCase()),
  split: textual(split),
  replace: textual(replaceAll),
  repeat: fixed((text, count) => repeat(asString(text), toIndex(count))),
  indexOf: textual((text, part) => byteOffset(text, text.indexOf(part))),
  lastIndexOf: textual((text, part) => byteOffset(text, text.lastIndexOf(part))),
  hasPrefix: textual((text, prefix) => text.startsWith(prefix)),
  hasSuffix: textual((text, suffix) => text.endsWith(suffix)),

  now: TIME_HELPERS.Now,
  duration: textual(readDuration),
  date: textual(readTime),
};

/** Variables that every expression has, unless its caller supplies others of the same name. */
export const HELPERS: Record<string, Record<string, Builtin>> = {
  time: TIME_HELPERS,
  strings: {
    ReplaceAll: textual(replaceAll),
    ToUpper: textual(text => text.toUpperCase()),
    ToLower: textual(text => text.toLowerCase()),
  },
};

/** Functions of the expr language that we refuse. */
export const UNSUPPORTED = new Set(
  'groupBy toPairs fromPairs splitAfter timezone bitand bitor bitxor bitnand bitnot bitshl bitshr bitushr'.split(
    ' ',
  ),
);
