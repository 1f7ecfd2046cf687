import { inSeconds, object } from '../support/plan.js';
import {
  ABORTED,
  DEADLINE,
  given,
  HASH,
  MANAGED_BY,
  PAUSE,
  recorded,
  ROUTED,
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
  it(
    'that never came up gets no delay after the update either',
    { sets: { v1: starting(4), v2: 4 } },
    { sizes: { v1: 0 } },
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
  const dropped = { ...bySubsets(50), canary: { ...SUBSETS, trafficRouting: undefined } };
  const claimed = [destinationRule('stable', 'canary')];
  const released = reason => ({ fired: { 'release-route': reason }, status: recorded(50, { services: [] }) });
  it(
    'the abort then hands the subsets back',
    { ...dropped, objects: claimed },
    released('the strategy no longer names DestinationRule web'),
  );
  it('after which the weight is gone', dropped, { status: { 'canary.weights': undefined } });
  it(
    'not while they cannot be read',
    { ...dropped, unavailable: { VirtualService: 'forbidden' } },
    released(undefined),
  );
  it(
    'nor to a stable that may have been shrunk',
    { ...dropped, objects: claimed, sets: { v1: starting(4, 3), v2: 2 } },
    released(undefined),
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
    'nor to one that is short of pods, and may have been shrunk',
    { canary: { trafficRouting: undefined }, sets: { v1: starting(4, 3), v2: 2 } },
    { pins: {} },
  );
  it(
    'nor without an abort',
    { canary: { trafficRouting: undefined }, status: { abort: undefined, abortedAt: undefined } },
    { pins: {}, sizes: {} },
  );
  it(
    'but also from an overtaken canary',
    { canary: { trafficRouting: undefined }, services: { canary: 'v0' } },
    { pins: { canary: 'v1' } },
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
