import { ago, inSeconds } from '../support/plan.js';
import { DESIRED, given, INVALID, PAUSE, pausedFor, PROMOTED, ROUTED, TIMED_OUT, weights } from './scene.js';

const PAUSED = pausedFor('CanaryPauseStep');
const pausedAt = index => ({ Paused: `True RolloutPaused: Rollout is paused at step index ${index}` });
const beginsPause = {
  pauseConditions: [{ reason: 'CanaryPauseStep', startTime: ago(0) }],
  controllerPause: true,
};
const NO_PAUSE = { pauseConditions: undefined, controllerPause: undefined };
const waitsFor = gap => ({ fired: { 'await-pods': gap }, status: { currentStepIndex: 0 } });
const isDone = { status: { currentStepIndex: 1 } };

describe('a weight step', () => {
  const it = given({ canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } });

  it(
    'ends once it has its pods, and the pause after it begins in the same write',
    {},
    {
      fired: { 'complete-step': 'step 1 has its pods and its traffic' },
      status: { currentStepIndex: 1, ...beginsPause, phase: 'Paused', message: 'CanaryPauseStep' },
      conditions: { ...pausedAt(1), Progressing: 'Unknown RolloutPaused: Rollout is paused' },
      events: {
        RolloutStepCompleted: 'Normal: Rollout step 1/2 completed (setWeight: 50)',
        RolloutPaused: 'Normal: Rollout is paused (CanaryPauseStep)',
      },
      first: true,
    },
  );
  it(
    'waits for available pods',
    { sets: { v1: 2, v2: { size: 2, available: 1 } } },
    waitsFor('1 of 2 pods of the new revision available'),
  );
  it(
    'counts one pod in the singular',
    { canary: { steps: weights(25) }, sets: { v1: 3, v2: 0 } },
    waitsFor('0 of 1 pod of the new revision available'),
  );
  it(
    "waits for the canary's counts to catch up",
    { sets: { v1: 2, v2: { size: 2, isLagging: true } } },
    waitsFor('the ReplicaSets are being resized'),
  );
  it(
    "waits for stable's counts to catch up",
    { sets: { v1: { size: 2, isLagging: true }, v2: 2 } },
    waitsFor('the ReplicaSets are being resized'),
  );
  it(
    'waits for extra pods of every revision to go',
    { sets: { v1: 3, v2: 1, v3: { size: 2, pods: 4 } } },
    waitsFor('4 pods still to be removed'),
  );
  it(
    'waits for stable to be asked for its share',
    { sets: { v1: 1, v2: 2 } },
    waitsFor('the stable revision has 1 of 2 pods'),
  );
  it(
    "does not wait for stable's pods to be available",
    { sets: { v1: { size: 2, available: 1 }, v2: 2 } },
    isDone,
  );
  it('is met at once at 0 replicas', { spec: { replicas: 0 }, sets: { v1: 0, v2: 0 } }, isDone);

  const sizedFor = (size, replicas) => ({ size, annotations: { [DESIRED]: String(replicas) } });
  it(
    'ends at the size that it was last sized for, though an autoscaler has moved on',
    { spec: { replicas: 8 }, sets: { v1: 2, v2: sizedFor(2, 4) } },
    isDone,
  );
  it(
    'does not end at an earlier size of 0',
    { sets: { v1: 0, v2: sizedFor(0, 0) } },
    waitsFor('0 of 2 pods of the new revision available'),
  );
  it(
    'does not end at an earlier size on the way to 0',
    { spec: { replicas: 0 }, sets: { v1: 2, v2: sizedFor(2, 4) } },
    waitsFor('4 pods still to be removed'),
  );
  it(
    'leaves a pause to begin after a background analysis that starts there',
    { canary: { analysis: { startingStep: 1 } } },
    { status: { currentStepIndex: 1, ...NO_PAUSE } },
  );
});

describe('replicaProgressThreshold', () => {
  const it = given({ spec: { replicas: 10 } });
  for (const [type, value, wanted] of [
    ['Percent', 50, '3 pods'],
    ['Percent', 0, '1 pod'],
    ['Percent', 200, '5 pods'],
    ['Pods', 2, '2 pods'],
    ['Pods', 9, '5 pods'],
  ]) {
    const canary = { steps: weights(50), replicaProgressThreshold: { type, value } };
    it(
      `${type} ${value} of 5 pods is ${wanted}`,
      { canary, sets: { v1: 5, v2: { size: 5, available: 0 } } },
      waitsFor(`0 of ${wanted} of the new revision available`),
    );
  }
});

