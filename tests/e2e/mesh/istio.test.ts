import { readFileSync } from 'node:fs';
import { DESTINATION_RULES, VIRTUAL_SERVICES } from '../../../src/api/resources.js';
import { e2e, service, template, waitFor } from '../support/index.js';
import { FaultProxy } from '../support/proxy.js';
import { install } from '../traffic/crds.js';
import {
  deploy,
  eventually,
  example,
  finish,
  istioApp,
  MESH_CRDS,
  sizes,
  split,
  update,
  waitForMessage,
} from './support.js';

e2e('the Istio example splits by subset, and leaves its route as it found it', async cluster => {
  const objects = example('istio');
  const stable = await deploy(cluster, objects);
  const canary = await update(cluster);
  expect(await split(cluster)).toEqual({ weight: 20, stable, canary });
  expect((await cluster.get(VIRTUAL_SERVICES, 'web')).spec.http[0]).toEqual({
    name: 'testers',
    match: [{ headers: { 'x-canary': { exact: 'yes' } } }],
    route: [{ destination: { host: 'web', subset: 'canary' }, weight: 100 }],
  });
  expect((await cluster.rollout('web')).status.canary.weights).toEqual({
    canary: { weight: 20, podTemplateHash: canary },
    stable: { weight: 80, podTemplateHash: stable },
  });
  await finish(cluster);
  expect((await cluster.get(VIRTUAL_SERVICES, 'web')).spec).toEqual(objects[2].spec);
});

for (const end of ['is deleted', 'stops using Istio']) {
  e2e(`the subsets are released when the Rollout ${end}`, async cluster => {
    const app = istioApp();
    await deploy(cluster, app);
    if (end === 'is deleted') await cluster.delete('Rollout', 'web');
    else await cluster.patch('Rollout', 'web', { spec: { strategy: { canary: { trafficRouting: null } } } });
    await waitFor(
      'the claim to go',
      async () => !(await cluster.get(DESTINATION_RULES, 'web')).metadata.annotations,
    );
    expect((await cluster.get(DESTINATION_RULES, 'web')).spec).toEqual(app.rule.spec);
    app.rule.spec.subsets.push({ name: 'other' });
    await cluster.apply(app.rule, { force: false });
  });
}

e2e(
  'a missing or ambiguous route is named, scaling and abort work meanwhile, and it recovers',
  async cluster => {
    const app = istioApp({ abortScaleDownDelaySeconds: 1 });
    const stable = await deploy(cluster, app);
    await update(cluster);
    await cluster.delete(VIRTUAL_SERVICES, 'web');
    await waitForMessage(cluster, 'istio.virtualService.name: VirtualService "web" not found');
    await cluster.scale('web', 10);
    await eventually('the scaling', () => sizes(cluster), [10, 2]);
    await cluster.abort('web');
    await eventually('the abort', () => sizes(cluster), [10, 0]);

    const { http } = app.route.spec;
    await cluster.apply({ ...app.route, spec: { http: [...http, ...http] } });
    await waitForMessage(cluster, 'more than one HTTP route "primary"');
    await cluster.apply(app.route);
    await cluster.retry('web');
    await cluster.waitForPhase('web', 'Paused');
    expect(await split(cluster)).toMatchObject({ weight: 20, stable });
  },
);

e2e('a missing CRD is named, and the Rollout recovers when it is served', async cluster => {
  const serve = cluster.proxy.refuse({ path: 'networking.istio.io' }, 404);
  await install(cluster, MESH_CRDS);
  await cluster.apply(Object.values(istioApp()));
  await waitForMessage(cluster, 'does not serve VirtualService');
  serve();
  await cluster.waitForPhase('web', 'Healthy');
});

e2e('an abort brings traffic back through the subset when the route cannot be written', async cluster => {
  const stable = await deploy(cluster, istioApp({ abortScaleDownDelaySeconds: 1 }));
  await update(cluster);
  const allow = cluster.proxy.refuse({ method: 'PATCH', path: 'virtualservices' }, 403);
  await cluster.scale('web', 10);
  await eventually('the scaling', () => sizes(cluster), [10, 2]);
  await cluster.abort('web');
  await eventually('the abort', () => sizes(cluster), [10, 0]);
  expect(await split(cluster)).toEqual({ weight: 20, stable, canary: stable });
  allow();
  await cluster.scale('web', 5);
  await eventually('the weight', () => split(cluster), { weight: 0, stable, canary: stable });
});

