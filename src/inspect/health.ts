/** What the status of a Rollout or an Experiment means to someone who is looking at it. */
import type { Experiment } from '../api/kinds/experiment.js';
import type { ReplicaSet } from '../api/kinds/replica-set.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { WORKLOAD_GENERATION } from '../api/names.js';
import { findCondition, hasSeenSpec, isSettled, showsAbort } from '../api/rollout-facts.js';
import { parseDuration, parseTime } from '../api/time.js';
import { isCompleted } from '../reconcile/analysis/phase.js';
import { maxWeightOf } from '../routers/common/router.js';

export interface Health {
  readonly phase: string;
  readonly message?: string;
}

/** The stored phase counts only once the controller has seen the latest spec, workload and promote. */
export function healthOf(rollout: Rollout, workloadGeneration = 0): Health {
  const { metadata, spec, status = {} } = rollout;
  const waiting = (what: string) => ({ phase: 'Progressing', message: `waiting for ${what}` });
  const workload = Math.max(workloadGeneration, Number(metadata.annotations[WORKLOAD_GENERATION] ?? 0));
  if (!status.phase || !hasSeenSpec(rollout)) return waiting('rollout spec update to be observed');
  if (status.controllerPause && !status.pauseConditions?.length) return waiting('rollout to unpause');
  if (spec.workloadRef && Number(status.workloadObservedGeneration) < workload)
    return waiting('rollout spec update to be observed for the reference workload');
  // A retry or an abort changes no generation, so the phase lags it. An invalid spec is Degraded either way.
  if (!status.abort && showsAbort(status) && !findCondition(status, 'InvalidSpec'))
    return waiting('the retry to be observed');
  return { phase: status.phase, message: status.message };
}

export function strategyOf({ spec: { strategy } }: Rollout): string {
  if (strategy?.canary) return 'Canary';
  return strategy?.blueGreen ? 'BlueGreen' : 'unknown';
}

export function stepOf({ spec, status }: Rollout): string | undefined {
  const steps = spec.strategy?.canary?.steps?.length;
  return steps && status?.currentStepIndex !== undefined ? `${status.currentStepIndex}/${steps}` : undefined;
}

/** The weight that the current step asks for. */
export function setWeightOf({ spec, status = {} }: Rollout): number | undefined {
  const { canary } = spec.strategy ?? {};
  if (!canary) return undefined;
  if (status.abort) return 0;
  const { steps = [] } = canary;
  const index = status.currentStepIndex ?? 0;
  if (index >= steps.length) return maxWeightOf(canary);
  return steps.slice(0, index + 1).findLast(step => step.setWeight !== undefined)?.setWeight ?? 0;
}

/** The router's weight, or else the canary's share of the available pods. */
export function actualWeightOf(
  { spec, status = {} }: Rollout,
  ownReplicaSets: readonly ReplicaSet[],
): number {
  const { canary = {} } = spec.strategy ?? {};
  if (isSettled(status)) return status.stableRS ? maxWeightOf(canary) : 0;
  if (canary.trafficRouting) return status.canary?.weights?.canary.weight ?? 0;
  const canaries = ownReplicaSets.find(set => set.hash === status.currentPodHash)?.available ?? 0;
  return Math.floor((100 * canaries) / Math.max(1, canaries, status.availableReplicas ?? 0));
}

export const experimentHealthOf = ({ status }: Experiment): Health => ({
  phase: status?.phase || 'Pending',
  message: status?.message,
});

/** The milliseconds that it has left, while its clock runs. */
export function remainingOf({ spec, status }: Experiment, now: number): number | undefined {
  const remaining =
    (parseTime(status?.availableAt) ?? NaN) + (parseDuration(spec.duration ?? '') ?? NaN) - now;
  return remaining > 0 && !isCompleted(status?.phase) ? remaining : undefined;
}
