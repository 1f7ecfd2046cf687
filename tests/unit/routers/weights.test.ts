import { ROUTE_WEIGHTS } from '../../../src/api/names.js';
import { recordLists, reweighed } from '../../../src/routers/common/lists.js';
import { editRoute } from '../../../src/routers/common/objects.js';
import { patch } from '../../../src/simulation/json.js';

const NAMES = ['stable', 'canary', 'legacy', 'spare'];
const DIALECT = { base: 'ours', defaultWeight: 1, nameOf: ({ name }) => name };

/** A list of stable, canary and others, on a route that keeps what is recorded. */
function listed(changes?) {
  const route = { metadata: { annotations: {} } };
  return (weights, percent, id = 'main') => {
    const backends = weights.map((weight, index) => ({ name: NAMES[index], weight }));
    const roles = weights.map((weight, index) => ({
      role: index < 2 ? NAMES[index] : 'other',
      weight,
      percent: index === 1 ? percent : undefined,
    }));
    const list = reweighed(route, { id, backends, roles }, DIALECT, changes);
    Object.assign(route.metadata.annotations, recordLists(route, [list]));
    return list.backends.map(({ weight }) => weight);
  };
}

test.each([
  ['nothing', [268, 132, 75, 25], [80, 0, 15, 5]],
  ['another backend', [268, 132, 40, 25], [80, 0, 40, 5]],
  ['both others, as a sync does that ignores ours', [268, 132, 15, 5], [80, 0, 15, 5]],
  ['stable', [60, 132, 75, 25], [60, 0, 15, 5]],
  ['the canary, to stop its traffic', [268, 0, 75, 25], [80, 0, 15, 5]],
  ['our two, to stop its traffic', [400, 0, 75, 25], [80, 0, 15, 5]],
  ['weight from stable to another backend', [218, 132, 125, 25], [70, 0, 25, 5]],
  ['every weight', [50, 0, 30, 20], [50, 0, 30, 20]],
  ['a backend out of the list', [268, 132, 75], [80, 0, 15]],
])('80/0/15/5 is at 33%%, and someone edits %s: %j ends as %j', (_, edited, end) => {
  const weigh = listed();
  expect(weigh([80, 0, 15, 5], 33)).toEqual([268, 132, 75, 25]);
  expect(weigh(weigh(edited, 33), 0)).toEqual(end);
});

test('an edit that doubles the sum of a list is not taken for our own multiplying', () => {
  const weigh = listed({ totals: { main: 100 } });
  expect(weigh([80, 0, 20], 25)).toEqual([60, 20, 20]);
  expect(weigh([60, 20, 120], 0)).toEqual([80, 0, 120]);
});

test('a list that has moved to another place in its route gets its numbers back', () => {
  const weigh = listed();
  expect(weigh(weigh([1, 0, 1], 20, '0'), 0, '1')).toEqual([1, 0, 1]);
});

test('a list that 0.1.0 multiplied, with only its sum on record, gets its numbers back', () => {
  expect(listed({ totals: { main: 100 } })([268, 132, 75, 25], 0)).toEqual([80, 0, 15, 5]);
});

test('a write of an annotation fails if another Rollout has changed it since it was read', () => {
  const seen = {
    metadata: { uid: 'u', annotations: { [ROUTE_WEIGHTS]: 'old' }, hasAnnotations: true, labels: {} },
    spec: {},
  };
  const [{ operations }] = editRoute(
    { resource: {} },
    seen,
    { annotations: { [ROUTE_WEIGHTS]: 'ours' } },
    false,
  );
  const succeeds = live =>
    patch({ metadata: { uid: 'u', annotations: { [ROUTE_WEIGHTS]: live, other: 'new' } } }, operations);
  expect([succeeds('old'), succeeds('theirs')]).toEqual([true, false]);
});
