/** What takes minutes, or a cluster without the CRD. The rest is in `tests/e2e/dashboard/fleet-stream.test.ts`. */
import * as E from 'fp-ts/lib/Either.js';
import { Connection } from '../../../src/client/connection.js';
import { Rights } from '../../../src/dashboard/common/rights.js';
import { Written } from '../../../src/dashboard/common/stream.js';
import { Fleet } from '../../../src/dashboard/fleet/fleet.js';
import { View } from '../../../src/dashboard/fleet/view.js';

const [SECOND, MINUTE] = [1000, 60_000];
let ending: AbortController;

beforeEach(() => {
  jest.useFakeTimers({ doNotFake: ['queueMicrotask'] });
  // The watches use it, and the fake clock lacks it.
  performance.eventLoopUtilization = () => ({ idle: 0 });
  ending = new AbortController();
});
afterEach(() => {
  ending.abort();
  jest.useRealTimers();
});

const rollout = name => ({
  metadata: { namespace: 'shop', name, uid: name, resourceVersion: '1', generation: 1 },
  spec: {},
  status: { phase: 'Healthy', observedGeneration: '1' },
});
const list = items => E.right({ items, metadata: { resourceVersion: '1' } });

function opened(rollouts) {
  const api = { review: E.right({ status: { allowed: true } }), paths: [] };
  const client = {
    send: async ({ method, path }) => {
      api.paths.push(path);
      return method === 'POST' ? api.review : path.endsWith('/rollouts') ? rollouts : list([]);
    },
    stream: () => new Promise(() => undefined),
  };
  const connection = new Connection(client, 'https://cluster', 'shop', undefined);
  const fleet = new Fleet({ connection, log: { warn: () => undefined }, stopped: ending.signal });
  const view = () => {
    const each = new View(
      fleet,
      { connection, rights: new Rights(connection) },
      () => undefined,
      ending.signal,
    );
    each.next();
    return async ms => {
      await jest.advanceTimersByTimeAsync(ms);
      return each.next().map(event => (event instanceof Written ? JSON.parse(event.pieces.join('')) : event));
    };
  };
  return { api, fleet, view };
}

test.each([
  ['Deployment', false],
  ['StatefulSet', true],
])('with a Rollout that names a %s, whether StatefulSets are watched is %s', async (kind, isWatched) => {
  const spec = { workloadRef: { apiVersion: 'apps/v1', kind, name: 'web' } };
  const { api, view } = opened(list([{ ...rollout('web'), spec }]));
  await view()(SECOND);
  expect(api.paths.some(path => path.endsWith('/statefulsets'))).toBe(isWatched);
});

test('rows stay through ten minutes in which the server will not review a right, then go, and come back with it', async () => {
  const { api, view } = opened(list([rollout('web')]));
  const after = view();
  const whole = {
    type: 'snapshot',
    rows: [expect.objectContaining({ name: 'web' })],
    standing: { access: 'granted', notes: [] },
  };
  expect(await after(SECOND)).toEqual([whole]);
  expect(await after(2 * MINUTE)).toEqual([]);

  api.review = E.left({ code: 0, message: 'connect ECONNREFUSED' });
  expect(await after(9 * MINUTE)).toEqual([
    {
      type: 'standing',
      standing: { access: 'granted', trouble: expect.stringContaining('nothing new'), notes: [] },
    },
  ]);
  expect(await after(2 * MINUTE)).toEqual([
    {
      type: 'snapshot',
      rows: [],
      standing: { access: 'loading', trouble: expect.stringContaining('hidden'), notes: [] },
    },
  ]);
  api.review = E.right({ status: { allowed: true } });
  expect(await after(3 * SECOND)).toEqual([whole]);
});

test('a cluster without the CRD says so, and is not taken for one with no Rollouts', async () => {
  const { view } = opened(E.left({ code: 404, message: 'the server could not find the requested resource' }));
  expect(await view()(SECOND)).toEqual([
    {
      type: 'snapshot',
      rows: [],
      standing: { access: 'loading', trouble: expect.stringContaining('installed'), notes: [] },
    },
  ]);
});

test('a row is written once for all viewers, and nothing is left of them once they have gone', async () => {
  const { fleet, view } = opened(list([rollout('web')]));
  const viewers = [view(), view(), view()];
  const stringify = jest.spyOn(JSON, 'stringify');
  for (const after of viewers) expect((await after(SECOND))[0].rows).toHaveLength(1);
  expect(stringify.mock.calls.filter(([value]) => value.state)).toHaveLength(1);
  stringify.mockRestore();

  ending.abort();
  await jest.advanceTimersByTimeAsync(MINUTE);
  expect([fleet.members.get('shop/web').rows, jest.getTimerCount()]).toEqual([undefined, 0]);
});
