import { ANALYSIS_RUNS } from '../../src/api/resources.js';
import { playSeeds } from './support/batch.js';
import { MOVES } from './support/moves.js';
import { play } from './support/play.js';
import { watchPromises } from './support/promises/watch.js';
import { CHECK, HOUR, ROUTED, SECOND } from './support/release.js';
import { restoreHistoryOf } from './support/restores.js';
import { Scene } from './support/scene.js';

/** Restores of etcd, broken watches and withdrawn rights lose no command, open no gate and blame no Rollout. */

const sceneOf = (strategy, spec?) =>
  new Scene({ spec: { replicas: 4, progressDeadlineSeconds: 60, strategy, ...spec } }, watchPromises).run(
    30 * SECOND,
  );
const make = (scene, ...moves) => moves.forEach(([name, ...args]) => MOVES[name](scene, ...args));
const HALF = [{ setWeight: 50 }, { pause: {} }];
const PREVIEW = {
  blueGreen: { activeService: 'stable', previewService: 'canary', autoPromotionEnabled: false },
};
const atHalf = (canary?, spec?) =>
  sceneOf({ canary: { ...ROUTED, steps: HALF, ...canary } }, spec)
    .setImage('web:2')
    .run(30 * SECOND);

// A seed that fails here can be looked into with `npm run simulation -- --restores --shrink SEED`.
test('random histories with restores, relists and withdrawn rights keep every promise', () => {
  expect(playSeeds(1, 60, restoreHistoryOf).failures).toEqual({});
});

describe('etcd is restored to a paused preview that has since been promoted', () => {
  const orders = [
    ['Service', 'ReplicaSet', 'Rollout'],
    ['Service', 'Rollout', 'ReplicaSet'],
    ['ReplicaSet', 'Service', 'Rollout'],
    ['Rollout', 'Service', 'ReplicaSet'],
  ];
  const cases = orders.flatMap(order =>
    [false, true].flatMap(isBusy => ['break', 'stay silent'].map(others => ({ order, isBusy, others }))),
  );
  test.each(cases)(
    'it stays a preview when lists come as $order, watches $others, and versions have caught up: $isBusy',
    ({ order, isBusy, others }) => {
      const scene = sceneOf(PREVIEW).setImage('web:2').run();
      make(scene, ['snapshot'], ['promote'], ['run', 90]);
      expect(scene.serving('stable')).toBe('web:2');

      make(scene, ['restore', isBusy, others === 'break' ? undefined : order[0]]);
      for (const kind of [...order, 'AnalysisRun', 'Experiment', 'HorizontalPodAutoscaler']) {
        make(scene, ['list', kind], ['run', 90]);
        expect(scene.serving('stable')).toBe('web:1');
      }
      expect([scene.status.phase, scene.sizes]).toEqual(['Paused', { 'web:1': 4, 'web:2': 4 }]);
      expect(scene.promote().run().serving('stable')).toBe('web:2');
    },
  );
});

test('a reply from before a restore does not hide the commands that follow it', () => {
  const scene = atHalf();
  make(
    scene,
    ['snapshot'],
    ['scale', 7],
    ['run', 30],
    ['pause', true],
    ['deliver'],
    ['work', 1, 'late-reply'],
  );
  make(scene, ['restore', false], ['relist'], ['reply'], ['run', 30], ['abort'], ['run', 6]);
  expect(scene.weight).toBe(0);
});

test('a write that finds an older version than the cache has makes every kind list again', () => {
  const scene = atHalf();
  const version = scene.server.history.length;
  make(scene, ['promote'], ['run', 12]);
  scene.lose(version);
  scene.cluster.restore(version);
  // No watch says a word. It is the end of the old revision's delay that wakes the Rollout.
  scene.run(HOUR);
  expect([scene.status.phase, scene.weight, scene.sizes]).toEqual(['Paused', 50, { 'web:1': 4, 'web:2': 2 }]);
  expect(scene.abort().run(SECOND).weight).toBe(0);
});

