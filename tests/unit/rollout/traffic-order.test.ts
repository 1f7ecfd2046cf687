/** Promise 3, one step at a time: which pin or weight may change next, given what is live. */
import { object } from '../support/plan.js';
import { ABORTED, given, PAUSE, recorded, ROUTED, starting, weights } from './scene.js';

const HALFWAY = {
  canary: { ...ROUTED, steps: weights(50) },
  sets: { v1: 4, v2: 2 },
  services: { canary: 'v2' },
  weight: 50,
};
const UNPINNED = { managedBy: 'web' };
const STILL = { pins: {}, weight: undefined };

describe('the canary Service', () => {
  const it = given({ ...HALFWAY, services: {}, weight: 0 });

  it('moves to the new revision before any weight does', {}, { pins: { canary: 'v2' }, weight: undefined });
  it('stays on stable until a new pod is available', { sets: { v1: 4, v2: starting(2) } }, STILL);
  it(
    'is pinned again after a sync, and keeps its weight',
    { services: { canary: UNPINNED }, weight: 50 },
    { pins: { canary: 'v2' }, weight: undefined },
  );
  it(
    'loses its weight after a sync, if the new pods cannot carry it',
    { sets: { v1: 4, v2: starting(2, 1) }, services: { canary: UNPINNED }, weight: 50 },
    { pins: {}, weight: 0 },
  );
  it(
    'is not moved under a weight that the step does not want',
    { sets: { v1: 4, v2: 4 }, weight: 75 },
    { pins: {}, weight: 0 },
  );
  it('is not moved under any weight that it has on stable', { weight: 25 }, { pins: {}, weight: 0 });
  it(
    'leaves a new revision without pods, as Traefik needs an endpoint',
    { sets: { v1: 4, v2: starting(2) }, services: { canary: 'v2' } },
    { pins: { canary: 'v1' } },
  );
  it(
    'stays on a new revision that has one pod',
    { sets: { v1: 4, v2: starting(2, 1) }, services: { canary: 'v2' } },
    STILL,
  );
  it(
    'leaves a new revision of which the step wants no pod',
    { canary: { steps: [{ setWeight: 0 }, PAUSE] }, services: { canary: 'v2' } },
    { pins: { canary: 'v1' } },
  );
});

describe('after an abort, the canary Service', () => {
  const it = given({ ...HALFWAY, status: ABORTED, weight: 0 });

  it('stays where it is while stable has no pod', { sets: { v1: starting(4), v2: 2 } }, { pins: {} });
  it(
    'goes back once stable has one pod',
    { sets: { v1: starting(4, 1), v2: 2 } },
    { pins: { canary: 'v1' } },
  );
  it(
    'waits until the stable Service can go back too',
    { sets: { v1: starting(4, 1), v2: 2 }, services: { stable: 'v2' } },
    { pins: {} },
  );
  it(
    'goes back under its weight if the route cannot be written',
    { weight: 50, refuses: { 'TraefikService web': 403 } },
    { pins: { canary: 'v1' } },
  );
  it(
    'is first pinned only to a stable that is whole',
    { sets: { v1: starting(4, 3), v2: 0 }, services: { canary: {} }, conditions: { Healthy: undefined } },
    { pins: {} },
  );
});

describe('the stable Service', () => {
  const promoted = {
    ...HALFWAY,
    status: { stableRS: 'v2' },
    step: 2,
    services: { stable: 'v1', canary: 'v2' },
  };
  const it = given(promoted);

  it(
    'moves once the new stable has the pods for its share',
    { sets: { v1: 4, v2: starting(4, 2) } },
    { pins: { stable: 'v2' } },
  );
  it(
    'waits while the new stable lacks the pods for its share',
    { sets: { v1: 4, v2: starting(4, 1) } },
    { pins: {} },
  );
  it(
    'moves to a short revision if the one that it leaves has no more',
    { sets: { v1: starting(4, 1), v2: starting(4, 1) } },
    { pins: { stable: 'v2' } },
  );
  it(
    'moves off a revision that is gone, to one that has any pod',
    { sets: { v2: starting(4, 1) } },
    { pins: { stable: 'v2' } },
  );
  it(
    'does not move to a revision that has no pod',
    { sets: { v1: starting(4), v2: starting(4) } },
    { pins: {} },
  );
  it(
    'keeps the weight off the old pods until it has moved',
    { sets: { v1: 4, v2: 4 }, weight: 100 },
    { pins: { stable: 'v2' }, weight: undefined },
  );
  it(
    'takes the weight back once both Services select the same pods',
    { sets: { v1: 4, v2: 4 }, services: { stable: 'v2' }, weight: 100 },
    { weight: 0 },
  );
});

