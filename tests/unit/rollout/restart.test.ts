import { ago, inSeconds, ownedBy } from '../support/plan.js';
import { ABORTED, given, INVALID, pausedFor, pod, podsOf, starting, weights } from './scene.js';

const DOWN = { readyFor: false };

describe('a restart', () => {
  const it = given({ spec: { restartAt: ago(60) }, objects: podsOf('v1', 4) });
  const FRESH = { age: 60 };
  const takes = (...evicted) => ({ evicted });
  const isDone = { status: { restartedAt: ago(60), phase: 'Healthy' }, wakesIn: undefined };
  const isNotDone = {
    status: { restartedAt: undefined, phase: 'Progressing', message: 'rollout is restarting' },
  };

  it(
    'waits for its time',
    { spec: { restartAt: inSeconds(9) } },
    {
      ...isNotDone,
      fired: { 'await-restart-time': `the restart is due at ${inSeconds(9)}` },
      wakesIn: 9,
      reads: [],
    },
  );
  it(
    'evicts maxUnavailable of the live pods, and looks again in 30 s',
    { spec: { restartAt: ago(0) }, canary: { maxUnavailable: 2 }, sets: { v0: 0, v1: 4 } },
    {
      ...isNotDone,
      reads: ['list Pod'],
      evicted: ['v1-0', 'v1-1'],
      fired: { 'evict-old-pods': '4 pods from before the restart' },
      wakesIn: 30,
    },
  );
  it('and at least one', { canary: { maxUnavailable: 0 } }, takes('v1-0'));
  it(
    'none while a replacement is starting',
    { objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, ...DOWN })] },
    { evicted: [], status: { availableReplicas: 3, readyReplicas: 3 } },
  );
  it(
    'or is not yet available',
    {
      spec: { minReadySeconds: 10 },
      sets: { v1: { size: 4, minReadySeconds: 10 } },
      objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, readyFor: 9 })],
    },
    takes(),
  );
  it(
    'which it is after minReadySeconds',
    {
      spec: { minReadySeconds: 10 },
      sets: { v1: { size: 4, minReadySeconds: 10 } },
      objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, readyFor: 10 })],
    },
    takes('v1-0'),
  );
  it(
    "whatever its node's clock says, if that is 0",
    { objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, readyFor: -5 })] },
    takes('v1-0'),
  );
  it(
    'pods that are down go first, and cost nothing',
    { canary: { maxUnavailable: 2 }, objects: [pod('v1-down', DOWN), ...podsOf('v1', 3)] },
    takes('v1-down', 'v1-0'),
  );
  it(
    'a pod that is leaving is not there',
    { objects: [...podsOf('v1', 3), pod('v1-3', { deletionTimestamp: ago(1) })] },
    takes(),
  );
  it(
    "nor is another owner's",
    {
      objects: [
        ...podsOf('v1', 3),
        pod('v1-3', { ownerReferences: ownedBy('ReplicaSet', 'other') }),
        pod('v1-4', { ownerReferences: undefined }),
      ],
    },
    takes(),
  );
  it(
    'a refused eviction uses the budget, and is no fault',
    { canary: { maxUnavailable: 2 }, refuses: { 'Pod v1-0': 429 } },
    { ...isNotDone, evicted: ['v1-1'] },
  );
  it('waits while pods are being resized', { spec: { replicas: 3 } }, { sizes: { v1: 3 }, evicted: [] });
  it(
    'but not for an annotation',
    { sets: { v1: { size: 4, annotations: { 'scale-down-deadline': ago(1) } } } },
    takes('v1-0'),
  );
  it('is done when every pod is new', { objects: podsOf('v1', 4, FRESH) }, isDone);
  it('and the counts have noticed', { objects: podsOf('v1', 3, FRESH) }, isNotDone);
  it(
    'of every revision',
    {
      canary: { steps: weights(50) },
      sets: { v1: 2, v2: { size: 2, isLagging: true } },
      objects: [...podsOf('v1', 2, FRESH), ...podsOf('v2', 2, FRESH)],
    },
    isNotDone,
  );
  it('and is not done again', { status: { restartedAt: ago(60) } }, { ...isDone, reads: [] });
  it('a later one is', { status: { restartedAt: ago(600) } }, takes('v1-0'));
  const WARMING = { spec: { minReadySeconds: 10 }, sets: { v1: { size: 4, minReadySeconds: 10 } } };
  it(
    'wakes when a new pod turns available',
    {
      ...WARMING,
      objects: [...podsOf('v1', 3, { ...FRESH, readyFor: 10 }), pod('v1-new', { ...FRESH, readyFor: 7 })],
    },
    { wakesIn: 3 },
  );
  it(
    'which one that is not ready never does',
    { ...WARMING, objects: podsOf('v1', 4, { ...FRESH, ...DOWN }) },
    { wakesIn: undefined },
  );
});

describe('a restart during an update', () => {
  const it = given({
    blueGreen: {
      activeService: 'active',
      maxUnavailable: 0,
      autoPromotionEnabled: false,
      abortScaleDownDelaySeconds: 0,
    },
    spec: { restartAt: ago(60), replicas: 1 },
    sets: { v1: 1, v2: 1 },
    objects: [pod('v0-0'), pod('v1-0'), pod('v2-0')],
  });
  const DEAD_PREVIEW = {
    sets: { v1: 1, v2: starting(1) },
    objects: [pod('v1-0'), pod('v2-0', { age: 0, ...DOWN })],
  };
  const takesOne = { evicted: ['v1-0'] };

  it('gets only what the budget has left', {}, { evicted: [] });
  it('also when a new template is waiting', { sets: { v1: 1 }, image: 'v2' }, { evicted: [] });
  it('but one pod at a pause', { status: pausedFor('BlueGreenPause') }, takesOne);
  it('or under spec.paused', { spec: { paused: true } }, takesOne);
  it('or with an invalid spec', { spec: INVALID }, takesOne);
  it(
    "takes stable's pods, then the new ones, then older ones",
    {
      blueGreen: { maxUnavailable: 3, previewReplicaCount: 1 },
      spec: { replicas: 3 },
      status: { stableRS: 'v2' },
      sets: {
        v0: 1,
        v2: 3,
        v1: { size: 1, revision: 3, annotations: { 'rollout.argoproj.io/revision-history': '1' } },
      },
      objects: [pod('v0-0'), pod('v1-0'), pod('v2-0'), pod('v2-a', { age: 0 }), pod('v2-b', { age: 0 })],
    },
    { evicted: ['v2-0', 'v1-0', 'v0-0'] },
  );
  it(
    'counts a preview that is down',
    { ...DEAD_PREVIEW, status: pausedFor('BlueGreenPause') },
    { evicted: [] },
  );
  it('not once it is aborted', { ...DEAD_PREVIEW, status: ABORTED }, takesOne);
  it(
    'counts a stable that is down',
    {
      status: pausedFor('BlueGreenPause'),
      sets: { v1: starting(1), v2: 1 },
      objects: [pod('v1-0', { age: 0, ...DOWN }), pod('v2-0')],
    },
    { evicted: [] },
  );
  it('and an old revision that is partly up', { sets: { v0: starting(2, 1), v1: 1 } }, { evicted: [] });
  it('not one that is all down', { sets: { v0: starting(2), v1: 1 }, objects: [pod('v1-0')] }, takesOne);
});
