import fc from 'fast-check';
import { RECONCILERS } from '../../src/reconcile/reconcilers.js';
import { rolloutReconciler } from '../../src/reconcile/rollout/index.js';
import { histories } from './support/histories.js';
import { play } from './support/play.js';

/** A simulation that catches nothing proves nothing, so each of these breaks the product on purpose. */

const { reconcile } = rolloutReconciler;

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

const neverWaking = (observed, now) => ({ ...reconcile(observed, now), wakeAt: undefined });

test.each([
  ['status is written without guards', withoutGuards, /promise 2/],
  ['pods count as available once they are asked for', trustingSizes, /promise 3/],
  ['a scaling makes the status write fail', guardingTheGeneration, /promise 1/],
  ['timers are never set', neverWaking, /promise [458]/],
])('the simulation notices when %s', (_, faulty, promise) => {
  const reconcilers = RECONCILERS.map(real =>
    real === rolloutReconciler ? { ...real, reconcile: faulty } : real,
  );
  const breaksPromise = history => {
    try {
      play(history, { reconcilers });
      return false;
    } catch (error) {
      return promise.test(error.message.split('\n')[0]);
    }
  };
  expect(fc.sample(histories, { seed: 1, numRuns: 1000 }).some(breaksPromise)).toBe(true);
});
