// More of what people have met in the field. Restarts and workloadRef have their cases in their own files.
import { POD_HASH_LABEL, REVISION, STABLE_AT_REVISION } from '../../src/api/names.js';
import { PODS } from '../../src/api/resources.js';
import {
  blueGreen,
  canary,
  conditionOf,
  e2e,
  HALF_THEN_PAUSE,
  hpa,
  imageOf,
  service,
  sleep,
  template,
  waitFor,
  workload,
} from './support/index.js';

e2e('a canary paused by spec.paused scales, and stays at its step', async cluster => {
  await cluster.deploy(
    canary({ steps: [{ setWeight: 50 }, { pause: { duration: '1h' } }] }, { replicas: 4 }),
  );
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.patch('Rollout', 'web', { spec: { paused: true } });
  await cluster.scale('web', 8);
  const { status } = await cluster.waitForRollout('web', '8 pods', it => it.status.availableReplicas === 8);
  expect(status).toMatchObject({
    phase: 'Paused',
    message: 'manually paused',
    currentStepIndex: 1,
    replicas: 8,
  });
});

e2e('the spec stays with whoever applies it, so unforced applies succeed', async cluster => {
  const container = { resources: { limits: { cpu: '1000m' } } };
  const apply = async podSpec => {
    const rollout = canary({}, { template: template('web', container, podSpec) });
    await cluster.apply(rollout, { manager: 'gitops', force: false });
    const { metadata, spec } = await cluster.waitForPhase('web', 'Healthy');
    expect(spec).toEqual(rollout.spec);
    const owners = metadata.managedFields.filter(({ fieldsV1 }) => 'f:spec' in fieldsV1);
    expect(owners.map(({ manager }) => manager)).toEqual(['gitops']);
  };
  await apply({ initContainers: [{ name: 'migrate', image: 'migrate:1' }] });
  await apply({});
  expect((await cluster.pods()).map(pod => pod.spec.initContainers)).toEqual([undefined, undefined]);
});

e2e('a scale-down delay longer than the progress deadline is Healthy throughout', async cluster => {
  await cluster.deploy(blueGreen({ scaleDownDelaySeconds: 8 }, { progressDeadlineAbort: true }));
  await cluster.update('web', 'web:2');
  const versions = await cluster.history('web');
  await cluster.patch('Rollout', 'web', { spec: { progressDeadlineSeconds: 1 } });
  await cluster.waitForPods('web', { 'web:2': 2 });
  await cluster.settle();
  expect([...new Set(versions.map(({ status }) => status.phase))]).toEqual(['Healthy']);
});

e2e(
  'replicaProgressThreshold finishes the update, though one of 20 pods never turns ready',
  async cluster => {
    const replicaProgressThreshold = { type: 'Percent', value: 90 };
    await cluster.deploy(canary({ replicaProgressThreshold, steps: [{ setWeight: 50 }] }, { replicas: 20 }));
    const pods = await cluster.history(undefined, PODS);
    await cluster.setImage('web', 'web:bad');
    // No pod of this image turns ready by itself. All but the first are told to.
    const seen = new Set();
    const readyAllButFirst = async () => {
      for (const { metadata } of pods.filter(pod => imageOf(pod) === 'web:bad')) {
        if (seen.has(metadata.name) || seen.add(metadata.name).size === 1) continue;
        await cluster.setReady(metadata.name, true);
      }
    };
    const finished = ({ status }) =>
      status.stableRS === status.currentPodHash &&
      status.replicas === 20 &&
      status.updatedReplicas === 20 &&
      status.availableReplicas === 19;
    await cluster.meanwhile(100, readyAllButFirst, () => cluster.waitForRollout('web', 'finished', finished));
    expect((await cluster.replicaSets()).map(set => set.spec.replicas)).toEqual([0, 20]);
  },
);

const waitUntilReleased = (cluster, name) =>
  waitFor(`Service ${name} to be released`, async () => {
    const { metadata, spec } = await cluster.get('Service', name);
    expect([spec.selector, metadata.annotations ?? {}]).toEqual([{ app: 'web' }, {}]);
    return true;
  });

e2e('a change from blue-green to canary hands the Services back, and replaces no pod', async cluster => {
  await cluster.deploy(blueGreen());
  const pods = await cluster.podNames();
  expect(await cluster.selectedImage('active')).toBe('web:1');
  await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
  await waitUntilReleased(cluster, 'active');
  await waitUntilReleased(cluster, 'preview');
  expect(await cluster.podNames()).toEqual(pods);
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.waitForPods('web', { 'web:1': 1, 'web:2': 1 });
});