test("a view from before an abort and a retry does not pass the new attempt's gate on the old verdict", () => {
  const steps = [{ analysis: CHECK }, { pause: {} }];
  const scene = sceneOf({ canary: { steps } }).setImage('web:2');
  const hasPassed = () => scene.runs[0]?.status?.phase === 'Successful';
  while (!hasPassed()) make(scene, ['proceed', 1]);
  make(scene, ['failOver', 0], ['abort'], ['run', 0], ['measure', 'Failed'], ['retry'], ['run', 0]);
  make(scene, ['rivalWorks', 3]);
  expect([scene.runs.length, scene.status.currentStepIndex]).toEqual([2, 0]);
});

describe.each(['withdrawn', 'failing'])('while the requests for a kind are %s', how => {
  const cause = how === 'withdrawn' ? /cannot use resource/ : /cannot be listed: the webhook is down/;
  const experiment = { experiment: { templates: [{ name: 'new', specRef: 'canary' }], duration: '20s' } };
  const usingAll = () =>
    atHalf(
      { steps: [...HALF, { analysis: CHECK }, experiment] },
      { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    );
  const NEEDED = ['ReplicaSet', 'Service', 'AnalysisRun', 'Experiment', 'AnalysisTemplate', 'Deployment'];

  test.each([...NEEDED, 'HorizontalPodAutoscaler'])(
    'an abort returns the traffic without %s, and status names the cause until it ends',
    kind => {
      const scene = usingAll();
      make(scene, ['lose', kind, how], ['abort'], ['run', 0]);
      expect([scene.weight, scene.status.message]).toEqual([0, expect.stringMatching(cause)]);
      make(scene, ['heal'], ['run', 400]);
      expect([scene.sizes, scene.status.message]).toEqual([{ 'web:1': 4 }, expect.not.stringMatching(cause)]);
    },
  );

  test.each([...NEEDED, 'route'])('without %s, a promote is kept, and the update waits unblamed', kind => {
    const scene = usingAll();
    make(scene, ['lose', kind, how], ['run', 0], ['promote'], ['run', 3600]);
    expect([scene.weight, scene.status.phase]).toEqual([50, 'Progressing']);
    expect(scene.status.message).toMatch(cause);
    make(scene, ['heal'], ['run', 600]);
    expect([scene.status.phase, scene.sizes]).toEqual(['Healthy', { 'web:2': 4 }]);
  });

  test('an abort without the route moves the canary Service back', () => {
    const scene = atHalf();
    make(scene, ['lose', 'route', how], ['abort'], ['run', 6]);
    expect(scene.serving('canary')).toBe('web:1');
  });

  test('a Rollout that leaves the router between updates is released without it', () => {
    const scene = atHalf();
    make(scene, ['promote'], ['run', 120], ['lose', 'route', how], ['run', 30]);
    scene.edit({ strategy: { canary: { trafficRouting: null, steps: [{ setWeight: 50 }] } } });
    make(scene, ['setImage', 'web:3'], ['run', 300]);
    expect([scene.status.phase, scene.sizes]).toEqual(['Healthy', { 'web:3': 4 }]);
  });

  test('a Rollout that leaves the router while the canary has its weight waits for it', () => {
    const scene = atHalf();
    make(scene, ['lose', 'route', how], ['run', 30]);
    scene.edit({ strategy: { canary: { trafficRouting: { traefik: null, smi: {} } } } });
    make(scene, ['promote'], ['run', 300]);
    expect([scene.sizes, scene.status.message]).toEqual([
      { 'web:1': 4, 'web:2': 2 },
      expect.stringMatching(cause),
    ]);
  });

  test('a new image is not reported as taken up', () => {
    const scene = sceneOf({ canary: { ...ROUTED, steps: HALF } });
    make(scene, ['lose', 'Service', how], ['setImage', 'web:2'], ['run', 90]);
    expect(scene.status).toMatchObject({ phase: 'Progressing', observedGeneration: '1' });
  });

  test.each(['HorizontalPodAutoscaler', 'AnalysisRun', 'Experiment', 'Service'])(
    'a Rollout that uses no %s is released as usual',
    kind => {
      const scene = sceneOf({ canary: { steps: [{ setWeight: 50 }] } });
      make(scene, ['lose', kind, how], ['setImage', 'web:2'], ['run', 90]);
      expect([scene.status.phase, scene.sizes]).toEqual(['Healthy', { 'web:2': 4 }]);
    },
  );

  test("a Job's gate stays closed without Jobs, fails nothing, and passes once they are back", () => {
    const steps = [{ setWeight: 50 }, { analysis: { templates: [{ templateName: 'job' }] } }];
    const scene = sceneOf({ canary: { ...ROUTED, steps } }).setImage('web:2');
    make(scene, ['awaitRun', 'Job'], ['lose', 'Job', how], ['run', 3600]);
    expect(scene.server.list(ANALYSIS_RUNS).map(({ status }) => status.phase)).toEqual(['Running']);
    expect([scene.weight, scene.status.message]).toEqual([50, expect.stringMatching(cause)]);
    make(scene, ['heal'], ['run', 600]);
    expect(scene.status.phase).toBe('Healthy');
  });

  test.each(['ReplicaSet', 'Service', 'AnalysisRun', 'AnalysisTemplate'])(
    'an Experiment does not fail without %s',
    kind => {
      const analyses = [{ name: 'check', templateName: 'check' }];
      const steps = [{ experiment: { ...experiment.experiment, analyses } }];
      const scene = sceneOf({ canary: { steps } }).setImage('web:2');
      make(scene, ['run', 1], ['lose', kind, how], ['run', 3600]);
      expect(scene.experiments[0].status).toMatchObject({
        phase: 'Pending',
        message: expect.stringMatching(cause),
      });
      make(scene, ['heal'], ['run', 600]);
      expect([scene.status.phase, scene.sizes]).toEqual(['Healthy', { 'web:2': 4 }]);
    },
  );
});

test.each(['HorizontalPodAutoscaler', 'AnalysisRun', 'Experiment', 'AnalysisTemplate', 'Job'])(
  'an abort does not wait for a slow list of %s',
  kind => {
    const scene = atHalf({ steps: [...HALF, { analysis: CHECK }] });
    make(scene, ['cut', kind], ['abort'], ['run', 0]);
    expect(scene.weight).toBe(0);
  },
);

test("a Rollout that is deleted while its route's watch is broken still hands the route back", () => {
  const scene = atHalf();
  make(scene, ['cut', 'route']);
  scene.server.delete(scene.target);
  make(scene, ['run', 30], ['heal'], ['run', 30]);
  expect(scene.weight).toBe(0);
});

test('a gate that may not create its Job names the right, and aborts nothing', () => {
  const scene = sceneOf({ canary: { steps: [{ analysis: { templates: [{ templateName: 'job' }] } }] } });
  make(scene, ['lose', 'Job', 'withdrawn'], ['setImage', 'web:2'], ['run', 3600]);
  expect(scene.status).toMatchObject({
    phase: 'Progressing',
    message: expect.stringMatching(/cannot use resource "Job"/),
  });
  make(scene, ['heal'], ['run', 600]);
  expect(scene.status.phase).toBe('Healthy');
});

test.each([
  ['its first pods', { ...PREVIEW }],
  ['its first run', { canary: { steps: [{ analysis: CHECK }] } }],
])('an update that waited out its deadline for a list still gets %s', (_, strategy) => {
  const scene = sceneOf(strategy, { progressDeadlineAbort: true }).setImage('web:2');
  const hasStarted = () => scene.status.currentPodHash !== scene.status.stableRS;
  while (!hasStarted()) make(scene, ['proceed', 1]);
  make(scene, ['cut'], ['run', 90], ['heal'], ['run', 60]);
  expect(scene.status.abort).toBeUndefined();
});

test('a restart that may not list pods says so, and holds back neither scaling nor an abort', () => {
  const scene = atHalf();
  make(scene, ['lose', 'Pod', 'withdrawn'], ['restart'], ['scale', 6], ['run', 30]);
  expect([scene.sizes['web:1'], scene.status.message]).toEqual([
    6,
    expect.stringMatching(/cannot list pods/),
  ]);
  expect(scene.abort().run(SECOND).weight).toBe(0);
  make(scene, ['heal'], ['run', 900]);
  expect(scene.status.restartedAt).toBe(scene.rollout.spec.restartAt);
});

test('a controller that starts without the right to ReplicaSets adds the cause, and changes nothing else', () => {
  const scene = atHalf();
  const before = scene.status;
  scene.controller.cache.cut();
  scene.controller.cache.startAfresh();
  make(scene, ['lose', 'ReplicaSet', 'withdrawn'], ['relist'], ['run', 3600]);
  expect(scene.status).toEqual({
    ...before,
    message: expect.stringMatching(/^CanaryPauseStep; .*cannot use/),
  });
  make(scene, ['heal'], ['run', 6]);
  expect(scene.status.message).toBe('CanaryPauseStep');
});

test('a namespace that is left to another controller gets no request, and is run again once it is taken back', () => {
  const scene = atHalf();
  const sent = scene.sent.length;
  scene.controller.cache.exclude(new Set(['shop']));
  scene.abort().run(HOUR);
  expect([scene.sent.length, scene.reasons.includes('RolloutDeleted')]).toEqual([sent, false]);
  scene.controller.cache.exclude(new Set());
  scene.controller.cache.load();
  expect(scene.run(SECOND).weight).toBe(0);
});

test('a Rollout that was deleted while its namespace had no controller has its route handed back', () => {
  const scene = atHalf();
  scene.controller.cache.exclude(new Set(['shop']));
  scene.server.delete(scene.target);
  scene.run(30 * SECOND);
  expect(scene.weight).toBe(50);
  scene.controller.cache.exclude(new Set());
  scene.controller.cache.load();
  expect(scene.run(SECOND).weight).toBe(0);
});

test.each([
  ['a step', { steps: [{ setWeight: 50 }, { analysis: CHECK }] }],
  ['background analysis', { steps: [{ setWeight: 50 }, { pause: { duration: 20 } }], analysis: CHECK }],
])('a Secret that cannot be read holds %s and is named, until it can', (_, canary) => {
  const scene = sceneOf({ canary });
  const { provider } = scene.controller;
  const message = 'cannot read Secret "keys": forbidden';
  scene.controller.provider = (_, now) => ({
    phase: 'Running',
    message,
    startedAt: now,
    finishedAt: now,
    resumeAt: now + 10 * SECOND,
  });
  scene.setImage('web:2').run(300 * SECOND);
  expect(scene.status).toMatchObject({ phase: 'Progressing', message: expect.stringContaining(message) });
  scene.controller.provider = provider;
  expect(scene.run(600 * SECOND).status.phase).toBe('Healthy');
});

test('the checks notice a controller that goes on with one kind from before a restore', () => {
  const history = {
    spec: { replicas: 4, strategy: PREVIEW },
    moves: [
      ['run', 30],
      ['setImage', 'web:2'],
      ['run', 30],
      ['snapshot'],
      ['promote'],
      ['run', 90],
      ['restore', false, 'Service'],
      ['run', 30],
    ],
  };
  const onPlan = (_plan, _knowledge, { controller }) => (controller.cache.suspectRestore = () => undefined);
  expect(() => play(history, { onPlan })).toThrow(/a mix of caches/);
});
