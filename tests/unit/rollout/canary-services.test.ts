import { ABORTED, given, NEVER_HEALTHY, SERVICES, weights, starting } from './scene.js';

describe('without a router', () => {
  const it = given({ canary: { ...SERVICES, steps: weights(50) }, sets: { v1: 2, v2: 2 } });
  const UNPINNED = { stable: null, canary: null };
  const CLAIMED = { stable: { managedBy: 'web' }, canary: { managedBy: 'web' } };

  it(
    'the canary Service moves once the canary has a pod',
    { sets: { v1: 3, v2: starting(2, 1) } },
    {
      pins: { canary: 'v2' },
      fired: { 'point-canary-service': 'Service canary should select v2' },
      events: { SwitchService: "Normal: Switched selector for service 'canary' from 'v1' to 'v2'" },
    },
  );
  it(
    'the canary Service stays on stable until the canary has a pod',
    { sets: { v1: 3, v2: starting(2) } },
    { pins: {} },
  );
  it(
    'the canary Service stays on a canary whose pods have died',
    { sets: { v1: 3, v2: starting(2) }, services: { canary: 'v2' } },
    { pins: {} },
  );
  it(
    'the canary Service leaves an overtaken canary for stable',
    { sets: { v1: 3, v2: 1, v3: 0 }, services: { canary: 'v2' } },
    { pins: { canary: 'v1' } },
  );
  it(
    'the canary Service rests on stable at a weight of 0',
    { canary: { steps: weights(0) }, services: { canary: 'v2' } },
    { pins: { canary: 'v1' } },
  );
  it(
    'an aborted canary keeps a pod until its Service has left',
    { sets: { v1: 4, v2: 2 }, services: { canary: 'v2' }, status: ABORTED },
    { pins: { canary: 'v1' }, sizes: { v2: 1 } },
  );
  it(
    'an aborted canary keeps no pod for its Service at 0 replicas',
    { spec: { replicas: 0 }, services: { canary: 'v2' }, status: ABORTED },
    { sizes: { v1: 0, v2: 0 }, pins: { canary: 'v1' } },
  );
  it(
    'an aborted canary keeps no pod for its Service if stable cannot take over',
    {
      canary: { maxUnavailable: '100%' },
      sets: { v1: starting(4), v2: 2 },
      services: { canary: 'v2' },
      status: ABORTED,
    },
    { sizes: { v2: 0 }, pins: {} },
  );

  const ALL = { canary: { steps: weights(100) }, services: { canary: 'v2' } };
  it(
    'the stable Service follows the pods at a weight of 100',
    { ...ALL, sets: { v1: 1, v2: 4 } },
    { pins: { stable: 'v2' }, sizes: {} },
  );
  it(
    'the stable Service stays at a weight of 100 until the canary has as many pods',
    { ...ALL, sets: { v1: 3, v2: starting(2, 2) } },
    { pins: {} },
  );
  it(
    'the stable Service does not move to a canary with no pod up',
    { ...ALL, sets: { v1: starting(3), v2: starting(2) } },
    { pins: {} },
  );
  it(
    'the stable Service does not follow a weight of 100 at 0 replicas',
    { ...ALL, services: {}, spec: { replicas: 0 }, sets: { v1: 0, v2: 0 } },
    { pins: {} },
  );
  it(
    'the stable Service does not return to a stable with fewer pods',
    { status: ABORTED, services: { stable: 'v2' }, sets: { v1: 2, v2: 3 } },
    { pins: {} },
  );
  it(
    'the stable Service returns to a stable with as many pods',
    { status: ABORTED, services: { stable: 'v2' }, sets: { v1: 3, v2: 3 } },
    { pins: { stable: 'v1' } },
  );
  it(
    'the stable Service leaves a revision that is gone',
    { services: { stable: 'v0', canary: 'v2' } },
    { pins: { stable: 'v1' } },
  );

  const FIRST = { conditions: NEVER_HEALTHY, sets: { v1: starting(4, 3) } };
  it(
    "the Services may serve a Deployment until all of a first deploy's pods are up",
    { ...FIRST, services: UNPINNED },
    { pins: {} },
  );
  it(
    "the Services are pinned once all of a first deploy's pods are up",
    { ...FIRST, services: UNPINNED, sets: { v1: 4 } },
    {
      pins: { stable: 'v1', canary: 'v1' },
      events: { SwitchService: "Normal: Switched selector for service 'canary' from '' to 'v1'" },
      status: { phase: 'Progressing' },
    },
  );
  it(
    'a pin that a sync removed comes back at once',
    { ...FIRST, services: CLAIMED },
    { pins: { stable: 'v1', canary: 'v1' } },
  );
  it(
    'an unpinned canary Service goes straight to the canary',
    { conditions: NEVER_HEALTHY, services: { canary: null } },
    { pins: { canary: 'v2' } },
  );
  it(
    'a canary without a pod up keeps none for its Service',
    { sets: { v1: 4, v2: starting(2) }, services: { canary: 'v2' }, status: ABORTED },
    { sizes: { v2: 0 } },
  );
  it(
    'the canary Service returns to a stable that is short of pods',
    {
      conditions: NEVER_HEALTHY,
      sets: { v1: starting(4, 1), v2: 2 },
      services: { canary: 'v2' },
      status: ABORTED,
    },
    { pins: { canary: 'v1' } },
  );
});
