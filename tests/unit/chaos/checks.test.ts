import { checkHistory } from '../../chaos/check-history.js';
import { checkRest } from '../../chaos/check-rest.js';

const strategy = { canary: { steps: [{ setWeight: 30 }, { pause: {} }, { pause: {} }] } };
const templateOf = image => ({ spec: { containers: [{ image }] } });
const SPEC = { replicas: 2, strategy, template: templateOf('web:2') };
const PAUSE = [{ reason: 'CanaryPauseStep' }];
const AT_GATE = { currentPodHash: 'new', stableRS: 'old', currentStepIndex: 1, pauseConditions: PAUSE };

const PROMOTE = { command: 'promote', pauseConditions: undefined };
const NEXT_GATE = { currentStepIndex: 2, pauseConditions: PAUSE };
const ABORT = { command: 'abort', abort: true };
const ABORTED = { abortedAt: 'then', currentStepIndex: 0, pauseConditions: undefined };
const RETRY = { command: 'retry', abort: false };
const RETRIED = { abortedAt: undefined, abort: undefined };
const FULL = { command: 'promoteFull', promoteFull: true };
const HOLD = { command: 'pause', spec: { paused: true } };

/** Each change is to the status, and is the controller's unless it names a command. */
function wrongsAfter(changes) {
  const history = [{ revision: 0, metadata: { name: 'web' }, spec: SPEC, status: AT_GATE }];
  const commands = new Map();
  for (const { command, spec, ...status } of changes) {
    const [last, revision] = [history.at(-1), history.length];
    history.push({
      ...last,
      revision,
      spec: { ...last.spec, ...spec },
      status: { ...last.status, ...status },
    });
    if (command) commands.set(revision, command);
  }
  return checkHistory(history, commands);
}

test.each([
  [[PROMOTE, NEXT_GATE, PROMOTE, { stableRS: 'new' }]],
  [[PROMOTE, ABORT, ABORTED, RETRY, RETRIED, AT_GATE]],
  [[FULL, { stableRS: 'new', promoteFull: undefined }]],
])('a history that honours its commands passes: %#', changes => {
  expect(wrongsAfter(changes)).toEqual([]);
});

test.each([
  ['a promote was lost', [PROMOTE, { pauseConditions: PAUSE }]],
  ['without a promote of its own', [PROMOTE, { currentStepIndex: 3 }]],
  ['without a promote of its own', [PROMOTE, ABORT, ABORTED, RETRY, RETRIED, NEXT_GATE]],
  ['without a promote of its own', [FULL, { currentPodHash: 'newer', currentStepIndex: 0 }]],
  ['a full promotion was lost', [FULL, { promoteFull: undefined }]],
  ['an abort was lost', [ABORT, { abort: undefined }]],
  ['an aborted update went on', [PROMOTE, ABORT, NEXT_GATE]],
  ['a retry was lost', [ABORT, ABORTED, RETRY, { abort: true }]],
  ['a retry was applied twice', [ABORT, ABORTED, RETRY, RETRIED, AT_GATE, { currentStepIndex: 0 }]],
  ['a paused update went on', [PROMOTE, HOLD, NEXT_GATE]],
  ['an edit of the spec was undone', [HOLD, { spec: { paused: false } }]],
  ['falsely Degraded', [{ phase: 'Degraded', message: 'ProgressDeadlineExceeded' }]],
])('a wrong history is caught (%#): %s', (wrong, changes) => {
  expect(wrongsAfter(changes)).toEqual([expect.stringContaining(wrong)]);
});

describe('at rest', () => {
  const set = (hash, image, replicas, availableReplicas = replicas) => ({
    metadata: { labels: { 'rollouts-pod-template-hash': hash } },
    spec: { replicas, template: templateOf(image) },
    status: { replicas, availableReplicas },
  });
  const HEALTHY = { observedGeneration: '3', currentPodHash: 'new', stableRS: 'new', phase: 'Healthy' };
  const wrongsOf = ({ status = {}, ...family }) =>
    checkRest({
      rollout: {
        metadata: { name: 'web', generation: 3 },
        spec: SPEC,
        status: { ...HEALTHY, availableReplicas: 2, ...status },
      },
      sizeOfHpa: 2,
      replicaSets: [set('old', 'web:1', 0), set('new', 'web:2', 2)],
      runningAnalyses: 0,
      pin: 'new',
      weight: 0,
      ...family,
    });

  test('a Healthy Rollout passes', () => {
    expect(wrongsOf({})).toEqual([]);
  });

  test.each([
    ['the observed generation', { status: { observedGeneration: '2' } }],
    ['the phase', { status: { phase: 'Progressing' } }],
    ['the record of an abort', { status: { abort: true } }],
    ['waiting for a promote', { status: { ...AT_GATE, promoteFull: true } }],
    ['spec.replicas', { sizeOfHpa: 3 }],
    ['the count of pods', { replicaSets: [set('old', 'web:1', 1), set('new', 'web:2', 2)] }],
    ['the count of available pods', { replicaSets: [set('new', 'web:2', 2, 1)] }],
    ['the current revision', { replicaSets: [set('new', 'web:1', 2)] }],
    ['the Service', { pin: 'old' }],
    ['the weight', { weight: 30 }],
  ])('a Rollout is caught by %s', (wrong, change) => {
    expect(wrongsOf(change)).toContainEqual(expect.stringContaining(`web: ${wrong} is`));
  });
});
