import { ABORTED, DESIRED, given, INVALID, PAUSE, recorded, ROUTED, weights, starting } from './scene.js';

const HALFWAY = {
  canary: { ...ROUTED, steps: weights(50) },
  sets: { v1: 4, v2: 2 },
  services: { canary: 'v2' },
  weight: 50,
};

describe('behind a router, a step', () => {
  const it = given({ ...HALFWAY, weight: 0 });
  const scaled = (...scales) => ({
    steps: [{ setWeight: 50 }, ...scales.map(setCanaryScale => ({ setCanaryScale })), PAUSE],
  });

  it(
    'adds canary pods on top of stable, rounding up',
    {
      canary: { steps: weights(41) },
      spec: { replicas: 10 },
      sets: { v1: 10, v2: 0 },
      services: { canary: 'v1' },
    },
    { sizes: { v2: 5 }, pins: {}, weight: undefined },
  );
  it(
    'then points the canary side',
    { services: { canary: 'v1' } },
    { pins: { canary: 'v2' }, weight: undefined },
  );
  it(
    'then sets the weight',
    {},
    { weight: 50, fired: { 'await-traffic': 'the canary has weight 0, and the step wants 50' } },
  );
  it(
    'then ends, and reports the weights',
    { weight: 50 },
    {
      status: { currentStepIndex: 1, ...recorded(50) },
      events: { TrafficWeightUpdated: 'Normal: Traffic weight updated from 0 to 50' },
    },
  );
  it(
    'lowers the weight before the pods',
    { canary: { steps: weights(25) }, weight: 50 },
    { weight: 25, sizes: {} },
  );
  it(
    'and ends only after them',
    { canary: { steps: weights(25) }, weight: 25 },
    { sizes: { v2: 1 }, fired: { 'await-pods': 'the canary has more pods than the step wants' } },
  );
  it(
    'when they have really gone',
    { canary: { steps: weights(25) }, weight: 25, sets: { v1: 4, v2: { size: 1, pods: 2 } } },
    { status: { currentStepIndex: 0 } },
  );
  it(
    'keeps a pod behind the canary side at a weight of 0',
    { canary: { steps: weights(0) } },
    { sizes: { v2: 1 }, pins: { canary: 'v1' } },
  );
  it('is lifted to minPodsPerReplicaSet', { canary: { minPodsPerReplicaSet: 3 } }, { sizes: { v2: 3 } });
  it('but not above replicas', { canary: { minPodsPerReplicaSet: 9 } }, { sizes: { v2: 4 } });
  it(
    'nor from no weight',
    { canary: { minPodsPerReplicaSet: 3, steps: weights(0) }, services: { canary: 'v1' } },
    { sizes: { v2: 0 } },
  );
  it(
    'sizes the canary by setCanaryScale.replicas',
    { canary: scaled({ replicas: 7 }), step: 1 },
    { sizes: { v2: 7 } },
  );
  it('or by its weight', { canary: scaled({ weight: 75 }), step: 1 }, { sizes: { v2: 3 } });
  it(
    'even below what its traffic needs',
    { canary: scaled({ replicas: 1 }), step: 1, weight: 50 },
    { sizes: { v2: 1 } },
  );
  it('in either form', { canary: scaled({ weight: 25 }), step: 1, weight: 50 }, { sizes: { v2: 1 } });
  it(
    'but not while a higher weight is still live',
    { canary: scaled({ replicas: 1 }), step: 1, weight: 75 },
    { sizes: {} },
  );
  it(
    'nor to 0 while it has traffic',
    { canary: scaled({ replicas: 0 }), step: 1, weight: 50 },
    { sizes: {}, weight: 0 },
  );
  it(
    'nor at 0 replicas',
    { canary: scaled({ replicas: 7 }), step: 1, spec: { replicas: 0 } },
    { sizes: { v1: 0, v2: 0 } },
  );
  it(
    'until matchTrafficWeight',
    {
      canary: scaled({ replicas: 7 }, { matchTrafficWeight: true, replicas: 7 }),
      step: 2,
      sets: { v1: 4, v2: 7 },
    },
    { sizes: { v2: 2 } },
  );
  it('or the end of the steps', { canary: scaled({ replicas: 1 }), step: 3 }, { sizes: { v2: 4 } });
  it(
    'names a setCanaryScale that is done',
    { canary: scaled({ replicas: 2 }), step: 1, weight: 50 },
    { events: { RolloutStepCompleted: 'Normal: Rollout step 2/3 completed (setCanaryScale{replicas: 2})' } },
  );
  it(
    'regains at once a weight that it had reached',
    {
      canary: { steps: [{ setWeight: 50 }, { setWeight: 100 }] },
      step: 1,
      sets: { v1: 4, v2: starting(4, 3) },
    },
    { weight: 50 },
  );
  it(
    'but not on a full promotion',
    {
      canary: { steps: [{ setWeight: 50 }, { setWeight: 100 }] },
      step: 1,
      sets: { v1: 4, v2: starting(4, 3) },
      status: { promoteFull: true },
    },
    { weight: undefined },
  );
  it(
    'a router that has left at a weight of 0 sizes nothing',
    { canary: { trafficRouting: undefined }, status: recorded(0) },
    { sizes: { v1: 2 } },
  );
  it(
    'tells a weight once',
    { weight: 50, status: recorded(50) },
    { events: { TrafficWeightUpdated: undefined } },
  );
  it(
    'and from where it came',
    { weight: 50, status: recorded(25) },
    { events: { TrafficWeightUpdated: 'Normal: Traffic weight updated from 25 to 50' } },
  );
  it(
    'reports the revision that really has the weight',
    { weight: 50, sets: { v1: 4, v2: 2, v3: 0 } },
    { status: recorded(50) },
  );
  it(
    'and reports the route as it is while stable is missing',
    { sets: { v2: starting(2) }, status: recorded(50) },
    { status: recorded(0) },
  );
});

