import type { RolloutCondition, RolloutStatus } from '../../../api/schema/rollout-status.js';
import { timestamp } from '../../../api/time.js';
import type { Decision } from '../language.js';
import type { World } from '../world.js';

/** What the conditions are worked out from, and the form in which each is stated. */

/** A condition without its times. */
export interface Statement {
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message: string;
  /** Moves `lastUpdateTime` even if nothing else changes, which restarts the progress deadline. */
  readonly renew?: boolean;
}

/** The status that is about to be written, and how it came about. */
export interface Draft {
  readonly status: RolloutStatus;
  readonly decision?: Decision;
  /** Every pod, Service and route is as a finished update leaves it. */
  readonly complete: boolean;
}

export const MAX_MESSAGE_LENGTH = 2000;

export const isPaused = (w: World, status: RolloutStatus) =>
  w.spec.paused === true || Boolean(status.pauseConditions?.length);

/** The update enters a stretch with counts of its own to reach. */
export const beginsStretch = (w: World, status: RolloutStatus, decision?: Decision): boolean =>
  decision?.starts !== undefined ||
  status.currentStepIndex !== w.status.currentStepIndex ||
  status.blueGreen?.scaleUpPreviewCheckPoint !== w.status.blueGreen?.scaleUpPreviewCheckPoint;

/** A condition that says the same as before keeps its times. */
export function stamp(
  type: string,
  { status, reason, message, renew }: Statement,
  before: RolloutCondition | undefined,
  now: number,
): RolloutCondition {
  const hasSameStatus = before?.status === status;
  if (hasSameStatus && before.reason === reason && before.message === message && !renew) return before;
  const lastUpdateTime = timestamp(now);
  const lastTransitionTime = hasSameStatus ? before.lastTransitionTime : lastUpdateTime;
  return { type, status, reason, message, lastTransitionTime, lastUpdateTime };
}
