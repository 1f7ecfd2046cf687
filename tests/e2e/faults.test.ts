import {
  blueGreen,
  canary,
  conditionOf,
  e2e,
  HALF_THEN_PAUSE,
  isStatusWrite,
  isWrite,
  template,
  waitFor,
} from './support/index.js';

const TWO_PAUSES = [{ setWeight: 50 }, { pause: {} }, { pause: {} }];

for (const when of ['before', 'after'] as const) {
  e2e(
    `an update is made once when connections break ${when} the server has each kind of write`,
    async cluster => {
      await cluster.deploy(blueGreen({ autoPromotionEnabled: false, scaleDownDelaySeconds: 1 }));
      cluster.proxy.drop({ method: 'POST', path: 'replicasets' }, when);
      for (const path of ['replicasets', 'services/preview', 'services/active', /rollouts\/web$/, '/status'])
        cluster.proxy.drop({ method: 'PATCH', path }, when);
      await cluster.update('web', 'web:2', 'Paused');
      await cluster.promote('web');
      await cluster.waitForPods('web', { 'web:2': 2 });
      const { metadata, status } = await cluster.waitForPhase('web', 'Healthy');
      expect(cluster.proxy.matching(request => Boolean(request.dropped))).toHaveLength(6);
      expect(await cluster.replicaSets()).toHaveLength(2);
      expect([metadata.annotations['rollout.argoproj.io/revision'], status.collisionCount]).toEqual([
        '2',
        undefined,
      ]);
      expect(await cluster.selectedImage('active')).toBe('web:2');
    },
  );
}

