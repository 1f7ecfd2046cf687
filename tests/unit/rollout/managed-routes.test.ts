import { object } from '../support/plan.js';
import { given, PAUSE, SERVICES } from './scene.js';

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
  it('a mirror route at a weight of 0 gets a pod', after(mirror('b')), { sizes: { v2: 1 } });
  it('a step without match removes the header route', after(header('a'), { setHeaderRoute: { name: 'a' } }), {
    sizes: {},
  });
  it('a step without match removes the mirror route', after(mirror('a'), { setMirrorRoute: { name: 'a' } }), {
    sizes: {},
  });
  it(
    'a step without match leaves routes of other names',
    after(header('a'), header('b', []), mirror('b', [])),
    { sizes: { v2: 1 } },
  );
  it(
    'a canary sized by hand gets no pod for a header route',
    after({ setCanaryScale: { replicas: 0 } }, header('a')),
    {
      sizes: {},
    },
  );
  it(
    'the event names a header route',
    { ...after({ setHeaderRoute: { name: 'a' } }), step: 0 },
    { events: { RolloutStepCompleted: 'Normal: Rollout step 1/2 completed (setHeaderRoute: a)' } },
  );
  it(
    'the event names a mirror route',
    { ...after({ setMirrorRoute: { name: 'b' } }), step: 0 },
    { events: { RolloutStepCompleted: 'Normal: Rollout step 1/2 completed (setMirrorRoute: b)' } },
  );

  describe('with ping-pong', () => {
    const pingPong = { pingService: 'stable', pongService: 'canary' };
    const it = given({ canary: { trafficRouting, pingPong }, sets: { v1: 4, v2: 4 } });
    it(
      'a promotion makes pong stable after ping',
      {
        status: { canary: { stablePingPong: 'ping' } },
        services: { stable: 'v1', canary: 'v2' },
        objects: [route(100)],
      },
      { status: { stableRS: 'v2', 'canary.stablePingPong': 'pong' } },
    );
    it(
      'a promotion makes ping stable after pong',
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
  const UP = { sets: { v1: 4, v2: 1 }, services: { canary: 'v2' } };
  const adds = route => ({
    patches: {
      'VirtualService web': expect.objectContaining({
        'spec/http': [expect.objectContaining(route), expect.anything()],
      }),
    },
  });
  it(
    'a header route is written once the canary has a pod up',
    { ...after(header('a')), ...UP },
    adds({ name: 'a', match: [{ headers: { X: { exact: 'y' } } }] }),
  );
  it(
    'a mirror route is written once the canary has a pod up',
    { ...after(mirror('b')), ...UP },
    adds({ name: 'b', mirror: expect.anything() }),
  );
  it(
    'an aborted canary keeps its pods while an idle ping-pong Service has weight',
    {
      canary: {
        stableService: undefined,
        canaryService: undefined,
        pingPong: { pingService: 'canary', pongService: 'stable' },
      },
      sets: { v1: 4, v2: 2 },
      services: { stable: 'v1', canary: 'v2' },
      objects: [route(50)],
      status: { abort: true },
    },
    { annotated: {} },
  );
});
