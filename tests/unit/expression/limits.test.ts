import * as E from 'fp-ts/lib/Either.js';
import { evaluateExpression } from '../../../src/expression/expr/index.js';
import { findJsonPath } from '../../../src/expression/jsonpath/index.js';
import { Budget, LIMITS } from '../../../src/expression/limits.js';
import { renderTemplate } from '../../../src/expression/template/index.js';

const run = {
  expr: (source, x, budget?) => evaluateExpression(source, { x }, { now: 0, budget }),
  jsonpath: (source, x, budget?) => findJsonPath(source, { x }, budget),
  template: (source, x, budget?) => renderTemplate(source, { x }, { now: 0, budget }),
};

const deep = JSON.parse('['.repeat(500) + ']'.repeat(500));
const list = length => Array.from({ length }, (_, n) => ({ n }));

test.each([
  ['expr', 'source size', '1'.padEnd(LIMITS.expression + 1), null, 'longer than 10000'],
  ['expr', 'nesting', '('.repeat(5000), null, 'nested deeper'],
  ['expr', 'a long chain', `1${'+1'.repeat(4000)}`, null, 'nested deeper'],
  ['expr', 'data depth', 'x == x', deep, 'nested deeper'],
  ['expr', 'a range', '1..9999999999', null, 'steps'],
  ['expr', 'loops', 'all(x, all(x, true))', list(1000), 'steps'],
  ['expr', 'doubling text', 'reduce(1..40, #acc + #acc, "a")', null, 'longer than 1000000'],
  ['expr', 'a search', 'x contains x', 'a'.repeat(100_000), 'steps'],
  ['expr', 'pattern size', '"a" matches x', 'a'.repeat(1001), 'longer than 1000'],
  ['jsonpath', 'source size', ' '.repeat(LIMITS.expression + 1), null, 'longer than 10000'],
  ['jsonpath', 'nesting', `{${'[?('.repeat(3000)}`, null, 'nested deeper'],
  ['jsonpath', 'data depth', '{..a}', deep, 'nested deeper'],
  ['jsonpath', 'doubling matches', `{.x[?(@${'[0,0]'.repeat(40)})]}`, deep, 'steps'],
  ['template', 'source size', ' '.repeat(LIMITS.template + 1), null, 'longer than 100000'],
  ['template', 'nesting', '{{if 1}}'.repeat(5000), null, 'nested deeper'],
  ['template', 'recursion', '{{block "a" .}}{{template "a"}}{{end}}', null, 'nested deeper'],
  ['template', 'loops', '{{range 9999999999}}{{end}}', null, 'steps'],
  ['template', 'output', '{{range 2000}}{{$.x}}{{end}}', 'a'.repeat(1000), 'output is longer'],
  [
    'template',
    'long keys',
    '{{$d := dict .x 1}}{{range 1000}}{{if $d}}{{end}}{{end}}',
    'a'.repeat(100_000),
    'steps',
  ],
  ['template', 'folded ranges', '{{regexMatch .x ""}}', `(?i)${'[b-\\x{1e900}]'.repeat(60)}`, 'steps'],
  [
    'template',
    'Unicode classes',
    '{{range 99}}{{regexMatch (print $.x .) ""}}{{end}}',
    '\\pL'.repeat(20),
    'steps',
  ],
  ['template', 'dates', '{{date "2006" 9223372036854775807}}', null, 'too far away'],
  ['expr', 'dates', 'reduce(1..2000, #acc + duration("2562047h"), now()).Year()', null, 'too far away'],
  ['expr', 'shared operands', `${'('.repeat(30)}true${' ?: false)'.repeat(30)}`, null, 'steps'],
  ['template', 'padding', '{{printf "%999999999d" 1}}', null, 'longer than 1000000'],
])('%s limits %s', (language, _, source, x, message) => {
  expect(run[language](source, x)).toEqual(E.left(expect.stringContaining(message)));
});

const nested = levels => JSON.parse(`${'['.repeat(levels)}1${']'.repeat(levels)}`);
const [LONG, DEEP] = ['longer than', 'nested deeper'];

