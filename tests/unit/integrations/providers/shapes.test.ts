/** Every provider, with every shape of reply, under each kind of condition. */
import { PROVIDERS } from '../../../../src/integrations/providers/providers.js';
import { address, columns, csv, measure, nrql, OUT_OF_PATIENCE, P, prom } from './measure.js';

const [GOOD, BAD] = [0.5, 9];
const vector = (...values) =>
  prom(
    'vector',
    values.map((value, pod) => ({ metric: { pod }, value: [1, String(value)] })),
  );
const matrix = (...values) =>
  prom(
    'matrix',
    values.map(value => ({ values: [[1, String(value)]] })),
  );
const cloud = (...values) => ({ MetricDataResults: values.map(value => ({ Id: 'a', Values: [value] })) });
const flux = (...values) =>
  csv('double', ',table,_value', ...values.map((value, table) => `,${table},${value}`));
const wave = (...values) => ({ timeseries: values.map(value => ({ data: [[1, value]] })) });
const points = (...values) => ({ series: values.map(value => ({ pointlist: [[1, value]] })) });
const scalars = (...values) => columns(...values.map(value => ({ type: 'number', values: [value] })));
const groups = (...values) =>
  columns({ type: 'group', values: values.map((_, pod) => [`${pod}`]) }, { type: 'number', values });
const sky = (...values) => ({ data: { values: values.map(value => ({ value })) } });
const scored = (score, ...classes) => ({
  complete: true,
  result: { judgeResult: { score: { score }, results: classes.map(classification => ({ classification })) } },
});
const body = (...bodies) => bodies.map(one => ({ body: one }));

/**
 * `of` makes a reply with one series for each value. `one` reads the first value, `list` is a list of them, and
 * `isEmpty` tests for none. `missing` and `partial` list replies; a status of 206 is partial for any provider.
 */
const LIST = { one: 'result[0]', list: 'result', isEmpty: 'len(result) == 0' };
const NUMBER = { one: 'result', list: '[result]', isEmpty: 'isNil(result)' };
const ROWS = [
  {
    provider: P.prometheus,
    ...LIST,
    of: vector,
    missing: body(vector('NaN'), vector(''), prom('vector', [{}]), { status: 'success' }),
    partial: body({ ...vector(GOOD), isPartial: true }, { ...vector(GOOD), warnings: ['store down'] }),
  },
  {
    provider: P.range,
    ...LIST,
    of: matrix,
    missing: body(matrix('NaN'), prom('matrix', [{ values: [] }])),
    partial: body({ ...matrix(GOOD), warnings: ['results truncated due to limit'] }),
  },
  {
    provider: { web: { url: address, jsonPath: '{.pods[*].rate}' } },
    ...NUMBER,
    of: (...values) => ({ pods: values.map(rate => ({ rate })) }),
    missing: body({ pods: [{ rate: null }] }, { pods: [{ id: 1 }] }, { id: 1 }, ''),
    partial: [],
  },
  {
    provider: P.v1,
    ...NUMBER,
    of: points,
    missing: body(points(null), { series: [{}] }, {}),
    partial: body({ ...points(GOOD), error: 'timed out' }),
  },
  {
    provider: P.v2,
    ...NUMBER,
    of: scalars,
    missing: body(scalars(null), columns({ type: 'number' }), {}),
    partial: body({ ...scalars(GOOD), errors: 'one query failed' }),
  },
  { provider: P.v2, ...LIST, of: groups, missing: body(groups(null)), partial: [] },
  {
    provider: P.newRelic,
    one: 'result.rate',
    list: '[result.rate]',
    isEmpty: 'len(result) == 0',
    of: (...values) => nrql(...values.map((rate, facet) => ({ facet, rate }))),
    several: 'Error',
    missing: body(nrql({ rate: null }), nrql({ count: 1 }), nrql({}), { data: { actor: {} } }),
    partial: body(
      { ...nrql({ rate: GOOD }), errors: [{ message: 'timed out' }] },
      {
        data: {
          actor: {
            account: { nrql: { results: [{ rate: GOOD }], metadata: { messages: ['limit reached'] } } },
          },
        },
      },
    ),
  },
  {
    provider: P.cloudWatch,
    one: 'result[0].Values[0]',
    list: 'result[0].Values',
    isEmpty: 'len(result) == 0',
    of: cloud,
    missing: body(cloud('NaN'), { MetricDataResults: [{ Id: 'a' }] }, {}),
    partial: body(
      { ...cloud(GOOD), Messages: [{ Code: 'MaxMetricsExceeded' }] },
      { MetricDataResults: [{ Id: 'a', Values: [GOOD], StatusCode: 'PartialData' }] },
      { MetricDataResults: [{ Id: 'a', Values: [GOOD], Messages: [{ Code: 'MaxQueryResultsExceeded' }] }] },
    ),
  },
  {
    provider: P.graphite,
    ...LIST,
    of: (...values) => values.map(value => ({ datapoints: [[value, 1]] })),
    missing: body([{ datapoints: [[null, 1]] }], [{ datapoints: [['', 1]] }], [{}]),
    partial: [],
  },
  {
    provider: P.influxdb,
    ...LIST,
    of: flux,
    missing: body(flux(''), csv('double', ',table,other', ',0,1')),
    partial: body(flux(GOOD) + csv('string', ',error,reference', ',out of memory,')),
  },
  {
    provider: P.wavefront,
    ...NUMBER,
    of: wave,
    several: 'Error',
    missing: body({ timeseries: [{}] }, {}),
    partial: body({ ...wave(GOOD), warnings: 'The results were truncated' }),
  },
  {
    provider: P.skywalking,
    one: 'max(map(result.values, {.value}))',
    list: 'map(result.values, {.value})',
    isEmpty: 'len(result.values) == 0',
    of: sky,
    missing: body(sky(null), { data: { other: 1 } }, { data: null }, {}),
    partial: body({ ...sky(GOOD), errors: [{ message: 'storage timed out' }] }),
  },
  {
    provider: P.kayenta,
    judgesItself: true,
    of: (...values) =>
      values.length === 0 ? scored(100, 'Nodata') : scored(values.includes(BAD) ? 0 : 100, 'Pass'),
    missing: body({ complete: true }, { complete: true, result: { judgeResult: {} } }),
    partial: [],
  },
];

