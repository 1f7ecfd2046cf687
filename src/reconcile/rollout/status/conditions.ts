import { revisionOf } from '../../../api/kinds/replica-set.js';
import type { RolloutCondition, RolloutStatus } from '../../../api/schema/rollout-status.js';
import { timestamp } from '../../../api/time.js';
import { availabilityNote } from '../availability.js';
import { timeoutMessage } from '../deadline.js';
import type { Decision } from '../language.js';
import { hasProgressed, isWaitingOnPurpose, presentCounts } from '../progress.js';
import { isFinished } from '../promotion.js';
import type { World } from '../world.js';
import {
  BELOW_MINIMUM,
  findCondition,
  hasBeenHealthy,
  isClockRunning,
  NO_PEAK,
  pausedNote,
  peakNote,
  peakOf,
  waitingNote,
  type ConditionType,
} from './notes.js';

interface Statement {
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

const MAX_PROBLEMS_SHOWN = 3;
const MAX_MESSAGE_LENGTH = 2000;

export function conditionsOf(w: World, draft: Draft): RolloutCondition[] {
  const started = draft.status.currentPodHash !== undefined;
  const statements: Partial<Record<ConditionType, Statement | 'keep'>> = {
    InvalidSpec: invalidSpec(w, draft),
    Progressing: started || w.refusedTemplate ? progressing(w, draft) : undefined,
    ...(started && {
      Available: available(w, draft),
      Completed: completed(w, draft),
      Healthy: healthy(w, draft),
      Paused: paused(w, draft),
    }),
    ReplicaFailure: replicaFailure(w),
  };
  const stored = w.status.conditions ?? [];
  // The stored order is kept, and so is any condition that another program has added.
  const types = new Set([...stored.map(({ type }) => type), ...Object.keys(statements)]);
  return [...types].flatMap(type => {
    const before = stored.find(condition => condition.type === type);
    const statement = type in statements ? statements[type as ConditionType] : 'keep';
    if (statement === 'keep') return before ?? [];
    return statement ? stamp(type, statement, before, timestamp(w.now)) : [];
  });
}

export function stamp(
  type: string,
  { renew, ...said }: Statement,
  before: RolloutCondition | undefined,
  now: string,
): RolloutCondition {
  const sameStatus = before?.status === said.status;
  if (before && sameStatus && before.reason === said.reason && before.message === said.message && !renew)
    return before;
  return {
    type,
    ...said,
    lastTransitionTime: before && sameStatus ? before.lastTransitionTime : now,
    lastUpdateTime: now,
  };
}

const is = (holds: boolean) => (holds ? 'True' : 'False');

const isPaused = (w: World, status: RolloutStatus) =>
  w.spec.paused === true || Boolean(status.pauseConditions?.length);

function invalidSpec(w: World, { decision }: Draft): Statement | 'keep' | undefined {
  // While the new ReplicaSet cannot be made for a passing reason, the old verdict stands.
  if (w.problems.length === 0) return w.specChanged && !decision?.starts ? 'keep' : undefined;
  const shown = w.problems.slice(0, MAX_PROBLEMS_SHOWN).map(({ field, message }) => `${field}: ${message}`);
  const hidden = w.problems.length - shown.length;
  const causes = `${shown.join('; ').slice(0, MAX_MESSAGE_LENGTH)}${hidden > 0 ? `; and ${hidden} more` : ''}`;
  return {
    status: 'True',
    reason: 'InvalidSpec',
    message: `The Rollout "${w.rollout.metadata.name}" is invalid: ${causes}`,
  };
}

function progressing(w: World, { status, decision, complete }: Draft): Statement | 'keep' {
  const before = findCondition(w.status, 'Progressing');
  const current = w.replicaSets.find(set => set.hash === status.currentPodHash);
  const name = current?.metadata.name ?? '';
  const moving = (reason: string, message: string): Statement => ({
    status: 'True',
    reason,
    message,
    renew: true,
  });

  if (status.abortedAt) {
    if (before?.reason === 'RolloutAborted' && w.status.abortedAt) return 'keep';
    const aborted = `Rollout aborted update to revision ${current?.revision ?? revisionOf(w.rollout.metadata)}`;
    return {
      status: 'False',
      reason: 'RolloutAborted',
      message: [aborted, decision?.abortCause].filter(Boolean).join(': '),
    };
  }
  if (w.refusedTemplate) {
    const message = `Failed to create new replica set: ${w.refusedTemplate.slice(0, MAX_MESSAGE_LENGTH)}`;
    return { status: 'False', reason: 'ReplicaSetCreateError', message };
  }
  if (complete)
    return {
      status: 'True',
      reason: 'NewReplicaSetAvailable',
      message: `ReplicaSet "${name}" has successfully progressed.`,
    };
  if (isFinished(status, current))
    return {
      status: 'True',
      reason: 'ReplicaSetNotAvailable',
      message: availabilityNote(w, status.availableReplicas ?? 0),
    };
  if (isPaused(w, status))
    return { status: 'Unknown', reason: 'RolloutPaused', message: 'Rollout is paused' };
  if (decision?.timedOut)
    return { status: 'False', reason: 'ProgressDeadlineExceeded', message: timeoutMessage(w) };

  const waitingFor = isWaitingOnPurpose(w, status);
  if (waitingFor) return { status: 'True', reason: 'ReplicaSetUpdated', message: waitingNote(waitingFor) };
  if (decision?.starts === 'revision') {
    return current?.revision === current?.firstRevision
      ? moving('NewReplicaSetCreated', `Created new replica set "${name}"`)
      : moving('FoundNewReplicaSet', `Found new replica set "${name}"`);
  }
  if (before?.reason === 'RolloutAborted')
    return { status: 'Unknown', reason: 'RolloutRetry', message: 'Retrying Rollout after abort' };
  if (before?.reason === 'RolloutPaused')
    return { status: 'Unknown', reason: 'RolloutResumed', message: 'Rollout is resumed' };

  const clockWasStopped = !before || !isClockRunning(before);
  const advanced = clockWasStopped || beginsStage(w, status, decision) || hasProgressed(w);
  return advanced ? moving('ReplicaSetUpdated', `ReplicaSet "${name}" is progressing.`) : 'keep';
}

/** The update enters a stretch with counts of its own to reach. */
const beginsStage = (w: World, status: RolloutStatus, decision?: Decision): boolean =>
  decision?.starts !== undefined ||
  status.currentStepIndex !== w.status.currentStepIndex ||
  status.blueGreen?.scaleUpPreviewCheckPoint !== w.status.blueGreen?.scaleUpPreviewCheckPoint;

function available(w: World, { status }: Draft): Statement {
  const isServed =
    w.replicas === 0 ||
    status.currentStepHash !== undefined ||
    status.blueGreen?.activeSelector !== undefined;
  const holds = isServed && (status.availableReplicas ?? 0) >= w.replicas;
  return {
    status: is(holds),
    reason: 'AvailableReason',
    message: holds ? 'Rollout has minimum availability' : BELOW_MINIMUM,
  };
}

function completed(w: World, { status, decision, complete }: Draft): Statement {
  const current = w.replicaSets.find(set => set.hash === status.currentPodHash);
  const statement = {
    status: is(status.stableRS === status.currentPodHash),
    reason: 'RolloutCompleted',
  } as const;
  if (complete || status.abortedAt || isFinished(status, current))
    return { ...statement, message: 'RolloutCompleted' };

  // The counts of a new stretch are not known yet; zero makes its first pass record them. At 0 replicas
  // the peak is kept, as it tells whether the revision's pods ever came up.
  const isWaiting = isPaused(w, status) || (isWaitingOnPurpose(w, status) !== undefined && w.replicas > 0);
  if (isWaiting || beginsStage(w, status, decision)) return { ...statement, message: peakNote(NO_PEAK) };
  const [present, peak] = [presentCounts(w), peakOf(w.status) ?? NO_PEAK];
  const highest = (count: keyof typeof peak) => Math.max(present[count], peak[count]);
  return {
    ...statement,
    message: peakNote({ size: highest('size'), available: highest('available'), stable: highest('stable') }),
  };
}

function healthy(w: World, { status, complete }: Draft): Statement | undefined {
  const holds = complete && !isPaused(w, status);
  if (!holds && !hasBeenHealthy(w.status)) return undefined;
  return {
    status: is(holds),
    reason: 'RolloutHealthy',
    message: holds ? 'Rollout is healthy' : 'Rollout is not healthy',
  };
}

function paused(w: World, { status, decision }: Draft): Statement | undefined {
  const before = findCondition(w.status, 'Paused');
  if (!isPaused(w, status) && !before) return undefined;
  // The step stays on record until its pause has been dealt with, whoever moves the index meanwhile.
  const isSamePause =
    status.controllerPause && !decision?.status.pauseConditions && before?.message !== pausedNote({});
  const message = isSamePause && before ? before.message : pausedNote(status);
  return { status: is(isPaused(w, status)), reason: 'RolloutPaused', message };
}

function replicaFailure(w: World): Statement | undefined {
  const failure = w.current?.failure ?? w.replicaSets.find(set => set.failure)?.failure;
  return failure && { status: 'True', ...failure };
}