describe('a step that waits for a sick stable', () => {
  const it = given({ canary: { steps: weights(25) }, sets: { v1: { size: 3, available: 1 }, v2: 2 } });
  const waits = { fired: { 'await-pods': '1 pod still to be removed' } };

  it(
    'waits for half the progress deadline',
    { idle: 299 },
    {
      fired: { ...waits.fired, 'await-stable': 'the stable revision has 1 of its 3 pods available' },
      wakesIn: 1,
    },
  );
  it(
    'goes on without stable after half the progress deadline',
    { idle: 300 },
    { ...isDone, fired: { 'await-stable': undefined } },
  );
  it('goes on at once if it has timed out', { conditions: TIMED_OUT }, isDone);
  it(
    'does not count a pause towards the wait',
    { idle: 300, conditions: { Progressing: 'Unknown RolloutPaused: Paused' } },
    waits,
  );
  it(
    'goes on waiting if no condition says since when',
    { idle: 300, conditions: { Progressing: undefined } },
    waits,
  );
  it('never gives up on a stable that has its pods', { idle: 300, sets: { v1: 3, v2: 2 } }, waits);

  const noTimer = { fired: { 'await-stable': undefined } };
  it('sets no timer while the update is held', { spec: { paused: true } }, noTimer);
  it('sets no timer after the update', { sets: { v1: { size: 4, available: 1 } } }, noTimer);
  it('sets no timer for blue-green', { blueGreen: { activeService: 'active' } }, noTimer);
});

describe('a pause step', () => {
  const it = given({ canary: { steps: weights(50, 75) }, sets: { v1: 2, v2: 2 }, step: 1 });
  const timed = duration => ({ steps: [{ setWeight: 50 }, { pause: { duration } }, { setWeight: 75 }] });

  it(
    'begins when it is reached',
    {},
    {
      fired: { 'begin-pause': 'step 2 is a pause' },
      status: { currentStepIndex: 1, ...beginsPause },
      reasons: ['RolloutPaused'],
    },
  );
  it(
    'lasts until a promote if it has no duration',
    { status: PAUSED, conditions: pausedAt(1) },
    {
      fired: { 'hold-pause': 'the pause lasts until someone promotes the Rollout' },
      status: { currentStepIndex: 1, ...PAUSED },
      reasons: [],
      wakesIn: undefined,
    },
  );
  it(
    'holds one that Argo Rollouts began without its flag',
    { status: { ...PAUSED, controllerPause: undefined } },
    { status: { currentStepIndex: 1, phase: 'Paused' } },
  );
  it(
    'counts its duration from its stored start',
    { canary: timed('1m'), status: PAUSED },
    { fired: { 'hold-pause': `the pause lasts until ${inSeconds(50)}` }, wakesIn: 50 },
  );
  it(
    'ends when its time is up',
    { canary: timed(10), status: PAUSED },
    {
      fired: { 'end-pause': 'the pause is over' },
      status: { currentStepIndex: 2, ...NO_PAUSE },
      events: {
        RolloutStepCompleted: 'Normal: Rollout step 2/3 completed (pause: 10)',
        RolloutResumed: 'Normal: Rollout is resumed',
      },
    },
  );
  it(
    'ends on a promote',
    { status: PROMOTED, conditions: pausedAt(1) },
    {
      fired: { 'end-pause': 'someone promoted the Rollout' },
      status: { currentStepIndex: 2, ...NO_PAUSE },
      conditions: { Paused: 'False RolloutPaused: Rollout is paused' },
      events: { RolloutStepCompleted: 'Normal: Rollout step 2/4 completed (pause)' },
    },
  );
  it(
    'takes an empty list of conditions for a promote',
    { status: { ...PROMOTED, pauseConditions: [] } },
    { status: { currentStepIndex: 2 } },
  );
  it(
    'begins afresh after a promote of the pause before it',
    {
      canary: { steps: [PAUSE, PAUSE] },
      sets: { v1: 4, v2: 0 },
      step: 0,
      status: PROMOTED,
      conditions: pausedAt(0),
    },
    {
      status: { currentStepIndex: 1, ...beginsPause },
      conditions: pausedAt(1),
      reasons: ['RolloutStepCompleted', 'RolloutPaused'],
    },
  );
  it(
    'holds when someone skips to it from another pause',
    { step: 3, status: PROMOTED, conditions: pausedAt(1) },
    {
      fired: { 'follow-skip': 'someone skipped the step that was paused' },
      status: { currentStepIndex: 3, ...beginsPause },
      first: true,
    },
  );
  it(
    'tells step 12 from step 1',
    { canary: { steps: Array(13).fill(PAUSE) }, step: 1, status: PROMOTED, conditions: pausedAt(12) },
    { status: { currentStepIndex: 1, ...beginsPause } },
  );
  it(
    'is dropped when someone skips past it',
    { step: 2, status: PROMOTED },
    { status: { currentStepIndex: 2, ...NO_PAUSE } },
  );
  it(
    'is dropped when only its condition is left',
    { step: 2, status: { ...PAUSED, controllerPause: undefined } },
    {
      status: { currentStepIndex: 2, ...NO_PAUSE },
      events: { RolloutResumed: 'Normal: Rollout is resumed' },
    },
  );
  it(
    'is dropped from a canary without steps',
    { canary: { steps: [] }, status: PAUSED },
    { status: { currentStepIndex: undefined, ...NO_PAUSE } },
  );
  it(
    'keeps a promote, and its step, for when spec.paused ends',
    { spec: { paused: true }, status: PROMOTED, conditions: pausedAt(1) },
    { status: { currentStepIndex: 1, ...PROMOTED }, conditions: pausedAt(1), reasons: [] },
  );
  it(
    'says that it has resumed after a promote',
    { status: PROMOTED },
    { events: { RolloutResumed: 'Normal: Rollout is resumed' } },
  );
});

