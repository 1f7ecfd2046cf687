import { stepHashes } from '../../../src/api/hash/index.js';
import { ago, inSeconds } from '../support/plan.js';
import {
  INVALID,
  ABORTED,
  DEADLINE,
  given,
  NEVER_HEALTHY,
  pausedFor,
  reused,
  STABLE_AT,
  weights,
} from './scene.js';

const STEPS = { steps: weights(50) };

describe('an update', () => {
  const it = given({ canary: STEPS, image: 'v2', sets: { v2: 0, v1: 4 }, metadata: { generation: 2 } });
  const MID_UPDATE = { image: 'v3', sets: { v3: 0, v1: 2, v2: 2 }, step: 1 };
  const NEW_STEPS = { sets: { v1: 2, v2: 2 }, step: 1, status: { currentStepHash: 'other' } };

  it(
    'starts at step 0, and takes up the generation',
    {},
    {
      status: {
        currentPodHash: 'v2',
        stableRS: 'v1',
        currentStepIndex: 0,
        observedGeneration: '2',
        promoteFull: undefined,
        blueGreen: {},
        duration: { rolloutStartedAt: ago(0) },
      },
      conditions: { Progressing: 'True NewReplicaSetCreated: Created new replica set "web-v2"' },
      reasons: ['RolloutUpdated', 'NewReplicaSetCreated'],
      events: {
        RolloutUpdated: 'Normal: Rollout updated to revision 2',
        NewReplicaSetCreated: 'Normal: Created ReplicaSet web-v2 (revision 2)',
      },
      first: true,
      sizes: {},
    },
  );
  it(
    'says at its start that the Rollout is no longer complete',
    { conditions: { Completed: 'True RolloutCompleted: RolloutCompleted' } },
    { events: { RolloutNotCompleted: 'Normal: Rollout not completed, started update to revision 2 (v2)' } },
  );
  it(
    'ends an earlier InvalidSpec when it starts',
    { conditions: { InvalidSpec: 'True InvalidSpec: Bad' } },
    { conditions: { InvalidSpec: undefined } },
  );
  it(
    'starts with the step hash that Argo Rollouts gives it',
    { canary: { steps: [{ pause: {} }] }, status: { currentStepHash: 'other' } },
    { status: { currentStepHash: '6b9b86fbd5' } },
  );
  it(
    'starts with no step index if it has no steps',
    { canary: { steps: undefined } },
    { status: { currentStepHash: '5ffbfbbd64', currentStepIndex: undefined } },
  );
  it(
    'starts without the pause and the full promotion of the last update',
    { ...MID_UPDATE, status: { ...pausedFor('CanaryPauseStep'), promoteFull: true } },
    {
      status: {
        currentStepIndex: 0,
        pauseConditions: undefined,
        controllerPause: undefined,
        promoteFull: undefined,
      },
    },
  );
  it(
    'starts without the abort of the last update',
    { ...MID_UPDATE, status: ABORTED },
    { status: { abort: undefined, abortedAt: undefined } },
  );
  it(
    'starts with an abort that is yet to be recorded',
    { ...MID_UPDATE, status: { abort: true } },
    { status: { currentPodHash: 'v3', abort: true } },
  );
  it(
    'starts again when the steps change',
    { ...NEW_STEPS, conditions: { Progressing: 'True NewReplicaSetCreated: Created' }, idle: 9 },
    {
      status: {
        currentStepIndex: 0,
        currentStepHash: stepHashes(STEPS.steps).current,
        observedGeneration: '2',
        duration: { rolloutStartedAt: ago(0) },
      },
      conditions: { Progressing: 'True ReplicaSetUpdated: ReplicaSet "web-v2" is progressing.' },
      reasons: [],
    },
  );
  it(
    'restarts the clock when the steps change at step 0',
    { ...NEW_STEPS, step: 0, idle: 9 },
    { restartsClock: true },
  );
  it(
    'keeps a full promotion when the steps change',
    { ...NEW_STEPS, status: { ...NEW_STEPS.status, promoteFull: true } },
    { status: { promoteFull: true } },
  );
  it(
    'keeps an abort when the steps change',
    { ...NEW_STEPS, status: { ...NEW_STEPS.status, ...ABORTED } },
    { status: { ...ABORTED, duration: undefined } },
  );
  it(
    'takes new steps as done if it is finished',
    { ...NEW_STEPS, image: 'v1', sets: { v1: 4 } },
    { status: { currentStepIndex: 2, phase: 'Healthy', duration: undefined }, reasons: [] },
  );
  it(
    'starts again as blue-green when the strategy changes to that',
    {
      image: 'v1',
      sets: { v1: 4 },
      spec: { strategy: { blueGreen: { activeService: 'active' } } },
      services: { active: 'v1' },
      status: { canary: { stablePingPong: 'ping' } },
    },
    {
      status: { currentStepHash: undefined, currentStepIndex: undefined, canary: {} },
      cause: 'restart-steps: the steps or the strategy have changed',
    },
  );
  it(
    'starts again as a canary when the strategy changes to that',
    {
      image: 'v1',
      sets: { v1: 4 },
      status: {
        currentStepHash: undefined,
        currentStepIndex: undefined,
        blueGreen: { activeSelector: 'v1' },
      },
    },
    { status: { currentStepIndex: 2, blueGreen: {} } },
  );
  it(
    'keeps its selectors and drops its approval when it starts in blue-green',
    {
      blueGreen: { activeService: 'active' },
      services: { active: null },
      status: { blueGreen: { activeSelector: 'v1', scaleUpPreviewCheckPoint: true } },
    },
    { status: { currentPodHash: 'v2', blueGreen: { activeSelector: 'v1' } } },
  );
  it(
    'is still a canary if its step hash is lost',
    { sets: { v1: 2, v2: 2 }, status: { currentStepHash: undefined }, spec: INVALID },
    { sizes: {} },
  );
});

