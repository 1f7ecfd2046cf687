import { ANALYSIS_RUNS, REPLICA_SETS, SERVICES } from '../../../src/api/resources.js';
import { analysis, group, Lab } from './lab.js';

const spec = image => ({
  templates: [group('a', image, { service: {} })],
  analyses: [analysis({ requiredForCompletion: true })],
});

function expectPodsOf(lab, image) {
  const { metadata, spec } = lab.get(REPLICA_SETS, 'ex-a');
  expect([spec.template.spec.containers[0].image, spec.replicas]).toEqual([image, 1]);
  expect(lab.get(SERVICES, 'ex-a').spec.selector).toEqual(metadata.labels);
}

test('a finished Experiment that is edited and then retried runs the new pods, behind a new Service', () => {
  const lab = new Lab(spec('web:1')).after(10).report({ phase: 'Failed' }).after(1);
  lab
    .edit({ spec: spec('web:2') })
    .after(1)
    .edit({ status: null })
    .after(10);
  expectPodsOf(lab, 'web:2');
  expect(lab.status).toMatchObject({ phase: 'Running', analysisRuns: [{ analysisRun: 'ex-check.1' }] });
});

test('a running Experiment whose pod template is edited starts again, and takes no verdict from the old run', () => {
  const lab = new Lab(spec('web:1'))
    .after(10)
    .edit({ spec: spec('web:2') })
    .after(10);
  expectPodsOf(lab, 'web:2');
  expect(lab.get(ANALYSIS_RUNS, 'ex-check').spec.terminate).toBe(true);
  expect(lab.report({ phase: 'Successful' }).after(1).status.phase).toBe('Running');
  expect(lab.report({ phase: 'Successful' }, 'ex-check.1').after(1).passed).toBe(true);
});

test('a run that is Successful with no passing measurement does not let its Experiment pass', () => {
  const metricResults = [{ name: 'm', phase: 'Successful', count: 1, failed: 1 }];
  const lab = new Lab(spec('web:1')).after(10).report({ phase: 'Successful', metricResults }).after(1);
  expect([lab.status.phase, lab.passed]).toEqual(['Successful', false]);
});
