import { ANALYSIS_RUNS, ANALYSIS_TEMPLATES, EXPERIMENTS } from '../../src/api/resources.js';
import { CHECK, healthy, HOUR, MINUTE } from './support/release.js';

const experiment = {
  templates: [{ name: 'new', specRef: 'canary' }],
  analyses: [{ name: 'check', templateName: 'check', requiredForCompletion: true }],
};
const GATES = {
  'an analysis step': { canary: { steps: [{ setWeight: 25 }, { analysis: CHECK }] } },
  'a background analysis': {
    canary: { analysis: CHECK, steps: [{ setWeight: 25 }, { pause: { duration: '5m' } }] },
  },
  'an experiment': { canary: { steps: [{ setWeight: 25 }, { experiment }] } },
  'a pre-promotion analysis': { blueGreen: { activeService: 'stable', prePromotionAnalysis: CHECK } },
  'a post-promotion analysis': { blueGreen: { activeService: 'stable', postPromotionAnalysis: CHECK } },
};

function released(strategy, onError, verdict) {
  const release = healthy({ strategy, progressDeadlineSeconds: 60, progressDeadlineAbort: true });
  release.server.update(release.target, { metadata: { annotations: { 'glidepath.dev/on-error': onError } } });
  return release.measuring(verdict).setImage('web:2').run(HOUR);
}

describe.each(Object.entries(GATES))('with on-error: pause, %s', (_, strategy) => {
  test('pauses the update when it cannot measure, and a promote measures again', () => {
    const release = released(strategy, 'pause', 'Error');
    expect(release.status).toMatchObject({
      phase: 'Paused',
      message: expect.stringContaining('could not measure'),
    });
    expect(release.promote().run(10 * MINUTE).status.phase).toBe('Paused');
    release
      .measuring('Successful')
      .promote()
      .run(10 * MINUTE);
    expect([release.status.phase, release.sizes]).toEqual(['Healthy', { 'web:2': 4 }]);
  });

  test('still aborts the update when it fails', () => {
    expect(released(strategy, 'pause', 'Failed').status.abort).toBe(true);
  });
});

test.each([[null], ['abort']])(
  'with on-error: %s, an analysis that cannot measure aborts the update',
  onError => {
    expect(released(GATES['an analysis step'], onError, 'Error').status.abort).toBe(true);
  },
);

test('a value of on-error that is neither pause nor abort is InvalidSpec', () => {
  expect(released(GATES['an analysis step'], 'Pause', 'Error').status.message).toContain(
    'must be "pause" or "abort"',
  );
});

describe('with on-error: pause, an Error beside a failure', () => {
  const endedAs = (gate, resource, status) => {
    const release = released(GATES[gate], 'pause', 'Error');
    const [{ metadata }] = release.server.list(resource);
    release.server.update({ resource, namespace: metadata.namespace, name: metadata.name }, { status });
    return release.run().status;
  };

  test('aborts the update if a metric of the run had failed, unless that was a dry run', () => {
    const withMetric = dryRun => ({ metricResults: [{ name: 'errors', phase: 'Failed', dryRun }] });
    expect(endedAs('an analysis step', ANALYSIS_RUNS, withMetric(false)).abort).toBe(true);
    expect(endedAs('an analysis step', ANALYSIS_RUNS, withMetric(true)).phase).toBe('Paused');
  });

  test('aborts the update if an analysis of the Experiment had failed', () => {
    const analysisRuns = [{ name: 'check', analysisRun: 'check', phase: 'Failed' }];
    expect(endedAs('an experiment', EXPERIMENTS, { analysisRuns }).abort).toBe(true);
  });
});

describe('with on-error: pause, a background analysis that stops measuring during spec.paused', () => {
  function held() {
    const metrics = [{ name: 'errors', interval: '1m', provider: { web: { url: 'http://metrics' } } }];
    const analysis = { templates: [{ templateName: 'watch' }] };
    const release = healthy(
      { strategy: { canary: { analysis, steps: [{ setWeight: 25 }, { pause: {} }] } } },
      { objects: [{ resource: ANALYSIS_TEMPLATES, name: 'watch', spec: { metrics } }] },
    );
    release.server.update(release.target, {
      metadata: { annotations: { 'glidepath.dev/on-error': 'pause' } },
    });
    return release.setImage('web:2').run().edit({ paused: true }).run().measuring('Error').run(HOUR);
  }

  test('is told of in status', () => {
    expect(held().status.message).toContain('could not measure');
  });

  test('keeps a promote of the last step from finishing the update', () => {
    const { status } = held().edit({ paused: false }).promote().run(HOUR);
    expect(status).toMatchObject({ phase: 'Paused', message: expect.stringContaining('could not measure') });
    expect(status.stableRS).not.toBe(status.currentPodHash);
  });
});
