/** What a Rollout's status says in its fields. What it says in words is in `stored-texts.ts`. */
import type { PauseCondition, RolloutCondition, RolloutStatus } from './schema/rollout-status.js';
import type { RolloutSpec } from './schema/rollout.js';

export type ConditionType =
  | 'Available'
  | 'Progressing'
  | 'Healthy'
  | 'Completed'
  | 'Paused'
  | 'InvalidSpec'
  | 'Group'
  | 'Hooks'
  | 'ReplicaFailure'
  | 'StepPluginUnavailable'
  | 'StepsBypassed'
  | 'TargetGroupsVerified';

export const findCondition = (
  { conditions }: RolloutStatus,
  type: ConditionType,
): RolloutCondition | undefined => conditions?.find(condition => condition.type === type);

/** The Healthy condition is absent until it is first true. */
export const hasBeenHealthy = (status: RolloutStatus): boolean =>
  findCondition(status, 'Healthy') !== undefined;

export const hasTimedOut = (status: RolloutStatus): boolean =>
  findCondition(status, 'Progressing')?.reason === 'ProgressDeadlineExceeded';

/** The controller has recorded an abort, and has not yet recorded a retry. */
export const showsAbort = (status: RolloutStatus): boolean =>
  findCondition(status, 'Progressing')?.reason === 'RolloutAborted';

/** No update is open: the current revision is the stable one, or there is neither yet. */
export const isSettled = ({ stableRS, currentPodHash }: RolloutStatus): boolean =>
  stableRS === currentPodHash;

/** The step that an update is at, from 1. An abort leaves it there until that is recorded. */
export function stepNumberOf({
  spec,
  status = {},
}: {
  spec: RolloutSpec;
  status?: RolloutStatus;
}): number | undefined {
  const index = status.currentStepIndex ?? Infinity;
  const isAtStep = index < (spec.strategy?.canary?.steps?.length ?? 0) && !status.abortedAt;
  return isAtStep && !isSettled(status) ? index + 1 : undefined;
}

/** Only a canary has a hash of its steps, even if it has none. */
export const isOfCanary = ({ currentStepHash }: RolloutStatus): boolean => currentStepHash !== undefined;

export const isInconclusive = ({ pauseConditions = [] }: RolloutStatus): boolean =>
  pauseConditions.some(({ reason }) =>
    ['InconclusiveAnalysisRun', 'InconclusiveExperiment'].includes(reason),
  );

/** The pause that only a promote ends, if the controller has begun one. */
export function manualPauseOf({ strategy }: RolloutSpec, status: RolloutStatus): PauseCondition | undefined {
  const { canary, blueGreen } = strategy ?? {};
  const isTimed = (reason: string) =>
    (reason === 'CanaryPauseStep' &&
      canary?.steps?.[status.currentStepIndex ?? 0]?.pause?.duration !== undefined) ||
    (reason === 'BlueGreenPause' && blueGreen?.autoPromotionEnabled !== false);
  return status.pauseConditions?.find(({ reason }) => !isTimed(reason));
}

/** Status describes this generation of the spec. It holds the number as a string or as an integer. */
export const hasSeenSpec = (rollout: { metadata: { generation: number }; status?: RolloutStatus }): boolean =>
  String(rollout.status?.observedGeneration) === String(rollout.metadata.generation);

/** Status describes that generation of the spec, or a later one. */
export const hasSeenGeneration = ({ observedGeneration }: RolloutStatus, generation: number): boolean =>
  Number(observedGeneration) >= generation;
