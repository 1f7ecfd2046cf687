import { stepHashes } from '../../../api/hash/index.js';
import { isOfCanary } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import type {
  BlueGreenStrategy,
  CanaryStep,
  CanaryStrategy,
  RolloutSpec,
} from '../../../api/schema/rollout.js';
import { parseDuration, SECOND } from '../../../api/time.js';
import { memoize } from '../../../dsl/memoize.js';

/** Defaults live here, in memory. They are never written to a spec. */
export const DEFAULTS = {
  revisionHistoryLimit: 10,
  runHistoryLimit: 5,
  progressDeadlineSeconds: 600,
  scaleDownDelaySeconds: 30,
  abortScaleDownDelaySeconds: 30,
  targetRegistrationSeconds: 60,
  maxSurge: '25%',
  maxUnavailable: '25%',
};

export type Strategy =
  ({ readonly kind: 'canary' } & CanaryStrategy) | ({ readonly kind: 'blueGreen' } & BlueGreenStrategy);

/**
 * The strategy of the update that is stored in status. It differs from the spec's between a change of
 * strategy and the status write that starts it, and for as long as the new spec is invalid.
 */
export function strategyInForce({ strategy = {} }: RolloutSpec, status: RolloutStatus): Strategy {
  const wasCanary = isOfCanary(status) || status.currentStepIndex !== undefined;
  const isCanary = status.currentPodHash ? wasCanary : !strategy.blueGreen;
  return isCanary
    ? { kind: 'canary', ...strategy.canary }
    : { kind: 'blueGreen', activeService: '', ...strategy.blueGreen };
}

/** A number of pods, or a percentage of `total`. Undefined if it is neither. */
export function podCount(
  amount: number | string,
  total: number,
  round: (pods: number) => number,
): number | undefined {
  if (typeof amount === 'number') return amount >= 0 ? amount : undefined;
  if (/^\d+$/.test(amount)) return Number(amount);
  return /^\d+%$/.test(amount) ? round((Number.parseInt(amount) * total) / 100) : undefined;
}

export interface Budget {
  readonly surge: number;
  readonly unavailable: number;
}

/** A StatefulSet's pod is replaced in its place. */
export const ONE_AT_A_TIME: Budget = { surge: 0, unavailable: 1 };

export function budgetOf(strategy: Strategy, replicas: number): Budget {
  const maxSurge = strategy.kind === 'canary' ? strategy.maxSurge : undefined;
  // An unreadable amount is reported by validation; until it is fixed, no pod may go down.
  const surge = podCount(maxSurge ?? DEFAULTS.maxSurge, replicas, Math.ceil) ?? 1;
  const unavailable = podCount(strategy.maxUnavailable ?? DEFAULTS.maxUnavailable, replicas, Math.floor) ?? 0;
  return { surge, unavailable: Math.min(replicas, surge === 0 ? Math.max(1, unavailable) : unavailable) };
}

/** With fewer available pods than this, a Rollout is unavailable. */
export const minimumAvailable = (replicas: number, { unavailable }: Budget): number =>
  Math.max(Math.min(1, replicas), replicas - unavailable);

/** How many of `size` pods must be available for an update to move on. */
export function enoughOf(strategy: Strategy, size: number): number {
  const threshold = strategy.kind === 'canary' ? strategy.replicaProgressThreshold : undefined;
  if (!threshold || threshold.value < 0) return size;
  const pods = threshold.type === 'Percent' ? Math.ceil((size * threshold.value) / 100) : threshold.value;
  return Math.min(size, Math.max(1, pods));
}

/** The length of a timed pause in milliseconds; Infinity for an open one; undefined if unreadable. */
export function pauseLength({ duration }: NonNullable<CanaryStep['pause']>): number | undefined {
  if (duration === undefined) return Infinity;
  const length = /^[-+]?\d+$/.test(String(duration))
    ? Number(duration) * SECOND
    : parseDuration(String(duration));
  return length !== undefined && length >= 0 ? length : undefined;
}

export const progressDeadlineMs = (spec: RolloutSpec): number =>
  (spec.progressDeadlineSeconds ?? DEFAULTS.progressDeadlineSeconds) * SECOND;

export const hashesOfSteps = memoize((canary: CanaryStrategy) => stepHashes(canary.steps));

/** Blue-green has no step hash, so a change of strategy shows here too. */
export function stepsChanged({ strategy }: RolloutSpec, status: RolloutStatus): boolean {
  if (!strategy?.canary) return isOfCanary(status);
  const { current, older } = hashesOfSteps(strategy.canary);
  return ![current, ...older].includes(status.currentStepHash ?? '');
}
