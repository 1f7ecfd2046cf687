import { LEASES } from '../../../../src/api/kinds/lease.js';
import { ANALYSIS_RUNS, EVENTS, PODS, ROLLOUTS } from '../../../../src/api/resources.js';
import { SERVED } from '../../../../src/dashboard/demo/paths.js';
import { Demo, HOUR, MINUTE } from './support.js';

const WAITING = [
  ...['shop/checkout', 'shop/search', 'catalog/product-api'],
  ...['payments/payment-api', 'payments/fraud-check', 'payments/invoices'],
];

const valuesIn = runs =>
  runs.map(({ metadata, status }) => [
    metadata.name,
    status.metricResults.map(({ measurements }) => measurements.map(({ value }) => JSON.parse(value)[0])),
  ]);

describe('the demo at its first moment', () => {
  let demo;
  beforeAll(() => (demo = new Demo()));
  afterAll(() => demo.stop());

  test('has a Rollout in each kind of state', async () => {
    const { rows } = await demo.first('fleet', ({ rows }) => rows?.length > 1);
    expect(rows.find(({ name }) => name === 'checkout')).toMatchObject({
      step: { number: 4, count: 7 },
      traffic: 40,
    });
    expect(Object.fromEntries(rows.map(({ name, state }) => [name, state.label]))).toEqual({
      ...{ checkout: 'Needs a promote', 'product-api': 'Needs a promote', 'payment-api': 'Aborted' },
      ...{
        'order-queue': 'Needs a promote',
        search: 'Stuck',
        'fraud-check': 'Inconclusive',
        invoices: 'Invalid',
      },
      ...{ recommendations: 'Experimenting', shipping: 'Timed pause', storefront: 'Timed pause' },
      ...{ thumbnails: 'Healthy', cart: 'Healthy', pricing: 'Healthy', inventory: 'Healthy' },
    });
  });

  test('has a StatefulSet, whose row gets its image from that', async () => {
    const isKnown = row => row.name === 'order-queue' && row.images.length > 0;
    const { rows } = await demo.first('fleet', ({ rows }) => rows?.some(isKnown));
    expect(rows.find(isKnown)).toMatchObject({
      images: ['registry.example.com/order-queue:3.12.0'],
      updated: 2,
      pods: { available: 4, desired: 4 },
    });
  });

  test('has a pod whose crash is given as the cause', async () => {
    const { release } = await demo.screen('shop/search');
    expect(release.why.causes.join()).toMatch(/container search keeps crashing \(restarts: 6\).*exit code 1/);
    expect(release.podList.value.map(({ state }) => state.label)).toContain('CrashLoopBackOff');
  });

  test('has days of history, with the names and reasons of its commands', async () => {
    const records = await demo.records('shop/checkout');
    expect(records).toMatchObject([
      { outcome: 'Succeeded', startedAt: '2030-02-23T10:00:00Z' },
      { outcome: 'Aborted', abort: { cause: 'Analysis' } },
      { outcome: 'Succeeded', commands: [{ verb: 'Promote', by: 'release-manager' }] },
      {
        rollbackTo: 1,
        commands: [{ verb: 'Rollback', by: 'on-call', reason: 'Gift cards are charged twice' }],
      },
      { outcome: 'Succeeded' },
      { revision: 6, changeCause: 'Pay with one click' },
    ]);
  });

  test("has events about each kind of object, and counts a pod's repeated one", async () => {
    const about = (kind, more = '') =>
      demo.connection.list(EVENTS, { fieldSelector: `involvedObject.kind=${kind}${more}` });
    for (const kind of ['Rollout', 'AnalysisRun', 'Experiment']) expect(await about(kind)).not.toEqual([]);
    const [crashing] = await about('Pod', ',type!=Normal');
    const pod = await demo.connection.get(PODS, crashing.involvedObject.name, 'shop');
    expect(crashing).toMatchObject({
      reason: 'BackOff',
      count: pod.status.containerStatuses[0].restartCount,
    });
  });

  test('has errors that climb past their threshold in the aborted release', async () => {
    const runs = await demo.connection.list(ANALYSIS_RUNS, { namespace: 'payments' });
    const [, [errors]] = valuesIn(runs).find(([name]) => name.startsWith('payment-api'));
    expect(errors.map(value => value >= 0.01)).toEqual([...Array(6).fill(false), true, true, true]);
  });

  test('has the same values whenever it is started', async () => {
    const values = valuesIn(await demo.connection.list(ANALYSIS_RUNS));
    demo.stop();
    demo = new Demo(Date.parse('2031-07-19T23:41:17.654Z'));
    expect(valuesIn(await demo.connection.list(ANALYSIS_RUNS))).toEqual(values);
  });
});

describe('the demo, left alone,', () => {
  let demo;
  beforeEach(() => (demo = new Demo()));
  afterEach(() => demo.stop());
  const waiting = () => Promise.all(WAITING.map(id => demo.image(id)));

  test('goes on releasing well and badly, while what waits for a person keeps waiting', async () => {
    const before = await waiting();
    await demo.run(20 * MINUTE);
    const outcomes = (await demo.records('shop/storefront')).map(({ outcome }) => outcome);
    expect(outcomes.slice(1, 4)).toEqual(['Succeeded', 'Succeeded', 'Aborted']);
    expect(outcomes.length).toBeGreaterThan(4);
    expect(await waiting()).toEqual(before);
    expect((await demo.rollout('shop/checkout')).status).toMatchObject({
      phase: 'Paused',
      currentStepIndex: 3,
    });
  });

  test('wakes from a long sleep with a live Lease, and neither plays those hours nor blames an update for them', async () => {
    // The second step of storefront has just ended, so its new pods are starting.
    await demo.run(20_000);
    expect((await demo.rollout('shop/storefront')).status.phase).toBe('Progressing');
    await demo.sleep(9 * HOUR);
    const [lease] = await demo.connection.list(LEASES);
    expect(Date.parse(lease.spec.renewTime)).toBe(demo.now);
    expect(await demo.records('shop/storefront')).toHaveLength(2);
    const fieldSelector = 'involvedObject.name=storefront,type=Warning';
    expect(await demo.connection.list(EVENTS, { fieldSelector })).toEqual([]);
    await demo.run(3 * MINUTE);
    expect((await demo.records('shop/storefront'))[1].outcome).toBe('Succeeded');
  });

  test('holds no more objects after a day than after half of one', async () => {
    const count = async () => {
      for (let ms = 0; ms < 12 * HOUR; ms += 10 * MINUTE) await demo.sleep(10 * MINUTE);
      return (await Promise.all(SERVED.map(resource => demo.connection.list(resource)))).flat().length;
    };
    const [atNoon, atNight] = [await count(), await count()];
    expect(atNight).toBeLessThan(Math.min(atNoon * 1.1, 900));
    expect(await demo.records('catalog/thumbnails')).toHaveLength(20);
    expect(await demo.connection.list(ROLLOUTS)).toHaveLength(14);
  });
});
