import * as E from 'fp-ts/lib/Either.js';
import { isTooLarge } from '../../../src/reconcile/analysis/size.js';
import { start } from './play.js';
import { WEB } from './scene.js';

const KIB = 1024;
const metrics = (length, count) =>
  Array.from({ length }, (_, index) => ({ name: `m${index}`, provider: WEB, count, interval: '1s' }));
const passes = value => () => ({ phase: 'Successful', value });
/** As Go writes it. */
const storedSize = value => Buffer.byteLength(JSON.stringify(value).replaceAll('<', '\\u003c'));

test.each([
  ['24 metrics with 8 KB values', 24, 12, 'x'.repeat(8192), 10],
  ['values that the server escapes', 24, 3, '<'.repeat(8192), 10],
  ['values outside ASCII', 40, 2, '😀'.repeat(4096), 10],
  ['a large measurementRetention', 1, 100, 'x'.repeat(8192), 100_000],
  ['300 metrics', 300, 2, 'x'.repeat(8192), 10],
])(
  'a run with %s stays small, and keeps its tallies and latest measurements',
  (_, length, count, value, limit) => {
    const spec = { metrics: metrics(length, count), measurementRetention: [{ metricName: '.*', limit }] };
    const { cluster, finish } = start(spec, passes(value));
    const { phase, metricResults } = finish();

    expect(phase).toBe('Successful');
    expect(metricResults.map(({ successful }) => successful)).toEqual(Array(length).fill(count));
    for (const { measurements } of metricResults) {
      expect(measurements.at(-1).value.slice(0, 100)).toBe(value.slice(0, 100));
      expect(measurements.at(-1).value.isWellFormed()).toBe(true);
    }
    const sizes = cluster.server.history.map(({ object }) => storedSize(object.status ?? {}));
    expect(Math.max(...sizes)).toBeLessThan(520 * KIB);
  },
);

test('a metric with small values keeps its history beside those with large ones', () => {
  const reply = name => passes(name === 'm0' ? '1' : 'x'.repeat(8192))();
  const [small, large] = start({ metrics: metrics(12, 10) }, reply).finish().metricResults;
  expect(small.measurements).toHaveLength(10);
  expect(large.measurements.length).toBeLessThan(10);
  expect(large.measurements.at(-1).value).toHaveLength(8192);
});

test('a run whose status the server refuses for its size ends in Error, with its tallies', () => {
  const { cluster, finish } = start({ metrics: metrics(2, 10) }, passes('x'.repeat(8192)));
  const handle = cluster.server.handle.bind(cluster.server);
  cluster.server.handle = request =>
    storedSize(request) > 100 * KIB
      ? E.left({ code: 500, message: 'etcdserver: request is too large' })
      : handle(request);
  expect(finish()).toMatchObject({
    phase: 'Error',
    message: expect.stringMatching(/^The run is too large to store.*etcdserver/),
    metricResults: [{ successful: 6 }, { successful: 6 }],
  });
});

test.each([
  [413, 'Request entity too large: limit is 3145728', true],
  [500, 'rpc error: code = ResourceExhausted desc = trying to send message larger than max', true],
  [500, 'etcdserver: request timed out', false],
])('a %i that says "%s" is a refusal for size: %s', (code, message, expected) => {
  expect(isTooLarge({ code, message })).toBe(expected);
});
