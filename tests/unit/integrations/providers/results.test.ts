import { address, columns, csv, measure, nrql, OUT_OF_PATIENCE, P, prom } from './measure.js';

test.each([
  [
    'prometheus',
    prom('vector', [{ value: [1, '1e-7'] }, { value: [1, '+Inf'] }]),
    'isInf(result[1])',
    '[0.0000001,+Inf]',
  ],
  ['prometheus', prom('scalar', [1, 'NaN']), 'isNaN(result)', 'NaN'],
  [
    'range',
    prom('matrix', [{ values: [[1, '0.1']] }, { values: [[1, '2']] }]),
    'all(result, {# < 3})',
    '[0.1,2]',
  ],
  ['web', { data: { ok: true, n: 1 } }, 'result.ok && result.n == 1', '{"n":1,"ok":true}'],
  ['web', 'plain', 'result == "plain"', 'plain'],
  [
    'v1',
    {
      series: [
        {
          pointlist: [
            [1, 7],
            [2, 0.5],
            [3, null],
          ],
        },
      ],
    },
    'result == 0.5',
    '0.5',
  ],
  ['v1', { status: 'ok', series: [] }, 'default(result, 0) == 0', '[]'],
  ['v2', columns({ type: 'number', values: [0.5] }), 'result == 0.5', '0.5'],
  [
    'v2',
    columns({ type: 'group', values: [['a'], ['b'], ['c']] }, { type: 'number', values: [1, null, 3] }),
    'max(result) == 3',
    '[1,3]',
  ],
  ['newRelic', nrql({ rate: 0.99 }), 'result.rate > 0.9', '{"rate":0.99}'],
  ['newRelic', nrql({ n: 1 }, { n: 2 }), 'result[1].n == 2', '[{"n":1},{"n":2}]'],
  [
    'cloudWatch',
    { MetricDataResults: [{ Id: 'a', Values: [1, 0.5], Timestamps: [2, 1] }] },
    'all(result[0].Values, {# <= 1})',
    '[[1 0.5]]',
  ],
  [
    'graphite',
    [
      {
        datapoints: [
          [1.5, 1],
          [null, 2],
        ],
      },
    ],
    'result[0] == 1.5',
    '[1.500000]',
  ],
  [
    'influxdb',
    csv('double', ',tag,_value', ',"a,\nb",0.5') + '\r\n' + csv('long', ',tag,_value', ',c,3'),
    'result[1] % 2 == 1',
    '[0.5 3]',
  ],
  [
    'wavefront',
    {
      timeseries: [
        {
          data: [
            [1, 9],
            [2, 0.456],
          ],
        },
      ],
    },
    'result < 1',
    '0.46',
  ],
  ['wavefront', { timeseries: [{ data: [[1, 1]] }, { data: [[1, 2]] }] }, 'result[1] == 2', '[1.00,2.00]'],
  [
    'skywalking',
    { data: { apdex: [{ value: 9950 }] } },
    'all(result.apdex, {asFloat(.value) > 9900})',
    '{"apdex":[{"value":9950}]}',
  ],
])('%s gives conditions the result that they expect: %j', async (name, body, successCondition, value) => {
  expect(await measure(P[name], [{ body }], { metric: { successCondition } })).toMatchObject({
    phase: 'Successful',
    value,
  });
});

test.each([
  ['prometheus', prom('vector', []), 'empty'],
  ['prometheus', prom('string', [1, 'a']), '"string" is not supported'],
  ['prometheus', { status: 'error', error: 'too many samples' }, 'too many samples'],
  ['prometheus', '<html>', 'not JSON'],
  ['web', {}, 'JSONPath'],
  ['web', '<html>', 'empty'],
  ['v1', { status: 'error', error: 'bad query', series: [] }, 'bad query'],
  ['v1', { series: [{ pointlist: [[1, null]] }] }, 'empty'],
  ['v2', { ...columns(), errors: 'bad formula' }, 'bad formula'],
  ['v2', columns({ type: 'number', values: [null] }), 'empty'],
  ['newRelic', nrql(), 'matched nothing'],
  ['newRelic', { ...nrql({ n: 1 }), errors: [{ message: 'NRQL timeout' }] }, 'NRQL timeout'],
  ['cloudWatch', { MetricDataResults: [{ Id: 'a', Values: [] }] }, 'empty'],
  ['cloudWatch', { MetricDataResults: [{ Id: 'a', Values: [1], StatusCode: 'PartialData' }] }, 'PartialData'],
  ['cloudWatch', { MetricDataResults: [], NextToken: 'again' }, 'more than 20 pages'],
  ['graphite', [], 'matched nothing'],
  ['influxdb', '\r\n', 'matched nothing'],
  [
    'influxdb',
    csv('double', ',tag,_value', ',a,1') + csv('string', ',error,reference', ',out of memory,'),
    'out of memory',
  ],
  ['wavefront', { timeseries: [{ data: [] }] }, 'matched nothing'],
  ['wavefront', { errorType: 'QuerySyntaxError', errorMessage: 'bad' }, 'QuerySyntaxError'],
  ['skywalking', { data: null }, 'matched nothing'],
  ['kayenta', [], 'canary config "cfg" not found'],
])('%s does not pass on %j', async (name, body, cause) => {
  const { phase, message } = await measure(P[name], [{ body }], name === 'kayenta' ? {} : OUT_OF_PATIENCE);
  expect(['Error', 'Inconclusive']).toContain(phase);
  expect(message).toContain(cause);
});

