import { batchesOf } from './support/batches.js';

const EVERY_SIZE = Array.from({ length: 1000 }, (_, index) => index + 1);
const SOME_SIZES = EVERY_SIZE.filter(
  size => size <= 12 || size % 97 === 0 || [100, 101, 1000].includes(size),
);

/** The most pods beyond `replicas`, as the manual states it. */
function surgeOf(replicas, { maxSurge, minPodsPerReplicaSet = 0 }, { maxTrafficWeight = 100 }) {
  const written = typeof maxSurge === 'number' ? maxSurge : Math.ceil((replicas * parseInt(maxSurge)) / 100);
  return Math.max(written, Math.ceil(replicas / maxTrafficWeight) + 1, minPodsPerReplicaSet);
}

/** The updates that stop short of their step, or pass the bound on the way. */
function faultsOf(sizes, canary, setting = {}) {
  const play = batchesOf(canary, setting);
  const all = setting.maxTrafficWeight ?? 100;
  const weight = canary.steps?.[0].setWeight ?? all;
  return sizes
    .map(replicas => ({ replicas, ...play(replicas) }))
    .filter(
      end =>
        end.weight !== weight ||
        end.canary < Math.ceil((end.replicas * weight) / all) ||
        end.peak > end.replicas + surgeOf(end.replicas, canary, setting),
    );
}

test.each([0, 1, '10%'])(
  'a maxSurge of %s holds for every size from 1 to 1,000, and none sticks',
  maxSurge => {
    expect(faultsOf(EVERY_SIZE, { maxSurge })).toEqual([]);
  },
);

const percent = value => ({ replicaProgressThreshold: { type: 'Percent', value } });

test.each([
  ['a step of 33', { steps: [{ setWeight: 33 }, { pause: {} }] }, {}],
  ['a maxTrafficWeight of 1', {}, { maxTrafficWeight: 1 }],
  ['a maxTrafficWeight of 7', {}, { maxTrafficWeight: 7 }],
  ['a maxTrafficWeight of 1,000', {}, { maxTrafficWeight: 1000 }],
  ['a minPodsPerReplicaSet of 2', { minPodsPerReplicaSet: 2 }, {}],
  ['a minPodsPerReplicaSet of 25', { minPodsPerReplicaSet: 25 }, {}],
  ['a replicaProgressThreshold of 60%', percent(60), {}],
  ['a replicaProgressThreshold of 3 pods', { replicaProgressThreshold: { type: 'Pods', value: 3 } }, {}],
  [
    'a replicaProgressThreshold that excuses the pods that never turn ready',
    percent(60),
    { readyOf: pods => pods - Math.floor(pods / 3) },
  ],
])('the surge cap holds, and no size sticks, with %s', (_, canary, setting) => {
  for (const maxSurge of [0, '10%'])
    expect(faultsOf(SOME_SIZES, { maxSurge, ...canary }, setting)).toEqual([]);
});

test.each([20, 50, 90])(
  "with %d%% of a route, no size sticks, and stable's pods for the other backends' part come on top of the surge",
  fullWeight => {
    const play = batchesOf({ maxSurge: 0 }, { fullWeight });
    for (const replicas of SOME_SIZES) {
      const { canary, weight, peak } = play(replicas);
      expect([canary, weight]).toEqual([replicas, 100]);
      const forOthers = Math.ceil((replicas * (100 - fullWeight)) / 100);
      expect(peak).toBeLessThanOrEqual(
        replicas + surgeOf(replicas, { maxSurge: 0 }, { maxTrafficWeight: fullWeight }) + forOthers,
      );
    }
  },
);

test('with no maxSurge, the same update of 1,000 replicas takes 2,000 pods', () => {
  expect(batchesOf({})(1000).peak).toBe(2000);
});
