import { stepHashes } from '../../../src/api/hash/index.js';
import { ABORTED, DESIRED, given, INVALID, weights, starting } from './scene.js';

describe('the growth of a canary without a router', () => {
  const it = given({ spec: { replicas: 10 } });

  it(
    'rounds the default maxSurge of 25% up',
    { canary: { maxUnavailable: 0 }, sets: { v1: 10, v2: 0 } },
    {
      sizes: { v2: 3 },
      fired: { 'add-pods': 'revision 2 has 0 pods and should have 3' },
      events: { ScalingReplicaSet: 'Normal: Scaled up ReplicaSet web-v2 (revision 2) from 0 to 3' },
    },
  );
  it(
    'takes a numeric maxSurge for a count of pods',
    { canary: { maxSurge: 2, maxUnavailable: 0 }, sets: { v1: 10, v2: 0 } },
    { sizes: { v2: 2 } },
  );
  it(
    "never goes past the step's weight",
    { canary: { steps: weights(10) }, sets: { v1: 9, v2: 0 } },
    { sizes: { v2: 1 } },
  );
  it(
    'adds one extra pod, if that is nearer the weight',
    { canary: { steps: weights(5) }, sets: { v1: 10, v2: 0 } },
    { sizes: { v2: 1 } },
  );
  it(
    'shares a scale-up between stable and the canary',
    { canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } },
    { sizes: { v1: 5, v2: 5 } },
  );
  it(
    'scales stable before the canary',
    {
      canary: { steps: weights(50), maxSurge: 1, maxUnavailable: 0 },
      sets: { v1: 2, v2: 2 },
      spec: { replicas: 10 },
    },
    { writes: ['apply ReplicaSet web-v1', 'apply ReplicaSet web-v2'] },
  );
  it(
    'favours a new canary that can free the pods of an overtaken one',
    { canary: { steps: weights(50), maxSurge: 2, maxUnavailable: 0 }, sets: { v1: 4, v2: 6, v3: 0 } },
    { sizes: { v3: 2 } },
  );
  it(
    'gives stable what the canary leaves of the surge',
    { canary: { steps: weights(20), maxSurge: 3, maxUnavailable: 0 }, sets: { v1: 4, v2: 6, v3: 0 } },
    { sizes: { v3: 2, v1: 5 } },
  );
  it('waits for a shrink that is still under way', { sets: { v1: { size: 8, pods: 9 } } }, { sizes: {} });
  it(
    'does not wait for a shrink that the ReplicaSet cannot finish',
    { sets: { v1: { size: 8, pods: 9, failure: 'forbidden' } } },
    { sizes: { v1: 10 } },
  );
});