const conditionsFor = ({ one, list }) => ({
  'a comparison': { successCondition: `${one} < 1` },
  'a negation': { successCondition: `!(${one} > 1)` },
  'an inequality': { successCondition: `${one} != ${BAD}` },
  all: { successCondition: `all(${list}, {# < 1})` },
  none: { successCondition: `none(${list}, {# > 1})` },
  'a failureCondition alone': { failureCondition: `${one} == ${BAD}` },
  both: { successCondition: `all(${list}, {# < 1})`, failureCondition: `any(${list}, {# > 1})` },
});

const fieldOf = ({ provider }) => Object.keys(provider)[0];

test('every provider has a row, but the comparison, which takes no conditions', () => {
  expect(new Set([...ROWS.map(fieldOf), 'plugin'])).toEqual(new Set(PROVIDERS.map(({ field }) => field)));
});

describe.each(ROWS.map((row, index) => [fieldOf(row), index + 1, row]))('%s (row %d)', (_, __, row) => {
  const resume = { ...OUT_OF_PATIENCE.resume, canaryExecutionId: 'e' };
  const phaseOn = async (reply, metric) => (await measure(row.provider, [reply], { metric, resume })).phase;

  describe.each(Object.entries(conditionsFor(row)))('under %s', (_, metric) => {
    test.each([
      ['a good reply', [GOOD], 'Successful'],
      ['a bad reply', [BAD], 'Failed'],
      ['an empty reply', [], 'Inconclusive'],
      ['two good series', [GOOD, GOOD], row.several ?? 'Successful'],
      ['a good series and a bad one', [GOOD, BAD], row.several ?? 'Failed'],
    ])('%s, %j, is %s', async (_, values, phase) => {
      expect(await phaseOn({ body: row.of(...values) }, metric)).toBe(phase);
    });

    test('a reply that lacks a field is neither passed nor failed', async () => {
      for (const reply of row.missing) expect(await phaseOn(reply, metric)).toMatch(/Inconclusive|Error/);
    });

    test('a reply with part of the data is an Error', async () => {
      for (const reply of [...row.partial, { status: 206, body: row.of(GOOD) }])
        expect(await phaseOn(reply, metric)).toBe('Error');
    });

    test('a reply of another type is neither passed nor failed', async () => {
      for (const reply of body('<html>', '7', 'null', row.judgesItself ? '[]' : row.of('text')))
        expect(await phaseOn(reply, metric)).toMatch(/Inconclusive|Error/);
    });
  });

  test('an empty reply under no condition is Inconclusive', async () => {
    expect(await phaseOn({ body: row.of() }, {})).toBe('Inconclusive');
  });

  if (row.judgesItself) return;
  test.each([
    [`${row.isEmpty} || ${row.one} < 1`, 'Successful'],
    [`!(${row.isEmpty}) && ${row.one} < 1`, 'Failed'],
  ])('an empty reply under %s is %s', async (successCondition, phase) => {
    expect(await phaseOn({ body: row.of() }, { successCondition })).toBe(phase);
  });
});
