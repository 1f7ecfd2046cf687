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
    'points the canary Service once the canary has its pods',
    { services: { canary: 'v1' } },
    { pins: { canary: 'v2' }, weight: undefined },
  );
  it(
    'sets the weight once the canary Service has moved',
    {},
    { weight: 50, fired: { 'await-traffic': 'the canary has weight 0, and the step wants 50' } },
  );
  it(
    'ends once the weight is set, and reports the weights',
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
    'removes surplus canary pods before it ends',
    { canary: { steps: weights(25) }, weight: 25 },
    { sizes: { v2: 1 }, fired: { 'await-pods': 'the canary has more pods than the step wants' } },
  );
  it(
    'does not end until the surplus canary pods have really gone',
    { canary: { steps: weights(25) }, weight: 25, sets: { v1: 4, v2: { size: 1, pods: 2 } } },
    { status: { currentStepIndex: 0 } },
  );
  it(
    'keeps a pod behind the canary side at a weight of 0',
    { canary: { steps: weights(0) } },
    { sizes: { v2: 1 }, pins: { canary: 'v1' } },
  );
  it(
    'lifts the canary to minPodsPerReplicaSet',
    { canary: { minPodsPerReplicaSet: 3 } },
    { sizes: { v2: 3 } },
  );
  it('caps minPodsPerReplicaSet at replicas', { canary: { minPodsPerReplicaSet: 9 } }, { sizes: { v2: 4 } });
  it(
    'ignores minPodsPerReplicaSet at a weight of 0',
    { canary: { minPodsPerReplicaSet: 3, steps: weights(0) }, services: { canary: 'v1' } },
    { sizes: { v2: 0 } },
  );
  it(
    'sizes the canary by setCanaryScale.replicas',
    { canary: scaled({ replicas: 7 }), step: 1 },
    { sizes: { v2: 7 } },
  );
  it(
    'sizes the canary by setCanaryScale.weight',
    { canary: scaled({ weight: 75 }), step: 1 },
    { sizes: { v2: 3 } },
  );
  it(
    'follows setCanaryScale.replicas below what the traffic needs',
    { canary: scaled({ replicas: 1 }), step: 1, weight: 50 },
    { sizes: { v2: 1 } },
  );
  it(
    'follows setCanaryScale.weight below what the traffic needs',
    { canary: scaled({ weight: 25 }), step: 1, weight: 50 },
    { sizes: { v2: 1 } },
  );
  it(
    'does not follow setCanaryScale down while a higher weight is still live',
    { canary: scaled({ replicas: 1 }), step: 1, weight: 75 },
    { sizes: {} },
  );
  it(
    'takes the traffic away before setCanaryScale takes the last pod',
    { canary: scaled({ replicas: 0 }), step: 1, weight: 50 },
    { sizes: {}, weight: 0 },
  );
  it(
    'ignores setCanaryScale at 0 replicas',
    { canary: scaled({ replicas: 7 }), step: 1, spec: { replicas: 0 } },
    { sizes: { v1: 0, v2: 0 } },
  );
  it(
    'ends a setCanaryScale with matchTrafficWeight',
    {
      canary: scaled({ replicas: 7 }, { matchTrafficWeight: true, replicas: 7 }),
      step: 2,
      sets: { v1: 4, v2: 7 },
    },
    { sizes: { v2: 2 } },
  );
  it(
    'drops a setCanaryScale at the end of the steps',
    { canary: scaled({ replicas: 1 }), step: 3 },
    { sizes: { v2: 4 } },
  );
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
    'does not regain an earlier weight on a full promotion',
    {
      canary: { steps: [{ setWeight: 50 }, { setWeight: 100 }] },
      step: 1,
      sets: { v1: 4, v2: starting(4, 3) },
      status: { promoteFull: true },
    },
    { weight: undefined },
  );
  it(
    'is sized without the router, if that has left at a weight of 0',
    { canary: { trafficRouting: undefined }, status: recorded(0) },
    { sizes: { v1: 2 } },
  );
  it(
    'does not announce a weight a second time',
    { weight: 50, status: recorded(50) },
    { events: { TrafficWeightUpdated: undefined } },
  );
  it(
    'announces a new weight along with the old one',
    { weight: 50, status: recorded(25) },
    { events: { TrafficWeightUpdated: 'Normal: Traffic weight updated from 25 to 50' } },
  );
  it(
    'reports the revision that really has the weight',
    { weight: 50, sets: { v1: 4, v2: 2, v3: 0 } },
    { status: recorded(50) },
  );
  it(
    'reports the route as it is while stable is missing',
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
    'shrinks the pods that are ahead of its weight with a scale-in',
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
  it(
    "does not get back an earlier canary's recorded weight",
    { weight: 0, status: recorded(50, { hash: 'v0' }) },
    { weight: 25 },
  );
  it(
    "does not inherit an earlier canary's live weight",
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
  it('does not shrink stable ahead of its traffic', { weight: 25 }, { sizes: { v1: 3 } });
  it(
    'grows stable ahead of a lower canary weight',
    { canary: { steps: weights(25) }, sets: { v1: 2, v2: 2 } },
    { sizes: { v1: 3 }, weight: undefined },
  );
  it('leaves a pod behind the stable side', ALL, { sizes: { v1: 1 } });
  it(
    'keeps stable whole until the canary side has moved',
    { sets: { v1: 2, v2: 2, v3: 2 } },
    { sizes: { v1: 4 } },
  );
  it(
    'keeps stable whole if the canary has no pod up',
    { sets: { v1: 2, v2: starting(2) } },
    { sizes: { v1: 4 } },
  );
  it(
    'keeps stable whole if the route is gone',
    { sets: { v1: 2, v2: 2 }, weight: 'missing' },
    { sizes: { v1: 4 } },
  );
  it(
    'keeps stable as it is while the update is held',
    { spec: { paused: true }, sets: { v1: 2, v2: 2 } },
    { sizes: {} },
  );
  it(
    'regrows stable on an abort before traffic returns',
    { status: ABORTED, sets: { v1: 2, v2: 2 } },
    { sizes: { v1: 4 }, weight: undefined },
  );
  it(
    'shrinks an aborted canary as its traffic falls',
    { status: ABORTED, sets: { v1: starting(4, 3), v2: 2 }, weight: 25 },
    { sizes: { v2: 1 } },
  );
  it(
    'does not shrink an aborted canary early if a delay is set',
    {
      canary: { abortScaleDownDelaySeconds: 9 },
      status: ABORTED,
      sets: { v1: starting(4, 3), v2: 2 },
      weight: 25,
    },
    { sizes: {} },
  );
  it(
    "keeps an aborted canary's last pods for 5 s",
    { status: ABORTED, weight: 0, services: { canary: 'v1' } },
    { sizes: {}, wakesIn: 5 },
  );
  it(
    "keeps the old stable's last pods for 5 s",
    { status: { stableRS: 'v2' }, sets: { v1: 1, v2: 4 }, weight: 0 },
    { sizes: {}, wakesIn: 5 },
  );
  it(
    'keeps stable whole beside a canary that is scaled to 0',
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
    'grows only for the traffic that stable cannot take',
    { sets: { v1: starting(4, 2), v2: 3, v3: 1 } },
    { sizes: { v3: 2 }, weight: 50 },
  );
  it('grows for no more traffic than the second has', { weight: 50 }, { sizes: { v3: 2 } });
  it('does not grow while it is held', { spec: { paused: true } }, { sizes: {} });
  it(
    'does not grow while stable is still to be scaled up',
    { sets: { v1: 1, v2: 3, v3: 1 } },
    { sizes: { v1: 4 } },
  );
  it('does not grow with dynamicStableScale', { canary: { dynamicStableScale: true } }, { sizes: {} });
  it(
    'does not grow at a step without pods',
    { canary: { steps: weights(0) }, sets: { v1: starting(4, 1), v2: 3, v3: 0 } },
    { sizes: {} },
  );
});
