import { PODS, ROLLOUTS } from '../../src/api/resources.js';
import { at, healthy, HOUR, MINUTE, Release, ROUTED, SECOND, templateOf } from './support/release.js';

/** Revisions that are partly sick, mistakes in the spec, deleted children and refused writes. */

const PAUSE = { pause: {} };
const weights = (...values) => values.flatMap(setWeight => [{ setWeight }, PAUSE]);
const canary = (settings, spec = {}, options?) =>
  healthy({ strategy: { canary: settings }, ...spec }, options);
const blueGreen = (settings = {}) => ({ blueGreen: { activeService: 'stable', ...settings } });
const halfway = (settings = {}, spec = {}) =>
  canary({ ...ROUTED, steps: weights(50), ...settings }, spec)
    .setImage('web:2')
    .run();
const editCanary = (release, settings) => release.edit({ strategy: { canary: settings } }).run();

describe('a mistake in the spec', () => {
  test.each([
    ['a misspelt Service', { strategy: { canary: { canaryService: 'canry' } } }],
    ['a dropped router', { strategy: { canary: { trafficRouting: null } } }],
    ['a change to blue-green', { strategy: { canary: null, ...blueGreen({ previewService: 'canary' }) } }],
  ])('after %s, the canary keeps its pods, and an abort brings its traffic back first', (_, edit) => {
    const release = halfway().edit(edit).run();
    expect(release.status.message).toMatch(/^InvalidSpec/);
    expect(release.sizes).toEqual({ 'web:1': 4, 'web:2': 2 });
    release.abort().cluster.controller.onSent = () =>
      expect(release.weight === 0 || release.sizes['web:2'] === 2).toBe(true);
    expect([release.run().weight, release.serving('stable')]).toEqual([0, 'web:1']);
    expect(release.run(5 * MINUTE).sizes).toEqual({ 'web:1': 4 });
  });

  test('an invalid step leaves a canary that was sized by hand alone', () => {
    const steps = [{ setCanaryScale: { replicas: 2 } }, PAUSE];
    const release = editCanary(halfway({ steps }), { steps: [...steps, { pause: { duration: '1d' } }] });
    expect([release.sizes['web:2'], release.serving('canary')]).toEqual([2, 'web:2']);
  });

  test("a Rollout that names another's Services leaves its route alone", () => {
    const release = canary({ ...ROUTED, steps: weights(50) });
    const spec = { replicas: 1, selector: { matchLabels: { app: 'web' } }, template: templateOf('api:1') };
    release.server.create(at(ROLLOUTS, 'api'), { spec: { ...spec, strategy: { canary: {} } } });
    release.run().server.update(at(ROLLOUTS, 'api'), { spec: { strategy: { canary: ROUTED } } });
    expect(release.run().setImage('web:2').run().weight).toBe(50);
  });

  test('an abort of a template that was refused does not abort its fix', () => {
    const release = canary({ steps: weights(50) }).refuse(request =>
      JSON.stringify(request).includes('web:2'),
    );
    expect(release.setImage('web:2').run().abort().run().setImage('web:3').run().status.phase).toBe('Paused');
  });
});

describe('a sick stable', () => {
  const promoteToTheEnd = release =>
    [1, 2, 3].reduce(last => last.run(20 * MINUTE).promote(), release).run(20 * MINUTE);

  test.each([
    ['has no pod left', {}, 4],
    ['cannot start new pods', {}, 0],
    ['has lost a pod, behind a router', ROUTED, 1],
  ])('is replaced by a healthy third revision when it %s', (_, settings, deaths) => {
    const release = canary({ ...settings, steps: weights(10, 50) }, { progressDeadlineAbort: true });
    release.setImage('web:2').run().promote().run().sicken('web:1', deaths).run();
    expect(release.setImage('web:3').run(20 * MINUTE).status).toMatchObject({
      phase: 'Paused',
      currentStepIndex: 1,
    });
    expect(promoteToTheEnd(release).sizes).toEqual({ 'web:3': 4 });
  });

  test('takes back what weight it can carry, and does not hold up the step for ever', () => {
    const release = halfway({ steps: weights(50, 0) }, { replicas: 20 })
      .sicken('web:1', 1)
      .run();
    expect(release.promote().run(20 * MINUTE).status).toMatchObject({ phase: 'Paused', currentStepIndex: 3 });
    expect(release.weight).toBe(5);
  });
});

