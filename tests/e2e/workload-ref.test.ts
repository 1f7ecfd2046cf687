import { canary, e2e, waitFor, workload } from './support/index.js';

const deployment = workload('Deployment', 'web', { replicas: 3 });
const sizeOf = async cluster => (await cluster.get('Deployment', 'web')).spec.replicas;
const drained = cluster => waitFor('an empty Deployment', async () => (await sizeOf(cluster)) === 0);

async function migrate(cluster, scaleDown) {
  await cluster.apply(deployment);
  await waitFor(
    'the Deployment',
    async () => (await cluster.get('Deployment', 'web')).status.availableReplicas === 3,
  );
  const fewestReady = await cluster.watchFewestReady();
  const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', scaleDown };
  await cluster.deploy(
    canary(
      { maxUnavailable: 0 },
      { replicas: 3, selector: deployment.spec.selector, template: undefined, workloadRef },
      'next',
    ),
  );
  return fewestReady;
}

e2e('with scaleDown: never, the Deployment is left alone and its template is followed', async cluster => {
  await migrate(cluster, 'never');
  await cluster.setImage('web', 'web:2', 'Deployment');
  await cluster.waitForPods('next', { 'web:2': 3 });
  const { spec, status } = await cluster.waitForPhase('next', 'Healthy');
  expect([spec.template, status.workloadObservedGeneration]).toEqual([undefined, '2']);
  expect(cluster.proxy.writes().filter(({ path }) => path.includes('deployments'))).toEqual([]);
});

e2e('scaleDown onsuccess empties the Deployment in one go, once every pod of ours is up', async cluster => {
  const fewestReady = await migrate(cluster, 'onsuccess');
  await drained(cluster);
  await cluster.settle();
  expect(fewestReady()).toBe(3);
  const resizes = cluster.proxy
    .writes()
    .filter(({ path }) => path.includes('deployments'))
    .flatMap(({ body }) => body)
    .filter(({ op, path }) => op !== 'test' && path === '/spec/replicas');
  expect(resizes.map(({ value }) => value)).toEqual([0]);
  await cluster.waitForPhase('next', 'Healthy');
  await cluster.staysQuiet(1000);
});

e2e(
  'scaleDown progressively drains the Deployment again after a sync, only as our pods come up',
  async cluster => {
    const fewestReady = await migrate(cluster, 'progressively');
    await drained(cluster);
    await cluster.settle();
    expect(fewestReady()).toBe(3);

    const [sick] = await cluster.podNames('rollouts-pod-template-hash');
    await cluster.setReady(sick, false);
    await cluster.waitForRollout('next', 'a pod short', ({ status }) => status.availableReplicas === 2);
    await cluster.apply(deployment, { force: false });
    await waitFor('the Deployment to cover for that pod', async () => (await sizeOf(cluster)) === 1);
    await cluster.settle();
    expect(await sizeOf(cluster)).toBe(1);

    await cluster.setImage('web', 'web:2', 'Deployment');
    await cluster.waitForPods('next', { 'web:2': 3 });
    await drained(cluster);
  },
);
