import {
  containerFault,
  containersOf,
  latest,
  livePods,
  schedulingFault,
  sentence,
} from '../../../src/reconcile/analysis/pod-faults.js';

const waiting = (reason, more = {}) => ({
  name: 'app',
  image: 'web:2',
  state: { waiting: { reason, message: 'why' } },
  ...more,
});
const pod = (name, status, metadata = {}) => ({ metadata: { name, namespace: 'shop', ...metadata }, status });

test.each(['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'])(
  'a container that waits with %s is blamed on its image',
  reason => {
    expect(containerFault(waiting(reason))).toEqual({
      cause: `cannot pull image web:2 (${reason})`,
      detail: 'why',
    });
  },
);

test.each([
  ['is being created', waiting('ContainerCreating')],
  ['waits for an init container', waiting('PodInitializing')],
  ['runs', { name: 'app', state: { running: {} } }],
  ['has no state yet', {}],
])('a container that %s has no fault', (_, container) => {
  expect(containerFault(container)).toBeUndefined();
});

test('a container that waits for any other reason cannot start, and the reason is named', () => {
  expect(containerFault(waiting('CreateContainerConfigError'))).toEqual({
    cause: 'container app cannot start (CreateContainerConfigError)',
    detail: 'why',
  });
});

test.each([
  [
    { restartCount: 3, lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } } },
    3,
    'it last ended with exit code 137 (OOMKilled)',
  ],
  [{ restartCount: 1, lastState: {} }, 1, 'why'],
  [{}, 0, 'why'],
])('a crashing container with %j tells of %i restarts, and that: %s', (more, restarts, detail) => {
  expect(containerFault(waiting('CrashLoopBackOff', more))).toEqual({
    cause: `container app keeps crashing (restarts: ${restarts})`,
    detail,
  });
});

test.each([
  [[{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: 'no node' }], 'no node'],
  [
    [
      { type: 'Ready', status: 'False' },
      { type: 'PodScheduled', status: 'False', reason: 'Gated' },
    ],
    'Gated',
  ],
  [
    [
      { type: 'PodScheduled', status: 'True' },
      { type: 'Ready', status: 'False' },
    ],
    undefined,
  ],
  [undefined, undefined],
])('a pod with the conditions %j cannot be scheduled for the reason: %s', (conditions, detail) => {
  expect(schedulingFault(pod('a', { conditions }))).toEqual(
    detail && { cause: 'cannot be scheduled', detail },
  );
});

test('pods that have ended, are being deleted or cannot be read are not live', () => {
  const pods = [
    ...['Pending', 'Running', 'Failed', 'Succeeded'].map(phase => pod(phase, { phase })),
    pod('new', {}),
    pod('going', { phase: 'Running' }, { deletionTimestamp: '2030-01-01T00:00:00Z' }),
    { metadata: { name: 'no namespace' }, status: {} },
    { metadata: { name: 'no status', namespace: 'shop' } },
    pod('odd', { containerStatuses: [{ restartCount: 'many' }] }),
  ];
  expect(livePods(pods).map(({ metadata }) => metadata.name)).toEqual(['Pending', 'Running', 'new']);
});

test("a pod's init containers come before its others", () => {
  const [init, app] = [{ name: 'init' }, { name: 'app' }];
  expect(containersOf(pod('a', { containerStatuses: [app], initContainerStatuses: [init] }))).toEqual([
    init,
    app,
  ]);
  expect(containersOf(pod('a', {}))).toEqual([]);
});

test('the latest event is the one last seen, and one without a time counts as the oldest', () => {
  const at = (second, reason) => ({ reason, lastTimestamp: second && `2030-01-01T00:00:0${second}Z` });
  const events = [at(null, 'untimed'), at(3, 'last'), at(1, 'first'), at(null, 'untimed'), at(2, 'middle')];
  expect(latest(events).reason).toBe('last');
  expect(latest([])).toBeUndefined();
});

test('a sentence leaves out its empty parts', () => {
  expect(sentence('pod a', undefined, '', 'cannot start')).toBe('pod a: cannot start');
});
