import { evidenceAbove, evidenceBelow, weigh } from '../../../src/reconcile/analysis/comparison.js';
import { Dice } from '../../support/dice.js';

test("a comparison's evidence matches two values that were computed with SciPy", () => {
  expect(evidenceAbove(12, 30, 0.1)).toBeCloseTo(55.11184, 5);
  expect(evidenceBelow(30, 270, 2 / 11)).toBeCloseTo(581.6605, 4);
});

test.each([
  [0, 0, 0.3],
  [0, 9, 0.1],
  [7, 0, 0.5],
  [3, 40, 0.02],
  [55, 480, 0.1],
])(
  'the evidence of %d hits and %d misses above %d is the mean of the likelihood ratio',
  (hits, misses, p) => {
    const STEPS = 100_000;
    const chances = Array.from({ length: STEPS }, (_, step) => p + ((1 - p) * (step + 0.5)) / STEPS);
    const mean = chances.reduce((sum, q) => sum + (q / p) ** hits * ((1 - q) / (1 - p)) ** misses, 0) / STEPS;
    expect(evidenceAbove(hits, misses, p) / mean).toBeCloseTo(1, 6);
  },
);

const side = (bad, total) => ({ bad, total });

test.each([
  ['a slightly worse canary under heavy traffic', side(1.05e9, 1e11), side(1e10, 1e12), {}, 'Successful'],
  ['a canary that is three times as bad', side(30, 1000), side(90, 9000), {}, 'Failed'],
  ['a canary that fails every request', side(5, 5), side(0, 45), {}, 'Failed'],
  ['one error among few requests', side(1, 60), side(3, 540), {}, undefined],
  ['no error on either side', side(0, 1e6), side(0, 9e6), {}, undefined],
  ['no error on either side, with a floor', side(0, 1e5), side(0, 9e5), { floor: 0.001 }, 'Successful'],
  ['too few requests to show the floor', side(0, 1000), side(0, 9000), { floor: 0.001 }, undefined],
  ['a worse canary that is below the floor', side(30, 1e6), side(9, 9e6), { floor: 0.001 }, 'Successful'],
])('the verdict of a comparison on %s', (_, canary, baseline, settings, verdict) => {
  expect(weigh(canary, baseline, { tolerate: 2, ...settings }).verdict).toBe(verdict);
});

/** How many of these requests meet a chance, by the gaps between those that do. */
function draw(dice, requests, chance) {
  let hits = -1;
  for (let at = 0; at <= requests; at += 1 + Math.floor(Math.log(1 - dice.next()) / Math.log(1 - chance)))
    hits++;
  return hits;
}

const TRIALS = 10_000;

/** The share of each verdict, with a canary of 10% and a look each minute for 30 minutes. */
function trials({ perMinute, rate, ratio, ...settings }) {
  const shares = { Successful: 0, Failed: 0, undefined: 0 };
  for (let seed = 1; seed <= TRIALS; seed++) {
    const dice = new Dice(seed);
    const [canary, baseline] = [side(0, 0), side(0, 0)];
    let verdict;
    for (let minute = 0; minute < 30 && !verdict; minute++) {
      const [ofCanary, ofBaseline] = [perMinute * 0.1, perMinute * 0.9];
      Object.assign(canary, side(canary.bad + draw(dice, ofCanary, rate * ratio), canary.total + ofCanary));
      Object.assign(baseline, side(baseline.bad + draw(dice, ofBaseline, rate), baseline.total + ofBaseline));
      ({ verdict } = weigh(canary, baseline, { tolerate: 2, ...settings }));
    }
    shares[verdict] += 1 / TRIALS;
  }
  return shares;
}

describe.each([
  [600, 0.005],
  [6000, 0.005],
  [600, 0.05],
])('in 10,000 trials at %d requests a minute and an error rate of %d, a comparison', (perMinute, rate) => {
  test('fails at most 5% of canaries that are the same as their baseline', () => {
    expect(trials({ perMinute, rate, ratio: 1 }).Failed).toBeLessThanOrEqual(0.05);
  });

  test.each([
    [2, undefined],
    [2, 2 * rate],
    [3, undefined],
  ])('passes at most 5% of canaries that are %d times as bad, with a floor of %s', (ratio, floor) => {
    expect(trials({ perMinute, rate, ratio, floor }).Successful).toBeLessThanOrEqual(0.05);
  });
});

test('with enough traffic, a comparison passes nearly all good canaries and fails nearly all bad ones', () => {
  const busy = { perMinute: 6000, rate: 0.005 };
  expect(trials({ ...busy, ratio: 1 }).Successful).toBeGreaterThan(0.98);
  expect(trials({ ...busy, ratio: 3 }).Failed).toBeGreaterThan(0.99);
});