e2e('a change from canary to blue-green mid-update keeps live traffic on stable', async cluster => {
  await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.apply(
    blueGreen({ autoPromotionEnabled: false }, { template: template('web', { image: 'web:2' }) }),
  );
  await cluster.waitForRollout('web', 'a preview', ({ status }) => status.message === 'BlueGreenPause');
  await cluster.waitForPods('web', { 'web:1': 2, 'web:2': 2 });
  expect([await cluster.selectedImage('active'), await cluster.selectedImage('preview')]).toEqual([
    'web:1',
    'web:2',
  ]);
});

for (const when of ['runs', 'is down']) {
  e2e(
    `a Rollout deleted while the controller ${when} hands its Services back, and its pods go`,
    async cluster => {
      await cluster.deploy(blueGreen());
      if (when === 'is down') await cluster.controller.kill();
      await cluster.delete('Rollout', 'web');
      // The hard order: the Services are known before the Rollouts are.
      cluster.proxy.delay({ method: 'GET', path: /rollouts$/ }, 1000, 1);
      if (when === 'is down') cluster.controller.start();
      await waitUntilReleased(cluster, 'active');
      await waitUntilReleased(cluster, 'preview');
      await waitFor('the pods to go', async () => (await cluster.pods()).length === 0);
      expect(await cluster.replicaSets()).toEqual([]);
    },
  );
}

e2e('removing replicas from the manifest keeps the 8 pods that an HPA runs', async cluster => {
  await cluster.deploy([hpa('web', 2, 10), canary({}, { replicas: 8 })]);
  const pods = await cluster.podNames();
  const { spec } = await cluster.apply(canary({}, { replicas: undefined }));
  expect(spec.replicas).toBeUndefined();
  await cluster.waitForRollout('web', '8 replicas', it => it.spec.replicas === 8);
  await cluster.settle();
  expect(await cluster.podNames()).toEqual(pods);
  await cluster.apply(canary({}, { replicas: 3 }), { force: false });
  await cluster.waitForPods('web', { 'web:1': 3 });
});

e2e("Argo CD's skip-current-step does not end the pause that follows", async cluster => {
  await cluster.deploy(canary({ steps: [{ pause: {} }, { pause: {} }] }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.patchStatus('web', { currentStepIndex: 1, pauseConditions: null });
  await cluster.waitForRollout('web', 'the second pause', ({ status }) => status.pauseConditions?.length);
  await cluster.settle();
  expect((await cluster.rollout('web')).status).toMatchObject({ phase: 'Paused', currentStepIndex: 1 });
});

e2e('40 old revisions cost no request each', async cluster => {
  await cluster.deploy(
    canary({ stableMetadata: { labels: { role: 'stable' } } }, { revisionHistoryLimit: 50 }),
  );
  await cluster.settle();
  await cluster.controller.kill();
  const [{ metadata }] = await cluster.replicaSets();
  await cluster.patch('ReplicaSet', metadata.name, { metadata: { annotations: { [REVISION]: '41' } } });
  for (let revision = 1; revision <= 40; revision++) {
    const labels = { app: 'web', [POD_HASH_LABEL]: `old${revision}` };
    const pods = { ...template('web', { image: `old:${revision}` }), metadata: { labels } };
    await cluster.apply({
      ...workload('ReplicaSet', 'web', { replicas: 0, selector: { matchLabels: labels }, template: pods }),
      metadata: {
        name: `web-old${revision}`,
        labels,
        annotations: { [REVISION]: String(revision) },
        ownerReferences: metadata.ownerReferences,
      },
    });
  }
  cluster.proxy.reset();
  cluster.controller.start();
  await cluster.update('web', 'web:2');
  await cluster.settle();
  expect(
    cluster.proxy.matching(request => /old\d/.test(request.path + JSON.stringify(request.query))),
  ).toEqual([]);
  expect(cluster.proxy.matching(request => request.method === 'GET' && !request.watch).length).toBeLessThan(
    40,
  );
  expect(await cluster.replicaSets('web')).toHaveLength(42);
});

e2e("a quota that refuses new pods shows in ReplicaFailure, and stable's pods stay", async cluster => {
  await cluster.deploy(canary({ maxUnavailable: 0, steps: HALF_THEN_PAUSE }));
  const pods = await cluster.podNames();
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'small' },
    spec: { hard: { pods: '2' } },
  });
  await waitFor(
    'the quota to count',
    async () => (await cluster.get('ResourceQuota', 'small')).status.used.pods === '2',
  );
  await cluster.setImage('web', 'web:2');
  const refused = await cluster.waitForRollout('web', 'a failure', it => conditionOf(it, 'ReplicaFailure'));
  expect(conditionOf(refused, 'ReplicaFailure').message).toContain('exceeded quota: small');
  expect(await cluster.podNames()).toEqual(pods);
  await cluster.delete('ResourceQuota', 'small');
  expect(conditionOf(await cluster.waitForPhase('web', 'Paused'), 'ReplicaFailure')).toBeUndefined();
});

