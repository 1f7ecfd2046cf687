import { ANALYSIS_RUNS, ANALYSIS_TEMPLATES, JOBS, REPLICA_SETS } from '../../src/api/resources.js';
import { targetOfStored } from '../../src/simulation/api-server.js';
import { play } from './support/play.js';
import { at, HOUR, imageOf, MINUTE, Release, ROUTED, SECOND } from './support/release.js';

const STEPS = [{ setWeight: 25 }, { pause: {} }];
const STRATEGIES = {
  'a basic canary': { canary: { steps: STEPS } },
  'a routed canary': { canary: { steps: STEPS, ...ROUTED } },
  'blue-green': { blueGreen: { activeService: 'stable', autoPromotionEnabled: false } },
};
const ARGUMENTS = ['image', 'pod-hash', 'stable-hash', 'hook-id'];
const TEMPLATE = {
  resource: ANALYSIS_TEMPLATES,
  name: 'task',
  spec: {
    args: ARGUMENTS.map(name => ({ name })),
    metrics: [{ name: 'job', provider: { job: { spec: { template: { spec: { containers: [] } } } } } }],
  },
};

/** Each hook is a Job that takes two minutes. */
class Hooked extends Release {
  ending = 'Complete';

  constructor(spec = {}) {
    super({ strategy: STRATEGIES['a basic canary'], ...spec }, { objects: [TEMPLATE] });
    this.cluster.workloads.jobs = () => ({ afterMs: 2 * MINUTE, type: this.ending });
  }

  hook(...hooks) {
    return this.annotate(Object.fromEntries(hooks.map(hook => [`glidepath.dev/${hook}`, 'task'])));
  }
  annotate(annotations) {
    this.server.update(this.target, { metadata: { annotations } });
    return this;
  }
  jobsEnd(ending) {
    this.ending = ending;
    return this;
  }
  /** Every run that was ever made, with its arguments. */
  get started() {
    return this.server.history
      .filter(({ type, resource }) => type === 'ADDED' && resource === ANALYSIS_RUNS)
      .map(({ object: { metadata, spec } }) => ({
        hook: metadata.labels['glidepath.dev/hook'],
        ...Object.fromEntries(spec.args.map(({ name, value }) => [name, value])),
      }));
  }
  get order() {
    return this.started.map(({ hook, image }) => `${hook} ${image}`);
  }
  hadPods = image =>
    this.server.history.some(
      ({ resource, object }) =>
        resource === REPLICA_SETS && imageOf(object) === image && object.spec.replicas > 0,
    );
}

const running = (spec?) => new Hooked(spec).run();
const LONG = 10 * MINUTE;

