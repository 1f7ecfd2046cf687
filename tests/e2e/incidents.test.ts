// Five failures that people have had with Argo Rollouts, each with the outcome that they should have had.
import { SCALE_DOWN_DEADLINE } from '../../src/api/names.js';
import { REPLICA_SETS } from '../../src/api/resources.js';
import { blueGreen, canary, conditionOf, e2e, hpa, isStatusWrite, isWrite, sleep } from './support/index.js';

const DEADLINE_SECONDS = 3;
const PAST_THE_DEADLINE_MS = (DEADLINE_SECONDS + 2) * 1000;

/** Only once the update is over, so that a slow machine cannot miss it for a true reason. */
async function shortenDeadline(cluster) {
  await cluster.patch('Rollout', 'web', { spec: { progressDeadlineSeconds: DEADLINE_SECONDS } });
  await cluster.waitForPhase('web', 'Healthy');
}

function expectNoTrouble(cluster, versions) {
  expect(versions.filter(({ status }) => status?.phase === 'Degraded' || status?.abort)).toEqual([]);
  expect(cluster.proxy.refusedWrites()).toEqual([]);
  expect(cluster.controller.complaints()).toEqual([]);
}

const touch = (cluster, kind, name, round) =>
  cluster.patch(kind, name, { metadata: { annotations: { 'example.com/seen': String(round) } } });

e2e('a canary that finished a day ago follows its HPA, with no conflict, timeout or abort', async cluster => {
  const steps = [{ setWeight: 50 }];
  await cluster.deploy([
    hpa('web', 2, 2),
    canary({ steps }, { replicas: undefined, progressDeadlineAbort: true }),
  ]);
  await cluster.update('web', 'web:2');
  await cluster.settle();
  await cluster.backdate('web');
  await cluster.settle();
  cluster.proxy.reset();

  const versions = await cluster.history('web');
  for (const replicas of [5, 3, 6]) {
    await cluster.apply(hpa('web', replicas, replicas));
    // Pods follow a new minimum before the HPA has written it, and its late write would be one more scaling.
    await cluster.waitForRollout('web', 'the HPA to scale it', ({ spec }) => spec.replicas === replicas);
    await cluster.waitForPods('web', { 'web:2': replicas });
  }
  await cluster.waitForPhase('web', 'Healthy');
  await cluster.settle();
  expectNoTrouble(cluster, versions);
  expect(cluster.proxy.eventReasons()).toEqual(Array(3).fill('ScalingReplicaSet'));
  await cluster.staysQuiet(1000);
});

e2e('many updates at once all finish, follow their HPAs and leave no old pod', async cluster => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const each = action => Promise.all(names.map(action));
  const steps = [{ setWeight: 50 }, { pause: { duration: 1 } }];
  await each(name => cluster.deploy([hpa(name, 2, 2), canary({ steps }, { replicas: undefined }, name)]));
  const versions = await cluster.history(undefined);
  await each(name => cluster.setImage(name, 'web:2'));
  await each(name => cluster.apply(hpa(name, 3, 3)));
  await each(name => cluster.waitForPods(name, { 'web:2': 3 }));
  await each(name => cluster.waitForPhase(name, 'Healthy'));
  await cluster.settle();
  expectNoTrouble(cluster, versions);
  expect(cluster.proxy.eventReasons().filter(reason => reason === 'RolloutStepCompleted')).toHaveLength(12);
  await cluster.staysQuiet(1000);
});

e2e('an abort after promotion is cleared by one status write, and nothing else happens', async cluster => {
  const steps = [{ setWeight: 5 }, { pause: {} }];
  await cluster.deploy(canary({ steps }, { replicas: 3, revisionHistoryLimit: 1 }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.promote('web');
  const before = await cluster.waitForPhase('web', 'Healthy');
  await cluster.settle();
  cluster.proxy.reset();
  const logs = cluster.controller.logs();
  const sets = await cluster.history(undefined, REPLICA_SETS);

  await cluster.abort('web');
  const after = await cluster.waitForRollout('web', 'no abort', ({ status }) => !status.abort);
  await cluster.settle();
  await cluster.staysQuiet(1000);
  expect(after.status).toEqual(before.status);
  expect(cluster.proxy.matching(request => !request.watch).map(isStatusWrite)).toEqual([true]);
  expect(sets.map(set => set.metadata.annotations[SCALE_DOWN_DEADLINE])).toEqual([undefined, undefined]);
  expect(cluster.controller.logs().slice(logs.length)).not.toMatch(/RolloutAborted/);
  expect(cluster.controller.complaints()).toEqual([]);
});

const strict = { revisionHistoryLimit: 0, progressDeadlineAbort: true };
const labelled = {
  maxSurge: '25%',
  maxUnavailable: 0,
  canaryMetadata: { labels: { role: 'canary' } },
  stableMetadata: { labels: { role: 'stable' } },
  steps: [{ setWeight: 10 }, { pause: {} }],
};
for (const [strategy, manifests] of Object.entries({
  canary: canary(labelled, strict),
  'blue-green': blueGreen({ autoPromotionEnabled: false, scaleDownDelaySeconds: 1 }, strict),
})) {
  e2e(
    `a finished ${strategy} that loses its pods for longer than the deadline never times out`,
    async cluster => {
      await cluster.deploy(manifests);
      await cluster.update('web', 'web:2', 'Paused');
      await cluster.promote('web');
      await cluster.waitForPods('web', { 'web:2': 2 });
      await cluster.waitForPhase('web', 'Healthy');
      const versions = await cluster.history('web');
      await shortenDeadline(cluster);
      await cluster.settle();
      cluster.proxy.reset();

      const [evicted, unready] = await cluster.podNames();
      await cluster.setReady(unready, false);
      await cluster.evict(evicted);
      await cluster.waitForPhase('web', 'Progressing');
      await sleep(PAST_THE_DEADLINE_MS);
      expect((await cluster.rollout('web')).status).toMatchObject({ phase: 'Progressing' });
      await cluster.setReady(unready, null);
      const healed = await cluster.waitForPhase('web', 'Healthy');
      expect(conditionOf(healed, 'Progressing').reason).toBe('NewReplicaSetAvailable');
      await cluster.settle();
      await cluster.staysQuiet(PAST_THE_DEADLINE_MS);
      expectNoTrouble(cluster, versions);
      expect(cluster.proxy.writes().filter(request => !isStatusWrite(request))).toEqual([]);
      expect(cluster.proxy.eventReasons().filter(reason => reason !== 'RolloutUnavailable')).toEqual([]);
    },
  );
}

e2e('a new Rollout on a slow API turns Healthy with no conflict, while others write to it', async cluster => {
  let writes = 0;
  cluster.proxy.before(isWrite, () => sleep([4000, 1000, 2000, 1000, 3000][writes++ % 5]), Infinity);
  await cluster.apply(canary({ steps: [{ setWeight: 20 }, { pause: {} }] }, { replicas: undefined }));
  const versions = await cluster.history('web');
  await cluster.meanwhile(
    300,
    round => touch(cluster, 'Rollout', 'web', round),
    () => cluster.waitForPhase('web', 'Healthy', { timeoutMs: 90_000 }),
  );
  const { metadata, spec } = await cluster.rollout('web');
  expect(metadata.annotations['rollout.argoproj.io/revision']).toBe('1');
  expect(spec.replicas).toBe(1);
  expect(await cluster.replicaSets()).toHaveLength(1);
  expectNoTrouble(cluster, versions);
});