describe('the shrinking of a canary without a router', () => {
  const it = given({ spec: { replicas: 10 } });

  it(
    'rounds the default maxUnavailable of 25% down, and comes before additions',
    { sets: { v1: 10, v2: 0 } },
    {
      sizes: { v1: 8 },
      events: { ScalingReplicaSet: 'Normal: Scaled down ReplicaSet web-v1 (revision 1) from 10 to 8' },
    },
  );
  it(
    'takes one pod if both budgets come to 0',
    { canary: { maxSurge: 0, maxUnavailable: '5%' }, sets: { v1: 10, v2: 0 } },
    { sizes: { v1: 9 } },
  );
  it(
    'takes all of maxUnavailable if there is no surge',
    { canary: { maxSurge: 0, maxUnavailable: 3 }, sets: { v1: 10, v2: 0 } },
    { sizes: { v1: 7 } },
  );
  it(
    "takes stable's pods as the canary's turn available",
    { sets: { v1: 8, v2: starting(5, 3) } },
    { sizes: { v1: 5 } },
  );
  it(
    'shares the budget between an overtaken canary and stable',
    { sets: { v1: 9, v2: 1, v3: 0 } },
    { sizes: { v2: 0, v1: 8 } },
  );
  it(
    "takes an overtaken canary's unavailable pods at no cost",
    { sets: { v1: 6, v2: starting(4, 1), v3: 0 } },
    { sizes: { v2: 1 } },
  );
  it(
    "spares stable's unavailable pods, which may only be starting",
    { sets: { v1: starting(8, 2), v2: starting(5) } },
    { sizes: {} },
  );
  it(
    'does not hold growth back if it is refused',
    { sets: { v1: 10, v2: 0 }, refuses: { 'ReplicaSet web-v1': 403 } },
    { sizes: { v2: 3 } },
  );
  it(
    'takes an aborted canary down as far as the budget allows',
    { sets: { v1: 5, v2: 5 }, status: ABORTED },
    { sizes: { v2: 3 } },
  );
  it('follows a scale-in of a finished Rollout', { sets: { v1: 20 } }, { sizes: { v1: 10 } });
  it(
    "counts the canary's stragglers as up under replicaProgressThreshold",
    {
      canary: { maxUnavailable: 0, replicaProgressThreshold: { type: 'Percent', value: 50 } },
      sets: { v1: 10, v2: starting(5, 2) },
    },
    { sizes: { v1: 6 } },
  );
  it(
    "does not count stable's stragglers as up under replicaProgressThreshold",
    {
      canary: {
        maxUnavailable: 0,
        steps: weights(0),
        replicaProgressThreshold: { type: 'Percent', value: 50 },
      },
      sets: { v1: starting(10, 5), v2: 3 },
    },
    { sizes: {} },
  );
  it(
    'lets no pod go down if maxUnavailable is unreadable',
    { canary: { maxUnavailable: 'some', maxSurge: 'many' }, sets: { v1: 5, v2: 5 }, status: ABORTED },
    { sizes: { v1: 6 } },
  );
});

describe('making room within maxSurge', () => {
  const it = given({ canary: { maxSurge: 1, maxUnavailable: 0 } });

  it(
    'gives up canary pods that are not up, after a scale-in',
    { sets: { v1: 4, v2: starting(3) } },
    { sizes: { v2: 1 } },
  );
  it(
    'gives up only as many pods as the surge calls for',
    { sets: { v1: 3, v2: starting(4, 1) } },
    { sizes: { v2: 2 } },
  );
  it(
    "never gives up the canary's last pod",
    { canary: { maxSurge: 0, maxUnavailable: 1 }, spec: { replicas: 1 }, sets: { v1: 0, v2: starting(1) } },
    { sizes: {} },
  );
  it(
    'gives up no pod while the update is held',
    { spec: { paused: true }, sets: { v1: 4, v2: starting(3) } },
    { sizes: {} },
  );

  const CROWDED = { canary: { steps: weights(25) }, sets: { v1: starting(3, 1), v2: 2, v3: 0 } };
  it("takes one of a sick stable's dead pods for a fix", CROWDED, { sizes: { v1: 2 } });
  it(
    "takes several of a sick stable's dead pods, if the surge is exceeded",
    { ...CROWDED, sets: { v1: starting(3, 0), v2: 3, v3: 0 } },
    { sizes: { v1: 1 } },
  );
  it(
    'never takes a live pod of stable for a fix',
    { ...CROWDED, sets: { v1: 3, v2: starting(1), v3: 0 } },
    { sizes: { v2: 0 } },
  );
  it(
    'spares a sick stable if the surge has room',
    { ...CROWDED, sets: { v1: starting(3, 1), v2: 1, v3: 0 } },
    { sizes: { v3: 1 } },
  );
  it(
    'spares a sick stable if the fix has its pods',
    { ...CROWDED, sets: { v1: starting(3, 1), v2: 1, v3: 1 } },
    { sizes: {} },
  );
  it(
    'spares a sick stable while a pod of the fix is starting',
    { canary: { steps: weights(50) }, sets: { v1: starting(2, 1), v2: 2, v3: starting(1) } },
    { sizes: {} },
  );
  it(
    'is not needed without an overtaken canary, while the surge has room',
    { canary: { steps: weights(75) }, sets: { v1: starting(3, 1), v2: 1 } },
    { sizes: { v2: 2 } },
  );
  it(
    "takes a sick stable's dead pod if the surge is full, with no overtaken canary",
    { canary: { steps: weights(75) }, sets: { v1: starting(3, 1), v2: 2 } },
    { sizes: { v1: 2 } },
  );
});

