import { ANALYSIS_TEMPLATES } from '../../src/api/resources.js';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { promote } from '../../src/inspect/commands/promote.js';
import { attentionFor, caseOf } from '../../src/inspect/explain/attention.js';
import { lint } from '../../src/inspect/lint/index.js';
import { look, startFollowing } from '../../src/inspect/outcome.js';
import { hooksAhead } from '../../src/inspect/plan/hooks.js';
import { enter } from '../../src/reconcile/history/records.js';
import { subscribersTo } from '../../src/reconcile/notify/due.js';
import { playRelease } from '../../src/simulation/release/play.js';
import { Desk } from './support/desk.js';
import { explained } from './support/explained.js';
import { RecordedRelease } from './support/recording.js';
import { MINUTE, SECOND } from './support/release.js';
import { screenOf } from './support/screen.js';

const strategy = { canary: { steps: [{ setWeight: 25 }, { pause: {} }] } };
const JOB = { job: { spec: { template: { spec: { containers: [] } } } } };
const LONG = 10 * MINUTE;
const named = hooks => Object.fromEntries(hooks.map(hook => [`glidepath.dev/${hook}`, 'task']));

/** Each hook is a Job that takes five minutes. */
function hooked(hooks, { ending = 'Complete', isFirst = false, provider = JOB as object } = {}) {
  const template = {
    resource: ANALYSIS_TEMPLATES,
    name: 'task',
    spec: { metrics: [{ name: 'job', provider }] },
  };
  const release = new RecordedRelease({ strategy }, { objects: [template] });
  release.cluster.workloads.jobs = () => ({ afterMs: 5 * MINUTE, type: ending });
  if (!isFirst) release.run();
  release.server.update(release.target, { metadata: { annotations: named(hooks) } });
  return isFirst ? release : release.setImage('web:2');
}
const reportOf = ({ decoded }) => look(startFollowing(decoded), { rollout: decoded }).report;
const concernsOf = ({ decoded, cluster }) =>
  attentionFor(caseOf(decoded, { editedAt: 0, faults: [] }, cluster.now)).map(({ concern }) => concern);
const commandsIn = ({ advice }) => advice.map(({ args }) => args.split(' ')[0]);

test('explain names a running before hook and advises no promote, and the fleet does not call it stuck', () => {
  const release = hooked(['before']).run(2 * MINUTE);
  const explanation = explained(release);
  expect(explanation.waitingFor).toBe('the before hook of revision 2 to pass');
  expect(commandsIn(explanation)).toEqual(['logs', 'terminate', 'annotate', 'abort']);
  expect(concernsOf(release)).toEqual([]);
  expect(JSON.stringify(screenOf(release))).toContain(
    '"title":"Before hook","detail":"task","traffic":0,"progress":"current"',
  );
});

test('explain tells of a failed before hook and of the failed on-abort hook that followed', () => {
  const release = hooked(['before', 'on-abort'], { ending: 'Failed' }).run(2 * LONG);
  const { causes, notes } = explained(release);
  expect(causes[0]).toMatch(/^the before hook of revision 2 failed in AnalysisRun web-/);
  expect(notes).toEqual([expect.stringMatching(/^The on-abort hook of revision 2 failed/)]);
  expect(reportOf(release)).toMatchObject({ outcome: 'Aborted', abortCause: 'Hook' });
});

test('an update whose before and on-abort hooks failed stopped once, and at no step', () => {
  const release = hooked(['before', 'on-abort'], { ending: 'Failed' }).run(2 * LONG);
  const { timeline, history } = screenOf(release);
  const stops = timeline.filter(({ progress, isAside }) => progress !== 'ahead' && !isAside);
  expect(stops).toMatchObject([{ title: 'Before hook', progress: 'failed' }]);
  expect(timeline.at(-1)).toMatchObject({ title: 'On-abort hook', progress: 'failed' });
  expect(history.value[0].facts[0]).toMatch(/^It was aborted: Before hook failed/);
});