describe.each(Object.entries(STRATEGIES))('with %s', (_, strategy) => {
  test('a before hook passes before the new revision gets a pod, whatever is promoted meanwhile', () => {
    const release = running({ strategy, progressDeadlineSeconds: 30 }).hook('before').setImage('web:2');
    release
      .run(20 * SECOND)
      .skipStep()
      .run(20 * SECOND)
      .promoteFull()
      .run(MINUTE);
    expect([release.status.phase, release.hadPods('web:2')]).toEqual(['Progressing', false]);
    expect(release.status.message).toContain('the before hook of revision 2 is running as AnalysisRun web-');
    expect([release.run(LONG).status.phase, release.sizes]).toEqual(['Healthy', { 'web:2': 4 }]);
    expect(release.order).toEqual(['before web:2']);
  });

  test('a failed before hook aborts the update, and a retry runs it again under a new id', () => {
    const release = running({ strategy }).hook('before').jobsEnd('Failed').setImage('web:2').run(LONG);
    expect(release.status.message).toMatch(
      /^RolloutAborted: .* revision 2: Before hook failed \(AnalysisRun web-/,
    );
    expect(release.hadPods('web:2')).toBe(false);
    expect(release.jobsEnd('Complete').retry().run(LONG).status.phase).toBe('Paused');
    expect(new Set(release.started.map(run => run['hook-id'])).size).toBe(2);
  });

  test('a first deploy runs its before hook, its first-deploy hook and its after hook in turn', () => {
    const release = new Hooked({ strategy }).hook('before', 'first-deploy', 'after').run(MINUTE);
    expect(release.sizes).toEqual({});
    expect([release.run(2 * MINUTE).status.phase, release.sizes]).toEqual(['Progressing', { 'web:1': 4 }]);
    expect(release.run(2 * MINUTE).status.phase).toBe('Healthy');
    expect(release.order).toEqual(['before web:1', 'first-deploy web:1', 'after web:1']);
    expect(release.run(LONG).status.message).toBeUndefined();
  });

  test('a failed before hook leaves a first deploy Degraded with no pod, until a retry or a new image', () => {
    const failed = () =>
      new Hooked({ strategy }).hook('before').jobsEnd('Failed').run(LONG).jobsEnd('Complete');
    expect([failed().run(HOUR).status.phase, failed().hadPods('web:1')]).toEqual(['Degraded', false]);
    expect(failed().retry().run(LONG).sizes).toEqual({ 'web:1': 4 });
    const fixed = failed().setImage('web:2').run(LONG);
    expect([fixed.status.phase, fixed.sizes]).toEqual(['Healthy', { 'web:2': 4 }]);
  });

  test('an on-abort hook runs once for an abort, and a retry waits for it and repeats the before hook', () => {
    const release = running({ strategy }).hook('before', 'on-abort').setImage('web:2').run(LONG);
    release
      .abort()
      .run(MINUTE)
      .retry()
      .run(50 * SECOND);
    expect([release.order, release.sizes]).toEqual([['before web:2', 'on-abort web:2'], { 'web:1': 4 }]);
    expect(release.run(LONG).status.phase).toBe('Paused');
    expect(release.order).toEqual(['before web:2', 'on-abort web:2', 'before web:2']);
  });
});

test('adding hooks to a settled Rollout runs none', () => {
  const release = running().hook('before', 'first-deploy', 'after', 'on-abort').run(HOUR);
  expect([release.order, release.condition('Hooks'), release.status.phase]).toEqual([
    [],
    undefined,
    'Healthy',
  ]);
});

test('a hook is given the image, both hashes and an id', () => {
  const release = running({ strategy: { canary: {} } }).hook('before', 'after');
  const stable = release.status.stableRS;
  release.setImage('web:2').run(LONG);
  const given = { image: 'web:2', 'pod-hash': release.status.stableRS, 'stable-hash': stable };
  expect(release.started).toEqual(
    ['before', 'after'].map(hook => ({ hook, ...given, 'hook-id': expect.stringMatching(/^[0-9a-f]{16}$/) })),
  );
});

test('an abort does not stop a running before hook, and a retry does not repeat one that passed', () => {
  const release = running().hook('before').setImage('web:2').run(MINUTE).abort().run(LONG);
  expect([release.runs[0].status.phase, release.hadPods('web:2')]).toEqual(['Successful', false]);
  expect([release.retry().run().status.phase, release.order]).toEqual(['Paused', ['before web:2']]);
});

test("a newer revision's before hook waits for the one that is running", () => {
  const release = running()
    .hook('before')
    .setImage('web:2')
    .run(30 * SECOND)
    .setImage('web:3')
    .run(MINUTE);
  expect([release.order, release.server.list(JOBS).length]).toEqual([['before web:2'], 1]);
  expect(release.status.message).toMatch(
    /before hook of revision 3 is waiting for AnalysisRun web-\S+ to end/,
  );
  release.run(LONG);
  expect(release.runs.map(({ status }) => status.phase)).toEqual(['Successful', 'Successful']);
  expect([release.hadPods('web:2'), release.sizes]).toEqual([false, { 'web:1': 3, 'web:3': 1 }]);
});

test('an aborted first deploy stays down, though its before hook goes on to pass', () => {
  const release = new Hooked().hook('before').run(MINUTE).abort().run(LONG);
  expect([release.status.phase, release.sizes]).toEqual(['Degraded', {}]);
  expect(release.retry().run().status.phase).toBe('Healthy');
});

test('an aborted first deploy stays down when its status is lost', () => {
  const release = new Hooked().hook('before').run(MINUTE).abort().run(LONG);
  release.server.update(release.target, { status: null });
  expect([release.run(LONG).status.phase, release.hadPods('web:1')]).toEqual(['Degraded', false]);
});

test('a Rollout that is made again waits for the before hook that its namesake left running', () => {
  const release = running()
    .hook('before')
    .setImage('web:2')
    .run(10 * SECOND);
  const orphaned = { metadata: { ownerReferences: null } };
  release.server.update(targetOfStored(ANALYSIS_RUNS, release.runs[0]), orphaned);
  expect(release.setImage('web:3').run(MINUTE).order).toEqual(['before web:2']);
  expect(release.run(LONG).order).toEqual(['before web:2', 'before web:3']);
});

test('a before hook that someone terminates has not passed', () => {
  const release = running().hook('before').setImage('web:2').run(MINUTE);
  release.server.update(targetOfStored(ANALYSIS_RUNS, release.runs[0]), { spec: { terminate: true } });
  expect(release.run(LONG).status.message).toContain('someone terminated it');
  expect(release.hadPods('web:2')).toBe(false);
});

test('a before hook whose run is deleted runs again with the same id', () => {
  const release = running().hook('before').setImage('web:2').run(MINUTE);
  release.server.delete(targetOfStored(ANALYSIS_RUNS, release.runs[0]));
  const [first, second] = release.run(LONG).started;
  expect([second, release.status.phase]).toEqual([first, 'Paused']);
});

test('removing the annotation skips a before hook, and misspelling it does not', () => {
  const release = running()
    .hook('before')
    .setImage('web:2')
    .run(10 * SECOND);
  release
    .annotate({ 'glidepath.dev/before': null, 'glidepath.dev/befor': 'task' })
    .skipStep()
    .run(30 * SECOND);
  expect(release.hadPods('web:2')).toBe(false);
  release.annotate({ 'glidepath.dev/befor': null }).run(30 * SECOND);
  expect([release.hadPods('web:2'), release.runs[0].status.phase]).toEqual([true, 'Running']);
});

test('a paused Rollout starts no before hook', () => {
  const release = running().hook('before').edit({ paused: true }).setImage('web:2').run(LONG);
  expect(release.order).toEqual([]);
  expect(release.edit({ paused: false }).run().order).toEqual(['before web:2']);
});

test('a return to a revision that was once stable skips the before hook, and runs the after hook', () => {
  const release = running({ strategy: { canary: {} } })
    .setImage('web:2')
    .run()
    .hook('before', 'after');
  expect(release.setImage('web:1').run().order).toEqual(['after web:1']);
});

test('a deleted stable ReplicaSet gives no pod to a revision whose before hook is running', () => {
  const release = running()
    .hook('before')
    .setImage('web:2')
    .run(10 * SECOND)
    .deleteReplicaSet('web:1')
    .run();
  expect(release.hadPods('web:2')).toBe(false);
  expect(release.run(LONG).sizes).toEqual({ 'web:2': 4 });
});

test('a failed first-deploy hook is Degraded with its pods up, and a retry runs it again', () => {
  const release = new Hooked().hook('first-deploy', 'after').jobsEnd('Failed').run(HOUR);
  expect(release.status.message).toMatch(/^HookFailed: the first-deploy hook of revision 1 failed: /);
  expect([release.status.phase, release.sizes]).toEqual(['Degraded', { 'web:1': 4 }]);
  expect(release.jobsEnd('Complete').retry().run(LONG).status.phase).toBe('Healthy');
  expect(release.order).toEqual(['first-deploy web:1', 'first-deploy web:1', 'after web:1']);
});

test('a lost status does not let a first deploy past its failed hook', () => {
  const release = new Hooked().hook('first-deploy').jobsEnd('Failed').run(LONG);
  release.server.update(release.target, { status: null });
  expect(release.run(LONG).status.phase).toBe('Degraded');
});

test('a failed after hook is a warning, and the Rollout stays Healthy and quiet', () => {
  const release = running({ strategy: { canary: {} } })
    .hook('after')
    .jobsEnd('Failed')
    .setImage('web:2')
    .run(LONG);
  expect(release.status).toMatchObject({ phase: 'Healthy', message: expect.stringContaining('after hook') });
  expect(release.reasons.filter(reason => reason.startsWith('Hook'))).toEqual(['HookStarted', 'HookFailed']);
  const before = release.sent.length;
  expect(release.run(HOUR).sent).toHaveLength(before);
});

test('an after hook is still run if the next update starts before it could', () => {
  const release = running({ strategy: { canary: {} } }).hook('after');
  let isRefusing = true;
  release.refuse(({ target }) => isRefusing && target.resource === ANALYSIS_RUNS);
  release.setImage('web:2').run().setImage('web:3').run();
  isRefusing = false;
  expect(release.run(LONG).order).toEqual(['after web:2', 'after web:3']);
});

describe('while a sick stable cannot take the traffic back', () => {
  const stuck = () =>
    running({ strategy: { canary: { steps: [{ setWeight: 50 }, { pause: {} }], maxUnavailable: 0 } } })
      .hook('before', 'on-abort')
      .setImage('web:2')
      .run(LONG)
      .sicken('web:1')
      .abort()
      .run(MINUTE);

  test('an on-abort hook waits, and says why', () => {
    const release = stuck().run(HOUR);
    expect(release.order).toEqual(['before web:2']);
    expect(release.status.message).toContain(
      'on-abort hook of revision 2 is waiting for the traffic to leave',
    );
  });

  test('an on-abort hook keeps a fix waiting for no longer than the progress deadline', () => {
    expect(
      stuck()
        .setImage('web:3')
        .run(12 * MINUTE).order,
    ).toEqual(['before web:2', 'on-abort web:2', 'before web:3']);
  });
});

test.each([
  ['names no template', 'typo', "AnalysisTemplate 'typo' not found"],
  ['names two', 'task,check', 'must be the name of one AnalysisTemplate'],
  ['needs an argument that no hook gets', 'needy', 'args.database was not resolved'],
  ['would never end', 'endless', 'the hook would never end'],
])('a hook that %s is InvalidSpec', (_, name, cause) => {
  const release = running();
  const metric = { name: 'call', provider: { web: { url: 'http://{{args.database}}' } } };
  const args = value => [{ name: 'database', value }];
  release.server.create(at(ANALYSIS_TEMPLATES, 'needy'), {
    spec: { args: args(undefined), metrics: [metric] },
  });
  const endless = { args: args('db'), metrics: [{ ...metric, interval: '1m' }] };
  release.server.create(at(ANALYSIS_TEMPLATES, 'endless'), { spec: endless });
  const { message } = release.annotate({ 'glidepath.dev/on-abort': name }).run().status;
  expect(message).toContain('metadata.annotations[glidepath.dev/on-abort]: ');
  expect(message).toContain(cause);
});

test('each hook runs once, whichever write of a first deploy, an abort and a retry the controller crashes after', () => {
  const spec = { replicas: 1, strategy: { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } } };
  const opening = ['before', 'first-deploy', 'after', 'on-abort'].map(hook => ['setHook', hook, 'task']);
  const acts = [['scale', 1], ['setImage', 'web:2'], ['abort'], ['retry'], ['promote']];
  const played = (crashIn?, requests?) =>
    play({
      spec,
      features: ['hooks'],
      moves: [
        ...opening,
        ...acts.flatMap((act, index) => [
          act,
          ...(index === crashIn
            ? [
                ['proceed', requests, 'lost-reply'],
                ['crash', 0],
              ]
            : []),
          ['run', 120],
        ]),
      ],
    });
  const endOf = ({ status, sizes, server }) => ({
    phase: status.phase,
    sizes,
    hooks: server.history
      .filter(({ type, resource }) => type === 'ADDED' && resource === ANALYSIS_RUNS)
      .map(({ object }) => object.metadata.labels['glidepath.dev/hook']),
  });
  const hooks = ['before', 'first-deploy', 'after', 'before', 'on-abort', 'before', 'after'];
  const end = { phase: 'Healthy', sizes: { 'web:2': 1 }, hooks };
  const calm = played();
  expect(endOf(calm)).toEqual(end);

  for (const index of acts.keys()) {
    const sent = calm.sent.filter(({ at }) => Math.floor((at - calm.sent[0].at) / (2 * MINUTE)) === index);
    for (const [earlier, { action }] of sent.entries())
      if (!['get', 'list'].includes(action.verb)) expect(endOf(played(index, earlier + 1))).toEqual(end);
  }
});

test.each(Object.entries(STRATEGIES))(
  'with %s, a before hook that is named just after its update began still passes before the revision serves',
  (_, strategy) => {
    const release = running({ strategy }).setImage('web:2').run(SECOND).hook('before').run();
    expect([release.order, release.sizes]).toEqual([['before web:2'], { 'web:1': 4 }]);
    expect(release.run(LONG).promote().run(LONG).sizes).toEqual({ 'web:2': 4 });
    expect(release.order).toEqual(['before web:2']);
  },
);
