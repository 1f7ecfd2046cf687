import { e2e, hpa, service, waitFor, workload } from '../support/index.js';
import { cli, run, throughProxy } from './support.js';

const TARGET = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const isAvailable = async (cluster, replicas) =>
  ((await cluster.get('Deployment', 'web')).status?.availableReplicas ?? 0) === replicas;

async function running(cluster) {
  const scaler = hpa('web', 2, 5);
  await cluster.apply(workload('Deployment', 'web', { replicas: 3 }));
  await cluster.apply(service('web', 'web'));
  await cluster.apply({ ...scaler, spec: { ...scaler.spec, scaleTargetRef: TARGET } });
  await waitFor("the Deployment's pods", () => isAvailable(cluster, 3));
}

e2e(
  'an app is adopted as blue-green in one apply, and handed back, with all its pods ready throughout',
  async cluster => {
    await running(cluster);
    const fewest = await cluster.watchFewestReady();
    const { out, err } = await run(cluster, 'adopt deploy/web --strategy blue-green');
    expect(out).not.toMatch(/uid|managedFields|status:|clusterIP|protocol/);
    await cluster.apply(out);
    await cli(cluster)('status web');
    await waitFor('the drain', () => isAvailable(cluster, 0));
    expect((await run(cluster, 'adopt web')).err).toContain('Rollout web has adopted it already');

    const [keepDeployment, letGo, aimBack] = [...err.matchAll(/ -p '(.*?)'/g)].map(([, patch]) =>
      JSON.parse(patch),
    );
    await cluster.patch('Rollout', 'web', keepDeployment);
    await cluster.patch('Deployment', 'web', {
      spec: { replicas: (await cluster.rollout('web')).spec.replicas },
    });
    await waitFor("the Deployment's pods", () => isAvailable(cluster, 3));
    await cluster.patch('Rollout', 'web', letGo);
    await cli(cluster)('status web');
    expect((await cluster.get('Service', 'web')).spec.selector).toEqual({ app: 'web' });
    expect((await cluster.patch('HorizontalPodAutoscaler', 'web', aimBack)).spec.scaleTargetRef).toEqual(
      TARGET,
    );
    await cluster.delete('Rollout', 'web');
    await waitFor("the Rollout's pods to go", async () => (await cluster.list('Pod')).length === 3);
    expect(fewest()).toBe(3);
  },
);

e2e('adopt only reads, and does not take a list that is refused for an empty one', async cluster => {
  await running(cluster);
  await cluster.controller.kill();
  cluster.proxy.reset();
  const adopt = (flags = '') =>
    run(cluster, `adopt web -n ${cluster.namespace} ${throughProxy(cluster)}${flags}`);
  cluster.proxy.refuse({ method: 'GET', path: 'ingresses' }, 403);
  cluster.proxy.refuse({ method: 'GET', path: 'horizontalpodautoscalers' }, 403);
  expect(await adopt()).toMatchObject({
    code: 1,
    out: '',
    err: expect.stringMatching(/may not list .*ingresses.*--router none/),
  });

  const { code, out, err } = await adopt(' --router none');
  expect([code, err]).toEqual([0, expect.stringContaining('You may not list horizontalpodautoscalers.')]);
  expect(out).not.toContain('replicas:');
  expect(cluster.proxy.writes()).toEqual([]);
});

e2e('a StatefulSet is adopted and handed back, and keeps the very same pods', async cluster => {
  const updateStrategy = { rollingUpdate: { partition: 0 } };
  await cluster.apply(workload('StatefulSet', 'db', { replicas: 2, updateStrategy }));
  const isUp = async () => {
    const { metadata, status } = await cluster.get('StatefulSet', 'db');
    return status.availableReplicas === 2 && status.observedGeneration === metadata.generation;
  };
  await waitFor('its pods', isUp);
  expect((await run(cluster, 'adopt db')).err).toContain('name statefulset/db');
  expect((await run(cluster, 'adopt sts/db')).err).toContain('Its manifest sets');
  await cluster.apply(workload('StatefulSet', 'db', { replicas: 2 }));
  await waitFor('the edit to be seen', isUp);

  const uids = async () => (await cluster.list('Pod')).map(({ metadata }) => metadata.uid);
  const partition = async () =>
    (await cluster.get('StatefulSet', 'db')).spec.updateStrategy.rollingUpdate?.partition ?? 0;
  const before = await uids();
  const { out, err } = await run(cluster, 'adopt sts/db');
  expect(err).toContain('No PodDisruptionBudget');
  await cluster.apply(out);
  await cli(cluster)('status db');
  expect(await partition()).toBe(2 ** 31 - 1);
  await cluster.delete('Rollout', 'db');
  await waitFor('the partition to be given back', async () => (await partition()) === 0);
  expect(await uids()).toEqual(before);
});
