import { alb } from '../../unit/routers/fixtures/alb.js';
import { gatewayApi } from '../../unit/routers/fixtures/gateway-api.js';
import { istio } from '../../unit/routers/fixtures/istio.js';
import { nginx } from '../../unit/routers/fixtures/nginx.js';
import { INGRESSES, ingressPath, sides, site } from '../../unit/routers/fixtures/site.js';
import { e2e, template, waitFor, workload, type Cluster } from '../support/index.js';
import { GATEWAY_CRDS, install } from '../traffic/crds.js';
import { eventually, MESH_CRDS, pauseAt, waitForMessage } from './support.js';

/** Routes that several apps share, on a real API server. The routers' fixtures say where a request would go. */

const byHost = istio['by host'];
const TESTER = { 'x-user': 'beta' };
const HEADER = {
  setHeaderRoute: { name: 'testers', match: [{ headerName: 'x-user', headerValue: { exact: 'beta' } }] },
};
const MIRROR = { setMirrorRoute: { name: 'shadow', match: [{ method: { exact: 'GET' } }] } };

const manifests = objects =>
  objects.map(({ resource: { apiVersion, kind }, name, metadata, spec }) =>
    JSON.parse(JSON.stringify({ apiVersion, kind, metadata: { name, ...metadata }, spec })),
  );

function app(fixture, name, steps) {
  const managedRoutes = steps
    .flatMap(step => step.setHeaderRoute ?? step.setMirrorRoute ?? [])
    .map(({ name }) => ({ name }));
  const trafficRouting = { ...fixture.routing(name), managedRoutes };
  const canary = { stableService: `${name}-stable`, canaryService: `${name}-canary`, trafficRouting, steps };
  const ports = [{ name: 'http', containerPort: 9100 }, { containerPort: 8080 }];
  const rollout = workload('Rollout', name, {
    replicas: 1,
    template: template(name, { ports }),
    strategy: { canary },
  });
  rollout.metadata.annotations = { 'glidepath.dev/target-registration-seconds': '0' };
  const services = [canary.stableService, canary.canaryService].map(service => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: service },
    spec: { selector: { app: name }, ports: [{ name: 'http', port: 80, targetPort: 8080 }] },
  }));
  return [...services, rollout];
}

async function open(cluster: Cluster, fixture, objects = fixture.objects(site())) {
  await install(cluster, [...MESH_CRDS, ...GATEWAY_CRDS]);
  await cluster.apply(manifests(objects));
  const [{ resource, name }] = objects;
  const request = async (url, headers = {}) => {
    const all = await cluster.list(resource);
    const { pathname: path, searchParams } = new URL(url, 'http://shop.example');
    const query = Object.fromEntries(searchParams);
    return fixture.send(({ kind }) => (kind === resource.kind ? all : []), {
      path,
      query,
      headers,
      method: 'GET',
    });
  };
  return {
    objects,
    request,
    live: () => cluster.get(resource, name),
    /** The weight of each Service that would get some of these requests. */
    send: async (url, headers?) =>
      Object.fromEntries(
        (await request(url, headers)).to
          .filter(({ weight }) => weight)
          .map(({ service, weight }) => [service, weight]),
      ),
  };
}

const all = (names, act) => Promise.all(names.map(act));
const ship = (cluster: Cluster, ...names) =>
  all(names, async name => {
    await cluster.waitForPhase(name, 'Healthy');
    await cluster.update(name, `${name}:2`, 'Paused');
  });

for (const [name, fixture, added] of [
  ['VirtualService', byHost, [HEADER, MIRROR]],
  ['HTTPRoute', gatewayApi, [HEADER]],
  ['ALB Ingress', alb, [HEADER]],
  ['NGINX Ingress', nginx, []],
]) {
  e2e(
    `two Rollouts update at once on one ${name}, take no other app's requests, and hand it back`,
    async cluster => {
      const { objects, send, live } = await open(cluster, fixture);
      await cluster.apply([
        ...app(fixture, 'web', [...added, ...pauseAt(25)]),
        ...app(fixture, 'api', [...added, ...pauseAt(50)]),
      ]);
      await ship(cluster, 'web', 'api');
      expect([await send('/shop'), await send('/api')]).toEqual([
        { 'web-stable': 75, 'web-canary': 25 },
        { 'api-stable': 50, 'api-canary': 50 },
      ]);
      const urls = ['/shop/reports', '/about', ...(added.length > 0 ? ['/shop?old=1', '/cart', '/api'] : [])];
      const reached = await all(urls, async url => Object.keys(await send(url, TESTER)).join());
      expect(reached).toEqual(
        ['reports', 'home', 'archive', 'web-canary', 'api-canary'].slice(0, urls.length),
      );
      await cluster.settle();
      await cluster.staysQuiet(500);

      await Promise.all([cluster.promote('web'), cluster.abort('api')]);
      await cluster.waitForPhase('web', 'Healthy');
      const [written] = manifests(objects);
      await eventually('the route to be handed back', async () => (await live()).spec, written.spec);
      await eventually(
        'the records to go',
        async () => JSON.stringify((await live()).metadata.annotations ?? {}).includes('glidepath.dev'),
        false,
      );
      (written.spec.http ?? written.spec.rules).reverse();
      await waitFor('an apply without force', () => cluster.apply(written, { force: false }));
    },
  );
}

