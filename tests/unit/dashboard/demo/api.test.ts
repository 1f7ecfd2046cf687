import { text } from 'node:stream/consumers';
import { ANALYSIS_RUNS, ROLLOUTS, SECRETS } from '../../../../src/api/resources.js';
import { pathOf } from '../../../../src/kube/client.js';
import { Demo, MINUTE } from './support.js';

describe("the demo's API server", () => {
  let demo;
  beforeAll(() => (demo = new Demo()));
  afterAll(() => demo.stop());

  const target = { resource: ROLLOUTS, namespace: 'shop', name: 'cart' };
  const merge = (body, more?, query?) =>
    demo.connection.patch({ target, type: 'merge', body, ...more }, query);
  const names = async selection =>
    (await demo.connection.list(ROLLOUTS, selection)).map(each => each.metadata.name);
  const version = async () =>
    (await demo.connection.send({ method: 'GET', path: pathOf(ROLLOUTS) })).metadata.resourceVersion;

  /** Resolves with a function that ends the watch and gives its events. */
  async function watch(query) {
    const ending = new AbortController();
    const call = { method: 'GET', path: pathOf(ROLLOUTS), query, signal: ending.signal };
    const { right: stream } = await demo.connection.client.stream(call, MINUTE);
    return async () => {
      ending.abort();
      return (await text(stream))
        .split('\n')
        .filter(Boolean)
        .map(line => JSON.parse(line));
    };
  }

  test('lists by namespace, labels and fields', async () => {
    expect(await names({ labelSelector: 'team=discovery' })).toEqual(['search', 'recommendations']);
    expect(await names({ namespace: 'shop', labelSelector: 'team in (discovery)' })).toEqual(['search']);
    expect(await names({ fieldSelector: 'metadata.namespace=fulfilment,metadata.name!=shipping' })).toEqual([
      'order-queue',
      'inventory',
    ]);
  });

  test('says which resources a group has', async () => {
    const { resources } = await demo.connection.send({ method: 'GET', path: '/apis/glidepath.dev/v1' });
    expect(resources).toEqual([{ name: 'releaserecords', kind: 'ReleaseRecord', namespaced: true }]);
  });

  test.each([
    ['a missing object', 404, () => demo.connection.get(SECRETS, 'none')],
    ['an unknown kind', 404, () => demo.connection.list({ apiVersion: 'example.com/v1', plural: 'dials' })],
    ['a bad label selector', 400, () => names({ labelSelector: 'a b' })],
    ['a bad field selector', 400, () => names({ fieldSelector: 'name' })],
    ['a failed test', 422, () => merge([{ op: 'test', path: '/spec/replicas', value: 9 }], { type: 'json' })],
    ['an old version', 409, () => merge({ metadata: { resourceVersion: '1' } })],
    [
      'a deletion',
      405,
      () => demo.connection.send({ method: 'DELETE', path: pathOf(ROLLOUTS, 'shop', 'cart') }),
    ],
  ])('answers %s with %i', (_, code, request) => expect(request()).rejects.toMatchObject({ code }));

  test('keeps the status subresource apart from the rest of a Rollout', async () => {
    const body = { spec: { replicas: 9 }, status: { abort: true } };
    const before = await demo.rollout('shop/cart');
    const [whole, status] = await Promise.all(
      [undefined, 'status'].map(subresource => merge(body, { subresource }, { dryRun: 'All' })),
    );
    expect([whole.spec.replicas, whole.status.abort, whole.metadata.generation]).toEqual([9, undefined, 3]);
    expect([status.spec.replicas, status.status.abort, status.metadata.generation]).toEqual([3, true, 2]);
    expect(await demo.rollout('shop/cart')).toEqual(before);
  });

  test('hands out copies, which a caller may change', async () => {
    (await demo.connection.list(ANALYSIS_RUNS))[0].spec.metrics = [];
    expect((await demo.connection.list(ANALYSIS_RUNS))[0].spec.metrics).not.toEqual([]);
  });

  test('watches from a version, and tells of an object that enters or leaves the selection', async () => {
    const resourceVersion = await version();
    const label = tier => merge({ metadata: { labels: { tier } } });
    await label('gold');
    const end = await watch({ resourceVersion, labelSelector: 'tier', allowWatchBookmarks: 'true' });
    await label('silver');
    await label(null);
    const events = await end();
    expect(events.map(({ type }) => type)).toEqual(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK']);
    expect(events[3].object.metadata.resourceVersion).toBe(await version());
  });

  test('begins a watch without a version with what there is, and ends one from long ago', async () => {
    const fresh = await watch({ fieldSelector: 'metadata.name=cart' });
    expect(await fresh()).toMatchObject([{ type: 'ADDED', object: { metadata: { name: 'cart' } } }]);
    const old = await watch({ resourceVersion: '1' });
    expect(await old()).toMatchObject([{ type: 'ERROR', object: { code: 410 } }]);
  });

  test('ends its watches and answers no more once it is stopped', async () => {
    const call = { method: 'GET', path: pathOf(ROLLOUTS), query: { resourceVersion: await version() } };
    const { right: stream } = await demo.connection.client.stream(call, MINUTE);
    demo.stop();
    expect(await text(stream)).toBe('');
    await expect(names({})).rejects.toMatchObject({ code: 0 });
  });
});
