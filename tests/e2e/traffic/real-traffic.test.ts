import { waitFor, type Cluster } from '../support/index.js';
import { advance, deploy, example, finish, update } from './examples.js';
import { realTraffic } from './rig/index.js';

const e2e = realTraffic();

const ROUTES = [
  { route: 'a TraefikService', name: 'traefik', provider: 'kubernetescrd', plural: 'traefikservices' },
  { route: 'an HTTPRoute', name: 'gateway-api', provider: 'kubernetesgateway', plural: 'httproutes' },
] as const;

/** Terminating pods count: a request can fail for as long as one has yet to stop. */
const onlyPodsOf = (cluster: Cluster, image: string) =>
  waitFor(`only pods of ${image}`, async () =>
    (await cluster.list('Pod')).every(pod => pod.spec.containers[0].image === image),
  );

for (const { route, name, provider, plural } of ROUTES) {
  for (const dynamicStableScale of [false, true]) {
    const title = `no request through ${route} fails, ${dynamicStableScale ? 'with' : 'without'} dynamicStableScale`;
    e2e(title, provider, async (cluster, visitor) => {
      const { all, Rollout, canary } = example(name);
      Rollout.spec.rollbackWindow = { revisions: 5 };
      // With no delays to hide behind, only the order of the writes protects requests.
      const noDelays = { scaleDownDelaySeconds: 0, abortScaleDownDelaySeconds: 1 };
      Object.assign(canary, dynamicStableScale ? { dynamicStableScale } : noDelays);
      await deploy(cluster, all);
      await visitor.start();
      const expectSplit = async (split: Record<string, number>) => {
        await visitor.waitForSplit(split);
        visitor.expectNoFailure();
      };

      // A promotion, with the controller killed just as its write to the route lands.
      await update(cluster, 'web:2');
      await expectSplit({ 'web:1': 80, 'web:2': 20 });
      const killed = new Promise(resolve => {
        cluster.proxy.before({ method: 'PATCH', path: plural }, () => resolve(cluster.controller.kill()));
      });
      await cluster.promote('web');
      await killed;
      cluster.controller.start();
      await cluster.waitForPhase('web', 'Paused', { step: 3 });
      await expectSplit({ 'web:1': 40, 'web:2': 60 });
      await cluster.promote('web');
      await cluster.waitForPhase('web', 'Healthy');
      await expectSplit({ 'web:2': 100 });

      // A third revision overtakes a canary, and is aborted.
      await update(cluster, 'web:3');
      await expectSplit({ 'web:2': 80, 'web:3': 20 });
      await update(cluster, 'web:4');
      await expectSplit({ 'web:2': 80, 'web:4': 20 });
      await advance(cluster, 3);
      await expectSplit({ 'web:2': 40, 'web:4': 60 });
      await cluster.abort('web');
      await expectSplit({ 'web:2': 100 });
      await onlyPodsOf(cluster, 'web:2');

      // A rollback to a revision that has no pods left.
      await cluster.setImage('web', 'web:1');
      await cluster.waitForPhase('web', 'Healthy');
      await onlyPodsOf(cluster, 'web:1');
      await expectSplit({ 'web:1': 100 });
    });
  }

  e2e(
    `requests through ${route} do fail if pods go before the weight does`,
    provider,
    async (cluster, visitor) => {
      await deploy(cluster, example(name).all);
      await visitor.start();
      await update(cluster, 'web:2');
      await visitor.waitForSplit({ 'web:1': 80, 'web:2': 20 });
      visitor.expectNoFailure();

      const [, canary] = await cluster.replicaSets();
      const planted = new Promise(resolve => {
        cluster.proxy.before({ method: 'PATCH', path: plural }, () => {
          const scaled = cluster
            .scale(canary.metadata.name, 0, 'ReplicaSet')
            .then(() => onlyPodsOf(cluster, 'web:1'));
          resolve(scaled);
          return scaled;
        });
      });
      await cluster.abort('web');
      await planted;
      await visitor.waitForSplit({ 'web:1': 100 });
      expect(() => visitor.expectNoFailure()).toThrow(/requests failed/);
    },
  );
}

e2e(
  'every request that fits a header route reaches the canary at weight 0',
  'kubernetesgateway',
  async (cluster, visitor) => {
    const { all, canary } = example('gateway-api');
    canary.trafficRouting.managedRoutes = [{ name: 'testers' }];
    canary.steps = [
      { setCanaryScale: { replicas: 1 } },
      {
        setHeaderRoute: {
          name: 'testers',
          match: [{ headerName: 'X-Canary', headerValue: { exact: 'yes' } }],
        },
      },
      { pause: {} },
    ];
    await deploy(cluster, all);
    await visitor.start();
    await update(cluster, 'web:2', 2);

    const asTester = async () => (await visitor.request({ 'X-Canary': 'yes' })).body;
    await waitFor('the header route', async () => (await asTester()) === 'web:2');
    for (let count = 0; count < 50; count++) expect(await asTester()).toBe('web:2');
    await visitor.waitForSplit({ 'web:1': 100 });

    await cluster.abort('web');
    await waitFor('the header route to go', async () => (await asTester()) === 'web:1');
    visitor.expectNoFailure();
  },
);

e2e(
  'an overtaken canary without a preStop sleep outlasts its traffic',
  'kubernetescrd',
  async (cluster, visitor) => {
    const { all, Rollout } = example('traefik');
    delete Rollout.spec.template.spec.containers[0].lifecycle;
    await deploy(cluster, all);
    await visitor.start();
    await update(cluster, 'web:2');
    await visitor.waitForSplit({ 'web:1': 80, 'web:2': 20 });
    await update(cluster, 'web:3');
    await waitFor('the overtaken pod to go', async () => (await cluster.list('Pod')).length === 6);
    await visitor.waitForSplit({ 'web:1': 80, 'web:3': 20 });
    visitor.expectNoFailure();
  },
);

// This provider retries, and is not NGINX, so it shows the split but proves nothing about failures.
e2e("the canary Ingress's annotations split traffic", 'kubernetesingressnginx', async (cluster, visitor) => {
  const { all, canary } = example('nginx');
  canary.trafficRouting.maxTrafficWeight = 1000;
  canary.steps = [{ setWeight: 200 }, { pause: {} }, { setWeight: 600 }, { pause: {} }];
  await deploy(cluster, all);
  await visitor.start();
  await update(cluster, 'web:2');
  await visitor.waitForSplit({ 'web:1': 80, 'web:2': 20 });
  for (let count = 0; count < 10; count++) {
    expect((await visitor.request({ 'X-Canary': 'always' })).body).toBe('web:2');
  }
  await advance(cluster, 3);
  await visitor.waitForSplit({ 'web:1': 40, 'web:2': 60 });
  await finish(cluster);
  await visitor.waitForSplit({ 'web:2': 100 });
});

e2e(
  'a pod counts the requests that it answers, by status',
  'kubernetescrd',
  async (cluster, visitor, network) => {
    await deploy(cluster, example('traefik').all);
    await visitor.start();
    await update(cluster, 'web:500s');
    await visitor.waitForSplit({ 'web:1': 80, 'web:500s': 20 });
    await visitor.stop();

    const pod = (await cluster.pods()).find(({ spec }) => spec.containers[0].image === 'web:500s');
    const port = await network.expose(8080, pod.status.podIP);
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    const errors = visitor.answers.filter(({ body, status }) => body === 'web:500s' && status === 500);
    expect(metrics).toContain(`http_requests_total{status="500"} ${errors.length}\n`);
    expect(metrics).toContain('http_requests_total{status="200"} 0\n');
  },
);
