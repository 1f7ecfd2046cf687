import { ABORTED, given, INVALID, ROUTED, starting } from './scene.js';

describe('a Rollout with an invalid spec that has lost its status', () => {
  const it = given({ spec: INVALID, status: null, sets: { v1: 4 } });

  it(
    'takes up its running revision',
    {},
    {
      fired: { 'resume-revision': 'status has no record of revision 1' },
      status: { currentPodHash: 'v1', stableRS: 'v1' },
    },
  );
  it(
    'takes up its running revision though the template has changed',
    { image: 'v2' },
    { status: { currentPodHash: 'v1', stableRS: 'v1' } },
  );
  it(
    'takes up the update that it was in',
    { sets: { v1: 4, v2: 1 } },
    { status: { currentPodHash: 'v2', stableRS: 'v1' } },
  );
  it(
    'needs no resume-revision once the spec is valid',
    { spec: { rollbackWindow: undefined } },
    { fired: { 'resume-revision': undefined } },
  );
});

describe('at 0 replicas', () => {
  const it = given({ spec: { replicas: 0 }, status: ABORTED });

  it(
    'every revision goes, though the stable ReplicaSet was deleted',
    { sets: { v2: 2, v3: 1 } },
    { sizes: { v2: 0, v3: 0 } },
  );
  it(
    'an aborted revision goes, though it is otherwise kept for ever',
    { canary: { ...ROUTED, abortScaleDownDelaySeconds: 0 }, sets: { v1: 0, v2: starting(2) } },
    { sizes: { v2: 0 } },
  );
});

describe('an aborted blue-green revision that is still active, and short of the size', () => {
  const it = given({
    blueGreen: { activeService: 'active' },
    services: { active: 'v2' },
    status: ABORTED,
    sets: { v1: 4, v2: 2 },
  });

  it('does not grow as the Service leaves it', {}, { pins: { active: 'v1' }, sizes: {} });
  it(
    'grows while stable cannot take over',
    { sets: { v1: starting(4), v2: 2 } },
    { pins: {}, sizes: { v2: 4 } },
  );
  it(
    'grows while the Service cannot be written',
    { refuses: { 'Service active': 500 } },
    { sizes: { v2: 4 } },
  );
});
