import { join } from 'node:path';
import { LEASES } from '../../src/api/kinds/lease.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { scriptedCheck } from './analysis/support.js';
import { Api } from './support/api.js';
import { Controller } from './support/controller.js';
import { canary, e2e, HALF_THEN_PAUSE, isWrite, service, waitFor, workload } from './support/index.js';
import { capping, replicaSetWebhook } from './support/webhook.js';

const INGRESS = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };
const CHECK = { templates: [{ templateName: 'check' }] };

/** A canary behind NGINX, with its Services and its Ingress. */
function routed(name: string, strategy: object, spec = {}) {
  const [stableService, canaryService] = [`${name}-stable`, `${name}-canary`];
  const backend = { service: { name: stableService, port: { number: 80 } } };
  const rules = [
    { host: `${name}.example.com`, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } },
  ];
  const trafficRouting = { nginx: { stableIngress: name } };
  return [
    service(stableService, name),
    service(canaryService, name),
    { apiVersion: INGRESS.apiVersion, kind: 'Ingress', metadata: { name }, spec: { rules } },
    canary({ stableService, canaryService, trafficRouting, ...strategy }, spec, name),
  ];
}

const waitForWeight = (api: Api, name: string, weight: string) =>
  waitFor(`${name} to have weight ${weight}`, async () => {
    const { annotations } = (await api.get(INGRESS, `${name}-${name}-canary`)).metadata;
    return annotations['nginx.ingress.kubernetes.io/canary-weight'] === weight;
  });

// The controller runs every namespace, so it has a cluster to itself.
test.concurrent(
  "while a webhook hangs for 48 Rollouts of one team, another team's failed analyses take their traffic back",
  async () => {
    const sandbox = await startSandbox({ controller: false, podStartDelayMs: 0 });
    const ports = ['--bind-address=127.0.0.1', '--metricsPort=0', '--healthzPort=0'];
    const controller = new Controller(
      ['--kubeconfig', sandbox.kubeconfig, ...ports],
      join(sandbox.dir, 'ours.log'),
    );
    try {
      const [home, noisy, shop] = ['default', 'noisy', 'shop'].map(name => new Api(sandbox.client, name));
      for (const { namespace: name } of [noisy, shop])
        await home.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      controller.env = { POD_NAMESPACE: home.namespace };
      controller.start();

      const check = await scriptedCheck('pass');
      const experiment = {
        templates: [{ name: 'trial', specRef: 'canary' }],
        analyses: [{ name: 'check', templateName: 'check' }],
      };
      await shop.apply([
        check.template,
        ...routed('web', { steps: HALF_THEN_PAUSE, analysis: CHECK }),
        ...routed('cart', { steps: [{ setWeight: 50 }, { experiment }] }),
      ]);
      const names = Array.from({ length: 48 }, (_, index) => `app-${index}`);
      await noisy.apply(
        names.map(name => workload('Rollout', name, { replicas: 0, strategy: { canary: {} } })),
      );
      for (const api of [shop, noisy])
        await waitFor('the first deploys', async () =>
          (await api.list('Rollout')).every(({ status }) => status?.phase === 'Healthy'),
        );
      for (const name of ['web', 'cart']) await shop.setImage(name, 'web:2');
      for (const name of ['web', 'cart']) await waitForWeight(shop, name, '50');
      await waitFor('both analyses to measure', async () => {
        const runs = await shop.list('AnalysisRun');
        return runs.filter(({ status }) => status?.metricResults?.[0].count > 0).length === 2;
      });

      const webhook = await replicaSetWebhook(sandbox.client, noisy.namespace, () => 'hang');
      await Promise.all(names.map(name => noisy.setImage(name, 'web:2')));
      await waitFor('the routine passes to hang', () => webhook.hanging >= 16);
      const promoteFull = { status: { promoteFull: true } };
      await Promise.all(names.map(name => noisy.patch('Rollout', name, promoteFull, 'status')));
      await waitFor('the urgent passes to hang too', () => webhook.hanging >= 32);
      const [lease] = await home.list(LEASES);

      check.verdict = 'fail';
      for (const name of ['web', 'cart']) await waitForWeight(shop, name, '0');
      await waitFor('a renewal of the Lease', async () => {
        const [{ spec }] = await home.list(LEASES);
        return spec.holderIdentity === lease.spec.holderIdentity && spec.renewTime > lease.spec.renewTime;
      });
      expect(webhook).toMatchObject({ hanging: 32, timedOut: 0 });
      await webhook.remove();
    } finally {
      await controller.kill();
      await sandbox.stop();
    }
  },
  300_000,
);

