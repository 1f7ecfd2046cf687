import { ANALYSIS_TEMPLATES, DEPLOYMENTS, ROLLOUTS } from '../../src/api/resources.js';
import { at, CHECK, HOUR, MINUTE, Release, SECOND } from './support/release.js';

const STEPS = [{ setWeight: 25 }, { pause: {} }, { setWeight: 50 }, { pause: { duration: 30 } }];
const [GROUP, RELEASE] = ['glidepath.dev/group', 'glidepath.dev/release'];
const podsOf = (app, tag) => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: app, image: `${app}:${tag}` }] },
});

/** The Rollouts `web` and `api`, both Healthy on release 1. */
class Pair extends Release {
  constructor(steps = STEPS, spec = {}) {
    const common = { replicas: 4, strategy: { canary: { steps } }, progressDeadlineSeconds: 120, ...spec };
    super(common);
    const api = { ...common, selector: { matchLabels: { app: 'api' } }, template: podsOf('api', 1) };
    this.server.create(at(ROLLOUTS, 'api'), { spec: api });
    for (const name of ['web', 'api']) this.annotate(name, { [GROUP]: 'web, api', [RELEASE]: '1' });
    this.run();
  }

  change(name, changes) {
    this.server.update(at(ROLLOUTS, name), changes);
    return this;
  }
  annotate = (name, annotations) => this.change(name, { metadata: { annotations } });
  ship = (name, release, tag = release) =>
    this.change(name, {
      metadata: { annotations: { [RELEASE]: String(release) } },
      spec: { template: podsOf(name, tag) },
    });
  shipBoth = release => this.ship('web', release).ship('api', release).run();
  tell = (name, status) => this.change(name, { status });
  promoteBoth = () => this.tell('web', { pauseConditions: null }).tell('api', { pauseConditions: null });
  of = name => this.server.get(at(ROLLOUTS, name)).status;
  get phases() {
    return ['web', 'api'].map(name => this.of(name).phase);
  }
}

const AT_REST = { 'web:1': 4, 'api:1': 4 };
const AT_25 = { 'web:1': 3, 'web:2': 1, 'api:1': 3, 'api:2': 1 };

test('a member of a group starts no pod until its peer has the same release, and says so', () => {
  const pair = new Pair().ship('web', 2).run();
  expect(pair.sizes).toEqual(AT_REST);
  expect(pair.status.message).toContain(
    'Rollout api of its group has yet to take up release "2", and is on "1"',
  );
  expect(pair.ship('api', 2).run().sizes).toEqual(AT_25);
  expect(pair.promoteBoth().run(5 * MINUTE).phases).toEqual(['Healthy', 'Healthy']);
});

test('a member that is promoted alone waits for its peer, and does not time out', () => {
  const pair = new Pair().shipBoth(2).promote().run(HOUR);
  expect([pair.phases, pair.sizes]).toEqual([['Progressing', 'Paused'], AT_25]);
  expect(pair.status.message).toContain('Rollout api of its group has yet to finish step 2');
  expect(pair.tell('api', { pauseConditions: null }).run(5 * MINUTE).sizes).toEqual({
    'web:2': 4,
    'api:2': 4,
  });
});

test('a member that is held by its peer can be scaled, and fully promoted', () => {
  const pair = new Pair().shipBoth(2).promote().run().scale(8).run();
  expect(pair.sizes).toMatchObject({ 'web:1': 6, 'web:2': 2 });
  expect(pair.promoteFull().run().phases).toEqual(['Healthy', 'Paused']);
});

test('a peer whose template is the same in a release holds nobody', () => {
  const pair = new Pair([{ setWeight: 25 }]).ship('web', 2).ship('api', 2, 1).run();
  expect(pair.sizes).toEqual({ 'web:2': 4, 'api:1': 4 });
});

test('a peer that never joins the release is a stall, which ends when it does', () => {
  const pair = new Pair().ship('web', 2).run(HOUR);
  expect(pair.status.message).toMatch(
    /^ProgressDeadlineExceeded: .*Rollout api of its group has yet to take up/,
  );
  expect(pair.ship('api', 2).run().phases).toEqual(['Paused', 'Paused']);
});