describe('a held canary', () => {
  const it = given({
    canary: { steps: [{ setWeight: 25 }, { setWeight: 75 }] },
    step: 1,
    spec: { paused: true },
  });
  const NEW_STEPS = {
    spec: { paused: false, ...INVALID },
    status: { currentStepHash: stepHashes([]).current },
  };

  it('stays halfway through a step', { sets: { v1: 2, v2: 2 } }, { sizes: {} });
  it(
    'keeps the weight that it has reached through a scale-up',
    { spec: { replicas: 8 }, sets: { v1: 3, v2: 1 } },
    { sizes: { v1: 6, v2: 2 } },
  );
  it(
    "keeps no more than the step's weight through a scale-in",
    { sets: { v1: 4, v2: 4 } },
    { sizes: { v1: 1, v2: 3 } },
  );
  it(
    'does not start on a full promotion',
    { status: { promoteFull: true }, sets: { v1: 4, v2: 0 } },
    { sizes: {} },
  );
  it('keeps its share when its steps are edited', { ...NEW_STEPS, sets: { v1: 2, v2: 2 } }, { sizes: {} });
  it(
    'keeps its share through a scale-in when its steps are edited',
    { ...NEW_STEPS, sets: { v1: 6, v2: 2 } },
    { sizes: { v1: 3, v2: 1 } },
  );
  it(
    'gets no pod from edited steps if it had none',
    { ...NEW_STEPS, sets: { v1: 0, v2: 0 } },
    { sizes: { v1: 4 } },
  );
  it(
    'keeps its share when the strategy is gone',
    { spec: { strategy: undefined }, sets: { v1: 2, v2: 2 } },
    { sizes: {} },
  );
  it(
    'takes a weight above 100 for 100',
    { canary: { steps: [{ setWeight: 500 }, { pause: {} }] }, sets: { v1: 0, v2: 4 } },
    { sizes: {} },
  );
  it(
    'leaves the pods of a revision that is about to be current',
    { spec: { paused: false }, image: 'v3', sets: { v3: 1, v1: 3, v2: 1 } },
    { sizes: {} },
  );
  it(
    'retires a revision that an invalid spec keeps from becoming current',
    { spec: INVALID, image: 'v3', sets: { v3: 1, v1: 3, v2: 1 } },
    { sizes: { v3: 0 } },
  );
});

describe("the Rollout's size", () => {
  const it = given({ canary: { steps: weights(50) } });
  const sizedFor = (size, text = '5') => ({ size, annotations: { [DESIRED]: text } });

  it(
    'is recorded on stable and the canary',
    { sets: { v1: sizedFor(2), v2: sizedFor(0), v3: sizedFor(2, 'some') } },
    {
      annotated: { v1: { [DESIRED]: '4' }, v3: { [DESIRED]: '4' } },
      fired: { 'record-rollout-size': "the Rollout's size is 4" },
      events: { ScalingReplicaSet: undefined },
    },
  );
  it(
    'is recorded with every resize',
    { sets: { v1: 2, v2: sizedFor(0) } },
    { annotated: { v2: { [DESIRED]: '4' } } },
  );
  it(
    'is not recorded on a ReplicaSet without pods',
    { canary: { steps: weights(0) }, sets: { v1: 4, v2: sizedFor(0) } },
    { annotated: {} },
  );
  it(
    'is not recorded on an old revision',
    { blueGreen: { activeService: 'active' }, sets: { v0: sizedFor(4), v1: 4 } },
    { fired: { 'record-rollout-size': undefined } },
  );
});