describe('an update', () => {
  const it = given({ canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } });
  const isHeldBy = (rule, reason) => ({ fired: { [rule]: reason }, status: { currentStepIndex: 0 } });
  const AT_ZERO = { spec: { replicas: 0 }, sets: { v1: 0, v2: 0 } };
  const neverCameUp = isHeldBy('hold-at-zero', expect.stringContaining('never came up'));

  it(
    'takes no step under spec.paused',
    { spec: { paused: true } },
    isHeldBy('hold-paused', 'spec.paused is set'),
  );
  it(
    'takes no step with an invalid spec',
    { spec: INVALID },
    isHeldBy('hold-invalid', 'spec.rollbackWindow.revisions: must not be negative'),
  );
  it(
    'takes no step while a new template is yet to be taken up',
    { image: 'v3' },
    isHeldBy('hold-at-zero', undefined),
  );
  it('takes no step at 0 replicas, if its pods never came up', { ...AT_ZERO, peak: [2, 0, 0] }, neverCameUp);
  it('takes no step at 0 replicas, if it has timed out', { ...AT_ZERO, conditions: TIMED_OUT }, neverCameUp);
  it('goes on at 0 replicas if it never asked for pods', { ...AT_ZERO, peak: [0, 0, 0] }, isDone);
  it(
    'goes on at 0 replicas if it has no record of its pods',
    { ...AT_ZERO, conditions: { Completed: undefined } },
    isDone,
  );
  it(
    'goes on at 0 replicas if it is promoted in full',
    { ...AT_ZERO, peak: [2, 0, 0], status: { promoteFull: true } },
    { status: { currentStepIndex: 2 } },
  );
  it(
    'is not held by spec.paused once it is finished',
    { spec: { paused: true }, sets: { v1: 4 } },
    { fired: { 'hold-paused': undefined } },
  );
});

describe('the end of a canary', () => {
  const it = given({ canary: { steps: weights(50) }, sets: { v1: 0, v2: 4 }, step: 2 });
  const completed = why => ({
    RolloutCompleted: `Normal: Rollout completed update to revision 2 (v2): ${why}`,
  });
  const BACK = {
    sets: {
      v2: 0,
      v1: {
        wasStable: true,
        size: 4,
        revision: 3,
        annotations: { 'rollout.argoproj.io/revision-history': '1' },
      },
    },
    status: { stableRS: 'v2' },
    spec: { rollbackWindow: { revisions: 1 } },
  };

  it(
    'makes it stable, and only a later write calls it Healthy',
    {},
    {
      status: {
        stableRS: 'v2',
        currentStepIndex: 2,
        phase: 'Progressing',
        message: 'waiting for traffic and pods to follow the promotion',
        canary: {},
      },
      conditions: { Completed: 'True RolloutCompleted: RolloutCompleted' },
      events: completed('Completed all 2 canary steps'),
      first: true,
    },
  );
  it('waits for all its pods', { sets: { v1: 1, v2: 3 } }, { status: { stableRS: 'v1' } });
  it(
    'tells the old pods to go first',
    { sets: { v1: 1, v2: 4 } },
    { status: { stableRS: 'v2' }, sizes: { v1: 0 }, first: false },
  );
  it(
    'behind a router, is stored first',
    { canary: ROUTED, sets: { v1: 4, v2: 4 }, services: { canary: 'v2' }, weight: 100 },
    { status: { stableRS: 'v2' }, first: true },
  );
  it(
    'without steps, has no step index',
    { canary: { steps: undefined } },
    {
      status: { stableRS: 'v2', currentStepIndex: undefined },
      events: completed('Completed all 0 canary steps'),
    },
  );
  it(
    'is reached by an index beyond the last step',
    { step: 7 },
    { status: { stableRS: 'v2', currentStepIndex: 2 } },
  );
  it(
    'is skipped to by a full promotion',
    { step: 1, status: { ...PAUSED, promoteFull: true } },
    {
      fired: { 'skip-steps': 'someone asked for a full promotion' },
      status: { currentStepIndex: 2, promoteFull: true, ...NO_PAUSE },
      first: true,
    },
  );
  it(
    'uses a full promotion up',
    { status: { promoteFull: true } },
    { status: { stableRS: 'v2', promoteFull: undefined }, events: completed('Full promotion requested') },
  );
  it(
    'is skipped to by a rollback within the window',
    { ...BACK, step: 0 },
    { fired: { 'skip-steps': 'this is a rollback within the window' } },
  );
  it('names a rollback within the window in its event', BACK, {
    events: {
      RolloutCompleted: 'Normal: Rollout completed update to revision 3 (v1): Rollback within window',
    },
  });
});
