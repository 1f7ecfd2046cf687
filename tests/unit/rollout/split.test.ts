import fc from 'fast-check';
import { podsForWeight, splitPods, weightForPods } from '../../../src/reconcile/rollout/position/goal.js';

test.each([
  [10, 10, 3, 1, 9],
  [10, 5, 3, 1, 10],
  [10, 5, 0, 1, 9],
  [3, 50, 0, 2, 1],
  [3, 50, 1, 2, 2],
  [1, 50, 1, 1, 1],
  [1, 10, 0, 0, 1],
  [4, 0, 1, 0, 4],
  [4, 100, 1, 4, 0],
  [4, 99, 0, 3, 1],
  [0, 50, 1, 0, 0],
  [2, 75, 0, 1, 1],
  [10, 95, 0, 9, 1],
  [10, 95, 1, 10, 1],
  [10, 25, 0, 3, 7],
  [10, 24, 0, 2, 8],
  [10, 14, 1, 1, 9],
  [1, 90, 0, 1, 0],
  [1, 10, 1, 1, 1],
  [4, 50, 1, 2, 2],
])('%i pods at weight %i with surge %i split %i to %i', (replicas, weight, surge, canary, stable) => {
  expect(splitPods(replicas, weight, surge)).toEqual({ canary, stable });
});

const sizes = fc.integer({ min: 2, max: 200 });

test('a partial weight leaves pods on both sides, and uses at most one extra', () => {
  fc.assert(
    fc.property(sizes, fc.integer({ min: 1, max: 99 }), fc.nat(3), (replicas, weight, surge) => {
      const { canary, stable } = splitPods(replicas, weight, surge);
      expect(Math.min(canary, stable)).toBeGreaterThan(0);
      expect([0, Math.min(1, surge)]).toContain(canary + stable - replicas);
    }),
  );
});

test('the pods for a weight are the fewest that carry it', () => {
  fc.assert(
    fc.property(sizes, fc.integer({ min: 1, max: 100 }), (replicas, weight) => {
      const pods = podsForWeight(replicas, weight, 100);
      expect(weightForPods(replicas, pods, 100)).toBeGreaterThanOrEqual(weight);
      expect(weightForPods(replicas, pods - 1, 100)).toBeLessThan(weight);
    }),
  );
});
