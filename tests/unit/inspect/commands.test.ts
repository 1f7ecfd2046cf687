import { POD_TEMPLATES } from '../../../src/api/resources.js';
import { hasUpdateToAbort } from '../../../src/inspect/commands/patch.js';
import { hasMovedOn, promote, whyNotPaused } from '../../../src/inspect/commands/promote.js';
import { setImage } from '../../../src/inspect/commands/template.js';

const rollout = (status, spec = {}) => ({
  metadata: { namespace: 'shop', name: 'web', uid: 'u', generation: 1 },
  spec: { strategy: { canary: { steps: [{}, {}, {}] } }, ...spec },
  status: { currentPodHash: 'new', stableRS: 'old', currentStepIndex: 1, ...status },
});
const pausedFor = reason => rollout({ pauseConditions: [{ reason }], controllerPause: true });

test.each([
  ['ends a pause', pausedFor('CanaryPauseStep'), 'pause', { pauseConditions: undefined }],
  ['skips no running step', rollout({}), 'pause', {}],
  ['of a manual pause skips no step', rollout({}, { paused: true }), 'pause', {}],
  ['does not add to one that is on its way', rollout({ controllerPause: true }), 'pause', {}],
  [
    'after an inconclusive result skips nothing',
    pausedFor('InconclusiveAnalysisRun'),
    'pause',
    { pauseConditions: undefined },
  ],
  ['with --skip-current-step skips a running step', rollout({}), 'step', { currentStepIndex: 2 }],
  ['with --skip-current-step leaves an aborted update', rollout({ abort: true }), 'step', {}],
  ['with --skip-current-step stops at the last step', rollout({ currentStepIndex: 3 }), 'step', {}],
  [
    'with --skip-current-step overrules an inconclusive step',
    pausedFor('InconclusiveAnalysisRun'),
    'step',
    { pauseConditions: undefined, controllerPause: false, currentStepIndex: 2 },
  ],
  ['in full leaves a finished update', rollout({ stableRS: 'new' }), 'full', {}],
])('a promote %s', (_, seen, mode, edits) => {
  const made = promote(seen, mode)
    .right.filter(({ subresource }) => subresource === 'status')
    .flatMap(({ body }) => body.filter(({ op }) => op !== 'test'))
    .map(({ path, value }) => [path.replace('/status/', ''), value]);
  expect(made).toEqual(Object.entries(edits));
});

test('a promote of a Rollout without steps has no step to skip', () => {
  expect(promote(rollout({}, { strategy: { blueGreen: {} } }), 'step').left).toBe(
    'this Rollout has no steps to skip',
  );
});

test('a promote ends a manual pause last, so that a refused patch of status leaves it in place', () => {
  const patches = promote(
    rollout({ pauseConditions: [{ reason: 'CanaryPauseStep' }] }, { paused: true }),
    'pause',
  ).right;
  expect(patches.map(({ body }) => body.at(-1).path)).toEqual(['/status/pauseConditions', '/spec/paused']);
});

test('an update that takes a step has moved on for a promote, but not for a full one', () => {
  const [seen, latest] = [rollout({}), rollout({ currentStepIndex: 2 })];
  expect([hasMovedOn(seen, latest, 'pause'), hasMovedOn(seen, latest, 'full')]).toEqual([true, false]);
});

test.each([
  [{ abort: true }, 'aborted'],
  [{ stableRS: 'new' }, 'settled'],
  [{ controllerPause: true }, 'promoted'],
  [{}, 'moving'],
])('a Rollout whose status has %j is not paused, but %s', (status, why) => {
  expect(whyNotPaused(rollout(status))).toBe(why);
});

test('a settled Rollout has an update to abort only while an edit is unseen', () => {
  const settledAt = observedGeneration => rollout({ stableRS: 'new', observedGeneration });
  expect(['1', '0'].map(settledAt).map(hasUpdateToAbort)).toEqual([false, true]);
});

test('set image guards each container by its name, and lists the names when none fits', () => {
  const template = { spec: { containers: [{ name: 'proxy' }, { name: 'app' }] } };
  const source = { resource: POD_TEMPLATES, metadata: rollout({}).metadata, template };
  expect(setImage(source, [{ container: 'app', image: 'web:2' }]).right.body).toEqual([
    { op: 'test', path: '/metadata/uid', value: 'u' },
    { op: 'test', path: '/template/spec/containers/1/name', value: 'app' },
    { op: 'add', path: '/template/spec/containers/1/image', value: 'web:2' },
  ]);
  expect(setImage(source, [{ container: 'web', image: 'web:2' }]).left).toBe(
    'no container is named "web"; there are: proxy, app',
  );
});