test.each(Object.keys(P))('%s reports throttling as an error', async name => {
  expect(await measure(P[name], [{ status: 429 }])).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining('429'),
  });
});

test.each([
  [
    'skywalking',
    { data: { errors: { values: { values: [] } } } },
    'any(result.errors.values.values, {.value > 5})',
  ],
  ['skywalking', { data: { errors: null } }, 'result.errors == 1'],
  ['newRelic', nrql({ n: null }, { n: null }), 'any(result, {.n == 1})'],
  ['newRelic', nrql({ beginTimeSeconds: 1, n: null }), 'result.beginTimeSeconds == 0'],
  ['newRelic', nrql({ percentile: { 95: null } }), 'result.percentile["95"] == 1'],
])(
  '%s: a reply with a shape but no data passes no failureCondition',
  async (name, body, failureCondition) => {
    expect(
      await measure(P[name], [{ body }], { metric: { failureCondition }, ...OUT_OF_PATIENCE }),
    ).toMatchObject({
      phase: 'Inconclusive',
      message: expect.stringContaining('the result is empty'),
    });
  },
);

test('a long value is judged whole and stored short', async () => {
  const { phase, value } = await measure({ web: { url: address } }, [{ body: 'x'.repeat(20_000) }], {
    metric: { successCondition: 'len(result) == 20000' },
  });
  expect([phase, value.length]).toEqual(['Successful', 8193]);
});

test('a reply is judged up to 4 MiB, though its value is too large to show', async () => {
  const ofSize = bytes => [{ body: `["${'x'.repeat(bytes - 4)}"]` }];
  const judge = bytes =>
    measure({ web: { url: address } }, ofSize(bytes), { metric: { successCondition: 'len(result) == 1' } });
  expect(await judge(4 * 2 ** 20)).toMatchObject({ phase: 'Successful', value: '(too large to show)' });
  expect(await judge(4 * 2 ** 20 + 1)).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining('larger than'),
  });
});

test.each([
  ['web', `{"data":${'['.repeat(50_000)}${']'.repeat(50_000)}}`, 'nested deeper than 100'],
  ['prometheus', '['.repeat(50_000) + ']'.repeat(50_000), 'not what the API describes'],
  ['cloudWatch', { MetricDataResults: [{ Id: 'a', Timestamps: [1e308] }] }, 'out of range'],
  ['influxdb', csv('long', ',tag,_value', `,a,${'9'.repeat(100_000)}`), 'not an integer'],
])('%s names what is wrong with an outsize reply (%#)', async (name, body, cause) => {
  expect(await measure(P[name], [{ body }])).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining(cause),
  });
});

