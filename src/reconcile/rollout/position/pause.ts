import type { PauseCondition, RolloutStatus } from '../../../api/schema/rollout-status.js';
import { parseTime, timestamp } from '../../../api/time.js';
import type { World } from '../world/world.js';

export type PauseReason =
  'CanaryPauseStep' | 'BlueGreenPause' | 'InconclusiveAnalysisRun' | 'InconclusiveExperiment';

export const NO_PAUSE: RolloutStatus = { pauseConditions: undefined, controllerPause: undefined };

export const pauseFor = ({ now }: World, reason: PauseReason): RolloutStatus => ({
  pauseConditions: [{ reason, startTime: timestamp(now) }],
  controllerPause: true,
});

export const pauseOf = ({ status }: World, reason: PauseReason): PauseCondition | undefined =>
  status.pauseConditions?.find(pause => pause.reason === reason);

/** A promote clears the conditions and leaves the flag. */
export const wasPromoted = ({ status }: World): boolean =>
  status.controllerPause === true && !status.pauseConditions?.length;

export const endOfPause = ({ startTime }: PauseCondition, lengthMs: number): number =>
  (parseTime(startTime) ?? 0) + lengthMs;
