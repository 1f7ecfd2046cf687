import { POD_HASH_LABEL, REVISION, REVISION_HISTORY } from '../../src/api/names.js';
import { PODS, REPLICA_SETS } from '../../src/api/resources.js';
import { canary, conditionOf, e2e, HALF_THEN_PAUSE, imageOf, service, waitFor } from './support/index.js';

const withServices = (strategy, spec = {}) => [
  service('canary', 'web'),
  service('stable', 'web'),
  canary({ canaryService: 'canary', stableService: 'stable', ...strategy }, spec),
];
const selected = async cluster => [
  await cluster.selectedImage('stable'),
  await cluster.selectedImage('canary'),
];

e2e('a canary goes through its steps within its budget, and its Services follow', async cluster => {
  const steps = [{ setWeight: 25 }, { pause: {} }, { setWeight: 50 }, { pause: { duration: '2s' } }];
  await cluster.deploy(withServices({ steps, maxSurge: 1, maxUnavailable: 0 }, { replicas: 4 }));
  expect(await selected(cluster)).toEqual(['web:1', 'web:1']);
  const fewestReady = await cluster.watchFewestReady();
  const sizes = await cluster.watchTotal(REPLICA_SETS, set => set.spec.replicas);
  const versions = await cluster.history('web');

  const paused = await cluster.update('web', 'web:2', 'Paused');
  expect(paused.status).toMatchObject({ message: 'CanaryPauseStep', currentStepIndex: 1 });
  await cluster.waitForPods('web', { 'web:1': 3, 'web:2': 1 });
  expect(await selected(cluster)).toEqual(['web:1', 'web:2']);
  await cluster.promote('web');
  const { status } = await cluster.waitForPhase('web', 'Healthy');
  await cluster.settle();

  expect(await selected(cluster)).toEqual(['web:2', 'web:2']);
  expect(status).toMatchObject({ currentStepIndex: 4, stableRS: status.currentPodHash, HPAReplicas: 4 });
  expect([fewestReady(), Math.max(...sizes())]).toEqual([4, 5]);
  const timed = versions.findLast(it => it.status.pauseConditions).status.pauseConditions[0];
  const completed = conditionOf({ status }, 'Completed').lastTransitionTime;
  expect(Date.parse(completed) - Date.parse(timed.startTime)).toBeGreaterThanOrEqual(2000);
  const reasons = await cluster.eventReasons('web');
  expect(reasons.filter(reason => reason === 'RolloutStepCompleted')).toHaveLength(4);
  expect(reasons).toEqual(
    expect.arrayContaining([
      'RolloutUpdated',
      'NewReplicaSetCreated',
      'SwitchService',
      'RolloutPaused',
      'RolloutResumed',
      'RolloutCompleted',
    ]),
  );
  await cluster.staysQuiet(1000);
});

e2e(
  'an aborted canary stays down while it scales, until a retry; a full promote skips the rest',
  async cluster => {
    await cluster.deploy(withServices({ steps: [...HALF_THEN_PAUSE, { pause: {} }] }));
    await cluster.update('web', 'web:2', 'Paused');
    await cluster.abort('web');
    const { status } = await cluster.waitForPhase('web', 'Degraded');
    expect(status.message).toBe('RolloutAborted: Rollout aborted update to revision 2');
    await cluster.scale('web', 4);
    await cluster.waitForPods('web', { 'web:1': 4 });
    expect(await selected(cluster)).toEqual(['web:1', 'web:1']);

    await cluster.retry('web');
    await cluster.waitForPhase('web', 'Paused', { step: 1 });
    await cluster.waitForPods('web', { 'web:1': 2, 'web:2': 2 });
    await cluster.promoteFull('web');
    expect((await cluster.waitForPhase('web', 'Healthy')).status.promoteFull).toBeFalsy();
    await cluster.waitForPods('web', { 'web:2': 4 });
    expect(cluster.proxy.eventReasons().filter(reason => reason === 'RolloutAborted')).toHaveLength(1);
  },
);

e2e('canary pods get the stable metadata at promotion, without being replaced', async cluster => {
  const canaryMetadata = { labels: { role: 'canary' }, annotations: { 'example.com/trial': 'yes' } };
  await cluster.deploy(
    canary({ steps: HALF_THEN_PAUSE, canaryMetadata, stableMetadata: { labels: { role: 'stable' } } }),
  );
  await cluster.update('web', 'web:2', 'Paused');
  const [trial] = await cluster.pods('role=canary');
  expect([imageOf(trial), trial.metadata.annotations]).toEqual(['web:2', canaryMetadata.annotations]);
  expect((await cluster.pods('role=stable')).map(imageOf)).toEqual(['web:1']);
  await cluster.promote('web');
  await cluster.waitForPhase('web', 'Healthy');
  await waitFor('stable labels', async () => (await cluster.pods('role=stable')).length === 2);
  const { metadata } = await cluster.get('Pod', trial.metadata.name);
  expect([metadata.labels.role, metadata.annotations]).toEqual(['stable', undefined]);
});

