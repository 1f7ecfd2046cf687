/** The features that a StatefulSet's Rollout shares with any other. */
import { ROLLOUTS } from '../../src/api/resources.js';
import { at, CHECK, HOUR, MINUTE, SECOND } from './support/release.js';
import { SET, StatefulRelease, STEPS } from './support/stateful.js';
import { pluginStep } from './support/step-plugin.js';

function annotate(release, annotations) {
  release.server.update(release.target, { metadata: { annotations } });
  return release;
}
const running = (options?) => new StatefulRelease(options).run();

describe("a StatefulSet's Rollout in a group", () => {
  const API = at(ROLLOUTS, 'api');
  const podsOf = tag => ({
    metadata: { labels: { app: 'api' } },
    spec: { containers: [{ name: 'api', image: `api:${tag}` }] },
  });
  const GROUP = { 'glidepath.dev/group': 'web, api' };
  const on = release => ({ 'glidepath.dev/release': release });
  const tellPeer = (release, status) => (release.server.update(API, { status }), release);

  function aheadOfPeer() {
    const release = new StatefulRelease();
    const spec = { replicas: 4, selector: { matchLabels: { app: 'api' } }, template: podsOf(1) };
    release.server.create(API, {
      metadata: { annotations: { ...GROUP, ...on('1') } },
      spec: { ...spec, strategy: { canary: { steps: STEPS } } },
    });
    release.server.update(SET, { metadata: { annotations: on('1') } });
    annotate(release, GROUP).run();
    const template = release.templateOf('web:2');
    release.server.update(SET, { metadata: { annotations: on('2') }, spec: { template } });
    return release.run();
  }
  function joined(release = aheadOfPeer()) {
    release.server.update(API, { metadata: { annotations: on('2') }, spec: { template: podsOf(2) } });
    return release.run();
  }

  test('takes each step, and its last pod, only with its peer', () => {
    const release = aheadOfPeer();
    const promotePeer = () => tellPeer(release, { pauseConditions: null }).run();
    expect(release.pods).toBe('1 1 1 1');
    expect(joined(release).promote().run().pods).toBe('1 1 1 2');
    expect(promotePeer().promote().run().pods).toBe('1 1 2 2');
    expect([promotePeer().pods, release.status.phase]).toEqual(['2 2 2 2', 'Healthy']);
  });

  test('that has gone back does not count as ahead once its status is lost', () => {
    const release = joined().setImage('web:1').run().command(null).run();
    tellPeer(release, { pauseConditions: null }).run();
    expect(release.server.get(API).status.message).toContain('Rollout web of its group has gone back');
  });

  test('aborts with its peer', () => {
    const release = tellPeer(joined(), { abort: true }).run();
    expect([release.pods, release.status.abort]).toEqual(['1 1 1 1', true]);
  });
});

test("with on-error: pause, an analysis that cannot measure leaves a StatefulSet's pods as they are", () => {
  const release = running({ steps: [{ setWeight: 25 }, { analysis: CHECK }] });
  annotate(release, { 'glidepath.dev/on-error': 'pause' }).measuring('Error').setImage('web:2').run(HOUR);
  expect([release.pods, release.status.phase]).toEqual(['1 1 1 2', 'Paused']);
  expect(release.measuring('Successful').promote().run(HOUR).pods).toBe('2 2 2 2');
});

test("a plugin step holds a StatefulSet's update until it passes", () => {
  const releasing = polls =>
    running({ steps: [{ setWeight: 25 }, pluginStep({ id: 'a', polls })] })
      .setImage('web:2')
      .run(5 * MINUTE);
  expect([releasing(1000).pods, releasing(1).pods]).toEqual(['1 1 1 2', '2 2 2 2']);
});

test('a StatefulSet goes back within its rollbackWindow with no step', () => {
  const release = running({ spec: { rollbackWindow: { revisions: 1 } } });
  expect(release.setImage('web:2').run().promoteFull().run().pods).toBe('2 2 2 2');
  expect([release.setImage('web:1').run().pods, release.status.phase]).toEqual(['1 1 1 1', 'Healthy']);
});

test("a before hook that is named mid-update begins the steps again, and leaves a StatefulSet's updated pods", () => {
  const release = running().setImage('web:2').run().promote().run();
  annotate(release, { 'glidepath.dev/before': 'check' }).run(10 * SECOND);
  expect([release.pods, release.status.currentStepIndex]).toEqual(['1 1 2 2', 0]);
  expect([release.run().pods, release.status.currentStepIndex]).toEqual(['1 1 2 2', 1]);
});
