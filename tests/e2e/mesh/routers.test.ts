import { e2e, waitFor } from '../support/index.js';
import { resourceIn } from '../traffic/crds.js';
import { deploy, eventually, example, finish, MESH_CRDS, update, waitForMessage } from './support.js';

const INGRESSES = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };

e2e('the ALB example swaps ping and pong, and hands the Ingress back', async cluster => {
  const objects = example('alb');
  const ingress = objects.at(-1);
  const live = () => cluster.get(INGRESSES, 'web');
  const weights = async () => {
    const action = JSON.parse((await live()).metadata.annotations['alb.ingress.kubernetes.io/actions.web']);
    return Object.fromEntries(
      action.ForwardConfig.TargetGroups.map(group => [group.ServiceName, group.Weight]),
    );
  };
  await deploy(cluster, objects);
  expect(await weights()).toEqual({ 'web-ping': 100, 'web-pong': 0 });
  const canary = await update(cluster);
  expect(await weights()).toEqual({ 'web-ping': 80, 'web-pong': 20 });
  expect((await live()).spec.rules[0].http.paths.map(({ backend }) => backend.service.name)).toEqual([
    'testers',
    'web',
  ]);
  await finish(cluster);
  expect(await weights()).toEqual({ 'web-ping': 0, 'web-pong': 100 });
  expect((await cluster.get('Service', 'web-pong')).spec.selector['rollouts-pod-template-hash']).toBe(canary);
  expect((await live()).spec).toEqual(ingress.spec);

  ingress.spec.rules[0].host = 'web.example.com';
  await cluster.apply(ingress, { force: false });
  await cluster.delete('Rollout', 'web');
  await waitFor(
    'the record to go',
    async () => !(await live()).metadata.annotations['rollouts.argoproj.io/managed-alb-annotations'],
  );
  expect(await weights()).toEqual({ 'web-pong': 100 });
});

e2e('the SMI example keeps a TrafficSplit for as long as it names one', async cluster => {
  const SPLITS = resourceIn(MESH_CRDS, 'TrafficSplit');
  const specs = async () => (await cluster.list(SPLITS)).map(({ spec }) => spec);
  const at = (weight: number) => ({
    service: 'web',
    backends: [
      { service: 'web-canary', weight: String(weight) },
      { service: 'web-stable', weight: String(100 - weight) },
    ],
  });
  await deploy(cluster, example('smi'));
  await update(cluster);
  expect(await specs()).toEqual([at(20)]);
  await cluster.delete(SPLITS, 'web');
  await eventually('it to be made again', specs, [at(20)]);
  await finish(cluster);
  expect(await specs()).toEqual([at(0)]);

  const route = trafficRouting =>
    cluster.patch('Rollout', 'web', { spec: { strategy: { canary: { trafficRouting } } } });
  await cluster.apply({
    apiVersion: SPLITS.apiVersion,
    kind: SPLITS.kind,
    metadata: { name: 'theirs' },
    spec: {},
  });
  await route({ smi: { trafficSplitName: 'theirs' } });
  await waitForMessage(cluster, `TrafficSplit "theirs" exists, and is not this Rollout's`);
  await route(null);
  await eventually('ours to go', specs, [{}]);
});

e2e('the APISIX example weighs its rule, and adds and removes a header route', async cluster => {
  const ROUTES = resourceIn(MESH_CRDS, 'ApisixRoute');
  const objects = example('apisix');
  const route = objects.at(-1);
  await deploy(cluster, objects);
  await update(cluster);
  expect((await cluster.get(ROUTES, 'web')).spec.http[0].backends.map(({ weight }) => weight)).toEqual([
    80, 20,
  ]);
  expect((await cluster.get(ROUTES, 'testers')).spec.http).toEqual([
    {
      name: 'primary',
      priority: 1,
      match: {
        ...route.spec.http[0].match,
        exprs: [{ subject: { scope: 'Header', name: 'x-canary' }, op: 'Equal', value: 'yes' }],
      },
      backends: [{ serviceName: 'web-canary', servicePort: 80, weight: 100 }],
    },
  ]);
  await finish(cluster);
  expect((await cluster.list(ROUTES)).map(({ spec }) => spec)).toEqual([route.spec]);
  route.spec.http[0].match.paths = ['/shop/*'];
  await cluster.apply(route, { force: false });
});
