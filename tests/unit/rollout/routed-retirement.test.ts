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
  it(
    'loses its Service once it has no weight',
    { services: { canary: 'v2' } },
    { pins: { canary: 'v1' }, annotated: {} },
  );
  it(
    'keeps its pods for 30 s after its traffic',
    {},
    {
      annotated: { v2: { [DEADLINE]: inSeconds(30) } },
      fired: {
        'retire-aborted-canary': `revision 2 has no traffic, and keeps its pods until ${inSeconds(30)}`,
      },
      wakesIn: 30,
    },
  );
  it(
    'keeps its pods for abortScaleDownDelaySeconds',
    { canary: { abortScaleDownDelaySeconds: 7 } },
    { wakesIn: 7 },
  );
  it(
    'keeps its pods until the stored deadline',
    { sets: { v1: 4, v2: goingAt(12) } },
    { writes: [], wakesIn: 12 },
  );
  it(
    'loses its pods at the deadline',
    { sets: { v1: 4, v2: goingAt(0) } },
    {
      sizes: { v2: 0 },
      annotated: { v2: { [DEADLINE]: null } },
      fired: { 'retire-aborted-canary': 'revision 2 has no traffic' },
      wakesIn: undefined,
    },
  );
  it(
    'keeps its pods for ever with a delay of 0',
    { canary: { abortScaleDownDelaySeconds: 0 }, sets: { v1: 4, v2: goingAt(0) } },
    {
      writes: [],
      fired: { 'retire-aborted-canary': 'revision 2 keeps its pods: abortScaleDownDelaySeconds is 0' },
      wakesIn: undefined,
    },
  );
  it('gets no deadline with a delay of 0', { canary: { abortScaleDownDelaySeconds: 0 } }, { writes: [] });
  it(
    'loses its deadline on a retry',
    { status: { abort: undefined, abortedAt: undefined }, sets: { v1: 4, v2: goingAt(12, 2) } },
    { annotated: { v2: { [DEADLINE]: null } }, fired: { 'cancel-scale-down': 'revision 2 is in use' } },
  );
  it(
    'leaves nothing to do if it is deleted',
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
    'keeps its pods for 30 s after the stable side has left',
    {},
    { annotated: { v1: { [DEADLINE]: inSeconds(30) } }, wakesIn: 30, status: { phase: 'Healthy' } },
  );
  it('keeps its pods for scaleDownDelaySeconds', { canary: { scaleDownDelaySeconds: 2 } }, { wakesIn: 2 });
  it(
    'goes at once if scaleDownDelaySeconds is 0',
    { canary: { scaleDownDelaySeconds: 0 } },
    { sizes: { v1: 0 } },
  );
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
    'loses a stale deadline if it is stable',
    { ...OVERTAKEN, sets: { v1: goingAt(-9), v2: 0 } },
    { annotated: { v1: { [DEADLINE]: null } }, sizes: {} },
  );
  it(
    'that was an overtaken canary gets 5 s',
    { ...OVERTAKEN, sets: { v1: 4, v2: 2, v3: 0 } },
    { annotated: { v2: { [DEADLINE]: inSeconds(5) } } },
  );
  it(
    'that was an overtaken canary goes at once if no pod is up',
    { ...OVERTAKEN, sets: { v1: 4, v2: starting(2), v3: 0 } },
    { sizes: { v2: 0 } },
  );
  it(
    'that was stable keeps its delay into the next update',
    { ...OVERTAKEN, sets: { v0: { size: 4, annotations: { [STABLE_AT]: '1' } }, v1: 4, v2: 0 } },
    { wakesIn: 30 },
  );
  it(
    'that has a deadline keeps it into the next update',
    { ...OVERTAKEN, sets: { v0: goingAt(20), v1: 4, v2: 0 } },
    { wakesIn: 20, sizes: {} },
  );
  it(
    'keeps its last 5 s beyond scaleDownDelayRevisionLimit',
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
    'that never came up gets no delay after the update',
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

  it('an aborted canary keeps its pods, if subsets last gave it weight', bySubsets(50), {
    ...isKept,
    status: recorded(50, { services: [] }),
  });
  it('an aborted canary is retired, if subsets last gave it no weight', bySubsets(0), isRetired);
  it(
    'an aborted canary keeps its pods, if only the VirtualService is missing',
    { ...bySubsets(50), objects: [destinationRule('stable', 'canary')] },
    isKept,
  );
  it(
    'an aborted canary keeps its pods, if only a subset is missing',
    { ...bySubsets(50), objects: [destinationRule('stable'), virtualService] },
    isKept,
  );
  it(
    'an aborted canary is retired once the routes are back and show no weight',
    { ...bySubsets(50), objects: [destinationRule('stable', 'canary'), virtualService] },
    { ...isRetired, status: { 'canary.weights.canary': { weight: 0, podTemplateHash: 'v2' } } },
  );
  it(
    'an aborted canary keeps all its pods, even with no delay',
    {
      ...bySubsets(50),
      canary: { ...SUBSETS, dynamicStableScale: true, abortScaleDownDelaySeconds: undefined },
    },
    isKept,
  );
  it(
    'an aborted canary keeps its pods, if the router has left the spec',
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
    'subsets are not handed back while the spec that has dropped them is invalid',
    {
      ...bySubsets(50),
      canary: { ...SUBSETS, trafficRouting: undefined },
      objects: [destinationRule('stable', 'canary')],
    },
    { fired: { 'release-route': undefined }, status: recorded(50, { services: [] }) },
  );
  it(
    'an abort calls the canary Service back to stable',
    { canary: { trafficRouting: undefined } },
    { ...isKept, pins: { canary: 'v1' } },
  );
  it(
    'an aborted canary is retired once its Service is called back',
    { canary: { trafficRouting: undefined }, services: { canary: 'v1' } },
    isRetired,
  );
  it(
    'an abort does not call the canary Service back to a stable without pods',
    { canary: { trafficRouting: undefined }, sets: { v1: starting(4), v2: 2 } },
    { pins: {} },
  );
  it(
    'an abort does not call the canary Service back to a stable that may have been shrunk',
    { canary: { trafficRouting: undefined }, sets: { v1: starting(4, 3), v2: 2 } },
    { pins: {} },
  );
  it(
    'the canary Service is not called back without an abort',
    { canary: { trafficRouting: undefined }, status: { abort: undefined, abortedAt: undefined } },
    { pins: {}, sizes: {} },
  );
  it(
    'an abort calls the canary Service back from an overtaken canary',
    { canary: { trafficRouting: undefined }, services: { canary: 'v0' } },
    { pins: { canary: 'v1' } },
  );
  it(
    'a canary side on stable shows that the weight is 0',
    { weight: 'missing', services: { canary: 'v1' } },
    { status: { 'canary.weights.canary.weight': 0 } },
  );
  it(
    'the recorded weights stand while the canary side is on the canary',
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
    'a refused route gets no second warning',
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
