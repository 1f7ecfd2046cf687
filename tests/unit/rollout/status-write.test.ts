import { given, starting, templateOf, weights, hpa } from './scene.js';

describe('a status write', () => {
  const it = given({});
  const COMMANDS = {
    'metadata/uid': 'uid-web',
    'status/abort': null,
    'status/promoteFull': null,
    'status/pauseConditions': null,
    'status/controllerPause': null,
    'status/currentStepIndex': null,
    'status/currentPodHash': 'v1',
    'status/stableRS': 'v1',
  };
  const ON_STRATEGY = { ...COMMANDS, 'spec/strategy': { canary: {} }, 'spec/paused': null };
  const ON_TEMPLATE = { ...ON_STRATEGY, 'spec/template': templateOf('v2'), 'spec/workloadRef': null };

  it(
    'goes to the subresource, and fails if a command has overtaken it',
    {},
    {
      statusGuards: COMMANDS,
      update: expect.objectContaining({ action: expect.objectContaining({ subresource: 'status' }) }),
    },
  );
  it(
    'the first one, if another has',
    { sets: {}, status: null },
    { statusGuards: { 'metadata/uid': 'uid-web', status: null } },
  );
  it(
    'a decision, also if the strategy has changed',
    { status: { abort: true } },
    { statusGuards: { ...ON_STRATEGY, 'status/abort': true } },
  );
  it(
    'unless that is unreadable',
    { status: { abort: true }, spec: { paused: 'maybe' } },
    { statusGuards: { ...COMMANDS, 'status/abort': true } },
  );
  it(
    'a new revision, also if the template has',
    { image: 'v2', sets: { v2: 0, v1: 4 } },
    { statusGuards: ON_TEMPLATE },
  );
  it(
    'as does a promotion',
    { sets: { v1: 0, v2: 4 } },
    { statusGuards: { ...ON_TEMPLATE, 'status/currentPodHash': 'v2' } },
  );

  const from = (earlier, later, more = {}) => ({
    ...more,
    sets: later,
    before: { sets: earlier, metadata: undefined },
  });
  const MOVING = { canary: { steps: weights(50), maxUnavailable: 0, maxSurge: 2 } };
  const waits = (mayWaitMs, mayGiveWayMs = mayWaitMs && 60_000) => ({
    isWritten: true,
    mayWaitMs,
    mayGiveWayMs,
  });
  it('does not wait if the phase changes', from({ v1: 4 }, { v1: starting(4, 3) }), waits(undefined));
  it(
    'or a condition that is no count',
    from({ v1: 4 }, { v1: { size: 4, failure: 'quota' } }),
    waits(undefined),
  );
  it(
    'or its message',
    from({ v1: { size: 4, failure: 'a' } }, { v1: { size: 4, failure: 'b' } }),
    waits(undefined),
  );
  it('waits 100 ms for other counts', from({ v1: starting(4, 1) }, { v1: starting(4, 3) }), waits(100));
  it(
    'or 5 s in the middle of a step',
    from({ v1: 4, v2: starting(2) }, { v1: 4, v2: starting(2, 1) }, MOVING),
    waits(5000),
  );
  it(
    'or of a resize',
    from({ v1: { size: 4, pods: 1, available: 0 } }, { v1: { size: 4, pods: 2, available: 0 } }),
    waits(5000),
  );
  it(
    'not at the end of one',
    from({ v1: 4, v2: { size: 2, pods: 1, available: 0 } }, { v1: 4, v2: starting(2) }, MOVING),
    waits(100),
  );
  it(
    'nor for a new generation',
    from(
      { v1: 4, v2: starting(2) },
      { v1: 4, v2: starting(2, 1) },
      { ...MOVING, metadata: { generation: 2 } },
    ),
    waits(100, 0),
  );
  it('nor at a pause', from({ v1: 2, v2: 2 }, { v1: 2, v2: starting(2, 1) }, MOVING), waits(100, 0));

  const resized = more =>
    from(
      { v1: 4, v2: { size: 2, pods: 1, available: 0 } },
      { v1: 4, v2: starting(2) },
      { ...MOVING, ...more },
    );
  it(
    'gives way to others for a tenth of the deadline',
    resized({ spec: { progressDeadlineSeconds: 60 } }),
    waits(100, 6000),
  );
  it('not with a count that an HPA reads', resized({ objects: [hpa(1)] }), waits(100, 0));
  it(
    'but with any other',
    from({ v1: 4, v2: starting(2) }, { v1: 4, v2: starting(2, 1) }, { ...MOVING, objects: [hpa(1)] }),
    waits(5000),
  );
});
