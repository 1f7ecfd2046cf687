/**
 * The test of a canary against its baseline. It counts evidence, which chance alone takes to 20 at most one time in 20,
 * however often it is looked at (Ville's inequality). `docs/comparison.md` has the method.
 */
import type { Comparison } from '../../api/comparison.js';

/** Whole numbers of requests. */
export interface Counts {
  readonly bad: number;
  readonly total: number;
}

export const ENOUGH_EVIDENCE = 20;

/** No verdict needs more, and stopping here keeps the sum short for any count. */
const MOST_EVIDENCE = 1e9;

/**
 * The evidence that `hits`, beside `misses`, come with a chance above `p`: the mean likelihood ratio of all higher
 * chances. For whole counts that integral is a binomial tail over its last term, which is summed here from that term down.
 */
export function evidenceAbove(hits: number, misses: number, p: number): number {
  let [sum, term] = [1, 1];
  for (let k = hits; k > 0 && term > sum * Number.EPSILON && sum < MOST_EVIDENCE * (misses + 1); k--) {
    term *= (k * (1 - p)) / ((hits + misses + 2 - k) * p);
    sum += term;
  }
  return Math.min(MOST_EVIDENCE, sum / (misses + 1));
}

export const evidenceBelow = (hits: number, misses: number, p: number): number =>
  evidenceAbove(misses, hits, 1 - p);

export interface Weighing {
  /** Undefined until there is enough evidence for one. */
  readonly verdict?: 'Successful' | 'Failed';
  /** That the canary is worse than its baseline. */
  readonly toFail: number;
  /** That it is less than `tolerate` times as bad, or below the floor. */
  readonly toPass: number;
}

/** Both sides must have had requests. */
export function weigh(
  canary: Counts,
  baseline: Counts,
  { tolerate, floor }: Pick<Comparison, 'tolerate' | 'floor'>,
): Weighing {
  // The share of all bad requests that a canary would have, if it were this many times as bad.
  const shareAt = (ratio: number) => (ratio * canary.total) / (ratio * canary.total + baseline.total);
  const toFail = evidenceAbove(canary.bad, baseline.bad, shareAt(1));
  const ofRatio = evidenceBelow(canary.bad, baseline.bad, shareAt(tolerate));
  // With two ways to pass, their mean keeps the chance of a wrong pass at 1 in 20.
  const toPass =
    floor === undefined
      ? ofRatio
      : (ofRatio + evidenceBelow(canary.bad, canary.total - canary.bad, floor)) / 2;

  // Heavy traffic proves the smallest difference, which is no reason to fail.
  const rate = canary.bad / canary.total;
  const matters = rate > (Math.sqrt(tolerate) * baseline.bad) / baseline.total && rate >= (floor ?? 0);
  if (toFail >= ENOUGH_EVIDENCE && matters) return { verdict: 'Failed', toFail, toPass };
  return { verdict: toPass >= ENOUGH_EVIDENCE ? 'Successful' : undefined, toFail, toPass };
}