test.each([
  ['a command', pair => pair.tell('api', { abort: true })],
  [
    'its deadline',
    pair =>
      pair
        .sicken('api:2')
        .change('api', { spec: { progressDeadlineAbort: true } })
        .promoteBoth(),
  ],
])('a member aborts when its peer is aborted by %s, and stays so once that is deleted', (_, cause) => {
  const pair = cause(new Pair().shipBoth(2)).run(10 * MINUTE);
  expect([pair.phases, pair.sizes]).toEqual([['Degraded', 'Degraded'], AT_REST]);
  expect(pair.status.message).toContain('Its group is aborted, beginning with Rollout api');
  pair.server.delete(at(ROLLOUTS, 'api'));
  expect(pair.run(HOUR).status.abort).toBe(true);
});

describe.each([
  ['one member', pair => pair.tell('api', { abort: true })],
  ['both members', pair => pair.tell('api', { abort: true }).abort()],
])('after an abort of %s', (_, abort) => {
  test.each([
    ['web', 'api'],
    ['api', 'web'],
  ])('a retry of %s waits for that of %s, and both then go on', (first, second) => {
    const pair = abort(new Pair().shipBoth(2)).run().tell(first, { abort: false }).run();
    expect([pair.of(first).phase, pair.sizes]).toEqual(['Progressing', AT_REST]);
    expect(pair.tell(second, { abort: false }).run().sizes).toEqual(AT_25);
    expect(pair.tell(second, { abort: true }).run().phases).toEqual(['Degraded', 'Degraded']);
  });
});

test.each([2, 3])(
  'a fix of the member that failed, as release %d, waits for a retry of the one that followed',
  release => {
    const pair = new Pair().shipBoth(2).tell('api', { abort: true }).run();
    pair.ship('api', release, 3).ship('web', release, 2).run();
    expect([pair.phases, pair.sizes]).toEqual([['Degraded', 'Progressing'], AT_REST]);
    expect(pair.retry().run().phases).toEqual(['Paused', 'Paused']);
  },
);

test('a member that has gone back by an undo does not count as ahead', () => {
  const pair = new Pair().shipBoth(2).ship('api', 2, 1).promote().run();
  expect(pair.sizes).toEqual({ 'web:1': 3, 'web:2': 1, 'api:1': 4 });
  expect(pair.status.message).toContain('Rollout api of its group has gone back from release "2"');
});

test('a member that has gone back does not count as ahead once its status is lost', () => {
  const pair = new Pair().shipBoth(2).ship('api', 2, 1).run().change('api', { status: null }).run();
  expect(pair.promote().run().status.message).toContain('Rollout api of its group has gone back');
});

test('a member whose gate ends inconclusive while its peer is away still times out', () => {
  const pair = new Pair([{ analysis: CHECK }])
    .measuring('Inconclusive')
    .ship('web', 2)
    .ship('api', 2, 1)
    .run(0);
  expect(pair.ship('api', 3, 1).run(HOUR).status.message).toMatch(/^ProgressDeadlineExceeded: /);
});

test('a finished member stays finished when its peer is aborted', () => {
  const pair = new Pair().shipBoth(2).promoteFull().run().tell('api', { abort: true }).run();
  expect(pair.phases).toEqual(['Healthy', 'Degraded']);
});

test("no member starts a pod before its peers' before hooks have passed", () => {
  const pair = new Pair();
  const metric = { name: 'm', initialDelay: '2m', provider: { web: { url: 'http://migrate' } } };
  pair.server.create(at(ANALYSIS_TEMPLATES, 'slow'), { spec: { metrics: [metric] } });
  pair
    .annotate('web', { 'glidepath.dev/before': 'check' })
    .annotate('api', { 'glidepath.dev/before': 'slow' });
  expect(pair.shipBoth(2).sizes).toEqual(AT_REST);
  expect(pair.run(5 * MINUTE).sizes).toEqual(AT_25);
});

test('a peer that never joins the release is a stall for a member whose before hook waits for it, too', () => {
  const pair = new Pair().annotate('web', { 'glidepath.dev/before': 'check' }).ship('web', 2).run(HOUR);
  expect([pair.runs, pair.sizes]).toEqual([[], AT_REST]);
  expect(pair.status.message).toMatch(/^ProgressDeadlineExceeded: /);
  expect(pair.ship('api', 2).run(5 * MINUTE).phases).toEqual(['Paused', 'Paused']);
});

