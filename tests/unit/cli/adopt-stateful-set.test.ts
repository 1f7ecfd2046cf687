import { planFor } from '../../../src/cli/adopt/plan.js';
import { orThrow } from '../../../src/client/objects.js';
import { addressOf } from '../../../src/inspect/adopt/gates/address.js';
import { ERROR_RATE, gatesOf } from '../../../src/inspect/adopt/gates/gate.js';
import { ownQuery } from '../../../src/inspect/adopt/gates/own-query.js';
import { sourcesFor } from '../../../src/inspect/adopt/gates/sources.js';
import { foundOf } from '../../../src/inspect/adopt/survey.js';
import { splitPods } from '../../../src/reconcile/rollout/position/goal.js';
import { merge } from '../../../src/simulation/json.js';
import { adopt, findingsIn, fixture, textOf } from './adopt-support.js';

const selector = { matchLabels: { app: 'web' } };
const SPEC = {
  replicas: 3,
  selector,
  template: {
    metadata: { labels: { app: 'web' } },
    spec: { containers: [{ name: 'db', image: 'db:1', readinessProbe: { tcpSocket: { port: 5432 } } }] },
  },
};
const set = fixture('apps/v1', 'StatefulSet', SPEC);
const deployment = fixture('apps/v1', 'Deployment', SPEC);
const budget = fixture('policy/v1', 'PodDisruptionBudget', { selector });
const BUDGET = budget({ spec: { maxUnavailable: 1 } });
const TARGET = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'web' };
const sized = replicas => set({ spec: { replicas } });
const atPartition = partition => ({ spec: { updateStrategy: { rollingUpdate: { partition } } } });

const STATUS = {
  observedGeneration: 2,
  currentRevision: 'web-a',
  updateRevision: 'web-a',
  availableReplicas: 3,
};
/** As the API server returns it. */
const live = (changes = {}) =>
  merge(set({ metadata: { uid: 'u', generation: 2 }, status: STATUS, ...atPartition(0) }), changes);
const applied = manifest => ({
  metadata: { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) } },
});
const managed = (operation, rollingUpdate) => {
  const fieldsV1 = {
    'f:spec': { 'f:template': {}, 'f:updateStrategy': { 'f:rollingUpdate': rollingUpdate } },
  };
  return { metadata: { managedFields: [{ manager: 'helm', operation, fieldsV1 }] } };
};
const warningsIn = guide => guide.split('\n').filter(line => line.startsWith('Warning:'));

test('a StatefulSet gets only a Rollout, which passes lint, and its autoscaler stays as it is', async () => {
  const hpa = fixture('autoscaling/v2', 'HorizontalPodAutoscaler', {
    scaleTargetRef: TARGET,
    minReplicas: 5,
  });
  const objects = [sized(null), BUDGET, hpa()];
  const { titles, of, out, guide } = await adopt(objects);
  expect(titles).toEqual(['Rollout/web']);
  expect(of('Rollout').spec).toEqual({
    workloadRef: TARGET,
    strategy: { canary: { steps: [{ setWeight: 20 }, { pause: {} }, { setWeight: 40 }, { pause: {} }] } },
  });
  expect(findingsIn(out)).toEqual([]);
  expect(findingsIn(textOf(objects) + out)).toEqual([]);
  expect(warningsIn(guide)).toEqual([expect.stringContaining('Volumes never roll back')]);
  expect(guide).toMatch(/restarts no pod.*plain StatefulSet later.*kubectl delete rollout\/web/s);
});

test.each([
  [1, []],
  [2, [1]],
  [3, [1]],
  [4, [1]],
  [5, [1, 2]],
  [7, [1, 3]],
  [10, [1, 4]],
  [300, [3, 147]],
])('of %d pods, the steps take %j', async (replicas, counts) => {
  const { steps } = (await adopt([sized(replicas)])).of('Rollout').spec.strategy.canary;
  const weights = steps.flatMap(({ setWeight }) => setWeight ?? []);
  expect(weights.map(weight => splitPods(replicas, weight, 0).canary)).toEqual(counts);
  expect(steps.at(-1)).toEqual({ pause: {} });
});

