import { SERVICES } from '../../src/api/resources.js';
import { at, HASH, healthy, HOUR, SECOND } from './support/release.js';

const blueGreen = (settings = {}) =>
  healthy({ strategy: { blueGreen: { activeService: 'stable', previewService: 'canary', ...settings } } });

test('a preview waits for a person, grows to full size, and only then gets traffic', () => {
  const release = blueGreen({ previewReplicaCount: 1, autoPromotionEnabled: false })
    .setImage('web:2')
    .run(HOUR);
  expect(release.sizes).toEqual({ 'web:1': 4, 'web:2': 1 });
  expect([release.serving('stable'), release.serving('canary')]).toEqual(['web:1', 'web:2']);
  expect(release.promote().run(SECOND).serving('stable')).toBe('web:1');
  expect(release.run(10 * SECOND).serving('stable')).toBe('web:2');
  expect(release.sizes).toEqual({ 'web:1': 4, 'web:2': 4 });
  expect(release.run().sizes).toEqual({ 'web:2': 4 });
});

test('a return to a revision that is still running skips the pause, and one to a retired revision does not', () => {
  const release = blueGreen({ autoPromotionEnabled: false, scaleDownDelaySeconds: 600 })
    .setImage('web:2')
    .run()
    .promote()
    .run();
  expect(release.setImage('web:1').run(SECOND).serving('stable')).toBe('web:1');
  expect(release.status.duration.completionStatus).toBe('FastRolledBack');
  expect(release.run(HOUR).setImage('web:2').run().status.phase).toBe('Paused');
});

test('a retry pauses again, even if the preview had been promoted before the abort', () => {
  const release = blueGreen({ previewReplicaCount: 1, autoPromotionEnabled: false }).setImage('web:2').run();
  release.promote().run(SECOND).abort().run().retry().run();
  expect([release.status.phase, release.serving('stable')]).toEqual(['Paused', 'web:1']);
});

test('a sync that removes the pin does not promote the preview', () => {
  const release = blueGreen({ autoPromotionEnabled: false }).setImage('web:2').run();
  release.server.update(at(SERVICES, 'stable'), { spec: { selector: { [HASH]: null } } });
  expect([release.run().status.phase, release.serving('stable')]).toEqual(['Paused', 'web:1']);
});

test('a lost status does not promote the preview', () => {
  const release = blueGreen({ autoPromotionEnabled: false }).setImage('web:2').run();
  release.server.update(at(SERVICES, 'stable'), { spec: { selector: { [HASH]: null } } });
  release.command(null);
  expect([release.run().status.phase, release.serving('stable')]).toEqual(['Paused', 'web:1']);
});

test('a fix for a first deploy that never came up needs no promote', () => {
  const strategy = { blueGreen: { activeService: 'stable', autoPromotionEnabled: false } };
  const release = healthy(
    { strategy },
    { startUp: pod => (pod.spec.containers[0].image === 'web:1' ? Infinity : SECOND) },
  );
  expect(release.setImage('web:2').run().serving('stable')).toBe('web:2');
});

test('abortScaleDownDelaySeconds: 0 keeps an aborted preview up', () => {
  const release = blueGreen({ autoPromotionEnabled: false, abortScaleDownDelaySeconds: 0 })
    .setImage('web:2')
    .run();
  expect(release.abort().run(HOUR).sizes).toEqual({ 'web:1': 4, 'web:2': 4 });
});

test('a Rollout at 0 replicas runs no preview', () => {
  const release = blueGreen({ previewReplicaCount: 1, autoPromotionEnabled: false })
    .scale(0)
    .setImage('web:2')
    .run();
  expect(release.sizes).toEqual({});
});

test('a preview that is kept for ever after an abort still goes when the Rollout is scaled to 0', () => {
  const release = blueGreen({ autoPromotionEnabled: false, abortScaleDownDelaySeconds: 0 });
  release.setImage('web:2').run().abort().run().scale(0).run();
  expect(release.sizes).toEqual({});
});