const midUpdate = canary({ steps: HALF_THEN_PAUSE }, { template: template('web', { image: 'web:2' }) });

async function expectSameUpdate(cluster, { status: { stableRS, currentPodHash } }) {
  const { status } = await cluster.waitForPhase('web', 'Paused', { step: 1 });
  expect(status).toMatchObject({ stableRS, currentPodHash });
  await cluster.waitForPods('web', { 'web:1': 1, 'web:2': 1 });
  expect(await cluster.replicaSets()).toHaveLength(2);
}

e2e(
  'a Rollout made again after an orphaning delete adopts its ReplicaSets, and knows stable',
  async cluster => {
    await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
    const before = await cluster.update('web', 'web:2', 'Paused');
    const pods = await cluster.podNames();
    await cluster.delete('Rollout', 'web', 'Orphan');
    await waitFor('the Rollout to go', async () => (await cluster.list('Rollout')).length === 0);
    await cluster.apply(midUpdate);
    await expectSameUpdate(cluster, before);
    expect(await cluster.podNames()).toEqual(pods);
  },
);

/** What a backup tool restores: no status, uid or owner. */
const backupOf = (kind, { metadata: { name, labels, annotations }, spec }) => ({
  ...workload(kind, name),
  metadata: { name, labels, annotations },
  spec,
});

for (const first of ['Rollout', 'ReplicaSets']) {
  e2e(
    `a restore that brings the ${first} first does not take the unfinished revision for stable`,
    async cluster => {
      await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
      const before = await cluster.update('web', 'web:2', 'Paused');
      const sets = (await cluster.replicaSets()).map(set => backupOf('ReplicaSet', set)).reverse();
      await cluster.delete('Rollout', 'web');
      await waitFor('the ReplicaSets to go', async () => (await cluster.replicaSets()).length === 0);
      const rollout = backupOf('Rollout', before);
      for (const object of first === 'Rollout' ? [rollout, ...sets] : [...sets, rollout]) {
        await cluster.apply(object);
        await cluster.settle(500);
      }
      await expectSameUpdate(cluster, before);
    },
  );
}

e2e('without our marks, a Rollout that lost its status finds stable by the pinned Service', async cluster => {
  const strategy = { autoPromotionEnabled: false };
  await cluster.deploy(blueGreen(strategy));
  const before = await cluster.update('web', 'web:2', 'Paused');
  await cluster.controller.kill();
  await cluster.delete('Rollout', 'web', 'Orphan');
  await waitFor('the Rollout to go', async () => (await cluster.list('Rollout')).length === 0);
  for (const { metadata } of await cluster.replicaSets())
    await cluster.patch('ReplicaSet', metadata.name, {
      metadata: { annotations: { [STABLE_AT_REVISION]: null } },
    });
  await cluster.apply(backupOf('Rollout', before));
  cluster.controller.start();
  expect((await cluster.waitForPhase('web', 'Paused')).status.stableRS).toBe(before.status.stableRS);
  expect(await cluster.selectedImage('active')).toBe('web:1');
});

e2e(
  'an update at 0 replicas does not time out, and wakes at its step with pods on both sides',
  async cluster => {
    const strategy = { canaryService: 'canary', stableService: 'stable', steps: HALF_THEN_PAUSE };
    await cluster.deploy([
      service('canary', 'web'),
      service('stable', 'web'),
      canary(strategy, { replicas: 0, progressDeadlineAbort: true }),
    ]);
    const versions = await cluster.history('web');
    await cluster.patch('Rollout', 'web', { spec: { progressDeadlineSeconds: 1 } });
    await cluster.update('web', 'web:2', 'Paused');
    await sleep(3000);
    await cluster.patch('Rollout', 'web', { spec: { replicas: 4, progressDeadlineSeconds: 600 } });
    await cluster.waitForPods('web', { 'web:1': 2, 'web:2': 2 });
    await cluster.waitForPhase('web', 'Paused', { step: 1 });
    // It was Paused all along, and a Service is first pinned only once its pods are up.
    await waitFor('the stable Service to be pinned', () => cluster.selectedImage('stable'));
    expect(await cluster.selectedImage('stable')).toBe('web:1');
    expect(versions.filter(({ status }) => status.phase === 'Degraded')).toEqual([]);
  },
);
