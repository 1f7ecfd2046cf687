import { stepHashes } from '../../../src/api/hash/index.js';
import { ABORTED, DESIRED, given, INVALID, weights, starting } from './scene.js';

describe('a canary without a router grows within maxSurge', () => {
  const it = given({ spec: { replicas: 10 } });

  it(
    '25% rounds up',
    { canary: { maxUnavailable: 0 }, sets: { v1: 10, v2: 0 } },
    {
      sizes: { v2: 3 },
      fired: { 'add-pods': 'revision 2 has 0 pods and should have 3' },
      events: { ScalingReplicaSet: 'Normal: Scaled up ReplicaSet web-v2 (revision 2) from 0 to 3' },
    },
  );
  it(
    'a number is pods',
    { canary: { maxSurge: 2, maxUnavailable: 0 }, sets: { v1: 10, v2: 0 } },
    { sizes: { v2: 2 } },
  );
  it('never past the step', { canary: { steps: weights(10) }, sets: { v1: 9, v2: 0 } }, { sizes: { v2: 1 } });
  it(
    'with one extra pod, if that is nearer the weight',
    { canary: { steps: weights(5) }, sets: { v1: 10, v2: 0 } },
    { sizes: { v2: 1 } },
  );
  it(
    'both sides share a scale-up',
    { canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } },
    { sizes: { v1: 5, v2: 5 } },
  );
  it(
    'stable comes first',
    {
      canary: { steps: weights(50), maxSurge: 1, maxUnavailable: 0 },
      sets: { v1: 2, v2: 2 },
      spec: { replicas: 10 },
    },
    { writes: ['apply ReplicaSet web-v1', 'apply ReplicaSet web-v2'] },
  );
  it(
    'unless a new canary can free the pods of an overtaken one',
    { canary: { steps: weights(50), maxSurge: 2, maxUnavailable: 0 }, sets: { v1: 4, v2: 6, v3: 0 } },
    { sizes: { v3: 2 } },
  );
  it(
    'what is left of the surge goes to the other side',
    { canary: { steps: weights(20), maxSurge: 3, maxUnavailable: 0 }, sets: { v1: 4, v2: 6, v3: 0 } },
    { sizes: { v3: 2, v1: 5 } },
  );
  it('not while a shrink is still under way', { sets: { v1: { size: 8, pods: 9 } } }, { sizes: {} });
  it(
    'unless the ReplicaSet cannot finish it',
    { sets: { v1: { size: 8, pods: 9, failure: 'forbidden' } } },
    { sizes: { v1: 10 } },
  );
});

describe('it shrinks within maxUnavailable', () => {
  const it = given({ spec: { replicas: 10 } });

  it(
    '25% rounds down, and removals come before additions',
    { sets: { v1: 10, v2: 0 } },
    {
      sizes: { v1: 8 },
      events: { ScalingReplicaSet: 'Normal: Scaled down ReplicaSet web-v1 (revision 1) from 10 to 8' },
    },
  );
  it(
    'by one pod if both budgets come to 0',
    { canary: { maxSurge: 0, maxUnavailable: '5%' }, sets: { v1: 10, v2: 0 } },
    { sizes: { v1: 9 } },
  );
  it(
    'by more if there is no surge',
    { canary: { maxSurge: 0, maxUnavailable: 3 }, sets: { v1: 10, v2: 0 } },
    { sizes: { v1: 7 } },
  );
  it("as the canary's pods turn available", { sets: { v1: 8, v2: starting(5, 3) } }, { sizes: { v1: 5 } });
  it(
    'an overtaken canary and stable share the budget',
    { sets: { v1: 9, v2: 1, v3: 0 } },
    { sizes: { v2: 0, v1: 8 } },
  );
  it('pods that are down cost nothing', { sets: { v1: 6, v2: starting(4, 1), v3: 0 } }, { sizes: { v2: 1 } });
  it("but stable's may only be starting", { sets: { v1: starting(8, 2), v2: starting(5) } }, { sizes: {} });
  it(
    'a refused removal does not hold growth back',
    { sets: { v1: 10, v2: 0 }, refuses: { 'ReplicaSet web-v1': 403 } },
    { sizes: { v2: 3 } },
  );
  it(
    'an abort takes the canary down as far as the budget allows',
    { sets: { v1: 5, v2: 5 }, status: ABORTED },
    { sizes: { v2: 3 } },
  );
  it('a finished Rollout follows a scale-in', { sets: { v1: 20 } }, { sizes: { v1: 10 } });
  it(
    'stragglers count as up under replicaProgressThreshold',
    {
      canary: { maxUnavailable: 0, replicaProgressThreshold: { type: 'Percent', value: 50 } },
      sets: { v1: 10, v2: starting(5, 2) },
    },
    { sizes: { v1: 6 } },
  );
  it(
    "but stable's do not",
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
    'an unreadable maxUnavailable lets no pod go down',
    { canary: { maxUnavailable: 'some', maxSurge: 'many' }, sets: { v1: 5, v2: 5 }, status: ABORTED },
    { sizes: { v1: 6 } },
  );
});

