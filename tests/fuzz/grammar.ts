/** Programs in the three languages: well-formed, mostly well-typed, and often greedy. */
import { FUNCTIONS as EXPR_FUNCTIONS } from '../../src/expression/expr/functions.js';
import { evaluateExpression } from '../../src/expression/expr/index.js';
import { PREDICATES } from '../../src/expression/expr/predicates.js';
import { METHOD_NAMES } from '../../src/expression/go/time.js';
import { FUNCTIONS as TEMPLATE_FUNCTIONS } from '../../src/expression/template/functions.js';
import { renderTemplate } from '../../src/expression/template/index.js';
import type { Dice } from '../support/dice.js';
import { words } from './mutate.js';

/** What the programs run on. */
export const DATA = JSON.parse(`{
  "n": 0.5, "s": "a,b c", "nil": null, "list": [1, 2.5, -3], "mixed": [1, "a", null, [2], {"n": 1}],
  "map": {"n": 1, "s": "é", "__proto__": {"n": 2}, "constructor": 3, "items": [{"n": 1, "s": "a"}, {"n": 2}]},
  "deep": ${'['.repeat(3000)}${']'.repeat(3000)},
  "long": "${'ab '.repeat(30_000)}",
  "ones": "${'1'.repeat(90_000)}",
  "controls": "${'\\u0001<'.repeat(45_000)}",
  "many": ${JSON.stringify(Array.from({ length: 3000 }, (_, i) => i))},
  "wide": ${JSON.stringify(Object.fromEntries(Array.from({ length: 3000 }, (_, i) => [`k${(i * 7919) % 3000}`, i])))}
}`);
const FIELDS = [...Object.keys(DATA), 'items', '__proto__', 'constructor', 'length'];

const INTS = words('0 1 2 3 40 1000 99999 999999 2147483648 9007199254740993 9223372036854775807');
const FLOATS = words('0.0 0.5 1e3 1e19 1e308 5e-324');
const STRINGS = [
  ...[
    '',
    'a',
    ' ',
    ',',
    '\n',
    '💥',
    '1',
    '1h',
    '2562047h',
    '2030-01-02T03:04:05+07:00',
    '0000-01-01',
    '[1,{"a":2}]',
  ],
  ...['2006-01-02T15:04:05Z07:00 Jan Mon MST', 'Asia/Tokyo', 'desc', '__proto__', '$1$0', 'YQ=='],
  ...['%v %d %s', '%999999d', '%.999999s', '%999999v', '%.50f %q %x %c'],
  ...[
    '(a*)*$',
    '(a|b| )+',
    '',
    '\\pL{1000}',
    '(x{30}){30}',
    `(?:${'ab'.repeat(490)}){1000}`,
    'a{1000}'.repeat(140),
    '()'.repeat(400),
    '(?i)[b-\\x{1e900}]'.repeat(40),
  ],
].map(text => JSON.stringify(text));

const OPERATORS = words('+ + - * / % ** .. == != < <= && || ?? in matches contains startsWith');

/** Random arguments seldom have the right types, and a program ends at its first fault. So a few are tried. */
function wellTyped(write: () => string, run): string {
  for (let tries = 12; ; tries--) {
    const source = write();
    if (tries === 0 || !/but (got|is)|incompatible|invalid operation/.test(run(source).left ?? ''))
      return source;
  }
}

export function expression(dice: Dice, depth = 4, names: string[] = []): string {
  const { oneOf, either, upTo } = dice;
  const atom = () =>
    either(
      () => oneOf(...INTS),
      () => oneOf(...FLOATS, 'true', 'false', 'nil', 'now()', 'duration("2562047h")'),
      () => oneOf(...STRINGS),
      () => `x.${oneOf(...FIELDS)}`,
      () => oneOf(...(names.length > 0 ? names : ['x.list'])),
    );
  if (depth === 0 || dice.chance(1 / 5)) return atom();
  const inner = (...bound: string[]) => expression(dice, depth - 1, [...names, ...bound]);
  const list = () =>
    either(
      () => oneOf('x.list', 'x.many', 'x.mixed', 'x.map.items'),
      () => `1..${oneOf(...INTS)}`,
      inner,
    );
  const call = () => {
    const [name, { least, most }] = oneOf(...Object.entries(EXPR_FUNCTIONS));
    const withArguments = argument =>
      `${name}(${[...Array.from({ length: least }, () => argument()), ...upTo(Math.min(2, most - least), argument)].join()})`;
    if (dice.chance(1 / 3)) return withArguments(inner);
    return wellTyped(
      () => withArguments(() => expression(dice, 0)),
      source => evaluateExpression(source, { x: DATA }, { now: 0 }),
    );
  };
  const growing = () =>
    oneOf(
      '#acc + #acc',
      '[#acc, #acc]',
      '{a: #acc, b: #acc}',
      'concat(#acc, #acc)',
      'toJSON(#acc)',
      inner('#', '#acc'),
    );
  return either(
    call,
    call,
    () => `all(1..99999, {${call()} != nil})`,
    () => `(${inner()} ${oneOf(...OPERATORS)} ${inner()})`,
    () => `(${[inner(), inner(), ...upTo(4, atom)].join(' < ')})`,
    () => `${oneOf('-', '!', '+')}(${inner()})`,
    () => `${oneOf(...Object.keys(PREDICATES))}(${list()}, {${inner('#', '#index')}})`,
    () => `reduce(${list()}, {${growing()}}, ${inner()})`,
    () => `(${inner()} == nil ${oneOf(`? ${inner()} :`, '?:')} ${inner()})`,
    () => `(let v${depth} = ${inner()}; ${inner(`v${depth}`)})`,
    () => oneOf(`[${upTo(3, inner).join()}]`, `{${oneOf(...STRINGS)}: ${inner()}}`),
    () => `(${inner()})${oneOf(`[${atom()}]`, `[${atom()}:${atom()}]`, `?.${oneOf(...FIELDS)}`)}`,
    () =>
      `${oneOf('now()', 'duration("1h")', `(${inner()})`)}.${oneOf(...METHOD_NAMES)}(${upTo(1, inner).join()})`,
  );
}

