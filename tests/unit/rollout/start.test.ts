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

describe('an update starts', () => {
  const it = given({ canary: STEPS, image: 'v2', sets: { v2: 0, v1: 4 }, metadata: { generation: 2 } });
  const MID_UPDATE = { image: 'v3', sets: { v3: 0, v1: 2, v2: 2 }, step: 1 };
  const NEW_STEPS = { sets: { v1: 2, v2: 2 }, step: 1, status: { currentStepHash: 'other' } };

  it(
    'at step 0, and takes up the generation',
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
    'and says that the Rollout is no longer complete',
    { conditions: { Completed: 'True RolloutCompleted: RolloutCompleted' } },
    { events: { RolloutNotCompleted: 'Normal: Rollout not completed, started update to revision 2 (v2)' } },
  );
  it(
    'ending an earlier InvalidSpec',
    { conditions: { InvalidSpec: 'True InvalidSpec: Bad' } },
    { conditions: { InvalidSpec: undefined } },
  );
  it(
    'with the step hash that Argo Rollouts gives it',
    { canary: { steps: [{ pause: {} }] }, status: { currentStepHash: 'other' } },
    { status: { currentStepHash: '6b9b86fbd5' } },
  );
  it(
    'without steps, at none',
    { canary: { steps: undefined } },
    { status: { currentStepHash: '5ffbfbbd64', currentStepIndex: undefined } },
  );
  it(
    'without the pause and the full promotion of the last',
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
    'or its abort',
    { ...MID_UPDATE, status: ABORTED },
    { status: { abort: undefined, abortedAt: undefined } },
  );
  it(
    'but with an abort that is yet to be recorded',
    { ...MID_UPDATE, status: { abort: true } },
    { status: { currentPodHash: 'v3', abort: true } },
  );
  it(
    'again when the steps change',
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
  it('which restarts the clock at step 0 too', { ...NEW_STEPS, step: 0, idle: 9 }, { restartsClock: true });
  it(
    'and keeps a full promotion',
    { ...NEW_STEPS, status: { ...NEW_STEPS.status, promoteFull: true } },
    { status: { promoteFull: true } },
  );
  it(
    'and an abort',
    { ...NEW_STEPS, status: { ...NEW_STEPS.status, ...ABORTED } },
    { status: { ...ABORTED, duration: undefined } },
  );
  it(
    'a finished one takes new steps as done',
    { ...NEW_STEPS, image: 'v1', sets: { v1: 4 } },
    { status: { currentStepIndex: 2, phase: 'Healthy', duration: undefined }, reasons: [] },
  );
  it(
    'as blue-green, when the strategy changes',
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
    'or as a canary',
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
    'a blue-green one keeps its selectors, and no approval',
    {
      blueGreen: { activeService: 'active' },
      services: { active: null },
      status: { blueGreen: { activeSelector: 'v1', scaleUpPreviewCheckPoint: true } },
    },
    { status: { currentPodHash: 'v2', blueGreen: { activeSelector: 'v1' } } },
  );
  it(
    'a canary whose step hash is lost is still a canary',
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
  it('outside the window too', window(2), takesSteps);
  it(
    'within it too, if the revision was never stable',
    { ...window(3), sets: { v1: reused('1', 5), v2: 0, v3: 0, v4: 4 } },
    takesSteps,
  );
  it('within it, skips them', window(3), {
    status: { currentStepIndex: 2, ...ends('FastRolledBack') },
    events: { SkipSteps: 'Normal: Rollback within the rollback window' },
  });
  it(
    'later revisions do not count towards the window',
    {
      ...window(1),
      sets: { v1: reused('1', 5, WAS_STABLE), v2: 2, v3: 0, v4: 2 },
      status: { stableRS: 'v2' },
    },
    { status: { currentStepIndex: 2 } },
  );
  it(
    'nor do earlier ones',
    { ...window(1), sets: { v0: 0, v1: reused('1', 5, WAS_STABLE), v2: 4 }, status: { stableRS: 'v2' } },
    { status: { currentStepIndex: 2 } },
  );
  it(
    'an abort that comes with it stands',
    { ...window(3), status: { abort: true } },
    { status: { currentStepIndex: 0, abort: true } },
  );
  it(
    'a newer revision is none',
    { ...window(9), image: 'v5', sets: { v5: 0, v4: 4 } },
    { status: { currentStepIndex: 0, ...ends(undefined) } },
  );
  it(
    'to stable skips them, and ends an abort',
    { ...TO_STABLE, status: { stableRS: 'v1', abort: true } },
    {
      status: { currentStepIndex: 2, abort: undefined, ...ends('FastRolledBack') },
      events: { SkipSteps: 'Normal: Rollback to the stable ReplicaSet' },
    },
  );
  it(
    'with no steps, has none to skip',
    { ...TO_STABLE, canary: { steps: [] } },
    { events: { SkipSteps: undefined } },
  );
  it(
    'belongs to the update that it interrupts',
    { status: { duration: { rolloutStartedAt: ago(60) } } },
    { status: { 'duration.rolloutStartedAt': ago(60) } },
  );
  it(
    'not to one that had ended',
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
  it('not once its time is up', { ...BLUE_GREEN, ...onStandby(0) }, isOrdinary);
  it('nor to an aborted preview that is still up', { ...BLUE_GREEN, ...onStandby(1, '5') }, isOrdinary);
  it('nor to an older one that was never stable', { ...BLUE_GREEN, ...onStandby(1, '1', false) }, isOrdinary);
  it('nor with an abort', { ...BLUE_GREEN, ...onStandby(1), status: { abort: true } }, isOrdinary);
  it('nor for a canary', onStandby(1), isOrdinary);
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
    'but scales those that it has',
    { spec: { paused: true }, sets: { v1: { ...FRESH, size: 2 } } },
    { sizes: { v1: 4 } },
  );
});
