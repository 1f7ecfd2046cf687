import { HIDDEN, redact } from '../../../../src/dsl/redact.js';
import { address, csv, measure, P, prom } from './measure.js';

const web = { web: { url: address } };
const all = { metric: { successCondition: 'all(result, {# < 2})' } };

test('a reply of 300,000 values is judged, and one with more is refused by name', async () => {
  const of = length => measure(web, [{ body: Array(length).fill(1) }], all);
  expect(await of(299_999)).toMatchObject({ phase: 'Successful' });
  expect(await of(300_000)).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining('more than 300000 values'),
  });
});

test('commas and brackets in a text do not count as values', async () => {
  const body = { ok: true, log: '\\",[{'.repeat(200_000) };
  expect(await measure(web, [{ body }], { metric: { successCondition: 'result.ok' } })).toMatchObject({
    phase: 'Successful',
  });
});

test('a bad sample at the end of a long range is found, though the value shows only its start', async () => {
  const values = [...Array(90_000).fill([1, '1']), [1, '2']];
  const { phase, value } = await measure(P.range, [{ body: prom('matrix', [{ values }]) }], all);
  expect([phase, value.slice(0, 5), value.at(-1)]).toEqual(['Failed', '[1,1,', '…']);
});

test('20,000 series are judged one by one', async () => {
  const series = Array.from({ length: 20_000 }, (_, pod) => ({
    metric: { pod },
    value: [1, pod === 19_999 ? '2' : '1'],
  }));
  const more = { metric: { successCondition: 'result[0] < 2' } };
  expect(await measure(P.prometheus, [{ body: prom('vector', series) }], more)).toMatchObject({
    phase: 'Failed',
    message: 'series 20000 of 20000',
  });
});

test('an InfluxDB reply of more than 50,000 rows is refused by name', async () => {
  const body = csv('double', ',result,_value', ...Array(50_000).fill(',,1'));
  expect(await measure(P.influxdb, [{ body }])).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining('more than 50000 rows'),
  });
});

test("a measurement's two conditions share one limit on steps", async () => {
  const [successCondition, failureCondition] = [
    'all(result, {all(result, {# < 2})})',
    'any(result, {any(result, {# > 2})})',
  ];
  const replies = [{ body: Array(500).fill(1) }];
  expect(await measure(web, replies, { metric: { successCondition } })).toMatchObject({
    phase: 'Successful',
  });
  expect(await measure(web, replies, { metric: { successCondition, failureCondition } })).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining('more than 1000000 steps'),
  });
});

test.each([-20, -9, -1, 0])(
  'a long text is cut before it is searched, and never inside a secret (%i)',
  offset => {
    const hidden = redact(`${'.'.repeat(32_768 + offset)}qwertyuiop${'.'.repeat(1_000_000)}`, ['qwertyuiop']);
    expect(hidden.replace(HIDDEN, '')).toMatch(/^\.{32000,32768}…$/);
  },
);
