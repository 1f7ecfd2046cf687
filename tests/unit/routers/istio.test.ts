import { istio } from '../../../src/routers/istio/index.js';
import { hides, within } from '../../../src/routers/istio/matches.js';
import { bench, object, patched } from './router-bench.js';

const API = 'networking.istio.io/v1alpha3';
const to = (host, weight, more = {}) => ({ destination: { host, ...more }, weight });
const PAIR = [to('stable', 100), to('canary', 0)];
const mesh = (http, more = {}, metadata = {}) =>
  bench(
    istio,
    {
      istio: { virtualService: { name: `web.${metadata['namespace'] ?? 'shop'}` } },
      managedRoutes: [{ name: 'added' }],
    },
    [object(API, 'VirtualService', 'web', { http }, metadata)],
    more,
  );

const [exact, prefix, regex] = ['exact', 'prefix', 'regex'].map(key => text => ({ [key]: text }));

test.each([
  [prefix('/shop'), prefix('/shop/cart'), prefix('/shop/cart')],
  [prefix('/shop/cart'), prefix('/shop'), prefix('/shop/cart')],
  [prefix('/shop'), prefix('/api'), 'none'],
  [prefix('/shop'), exact('/shop/1'), exact('/shop/1')],
  [exact('/shop'), prefix('/shop/1'), 'none'],
  [exact('/shop'), exact('/shop/1'), 'none'],
  [prefix('/'), regex('.*[.]png'), regex('.*[.]png')],
  [prefix('/shop'), regex('/shop/(a|b)'), regex('/shop/(a|b)')],
  [prefix('/shop'), regex('/api/[0-9]+'), 'none'],
  [regex('/shop/.*'), prefix('/shop/cart'), prefix('/shop/cart')],
  [regex('/v[12]'), exact('/v2'), exact('/v2')],
  [regex('/v[12]'), exact('/v22'), 'none'],
  [prefix('/shop'), regex('/shop/a|/api'), 'unknown'],
  [prefix('/shops'), regex('/shops?'), 'unknown'],
  [prefix('/shop'), regex('.*[.]png'), 'unknown'],
  [regex('('), exact('/a'), 'unknown'],
])("a route's path %j and a step's %j together are %j", (theirs, ours, both) => {
  expect(within({ match: [{ uri: theirs }] }, [{ uri: ours }])).toEqual({
    match: typeof both === 'string' ? [] : [{ uri: both }],
    isWhole: both !== 'unknown',
  });
});

test('a header that a route and a step both test is tested once, however they write its name', () => {
  const route = { match: [{ headers: { 'x-user': {} } }, { headers: { 'x-user': exact('staff') } }] };
  expect(within(route, [{ headers: { 'X-User': exact('qa') } }]).match).toEqual([
    { headers: { 'x-user': exact('qa') } },
  ]);
});

test("a route that ignores its path's case is narrowed in any case", () => {
  const route = { match: [{ uri: prefix('/Shop'), ignoreUriCase: true }] };
  expect(within(route, [{ uri: prefix('/shop/a') }]).match).toEqual([
    { uri: prefix('/shop/a'), ignoreUriCase: true },
  ]);
});

test('a step that cannot be narrowed to its route is refused by name, and adds no wider route', () => {
  const mirror = { name: 'added', match: [{ path: regex('.*[.]png') }] };
  const router = mesh([{ match: [{ uri: prefix('/shop') }], route: PAIR }], {
    steps: [{ setMirrorRoute: mirror }],
  });
  expect(router.problems).toEqual([
    expect.stringMatching(/"added" and the HTTP route .* no single test says both/),
  ]);
  expect(router.write(0, { managedRoutes: [{ name: 'added', mirror }] })).toEqual([]);
});

test.each([
  [undefined, true],
  [[{ uri: prefix('/sh') }], true],
  [[{ uri: prefix('/shop/admin') }], false],
  [[{ uri: prefix('/'), headers: { 'x-user': exact('staff') } }], false],
  [[{ gateways: ['mesh'] }], false],
])('an earlier route with the match %j hides /shop: %s', (match, isHidden) => {
  expect(hides({ match }, { match: [{ uri: prefix('/shop') }] })).toBe(isHidden);
});

test("a header route to which Argo Rollouts gave a short name, in another namespace's VirtualService, is removed", () => {
  const weighted = {
    route: [to('stable.shop.svc.cluster.local', 100), to('canary.shop.svc.cluster.local', 0)],
  };
  const added = { name: 'added', match: [{ headers: { a: exact('b') } }], route: [to('canary', 100)] };
  expect(patched(mesh([added, weighted], {}, { namespace: 'edge' }).write(0)[0], '/spec/http')).toEqual([
    weighted,
  ]);
});

describe('with subsets', () => {
  const subsets = (ruleHost, host, annotations = {}) => {
    const route = [to(host, 100, { subset: 'stable' }), to(host, 0, { subset: 'canary' })];
    const destinationRule = { name: 'web', stableSubsetName: 'stable', canarySubsetName: 'canary' };
    return bench(istio, { istio: { virtualService: { name: 'web' }, destinationRule } }, [
      object(API, 'VirtualService', 'web', { http: [{ route }] }, { annotations }),
      object(API, 'DestinationRule', 'web', {
        host: ruleHost,
        subsets: [{ name: 'stable' }, { name: 'canary' }],
      }),
    ]);
  };

  test.each([
    ['web', 'web.shop.svc.cluster.local'],
    ['web.shop.svc.example.org', 'web'],
    ['*.shop.svc.cluster.local', 'web'],
    ['web.example.com', 'web.example.com'],
    ['*.example.com', 'web.example.com'],
  ])('a DestinationRule for %s has the subsets of %s', (ruleHost, host) => {
    expect(subsets(ruleHost, host)).toMatchObject({ problems: [], weights: [0] });
  });

  test.each([
    ['web.production.svc.cluster.local', 'web.production.svc.cluster.local', 'is in another namespace'],
    ['web', 'web.production.svc.cluster.local', 'has no route to subset "canary"'],
    ['*', 'web.production.svc.cluster.local', 'has no route to subset "canary"'],
  ])(
    'a DestinationRule for %s and a route to %s are refused, and no weight is written',
    (ruleHost, host, problem) => {
      const router = subsets(ruleHost, host);
      expect(router.problems).toContainEqual(expect.stringContaining(problem));
      expect(router.write(20)).toEqual([]);
    },
  );
});

test("an experiment whose Service has only its containers' ports is reached on the one that stable's leads to", () => {
  const services = [{ metadata: { name: 'stable' }, ports: [{ port: 80, targetPort: 'web' }] }];
  const ports = [
    { name: 'http', port: 9100, targetPort: 9100 },
    { name: 'web', port: 8080, targetPort: 8080 },
  ];
  const extra = [{ serviceName: 'trial', podTemplateHash: 't', weight: 10, ports }];
  const [{ route }] = patched(mesh([{ route: PAIR }], { services }).write(0, { extra })[0], '/spec/http');
  expect(route[2]).toEqual(to('trial', 10, { port: { number: 8080 } }));
});
