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
