import { KubeClient } from '../../../src/kube/client.js';
import { LeaseClient, Sightings } from '../../../src/kube/lease.js';
import { RateLimiter } from '../../../src/kube/limiter.js';
import {
  coverageOfPod,
  declaration,
  declaredCoverage,
  leaseNames,
  overlaps,
} from '../../../src/api/kinds/lease.js';
import { leadersOf } from '../../../src/inspect/explain/pending.js';
import { Survey } from '../../../src/operator/election/survey.js';
import { Tenancies } from '../../../src/operator/election/tenancies.js';
import { afterTest, startServer } from '../kube/server.js';

const lease = (spec, annotations?) => ({
  metadata: { namespace: 'argo', name: 'argo-rollouts-controller-lock', annotations },
  spec: { holderIdentity: 'a', leaseDurationSeconds: 15, ...spec },
});

test('a write that waited for the rate limit is not sent once the gate has closed', async () => {
  const { kubeConfig, requests } = await startServer(() => [200]);
  let open = true;
  const client = new KubeClient(kubeConfig, {
    limiter: new RateLimiter(20, 1),
    gate: { isOpen: () => open },
  });
  afterTest(() => client.close());
  await client.send({ method: 'POST', path: '/first' });
  const queued = client.send({ method: 'POST', path: '/queued' });
  open = false;
  expect((await queued).left.message).toBe('this replica is not the leader');
  await client.send({ method: 'GET', path: '/read' });
  expect(requests.map(({ path }) => path)).toEqual(['/first', '/read']);
});

test.each(['1999', '2999'])('a Lease dated %s lives for its duration after we see it change', year => {
  const sightings = new Sightings();
  const [first, renewed] = ['01', '02'].map(day => lease({ renewTime: `${year}-01-${day}T00:00:00Z` }));
  expect(sightings.live([first], 0)).toEqual([first]);
  expect(sightings.live([renewed], 14_000)).toEqual([renewed]);
  expect(sightings.live([renewed], 28_999)).toEqual([renewed]);
  expect(sightings.live([renewed], 29_000)).toEqual([]);
});

test('a released Lease is free at once, and a deleted one only when it would have expired', () => {
  expect(new Sightings().live([lease({ holderIdentity: '' })], 0)).toEqual([]);
  const sightings = new Sightings();
  sightings.live([lease({})], 0);
  expect(sightings.live([], 14_000)).toHaveLength(1);
  expect(sightings.live([], 15_000)).toEqual([]);
});

test.each([
  [[], {}],
  [['--namespaced'], { namespace: 'argo' }],
  [['--namespaced=false', '-n', 'shop'], {}],
  [['--namespace=shop', '--namespaced=true'], { namespace: 'shop' }],
  [['--instance-id=$(ID)'], { instanceId: 'blue' }],
  [['--namespaced', '--namespace=$(UNKNOWN)'], {}],
])('a pod with the arguments %j covers %j', (args, coverage) => {
  const containers = [{ args, env: [{ name: 'ID', value: 'blue' }] }];
  expect(coverageOfPod({ spec: { containers } }, lease({}))).toEqual(coverage);
});

test('controllers overlap only with the same instance id and a namespace in common', () => {
  expect(overlaps({}, { namespace: 'a' })).toBe(true);
  expect(overlaps({ namespace: 'b' }, { namespace: 'a' })).toBe(false);
  expect(overlaps({ instanceId: 'blue' }, {})).toBe(false);
  expect(overlaps({ instanceId: '' }, {})).toBe(true);
});

test('what one holder declared does not speak for the next', () => {
  const annotations = declaration('a', { namespace: 'shop' });
  expect(declaredCoverage(lease({}, annotations))).toMatchObject({ namespace: 'shop' });
  expect(declaredCoverage(lease({ holderIdentity: 'b' }, annotations))).toBeUndefined();
});