e2e("anti-affinity keeps a new revision off stable's nodes", async cluster => {
  const antiAffinity = { requiredDuringSchedulingIgnoredDuringExecution: {} };
  await cluster.deploy(canary({ steps: HALF_THEN_PAUSE, antiAffinity }));
  const { status } = await cluster.update('web', 'web:2', 'Paused');
  const [pod] = await cluster.pods(`${POD_HASH_LABEL}=${status.currentPodHash}`);
  expect(pod.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution).toMatchObject([
    {
      labelSelector: {
        matchExpressions: [{ key: POD_HASH_LABEL, operator: 'In', values: [status.stableRS] }],
      },
    },
  ]);
});

e2e('an undo reuses the old ReplicaSet, and skips the steps only within rollbackWindow', async cluster => {
  await cluster.deploy(canary({}, { replicas: 1, rollbackWindow: { revisions: 1 } }));
  await cluster.update('web', 'web:2');
  await cluster.update('web', 'web:3');
  await cluster.patch('Rollout', 'web', { spec: { strategy: { canary: { steps: [{ pause: {} }] } } } });
  await cluster.waitForPhase('web', 'Healthy');

  await cluster.undo('web', 'web:1');
  await cluster.waitForPhase('web', 'Paused', { step: 0 });
  await cluster.undo('web', 'web:2');
  await cluster.waitForPhase('web', 'Healthy');
  await cluster.waitForPods('web', { 'web:2': 1 });
  const sets = await cluster.replicaSets();
  expect(sets.map(imageOf)).toEqual(['web:3', 'web:1', 'web:2']);
  expect(sets[2].metadata.annotations).toMatchObject({ [REVISION]: '5', [REVISION_HISTORY]: '2' });
  expect(await cluster.eventReasons('web')).toContain('SkipSteps');
});

e2e('revisionHistoryLimit removes the oldest revisions', async cluster => {
  await cluster.deploy(canary({}, { replicas: 1, revisionHistoryLimit: 1 }));
  await cluster.update('web', 'web:2');
  await cluster.update('web', 'web:3');
  await waitFor('a revision to go', async () => (await cluster.replicaSets()).length < 3);
  await cluster.settle();
  expect((await cluster.replicaSets()).map(imageOf)).toEqual(['web:2', 'web:3']);
});

e2e('an old pod stays until its replacement has been ready for minReadySeconds', async cluster => {
  await cluster.deploy(canary({ maxUnavailable: 0 }, { replicas: 1, minReadySeconds: 3 }));
  const pods = await cluster.history(undefined, PODS);
  cluster.proxy.reset();
  const [old] = await cluster.replicaSets();
  await cluster.update('web', 'web:2');
  const ready = conditionOf(
    pods.findLast(pod => imageOf(pod) === 'web:2'),
    'Ready',
  );
  const shrink = cluster.proxy
    .writes()
    .find(({ path, body }) => path.endsWith(old.metadata.name) && body.spec?.replicas === 0);
  expect(shrink.at - Date.parse(ready.lastTransitionTime)).toBeGreaterThanOrEqual(3000);
});

async function stall(cluster, spec) {
  await cluster.deploy(canary({ maxUnavailable: 0, steps: HALF_THEN_PAUSE }, spec));
  const stablePods = await cluster.podNames();
  await cluster.patch('Rollout', 'web', { spec: { progressDeadlineSeconds: 3 } });
  await cluster.update('web', 'web:bad', 'Degraded');
  return stablePods;
}

e2e('an update that stalls times out, keeps its pods, and is replaced by a fix', async cluster => {
  const stablePods = await stall(cluster, {});
  const { status } = await cluster.rollout('web');
  expect(status.message).toBe(
    `ProgressDeadlineExceeded: ReplicaSet "web-${status.currentPodHash}" has timed out progressing.`,
  );
  expect(status.abort).toBeFalsy();
  expect((await cluster.replicaSets()).map(set => set.spec.replicas)).toEqual([2, 1]);
  expect(await cluster.podNames(`${POD_HASH_LABEL}=${status.stableRS}`)).toEqual(stablePods);
  await cluster.patch('Rollout', 'web', { spec: { progressDeadlineSeconds: 600 } });
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.waitForPods('web', { 'web:1': 1, 'web:2': 1 });
});

e2e('with progressDeadlineAbort, an update that stalls is aborted once', async cluster => {
  const stablePods = await stall(cluster, { progressDeadlineAbort: true });
  await cluster.waitForPods('web', { 'web:1': 2 });
  await cluster.settle();
  expect((await cluster.rollout('web')).status).toMatchObject({
    abort: true,
    message: expect.stringMatching(/^RolloutAborted: .* timed out/),
  });
  expect(await cluster.podNames()).toEqual(stablePods);
  expect(cluster.proxy.eventReasons().filter(reason => reason === 'RolloutAborted')).toHaveLength(1);
  await cluster.staysQuiet(4000);
});
