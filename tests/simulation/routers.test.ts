import { ROLLOUTS } from '../../src/api/resources.js';
import { at, healthy } from './support/release.js';

const resource = (apiVersion, kind, plural = `${kind.toLowerCase()}s`) => ({ apiVersion, kind, plural });
const INGRESSES = resource('networking.k8s.io/v1', 'Ingress', 'ingresses');
const MAPPINGS = resource('getambassador.io/v2', 'Mapping');
const GATEWAY = 'argoproj-labs/gatewayAPI';
const pathTo = (name, port) => ({ path: '/', backend: { service: { name, port } } });

/** Routers that weigh a list in the user's object. `spec` takes the weights by Service. */
const LISTS = {
  istio: {
    resource: resource('networking.istio.io/v1alpha3', 'VirtualService'),
    routing: name => ({ istio: { virtualService: { name } } }),
    spec: weights => ({
      http: [{ route: weights.map(([host, weight]) => ({ destination: { host }, weight })) }],
    }),
    list: spec => spec.http.at(-1).route,
  },
  gateway: {
    resource: resource('gateway.networking.k8s.io/v1', 'HTTPRoute'),
    routing: httpRoute => ({ plugins: { [GATEWAY]: { httpRoute } } }),
    spec: weights => ({ rules: [{ backendRefs: weights.map(([name, weight]) => ({ name, weight })) }] }),
    list: spec => spec.rules[0].backendRefs,
  },
  traefik: {
    resource: resource('traefik.io/v1alpha1', 'TraefikService'),
    routing: name => ({ traefik: { weightedTraefikServiceName: name } }),
    spec: weights => ({ weighted: { services: weights.map(([name, weight]) => ({ name, weight })) } }),
    list: spec => spec.weighted.services,
  },
  apisix: {
    resource: resource('apisix.apache.org/v2', 'ApisixRoute'),
    routing: name => ({ apisix: { route: { name, rules: ['main'] } } }),
    spec: weights => ({
      http: [{ name: 'main', backends: weights.map(([serviceName, weight]) => ({ serviceName, weight })) }],
    }),
    list: spec => spec.http[0].backends,
  },
};
const ALB = {
  resource: INGRESSES,
  routing: ingress => ({ alb: { ingress, servicePort: 80 } }),
  spec: () => ({ rules: [{ http: { paths: [pathTo('stable', { name: 'use-annotation' })] } }] }),
};
const IDLE = Object.entries({ stable: 100, canary: 0 });

const pausedAt = (...weights) => weights.flatMap(setWeight => [{ setWeight }, { pause: {} }]);
const headerStep = name => ({
  setHeaderRoute: { name, match: [{ headerName: 'X-Canary', headerValue: { exact: 'yes' } }] },
});
const withHeader = name => ({
  trafficRouting: { managedRoutes: [{ name }] },
  steps: [headerStep(name), ...pausedAt(20)],
});

/** A healthy Rollout that routes through `front`. `back` is a spare of the same kind. */
function behind(router, canary, spec = router.spec(IDLE)) {
  const trafficRouting = { ...router.routing('front'), ...canary.trafficRouting };
  const release = healthy(
    { strategy: { canary: { stableService: 'stable', canaryService: 'canary', ...canary, trafficRouting } } },
    { objects: ['front', 'back'].map(name => ({ resource: router.resource, name, spec })) },
  );
  const annotations = { 'glidepath.dev/target-registration-seconds': '0' };
  release.server.update(release.target, { metadata: { annotations } });
  return Object.assign(release, {
    route: (name = 'front') => release.server.get(at(router.resource, name)),
    change: patch => release.edit({ strategy: { canary: patch } }).run(),
    everything: () => JSON.stringify(release.server.list(router.resource)),
  });
}

const expectUntouched = ({ spec, metadata }, original) =>
  expect([spec, { ...metadata.annotations, ...metadata.labels }]).toEqual([original, {}]);

describe.each(Object.entries(LISTS))('%s', (name, router) => {
  const weightsOf = ({ spec }) => router.list(spec).map(({ weight }) => weight);
  const canary = name === 'traefik' ? { steps: pausedAt(20) } : withHeader('testers');

  test.each([
    ['names another', release => release.change({ trafficRouting: router.routing('back') })],
    ['is deleted', release => release.server.delete(release.target)],
  ])('a route is as its user wrote it once a Rollout, mid-update, %s', (_, act) => {
    const release = behind(router, canary);
    release.setImage('web:2').run();
    expect(weightsOf(release.route())).toEqual([80, 20]);
    act(release);
    release.run();
    expectUntouched(release.route(), router.spec(IDLE));
  });

  test('another backend keeps its share, and the numbers are restored afterwards', () => {
    const spec = router.spec(Object.entries({ stable: 1, canary: 0, legacy: 1 }));
    const release = behind(router, { steps: pausedAt(20, 33, 100) }, spec);
    expect(release.sent.filter(({ action }) => action.target?.name === 'front')).toEqual([]);
    release.setImage('web:2').run();
    for (const percent of [20, 33, 100]) {
      const [stable, toCanary, legacy] = weightsOf(release.route());
      expect([release.status.phase, stable + toCanary]).toEqual(['Paused', legacy]);
      expect((100 * toCanary) / legacy).toBe(name === 'istio' ? Math.min(100, 2 * percent) : percent);
      release.promote().run();
    }
    expect(release.status.phase).toBe('Healthy');
    expectUntouched(release.route(), spec);
  });
});

