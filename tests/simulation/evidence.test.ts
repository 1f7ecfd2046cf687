import { ANALYSIS_TEMPLATES } from '../../src/api/resources.js';
import { healthy, HOUR, MINUTE, ROUTED, SECOND } from './support/release.js';

const OWN = { templates: [{ templateName: 'own' }] };
const calling = (url, more = {}) => ({ name: 'metric', provider: { web: { url } }, ...more });
const releaseOf = (canary, spec, more = {}) =>
  healthy(
    { strategy: { canary }, ...more },
    { objects: [{ resource: ANALYSIS_TEMPLATES, name: 'own', spec }] },
  );

/** The old image passes and the new one fails, so a verdict tells which of them the canary Service led to. */
function measuringThroughService(release) {
  const reached = [];
  release.cluster.controller.provider = (_, now) => {
    reached.push(release.serving('canary'));
    return { startedAt: now, finishedAt: now, phase: reached.at(-1) === 'web:1' ? 'Successful' : 'Failed' };
  };
  return reached;
}

test.each([false, true])(
  'a gate that loses its only pod behind Traefik does not pass on the stable pods (paused: %p)',
  paused => {
    const steps = [{ setWeight: 20 }, { analysis: OWN }];
    const release = releaseOf(
      { ...ROUTED, steps },
      { metrics: [calling('http://canary/health', { initialDelay: '1m' })] },
    );
    const reached = measuringThroughService(release);
    release
      .setImage('web:2')
      .run(20 * SECOND)
      .edit({ paused })
      .sicken('web:2', 1)
      .run(2 * MINUTE);
    expect(release.edit({ paused: false }).run(MINUTE).status).toMatchObject({
      currentStepIndex: 1,
      message: expect.stringContaining('has no pod of the new revision'),
    });
    expect(reached).toEqual([]);
  },
);

test('a background analysis stops measuring when a later step sends the canary Service back to stable', () => {
  const steps = [{ setWeight: 20 }, { setWeight: 0 }, { pause: { duration: 200 } }];
  const metrics = [calling('http://canary/health', { initialDelay: '1m', interval: '40s' })];
  const release = releaseOf({ ...ROUTED, analysis: OWN, steps }, { metrics });
  const reached = measuringThroughService(release);
  expect(
    release
      .setImage('web:2')
      .run(3 * MINUTE)
      .runs.map(run => run.spec.terminate),
  ).toEqual([true]);
  expect(reached).toEqual([]);
});

test.each([
  ['http://checker/?for=canary', 'Healthy'],
  ['http://canary/health', 'Degraded'],
  ['http://checker/?host=canary:80', 'Degraded'],
  ['http://checker/?host=canary.shop.svc', 'Degraded'],
])('without a router, a first gate that calls %s leaves the Rollout %s', (url, phase) => {
  const release = releaseOf({ canaryService: 'canary' }, { metrics: [calling(url)] });
  release.edit({ strategy: { canary: { steps: [{ analysis: OWN }] } } }).setImage('web:2');
  expect(release.run(HOUR).status.phase).toBe(phase);
});

test('a gate with no room for a pod to test times out, and says what it lacked', () => {
  const canary = {
    canaryService: 'canary',
    maxSurge: 0,
    maxUnavailable: 1,
    steps: [{ setWeight: 20 }, { analysis: OWN }],
  };
  const release = releaseOf(canary, { metrics: [calling('http://canary/health')] }, { replicas: 1 });
  expect(release.setImage('web:2').run(HOUR).status).toMatchObject({
    phase: 'Degraded',
    message: expect.stringMatching(/timed out.*has no pod of the new revision/),
  });
});

describe('a background analysis that waits for data', () => {
  function waiting() {
    const steps = [{ setWeight: 25 }];
    const metrics = [calling('http://metrics', { interval: '5m' })];
    const release = releaseOf({ analysis: OWN, steps }, { metrics }, { progressDeadlineAbort: true });
    release.cluster.controller.provider = (_, now) => ({
      startedAt: now,
      finishedAt: now,
      phase: 'Running',
      message: 'no data',
      resumeAt: now + 10 * SECOND,
    });
    return release;
  }

  test('holds the promotion past the progress deadline, which it does not miss', () => {
    expect(
      waiting()
        .setImage('web:2')
        .run(13 * MINUTE).status,
    ).toMatchObject({
      phase: 'Progressing',
      message: expect.stringContaining('overdue'),
    });
  });

  test('does not keep pods that never start from timing out', () => {
    expect(
      waiting()
        .sicken('web:2')
        .setImage('web:2')
        .run(13 * MINUTE).status.abort,
    ).toBe(true);
  });
});

test('an experiment passes though a dry run of its analysis has not begun', () => {
  const experiment = {
    duration: '2m',
    templates: [{ name: 'canary', specRef: 'canary' }],
    analyses: [{ name: 'own', templateName: 'own' }],
  };
  const metrics = [
    calling('http://metrics', { interval: '10s' }),
    calling('http://metrics', { name: 'trial', initialDelay: '5m', interval: '1m' }),
  ];
  const release = releaseOf({ steps: [{ experiment }] }, { metrics, dryRun: [{ metricName: 'trial' }] });
  expect(release.setImage('web:2').run(HOUR).status.phase).toBe('Healthy');
});
