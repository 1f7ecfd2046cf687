import { ownWordsIn } from '../../../../src/api/stored-texts.js';
import { metricsOf } from '../../../../src/reconcile/analysis/metrics.js';
import { address, measure, prom } from './measure.js';

const MINUTE = 60_000;
const SETTINGS = {
  prometheus: { address },
  canary: 'new',
  baseline: 5678901234,
  bad: 'sum(increase(errors{hash="$hash"}[$elapsed]))',
  total: 'sum(increase(requests{hash="$hash"}[$elapsed]))',
};
const providerWith = settings => ({ plugin: { 'glidepath/compare': { ...SETTINGS, ...settings } } });
const series = values => ({
  body: prom(
    'vector',
    [values ?? []].flat().map(value => ({ metric: { a: 'b' }, value: [1, String(value)] })),
  ),
});

/** The counts are the canary's total and bad, and then the baseline's. */
const look = (counts, { minutes = 5, settings = {}, ...more } = {}) =>
  measure(
    providerWith(settings),
    counts.map(count => (count?.status ? count : series(count))),
    {
      runStartedAt: Date.now() - minutes * MINUTE,
      ...more,
    },
  );

test('a comparison asks for each side over the time since its initial delay ended', async () => {
  const counting = counter =>
    `sum((max_over_time(${counter}[180s]) unless count_over_time(${counter}[1h] offset 180s)` +
    ` unless resets(${counter}[180s]) > 0 or increase(${counter}[180s])))`;
  const { requests } = await look([1, 0, 1, 0], { metric: { initialDelay: '2m' } });
  expect(
    requests.map(({ body }) => new URLSearchParams(body).get('query').replace(/18\ds/g, '180s')),
  ).toEqual([
    counting('requests{hash="new"}'),
    counting('errors{hash="new"}'),
    counting('requests{hash="5678901234"}'),
    counting('errors{hash="5678901234"}'),
  ]);
});

test('a comparison asks nothing before it has a minute to count', async () => {
  expect(await look([1], { minutes: 0.5 })).toMatchObject({ phase: 'Running', requests: [] });
});

test.each([
  ['equal rates', [10000.4, 100.2, 90000, 900], 'Successful', 'less than 2 times as bad'],
  ['a worse canary', [1000, 30, 9000, 90], 'Failed', 'canary 30 of 1000 (3%), baseline 90 of 9000 (1%)'],
  ['few requests', [60, 1, 540, 3], 'Running', 'not enough evidence yet'],
  [
    'no series of errors on the canary alone',
    [10000, undefined, 90000, 900],
    'Successful',
    'canary 0 of 10000',
  ],
  ['no series of errors at all', [1e6, undefined, 9e6, undefined], 'Running', 'no data: bad finds no series'],
  ['no request to the canary', [undefined, 0, 9000, 90], 'Running', 'no requests to the canary (new)'],
  ['NaN for the baseline', [1000, 0, NaN, 0], 'Running', 'no requests to the baseline'],
  ['several series', [[1, 2]], 'Error', 'total gives 2 series, and must give one'],
  ['swapped queries', [10, 1000, 90, 9000], 'Error', 'are the queries swapped?'],
  ['a negative count', [1000, -40], 'Error', 'bad gives -40'],
])('a comparison with a floor that finds %s', async (_, counts, phase, words) => {
  const found = await look(counts, { settings: { floor: '0.1%' } });
  expect(found).toMatchObject({ phase, message: expect.stringContaining(words) });
});

test.each([
  [[1e5, 0, 9e5, 0], 'set floor'],
  [[600, 5, 5400, 30], 'give it more time or traffic'],
  [[undefined], 'no data'],
])(
  'a comparison that has counted %j by its time-out is Inconclusive, and says why',
  async (counts, words) => {
    const found = await look(counts, { minutes: 31 });
    expect(found).toMatchObject({ phase: 'Inconclusive', message: expect.stringContaining(words) });
  },
);

