import { ago } from '../support/plan.js';
import { CHECK, METRIC, run, template } from './runs.js';
import { ABORTED, ABORTED_AT, given, PAUSE, pausedFor, ROUTED, SERVICES, starting } from './scene.js';

describe('a run that is Successful', () => {
  const it = given({
    canary: { steps: [{ analysis: CHECK }, PAUSE] },
    sets: { v1: 4, v2: 0 },
    status: { canary: { currentStepAnalysisRunStatus: { name: 'web-v2-2-0', status: 'Running' } } },
  });
  const withResults = (...results) => ({
    objects: [template(), run('web-v2-2-0', 'Successful', { results })],
  });
  const result = more => ({ name: 'errors', phase: 'Successful', count: 1, ...more });
  const HOLDS = { status: { currentStepIndex: 0, message: 'InconclusiveAnalysisRun' } };

  it('passes its gate with a passing measurement', withResults(result({ successful: 1 })), {
    status: { currentStepIndex: 1 },
  });
  it('passes its gate if the only metric is a dry run', withResults(result({ failed: 1, dryRun: true })), {
    status: { currentStepIndex: 1 },
  });
  it(
    'holds its gate if every measurement failed within the limit, as Argo Rollouts may leave it',
    withResults(result({ failed: 1 })),
    HOLDS,
  );
  it('holds its gate if a metric has no result', withResults(), HOLDS);
});

describe('the promotion of a canary with a background analysis', () => {
  const it = given({
    canary: { analysis: CHECK },
    sets: { v1: 0, v2: 4 },
    status: { canary: { currentBackgroundAnalysisRunStatus: { name: 'web-v2-2', status: 'Running' } } },
  });
  function watchedBy(metric, last?) {
    const results = last && [{ name: 'errors', phase: 'Running', count: 1, measurements: [last] }];
    const watch = run('web-v2-2', 'Running', { results, creationTimestamp: ago(20) });
    return {
      objects: [template(), { ...watch, spec: { metrics: [{ ...METRIC, interval: '1m', ...metric }] } }],
    };
  }
  const GOES_AHEAD = { status: { stableRS: 'v2' } };
  const WAITS = {
    status: { stableRS: 'v1', message: expect.stringMatching(/AnalysisRun web-v2-2 is overdue .*"errors"/) },
  };

  it('waits for a first measurement that is due, and says so', watchedBy({}), WAITS);
  it(
    'waits for a later measurement that is long overdue',
    watchedBy({}, { phase: 'Successful', finishedAt: ago(80) }),
    WAITS,
  );
  it(
    'waits for a measurement that ended in an error to be taken again',
    watchedBy({}, { phase: 'Error', finishedAt: ago(1) }),
    WAITS,
  );
  it(
    'waits for a measurement that has found no data yet',
    watchedBy({}, { phase: 'Running', message: 'no data: the query matched no series' }),
    WAITS,
  );
  it('does not wait for an initialDelay', watchedBy({ initialDelay: '5m' }), GOES_AHEAD);
  it(
    'does not wait for an interval',
    watchedBy({}, { phase: 'Successful', finishedAt: ago(30) }),
    GOES_AHEAD,
  );
  it(
    'does not wait for a measurement that has only just come due',
    watchedBy({}, { phase: 'Successful', finishedAt: ago(62) }),
    GOES_AHEAD,
  );
  it('does not wait for a Job that is running', watchedBy({}, { phase: 'Running' }), GOES_AHEAD);
});