describe('a held canary behind a router', () => {
  const it = given({
    ...HALFWAY,
    canary: { ...ROUTED, steps: [{ setWeight: 25 }, { setWeight: 75 }] },
    step: 1,
    spec: { paused: true },
  });
  const sizedFor4 = size => ({ size, annotations: { [DESIRED]: '4' } });
  const NEW_STEPS = { spec: INVALID, status: { currentStepHash: 'other' } };
  const staysPut = { sizes: {}, weight: undefined };

  it('stays where it is', {}, staysPut);
  it('keeps pods that are ahead of its weight', { weight: 25, sets: { v1: 4, v2: 3 } }, staysPut);
  it(
    'which shrink with a scale-in',
    { weight: 25, spec: { replicas: 2 }, sets: { v1: 2, v2: sizedFor4(4) } },
    { sizes: { v2: 2 } },
  );
  it(
    'grows only for the weight that it has reached',
    { weight: 25, spec: { replicas: 16 }, sets: { v1: 16, v2: sizedFor4(3) } },
    { sizes: { v2: 4 } },
  );
  it("gives up a weight above the step's", { weight: 100, sets: { v1: 4, v2: 4 } }, { weight: 75 });
  it('keeps its weight when its steps are edited', NEW_STEPS, staysPut);
  it('gets back the recorded weight after a sync', { weight: 0, status: recorded(50) }, { weight: 50 });
  it("but not an earlier canary's", { weight: 0, status: recorded(50, { hash: 'v0' }) }, { weight: 25 });
  it(
    "and does not inherit an earlier canary's live weight",
    { ...NEW_STEPS, sets: { v1: 4, v2: 2, v3: 2 } },
    { weight: 0, pins: {} },
  );
  it(
    'keeps pods that were ahead of its weight when its steps are edited',
    { ...NEW_STEPS, weight: 25, sets: { v1: 4, v2: 4 } },
    staysPut,
  );
  it(
    "takes no weight from an earlier canary's route",
    { ...NEW_STEPS, sets: { v1: 4, v2: 2, v3: 0 }, canary: { dynamicStableScale: true }, weight: 50 },
    { sizes: {} },
  );
});