// The figures are those of docs/expressions.md.
test.each([
  ['expr', 'source', 10_000, LONG, n => ['1'.padEnd(n)]],
  ['jsonpath', 'source', 10_000, LONG, n => ['{.x}'.padEnd(n), 1]],
  ['template', 'source', 100_000, LONG, n => [' '.repeat(n)]],
  ['expr', 'a pattern', 1000, LONG, n => ['"a" matches x', 'a'.repeat(n)]],
  ['template', 'a pattern', 1000, LONG, n => ['{{regexMatch .x "a"}}', 'a'.repeat(n)]],
  ['expr', 'levels of source', 100, DEEP, n => [`${'('.repeat(n - 1)}1${')'.repeat(n - 1)}`]],
  ['expr', 'terms of a sum', 100, DEEP, n => [Array(n).fill(1).join('+')]],
  ['jsonpath', 'levels of filters', 100, DEEP, n => [`{.x${'[?(@'.repeat(n)}${')]'.repeat(n)}}`, []]],
  [
    'template',
    'levels of source',
    100,
    DEEP,
    n => [`${'{{if 1}}'.repeat(n - 1)}a${'{{end}}'.repeat(n - 1)}`],
  ],
  ['expr', 'levels of data', 100, DEEP, n => ['x == x && string(x) != toJSON(x)', nested(n)]],
  ['jsonpath', 'levels of data', 100, DEEP, n => ['{.x..}', nested(n)]],
  ['template', 'levels of data', 100, DEEP, n => ['{{.x}}{{toJson .x}}', nested(n)]],
  ['expr', 'a text', 1_000_000, LONG, n => ['x + "a"', 'a'.repeat(n - 1)]],
  ['template', 'a text', 1_000_000, LONG, n => [`{{len (repeat ${n} "a")}}`]],
  ['template', 'output', 1_000_000, LONG, n => ['{{.x}}a', 'a'.repeat(n - 1)]],
])('%s takes %s up to %i, and no more', (language, _, limit, message, sized) => {
  expect(run[language](...sized(limit)).left).toBeUndefined();
  expect(run[language](...sized(limit + 1)).left).toContain(message);
});

test.each([
  ['expr', 'sum(x)'],
  ['jsonpath', '{.x[*]}'],
  ['template', '{{range .x}}{{.}}{{end}}'],
])('%s may take the millionth step, and no more', (language, source) => {
  const after = (spent: number) => {
    const budget = Object.assign(new Budget(), { spent });
    return { ...run[language](source, [1, 2], budget), cost: budget.spent - spent };
  };
  const { cost } = after(0);
  expect(after(1_000_000 - cost).left).toBeUndefined();
  expect(after(1_000_001 - cost).left).toContain('more than 1000000 steps');
});

test('uniq takes an int and a float for the same only in an expression', () => {
  const x = [1, 1n, '1', 'nil', null, null, [1], [1], 2];
  expect(run.expr('uniq(x)', x)).toEqual(E.right([1, '1', 'nil', null, [1], 2]));
  expect(run.template('{{len (uniq .x)}}', x)).toEqual(E.right('7'));
});

const numbers = length => Array.from({ length }, (_, n) => n);

test.each([
  ['expr', 'uniq(x)', numbers],
  ['template', '{{uniq .x}}', numbers],
  ['expr', 'sum(map(filter(x, .n >= 0), .n * 2))', list],
  ['expr', 'x matches "^(a+)+$"', length => `${'a'.repeat(length * 20)}!`],
  ['jsonpath', '{..n}', list],
  ['jsonpath', '{.x[?(@.n>1.0)]}', list],
  ['template', '{{range .x}}{{toJson .}}{{end}}', list],
])('%s: %s costs ten times as much for ten times the input', (language, source, input) => {
  const cost = size => {
    const budget = new Budget();
    expect(E.isRight(run[language](source, input(size), budget))).toBe(true);
    return budget.spent;
  };
  const ratio = cost(5000) / cost(500);
  expect(ratio).toBeGreaterThan(7);
  expect(ratio).toBeLessThan(12);
});