test.each([
  ['sts/web', 'StatefulSet'],
  ['statefulset web', 'StatefulSet'],
  ['statefulsets.apps/web', 'StatefulSet'],
  ['web', 'Deployment'],
  ['', 'Deployment'],
])('of a Deployment and a StatefulSet with one name, "%s" means the %s', async (words, kind) => {
  const { of } = await adopt([deployment(), set()], { words: words.split(' ').filter(Boolean) });
  expect(of('Rollout').spec.workloadRef.kind).toBe(kind);
});

const OPERATOR = { apiVersion: 'example.com/v1', kind: 'Cluster', name: 'main', uid: 'o' };
const PARTITION = 'Its manifest sets spec.updateStrategy.rollingUpdate.partition';

test.each([
  ['is OnDelete', [set({ spec: { updateStrategy: { type: 'OnDelete' } } })], {}, 'strategy is OnDelete'],
  ['has a partition in its file', [set(atPartition(0))], {}, PARTITION],
  ['had a partition applied by kubectl', [live(applied(set(atPartition(0))))], {}, PARTITION],
  ['had a partition applied server-side', [live(managed('Apply', { 'f:partition': {} }))], {}, PARTITION],
  ['has a partition that is no default', [live(atPartition(2))], {}, PARTITION],
  ['is mid-update', [live({ status: { updateRevision: 'web-b' } })], {}, 'An update is under way, and'],
  ['has an edit that is not yet seen', [live({ metadata: { generation: 3 } })], {}, 'An update is under way'],
  [
    'was left shut mid-update',
    [live({ ...atPartition(2 ** 31 - 1), status: { updateRevision: 'web-b' } })],
    {},
    'which its partition of 2147483647 holds back',
  ],
  ['has an owner', [live({ metadata: { ownerReferences: [OPERATOR] } })], {}, 'Cluster main owns it'],
  ['has no replicas', [sized(0)], {}, 'It has 0 replicas'],
  ['has a size that is no number', [sized('three')], {}, 'spec.replicas: expected'],
  [
    'has a Rollout',
    [set(), fixture('argoproj.io/v1alpha1', 'Rollout', { workloadRef: TARGET })({}, 'other')],
    {},
    'Rollout other has adopted it already',
  ],
  ['is to be blue-green', [set()], { strategy: 'blue-green' }, 'Leave out --strategy'],
  ['is to be routed', [set()], { router: 'istio', service: 'web' }, 'Leave out --service and --router'],
  ['is called a Deployment', [set()], { words: ['deploy/web'] }, 'no Deployment web. Name statefulset/web'],
  ['is one of two', [set(), set({}, 'db')], {}, 'Name statefulset/web or statefulset/db'],
])('adopt refuses a StatefulSet that %s', async (_, objects, flags, cause) => {
  expect(await adopt(objects, flags)).toMatchObject({ error: expect.stringContaining(cause), out: '' });
});

test.each([
  ['one replica', [sized(1)], 'With one replica there is no canary'],
  ['no budget', [set()], 'No PodDisruptionBudget in these files selects its pods'],
  [
    "only another app's budget",
    [set(), budget({ spec: { selector: { matchLabels: { app: 'other' } } } })],
    'No PodDisruptionBudget',
  ],
  ['a budget that rounds up to every pod', [set(), budget({ spec: { minAvailable: '67%' } })], 'no eviction'],
  ['a budget that lets none go', [set(), budget({ spec: { maxUnavailable: 0 } })], 'allows no eviction'],
  ['two budgets', [set(), BUDGET, budget({}, 'all')], 'evicts no pod that has several'],
  ['a partition that may be a default', [live(managed('Update', { 'f:partition': {} })), BUDGET], 'not tell'],
  [
    'a pod that is down',
    [live({ ...applied(set()), status: { availableReplicas: 2 } }), BUDGET],
    'Only 2 of',
  ],
  [
    'no readiness probe',
    [set({ spec: { template: { spec: { containers: [{ name: 'db', image: 'db:1' }] } } } }), BUDGET],
    'no readinessProbe',
  ],
  [
    'an autoscaler that goes to 0',
    [set(), BUDGET, fixture('keda.sh/v1alpha1', 'ScaledObject', { scaleTargetRef: TARGET })()],
    'ScaledObject web may scale it to 0',
  ],
])('adopt warns once of a StatefulSet with %s', async (_, objects, warning) => {
  expect(warningsIn((await adopt(objects)).guide).slice(1)).toEqual([expect.stringContaining(warning)]);
});

