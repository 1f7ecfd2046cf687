import { inSeconds, object } from '../support/plan.js';
import {
  ABORTED,
  DEADLINE,
  DESIRED,
  given,
  HASH,
  INVALID,
  MANAGED_BY,
  PAUSE,
  ROUTED,
  SERVICES,
  STABLE_AT,
  weights,
  starting,
} from './scene.js';

const goingAt = (seconds, size = 4) => ({ size, annotations: { [DEADLINE]: inSeconds(seconds) } });
const HALFWAY = {
  canary: { ...ROUTED, steps: weights(50) },
  sets: { v1: 4, v2: 2 },
  services: { canary: 'v2' },
  weight: 50,
};
const recorded = (weight, { hash = 'v2', services = ['stable', 'canary'] } = {}) => ({
  canary: {
    weights: {
      stable: { weight: 100 - weight, serviceName: services[0], podTemplateHash: 'v1' },
      canary: { weight, serviceName: services[1], podTemplateHash: hash },
    },
  },
});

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
});

describe('an aborted canary', () => {
  const it = given({ ...HALFWAY, status: ABORTED, weight: 0, services: {} });

  it(
    'loses its weight first',
    { weight: 50, services: { canary: 'v2' } },
    { weight: 0, pins: {}, annotated: {} },
  );
  it('then its Service', { services: { canary: 'v2' } }, { pins: { canary: 'v1' }, annotated: {} });
  it(
    'then keeps its pods for 30 s',
    {},
    {
      annotated: { v2: { [DEADLINE]: inSeconds(30) } },
      fired: {
        'retire-aborted-canary': `revision 2 has no traffic, and keeps its pods until ${inSeconds(30)}`,
      },
      wakesIn: 30,
    },
  );
  it('or for abortScaleDownDelaySeconds', { canary: { abortScaleDownDelaySeconds: 7 } }, { wakesIn: 7 });
  it('by the stored deadline', { sets: { v1: 4, v2: goingAt(12) } }, { writes: [], wakesIn: 12 });
  it(
    'and then loses them',
    { sets: { v1: 4, v2: goingAt(0) } },
    {
      sizes: { v2: 0 },
      annotated: { v2: { [DEADLINE]: null } },
      fired: { 'retire-aborted-canary': 'revision 2 has no traffic' },
      wakesIn: undefined,
    },
  );
  it(
    'a delay of 0 is for ever',
    { canary: { abortScaleDownDelaySeconds: 0 }, sets: { v1: 4, v2: goingAt(0) } },
    {
      writes: [],
      fired: { 'retire-aborted-canary': 'revision 2 keeps its pods: abortScaleDownDelaySeconds is 0' },
      wakesIn: undefined,
    },
  );
  it('and sets no deadline', { canary: { abortScaleDownDelaySeconds: 0 } }, { writes: [] });
  it(
    'a retry cancels the deadline',
    { status: { abort: undefined, abortedAt: undefined }, sets: { v1: 4, v2: goingAt(12, 2) } },
    { annotated: { v2: { [DEADLINE]: null } }, fired: { 'cancel-scale-down': 'revision 2 is in use' } },
  );
  it(
    'that is deleted leaves nothing to do',
    { status: { currentPodHash: 'v2' }, sets: { v1: 4 }, canary: { dynamicStableScale: true } },
    { sizes: {} },
  );
});

