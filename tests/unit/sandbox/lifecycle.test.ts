import { finalState, startDelayMs, stateAt, stopDelayMs } from '../../../src/sandbox/node/lifecycle.js';
import { READY, START_DELAY, STOP_DELAY } from '../../../src/sandbox/node/pod.js';

const pod = (container = {}, { annotations = {}, ...rest } = {}) => ({
  metadata: { annotations },
  containers: [{ name: 'app', image: 'web:1', ...container }],
  restartPolicy: 'Always',
  gatesOpen: true,
  graceSeconds: 30,
  ...rest,
});
const sleep5 = { exec: { command: ['sleep', '5'] } };

test.each([
  ['web:1', true],
  ['web:error', false],
  ['web:1.2-bad', false],
  ['registry:5000/error', true],
  ['bad:1', true],
])('image %s turns Ready: %s', (image, ready) => {
  expect(stateAt(pod({ image }), 0, 1e6)).toMatchObject({ phase: 'Running', ready, changesAt: Infinity });
});

test.each([[{ readinessProbe: { initialDelaySeconds: 5 } }], [{ lifecycle: { postStart: sleep5 } }]])(
  '%j keeps a running pod unready for five seconds',
  container => {
    expect(stateAt(pod(container), 0, 4999)).toMatchObject({
      phase: 'Running',
      ready: false,
      changesAt: 5000,
    });
    expect(stateAt(pod(container), 0, 5000).ready).toBe(true);
  },
);

test('annotations overrule the image and the delays', () => {
  const annotations = { [READY]: 'true', [START_DELAY]: '0s', [STOP_DELAY]: '2s' };
  const annotated = pod({ image: 'web:bad' }, { annotations });
  expect(stateAt(annotated, 0, 0).ready).toBe(true);
  expect([startDelayMs(annotated, 1000), stopDelayMs(annotated)]).toEqual([0, 2000]);
});

test('a preStop hook holds a pod for no longer than its grace period', () => {
  const lifecycle = { preStop: sleep5 };
  expect(stopDelayMs(pod({ lifecycle }))).toBe(5000);
  expect(stopDelayMs(pod({ lifecycle }, { graceSeconds: 2 }))).toBe(2000);
});

test('a container that keeps failing restarts ever more slowly', () => {
  const failing = pod({ command: ['false'] }, { restartPolicy: 'OnFailure' });
  const states = [0, 10_000, 30_000].map(now => stateAt(failing, 0, now));
  expect(states.map(state => [state.phase, state.containers[0].restartCount, state.changesAt])).toEqual([
    ['Running', 1, 10_000],
    ['Running', 2, 30_000],
    ['Running', 3, 70_000],
  ]);
});

test('deletion ends a server cleanly, but fails a task that had not finished or started', () => {
  const task = pod({ command: ['sleep', '5'] }, { restartPolicy: 'Never' });
  expect(finalState(pod(), 0, 1000).phase).toBe('Succeeded');
  expect(finalState(task, 0, 1000).phase).toBe('Failed');
  expect(finalState(task, 0, 6000).phase).toBe('Succeeded');
  expect(finalState(pod({ command: ['true'] }, { restartPolicy: 'Never' }), undefined, 0).phase).toBe(
    'Failed',
  );
});
