import { PODS } from '../../src/api/resources.js';
import { healthy, HOUR, MINUTE, Release, ROUTED, SECOND } from './support/release.js';

const canary = (steps, settings = {}, spec = {}) =>
  healthy({ strategy: { canary: { steps, ...settings } }, ...spec });
const QUARTER = [{ setWeight: 25 }, { pause: {} }];

describe('steps', () => {
  test('a release goes through its weights and pauses, and tells each move once', () => {
    const release = canary([...QUARTER, { setWeight: 50 }, { pause: { duration: '10m' } }]);
    const told = release.reasons.length;
    expect(release.setImage('web:2').run().sizes).toEqual({ 'web:1': 3, 'web:2': 1 });
    expect(release.run(HOUR).status).toMatchObject({ phase: 'Paused', currentStepIndex: 1 });
    expect(release.promote().run(9 * MINUTE).sizes).toEqual({ 'web:1': 2, 'web:2': 2 });
    expect(release.run(2 * MINUTE).sizes).toEqual({ 'web:2': 4 });
    expect(release.status).toMatchObject({ phase: 'Healthy', duration: { completionStatus: 'Promoted' } });
    expect(release.reasons.slice(told).filter(reason => reason !== 'ScalingReplicaSet')).toEqual([
      ...['RolloutUpdated', 'NewReplicaSetCreated', 'RolloutNotCompleted'],
      ...['RolloutStepCompleted', 'RolloutPaused', 'RolloutStepCompleted', 'RolloutResumed'],
      ...['RolloutStepCompleted', 'RolloutPaused', 'RolloutStepCompleted', 'RolloutResumed'],
      'RolloutCompleted',
    ]);
  });

  test('the old pods are told to go before the update is called complete', () => {
    const release = canary([{ setWeight: 50 }], {}, { replicas: 1 })
      .setImage('web:2')
      .run();
    expect(release.reasons.slice(-2)).toEqual(['ScalingReplicaSet', 'RolloutCompleted']);
  });

  test('one promote ends one of two pauses in a row', () => {
    const release = canary([{ pause: {} }, { pause: {} }])
      .setImage('web:2')
      .run();
    expect(release.promote().run().status).toMatchObject({ phase: 'Paused', currentStepIndex: 1 });
  });

  test('a promote given during spec.paused waits for it to end', () => {
    const release = canary(QUARTER).setImage('web:2').run().edit({ paused: true }).run().promote().run();
    expect(release.sizes).toEqual({ 'web:1': 3, 'web:2': 1 });
    expect(release.edit({ paused: false }).run().sizes).toEqual({ 'web:2': 4 });
  });

  test('a first deploy that is paused starts no pod', () => {
    const release = healthy({ paused: true, strategy: { canary: {} } });
    expect(release.sizes).toEqual({});
    expect(release.edit({ paused: false }).run().status.phase).toBe('Healthy');
  });

  test('at a weight of 100 the stable Service follows the pods, and returns after an abort', () => {
    const release = canary([{ setWeight: 100 }, { pause: {} }], { stableService: 'stable' });
    expect(release.setImage('web:2').run().serving('stable')).toBe('web:2');
    expect(release.abort().run().serving('stable')).toBe('web:1');
  });
});

describe('abort', () => {
  test('new steps are no retry', () => {
    const release = canary(QUARTER).setImage('web:2').run().abort().run();
    release.edit({ strategy: { canary: { steps: [{ setWeight: 50 }] } } }).run();
    expect(release.status.phase).toBe('Degraded');
    expect(release.sizes).toEqual({ 'web:1': 4 });
  });

  test('an abort that arrives with a new image stops that image', () => {
    const release = canary(QUARTER).setImage('web:2').abort().run();
    expect(release.status.message).toBe('RolloutAborted: Rollout aborted update to revision 2');
    expect(release.setImage('web:3').run().sizes).toEqual({ 'web:1': 3, 'web:3': 1 });
  });

  test('an abort wins over a full promotion that is under way, and loses to a later one', () => {
    const release = canary(QUARTER).setImage('web:2').run().promoteFull().run(SECOND).abort().run();
    expect(release.sizes).toEqual({ 'web:1': 4 });
    expect(release.promoteFull().run().sizes).toEqual({ 'web:2': 4 });
  });

  test('a rollback within the window can be aborted', () => {
    const release = canary([], {}, { rollbackWindow: { revisions: 1 } })
      .setImage('web:2')
      .run();
    expect(release.setImage('web:1').run(SECOND).abort().run().sizes).toEqual({ 'web:2': 4 });
  });

  test('an abort works while the spec is invalid', () => {
    const release = canary(QUARTER).setImage('web:2').run();
    release.edit({ strategy: { canary: { steps: [{ setWeight: 500 }] } } }).run();
    expect(release.sizes).toEqual({ 'web:1': 3, 'web:2': 1 });
    expect(release.scale(8).run().sizes).toEqual({ 'web:1': 7, 'web:2': 1 });
    expect(release.abort().run().sizes).toEqual({ 'web:1': 8 });
  });
});

