import { healthy, HOUR, ROUTED, SECOND } from './support/release.js';

/** The controller's own absence is no stall of the update's. */

const canary = (settings = {}) =>
  healthy({ strategy: { canary: { steps: [{ setWeight: 50 }, { pause: {} }], ...settings } } });

function crashOnce(release, reached) {
  const { controller } = release.cluster;
  controller.deliver();
  while (!reached()) {
    if (!controller.step()) throw new Error('the controller came to rest first');
    controller.deliver();
  }
  release.cluster.now += HOUR;
  release.cluster.restartController();
}

test('a retry gets a full deadline, even if the abort took the pods away and was never recorded', () => {
  const release = canary()
    .setImage('web:2')
    .run(2 * SECOND);
  crashOnce(release.command({ abort: true }), () => !release.sizes['web:2']);
  expect(release.status.abortedAt).toBeUndefined();
  release.command({ abort: false }).run(HOUR);
  expect(release.reasons).not.toContain('ProgressDeadlineExceeded');
  expect(release.status.phase).toBe('Paused');
});

test.each([0, 5 * SECOND, HOUR])('a retry after %d ms, with no abort, does not stop a time-out', ms => {
  const release = canary().setImage('web:bad').run(ms).command({ abort: false }).run(HOUR);
  expect(release.status.phase).toBe('Degraded');
  expect(release.reasons.filter(reason => reason === 'ProgressDeadlineExceeded')).toHaveLength(1);
});

test('the first pods of an update get their time, even if the Rollout was scaled while they waited', () => {
  const release = canary(ROUTED).setImage('web:2');
  crashOnce(release, () => release.status.currentPodHash !== release.status.stableRS);
  release.scale(6).run(HOUR);
  expect(release.reasons).not.toContain('ProgressDeadlineExceeded');
  expect(release.status.phase).toBe('Paused');
});