test.each(['before', 'first-deploy', 'after'])(
  'a snapshot hides what a back end said to a failed %s hook',
  hook => {
    const release = hooked([hook], { isFirst: true, provider: { web: { url: 'http://127.0.0.1/' } } });
    release.cluster.controller.provider = (_, now) => ({
      phase: 'Error',
      message: 'swordfish is wrong',
      startedAt: now,
      finishedAt: now,
    });
    release.run(LONG);
    expect(JSON.stringify(release.rollout.status)).toContain('swordfish');
    const { snapshot } = explained(release, { quotesSecret: true });
    expect(snapshot).not.toContain('swordfish');
    expect(snapshot).toContain(String.raw`\"state\":\"Failed\"`);
  },
);

test.each([
  ['first-deploy', 'HookFailed'],
  ['after', 'Healthy'],
])('a failed %s hook ends a wait as %s, needs attention, and can be retried', async (hook, outcome) => {
  const release = hooked([hook], { isFirst: true, ending: 'Failed' }).run(LONG);
  expect(reportOf(release)).toMatchObject({ outcome, hooks: [{ hook, state: 'Failed' }] });
  expect(concernsOf(release)).toEqual(['HookFailed']);
  expect(commandsIn(explained(release))).toEqual(expect.arrayContaining(['logs', 'retry']));
  expect(await new Desk(release).confirm('retry')).toContain(`Retry the ${hook} hook of web`);
  expect(reportOf(release.run(2 * MINUTE)).hooks).toMatchObject([{ hook, state: 'Owed' }]);
  expect(concernsOf(release)).toEqual([]);
});

test.each(['promote-full', 'skip-step'])(
  '%s is confirmed during a before hook, and says that the hook still holds',
  async command => {
    const lines = await new Desk(hooked(['before']).run(30 * SECOND)).confirm(command);
    expect(lines.join()).toContain('No promote skips a hook');
  },
);

test.each(['promote-full', 'skip-step'])(
  '%s is not confirmed during a before hook while no controller runs',
  async command => {
    const desk = new Desk(hooked(['before']).run(30 * SECOND));
    desk.hasController = false;
    const { result } = await desk.give(command);
    expect(desk.writes).toHaveLength(1);
    expect(result).not.toBe('done');
  },
);

test('a repeated full promote during a before hook is confirmed once a controller has taken up the first', async () => {
  const desk = new Desk(hooked(['before']).run(30 * SECOND));
  const repeat = ({ decoded }) => promote('full').judge({ before: decoded, after: decoded }, decoded);
  desk.hasController = false;
  await desk.give('promote-full');
  expect(repeat(desk.release)).toBe('waiting');
  expect(repeat(desk.release.run(SECOND))).toBe('done');
});

test('an update that follows a failed first-deploy hook is told of as aborted when it is', async () => {
  const release = hooked(['first-deploy'], { isFirst: true, ending: 'Failed' }).run(LONG);
  await new Desk(release.setImage('web:2').run(MINUTE)).confirm('abort');
  expect(reportOf(release.run(MINUTE))).toMatchObject({ outcome: 'Aborted', abortCause: 'Command' });
  expect(concernsOf(release)).toEqual(['Aborted']);
});

test('the preview of a rollback says that no before hook runs, and that the after hook does', async () => {
  const desk = new Desk(hooked(['before', 'after']).run(LONG));
  await desk.confirm('promote-full');
  desk.release.run(LONG);
  expect(await desk.confirm('rollback')).toEqual(
    expect.arrayContaining([
      'The before hook (task) does not run, and nothing that it did is undone.',
      'The after hook (task) runs once revision 1 is stable and Healthy again.',
    ]),
  );
  expect(reportOf(desk.release.run(LONG)).hooks).toMatchObject([{ hook: 'after', state: 'Passed' }]);
});

test.each([true, false])(
  'an abort and a retry are confirmed during a before hook (first deploy: %s)',
  async isFirst => {
    const desk = new Desk(hooked(['before', 'on-abort'], { isFirst }).run(30 * SECOND));
    expect((await desk.confirm('abort')).join()).toContain('An abort does not stop the before hook');
    expect((await desk.confirm('retry')).join()).toContain('no pod until the on-abort hook');
  },
);

test('plan says which hooks a new revision runs', () => {
  const settings = { before: 'migrate', 'first-deploy': 'smoke', after: 'purge' };
  expect(hooksAhead({ settings, stable: {} } as never)).toEqual([
    expect.stringContaining('before hook (migrate) runs first'),
    expect.stringContaining('after hook (purge)'),
  ]);
});