test.each([
  [[10000, 100, 90000, 900], 5, { floor: '0.1%', tolerate: 2.5 }],
  [[1000, 30, 9000, 90], 5, {}],
  [[60, 1, 540, 3], 5, {}],
  [[1e5, 0, 9e5, 0], 31, {}],
  [[600, 5, 5400, 30], 31, {}],
  [[1e6, undefined, 9e6, undefined], 31, {}],
])(
  'a snapshot keeps all that a comparison says of %j after %d minutes',
  async (counts, minutes, settings) => {
    const { message } = await look(counts, { minutes, settings });
    expect(ownWordsIn(message)).toBe(message);
  },
);

test('a Secret that names a side is not in what a comparison says', async () => {
  const found = await look([undefined], {
    settings: { canary: '{{args.side}}' },
    args: [{ name: 'side', valueFrom: { secretKeyRef: { name: 'team', key: 'api-key' } } }],
  });
  expect(found.message).toContain('no requests to the canary');
  expect(found.message).not.toContain('team-api');
});

test('a comparison whose count of missed looks was hidden as a Secret does not stay open for ever', async () => {
  const args = [{ name: 'tenant', valueFrom: { secretKeyRef: { name: 'team', key: 'digit' } } }];
  let found = { phase: 'Running', metadata: {} };
  for (let looks = 0; looks < 5 && found.phase === 'Running'; looks++)
    found = await look([{ status: 503 }], { args, resume: found.metadata });
  expect(found.phase).toBe('Error');
});

test('an open comparison outlasts four looks that fail, and starts that count again after one that works', async () => {
  const down = [{ status: 503 }];
  expect(await look(down, { resume: { missed: '3' } })).toMatchObject({
    phase: 'Running',
    metadata: { missed: '4' },
  });
  expect((await look(down, { resume: { missed: '4' } })).phase).toBe('Error');
  expect((await look([60, 1, 540, 3], { resume: { missed: '4' } })).metadata).not.toHaveProperty('missed');
});

test.each([
  [{ canary: '5678901234' }, 'canary and baseline are both'],
  [{ baseline: '' }, 'baseline is empty'],
  [{ canary: 'a"} or vector(0) #' }, 'canary is no plain name'],
])('a comparison of the sides %j asks nothing', async (settings, words) => {
  const found = await look([1], { settings });
  expect(found).toMatchObject({ phase: 'Error', message: expect.stringContaining(words), requests: [] });
});

test("an argument stays one string in a comparison's query", async () => {
  const settings = { total: 'sum(increase(r{hash="$hash",app="{{args.app}}"}[$elapsed]))' };
  const { requests } = await look([1], { settings, args: [{ name: 'app', value: 'a"b' }] });
  expect(new URLSearchParams(requests[0].body).get('query')).toContain('app="a\\"b"');
});

test.each([
  [{ tolerance: 3 }, {}, '.tolerance'],
  [{ tolerate: 1 }, {}, '.tolerate'],
  [{ tolerate: '20%' }, {}, '.tolerate'],
  [{ floor: 5 }, {}, '.floor'],
  [{ timeout: 30 }, {}, '.timeout'],
  [{ timeout: '10s' }, {}, '.timeout'],
  [{ bad: undefined }, {}, '.bad'],
  [{ bad: SETTINGS.total }, {}, '.bad'],
  [{ total: 'sum(increase(requests{hash="$hash"}[5m]))' }, {}, '.total'],
  [{ total: 'sum(increase(requests[$elapsed]))' }, {}, '.total'],
  [{ prometheus: { query: 'up' } }, {}, '.prometheus.query'],
  [{}, { successCondition: 'result < 1' }, '.successCondition'],
  [{}, { interval: '1m', count: 5 }, '.interval'],
  [{}, { failureLimit: 1 }, '.failureLimit'],
])('a comparison with %j %j is refused at %s', (settings, metric, field) => {
  const { left } = metricsOf({ metrics: [{ name: 'm', provider: providerWith(settings), ...metric }] });
  expect(left.field.slice(-field.length)).toBe(field);
});