describe('a measurement without data', () => {
  const empty = [{ body: prom('vector', []) }];
  const notANumber = [{ body: prom('vector', [{ value: [1, 'NaN'] }]) }];
  const successCondition = 'result[0] >= 0.95';
  const after = async (seconds, replies, limits = {}) => {
    const resume = { noDataSince: new Date(Date.now() - seconds * 1000).toISOString() };
    return (await measure(P.prometheus, replies, { metric: { successCondition, ...limits }, resume })).phase;
  };

  test('looks again in 10 s, says why, and passes once the first scrape is there', async () => {
    const first = await measure(P.prometheus, empty, { metric: { successCondition } });
    expect(first).toMatchObject({ phase: 'Running', message: expect.stringContaining('matched nothing') });
    expect((first.resumeAt - first.startedAt) / 1000).toBeCloseTo(10, 0);
    const scraped = [{ body: prom('vector', [{ value: [1, '1'] }]) }];
    expect(
      await measure(P.prometheus, scraped, { metric: { successCondition }, resume: first.metadata }),
    ).toMatchObject({ phase: 'Successful' });
  });

  test('keeps the time of its first look, even if a Secret is a part of it', async () => {
    const args = [{ name: 't', valueFrom: { secretKeyRef: { name: 'team', key: 'digit' } } }];
    const resume = { noDataSince: '2200-01-01T00:00:00Z' };
    expect((await measure(P.prometheus, empty, { args, resume })).metadata).toEqual(resume);
  });

  test.each([
    [35, {}, 'Running'],
    [40, {}, 'Inconclusive'],
    [0, { consecutiveErrorLimit: 0 }, 'Inconclusive'],
    [75, { consecutiveErrorLimit: '8' }, 'Running'],
    [40, { failureLimit: 3, interval: '1m' }, 'Inconclusive'],
  ])('waits as long as errors may last: after %d s with %j it is %s', async (seconds, limits, phase) => {
    expect(await after(seconds, empty, limits)).toBe(phase);
  });

  test.each([
    [175, { failureLimit: 3, interval: '1m' }, 'Running'],
    [180, { failureLimit: 3, interval: '1m' }, 'Inconclusive'],
    [9000, { failureLimit: -1, interval: '1m' }, 'Running'],
    [300, { failureLimit: -1, count: 5, interval: '1m' }, 'Inconclusive'],
  ])(
    'waits out NaN as long as failures may last: after %d s with %j it is %s',
    async (seconds, limits, phase) => {
      expect(await after(seconds, notANumber, limits)).toBe(phase);
    },
  );
});

test.each([
  [204, ''],
  [200, '{}'],
  [200, '{"error":null}'],
])('a web check with no condition passes on status %d with the body %j', async (status, body) => {
  expect((await measure({ web: { url: address } }, [{ status, body }])).phase).toBe('Successful');
});

test.each([
  ['true', 'Successful'],
  ['false', 'Failed'],
])(
  'a web check whose condition "%s" does not read the body is %s on a 204',
  async (successCondition, phase) => {
    const reading = await measure({ web: { url: address } }, [{ status: 204, body: '' }], {
      metric: { successCondition },
    });
    expect(reading.phase).toBe(phase);
  },
);

test('an item that lacks the field that a jsonPath asks of each is no data', async () => {
  const provider = { web: { url: address, jsonPath: '{$.checks[*].status}' } };
  const body = { checks: [{ status: 'ok' }, { error: 'timeout' }] };
  const more = { metric: { successCondition: 'result == "ok"' }, ...OUT_OF_PATIENCE };
  expect((await measure(provider, [{ body }], more)).phase).toBe('Inconclusive');
});

test('a page that is not the JSON that jsonPath expects passes no negative condition', async () => {
  const more = { metric: { successCondition: 'result != "error"' }, ...OUT_OF_PATIENCE };
  expect(await measure(P.web, [{ body: '<html>Sign in</html>' }], more)).toMatchObject({
    phase: 'Inconclusive',
    message: expect.stringContaining('not JSON'),
  });
});

test('the fallback series of "or vector(0)" is not judged beside a real one', async () => {
  const body = prom('vector', [
    { metric: { app: 'shop' }, value: [1, '1'] },
    { metric: {}, value: [1, '0'] },
  ]);
  const metric = { successCondition: 'result[0] > 0.9' };
  expect((await measure(P.prometheus, [{ body }], { metric })).phase).toBe('Successful');
});

test('result[0] in CloudWatch is the first query, whatever the others hold', async () => {
  const body = { MetricDataResults: [0.01, 500].map((value, id) => ({ Id: `q${id}`, Values: [value] })) };
  const metric = { successCondition: 'all(result[0].Values, {# < 1})' };
  expect((await measure(P.cloudWatch, [{ body }], { metric })).phase).toBe('Successful');
});

test('a condition for one number says how to combine several series', async () => {
  const body = { timeseries: [{ data: [[1, 0]] }, { data: [[1, 9]] }] };
  expect(
    await measure(P.wavefront, [{ body }], { metric: { successCondition: 'result < 1' } }),
  ).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining('2 series: combine them in the query'),
  });
});