test('history gives each attempt its own hooks, with those that end after it', () => {
  const release = hooked(['before', 'after', 'on-abort']).run(LONG).abort().run(LONG).retry().run(LONG);
  const { records } = release.promote().run(LONG);
  expect(records.map(({ hooks = [] }) => hooks.map(({ hook, state }) => `${hook} ${state}`))).toEqual([
    [],
    ['before Passed', 'on-abort Passed'],
    ['before Passed', 'after Passed'],
  ]);
});

test("an after hook's verdict goes into its own attempt's record, though the next has begun", () => {
  const attempt = { rollout: 'web', rolloutUID: 'u', revision: 2, podHash: 'b', images: [] };
  const hook = { hook: 'after', run: 'r', hash: 'a' };
  const records = [
    {
      ...attempt,
      revision: 1,
      podHash: 'a',
      sequence: 1,
      attempt: 1,
      outcome: 'Succeeded',
      hooks: [{ hook: 'after', run: 'r', state: 'Owed' }],
    },
    { ...attempt, sequence: 2, attempt: 1 },
  ];
  const entry = {
    attempt,
    commands: [],
    notes: [],
    at: '',
    isWitnessed: true,
    hooks: [{ ...hook, state: 'Failed', cause: 'no' }],
  };
  const changed = enter(records, entry as never);
  expect(changed).toMatchObject([{ sequence: 1, hooks: [{ state: 'Failed', cause: 'no' }] }]);
  expect(enter([changed[0], records[1]], entry as never)).toEqual([]);
});

test('a subscriber to failed analysis runs hears of a failed hook', () => {
  const conditions = ['on-analysis-run-failed', 'on-analysis-run-error'].map(trigger => ({
    trigger,
    condition: {},
    config: {},
  }));
  expect(subscribersTo({ event: { reason: 'HookFailed' } } as never, conditions as never, 0)).toEqual([
    conditions[0],
  ]);
});

describe('in files', () => {
  function read(job = {}, args = []) {
    const labels = { app: 'web' };
    const pods = { spec: { restartPolicy: 'Never', containers: [{ name: 'web', image: 'web:1' }] } };
    const template = { metadata: { labels }, spec: { containers: pods.spec.containers } };
    const metrics = [
      { name: 'job', provider: { job: { spec: { activeDeadlineSeconds: 60, template: pods, ...job } } } },
    ];
    const documents = [
      {
        kind: 'Rollout',
        metadata: { name: 'web', annotations: named(['before', 'after', 'on-abort']) },
        spec: { replicas: 4, selector: { matchLabels: labels }, template, strategy },
      },
      { kind: 'AnalysisTemplate', metadata: { name: 'task' }, spec: { args, metrics } },
    ];
    const text = documents
      .map(each => JSON.stringify({ apiVersion: 'argoproj.io/v1alpha1', ...each }))
      .join('\n---\n');
    return parseManifests(Buffer.from(text), 'web.yaml');
  }
  const messages = reading =>
    lint(reading)
      .map(({ message, fix }) => `${message}: ${fix}`)
      .join('\n');

  test('lint finds a Job that a Service would select, one with no deadline, and an argument that no hook gets', () => {
    expect(messages(read())).toBe('');
    const template = {
      metadata: { labels: { app: 'web' } },
      spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] },
    };
    expect(messages(read({ template }))).toContain('would select');
    expect(messages(read({ activeDeadlineSeconds: undefined }))).toContain('no deadline');
    const painted = { ...template, metadata: { labels: { colour: '{{args.colour}}' } } };
    expect(messages(read({ template: painted }, [{ name: 'colour' }]))).toContain('a hook gets only');
  });

  test.each([
    [undefined, 'Healthy', 'before Passed, after Passed'],
    ['after', 'Healthy', 'before Passed, after Failed'],
    ['before', 'Degraded', 'before Failed, on-abort Passed'],
  ] as const)('simulate with --fail-hook %s ends %s', (failHook, phase, verdicts) => {
    const { manifests } = read();
    const release = playRelease(manifests[0], manifests, { failHook });
    expect(release.phase).toBe(phase);
    expect(release.hooks.map(({ hook, state }) => `${hook} ${state}`).join(', ')).toBe(verdicts);
    expect(release.timeline.map(({ doing }) => doing)).toContain('before hook');
  });
});
