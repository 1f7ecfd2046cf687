import { RECONCILERS } from '../../src/reconcile/reconcilers.js';
import { plainHistoryOf } from './support/histories.js';
import { Notifier } from './support/notifier.js';
import { failureOf } from './support/play.js';
import { shrink } from './support/shrink.js';

/** A simulation that catches nothing proves nothing, so each of these breaks the product on purpose. */

const [{ reconcile }, experiments, runs] = RECONCILERS;

const withOperations = (plan, operations) => ({
  ...plan,
  status: { ...plan.status, action: { ...plan.status.action, operations } },
});

function withoutGuards(observed, now) {
  const plan = reconcile(observed, now);
  if (!plan.status) return plan;
  return withOperations(
    plan,
    plan.status.action.operations.filter(({ op }) => op !== 'test'),
  );
}

function trustingSizes(observed, now) {
  const replicaSets = observed.replicaSets.map(set => ({ ...set, available: set.size }));
  return { ...reconcile(observed, now), actions: reconcile({ ...observed, replicaSets }, now).actions };
}

function guardingTheGeneration(observed, now) {
  const plan = reconcile(observed, now);
  if (!plan.status) return plan;
  const guard = { op: 'test', path: '/metadata/generation', value: observed.rollout.metadata.generation };
  return withOperations(plan, [guard, ...plan.status.action.operations]);
}

function trustingEveryRevision(observed, now) {
  const withMark = ({ metadata, ...set }) => ({
    ...set,
    metadata: {
      ...metadata,
      annotations: { 'glidepath.dev/stable-at-revision': '0', ...metadata.annotations },
    },
  });
  const trusting = reconcile({ ...observed, replicaSets: observed.replicaSets.map(withMark) }, now);
  return { ...reconcile(observed, now), status: trusting.status };
}

const neverWaking = (observed, now) => ({ ...reconcile(observed, now), wakeAt: undefined });

const ignoringRoutes = (observed, now) => experiments.reconcile({ ...observed, rollout: undefined }, now);

function passingEverything(observed, now) {
  const passed = Object.entries(observed.memory.results).map(([id, result]) => [
    id,
    { ...result, phase: 'Successful' },
  ]);
  return runs.reconcile(
    { ...observed, memory: { ...observed.memory, results: Object.fromEntries(passed) } },
    now,
  );
}

const planting = (kind, faulty) => ({
  reconcilers: RECONCILERS.map(real =>
    real.kind.resource.kind === kind ? { ...real, reconcile: faulty } : real,
  ),
});

/** The first random history that fails in this way. To save time, only those that mention `topic` are played. */
function firstToBreak(promise, options, topic = /./) {
  for (let seed = 1; seed <= 2000; seed++) {
    const history = plainHistoryOf(seed);
    if (topic.test(JSON.stringify(history)) && promise.test(failureOf(history, options)?.kind))
      return history;
  }
  return undefined;
}

test.each([
  ['status is written without guards', 'Rollout', withoutGuards, /promise 2/, /race/],
  [
    'pods count as available once they are asked for',
    'Rollout',
    trustingSizes,
    /promise 3: traffic/,
    /trafficRouting/,
  ],
  ['a scaling makes the status write fail', 'Rollout', guardingTheGeneration, /promise 1/, /scale/],
  ['timers are never set', 'Rollout', neverWaking, /promise [458]/, /./],
  [
    'the rollback window takes a revision that was never stable',
    'Rollout',
    trustingEveryRevision,
    /promise 6: skipped the steps/,
    /rollbackWindow.*web:5/,
  ],
  ['every measurement passes', 'AnalysisRun', passingEverything, /promise 6/, /"measure"/],
])('the simulation notices when %s', (_, kind, faulty, promise, topic) => {
  expect(firstToBreak(promise, planting(kind, faulty), topic)).toBeDefined();
});

// Random histories meet this too seldom to search for it here, so this is one that they found.
test('the simulation notices when an Experiment does not wait for its traffic to leave', () => {
  const templates = [{ name: 'canary', specRef: 'canary', weight: 10 }];
  const canary = {
    steps: [{ experiment: { templates, duration: '20s', scaleDownDelaySeconds: 0 } }],
    stableService: 'stable',
    canaryService: 'canary',
    trafficRouting: { istio: { virtualService: { name: 'hosts' } }, nginx: { stableIngress: 'nginx' } },
  };
  const history = {
    spec: { replicas: 2, strategy: { canary }, progressDeadlineSeconds: 60 },
    moves: [['run', 25], ['setImage', 'web:3'], ['awaitRun', 'AnalysisRun'], ['deleteStable'], ['abort']],
  };
  expect(failureOf(history, planting('Experiment', ignoringRoutes)).kind).toMatch(
    /removed an experiment's pods/,
  );
  expect(failureOf(history)).toBeUndefined();
});

test('the simulation notices when the record of messages is not kept', () => {
  const { review } = Notifier.prototype;
  const forgetting = jest.spyOn(Notifier.prototype, 'review').mockImplementation(function () {
    if (this.memory) this.memory.notified = { told: {}, sent: {} };
    review.call(this);
  });
  const history = firstToBreak(/^notifications: .* was lost/, {}, /subscribed/);
  forgetting.mockRestore();
  expect(history).toBeDefined();
});

test('a failure shrinks to a few moves, which fail in the same way', () => {
  const options = planting('Rollout', trustingSizes);
  const fails = history => /promise 3/.test(failureOf(history, options)?.kind);
  const short = JSON.parse(JSON.stringify(shrink(firstToBreak(/promise 3/, options), fails)));
  expect(short.moves.length).toBeLessThanOrEqual(4);
  expect([fails(short), failureOf(short)]).toEqual([true, undefined]);
});