e2e(
  "another backend's weight that is patched mid-update is the one that it has afterwards",
  async cluster => {
    const crowded = weight =>
      site([...sides('web', 80), { service: 'legacy', weight }, { service: 'spare', weight: 5 }]).slice(2, 3);
    const { objects, send, live } = await open(cluster, gatewayApi, gatewayApi.objects(crowded(15)));
    await cluster.apply(app(gatewayApi, 'web', pauseAt(33)));
    await ship(cluster, 'web');
    await cluster.patch(objects[0].resource, 'site', [
      { op: 'replace', path: '/spec/rules/0/backendRefs/2/weight', value: 40 },
    ]);
    await eventually('its share', () => send('/shop'), {
      'web-stable': 268,
      'web-canary': 132,
      legacy: 200,
      spare: 25,
    });
    await cluster.promote('web');
    await eventually(
      'its numbers',
      async () => (await live()).spec,
      manifests(gatewayApi.objects(crowded(40)))[0].spec,
    );
  },
);

e2e(
  "a staging copy whose VirtualService leads to production's Services is refused, and writes nothing",
  async cluster => {
    const { live } = await open(cluster, byHost, byHost.objects(site(sides('web', 100, 'production'))));
    const before = await live();
    await cluster.apply(app(byHost, 'web', pauseAt(90)));
    await waitForMessage(cluster, 'has no destination for Service "web-stable"');
    await cluster.settle();
    expect(await live()).toEqual(before);
  },
);

e2e('an ALB backend with a real port is refused until it uses the action', async cluster => {
  const objects = alb.objects(site());
  alb.bypass(objects);
  await open(cluster, alb, objects);
  await cluster.apply(app(alb, 'web', pauseAt(75)));
  await waitForMessage(cluster, 'by a port other than "use-annotation"');
  await cluster.apply(manifests(alb.objects(site())));
  await cluster.waitForPhase('web', 'Healthy');
});

e2e('an older Ingress that leads to the canary Service is named until it is deleted', async cluster => {
  const rules = [
    { host: 'preview.example', http: { paths: [ingressPath('/', 'Prefix', 'web-canary', { number: 80 })] } },
  ];
  const preview = { resource: INGRESSES, name: 'preview', spec: { ingressClassName: 'nginx', rules } };
  const { send } = await open(cluster, nginx, [...nginx.objects(site()), preview]);
  // Creation times count in whole seconds.
  const { creationTimestamp } = (await cluster.get(INGRESSES, 'preview')).metadata;
  await waitFor('the next second', () => Date.now() >= Date.parse(creationTimestamp) + 1000);
  await cluster.apply(app(nginx, 'web', pauseAt(25)));
  await waitForMessage(cluster, 'Ingress "preview" also leads to Service "web-canary"');
  await cluster.delete(INGRESSES, 'preview');
  await ship(cluster, 'web');
  expect(await send('/shop')).toEqual({ 'web-stable': 75, 'web-canary': 25 });
});

e2e(
  "a weighted experiment is reached on the stable Service's port, and keeps its containers' ports",
  async cluster => {
    const { request } = await open(cluster, byHost);
    const experiment = { duration: '1h', templates: [{ name: 'trial', specRef: 'canary', weight: 20 }] };
    await cluster.apply(app(byHost, 'web', [{ experiment }]));
    await cluster.waitForPhase('web', 'Healthy');
    await cluster.setImage('web', 'web:2');
    const { service, port, weight } = await waitFor(
      'its destination',
      async () => (await request('/shop')).to[2],
    );
    expect([port, weight]).toEqual([80, 20]);
    const { ports } = (await cluster.get('Service', service)).spec;
    expect(ports.map(({ port, targetPort }) => [port, targetPort])).toEqual([
      [80, 8080],
      [9100, 9100],
      [8080, 8080],
    ]);
  },
);
