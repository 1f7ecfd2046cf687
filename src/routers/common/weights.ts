import { CanaryStrategy } from '../../api/schema/rollout.js';
import { maxWeightOf } from './router.js';

/** The arithmetic of one weighted list of backends, which may also hold backends of the user's. */

export interface Weighed {
  readonly role: 'stable' | 'canary' | 'experiment' | 'other';
  readonly weight: number;
  /** What a canary or an experiment should get. Stable gets the rest. */
  readonly percent?: number;
}

/** What a percentage is of: the traffic that the user's other backends leave, or all of the list's. */
export type Base = 'ours' | 'all';

const sum = (numbers: readonly number[]): number => numbers.reduce((total, next) => total + next, 0);
const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

export const totalOf = (list: readonly Weighed[], role?: Weighed['role']): number =>
  sum(list.filter(entry => !role || entry.role === role).map(({ weight }) => weight));

/** The canary's percentage, where any traffic counts as 1. None if the other backends take all the traffic. */
export function canaryPercent(list: readonly Weighed[], base: Base): number[] {
  const [all, others] = [totalOf(list), totalOf(list, 'other')];
  if (all === others) return others > 0 ? [] : [0];
  return [Math.ceil((100 * totalOf(list, 'canary')) / (base === 'all' ? all : all - others))];
}

/**
 * The list's next weights. Other backends keep their share, so where whole numbers cannot express a
 * percentage, every weight is multiplied. That is undone, back to `usersTotal`, once stable has it all.
 */
function reweigh(list: readonly Weighed[], base: Base, usersTotal?: number): number[] {
  const [all, others] = [totalOf(list), totalOf(list, 'other')];
  const percents = list.map(({ percent = 0 }) => percent);
  const isIdle = sum(percents) === 0;
  if (isIdle && all > 0 && all === others + totalOf(list, 'stable')) return list.map(({ weight }) => weight);

  const ours = others > 0 ? all - others : 100;
  const whole = base === 'all' ? ours + others : ours;
  const factor = 100 / percents.reduce((divisor, percent) => gcd(divisor, percent * whole), 100);
  let left = ours * factor;
  const taken = percents.map(percent => {
    const weight = Math.min(left, (percent * whole * factor) / 100);
    left -= weight;
    return weight;
  });
  const weights = list.map(({ role, weight }, index) =>
    role === 'other' ? weight * factor : role === 'stable' ? left : (taken[index] ?? 0),
  );
  const restored = weights.map(weight => (weight * (usersTotal ?? all)) / all);
  return isIdle && others > 0 && restored.every(Number.isInteger) ? restored : weights;
}

/** `backends`, which `list` describes, at their next weights and without the experiments that have ended. */
export function withWeights<Backend extends { weight?: number }>(
  backends: readonly Backend[],
  list: readonly Weighed[],
  base: Base,
  usersTotal?: number,
): Backend[] {
  const weights = reweigh(list, base, usersTotal);
  return backends.flatMap((backend, index) => {
    const { role, weight, percent } = list[index] ?? {};
    if (role === 'experiment' && percent === undefined) return [];
    return weights[index] === weight ? backend : { ...backend, weight: weights[index] };
  });
}

/** The Services of the two sides, with their weights before any update. */
export const idleBackends = (canary: CanaryStrategy): { name?: string; weight: number }[] => [
  { name: canary.stableService ?? canary.pingPong?.pongService, weight: maxWeightOf(canary) },
  { name: canary.canaryService ?? canary.pingPong?.pingService, weight: 0 },
];
