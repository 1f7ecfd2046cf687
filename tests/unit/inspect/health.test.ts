import { healthOf } from '../../../src/inspect/health.js';

const rollout = (status, spec = {}) => ({ metadata: { generation: 1, annotations: {} }, spec, status });
const healthy = { phase: 'Healthy', observedGeneration: '1', workloadObservedGeneration: '4' };
const ABORTED = { type: 'Progressing', reason: 'RolloutAborted' };
const aborted = { ...healthy, phase: 'Degraded', conditions: [ABORTED] };

test('a phase that is older than the spec, the workload or a retry does not count', () => {
  expect(healthOf(rollout(healthy, { workloadRef: {} }), 4).phase).toBe('Healthy');
  expect(healthOf(rollout(healthy, { workloadRef: {} }), 5).phase).toBe('Progressing');
  expect(healthOf(rollout({ ...healthy, observedGeneration: '0' })).phase).toBe('Progressing');
  expect(healthOf(rollout({ ...aborted, abort: true })).phase).toBe('Degraded');
  expect(healthOf(rollout({ ...aborted, abort: false })).phase).toBe('Progressing');
});

test('a retried Rollout whose spec is invalid is still Degraded', () => {
  const conditions = [ABORTED, { type: 'InvalidSpec', reason: 'InvalidSpec' }];
  expect(healthOf(rollout({ ...aborted, abort: false, conditions })).phase).toBe('Degraded');
});