describe('an analysis that comes before the canary has pods', () => {
  const testing = host =>
    template({ metrics: [{ ...METRIC, provider: { web: { url: `http://${host}/health` } } }] });
  const steps = [{ analysis: CHECK }, PAUSE];
  const it = given({
    canary: { ...ROUTED, steps },
    sets: { v1: 4, v2: 0 },
    objects: [testing('canary.shop.svc')],
  });
  const STEP_RUN = 'canary.currentStepAnalysisRunStatus.name';
  const BACKGROUND_RUN = 'canary.currentBackgroundAnalysisRunStatus.name';
  const IS_UP = { sets: { v1: 4, v2: 1 }, services: { canary: 'v2' } };

  it(
    'gets one new pod first, if it tests the canary Service',
    {},
    { sizes: { v2: 1 }, status: { [STEP_RUN]: undefined } },
  );
  it(
    'waits for one new pod to be up, if it tests the canary Service',
    { sets: { v1: 4, v2: starting(1) } },
    { status: { [STEP_RUN]: undefined } },
  );
  it(
    'waits for the canary Service to select the new pod, if it tests that Service',
    { sets: { v1: 4, v2: 1 } },
    { pins: { canary: 'v2' }, status: { [STEP_RUN]: undefined } },
  );
  it('starts at weight 0 once the canary Service selects the new pod', IS_UP, {
    weight: undefined,
    status: { [STEP_RUN]: 'web-v2-2-0' },
  });
  it(
    'gives its one new pod no traffic, though an earlier step has set a weight',
    {
      ...IS_UP,
      step: 2,
      canary: { steps: [{ setCanaryScale: { replicas: 0 } }, { setWeight: 50 }, ...steps] },
    },
    { sizes: {}, weight: undefined, status: { [STEP_RUN]: 'web-v2-2-2' } },
  );
  it(
    'starts before any pod, if it does not test the canary Service',
    { objects: [testing('canary-db')] },
    { sizes: {}, status: { [STEP_RUN]: 'web-v2-2-0' } },
  );
  it(
    'is invalid without a router, and names the step to add',
    { canary: { ...SERVICES, trafficRouting: undefined } },
    {
      status: {
        message: expect.stringMatching(/^InvalidSpec.*steps\[0\]: tests Service "canary".*"setWeight: 10"/),
      },
    },
  );
  it(
    'is valid without a router once a setWeight step comes first',
    { canary: { trafficRouting: undefined, steps: [{ setWeight: 10 }, ...steps] } },
    { status: { phase: 'Progressing' } },
  );
  const inBackground = { canary: { analysis: CHECK, steps: [{ setWeight: 25 }, PAUSE] } };
  it('waits for the canary Service when it runs in the background', inBackground, {
    status: { [BACKGROUND_RUN]: undefined },
  });
  it(
    'starts in the background once the canary Service selects the new pod',
    { ...inBackground, ...IS_UP },
    { status: { [BACKGROUND_RUN]: 'web-v2-2' } },
  );
});

describe('a blue-green preview', () => {
  const blueGreen = { activeService: 'active', previewService: 'preview', prePromotionAnalysis: CHECK };
  const it = given({ blueGreen, sets: { v1: 4, v2: 4 }, objects: [template()] });
  const PRE_RUN = 'blueGreen.prePromotionAnalysisRunStatus.name';

  it(
    'is not analysed while its Service still selects the stable pods',
    {},
    { status: { [PRE_RUN]: undefined } },
  );
  it(
    'is still analysed if someone has pointed the active Service at it',
    { services: { active: 'v2', preview: 'v2' } },
    { status: { stableRS: 'v1', [PRE_RUN]: 'web-v2-2-pre' } },
  );
  it(
    'is still paused when it serves in place of a deleted stable revision',
    {
      blueGreen: { prePromotionAnalysis: undefined, autoPromotionEnabled: false },
      sets: { v2: 4 },
      services: { active: 'v2', preview: 'v2' },
      status: pausedFor('BlueGreenPause'),
    },
    { status: { stableRS: 'v1', phase: 'Paused' } },
  );
});

describe('a Rollout that has lost its status and its stable ReplicaSet', () => {
  const it = given({ canary: { steps: [PAUSE] }, status: null });
  it(
    'does not take its unfinished revision for a first deploy',
    { sets: { v2: { size: 2, annotations: { 'glidepath.dev/replaces': 'v1' } } } },
    { status: { stableRS: 'v1', currentPodHash: 'v2', currentStepIndex: 0 } },
  );
  it(
    'has on record what a revision replaces, even one that was made while status was lost',
    { image: 'v2', sets: { v1: { size: 4, wasStable: true } } },
    {
      bodies: {
        'ReplicaSet web-v2.metadata.annotations': expect.objectContaining({ 'glidepath.dev/replaces': 'v1' }),
      },
    },
  );
  it(
    'takes up a revision that has been stable since',
    { sets: { v2: { size: 4, wasStable: true, annotations: { 'glidepath.dev/replaces': 'v1' } } } },
    { status: { stableRS: 'v2' } },
  );
});

describe('the mark of an abort', () => {
  const it = given({ canary: { steps: [{ setWeight: 50 }] } });
  const marked = value => ({ sets: { v1: 4, v2: { size: 0, annotations: { [ABORTED_AT]: value } } } });

  it(
    'goes on the aborted ReplicaSet',
    { ...marked(undefined), status: ABORTED },
    { annotated: { v2: { [ABORTED_AT]: '2:v1' } } },
  );
  it(
    'is removed by a retry',
    { ...marked('2:v1'), spec: { paused: true } },
    { annotated: { v2: { [ABORTED_AT]: null } } },
  );
  it(
    'keeps the update aborted when status is lost',
    { ...marked('2:v1'), status: null },
    { status: { abort: true, stableRS: 'v1', phase: 'Degraded' } },
  );
  it(
    'says nothing of a later revision of the same template',
    { ...marked('1:v0'), status: null },
    { status: { abort: undefined } },
  );
});