test('any instance id gives a valid Lease name', () => {
  expect(leaseNames('v1.2').own).toBe('argo-rollouts-controller-lock-v1.2');
  expect(leaseNames('Team_A').own).toBe('argo-rollouts-controller-lock-team-a');
});

test('a controller that starts together with its API server still looks in other namespaces', async () => {
  let isStarting = true;
  const { kubeConfig } = await startServer(({ path }) =>
    isStarting ? [403] : [200, { items: path.includes('/namespaces/') ? [] : [lease({})] }],
  );
  const client = new KubeClient(kubeConfig);
  afterTest(() => client.close());
  const us = { identity: 'b', leaseNamespace: 'shop', covers: { namespace: 'shop' } };
  const survey = new Survey(new LeaseClient(client, 20_000), us, { info() {} });
  expect(await survey.look()).toMatchObject({ left: { code: 403 } });
  isStarting = false;
  expect(await survey.look()).toMatchObject({ right: { rival: { metadata: { namespace: 'argo' } } } });
});

test('a Glidepath of all namespaces leads beside the controller of one, but Argo Rollouts does not', () => {
  expect(overlaps({ yields: true }, { namespace: 'shop' })).toBe(false);
  expect(overlaps({ namespace: 'shop' }, { yields: true })).toBe(false);
  expect(overlaps({ yields: true }, { yields: true })).toBe(true);
  expect(overlaps({ namespace: 'shop' }, {})).toBe(true);
});

describe("a team's namespace", () => {
  const renewed = (second, spec?) => [
    {
      namespace: 'shop',
      lease: lease({
        acquireTime: new Date(0).toISOString(),
        renewTime: new Date(second * 1000).toISOString(),
        ...spec,
      }),
    },
  ];
  const looking = (tenancies, tenants, at) => (tenancies.note(tenants, at, at), tenancies.namespaces);

  test.each([
    ['is abandoned', renewed(60), 25_000],
    ['is released', renewed(60, { holderIdentity: '', leaseDurationSeconds: 1 }), 11_000],
  ])('is kept for a standby for 10 s after its Lease %s', (_, tenants, endsAt) => {
    const tenancies = new Tenancies();
    expect([0, endsAt - 1, endsAt].map(at => looking(tenancies, tenants, at))).toEqual([
      ['shop'],
      ['shop'],
      [],
    ]);
  });

  test('is kept when its Lease is deleted, as the holder may not know', () => {
    const tenancies = new Tenancies();
    looking(tenancies, renewed(60), 0);
    expect([24_999, 25_000].map(at => looking(tenancies, [], at))).toEqual([['shop'], []]);
  });

  test('is not taken back on a look that began before its time was up', () => {
    const tenancies = new Tenancies();
    looking(tenancies, renewed(60), 0);
    tenancies.note(renewed(60), 24_000, 30_000);
    expect(tenancies.namespaces).toEqual(['shop']);
  });

  test.each([
    ['saw its leader renew', [60, 62], 20_000, true],
    ['saw that too long ago', [60, 62], 25_000, false],
    ['found the Lease, and never saw it change', [60, 60], 16_000, false],
    ['follows one that was still giving notice', [2, 4], 20_000, false],
  ])('passes to a standby without notice only if that is safe: it %s', (_, seconds, now, isKept) => {
    const tenancies = new Tenancies();
    seconds.forEach((second, index) => looking(tenancies, renewed(second), index * 1000));
    expect(tenancies.isKept('shop', 10_000, now)).toBe(isKept);
  });
});

test.each([
  [true, ['team']],
  [false, ['cluster', 'team']],
])("explain holds a team's controller alone to account while it is live: %s", (isLive, leases) => {
  const w = { rollout: { metadata: { namespace: 'shop', labels: {} } } };
  const leaders = [
    { lease: 'cluster', isLive: true, yields: true },
    { lease: 'team', isLive, namespace: 'shop' },
    { lease: 'another team', isLive: true, namespace: 'blog' },
  ];
  expect(leadersOf(w, leaders).map(({ lease }) => lease)).toEqual(leases);
});