describe.each(Object.entries({ ...LISTS, alb: ALB }).filter(([name]) => name !== 'traefik'))(
  '%s',
  (_, router) => {
    test('a header route goes when its entry is renamed, or removed', () => {
      const release = behind(router, withHeader('testers'));
      release.setImage('web:2').run();
      expect(release.everything()).toContain('testers');
      release.change(withHeader('insiders'));
      expect(release.status.phase).toBe('Paused');
      expect(release.everything()).toContain('insiders');
      expect(release.everything()).not.toContain('testers');

      // The step still names it, so the spec is invalid.
      release
        .change({ trafficRouting: { managedRoutes: null } })
        .abort()
        .run();
      expect(release.everything()).not.toContain('insiders');
      expect(release.route().spec).toEqual(router.spec(IDLE));
    });
  },
);

describe("a user's rule outlives an update", () => {
  const testing = value => [{ name: 'X-Canary', type: 'Exact', value }];
  const toCanary = more => ({ ...more, backendRefs: [{ name: 'canary' }] });
  const root = { type: 'PathPrefix', value: '/' };
  const gateway = LISTS.gateway.spec(IDLE).rules;
  const lookalikes = [
    toCanary({ matches: [{ path: root, headers: testing('staff') }] }),
    toCanary({ matches: [{ path: { ...root, value: '/admin' }, headers: testing('yes') }] }),
    toCanary({ name: 'testers-2' }),
  ];
  const paths = [pathTo('stable', { name: 'use-annotation' }), pathTo('testers', { number: 80 })];

  test.each([
    ['Gateway API, where it resembles a header rule', LISTS.gateway, { rules: [...gateway, ...lookalikes] }],
    [
      'Istio, where managedRoutes lists it',
      LISTS.istio,
      { http: [{ ...LISTS.istio.spec(IDLE).http[0], name: 'testers' }] },
    ],
    ["ALB, where its Service has a header route's name", ALB, { rules: [{ http: { paths } }] }],
  ])('with %s', (_, router, spec) => {
    const release = behind(router, withHeader('testers'), spec);
    expect(release.route().spec).toEqual(spec);
    release.setImage('web:2').run().promote().run();
    expect([release.serving('stable'), release.route().spec]).toEqual(['web:2', spec]);
  });
});

test('an Istio route that leaves the list loses its weight with the others', () => {
  const spec = { http: ['a', 'b'].map(name => ({ ...LISTS.istio.spec(IDLE).http[0], name })) };
  const naming = routes => ({ trafficRouting: { istio: { virtualService: { name: 'front', routes } } } });
  const release = behind(LISTS.istio, { ...naming(['a', 'b']), steps: pausedAt(20) }, spec);
  release.setImage('web:2').run();
  release
    .change(naming(['b']))
    .promote()
    .run();
  expectUntouched(release.route(), spec);
});

test("a Rollout leaves alone another host's subsets of the same names", () => {
  const { resource: routes } = LISTS.istio;
  const route = IDLE.map(([subset, weight]) => ({ destination: { host: 'web', subset }, weight }));
  const subsets = [{ name: 'stable' }, { name: 'canary' }];
  const strategy = name => ({
    canary: {
      steps: pausedAt(50),
      trafficRouting: {
        istio: {
          virtualService: { name: 'web' },
          destinationRule: { name, stableSubsetName: 'stable', canarySubsetName: 'canary' },
        },
      },
    },
  });
  const rules = ['web', 'api'].map(name => ({
    resource: resource(routes.apiVersion, 'DestinationRule'),
    name,
    spec: { host: name, subsets },
  }));
  const release = healthy(
    { strategy: strategy('web') },
    { objects: [{ resource: routes, name: 'web', spec: { http: [{ route }] } }, ...rules] },
  );
  release.server.create(at(ROLLOUTS, 'api'), {
    spec: { ...release.rollout.spec, strategy: strategy('api') },
  });
  release.run().setImage('web:2').run();
  expect(LISTS.istio.list(release.server.get(at(routes, 'web')).spec)[1].weight).toBe(50);
  expect(release.server.get(at(ROLLOUTS, 'api')).status.message).toContain('no route to subset "canary"');
});

test('an ALB action under an earlier prefix loses its weight', () => {
  const release = behind(ALB, { steps: pausedAt(20) });
  release.setImage('web:2').run();
  release.change({ trafficRouting: { alb: { annotationPrefix: 'edge' } } });
  const action = JSON.parse(release.route().metadata.annotations['alb.ingress.kubernetes.io/actions.stable']);
  expect(action.ForwardConfig.TargetGroups).toMatchObject([{ ServiceName: 'stable', Weight: 100 }]);
});

test.each([
  ['nginx', { ...ALB, routing: stableIngress => ({ nginx: { stableIngress } }) }],
  [
    'ambassador',
    {
      resource: MAPPINGS,
      routing: name => ({ ambassador: { mappings: [name] } }),
      spec: () => ({ service: 'stable' }),
    },
  ],
  [
    'smi',
    {
      resource: resource('split.smi-spec.io/v1alpha1', 'TrafficSplit'),
      routing: () => ({ smi: {} }),
      spec: () => ({}),
    },
  ],
])('what was made for %s is deleted when another router takes its place', (field, router) => {
  const release = behind(router, { steps: pausedAt(80) });
  release.setImage('web:2').run();
  expect(release.server.list(router.resource)).toHaveLength(3);
  release.change({ trafficRouting: { [field]: null, ...LISTS.traefik.routing('web') } }).run();
  expect(
    release.server
      .list(router.resource)
      .map(({ metadata }) => metadata.name)
      .sort(),
  ).toEqual(['back', 'front']);
  expect(release.weight).toBe(80);
});