describe('it makes room', () => {
  const it = given({ canary: { maxSurge: 1, maxUnavailable: 0 } });

  it(
    'after a scale-in, by giving up canary pods that are not up',
    { sets: { v1: 4, v2: starting(3) } },
    { sizes: { v2: 1 } },
  );
  it('only as many as the surge calls for', { sets: { v1: 3, v2: starting(4, 1) } }, { sizes: { v2: 2 } });
  it(
    'and never the last',
    { canary: { maxSurge: 0, maxUnavailable: 1 }, spec: { replicas: 1 }, sets: { v1: 0, v2: starting(1) } },
    { sizes: {} },
  );
  it(
    'not while the update is held',
    { spec: { paused: true }, sets: { v1: 4, v2: starting(3) } },
    { sizes: {} },
  );

  const CROWDED = { canary: { steps: weights(25) }, sets: { v1: starting(3, 1), v2: 2, v3: 0 } };
  it("for a fix, by one of a sick stable's dead pods", CROWDED, { sizes: { v1: 2 } });
  it(
    'or more, if the surge is exceeded',
    { ...CROWDED, sets: { v1: starting(3, 0), v2: 3, v3: 0 } },
    { sizes: { v1: 1 } },
  );
  it('never by a live one', { ...CROWDED, sets: { v1: 3, v2: starting(1), v3: 0 } }, { sizes: { v2: 0 } });
  it(
    'not if the surge has room',
    { ...CROWDED, sets: { v1: starting(3, 1), v2: 1, v3: 0 } },
    { sizes: { v3: 1 } },
  );
  it(
    'not if the fix has its pods',
    { ...CROWDED, sets: { v1: starting(3, 1), v2: 1, v3: 1 } },
    { sizes: {} },
  );
  it(
    'not while a pod of the fix is starting',
    { canary: { steps: weights(50) }, sets: { v1: starting(2, 1), v2: 2, v3: starting(1) } },
    { sizes: {} },
  );
  it(
    'not without an overtaken canary',
    { canary: { steps: weights(75) }, sets: { v1: starting(3, 1), v2: 1 } },
    { sizes: { v2: 2 } },
  );
  it(
    'nor when that leaves the surge full',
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
  it('and through a scale-in', { ...NEW_STEPS, sets: { v1: 6, v2: 2 } }, { sizes: { v1: 3, v2: 1 } });
  it('gets no pod if it had none', { ...NEW_STEPS, sets: { v1: 0, v2: 0 } }, { sizes: { v1: 4 } });
  it(
    'keeps its share when the strategy is gone',
    { spec: { strategy: undefined }, sets: { v1: 2, v2: 2 } },
    { sizes: {} },
  );
  it(
    'takes a weight out of range for the nearest',
    { canary: { steps: [{ setWeight: 500 }, { pause: {} }] }, sets: { v1: 0, v2: 4 } },
    { sizes: {} },
  );
  it(
    'leaves the pods of a revision that is about to be current',
    { spec: { paused: false }, image: 'v3', sets: { v3: 1, v1: 3, v2: 1 } },
    { sizes: {} },
  );
  it(
    'but not while an invalid spec keeps it from that',
    { spec: INVALID, image: 'v3', sets: { v3: 1, v1: 3, v2: 1 } },
    { sizes: { v3: 0 } },
  );
});

describe("the Rollout's size is recorded", () => {
  const it = given({ canary: { steps: weights(50) } });
  const sizedFor = (size, text = '5') => ({ size, annotations: { [DESIRED]: text } });

  it(
    'on stable and the canary',
    { sets: { v1: sizedFor(2), v2: sizedFor(0), v3: sizedFor(2, 'some') } },
    {
      annotated: { v1: { [DESIRED]: '4' }, v3: { [DESIRED]: '4' } },
      fired: { 'record-rollout-size': "the Rollout's size is 4" },
      events: { ScalingReplicaSet: undefined },
    },
  );
  it('with every resize', { sets: { v1: 2, v2: sizedFor(0) } }, { annotated: { v2: { [DESIRED]: '4' } } });
  it(
    'not on one without pods',
    { canary: { steps: weights(0) }, sets: { v1: 4, v2: sizedFor(0) } },
    { annotated: {} },
  );
  it(
    'nor on an old one',
    { blueGreen: { activeService: 'active' }, sets: { v0: sizedFor(4), v1: 4 } },
    { fired: { 'record-rollout-size': undefined } },
  );
});
