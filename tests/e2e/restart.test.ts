import { glidepath } from './inspect/support.js';
import { canary, e2e, HALF_THEN_PAUSE, waitFor } from './support/index.js';

const evictions = cluster => cluster.proxy.matching({ method: 'POST', path: '/eviction' });

async function expectReplaced(cluster, pods, restartAt) {
  const restarted = ({ status }) => status.restartedAt === restartAt;
  await cluster.waitForRollout('web', 'restarted', restarted, 90_000);
  expect((await cluster.podNames()).filter(name => pods.includes(name))).toEqual([]);
}

for (const state of ['finished', 'paused']) {
  e2e(`a restart of a ${state} Rollout with maxUnavailable 0 takes one pod at a time`, async cluster => {
    await cluster.deploy(canary({ maxUnavailable: 0, steps: HALF_THEN_PAUSE }));
    if (state === 'paused') {
      await cluster.update('web', 'web:2', 'Paused');
      await cluster.waitForPods('web', { 'web:1': 1, 'web:2': 1 });
    }
    const pods = await cluster.podNames();
    const fewestReady = await cluster.watchFewestReady();
    await expectReplaced(cluster, pods, await cluster.restartPods('web'));
    await cluster.waitForPhase('web', state === 'paused' ? 'Paused' : 'Healthy');
    // Paused, each revision has one pod, which stays until its spare is up.
    expect(fewestReady()).toBe(state === 'paused' ? 2 : 1);
    expect(evictions(cluster)).toHaveLength(2);
  });
}

e2e('a restart never takes a pod that an update with maxUnavailable 0 counts on', async cluster => {
  await cluster.deploy(canary({ maxUnavailable: 0, steps: [{ setWeight: 50 }] }));
  const pods = await cluster.podNames();
  const fewestReady = await cluster.watchFewestReady();
  // The update cannot move before the restart is asked for, and all its pods are younger than that.
  let restartAt;
  cluster.proxy.before(
    { method: 'POST', path: 'replicasets' },
    async () => (restartAt = await cluster.restartPods('web')),
  );
  await cluster.update('web', 'web:2');
  await expectReplaced(cluster, pods, await waitFor('the restart', () => restartAt));
  expect(fewestReady()).toBe(2);
});

e2e('a restart waits for a PodDisruptionBudget', async cluster => {
  await cluster.deploy(canary());
  const pods = await cluster.podNames();
  await cluster.apply({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'web' },
    spec: { minAvailable: 2, selector: { matchLabels: { app: 'web' } } },
  });
  const restartAt = await cluster.restartPods('web');
  await waitFor('a refused eviction', () => evictions(cluster).some(({ status }) => status === 429));
  await cluster.waitForRollout(
    'web',
    'restarting',
    ({ status }) => status.message === 'rollout is restarting',
  );
  expect(await cluster.podNames()).toEqual(pods);

  // A third pod gives the budget room for one eviction at a time.
  const fewestReady = await cluster.watchFewestReady();
  await cluster.scale('web', 3);
  await expectReplaced(cluster, pods, restartAt);
  expect(fewestReady()).toBe(2);
  expect(cluster.proxy.matching({ method: 'DELETE' })).toEqual([]);
});

e2e(
  'a restart of pods under two PodDisruptionBudgets says why it stalls, and goes on once one is gone',
  async cluster => {
    await cluster.deploy(canary());
    const pods = await cluster.podNames();
    for (const name of ['web', 'team']) {
      await cluster.apply({
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name },
        spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
      });
    }
    const restartAt = await cluster.restartPods('web');
    const cause = /^rollout is restarting; cannot evict Pod web-.*more than one PodDisruptionBudget/;
    await cluster.waitForRollout('web', 'the cause', ({ status }) => cause.test(status.message));
    const { out } = await glidepath(cluster, 'explain', 'web');
    expect(out.replace(/\s+/g, ' ')).toContain('PodDisruptionBudgets team and web select the same pods');

    await cluster.delete('PodDisruptionBudget', 'team');
    await expectReplaced(cluster, pods, restartAt);
    expect((await cluster.waitForPhase('web', 'Healthy')).status.message).toBeUndefined();
  },
);
