import type { RolloutCondition, RolloutStatus } from './schema/rollout-status.js';

/**
 * Facts that must outlive a restart, and that Argo Rollouts' status has no field for. Its CRDs would prune
 * a field of our own, so they are kept in the messages of conditions, where people can read them too.
 * These texts are a stored format: later versions must go on reading them.
 */

export type ConditionType =
  'Available' | 'Progressing' | 'Healthy' | 'Completed' | 'Paused' | 'InvalidSpec' | 'ReplicaFailure';

export const findCondition = (
  { conditions }: RolloutStatus,
  type: ConditionType,
): RolloutCondition | undefined => conditions?.find(condition => condition.type === type);

/** The Healthy condition is absent until it is first true. */
export const hasBeenHealthy = (status: RolloutStatus): boolean =>
  findCondition(status, 'Healthy') !== undefined;

const INCONCLUSIVE = ' on an inconclusive result';

/** What a pause is for, which a promote erases from `pauseConditions`. */
export function pausedNote({ pauseConditions = [], currentStepIndex }: RolloutStatus): string {
  const cause = pauseConditions.some(({ reason }) => reason.startsWith('Inconclusive')) ? INCONCLUSIVE : '';
  const place =
    pauseConditions.length > 0 && currentStepIndex !== undefined ? ` at step index ${currentStepIndex}` : '';
  return `Rollout is paused${cause}${place}`;
}

export const isPausedOnInconclusive = (status: RolloutStatus): boolean =>
  findCondition(status, 'Paused')?.message.includes(INCONCLUSIVE) ?? false;

export function pausedAtStep(status: RolloutStatus): number | undefined {
  const [, index] = /at step index (\d+)$/.exec(findCondition(status, 'Paused')?.message ?? '') ?? [];
  return index === undefined ? undefined : Number(index);
}

/** The highest counts that the update has reached in its present step. */
export interface Peak {
  readonly size: number;
  readonly available: number;
  /** Stable's available pods, while the step is waiting for them. */
  readonly stable: number;
}

export const NO_PEAK: Peak = { size: 0, available: 0, stable: 0 };

export const peakNote = ({ size, available, stable }: Peak): string =>
  `Furthest progress: ${size} new pods requested, ${available} available; ${stable} stable pods back`;

export function peakOf(status: RolloutStatus): Peak | undefined {
  const note = /^Furthest progress: (\d+) new pods requested, (\d+) available; (\d+) stable pods back$/.exec(
    findCondition(status, 'Completed')?.message ?? '',
  );
  return note ? { size: Number(note[1]), available: Number(note[2]), stable: Number(note[3]) } : undefined;
}

const WAITING = 'Rollout is waiting for ';

export const waitingNote = (what: string): string => `${WAITING}${what}`;

/** Whether the Progressing condition's `lastUpdateTime` is the time of the last progress, and not of a wait's start. */
export const isClockRunning = ({ reason, message }: RolloutCondition): boolean =>
  !['RolloutPaused', 'RolloutAborted', 'NewReplicaSetAvailable', 'ReplicaSetCreateError'].includes(reason) &&
  !message.startsWith(WAITING);

export const hasTimedOut = (status: RolloutStatus): boolean =>
  findCondition(status, 'Progressing')?.reason === 'ProgressDeadlineExceeded';

export const BELOW_MINIMUM = 'Rollout does not have minimum availability';
export const LONG_UNAVAILABLE =
  'Rollout has been below its minimum availability for longer than its progress deadline';

/** A finished Rollout that has lacked pods for `progressDeadlineSeconds`, and still does. */
export const isLongUnavailable = (status: RolloutStatus): boolean =>
  findCondition(status, 'Progressing')?.message === LONG_UNAVAILABLE;
