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
  it('evicts one pod even if maxUnavailable is 0', { canary: { maxUnavailable: 0 } }, takes('v1-0'));
  it(
    'evicts no pod while a replacement is starting',
    { objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, ...DOWN })] },
    { evicted: [], status: { availableReplicas: 3, readyReplicas: 3 } },
  );
  it(
    'evicts no pod while a replacement is ready but not yet available',
    {
      spec: { minReadySeconds: 10 },
      sets: { v1: { size: 4, minReadySeconds: 10 } },
      objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, readyFor: 9 })],
    },
    takes(),
  );
  it(
    'goes on once a replacement has been ready for minReadySeconds',
    {
      spec: { minReadySeconds: 10 },
      sets: { v1: { size: 4, minReadySeconds: 10 } },
      objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, readyFor: 10 })],
    },
    takes('v1-0'),
  );
  it(
    "ignores a node's clock if minReadySeconds is 0",
    { objects: [...podsOf('v1', 3), pod('v1-new', { ...FRESH, readyFor: -5 })] },
    takes('v1-0'),
  );
  it(
    'evicts pods that are down first, and at no cost',
    { canary: { maxUnavailable: 2 }, objects: [pod('v1-down', DOWN), ...podsOf('v1', 3)] },
    takes('v1-down', 'v1-0'),
  );
  it(
    'does not count a pod that is leaving as available',
    { objects: [...podsOf('v1', 3), pod('v1-3', { deletionTimestamp: ago(1) })] },
    takes(),
  );
  it(
    "does not count another owner's pod as available",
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
    'counts a refused eviction against the budget, and not as a fault',
    { canary: { maxUnavailable: 2 }, refuses: { 'Pod v1-0': 429 } },
    { ...isNotDone, evicted: ['v1-1'] },
  );
  it('waits while pods are being resized', { spec: { replicas: 3 } }, { sizes: { v1: 3 }, evicted: [] });
  it(
    'does not wait for a change of annotation',
    { sets: { v1: { size: 4, annotations: { 'scale-down-deadline': ago(1) } } } },
    takes('v1-0'),
  );
  it('is done when every pod is new', { objects: podsOf('v1', 4, FRESH) }, isDone);
  it(
    "is not done until the ReplicaSet's counts agree with its pods",
    { objects: podsOf('v1', 3, FRESH) },
    isNotDone,
  );
  it(
    "is not done while any revision's counts lag",
    {
      canary: { steps: weights(50) },
      sets: { v1: 2, v2: { size: 2, isLagging: true } },
      objects: [...podsOf('v1', 2, FRESH), ...podsOf('v2', 2, FRESH)],
    },
    isNotDone,
  );
  it('is not repeated once it is done', { status: { restartedAt: ago(60) } }, { ...isDone, reads: [] });
  it('starts again for a later restartAt', { status: { restartedAt: ago(600) } }, takes('v1-0'));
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
    'sets no timer for a pod that is not ready',
    {
      ...WARMING,
      sets: { v1: { ...WARMING.sets.v1, available: 0 } },
      objects: podsOf('v1', 4, { ...FRESH, ...DOWN }),
    },
    { wakesIn: undefined },
  );
  it(
    'lists the pods again if their ReplicaSet counts more than were ready in the list',
    { ...WARMING, objects: podsOf('v1', 4, { ...FRESH, ...DOWN }) },
    { wakesIn: 5 },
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
  // Each is its revision's only pod, so its turn begins with a spare.
  const takesOne = { evicted: [], fired: { 'add-spare-pod': 'Pod v1-0 is the only one of revision 1' } };
  const takesNone = { evicted: [], fired: { 'add-spare-pod': undefined } };

  it('gets only what the budget has left', {}, takesNone);
  it(
    'gets only what the budget has left when a new template is waiting',
    { sets: { v1: 1 }, image: 'v2' },
    takesNone,
  );
  it('may take one pod at a pause', { status: pausedFor('BlueGreenPause') }, takesOne);
  it('may take one pod under spec.paused', { spec: { paused: true } }, takesOne);
  it('may take one pod with an invalid spec', { spec: INVALID }, takesOne);
  it(
    "takes stable's pods, then the new ones, then older ones",
    {
      blueGreen: { maxUnavailable: '100%', previewReplicaCount: 1 },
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
    'counts a preview that is down against the budget',
    { ...DEAD_PREVIEW, status: pausedFor('BlueGreenPause') },
    takesNone,
  );
  it('does not count an aborted preview against the budget', { ...DEAD_PREVIEW, status: ABORTED }, takesOne);
  it(
    'counts a stable that is down against the budget',
    {
      status: pausedFor('BlueGreenPause'),
      sets: { v1: starting(1), v2: 1 },
      objects: [pod('v1-0', { age: 0, ...DOWN }), pod('v2-0')],
    },
    takesNone,
  );
  it(
    'counts an old revision that is partly up against the budget',
    { sets: { v0: starting(2, 1), v1: 1 } },
    takesNone,
  );
  it(
    'does not count an old revision that is all down against the budget',
    { sets: { v0: starting(2), v1: 1 }, objects: [pod('v1-0')] },
    takesOne,
  );
});
