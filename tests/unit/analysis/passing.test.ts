import { experimentHasPassed, hasEvidence, runHasPassed } from '../../../src/reconcile/analysis/evidence.js';
import { WEB } from './scene.js';

const metrics = ['errors', 'latency'].map(name => ({ name, provider: WEB }));
const passed = name => ({ name, successful: 1 });
const run = (metricResults, spec = {}, status = {}) => ({
  spec: { metrics, ...spec },
  status: { phase: 'Successful', metricResults, ...status },
});
const DRY = { dryRun: [{ metricName: 'latency' }] };

test.each([
  ['each metric has passed once', run([passed('errors'), passed('latency')]), true],
  ['one metric has never passed', run([passed('errors'), { name: 'latency', failed: 1 }]), false],
  ['one metric has no result', run([passed('errors')]), false],
  ['only a dry run has never passed', run([passed('errors'), { name: 'latency', dryRun: true }], DRY), true],
  ['only a dry run has no result', run([passed('errors')], DRY), true],
  ['only a dry run has a result', run([{ ...passed('latency'), dryRun: true }], DRY), false],
  ['there is no status', { spec: { metrics } }, false],
])('whether an AnalysisRun has evidence when %s', (_, given, expected) => {
  expect(hasEvidence(given)).toBe(expected);
});

test.each([
  [{}, true],
  [{ phase: 'Running' }, false],
  [{ message: 'Run Terminated' }, false],
])('a measured AnalysisRun whose status also has %j has passed: %s', (status, expected) => {
  expect(runHasPassed(run([passed('errors'), passed('latency')], {}, status))).toBe(expected);
});

const experiment = (entry, { required = false, spec = {}, status = {}, ...more } = {}) => ({
  spec: { analyses: [{ name: 'first' }, { name: 'second', requiredForCompletion: required }], ...spec },
  status: {
    phase: 'Successful',
    analysisRuns: [{ name: 'first', phase: 'Successful' }, ...(entry ? [{ name: 'second', ...entry }] : [])],
    ...status,
  },
  ...more,
});
const GOOD = { phase: 'Successful' };

test.each([
  ['its analyses have passed', experiment(GOOD, { required: true })],
  ['an analysis that only watches is still running', experiment({ phase: 'Running' })],
  ['it has no analysis', experiment(undefined, { spec: { analyses: undefined } })],
])('a Successful Experiment has passed when %s', (_, given) => {
  expect(experimentHasPassed(given)).toBe(true);
});

test.each([
  ['a required analysis is still running', experiment({ phase: 'Running' }, { required: true })],
  ['an analysis never began', experiment({ phase: 'Pending' })],
  ['an analysis is not on record', experiment(undefined)],
  ['no analysis is on record', experiment(undefined, { status: { analysisRuns: undefined } })],
  ['an analysis was terminated', experiment({ ...GOOD, message: 'Run Terminated' })],
  ['it is being terminated', experiment(GOOD, { spec: { terminate: true } })],
  ['it was terminated', experiment(GOOD, { status: { message: 'Experiment terminated' } })],
  ['it is still running', experiment(GOOD, { status: { phase: 'Running' } })],
  ['its spec cannot be read', experiment(GOOD, { unreadableSpec: { field: 'spec', message: 'bad' } })],
  ['it has no status', { spec: {} }],
])('an Experiment has not passed when %s', (_, given) => {
  expect(experimentHasPassed(given)).toBe(false);
});
