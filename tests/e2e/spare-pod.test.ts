import { PODS } from '../../src/api/resources.js';
import { e2e, isReady, waitFor, type Cluster } from './support/index.js';
import { deploy, example } from './traffic/examples.js';

const SLICES = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', plural: 'endpointslices' };
const readyEndpoints = slice => (slice.endpoints ?? []).filter(({ conditions }) => conditions.ready).length;

/** Deploys the example, and returns a function that gives its Service's fewest ready endpoints since then. */
async function deployWatched(cluster: Cluster, { startSeconds = 0, canary = {} } = {}) {
  const { all, Rollout } = example('restart');
  const [container] = Rollout.spec.template.spec.containers;
  container.lifecycle.preStop.sleep.seconds = 1;
  container.readinessProbe.initialDelaySeconds = startSeconds;
  Rollout.spec.strategy.canary = canary;
  await deploy(cluster, all);
  await waitFor('an endpoint', async () => (await cluster.list('EndpointSlice')).some(readyEndpoints));
  const totals = await cluster.watchTotal(SLICES, readyEndpoints);
  return () => Math.min(...totals());
}

const livePods = async (cluster: Cluster) =>
  (await cluster.list('Pod')).filter(pod => !pod.metadata.deletionTimestamp).map(pod => pod.metadata.name);

async function expectRestarted(cluster: Cluster, restartAt: string) {
  const isDone = ({ status }) => status.restartedAt === restartAt && status.phase === 'Healthy';
  await cluster.waitForRollout('web', 'restarted', isDone, 90_000);
  await cluster.waitForPods('web', { 'web:1': 1 });
  const [{ metadata }] = await cluster.replicaSets('web');
  expect(Object.keys(metadata.annotations)).not.toContain('glidepath.dev/spare-pod');
}

e2e(
  'ten restarts of an only pod each leave a new pod, and the Service always has an endpoint',
  async cluster => {
    const fewestEndpoints = await deployWatched(cluster);
    const fewestReady = await cluster.watchFewestReady();
    const rollouts = await cluster.history('web');
    for (let round = 0; round < 10; round++) {
      const [old] = await livePods(cluster);
      await expectRestarted(cluster, await cluster.restartPods('web'));
      // Not always the spare: if a third pod is ready by the shrink, Kubernetes may keep that one.
      expect(await livePods(cluster)).toEqual([expect.not.stringContaining(old)]);
    }
    expect([fewestEndpoints(), fewestReady()]).toEqual([1, 1]);
    const waiting = rollouts.filter(({ status }) => status.message?.includes('the only pod'));
    expect(new Set(waiting.map(({ status }) => status.replicas))).toEqual(new Set([1]));
    await cluster.settle();
    await cluster.staysQuiet(1000);
  },
);

e2e('a restart of an only pod gets past a PodDisruptionBudget of minAvailable 1', async cluster => {
  const fewestEndpoints = await deployWatched(cluster);
  const [old] = await livePods(cluster);
  await cluster.apply({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'web' },
    spec: { minAvailable: 1, selector: { matchLabels: { app: 'web' } } },
  });
  await expectRestarted(cluster, await cluster.restartPods('web'));
  expect(await livePods(cluster)).not.toContain(old);
  expect(cluster.proxy.matching({ method: 'POST', path: `${old}/eviction` }).at(-1).status).toBe(201);
  expect(fewestEndpoints()).toBe(1);
});

e2e(
  'a quota of one pod leaves the old pod serving and is named, until the restart has room',
  async cluster => {
    const fewestEndpoints = await deployWatched(cluster);
    const [old] = await livePods(cluster);
    const spec = { hard: { pods: '1' } };
    await cluster.apply({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'small' }, spec });
    await waitFor(
      'the quota',
      async () => (await cluster.get('ResourceQuota', 'small')).status?.used?.pods === '1',
    );
    const restartAt = await cluster.restartPods('web');
    const cause =
      /the only pod of revision 1 stays until its replacement is available: .*exceeded quota: small/;
    const { status } = await cluster.waitForRollout('web', 'the cause', it => cause.test(it.status.message));
    expect([status.phase, await livePods(cluster)]).toEqual(['Progressing', [old]]);

    await cluster.delete('ResourceQuota', 'small');
    await expectRestarted(cluster, restartAt);
    expect(await livePods(cluster)).not.toContain(old);
    expect(fewestEndpoints()).toBe(1);
  },
);

e2e(
  'a controller that is killed while the spare starts finishes the restart with that spare',
  async cluster => {
    const fewestEndpoints = await deployWatched(cluster, { startSeconds: 4 });
    const restartAt = await cluster.restartPods('web');
    const spare = await waitFor('the spare', async () =>
      (await cluster.list('Pod')).find(pod => !isReady(pod)),
    );
    await cluster.controller.kill();
    expect(await livePods(cluster)).toHaveLength(2);
    await cluster.controller.start();
    await expectRestarted(cluster, restartAt);
    expect(await livePods(cluster)).toEqual([spare.metadata.name]);
    expect(fewestEndpoints()).toBe(1);
  },
);

e2e('with maxSurge 0, a restart evicts the only pod and starts no spare', async cluster => {
  await deployWatched(cluster, { canary: { maxSurge: 0 } });
  const [old] = await livePods(cluster);
  const live = await cluster.watchTotal(PODS, () => 1);
  await expectRestarted(cluster, await cluster.restartPods('web'));
  expect(await livePods(cluster)).not.toContain(old);
  expect(Math.max(...live())).toBe(1);
});