e2e(
  'a Rollout at rest leaves the claim of another that is updating on the same VirtualService',
  async cluster => {
    const { route, ...app } = istioApp();
    const hosts = ['api-stable', 'api-canary'];
    route.spec.http.unshift({
      name: 'api',
      route: hosts.map((host, i) => ({ destination: { host }, weight: i ? 0 : 100 })),
    });
    const trafficRouting = { istio: { virtualService: { name: 'web', routes: ['api'] } } };
    const canary = { stableService: hosts[0], canaryService: hosts[1], trafficRouting };
    const spec = {
      selector: { matchLabels: { app: 'api' } },
      template: template('api'),
      strategy: { canary },
    };
    await deploy(cluster, [
      { ...app.rollout, metadata: { name: 'api' }, spec },
      ...hosts.map(host => service(host, 'api')),
      route,
      ...Object.values(app),
    ]);
    await cluster.waitForPhase('api', 'Healthy');
    const managers = async () =>
      (await cluster.get(VIRTUAL_SERVICES, 'web')).metadata.managedFields.map(({ manager }) => manager);
    await update(cluster);
    await cluster.settle();
    expect(await managers()).toContain('rollouts-controller');
    await finish(cluster);
    expect(await managers()).not.toContain('rollouts-controller');
  },
);

e2e(
  'with a primary-cluster Secret, Istio is reached only there, even while it is broken or down',
  async cluster => {
    // The primary is the same API server behind a second proxy, which tells the two clients apart.
    const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
    const { server, 'certificate-authority-data': ca } = config.clusters[0].cluster;
    const primary = new FaultProxy(server, Buffer.from(ca, 'base64'));
    const path = cluster.path('ServiceAccount', 'glidepath', 'token');
    config.users[0].user = {
      token: (await cluster.send({ method: 'POST', path, body: { spec: {} } })).status.token,
    };
    config.clusters[0].cluster = { server: await primary.listen(), 'insecure-skip-tls-verify': true };
    const metadata = { name: 'primary', labels: { 'istio.argoproj.io/primary-cluster': 'true' } };
    const secret = (text: string) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata,
      data: { east: btoa(text) },
    });
    try {
      await install(cluster, MESH_CRDS);
      await cluster.apply([secret('{}'), ...Object.values(istioApp({ abortScaleDownDelaySeconds: 1 }))]);
      cluster.controller.start();
      await waitForMessage(cluster, 'primary cluster: Secret "primary"');
      await cluster.apply(secret(JSON.stringify(config)));
      await cluster.waitForPhase('web', 'Healthy');
      await update(cluster);
      expect((await split(cluster)).weight).toBe(20);

      const recover = primary.refuse({}, 503);
      await cluster.controller.restart();
      await waitForMessage(cluster, 'primary cluster');
      expect((await cluster.rollout('web')).status.phase).not.toBe('Degraded');
      await cluster.abort('web');
      await cluster.scale('web', 6);
      await eventually('stable to grow', async () => (await sizes(cluster))[0], 6);
      await cluster.settle(300);
      expect(await sizes(cluster)).toEqual([6, 1]);
      recover();
      await eventually('the abort', () => sizes(cluster), [6, 0]);
      expect(cluster.proxy.matching({ path: 'istio.io' })).toEqual([]);
      expect(primary.requests.filter(({ path }) => !path.includes('istio.io'))).toEqual([]);
    } finally {
      primary.close();
    }
  },
  { controller: false },
);

e2e('a step that shrinks the canary ends only once it has', async cluster => {
  const steps = [{ setCanaryScale: { replicas: 3 } }, { setCanaryScale: { replicas: 1 } }, { pause: {} }];
  await deploy(cluster, istioApp({ steps }));
  const history = await cluster.history('web');
  await update(cluster);
  const paused = await waitFor('the pause', () => history.find(({ status }) => status.phase === 'Paused'));
  expect(paused.status.updatedReplicas).toBe(1);
});
