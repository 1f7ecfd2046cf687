import { COMPARISONS, nilOrEqual } from '../go/compare.js';
import { formatValue, unicodeEscape } from '../go/format.js';
import { bytesOf } from '../go/strings.js';
import {
  asIndex,
  asList,
  asString,
  Builtin,
  entry,
  fixed,
  isDict,
  isNil,
  keysOf,
  unary,
  variadic,
  wrongKind,
} from '../go/values.js';
import { type Budget, fail } from '../limits.js';
import { printf } from '../go/printf.js';
import { isEmpty } from '../go/truth.js';

const HTML: Record<string, string> = { '"': '&#34;', "'": '&#39;', '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Go puts a space between two operands when neither is a string. */
function print(args: unknown[], budget: Budget): string {
  const spaced = (i: number) => i > 0 && typeof args[i] !== 'string' && typeof args[i - 1] !== 'string';
  return budget.join(args.map((arg, i) => (spaced(i) ? ' ' : '') + formatValue(arg, budget)));
}

const escaper = (escape: (text: string) => string) =>
  variadic(0, (args, budget) =>
    escape(
      print(
        args.map(arg => arg ?? '<no value>'),
        budget,
      ),
    ),
  );

function index(target: unknown, key: unknown, budget: Budget): unknown {
  if (isDict(target)) return entry(target, asString(key)) ?? null;
  const items = typeof target === 'string' ? bytesOf(budget.scan(target)) : asList(target);
  const position = asIndex(key);
  if (position < 0 || position >= items.length) fail(`index out of range: ${position}`);
  return typeof target === 'string' ? BigInt(Number(items[position])) : items[position];
}

/** The functions of Go's text/template. */
export const BUILTINS: Record<string, Builtin> = {
  and: variadic(1, (args, budget) => args.at(args.findIndex(arg => isEmpty(arg, budget)))),
  or: variadic(1, (args, budget) => args.at(args.findIndex(arg => !isEmpty(arg, budget)))),
  not: unary(isEmpty),
  eq: variadic(2, ([first, ...others]) => others.some(other => nilOrEqual(first, other))),
  ne: fixed((a, b) => !nilOrEqual(a, b)),
  lt: fixed(COMPARISONS['<']),
  le: fixed(COMPARISONS['<=']),
  gt: fixed(COMPARISONS['>']),
  ge: fixed(COMPARISONS['>=']),
  len: unary((value, budget) =>
    BigInt(
      (typeof value === 'string' ? bytesOf(value) : isDict(value) ? keysOf(value, budget) : asList(value))
        .length,
    ),
  ),
  index: variadic(1, ([target, ...keys], budget) =>
    isNil(target) ? fail('index of nil') : keys.reduce((item, key) => index(item, key, budget), target),
  ),
  call: new Builtin(1, Infinity, ([callee, ...args], context) =>
    callee instanceof Builtin ? callee.call('the function', args, context) : wrongKind('a function', callee),
  ),
  print: variadic(0, print),
  println: variadic(
    0,
    (args, budget) =>
      `${budget.join(
        args.map(arg => formatValue(arg, budget)),
        ' ',
      )}\n`,
  ),
  printf: variadic(1, ([format, ...args], budget) => printf(asString(format), args, budget)),
  html: escaper(text =>
    text.replace(/["'&<>]/g, character => HTML[character] ?? '').replaceAll('\0', '\uFFFD'),
  ),
  js: escaper(text =>
    text
      .replace(/[\\'"]/g, '\\$&')
      .replace(
        /[<>&=\p{Cc}\u2028\u2029]/gu,
        character => `\\u${unicodeEscape(character).slice(2).toUpperCase()}`,
      ),
  ),
  urlquery: escaper(text =>
    new URLSearchParams({ q: text }).toString().slice(2).replaceAll('*', '%2A').replaceAll('%7E', '~'),
  ),
};