describe('the progress deadline', () => {
  const timedOut = release => release.condition('Progressing').reason === 'ProgressDeadlineExceeded';

  test('is not put off by an autoscaler that keeps moving', () => {
    const release = canary(QUARTER).setImage('web:bad');
    for (let minute = 0; minute < 12; minute++) release.scale(4 + minute).run();
    expect(timedOut(release)).toBe(true);
  });

  test('is not put off by pods that flap', () => {
    let started = 0;
    const startUp = pod => (pod.spec.containers[0].image === 'web:2' && started++ === 0 ? Infinity : SECOND);
    const stuck = new Map();
    const release = healthy(
      { strategy: { canary: { steps: [{ setWeight: 50 }] } } },
      {
        startUp: pod =>
          stuck.get(pod.metadata.uid) ?? stuck.set(pod.metadata.uid, startUp(pod)).get(pod.metadata.uid),
      },
    ).setImage('web:2');
    for (let minute = 0; minute < 12; minute++) {
      release.run().killPod(release.server.list(PODS).length - 1);
    }
    expect(timedOut(release)).toBe(true);
  });

  test('is never missed by slow but steady progress', () => {
    const spec = { replicas: 10, progressDeadlineSeconds: 60, progressDeadlineAbort: true };
    const strategy = {
      canary: { maxSurge: 1, maxUnavailable: 0, steps: [{ setWeight: 90 }, { setWeight: 0 }] },
    };
    const release = healthy({ ...spec, strategy }, { startUp: () => 50 * SECOND });
    expect(release.setImage('web:2').run(HOUR).sizes).toEqual({ 'web:2': 10 });
  });

  test('time during which no controller ran is not held against pods that it had yet to ask for', () => {
    const release = canary(QUARTER, {}, { progressDeadlineAbort: true }).setImage('web:2');
    release.cluster.controller.deliver();
    while (release.status.currentPodHash === release.status.stableRS) release.cluster.controller.step();
    release.cluster.now += HOUR;
    release.cluster.restartController();
    expect(release.run().status.phase).toBe('Paused');
  });

  test('a first deploy can time out, but has nothing to abort to', () => {
    const release = new Release({ progressDeadlineAbort: true, strategy: { canary: {} } })
      .setImage('web:bad')
      .run(HOUR);
    expect(timedOut(release)).toBe(true);
    expect(release.sizes).toEqual({ 'web:bad': 4 });
  });

  test('a finished Rollout that loses its pods is never Degraded, and warns once', () => {
    let startUpMs = SECOND;
    const release = healthy(
      { progressDeadlineAbort: true, strategy: { canary: {} } },
      { startUp: () => startUpMs },
    );
    startUpMs = Infinity;
    release.killPod(0).run(HOUR);
    expect(release.reasons).not.toContain('RolloutUnavailable');
    release.killPod(0).run(9 * MINUTE);
    expect(release.reasons).not.toContain('RolloutUnavailable');
    expect(release.run(HOUR).status.phase).toBe('Progressing');
    expect(release.reasons.filter(reason => reason === 'RolloutUnavailable')).toHaveLength(1);
  });
});

test('a new Rollout that is invalid gets one status write', () => {
  const release = healthy({ strategy: {} }).run(HOUR);
  expect(release.sent).toHaveLength(1);
  expect(release.status.conditions.map(({ type }) => type)).toEqual(['InvalidSpec']);
});

test('behind a router, a revision beyond scaleDownDelayRevisionLimit goes at once', () => {
  const release = canary([], { ...ROUTED, scaleDownDelaySeconds: 600, scaleDownDelayRevisionLimit: 1 });
  expect(
    release
      .setImage('web:2')
      .run()
      .setImage('web:3')
      .run(6 * SECOND).sizes,
  ).toEqual({ 'web:2': 4, 'web:3': 4 });
});

describe('an overtaken canary', () => {
  test('gives up its last pod before stable does, though the canary Service selected it', () => {
    const steps = [{ setWeight: 50 }, { setWeight: 33 }, { pause: {} }];
    const release = canary(steps, { canaryService: 'canary' }, { replicas: 2 }).setImage('web:2').run();
    expect(release.sizes).toEqual({ 'web:1': 2, 'web:2': 1 });
    expect(release.sicken('web:3').setImage('web:3').run().sizes).toEqual({ 'web:1': 2, 'web:3': 1 });
  });

  test('with no available pod does not wait out the scale-down delay', () => {
    const release = canary(QUARTER, { ...ROUTED, scaleDownDelaySeconds: 3600 }).sicken('web:2');
    expect(release.setImage('web:2').run().sizes).toEqual({ 'web:1': 4, 'web:2': 1 });
    expect(release.setImage('web:1').run().sizes).toEqual({ 'web:1': 4 });
  });
});
