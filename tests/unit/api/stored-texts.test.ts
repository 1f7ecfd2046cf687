import * as texts from '../../../src/api/stored-texts.js';

// Clusters hold these texts. They are spelt out here so that rewording one fails, and must never be edited.

const AT = '2026-01-01T00:00:00Z';
const withCondition = (type, message, reason = 'ReplicaSetUpdated') => ({
  conditions: [{ type, status: 'True', reason, message, lastUpdateTime: AT, lastTransitionTime: AT }],
});
const pausedFor = (reason, currentStepIndex?) => ({ pauseConditions: [{ reason }], currentStepIndex });

test.each([
  ['Rollout is paused', {}, undefined],
  ['Rollout is paused', pausedFor('BlueGreenPause'), undefined],
  [
    'Rollout is paused at step index 0',
    pausedFor('CanaryPauseStep', 0),
    { stepIndex: 0, isInconclusive: false },
  ],
  [
    'Rollout is paused on an inconclusive result',
    pausedFor('InconclusiveAnalysisRun'),
    { isInconclusive: true },
  ],
  [
    'Rollout is paused on an inconclusive result at step index 12',
    pausedFor('InconclusiveExperiment', 12),
    { stepIndex: 12, isInconclusive: true },
  ],
])('the pause text "%s" is written and read back', (text, status, pause) => {
  expect(texts.pauseText(status)).toBe(text);
  expect(texts.readStored(withCondition('Paused', text)).pause).toEqual(pause);
});

test.each([
  [
    'Furthest progress: 10 new pods requested, 2 available; 7 stable pods back',
    { size: 10, available: 2, stable: 7 },
  ],
  [
    'Furthest progress: 0 new pods requested, 0 available; 0 stable pods back',
    { size: 0, available: 0, stable: 0 },
  ],
])('the progress text "%s" is written and read back', (text, peak) => {
  expect(texts.peakText(peak)).toBe(text);
  expect(texts.readStored(withCondition('Completed', text)).peak).toEqual(peak);
});

test("Argo Rollouts' Completed message holds no progress", () => {
  expect(texts.readStored(withCondition('Completed', 'RolloutCompleted')).peak).toBeUndefined();
});

test("the text of a planned wait stops the deadline's clock, and that of progress does not", () => {
  const isRunning = text => texts.readStored(withCondition('Progressing', text)).isClockRunning;
  expect(texts.waitingText('a valid spec')).toBe('Rollout is waiting for a valid spec');
  expect(isRunning('Rollout is waiting for a valid spec')).toBe(false);
  expect(isRunning('ReplicaSet "web-1" is progressing.')).toBe(true);
});

test.each([
  ['Rollout does not have minimum availability', 'recent'],
  ['Rollout has been below its minimum availability for longer than its progress deadline', 'long'],
  ['Rollout is waiting on its pods or routes', undefined],
])('the text "%s" is read as the outage %s', (text, outage) => {
  expect(texts.readStored(withCondition('Progressing', text)).outage).toBe(outage);
});

test.each([
  ['Rollout aborted update to revision 3', undefined, false],
  ['Rollout aborted update to revision 3: it timed out:\nbadly', 'it timed out:\nbadly', false],
  [
    'Rollout aborted update to revision 3: Step-based analysis phase error/failed: too slow',
    texts.failedRunText('Step-based analysis', 'too slow'),
    true,
  ],
])('the abort text %j is written and read back', (text, cause, isByRun) => {
  expect(texts.abortText(3, cause)).toBe(text);
  expect(texts.readAbort(withCondition('Progressing', text, 'RolloutAborted'))).toEqual({ cause, isByRun });
});

test.each([
  ['cannot write Ingress "web": denied', texts.failedWriteText('Ingress', 'web', 'denied')],
  ['Service "web" cannot be changed: denied', texts.refusedServiceText('web', 'denied')],
])('the text "%s" is written and read as a failed write', (message, written) => {
  expect(written).toBe(message);
  expect(texts.tellsOfFailedWrite({ message })).toBe(true);
});

test.each([
  ['Run Terminated', 'runTerminated'],
  ['Experiment terminated', 'experimentTerminated'],
  ['The experiment ended before every metric had a successful measurement', 'notMeasured'],
  ['Metric "errors" assessed Failed', undefined],
])('a run with the message "%s" is unproven for the reason %s', (message, why) => {
  expect(texts.whyUnproven({ message })).toBe(why);
});
