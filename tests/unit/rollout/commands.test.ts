import { rolloutReconciler } from '../../../src/reconcile/rollout/index.js';
import { ago } from '../support/plan.js';
import { ABORTED, given, INVALID, pausedFor, PROMOTED, weights } from './scene.js';

const MID_UPDATE = { canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } };
const RECORDED = { Progressing: 'False RolloutAborted: Rollout aborted update to revision 2: a cause' };
const NOT_ABORTED = { abort: undefined, abortedAt: undefined };
const NO_PAUSE = { pauseConditions: undefined, controllerPause: undefined };

describe('an abort', () => {
  const it = given(MID_UPDATE);

  it(
    'goes back to step 0, and drops the pause and a full promotion',
    { step: 1, status: { abort: true, promoteFull: true, ...pausedFor('CanaryPauseStep') } },
    {
      status: {
        abort: true,
        abortedAt: ago(0),
        currentStepIndex: 0,
        promoteFull: undefined,
        ...NO_PAUSE,
        phase: 'Degraded',
        message: 'RolloutAborted: Rollout aborted update to revision 2',
      },
      conditions: { Completed: 'False RolloutCompleted: RolloutCompleted' },
      events: { RolloutAborted: 'Warning: Rollout aborted update to revision 2', RolloutResumed: undefined },
      cause: 'record-abort: someone aborted the update',
    },
  );
  it('is recorded at step 0', { status: { abort: true } }, { status: { abortedAt: ago(0) } });
  it(
    'works with an invalid spec',
    { spec: INVALID, status: { abort: true } },
    { status: { abortedAt: ago(0) } },
  );
  it(
    'names the revision of a ReplicaSet that is gone',
    { sets: { v1: 4 }, status: { abort: true, currentPodHash: 'v2' } },
    { status: { message: 'RolloutAborted: Rollout aborted update to revision 2' } },
  );
  it(
    "drops a preview's approval",
    {
      blueGreen: { activeService: 'active' },
      canary: undefined,
      status: { abort: true, blueGreen: { scaleUpPreviewCheckPoint: true } },
    },
    { status: { blueGreen: { activeSelector: 'v1' }, currentStepIndex: undefined } },
  );
  it(
    'stays, with its cause and no second warning',
    { status: ABORTED, conditions: RECORDED },
    {
      fired: { 'stay-aborted': expect.stringContaining('until someone retries'), 'record-abort': undefined },
      status: { ...ABORTED, currentStepIndex: 0 },
      conditions: RECORDED,
      events: { RolloutAborted: undefined },
    },
  );
  it(
    'loses the old cause if a retry came between',
    { status: { abort: true }, conditions: RECORDED },
    { status: { message: 'RolloutAborted: Rollout aborted update to revision 2' } },
  );
  it(
    'undoes a skip that came after it',
    { status: ABORTED, step: 1 },
    { status: { ...ABORTED, currentStepIndex: 0 } },
  );
  it(
    'drops a pause that came after it',
    { status: { ...ABORTED, ...pausedFor('CanaryPauseStep'), controllerPause: undefined } },
    { status: NO_PAUSE },
  );
  it('drops a promote that came after it', { status: { ...ABORTED, ...PROMOTED } }, { status: NO_PAUSE });
  it(
    'gives way to a later full promotion',
    { status: { ...ABORTED, promoteFull: true }, conditions: RECORDED },
    { status: { ...NOT_ABORTED, promoteFull: true, duration: { rolloutStartedAt: ago(0) } }, first: true },
  );
  it(
    'is Degraded even without a Progressing condition',
    { status: { abort: true }, conditions: { Progressing: undefined } },
    { status: { phase: 'Degraded' } },
  );
  it(
    'turns Progressing false',
    { status: { abort: true } },
    { conditions: { Progressing: 'False RolloutAborted: Rollout aborted update to revision 2' } },
  );
});

describe('on a finished update', () => {
  const it = given({ canary: { steps: weights(50) } });

  it(
    'an abort is cleared',
    { status: ABORTED, conditions: RECORDED },
    { status: { ...NOT_ABORTED, phase: 'Healthy', currentStepIndex: 2 }, reasons: [] },
  );
  it('an abort is cleared before it is recorded', { status: { abort: true } }, { status: NOT_ABORTED });
  it(
    'an abort is cleared when only its time is left',
    { status: { abortedAt: ago(9) } },
    { status: NOT_ABORTED },
  );
  it(
    'a cleared abort is not taken for a retry',
    { conditions: RECORDED },
    { status: { currentStepIndex: 2 }, fired: { 'nothing-to-abort': undefined } },
  );
  it(
    'an abort is kept for a new template',
    { status: { abort: true }, image: 'v2' },
    { status: { abort: true } },
  );
  it(
    'an abort is cleared if the new template comes with an invalid spec',
    { status: { abort: true }, image: 'v2', spec: INVALID },
    { status: NOT_ABORTED },
  );
  it(
    'a full promotion is cleared',
    { status: { promoteFull: true } },
    { status: { promoteFull: undefined } },
  );
});

describe('a retry', () => {
  const it = given({ ...MID_UPDATE, conditions: RECORDED });
  const failed = { name: 'web-v2-2', status: 'Failed' };

  it(
    'starts again at step 0',
    { status: { abort: false, abortedAt: ago(9) }, step: 1 },
    {
      status: {
        ...NOT_ABORTED,
        currentStepIndex: 0,
        phase: 'Progressing',
        duration: { rolloutStartedAt: ago(0) },
      },
      conditions: { Progressing: 'Unknown RolloutRetry: Retrying Rollout after abort' },
      cause: 'retry: someone retried the update',
      first: true,
    },
  );
  it('is known by the condition alone', {}, { cause: 'retry: someone retried the update' });
  it(
    'is known by the time of the abort alone',
    { status: { abortedAt: ago(9) }, conditions: { Progressing: undefined } },
    { cause: 'retry: someone retried the update' },
  );
  it(
    'forgets the runs of the last attempt',
    {
      blueGreen: { activeService: 'active' },
      canary: undefined,
      status: {
        blueGreen: { prePromotionAnalysisRunStatus: failed, postPromotionAnalysisRunStatus: failed },
      },
    },
    { status: { blueGreen: { activeSelector: 'v1' } } },
  );
});

test.each([
  [{}, { abort: true }, true],
  [{}, { promoteFull: true }, true],
  [pausedFor('CanaryPauseStep'), PROMOTED, true],
  [undefined, { abort: true }, true],
  [{ promoteFull: true }, { promoteFull: true, abort: true }, true],
  [{ abort: true }, { abort: true, replicas: 1 }, false],
  [{}, ABORTED, false],
  [{}, pausedFor('CanaryPauseStep'), false],
  [{ promoteFull: true }, {}, false],
  [{}, undefined, false],
])('from the status %j to %j goes ahead of routine work: %s', (before, after, isUrgent) => {
  expect(rolloutReconciler.isUrgent({ status: before }, { status: after })).toBe(isUrgent);
});
