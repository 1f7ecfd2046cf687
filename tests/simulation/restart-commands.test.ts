import { errorsAhead, onErrorChange } from '../../src/inspect/lint/on-error.js';
import { spareNotes } from '../../src/inspect/lint/restart.js';
import { triggerFor } from '../../src/reconcile/notify/triggers.js';
import { recorded } from './support/recording.js';
import { PODS } from '../../src/api/resources.js';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { lint } from '../../src/inspect/lint/index.js';
import { restartWords } from '../../src/inspect/preview/pause.js';
import { promoteWords } from '../../src/inspect/preview/promote.js';
import { playRelease } from '../../src/simulation/release/play.js';
import { rollout } from '../unit/inspect/support.js';
import { explained } from './support/explained.js';
import { CHECK, healthy, HOUR, MINUTE } from './support/release.js';
import { screenOf } from './support/screen.js';

const PAUSE = { annotations: { 'glidepath.dev/on-error': 'pause' } };
const GATED = { canary: { steps: [{ setWeight: 25 }, { analysis: CHECK }] } };
const read = (...objects) =>
  parseManifests(Buffer.from(objects.map(each => JSON.stringify(each)).join('\n---\n')), 'web.yaml');
const findings = (...objects) => lint(read(...objects)).map(({ message }) => message);

function unmeasured(strategy: object = GATED) {
  const release = healthy({ strategy });
  release.cluster.controller.provider = (_, now) => ({
    phase: 'Error',
    message: 'no tenant walrus',
    startedAt: now,
    finishedAt: now,
  });
  release.server.update(release.target, { metadata: PAUSE });
  return release.setImage('web:2').run(HOUR);
}

test('explain and the dashboard say that the only pod waits for its replacement, and name the ways out', () => {
  const release = healthy({ replicas: 1, strategy: { canary: {} } })
    .sicken('web:1')
    .restart()
    .run(HOUR);
  const { namespace, name } = release.server.list(PODS).find(pod => !pod.status?.conditions).metadata;
  const unscheduled = {
    type: 'PodScheduled',
    status: 'False',
    reason: 'Unschedulable',
    message: 'volume node affinity conflict',
  };
  release.server.update(
    { resource: PODS, namespace, name },
    { status: { phase: 'Pending', conditions: [unscheduled] } },
  );
  for (const told of [explained(release), screenOf(release)])
    expect(JSON.stringify(told)).toMatch(
      /replacement of the only pod.*volume node affinity conflict.*delete pod web-.*restartAt/,
    );
});

test('explain, the dashboard and the preview of a promote tell an outage from an inconclusive result', () => {
  const release = unmeasured();
  for (const told of [explained(release, { quotesSecret: true }), screenOf(release)])
    expect(JSON.stringify(told)).toMatch(/the metrics could not be measured.*no tenant walrus/);
  expect(promoteWords({ rollout: release.rollout }).effects[0]).toContain('could not measure runs again');
});

test.each([
  [{}, 0],
  [{ maxSurge: 0, maxUnavailable: 1 }, 1],
])('the preview of a restart of one replica with %j warns of downtime %d times', (canary, count) => {
  const { warnings } = restartWords({ rollout: healthy({ replicas: 1, strategy: { canary } }).rollout });
  expect(warnings.filter(Boolean)).toHaveLength(count);
});

test.each([
  ['ReadWriteOnce', {}, [expect.stringContaining('cannot mount the ReadWriteOnce claim "data"')]],
  ['ReadWriteOnce', { maxSurge: 0, maxUnavailable: 1 }, []],
  ['ReadWriteMany', {}, []],
])('lint judges one replica with a %s claim and %j', (mode, canary, expected) => {
  const web = rollout({ replicas: 1, strategy: { canary } });
  web.spec.template.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data' },
    spec: { accessModes: [mode] },
  };
  expect(findings(web, claim)).toEqual(expected);
});

test('lint warns of on-error with no analysis to apply to', () => {
  expect(findings(rollout({}, PAUSE))).toEqual([expect.stringContaining('has no effect')]);
});

test.each([
  [{}, Infinity, 'Degraded'],
  [PAUSE, Infinity, 'Paused'],
  [PAUSE, 10 * MINUTE, 'Healthy'],
])('simulate ends a release with %j and an outage of %d ms as %s', (metadata, outageMs, phase) => {
  const { manifests } = read(rollout({ replicas: 4, strategy: GATED }, metadata));
  expect(playRelease(manifests[0], manifests, { outageMs }).phase).toBe(phase);
});

const experiment = {
  templates: [{ name: 'new', specRef: 'canary' }],
  analyses: [{ name: 'check', templateName: 'check', requiredForCompletion: true }],
};

test.each([
  ['an analysis', GATED],
  ['an experiment', { canary: { steps: [{ setWeight: 25 }, { experiment }] } }],
])("a snapshot of the pause after an Error of %s holds none of the back end's words", (_, strategy) => {
  const { snapshot, causes } = explained(unmeasured(strategy), { quotesSecret: true });
  expect(causes.join()).toContain('walrus');
  expect(snapshot).toContain('could not measure');
  expect(snapshot).not.toContain('walrus');
});

test.each([
  ['step', GATED],
  ['background', { canary: { analysis: CHECK, steps: [{ setWeight: 25 }, { pause: { duration: '5m' } }] } }],
])(
  'an Error of a %s analysis that pauses the update still fires on-analysis-run-error, once',
  (_, strategy) => {
    const { events } = unmeasured(strategy).cluster.controller;
    const triggers = events.filter(({ name }) => name === 'web').map(({ reason }) => triggerFor(reason));
    expect(triggers.filter(trigger => trigger === 'on-analysis-run-error')).toHaveLength(1);
  },
);

test('history keeps the Error, the promote and the pass of a release that outlasts an outage', () => {
  const release = recorded({ strategy: GATED });
  release.server.update(release.target, { metadata: PAUSE });
  release.measuring('Error').setImage('web:2').run(HOUR);
  release.measuring('Successful').promote().run(HOUR);
  const record = JSON.stringify([...release.stored.values()]);
  for (const word of ['"Error"', '"Promote"', '"Successful"']) expect(record).toContain(word);
  expect(record).not.toMatch(/Aborted|Inconclusive/);
});

test('plan says what an Error will do at each gate, and counts a change to pause as a looser gate', () => {
  const [aborting, pausing] = [{}, { onError: 'pause' }].map(settings => ({
    settings,
    spec: { strategy: GATED },
  }));
  expect(errorsAhead(aborting)).toBeUndefined();
  expect(errorsAhead(pausing)).toContain('an Error of the analysis of step 2 pauses the update');
  expect(onErrorChange(aborting, pausing).isLooser).toBe(true);
  expect(onErrorChange(pausing, aborting)).toEqual({
    isLooser: false,
    text: expect.stringContaining('aborts the update'),
  });
});

test.each([
  [1, {}, 1],
  [1, { maxSurge: 0 }, 0],
  [2, {}, 0],
])('a takeover of %d replicas with %j has %d notes on the spare pod', (replicas, canary, count) => {
  expect(spareNotes({ replicas, strategy: { kind: 'canary', ...canary } })).toHaveLength(count);
});