describe('a rollback', () => {
  const WAS_STABLE = { wasStable: true };
  const it = given({
    canary: STEPS,
    image: 'v1',
    sets: { v1: reused('1', 5, WAS_STABLE), v2: 0, v3: 0, v4: 4 },
    status: { stableRS: 'v4' },
  });
  const window = revisions => ({ spec: { rollbackWindow: { revisions } } });
  const ends = completionStatus => ({ 'duration.completionStatus': completionStatus });
  const takesSteps = {
    status: { currentStepIndex: 0, promoteFull: undefined, ...ends('RolledBack') },
    reasons: ['RolloutUpdated'],
  };
  const TO_STABLE = { sets: { v1: reused('1', 3, { size: 2 }), v2: 2 }, status: { stableRS: 'v1' } };

  it(
    'takes the steps',
    {},
    { ...takesSteps, conditions: { Progressing: 'True FoundNewReplicaSet: Found new replica set "web-v1"' } },
  );
  it('takes the steps outside the window', window(2), takesSteps);
  it(
    'takes the steps within the window, if the revision was never stable',
    { ...window(3), sets: { v1: reused('1', 5), v2: 0, v3: 0, v4: 4 } },
    takesSteps,
  );
  it('skips the steps within the window', window(3), {
    status: { currentStepIndex: 2, ...ends('FastRolledBack') },
    events: { SkipSteps: 'Normal: Rollback within the rollback window' },
  });
  it(
    'does not count revisions after stable towards the window',
    {
      ...window(1),
      sets: { v1: reused('1', 5, WAS_STABLE), v2: 2, v3: 0, v4: 2 },
      status: { stableRS: 'v2' },
    },
    { status: { currentStepIndex: 2 } },
  );
  it(
    'does not count revisions before its own towards the window',
    { ...window(1), sets: { v0: 0, v1: reused('1', 5, WAS_STABLE), v2: 4 }, status: { stableRS: 'v2' } },
    { status: { currentStepIndex: 2 } },
  );
  it(
    'leaves standing an abort that comes with it',
    { ...window(3), status: { abort: true } },
    { status: { currentStepIndex: 0, abort: true } },
  );
  it(
    'is not an update to a newer revision',
    { ...window(9), image: 'v5', sets: { v5: 0, v4: 4 } },
    { status: { currentStepIndex: 0, ...ends(undefined) } },
  );
  it(
    'to stable skips the steps, and ends an abort',
    { ...TO_STABLE, status: { stableRS: 'v1', abort: true } },
    {
      status: { currentStepIndex: 2, abort: undefined, ...ends('FastRolledBack') },
      events: { SkipSteps: 'Normal: Rollback to the stable ReplicaSet' },
    },
  );
  it(
    'announces no skip if there are no steps',
    { ...TO_STABLE, canary: { steps: [] } },
    { events: { SkipSteps: undefined } },
  );
  it(
    'belongs to the update that it interrupts',
    { status: { duration: { rolloutStartedAt: ago(60) } } },
    { status: { 'duration.rolloutStartedAt': ago(60) } },
  );
  it(
    'does not belong to an update that had ended',
    { status: { duration: { rolloutStartedAt: ago(60), finishedAt: ago(9) } } },
    { status: { 'duration.rolloutStartedAt': ago(0) } },
  );

  const onStandby = (seconds, first = '1', wasStable = true) => ({
    sets: {
      v1: reused(first, 5, { wasStable, size: 4, annotations: { [DEADLINE]: inSeconds(seconds) } }),
      v4: 4,
    },
  });
  const BLUE_GREEN = { blueGreen: { activeService: 'active' } };
  const isOrdinary = { status: { currentPodHash: 'v1', promoteFull: undefined } };
  it(
    'to a blue-green revision on standby is a full promotion',
    { ...BLUE_GREEN, ...onStandby(1) },
    { status: { promoteFull: true, ...ends('FastRolledBack') } },
  );
  it(
    'to a blue-green revision whose standby is over is an ordinary update',
    { ...BLUE_GREEN, ...onStandby(0) },
    isOrdinary,
  );
  it(
    'to an aborted preview that is still up is an ordinary update',
    { ...BLUE_GREEN, ...onStandby(1, '5') },
    isOrdinary,
  );
  it(
    'to a revision on standby that was never stable is an ordinary update',
    { ...BLUE_GREEN, ...onStandby(1, '1', false) },
    isOrdinary,
  );
  it(
    'to a revision on standby is an ordinary update if an abort comes with it',
    { ...BLUE_GREEN, ...onStandby(1), status: { abort: true } },
    isOrdinary,
  );
  it('to a canary revision on standby is an ordinary update', onStandby(1), isOrdinary);
});