describe('an old revision', () => {
  const it = given({ canary: ROUTED, status: { stableRS: 'v2' }, sets: { v1: 4, v2: 4 } });
  const OVERTAKEN = { canary: { steps: [PAUSE] }, status: { stableRS: 'v1' } };

  it(
    'keeps its pods while the stable side selects it',
    { services: { stable: 'v1' } },
    { annotated: {}, pins: { stable: 'v2' } },
  );
  it(
    'and for 30 s after',
    {},
    { annotated: { v1: { [DEADLINE]: inSeconds(30) } }, wakesIn: 30, status: { phase: 'Healthy' } },
  );
  it('or for scaleDownDelaySeconds', { canary: { scaleDownDelaySeconds: 2 } }, { wakesIn: 2 });
  it('which may be 0', { canary: { scaleDownDelaySeconds: 0 } }, { sizes: { v1: 0 } });
  it(
    'is in use by nothing at 0 replicas',
    { spec: { replicas: 0 }, services: { stable: 'v1' }, canary: { scaleDownDelaySeconds: 0 } },
    { sizes: { v1: 0, v2: 0 } },
  );
  it(
    'beyond scaleDownDelayRevisionLimit goes at once',
    { canary: { scaleDownDelayRevisionLimit: 1 }, sets: { v0: goingAt(20), v1: goingAt(25), v2: 4 } },
    { sizes: { v0: 0 }, wakesIn: 25 },
  );
  it(
    'that is down loses its deadline',
    { sets: { v1: goingAt(20, 0), v2: 4 } },
    {
      patches: { 'ReplicaSet web-v1': { [`metadata/annotations/${DEADLINE}`]: null } },
      fired: { 'cancel-scale-down': 'revision 1 is already down' },
      wakesIn: undefined,
    },
  );
  it(
    'a stale deadline on stable is removed',
    { ...OVERTAKEN, sets: { v1: goingAt(-9), v2: 0 } },
    { annotated: { v1: { [DEADLINE]: null } }, sizes: {} },
  );
  it(
    'that was an overtaken canary gets 5 s',
    { ...OVERTAKEN, sets: { v1: 4, v2: 2, v3: 0 } },
    { annotated: { v2: { [DEADLINE]: inSeconds(5) } } },
  );
  it(
    'or none, if no pod is up',
    { ...OVERTAKEN, sets: { v1: 4, v2: starting(2), v3: 0 } },
    { sizes: { v2: 0 } },
  );
  it(
    'that was stable keeps its delay into the next update',
    { ...OVERTAKEN, sets: { v0: { size: 4, annotations: { [STABLE_AT]: '1' } }, v1: 4, v2: 0 } },
    { wakesIn: 30 },
  );
  it(
    'as does one with a deadline',
    { ...OVERTAKEN, sets: { v0: goingAt(20), v1: 4, v2: 0 } },
    { wakesIn: 20, sizes: {} },
  );
  it(
    'whose 5 s have just begun keeps them',
    { canary: { scaleDownDelayRevisionLimit: 0 }, sets: { v1: goingAt(5), v2: 4 } },
    { sizes: {}, wakesIn: 5 },
  );
  it(
    'with the hash of stable is not in use',
    {
      canary: { scaleDownDelaySeconds: 0 },
      sets: { v3: { size: 4, hash: 'v2', revision: 2 }, v2: 4 },
      image: 'v3',
      status: { currentPodHash: 'v2' },
    },
    { sizes: { v2: 0 } },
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

describe('when the routes are out of sight', () => {
  const it = given({
    ...HALFWAY,
    status: { ...ABORTED, ...recorded(50) },
    canary: { ...HALFWAY.canary, abortScaleDownDelaySeconds: 1 },
  });
  const SUBSETS = {
    stableService: undefined,
    canaryService: undefined,
    trafficRouting: {
      istio: {
        virtualService: { name: 'web' },
        destinationRule: { name: 'web', stableSubsetName: 'stable', canarySubsetName: 'canary' },
      },
    },
  };
  const bySubsets = weight => ({
    canary: SUBSETS,
    services: { canary: 'missing' },
    status: recorded(weight, { services: [] }),
  });
  const subset = name => ({ name, labels: { [HASH]: 'v1' } });
  const destinationRule = (...names) =>
    object('DestinationRule', 'web', {
      metadata: { annotations: { [MANAGED_BY]: 'web' } },
      spec: { host: 'web', subsets: names.map(subset) },
    });
  const virtualService = object('VirtualService', 'web', {
    spec: {
      http: [
        {
          route: [
            { destination: { host: 'web', subset: 'stable' }, weight: 100 },
            { destination: { host: 'web', subset: 'canary' }, weight: 0 },
          ],
        },
      ],
    },
  });
  const [isKept, isRetired] = [{ sizes: {}, wakesIn: undefined }, { wakesIn: 1 }];

  it('the canary keeps its pods, if subsets last gave it weight', bySubsets(50), {
    ...isKept,
    status: recorded(50, { services: [] }),
  });
  it('not if they gave it none', bySubsets(0), isRetired);
  it(
    'also if only the VirtualService is missing',
    { ...bySubsets(50), objects: [destinationRule('stable', 'canary')] },
    isKept,
  );
  it('or only a subset', { ...bySubsets(50), objects: [destinationRule('stable'), virtualService] }, isKept);
  it(
    'not once both show that it has none',
    { ...bySubsets(50), objects: [destinationRule('stable', 'canary'), virtualService] },
    { ...isRetired, status: { 'canary.weights.canary': { weight: 0, podTemplateHash: 'v2' } } },
  );
  it(
    'all of them, even with no delay',
    {
      ...bySubsets(50),
      canary: { ...SUBSETS, dynamicStableScale: true, abortScaleDownDelaySeconds: undefined },
    },
    isKept,
  );
  it(
    'also if the router has left the spec',
    { ...bySubsets(50), canary: { ...SUBSETS, trafficRouting: undefined } },
    {
      ...isKept,
      conditions: {
        InvalidSpec: expect.stringContaining(
          'spec.strategy.canary.trafficRouting: cannot be removed while the canary has weight 50',
        ),
      },
    },
  );
  it(
    'its Service is called back instead, if it has one',
    { canary: { trafficRouting: undefined } },
    { ...isKept, pins: { canary: 'v1' } },
  );
  it(
    'after which it is retired',
    { canary: { trafficRouting: undefined }, services: { canary: 'v1' } },
    isRetired,
  );
  it(
    'not to a stable without pods',
    { canary: { trafficRouting: undefined }, sets: { v1: starting(4), v2: 2 } },
    { pins: {} },
  );
  it(
    'nor without an abort',
    { canary: { trafficRouting: undefined }, status: { abort: undefined, abortedAt: undefined } },
    { pins: {}, sizes: {} },
  );
  it(
    'nor from another revision',
    { canary: { trafficRouting: undefined }, services: { canary: 'v0' } },
    { pins: {} },
  );
  it(
    'a canary side on stable shows that the weight is 0',
    { weight: 'missing', services: { canary: 'v1' } },
    { status: { 'canary.weights.canary.weight': 0 } },
  );
  it(
    'otherwise the recorded weights stand',
    { weight: 'missing', status: { abort: undefined, abortedAt: undefined } },
    { status: recorded(50) },
  );
  it(
    'a router that leaves at a weight of 0 takes its record along',
    { canary: { trafficRouting: undefined }, status: recorded(0) },
    { status: { canary: {} }, conditions: { InvalidSpec: undefined } },
  );
  it(
    'a refused route is named, with a warning',
    { refuses: { 'TraefikService web': 403 }, status: { abort: undefined, abortedAt: undefined }, weight: 0 },
    {
      status: { message: 'cannot write TraefikService "web": denied' },
      events: { TrafficRoutingError: 'Warning: cannot write TraefikService "web": denied' },
    },
  );
  it(
    'once',
    {
      refuses: { 'TraefikService web': 403 },
      status: {
        abort: undefined,
        abortedAt: undefined,
        message: 'cannot write TraefikService "web": denied',
      },
      weight: 0,
    },
    { events: { TrafficRoutingError: undefined } },
  );
});

describe('header and mirror routes', () => {
  const route = (canary = 0) =>
    object('VirtualService', 'web', {
      spec: {
        http: [
          {
            route: [
              { destination: { host: 'stable' }, weight: 100 - canary },
              { destination: { host: 'canary' }, weight: canary },
            ],
          },
        ],
      },
    });
  const trafficRouting = {
    istio: { virtualService: { name: 'web' } },
    managedRoutes: [{ name: 'a' }, { name: 'b' }],
  };
  const it = given({ canary: { ...SERVICES, trafficRouting }, sets: { v1: 4, v2: 0 }, objects: [route()] });
  const header = (name, match = [{ headerName: 'X', headerValue: { exact: 'y' } }]) => ({
    setHeaderRoute: { name, match },
  });
  const mirror = (name, match = [{ method: { exact: 'GET' } }]) => ({ setMirrorRoute: { name, match } });
  const after = (...steps) => ({ canary: { steps: [...steps, PAUSE] }, step: steps.length });

  it('a header route at a weight of 0 gets a pod', after(header('a')), { sizes: { v2: 1 } });
  it('as does a mirror', after(mirror('b')), { sizes: { v2: 1 } });
  it('a step without match removes the header route', after(header('a'), { setHeaderRoute: { name: 'a' } }), {
    sizes: {},
  });
  it('or the mirror', after(mirror('a'), { setMirrorRoute: { name: 'a' } }), { sizes: {} });
  it('and no other route', after(header('a'), header('b', []), mirror('b', [])), { sizes: { v2: 1 } });
  it('a canary sized by hand gets none', after({ setCanaryScale: { replicas: 0 } }, header('a')), {
    sizes: {},
  });
  it(
    'the event names a header route',
    { ...after({ setHeaderRoute: { name: 'a' } }), step: 0 },
    { events: { RolloutStepCompleted: 'Normal: Rollout step 1/2 completed (setHeaderRoute: a)' } },
  );
  it(
    'and a mirror',
    { ...after({ setMirrorRoute: { name: 'b' } }), step: 0 },
    { events: { RolloutStepCompleted: 'Normal: Rollout step 1/2 completed (setMirrorRoute: b)' } },
  );

  describe('and ping-pong', () => {
    const pingPong = { pingService: 'stable', pongService: 'canary' };
    const it = given({ canary: { trafficRouting, pingPong }, sets: { v1: 4, v2: 4 } });
    it(
      'a promotion makes pong stable',
      {
        status: { canary: { stablePingPong: 'ping' } },
        services: { stable: 'v1', canary: 'v2' },
        objects: [route(100)],
      },
      { status: { stableRS: 'v2', 'canary.stablePingPong': 'pong' } },
    );
    it(
      'and the next one ping',
      {
        status: { canary: { stablePingPong: 'pong' } },
        services: { stable: 'v2', canary: 'v1' },
        objects: [route(0)],
      },
      { status: { stableRS: 'v2', 'canary.stablePingPong': 'ping' } },
    );
    it(
      'a new revision leaves the roles as they are',
      {
        status: { canary: { stablePingPong: 'ping' }, currentPodHash: 'v1' },
        image: 'v2',
        services: { stable: 'v1', canary: 'v1' },
        objects: [route(0)],
      },
      { status: { currentPodHash: 'v2', 'canary.stablePingPong': 'ping' } },
    );
    it(
      'a missing Service is named',
      { objects: [route()] },
      {
        status: {
          message: expect.stringMatching(
            /pingPong.pingService: Service "stable" not found; spec.strategy.canary.pingPong.pongService: Service "canary"/,
          ),
        },
      },
    );
  });
});