describe('dynamicStableScale', () => {
  const it = given({ ...HALFWAY, canary: { ...HALFWAY.canary, dynamicStableScale: true } });
  const ALL = { canary: { steps: weights(100) }, sets: { v1: 4, v2: 4 }, weight: 100 };

  it(
    'shrinks stable as its traffic does',
    { canary: { steps: weights(41) }, spec: { replicas: 10 }, sets: { v1: 10, v2: 5 }, weight: 41 },
    { sizes: { v1: 6 } },
  );
  it('not ahead of it', { weight: 25 }, { sizes: { v1: 3 } });
  it(
    'grows it ahead of a lower weight',
    { canary: { steps: weights(25) }, sets: { v1: 2, v2: 2 } },
    { sizes: { v1: 3 }, weight: undefined },
  );
  it('leaves a pod behind the stable side', ALL, { sizes: { v1: 1 } });
  it(
    'keeps it whole until the canary side has moved',
    { sets: { v1: 2, v2: 2, v3: 2 } },
    { sizes: { v1: 4 } },
  );
  it('or if the canary has no pod up', { sets: { v1: 2, v2: starting(2) } }, { sizes: { v1: 4 } });
  it('or if the route is gone', { sets: { v1: 2, v2: 2 }, weight: 'missing' }, { sizes: { v1: 4 } });
  it(
    'keeps it as it is while the update is held',
    { spec: { paused: true }, sets: { v1: 2, v2: 2 } },
    { sizes: {} },
  );
  it(
    'an abort regrows it before traffic returns',
    { status: ABORTED, sets: { v1: 2, v2: 2 } },
    { sizes: { v1: 4 }, weight: undefined },
  );
  it(
    'and the canary follows its traffic down',
    { status: ABORTED, sets: { v1: starting(4, 3), v2: 2 }, weight: 25 },
    { sizes: { v2: 1 } },
  );
  it(
    'unless a delay is set',
    {
      canary: { abortScaleDownDelaySeconds: 9 },
      status: ABORTED,
      sets: { v1: starting(4, 3), v2: 2 },
      weight: 25,
    },
    { sizes: {} },
  );
  it(
    'its last pods stay for 5 s',
    { status: ABORTED, weight: 0, services: { canary: 'v1' } },
    { sizes: {}, wakesIn: 5 },
  );
  it(
    "as do the old stable's",
    { status: { stableRS: 'v2' }, sets: { v1: 1, v2: 4 }, weight: 0 },
    { sizes: {}, wakesIn: 5 },
  );
  it(
    'keeps it whole beside a canary that is scaled to 0',
    {
      canary: { steps: [{ setWeight: 50 }, { setCanaryScale: { replicas: 0 } }, PAUSE] },
      step: 1,
      sets: { v1: 2, v2: 2 },
    },
    { sizes: { v1: 4 } },
  );
});

describe('a third revision, when a sick stable cannot take the traffic back', () => {
  const it = given({
    ...HALFWAY,
    canary: { ...ROUTED, steps: weights(25) },
    sets: { v1: starting(4, 1), v2: 3, v3: 1 },
    weight: 75,
  });

  it('grows to take over what the second carries', {}, { sizes: { v3: 3 } });
  it(
    'less what stable can take',
    { sets: { v1: starting(4, 2), v2: 3, v3: 1 } },
    { sizes: { v3: 2 }, weight: 50 },
  );
  it('and no more than the second has', { weight: 50 }, { sizes: { v3: 2 } });
  it('not while it is held', { spec: { paused: true } }, { sizes: {} });
  it('nor while stable is still to be scaled up', { sets: { v1: 1, v2: 3, v3: 1 } }, { sizes: { v1: 4 } });
  it('nor with dynamicStableScale', { canary: { dynamicStableScale: true } }, { sizes: {} });
  it(
    'nor at a step without pods',
    { canary: { steps: weights(0) }, sets: { v1: starting(4, 1), v2: 3, v3: 0 } },
    { sizes: {} },
  );
});