test.each([
  ['an empty rollingUpdate', set({ spec: { updateStrategy: { type: 'RollingUpdate', rollingUpdate: {} } } })],
  ['a null partition', { ...set(), spec: { ...SPEC, ...atPartition(null).spec } }],
  ['the default, after kubectl apply', live(applied(set()))],
  ['the default, after a server-side apply', live(managed('Apply', {}))],
])('%s is no partition in the manifest', async (_, object) => {
  const { error, guide } = await adopt([object, BUDGET]);
  expect([error, warningsIn(guide).slice(1)]).toEqual([undefined, []]);
});

test.each([
  [2, 2],
  [2 ** 31 - 1, 0],
])('from a partition of %d that no manifest sets, the way back waits for %d', async (partition, restored) => {
  const { guide } = await adopt([live({ ...applied(set()), ...atPartition(partition) })]);
  expect(guide).toContain(`.partition}=${restored}'`);
});

describe("a StatefulSet's gates", () => {
  function planOf(replicas) {
    const workload = foundOf(sized(replicas));
    const gaps = { refused: [], confined: [], unserved: [] };
    const survey = { source: 'files', namespace: 'shop', workload, found: [workload], ...gaps };
    return orThrow(planFor(survey, { strategy: 'canary' }));
  }
  const { subject, move } = planOf(5);
  const query = 'up{controller_revision_hash="web-{{args.pod-hash}}"}';
  const gate = { kind: ERROR_RATE, limit: 0.01, query, windowMs: 5000, delayMs: 5000, result: 'result[0]' };
  const gates = gatesOf(subject, orThrow(addressOf('web', 'http://prometheus:9090')), [gate], []);

  test('take the place of the pauses, and are refused for one replica', () => {
    const [template, rollout] = orThrow(move(gates)).stages.map(({ manifests }) => manifests[0].object);
    const { analysis } = gates;
    expect(template.kind).toBe('AnalysisTemplate');
    expect(rollout.spec).toMatchObject({
      progressDeadlineAbort: true,
      strategy: { canary: { steps: [{ setWeight: 20 }, { analysis }, { setWeight: 40 }, { analysis }] } },
    });
    expect(planOf(1).move(gates).left).toContain('no canary for a gate to measure');
  });

  test("come from no source that knows only a pod's name, however long the StatefulSet's is", () => {
    const names = sourcesFor({ ...subject, name: 'a'.repeat(50) }).map(({ name }) => name);
    expect(names).toContain('the app');
    expect(names).not.toContain('Linkerd');
  });

  test("take a query of the user's by the revision's label, and wait out the range of a join by pod", () => {
    expect(ownQuery('sum(rate(errors{pod=~"web-.*"}[1m]))', subject).left).toContain(
      'as in controller_revision_hash="web-{{args.pod-hash}}"',
    );
    expect(ownQuery(query, subject).right).toMatchObject({
      now: 'up{controller_revision_hash=~"web-[4-9bcdf]{6,10}"}',
      spansRevisions: false,
    });
    expect(ownQuery(`rate(errors[5m]) * on (pod) ${query}`, subject).right.spansRevisions).toBe(true);
  });
});