test('a slow third revision does not time out, though the second had pods when it began', () => {
  const order = [];
  const startUp = ({ metadata, spec }) => {
    if (spec.containers[0].image !== 'web:3') return SECOND;
    if (!order.includes(metadata.uid)) order.push(metadata.uid);
    return (order.indexOf(metadata.uid) + 1) * 2 * MINUTE;
  };
  const release = canary(
    { ...ROUTED, steps: weights(80) },
    { replicas: 10, progressDeadlineAbort: true },
    { startUp },
  );
  expect(release.setImage('web:2').run().setImage('web:3').run(HOUR).status.phase).toBe('Paused');
});

test.each([
  ['an update with a tight budget', 'web:2', 24],
  ['a first deploy', 'web:1', 4],
])('replicaProgressThreshold lets %s finish without one pod', (_, image, straggler) => {
  const order = [];
  const startUp = ({ metadata }) => {
    if (!order.includes(metadata.uid)) order.push(metadata.uid);
    return order.indexOf(metadata.uid) === straggler ? Infinity : SECOND;
  };
  const settings = {
    maxSurge: 1,
    maxUnavailable: 0,
    replicaProgressThreshold: { type: 'Percent', value: 90 },
  };
  const release = canary(settings, { replicas: 20 }, { startUp }).setImage(image).run(HOUR);
  expect([release.sizes, release.status.phase]).toEqual([{ [image]: 20 }, 'Progressing']);
});

test.each([MINUTE, 20 * MINUTE])(
  'scaling to 0 after %i ms does not promote a revision that never came up',
  ms => {
    const release = healthy({ strategy: blueGreen() }).setImage('web:bad').run(ms);
    expect(release.scale(0).run().scale(4).run().serving('stable')).toBe('web:1');
  },
);

test('blue-green first pins its active Service only once all its pods are up', () => {
  const release = healthy({ replicas: 0, strategy: blueGreen() }).setImage('web:2').run();
  expect([release.status.phase, release.pinOf('stable')]).toEqual(['Healthy', undefined]);
  expect(release.scale(4).run(SECOND).pinOf('stable')).toBeUndefined();
  expect(release.run().serving('stable')).toBe('web:2');
});

test('a restart goes on while a dead, aborted canary is kept', () => {
  const release = canary({ ...ROUTED, abortScaleDownDelaySeconds: 0, steps: weights(50) })
    .setImage('web:bad')
    .run();
  release.abort().run().restart().run(HOUR);
  expect(release.status.restartedAt).toBe(release.rollout.spec.restartAt);
});

describe('a deleted ReplicaSet', () => {
  test('is named in status if it was the stable one, and a revision without pods does not take its place', () => {
    const { status } = canary({ steps: weights(25) })
      .setImage('web:bad')
      .run()
      .deleteReplicaSet('web:1')
      .run(HOUR);
    expect(status.stableRS).not.toBe(status.currentPodHash);
    expect(status.message).toMatch(/the stable ReplicaSet \(\w+\) is missing/);
  });

  test('comes back, even while the spec is invalid', () => {
    expect(
      editCanary(canary({}), { canaryService: 'missing' }).deleteReplicaSet('web:1').run().sizes,
    ).toEqual({ 'web:1': 4 });
  });
});

describe('a write that a policy refuses', () => {
  test('to pods is named in status', () => {
    const release = canary({ canaryMetadata: { labels: { role: 'canary' } } }).refuse(
      ({ target }) => target.resource === PODS,
    );
    expect(release.setImage('web:2').run().status.message).toMatch(/cannot write Pod .*denied by policy/);
  });

  test("to the Rollout's annotations does not hold the update back", () => {
    const release = canary({}).refuse(
      ({ target, subresource }) => target.resource === ROLLOUTS && !subresource,
    );
    expect(release.setImage('web:2').run(HOUR).sizes).toEqual({ 'web:2': 4 });
  });
});

test('an update taken over after it has timed out stays that way, with no second warning', () => {
  const release = new Release({ strategy: { canary: {} } }).run().setImage('web:bad').run(HOUR);
  const asArgoLeftIt = condition =>
    condition.type === 'Completed' ? { ...condition, message: 'RolloutCompleted' } : condition;
  release.command({ conditions: release.status.conditions.map(asArgoLeftIt) }).run(HOUR);
  expect(release.reasons.filter(reason => reason === 'ProgressDeadlineExceeded')).toHaveLength(1);
});