describe('mid-update, a stable Service that selects the canary', () => {
  const it = given({ ...HALFWAY, services: { stable: 'v2', canary: 'v2' } });

  it(
    'stays until stable has the pods for its share, however few the canary has',
    { sets: { v1: starting(4, 1), v2: starting(2, 1) } },
    { pins: {} },
  );
  it(
    'goes back once stable has the pods for its share',
    { sets: { v1: starting(4, 2), v2: 2 } },
    { pins: { stable: 'v1' } },
  );
});

describe("an aborted canary's weight", () => {
  const it = given({ ...HALFWAY, status: ABORTED });
  const SHRINKING = { dynamicStableScale: true };

  it(
    'goes at once to a full-size stable that has one pod',
    { sets: { v1: starting(4, 1), v2: 2 } },
    { weight: 0 },
  );
  it('stays while stable has no pod', { sets: { v1: starting(4), v2: 2 } }, { weight: undefined });
  it(
    'stays while an unpinned stable Service would lead to no pod of ours',
    { sets: { v1: 4, v2: 2, v3: 2 }, services: { stable: 'v2', canary: 'v3' } },
    { weight: undefined },
  );
  it(
    'goes with the pin of a stable Service that a sync has unpinned',
    { services: { stable: UNPINNED } },
    { pins: { stable: 'v1' }, weight: 0 },
  );
  it('goes at once at 0 replicas', { spec: { replicas: 0 }, sets: { v1: 0, v2: 0 } }, { weight: 0 });
  it(
    'goes to a shrunk stable as its pods return',
    { canary: SHRINKING, sets: { v1: starting(4, 3), v2: 2 } },
    { weight: 25 },
  );
  it(
    'goes to a shrunk stable only as its pods return, even after a sync has unpinned it',
    { canary: SHRINKING, sets: { v1: starting(4, 3), v2: 2 }, services: { stable: UNPINNED } },
    { weight: 25 },
  );
  it(
    'goes at once to a stable that so small a weight never shrank',
    { canary: SHRINKING, sets: { v1: starting(4, 1), v2: 1 }, weight: 10 },
    { weight: 0 },
  );
});

describe('a step that lowers the weight', () => {
  const it = given({ ...HALFWAY, canary: { ...ROUTED, steps: weights(10) }, weight: 75 });

  it('gives a sick stable only what its pods carry', { sets: { v1: starting(4, 2), v2: 3 } }, { weight: 50 });
  it('gives a whole stable all that the step asks', { sets: { v1: 4, v2: 3 } }, { weight: 10 });
});

describe('a route', () => {
  const it = given({ ...HALFWAY, status: { ...ABORTED, ...recorded(50) } });

  it(
    'is left alone while another Rollout manages its canary Service',
    { services: { canary: { hash: 'v2', managedBy: 'other' } } },
    { weight: undefined },
  );
  it(
    'is left alone while another Rollout manages its stable Service',
    { services: { stable: { hash: 'v1', managedBy: 'other' } } },
    { weight: undefined },
  );
  it(
    'loses its weight when the canary Service is missing',
    { services: { canary: 'missing' } },
    { weight: 0 },
  );
  it(
    'is left alone while the missing canary Service may be one that the spec no longer names',
    { services: { canary: 'missing', former: 'v2' } },
    { weight: undefined },
  );
  it(
    'loses its weight if that former Service rests on stable',
    { services: { canary: 'missing', former: 'v1' } },
    { weight: 0 },
  );
  it(
    'loses its weight if that former Service is not pinned',
    { services: { canary: 'missing', former: UNPINNED } },
    { weight: 0 },
  );
  it(
    'loses its weight if the canary Service exists beside a former one',
    { services: { former: 'v2' } },
    { weight: 0 },
  );
});

describe("with ping-pong, the canary's Service", () => {
  const backend = { service: { name: 'root', port: { name: 'use-annotation' } } };
  const ingress = object('Ingress', 'web', {
    spec: { rules: [{ http: { paths: [{ path: '/', backend }] } }] },
  });
  const it = given({
    canary: {
      pingPong: { pingService: 'ping', pongService: 'pong' },
      trafficRouting: { alb: { ingress: 'web', rootService: 'root', servicePort: 80 } },
      steps: weights(50),
    },
    sets: { v1: 4, v2: 0 },
    services: { ping: 'v0', pong: 'v1' },
    objects: [ingress],
  });

  it('selects the new revision before that has a pod, for the readiness gates', {}, { pins: { ping: 'v2' } });
  it('stays on an aborted revision', { status: ABORTED, services: { ping: 'v2' } }, { pins: {} });
  it('stays on the old revision between updates', { sets: { v1: 4 } }, { pins: {} });
  it(
    'does not keep an aborted revision up',
    {
      status: ABORTED,
      canary: { abortScaleDownDelaySeconds: 7 },
      sets: { v1: 4, v2: 2 },
      services: { ping: 'v2' },
    },
    { wakesIn: 7 },
  );
});