e2e('one promote ends one pause, even if the reply to the write that follows is lost', async cluster => {
  await cluster.deploy(canary({ steps: TWO_PAUSES }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.settle();
  cluster.proxy.drop(isStatusWrite, 'after');
  await cluster.promote('web');
  await cluster.waitForPhase('web', 'Paused', { step: 2 });
  await cluster.settle();
  expect((await cluster.rollout('web')).status).toMatchObject({ phase: 'Paused', currentStepIndex: 2 });
});

const outcomes = {
  promote: { phase: 'Paused', currentStepIndex: 2 },
  promoteFull: { phase: 'Healthy', currentStepIndex: 3 },
  abort: { phase: 'Degraded', currentStepIndex: 0, abort: true },
};
for (const [command, outcome] of Object.entries(outcomes)) {
  e2e(`${command} is not overwritten by a status write that was already on its way`, async cluster => {
    await cluster.deploy(canary({ steps: TWO_PAUSES }));
    await cluster.update('web', 'web:2', 'Paused');
    await cluster.settle();
    cluster.proxy.before(isStatusWrite, () => cluster[command]('web'));
    await cluster.scale('web', 4);
    await cluster.waitForPhase('web', outcome.phase, { step: outcome.currentStepIndex });
    await cluster.settle();
    expect((await cluster.rollout('web')).status).toMatchObject(outcome);
    expect(cluster.proxy.refusedWrites().map(({ status }) => status)).toEqual([422]);
    expect(cluster.controller.complaints()).toEqual([]);
  });
}

e2e('a promote that a stale watch hides is neither undone nor applied twice', async cluster => {
  await cluster.deploy(canary({ steps: TWO_PAUSES }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.settle();
  const lift = cluster.proxy.holdWatches({ path: /rollouts$/ });
  await cluster.promote('web');
  const [pod] = await cluster.podNames();
  await cluster.setReady(pod, false);
  await waitFor('a write from the stale status', () => cluster.proxy.refusedWrites().length > 0);
  await cluster.setReady(pod, null);
  await cluster.settle();
  lift();
  await cluster.waitForPhase('web', 'Paused', { step: 2 });
  await cluster.settle();
  expect((await cluster.rollout('web')).status).toMatchObject({ phase: 'Paused', currentStepIndex: 2 });
});

e2e('a stale ReplicaSet watch is not taken for a missed deadline', async cluster => {
  await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }, { progressDeadlineAbort: true }));
  await cluster.settle();
  const lift = cluster.proxy.holdWatches({ path: 'replicasets' });
  await cluster.setImage('web', 'web:2');
  await waitFor(
    'the canary pod',
    async () => (await cluster.replicaSets())[1].status.availableReplicas === 1,
  );
  await cluster.settle();
  cluster.proxy.reset();
  const liveReads = () => cluster.proxy.matching({ method: 'GET', path: 'replicasets/' });
  // A write that is still on its way would be undone by the next backdating, which replaces every condition.
  const answered = () => cluster.proxy.writes().filter(({ status }) => status);
  // The first day may end with progress that status had yet to record, which restarts the clock.
  for (let day = 0; day < 2 && liveReads().length === 0; day++) {
    await cluster.backdate('web');
    await waitFor('a reaction', () => liveReads().length > 0 || answered().length > day);
  }
  expect(liveReads()).not.toEqual([]);
  await cluster.settle();
  lift();
  await cluster.waitForPhase('web', 'Paused', { step: 1 });
  expect(await cluster.eventReasons('web')).not.toContain('RolloutAborted');
});

e2e('changes that a broken watch lost are caught up on', async cluster => {
  await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
  const lift = cluster.proxy.holdWatches();
  await cluster.setImage('web', 'web:2');
  await cluster.scale('web', 4);
  cluster.proxy.cutWatches();
  lift();
  await cluster.waitForPods('web', { 'web:1': 2, 'web:2': 2 });
});

e2e('an update finishes though the controller is killed at every third write', async cluster => {
  await cluster.deploy(canary({ maxUnavailable: 0, steps: [{ setWeight: 50 }] }));
  const fewestReady = await cluster.watchFewestReady();
  let writes = 0;
  const lift = cluster.proxy.before(
    isWrite,
    () => ++writes % 3 === 0 && cluster.controller.restart(),
    Infinity,
  );
  await cluster.setImage('web', 'web:2');
  await cluster.waitForPhase('web', 'Healthy', { timeoutMs: 120_000 });
  lift();
  await cluster.controller.waitForPass('web');
  expect(await cluster.replicaSets()).toHaveLength(2);
  expect(fewestReady()).toBe(2);
});

e2e(
  'a template with <, &, unicode and floats passes the guards, and reaches the pods as written',
  async cluster => {
    const env = [{ name: 'TEXT', value: '<a href="x">&amp; é 世界 🚀 \u2028 \\ / ~1</a>' }];
    const pods = template('web', { env, resources: { requests: { cpu: 0.25, memory: 1.5e9 } } });
    await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }, { template: pods }));
    await cluster.update('web', 'web:2', 'Paused');
    await cluster.settle();
    await cluster.promote('web');
    await cluster.waitForPhase('web', 'Healthy');
    const [{ spec }] = await cluster.pods();
    expect(spec.containers[0]).toMatchObject({
      env,
      resources: { requests: { cpu: '250m', memory: '1500M' } },
    });
    expect(cluster.proxy.refusedWrites()).toEqual([]);
  },
);

e2e('a retry that removes an abort before it is recorded gives a full new deadline', async cluster => {
  await cluster.deploy(canary({ maxUnavailable: 0, steps: TWO_PAUSES }, { progressDeadlineSeconds: 60 }));
  await cluster.setImage('web', 'web:bad');
  await cluster.waitForRollout('web', 'a new pod', ({ status }) => status.replicas === 3);
  await cluster.settle();
  await cluster.controller.kill();
  await cluster.backdate('web');
  await cluster.abort('web');
  // Argo CD's retry removes the field.
  cluster.proxy.before(isStatusWrite, () => cluster.patchStatus('web', { abort: null }));
  const versions = await cluster.history('web');
  const startedAt = Date.now();
  await cluster.controller.start();

  const { status } = await cluster.waitForRollout(
    'web',
    'a new deadline',
    ({ status }) => Date.parse(conditionOf({ status }, 'Progressing').lastUpdateTime) > startedAt - 1000,
  );
  await cluster.settle();
  expect(status.abort).toBeUndefined();
  expect(new Set(versions.map(({ status }) => status.phase))).toEqual(new Set(['Progressing']));
  expect((await cluster.replicaSets('web')).map(({ spec }) => spec.replicas).sort()).toEqual([1, 2]);
});
