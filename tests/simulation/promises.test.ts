import { playSeeds } from './support/batch.js';
import { unlistedRules } from './support/coverage.js';
import { historyOf } from './support/histories.js';
import { failureOf } from './support/play.js';

// A seed that fails here can be looked into with `npm run simulation -- --shrink SEED`.
test('random histories keep every promise, then converge and fall silent', () => {
  const { failures, rules } = playSeeds(1, 100);
  expect(failures).toEqual({});
  expect(unlistedRules(Object.keys(rules))).toEqual([]);
});

// The long run does this for one history in ten, as it doubles the cost.
test('whatever has happened, a good image leads to Healthy', () => {
  const seeds = Array.from({ length: 200 }, (_, index) => 101 + index);
  expect(seeds.filter(seed => failureOf({ ...historyOf(seed), endsWithRelease: true }))).toEqual([]);
});

test('a seed always gives the same history, and it survives being saved', () => {
  expect(JSON.parse(JSON.stringify(historyOf(7)))).toStrictEqual(historyOf(7));
  expect(historyOf(8)).not.toEqual(historyOf(7));
});
