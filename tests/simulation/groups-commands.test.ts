import { Rollouts } from '../../src/api/kinds/rollout.js';
import { ROLLOUTS } from '../../src/api/resources.js';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { groupRemarks } from '../../src/inspect/commands/group.js';
import { promote } from '../../src/inspect/commands/promote.js';
import { lint } from '../../src/inspect/lint/index.js';
import { look, startFollowing } from '../../src/inspect/outcome.js';
import { playRelease } from '../../src/simulation/release/play.js';
import { Desk } from './support/desk.js';
import { explained } from './support/explained.js';
import { RecordedRelease } from './support/recording.js';
import { at } from './support/release.js';
import { screenOf } from './support/screen.js';

const [GROUP, RELEASE] = ['glidepath.dev/group', 'glidepath.dev/release'];
const steps = [{ setWeight: 25 }, { pause: {} }, { setWeight: 50 }, { pause: {} }];
const specOf = (app, tag) => ({
  replicas: 4,
  strategy: { canary: { steps } },
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: { containers: [{ name: app, image: `${app}:${tag}` }] } },
});

/** `web` and `api` were Healthy on release 1, and those named have got release 2. */
function shipped(...names) {
  const release = new RecordedRelease({ replicas: 4, strategy: { canary: { steps } } });
  const change = (name, changes) => release.server.update(at(ROLLOUTS, name), changes);
  release.server.create(at(ROLLOUTS, 'api'), { spec: specOf('api', 1) });
  for (const name of ['web', 'api'])
    change(name, { metadata: { annotations: { [GROUP]: 'web, api', [RELEASE]: '1' } } });
  release.run();
  for (const name of names)
    change(name, {
      metadata: { annotations: { [RELEASE]: '2' } },
      spec: { template: specOf(name, 2).template },
    });
  const api = () => Rollouts.decode(release.server.get(at(ROLLOUTS, 'api'))).right;
  return Object.assign(release.run(), { change, api });
}
const argsIn = ({ advice }) => advice.map(({ args }) => args);

test('explain advises a promote of the slower peer, and its snapshot has nothing of that peer’s pods', () => {
  const explanation = explained(shipped('web', 'api').promote().run());
  expect(explanation.causes).toEqual(['Rollout api of its group is at step 2 of 4, and waits for a promote']);
  expect(argsIn(explanation)).toEqual(['promote api', 'abort web']);
  expect(explanation.snapshot).not.toContain('api:2');
});

test('explain names a peer that has not been given the release', () => {
  expect(explained(shipped('web')).causes).toEqual([
    'Rollout api of its group is on release "1": it has yet to take up release "2"',
  ]);
});

test('a followed abort points to the member that failed, and a lone retry names it', () => {
  const release = shipped('web', 'api');
  release.change('api', { status: { abort: true } });
  const { decoded } = release.run();
  expect(argsIn(explained(release)).slice(0, 2)).toEqual(['explain api', 'retry rollout web --group']);
  expect(look(startFollowing(decoded), { rollout: decoded }).report.abortCause).toBe('Group');
  release.change('web', { status: { abort: false } });
  expect(argsIn(explained(release.run()))).toContain('retry rollout api');
  expect(groupRemarks('Retry', release.decoded, [release.api()]).join()).toContain('still aborted: api');
});

test.each(['pause', 'step'] as const)('a promote (%s) of a member that a peer holds skips nothing', mode => {
  const { decoded } = shipped('web', 'api').promote().run();
  expect(promote(mode).plan({ rollout: decoded }).cause).toContain(
    'api of its group has yet to finish step 2',
  );
});

test('a promote of a paused member is confirmed while its peer is gone', async () => {
  const release = shipped('web', 'api');
  release.change('api', { metadata: { annotations: { [RELEASE]: '3' } } });
  expect((await new Desk(release.run()).confirm('promote')).join()).toContain('Only this member');
});

test('the dashboard shows each peer, and that the group follows an abort', async () => {
  const release = shipped('web', 'api');
  expect(screenOf(release).group).toEqual({
    release: '2',
    peers: [{ name: 'api', isVisible: true, standing: 'It is at step 2 of 4, and waits for a promote.' }],
  });
  expect((await new Desk(release).preview('abort')).effects.join()).toContain('Its group follows (api)');
});

const member = (name, annotations = {}, spec = {}, labels = {}) =>
  JSON.stringify({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    metadata: { name, labels, annotations: { [GROUP]: 'web, api', [RELEASE]: '1', ...annotations } },
    spec: { ...specOf(name, 1), ...spec },
  });
const read = (...members) => parseManifests(Buffer.from(members.join('\n---\n')), 'group.yaml');

test.each([
  ['nothing in members that agree', [member('api', { [GROUP]: 'api,web' })], /^$/],
  ['a member in no file', [], /^warning .*in none of the files/],
  ['a peer whose list is empty', [member('api', { [GROUP]: '' })], /^warning .*api, which is in no group/],
  ['another release', [member('api', { [RELEASE]: '2' })], /^warning .*Rollout api is "2"/],
  ['another list', [member('api', { [GROUP]: 'web, api, db' })], /error differs from/],
  ['other steps', [member('api', {}, { strategy: { canary: {} } })], /error has 4 steps/],
  ['a later sync wave', [member('api', { 'argocd.argoproj.io/sync-wave': '1' })], /^warning .*sync wave 1/],
  [
    'another instance',
    [member('api', {}, {}, { 'argo-rollouts.argoproj.io/controller-instance-id': 'b' })],
    /error .*another controller instance/,
  ],
])('lint of a group finds %s', (_, peers, expected) => {
  const findings = lint(read(member('web'), ...peers), []);
  expect(findings.map(({ severity, message }) => `${severity} ${message}`).join('\n')).toMatch(expected);
});

test('simulate plays a member to its end, and says what it assumes of the group', () => {
  const { manifests } = read(member('web'), member('api'));
  const { phase, warnings } = playRelease(manifests[0], manifests, {});
  expect([phase, warnings]).toEqual(['Healthy', [expect.stringContaining('played without its group')]]);
});

test('the record of a followed abort has its release and the cause Group', () => {
  const release = shipped('web', 'api');
  release.change('api', { status: { abort: true } });
  const stored = JSON.stringify([...release.run().stored.values()]);
  expect(stored).toContain('"release":"2"');
  expect(stored).toContain('"cause":"Group"');
});

test('lint accepts a member that is said to be in other files', () => {
  expect(lint(read(member('web', { 'lint.glidepath.dev/elsewhere': 'Rollout/api' })), [])).toEqual([]);
});
