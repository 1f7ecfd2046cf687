import { COMPARED } from './support/features/comparison/index.js';
import { play } from './support/play.js';

const spec = { replicas: 2, strategy: { canary: { steps: [{ setWeight: 50 }, { analysis: COMPARED }] } } };

test.each([
  ['Successful', 'Healthy'],
  ['Failed', 'Degraded'],
  ['Inconclusive', 'Paused'],
])('a comparison ends %s in one run, whichever write the controller crashes after', (verdict, phase) => {
  const start = [
    ['run', 30],
    ['measure', verdict],
    ['setImage', 'web:2'],
  ];
  const played = (...moves) => play({ spec, features: ['comparison'], moves: [...start, ...moves] });
  const calm = played();
  const [{ looks }] = calm.comparisons.values();
  expect(looks.filter(each => each === 'Running').length).toBeGreaterThan(1);

  const since = calm.sent.filter(({ at }) => at > calm.sent[0].at + 29_000);
  const crashed = since.flatMap(({ action }, earlier) =>
    ['get', 'list'].includes(action.verb) ? [] : played(['proceed', earlier + 1, 'lost-reply'], ['crash', 0]),
  );
  expect(crashed.length).toBeGreaterThan(10);
  const ends = [calm, ...crashed].map(({ status, runs }) =>
    [status.phase, ...runs.map(run => run.status.phase)].join(),
  );
  expect(new Set(ends)).toEqual(new Set([`${phase},${verdict}`]));
});