export function jsonPath(dice: Dice): string {
  const { oneOf, either, upTo } = dice;
  const index = () => oneOf('', '-', '') + oneOf(...INTS);
  const path = (depth: number): string =>
    upTo(4, () =>
      either(
        () => `${oneOf('.', '.', '..')}${oneOf(...FIELDS, '*', '*')}`,
        () => `[${oneOf('*', index(), `${index()}:${index()}:${index()}`, `'${oneOf(...FIELDS)}'`)}]`,
        () => `[${'*,'.repeat(oneOf(1, 30, 900))}0]`,
        () =>
          depth > 0
            ? `[?(@${path(depth - 1)}${oneOf('', `${oneOf(...words('== != < >='))}${oneOf(...FLOATS, ...STRINGS, '@.n')}`)})]`
            : '',
      ),
    ).join('');
  return `{$.${oneOf(...FIELDS)}${path(2)}}`.repeat(oneOf(1, 1, 1, 50));
}

export function template(dice: Dice): string {
  const { oneOf, either, upTo } = dice;
  const term = (depth: number): string =>
    either(
      () => oneOf(...INTS, '-1', '-9223372036854775807', ...FLOATS, 'true', 'now'),
      () => oneOf(...STRINGS),
      () => oneOf('.', '$a', '$a', `$.x.${oneOf(...FIELDS)}`, `$.x.${oneOf(...FIELDS)}`),
      () => (depth > 0 ? `(${pipeline(depth - 1)})` : '$a'),
    );
  const pipeline = (depth: number): string => {
    if (dice.chance(1 / 6)) return term(depth);
    if (dice.chance(1 / 12)) return `now.${oneOf(...METHOD_NAMES)} ${upTo(1, () => term(depth)).join('')}`;
    const [name, { least, most }] = oneOf(...Object.entries(TEMPLATE_FUNCTIONS));
    const withArguments = (depth: number) => {
      const count = least + dice.below(Math.min(3, most - least) + 1);
      const [last, ...args] = Array.from({ length: count }, () => term(depth));
      return last && dice.chance(1 / 3)
        ? `${last} | ${name} ${args.join(' ')}`
        : [name, ...args, last].join(' ');
    };
    if (dice.chance(1 / 5)) return withArguments(depth);
    return wellTyped(
      () => withArguments(0),
      source => renderTemplate(`{{$a := "a"}}{{$a = ${source}}}`, { x: DATA }, { now: 0 }),
    );
  };
  const growing = words('print list concat cat append dict').map(name => `${name} $a $a`);
  const body = (depth: number): string => upTo(3, () => action(depth)).join('');
  const action = (depth: number): string =>
    either(
      () => `{{${pipeline(2)}}}`,
      () => `{{${pipeline(1)}}} text `,
      () => `{{$a = ${dice.chance(1 / 3) ? oneOf(...growing) : pipeline(1)}}}`,
      () =>
        depth > 0 ? `{{range ${oneOf(...INTS, '$.x.many', '$.x.wide', '$a')}}}${body(depth - 1)}{{end}}` : '',
      () =>
        depth > 0
          ? `{{${oneOf('if', 'with')} ${pipeline(1)}}}${body(depth - 1)}{{else}}${body(depth - 1)}{{end}}`
          : '',
      () => (dice.chance(1 / 4) ? '{{template "again" $}}' : '\n'),
    );
  const start = () => `{{$a := ${oneOf(...STRINGS, '(list 1)', '$.x.long')}}}`;
  if (dice.chance(1 / 20)) return `${start()}{{range 999999}}{{$b := ${pipeline(0)}}}{{end}}`;
  return `{{define "again"}}${start()}${body(1)}{{end}}${start()}${action(2)}${body(1)}`;
}
