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
  const UP = { sets: { v1: 4, v2: 1 }, services: { canary: 'v2' } };
  const adds = route => ({
    patches: {
      'VirtualService web': expect.objectContaining({
        'spec/http': [expect.objectContaining(route), expect.anything()],
      }),
    },
  });
  it(
    'the header route is written once that pod is up',
    { ...after(header('a')), ...UP },
    adds({ name: 'a', match: [{ headers: { X: { exact: 'y' } } }] }),
  );
  it('as is the mirror', { ...after(mirror('b')), ...UP }, adds({ name: 'b', mirror: expect.anything() }));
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