e2e(
  'an abort writes its route ahead of a relabelling that is due, and of one that is under way',
  async cluster => {
    const { proxy, controller } = cluster;
    const isPodWrite = request => isWrite(request) && request.path.includes('/pods/');
    const label = role =>
      cluster.patch('Rollout', 'web', {
        spec: { strategy: { canary: { stableMetadata: { labels: { role } } } } },
      });
    const waitForLabel = role =>
      waitFor(
        'every stable pod to have its label',
        async () => (await cluster.pods(`role=${role}`)).length === 12,
      );
    await cluster.deploy(routed('web', { steps: [{ setWeight: 5 }, { pause: {} }] }, { replicas: 12 }));
    await cluster.update('web', 'web:2', 'Paused');

    await controller.kill();
    await label('first');
    await cluster.abort('web');
    proxy.reset();
    controller.start();
    await waitForLabel('first');
    expect(proxy.writes()[0].path).toMatch(/ingresses\/web-web-canary$/);

    await cluster.retry('web');
    await cluster.waitForPhase('web', 'Paused');
    proxy.reset();
    // The pods are slow until the route is written, so the news of the abort has a dozen chances to arrive.
    const hasten = proxy.delay(isPodWrite, 1000);
    proxy.before(isPodWrite, () => cluster.abort('web'));
    await label('second');
    await waitForWeight(cluster, 'web', '0');
    hasten();
    await waitForLabel('second');
    const writes = proxy.writes();
    expect(writes.findIndex(({ path }) => path.includes('ingresses'))).toBeLessThan(
      writes.findLastIndex(isPodWrite),
    );
  },
);

e2e(
  "a webhook that caps a ReplicaSet's size and stamps each write gets a backoff, and is named in status",
  async cluster => {
    await cluster.deploy(canary());
    const webhook = await replicaSetWebhook(cluster.client, cluster.namespace, capping(3));
    try {
      cluster.proxy.reset();
      await cluster.scale('web', 5);
      await cluster.waitForRollout('web', 'the cause', ({ status }) =>
        /cannot write ReplicaSet "web-\w+": .*spec.replicas is 3 and not 5/.test(status.message),
      );
      const resizes = () => cluster.proxy.matching({ method: 'PATCH', path: 'replicasets' });
      await waitFor('a third try', () => resizes().length >= 3);
      const [first, second, third] = resizes().map(({ at }) => at);
      // A slow machine can only widen these gaps.
      expect(second - first).toBeGreaterThanOrEqual(1000);
      expect(third - second).toBeGreaterThanOrEqual(2000);
      expect(cluster.controller.complaints()).toEqual([
        expect.stringContaining('spec.replicas is 3 and not 5'),
      ]);

      await cluster.scale('web', 1);
      await cluster.waitForPhase('web', 'Healthy');
    } finally {
      await webhook.remove();
    }
  },
);

e2e(
  'a Rollout that is made again behind a silent watch gets one ReplicaSet for the old owner at most',
  async cluster => {
    // Without pods its status never changes, so no refused status write gives the news away.
    const idle = canary({}, { replicas: 0 });
    const { metadata } = await cluster.deploy(idle);
    await cluster.settle();
    cluster.proxy.reset();
    cluster.proxy.holdWatches({ path: 'rollouts' });
    const showDeletion = cluster.proxy.holdWatches({ path: 'replicasets' });
    await cluster.delete('Rollout', 'web');
    await cluster.apply(idle);
    showDeletion();
    await cluster.waitForPhase('web', 'Healthy');
    const creates = cluster.proxy.matching({ method: 'POST', path: 'replicasets' });
    const forOldOwner = creates.filter(({ body }) => body.metadata.ownerReferences[0].uid === metadata.uid);
    expect(forOldOwner.length).toBeLessThanOrEqual(1);
  },
);