test('a member that is promoted while its peer is absent times out, and keeps the promote', () => {
  const pair = new Pair().shipBoth(2).ship('api', 2, 1).run().promote().run(HOUR);
  expect(pair.status.message).toMatch(/^ProgressDeadlineExceeded: /);
  pair.ship('api', 2).run().tell('api', { pauseConditions: null });
  expect(pair.run(5 * MINUTE).phases).toEqual(['Healthy', 'Healthy']);
});

test('a failed analysis of one member aborts the other', () => {
  const pair = new Pair([{ setWeight: 25 }, { pause: {} }]).measuring('Failed');
  pair.change('api', { spec: { strategy: { canary: { steps: [{ setWeight: 25 }, { analysis: CHECK }] } } } });
  expect(pair.shipBoth(2).phases).toEqual(['Degraded', 'Degraded']);
});

test('a release that changes the number of steps of both members makes neither invalid', () => {
  const pair = new Pair();
  const steps = { spec: { strategy: { canary: { steps: [{ setWeight: 50 }] } } } };
  expect(pair.change('web', steps).ship('web', 2).run().phases).toEqual(['Progressing', 'Healthy']);
  expect(pair.change('api', steps).ship('api', 2).run().phases).toEqual(['Healthy', 'Healthy']);
});

test('with a workloadRef, the name of the release is read from the Deployment', () => {
  const pair = new Pair([{ setWeight: 25 }]);
  const deployment = at(DEPLOYMENTS, 'api');
  const release = name => ({
    metadata: { annotations: { [RELEASE]: name } },
    spec: { template: podsOf('api', name) },
  });
  pair.server.create(deployment, { spec: { replicas: 0, selector: { matchLabels: { app: 'api' } } } });
  pair.server.update(deployment, release('1'));
  pair.change('api', { spec: { template: null, workloadRef: { kind: 'Deployment', name: 'api' } } }).run();
  expect(pair.of('api').message).toContain('belongs on Deployment "api", which holds the pod template');
  pair.annotate('api', { [RELEASE]: null }).server.update(deployment, release('2'));
  expect(pair.run().sizes).toEqual(AT_REST);
  expect(pair.ship('web', 2).run().sizes).toEqual({ 'web:2': 4, 'api:2': 4 });
});

test('a Rollout that leaves its group moves alone, and keeps no trace of it', () => {
  const pair = new Pair([{ setWeight: 25 }])
    .ship('web', 2)
    .run()
    .annotate('web', { [GROUP]: null, [RELEASE]: null });
  expect([pair.run().status.phase, pair.condition('Group')]).toEqual(['Healthy', undefined]);
});

test('a settled group is quiet', () => {
  const pair = new Pair([{ setWeight: 25 }]).shipBoth(2).run();
  const before = pair.sent.length;
  expect(pair.run(HOUR).sent).toHaveLength(before);
});

test.each([
  [{ metadata: { annotations: { [GROUP]: 'api,other' } } }, 'must list this Rollout, web, too'],
  [
    { metadata: { annotations: { [GROUP]: 'web,api,other' } } },
    'differs from that of Rollout api, which lists web, api',
  ],
  [{ metadata: { annotations: { [GROUP]: null } } }, 'has no use without glidepath.dev/group'],
  [{ metadata: { annotations: { [RELEASE]: null } } }, 'is required in a group'],
  [{ metadata: { annotations: { [RELEASE]: ' ' } } }, 'must be a name of 1 to 100 characters'],
  [
    { spec: { strategy: { canary: { steps: [{ pause: {} }] } } } },
    'has 1 steps, and Rollout api of its group has 4',
  ],
  [
    { spec: { strategy: { canary: null, blueGreen: { activeService: 'stable' } } } },
    'needs the canary strategy',
  ],
])('a member that is changed by %j is InvalidSpec', (changes, cause) => {
  const { message } = new Pair().change('web', changes).run(30 * SECOND).status;
  expect(message).toMatch(/^InvalidSpec: /);
  expect(message).toContain(cause);
});

test('members that keep their release name and are edited one after the other start together', () => {
  const pair = new Pair().ship('web', 1, 2).run(5 * SECOND);
  expect(pair.sizes).toEqual(AT_REST);
  expect(pair.ship('api', 1, 2).run().sizes).toEqual(AT_25);
  expect(pair.tell('api', { abort: true }).run().sizes).toEqual(AT_REST);
});

test('a member that keeps its release name goes on alone if no peer is edited', () => {
  expect(new Pair([{ setWeight: 25 }]).ship('web', 1, 2).run().sizes).toEqual({ 'web:2': 4, 'api:1': 4 });
});