describe('a first deploy', () => {
  const FRESH = { size: 0, annotations: { [STABLE_AT]: undefined } };
  const it = given({
    canary: STEPS,
    sets: { v1: FRESH },
    status: { stableRS: undefined },
    step: 0,
    conditions: NEVER_HEALTHY,
  });

  it(
    'is announced once',
    { status: null },
    {
      status: { currentPodHash: 'v1', stableRS: undefined },
      reasons: ['RolloutAddedToInformer', 'RolloutUpdated', 'NewReplicaSetCreated', 'RolloutNotCompleted'],
      events: { RolloutAddedToInformer: 'Normal: Rollout resource added to informer: shop/web' },
      conditions: { Healthy: undefined, Paused: undefined },
    },
  );
  it(
    'as blue-green, is never called incomplete',
    { status: null, blueGreen: { activeService: 'active' } },
    { reasons: ['RolloutAddedToInformer', 'RolloutUpdated', 'NewReplicaSetCreated'] },
  );
  it(
    'gets all its pods, and is stable from the start',
    {},
    {
      sizes: { v1: 4 },
      status: { stableRS: 'v1', currentStepIndex: 2 },
      events: { RolloutCompleted: 'Normal: Rollout completed update to revision 1 (v1): Initial deploy' },
      first: false,
      reads: [],
    },
  );
  it('cannot be aborted', { status: { abort: true } }, { status: { stableRS: 'v1', abortedAt: undefined } });
  it(
    'starts no pod under spec.paused',
    { spec: { paused: true } },
    { sizes: {}, status: { stableRS: undefined } },
  );
  it(
    'scales the pods that it has under spec.paused',
    { spec: { paused: true }, sets: { v1: { ...FRESH, size: 2 } } },
    { sizes: { v1: 4 } },
  );
});
