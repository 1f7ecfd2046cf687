import fc from 'fast-check';
import * as E from 'fp-ts/lib/Either.js';
import { evaluateExpression } from '../../../src/expression/expr/index.js';
import { FUNCTIONS as EXPR_FUNCTIONS } from '../../../src/expression/expr/functions.js';
import { findJsonPath } from '../../../src/expression/jsonpath.js';
import { Budget, LIMITS } from '../../../src/expression/limits.js';
import { FUNCTIONS as TEMPLATE_FUNCTIONS } from '../../../src/expression/template/functions.js';
import { renderTemplate } from '../../../src/expression/template/index.js';

const run = {
  expr: (source, x, budget?) => evaluateExpression(source, { x }, { now: 0, budget }),
  jsonpath: (source, x, budget?) => findJsonPath(source, { x }, budget),
  template: (source, x, budget?) => renderTemplate(source, { x }, { now: 0, budget }),
};

// This is the message for an exception that the interpreter did not raise on purpose.
const expectNoCrash = outcome => expect(outcome.left ?? '').not.toMatch(/^cannot be evaluated/);
const soup = tokens =>
  fc
    .array(fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...tokens.split(' '), ' ') }, fc.string()), {
      maxLength: 8,
    })
    .map(parts => parts.join(''));

test.each([
  [
    'expr',
    soup('x 1 .5 0x "a" \' \\ ( ) [ ] { } , . ?. ?? ? : # + - * % .. == < && ! | in nil all( len( let ;'),
  ],
  ['jsonpath', soup('.x .. .* [ ] [?( )] @ $ 0 -1 : , \' " == < \\ { }').map(path => `{${path}}`)],
  [
    'template',
    soup('{{ }} - .x . $ $a := = | ( ) " 1 if range with else end len define "a" /* */ nil').map(
      action => `{{${action}}}`,
    ),
  ],
])('any %s source gives a result or a clear error', (language, sources) => {
  fc.assert(
    fc.property(sources, fc.jsonValue(), (source, x) => {
      expectNoCrash(run[language](source, x));
    }),
    { numRuns: 500 },
  );
});

test('any function with any arguments gives a result or a clear error', () => {
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.string(),
    fc.double(),
    fc.bigInt(-9n, 9n),
    fc.constant(2n ** 63n - 1n),
  );
  const values = fc.array(value, { maxLength: 3 });
  const names = functions => fc.constantFrom(...Object.keys(functions));
  fc.assert(
    fc.property(names(EXPR_FUNCTIONS), names(TEMPLATE_FUNCTIONS), values, (inExpr, inTemplate, x) => {
      expectNoCrash(run.expr(`${inExpr}(${x.map((_, i) => `x[${i}]`).join()})`, x));
      expectNoCrash(run.template(`{{${inTemplate} ${x.map((_, i) => `(index .x ${i})`).join(' ')}}}`, x));
    }),
    { numRuns: 500 },
  );
});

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
  ['template', 'padding', '{{printf "%999999999d" 1}}', null, 'longer than 1000000'],
])('%s limits %s', (language, _, source, x, message) => {
  expect(run[language](source, x)).toEqual(E.left(expect.stringContaining(message)));
});

test.each([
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
