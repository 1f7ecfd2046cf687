/** What the status of a Rollout or an Experiment means to someone who is looking at it. */
import type { Experiment } from '../api/kinds/experiment.js';
import type { Revision } from '../api/kinds/revision.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { namesStatefulSet, sizeOf } from '../api/kinds/stateful-set.js';
import { WORKLOAD_GENERATION } from '../api/names.js';
import {
  findCondition,
  hasSeenSpec,
  hasTimedOut,
  isInconclusive,
  isSettled,
  manualPauseOf,
  showsAbort,
} from '../api/rollout-facts.js';
import type { RolloutStatus } from '../api/schema/rollout-status.js';
import { readEmptyBackend, readStored, withoutShortfall } from '../api/stored-texts.js';
import { parseDuration, parseTime } from '../api/time.js';
import { isCompleted } from '../reconcile/analysis/phase.js';
import { pluginNote } from '../reconcile/rollout/status/plugins.js';
import {
  budgetOf,
  minimumAvailable,
  ONE_AT_A_TIME,
  strategyInForce,
} from '../reconcile/rollout/world/strategy.js';
import { maxWeightOf } from '../routers/common/router.js';
import { closedGateOf, gatesOf, type Gate } from './gates.js';
import { hasFailedFirstDeploy } from './hooks.js';

export interface Health {
  readonly phase: string;
  readonly message?: string;
}

/** What the controller has yet to see, if status describes an earlier spec or workload. */
export function unseenEdit(rollout: Rollout, workloadGeneration = 0): string | undefined {
  const { metadata, spec, status = {} } = rollout;
  const workload = Math.max(workloadGeneration, Number(metadata.annotations[WORKLOAD_GENERATION] ?? 0));
  if (!status.phase || !hasSeenSpec(rollout)) return 'rollout spec update to be observed';
  return spec.workloadRef && Number(status.workloadObservedGeneration) < workload
    ? 'rollout spec update to be observed for the reference workload'
    : undefined;
}

/** The stored phase counts only once the controller has seen the latest spec, workload and command. */
export function healthOf(rollout: Rollout, workloadGeneration = 0): Health {
  const { status = {} } = rollout;
  const unseen = unseenEdit(rollout, workloadGeneration);
  if (isAbortDue(status, unseen) && !findCondition(status, 'InvalidSpec'))
    return { phase: 'Degraded', message: ABORT_IS_DUE };
  const awaited = unseen ?? unseenCommand(rollout);
  if (awaited) return { phase: 'Progressing', message: `waiting for ${awaited}` };

  const { phase = '', message } = status;
  const gate = phase === 'Progressing' && closedGateOf(gatesOf(status));
  if (gate) return { phase, message: withGate(message, gate) };
  const isAtPlugin = phase === 'Progressing' && pluginNote(status) !== undefined;
  return { phase, message: isAtPlugin ? withoutShortfall(message ?? '') : message };
}

/** What someone has asked for that no controller has acted on yet. */
export function unseenChange(rollout: Rollout): string | undefined {
  const unseen = unseenEdit(rollout);
  if (isAbortDue(rollout.status ?? {}, unseen)) return 'its abort';
  return unseen ? 'its latest spec' : unseenCommand(rollout) && 'the last command';
}

/** Between updates the controller drops an abort, unless it is meant for a spec that it has yet to see. */
const isAbortDue = (status: RolloutStatus, unseen: string | undefined): boolean =>
  status.abort === true &&
  !status.abortedAt &&
  !showsAbort(status) &&
  (unseen !== undefined || !isSettled(status));

const ABORT_IS_DUE = 'RolloutAborted: someone aborted the update, and no controller has acted on that yet';

/** A command changes no generation, so the phase lags it. */
function unseenCommand({ spec, status = {} }: Rollout): string | undefined {
  const [pause] = status.pauseConditions ?? [];
  const { stepIndex = status.currentStepIndex } = readStored(status).pause ?? {};
  const isSkipped =
    status.promoteFull || (pause?.reason === 'CanaryPauseStep' && stepIndex !== status.currentStepIndex);
  const isPauseOver = status.phase === 'Paused' && !spec.paused && (!pause || isSkipped);
  if (status.promoteFull && isBypassed(status)) return 'the full promotion to be observed';
  if (isPauseOver || (status.controllerPause && !pause)) return 'rollout to unpause';
  // An invalid spec is Degraded either way.
  const isRetried = showsAbort(status)
    ? !status.abort || status.promoteFull
    : status.abort === false && hasFailedFirstDeploy(status);
  return isRetried && !findCondition(status, 'InvalidSpec') ? 'the retry to be observed' : undefined;
}

/** The stored message keeps to the words that Argo Rollouts' clients know, which count pods even at a gate. */
function withGate(message: string | undefined, { kind, name }: Gate): string {
  const notes = withoutShortfall(message ?? '');
  const subject = `${kind} ${name}`;
  return notes.startsWith(`${subject}:`)
    ? `waiting for ${notes}`
    : [`waiting for ${subject}`, notes].filter(Boolean).join('; ');
}

/** What ends a pause: a promote, a time, a person's verdict on an inconclusive result, or clearing `spec.paused`. */
export type Pause = 'UntilPromoted' | 'Timed' | 'Inconclusive' | 'SpecPaused';

/** Of a Rollout that is Paused. */
export function pauseOf({ spec, status = {} }: Rollout): Pause {
  if (spec.paused) return 'SpecPaused';
  if (isInconclusive(status)) return 'Inconclusive';
  return manualPauseOf(spec, status) ? 'UntilPromoted' : 'Timed';
}

/** It lacks its minimum of available pods, or its traffic reaches none. Status has the time of this only once it is finished. */
export function isBelowMinimum(rollout: Rollout): boolean {
  const { spec, status = {} } = rollout;
  const replicas = sizeOf(rollout);
  const budget = namesStatefulSet(spec) ? ONE_AT_A_TIME : budgetOf(strategyInForce(spec, status), replicas);
  return (
    (status.availableReplicas ?? 0) < minimumAvailable(replicas, budget) ||
    readEmptyBackend(status) !== undefined
  );
}

/** Kubernetes has made a StatefulSet's new revision its current one, and that is why the Rollout is Degraded. */
export const isBypassed = (status: RolloutStatus): boolean =>
  findCondition(status, 'StepsBypassed') !== undefined && !status.abort && !hasTimedOut(status);

export function strategyOf({ spec: { strategy } }: Rollout): 'Canary' | 'BlueGreen' | 'unknown' {
  if (strategy?.canary) return 'Canary';
  return strategy?.blueGreen ? 'BlueGreen' : 'unknown';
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
  revisions: readonly Pick<Revision, 'hash' | 'available'>[],
): number {
  const { canary = {} } = spec.strategy ?? {};
  if (isSettled(status)) return status.stableRS ? maxWeightOf(canary) : 0;
  if (canary.trafficRouting) return status.canary?.weights?.canary.weight ?? 0;
  const canaries = revisions.find(set => set.hash === status.currentPodHash)?.available ?? 0;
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
