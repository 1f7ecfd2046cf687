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
