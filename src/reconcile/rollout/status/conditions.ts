import { isNote } from '../../../api/command-notes.js';
import type { HookEntry } from '../../../api/hooks.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { revisionOf } from '../../../api/kinds/revision.js';
import {
  findCondition,
  hasBeenHealthy,
  isOfCanary,
  isSettled,
  type ConditionType,
} from '../../../api/rollout-facts.js';
import type { RolloutCondition, RolloutStatus } from '../../../api/schema/rollout-status.js';
import {
  abortText,
  OUTAGE_TEXTS,
  pauseText,
  peakText,
  waitingText,
  type Peak,
} from '../../../api/stored-texts.js';
import { timestamp } from '../../../api/time.js';
import {
  availabilityText,
  hasProgressed,
  isFinished,
  presentCounts,
  timeoutMessage,
} from '../course/deadline.js';
import { plannedWait } from '../course/planned-waits.js';
import { emptyBackend } from '../pods/selected.js';
import { verificationGap } from '../traffic/verifying.js';
import { bypassOf } from '../world/bypass.js';
import { beginsAttempt, type Decision } from '../world/language.js';
import { revisionKind, type World } from '../world/world.js';
import { groupCondition } from './group.js';
import { hooksCondition } from './hooks.js';
import { pluginUnavailable } from './plugins.js';

const MAX_PROBLEMS_SHOWN = 3;
const MAX_MESSAGE_LENGTH = 2000;
const NO_PEAK: Peak = { size: 0, available: 0, stable: 0 };

/** A statement of undefined removes the condition. */
export function conditionsOf(w: World, draft: Draft): RolloutCondition[] {
  const started = draft.status.currentPodHash !== undefined;
  const statements: Record<ConditionType, Statement | 'keep' | undefined> = {
    InvalidSpec: invalidSpec(w, draft),
    Progressing: started || w.refusedTemplate ? progressing(w, draft) : undefined,
    Available: started ? available(w, draft) : 'keep',
    Completed: started ? completed(w, draft) : 'keep',
    Healthy: started ? healthy(w, draft) : 'keep',
    Paused: started ? paused(w, draft) : 'keep',
    Group: groupCondition(w, draft.status, draft.decision),
    Hooks: hooksCondition(draft.hooks),
    StepsBypassed: stepsBypassed(w, draft),
    ReplicaFailure: replicaFailure(w),
    TargetGroupsVerified: targetGroupsVerified(w),
    StepPluginUnavailable: pluginUnavailable(w, draft.status, draft.decision),
  };
  const notes = w.status.conditions?.filter(isNote) ?? [];
  const stored = w.status.conditions?.filter(condition => !isNote(condition)) ?? [];
  // The stored order is kept, and so is any condition that another program has added.
  const types = new Set([...stored.map(({ type }) => type), ...Object.keys(statements)]);
  const stated = [...types]
    .map(type => {
      const before = stored.find(condition => condition.type === type);
      const statement = Object.hasOwn(statements, type) ? statements[type as ConditionType] : 'keep';
      return statement === 'keep' ? before : statement && stamp(type, statement, before, w.now);
    })
    .filter(condition => condition !== undefined);
  return [...notes, ...stated];
}

const state = (holds: boolean | undefined, reason: string, message: string): Statement => ({
  status: holds === undefined ? 'Unknown' : holds ? 'True' : 'False',
  reason,
  message,
});

function invalidSpec(w: World, { decision }: Draft): Statement | 'keep' | undefined {
  // While the new ReplicaSet cannot be made for a passing reason, the old verdict stands.
  if (w.problems.length === 0 && w.blindSpot) return 'keep';
  if (w.isValid) return w.specChanged && !beginsAttempt(decision) ? 'keep' : undefined;
  const shown = w.problems.slice(0, MAX_PROBLEMS_SHOWN).map(({ field, message }) => `${field}: ${message}`);
  const hidden = w.problems.length - shown.length;
  const causes = `${shown.join('; ').slice(0, MAX_MESSAGE_LENGTH)}${hidden > 0 ? `; and ${hidden} more` : ''}`;
  return state(true, 'InvalidSpec', `The Rollout "${w.rollout.metadata.name}" is invalid: ${causes}`);
}

function available(w: World, { status }: Draft): Statement {
  const empty = emptyBackend(w);
  if (empty) return state(false, 'AvailableReason', empty);
  const isServed = w.replicas === 0 || isOfCanary(status) || status.blueGreen?.activeSelector !== undefined;
  const holds = isServed && (status.availableReplicas ?? 0) >= w.replicas;
  return state(holds, 'AvailableReason', holds ? 'Rollout has minimum availability' : OUTAGE_TEXTS.recent);
}

function completed(w: World, { status, decision, complete, current }: Draft): Statement {
  const saying = (message: string) => state(isSettled(status), 'RolloutCompleted', message);
  if (complete || status.abortedAt || isFinished(status, current)) return saying('RolloutCompleted');

  // The counts of a new step are not known yet; zero makes its first pass record them. At 0 replicas
  // the peak is kept, as it tells whether the revision's pods ever came up.
  const isWaiting = isPaused(w, status) || (plannedWait(w, status) !== undefined && w.replicas > 0);
  if (isWaiting || hasNewGoal(w, status, decision)) return saying(peakText(NO_PEAK));
  const [present, peak] = [presentCounts(w), w.stored.peak ?? NO_PEAK];
  const highest = (count: keyof typeof peak) => Math.max(present[count], peak[count]);
  return saying(
    peakText({ size: highest('size'), available: highest('available'), stable: highest('stable') }),
  );
}

function healthy(w: World, { status, complete }: Draft): Statement | undefined {
  const holds = complete && !isPaused(w, status);
  if (!holds && !hasBeenHealthy(w.status)) return undefined;
  return state(holds, 'RolloutHealthy', holds ? 'Rollout is healthy' : 'Rollout is not healthy');
}

function paused(w: World, { status, decision }: Draft): Statement | undefined {
  const before = findCondition(w.status, 'Paused');
  if (!isPaused(w, status) && !before) return undefined;
  // The step stays on record until its pause has been dealt with, whoever moves the index meanwhile.
  const isSamePause = status.controllerPause && !decision?.status.pauseConditions && w.stored.pause;
  const message = isSamePause && before ? before.message : pauseText(status);
  return state(isPaused(w, status), 'RolloutPaused', message);
}

function stepsBypassed(w: World, { status }: Draft): Statement | undefined {
  const bypass = bypassOf(w, status);
  return bypass ? state(true, 'StepsBypassed', bypass) : undefined;
}

function replicaFailure(w: World): Statement | undefined {
  const failure = w.current?.failure ?? w.revisions.find(set => set.failure)?.failure;
  return failure && { status: 'True', ...failure };
}

/** It is there only while something waits for AWS. */
function targetGroupsVerified(w: World): Statement | undefined {
  const gap = verificationGap(w);
  return gap && state(false, gap.reason, gap.message);
}

/** The Progressing condition, whose `lastUpdateTime` is the progress deadline's clock. The first case that fits wins. */
function progressing(w: World, { status, decision, complete, current }: Draft): Statement | 'keep' {
  const before = findCondition(w.status, 'Progressing');
  const name = current?.metadata.name ?? '';
  const isProgressing = `${revisionKind(w)} "${name}" is progressing.`;
  const moving = (reason: string, message: string) => ({ ...state(true, reason, message), renew: true });

  if (status.abortedAt) {
    if (before?.reason === 'RolloutAborted' && w.status.abortedAt) return 'keep';
    const message = abortText(current?.revision ?? revisionOf(w.rollout.metadata), decision?.abortCause);
    return state(false, 'RolloutAborted', message);
  }
  if (w.refusedTemplate) {
    const message = `Failed to create new replica set: ${w.refusedTemplate.slice(0, MAX_MESSAGE_LENGTH)}`;
    return state(false, 'ReplicaSetCreateError', message);
  }
  if (complete)
    return state(true, 'NewReplicaSetAvailable', `${revisionKind(w)} "${name}" has successfully progressed.`);
  if (isFinished(status, current))
    return state(true, 'ReplicaSetNotAvailable', availabilityText(w, status.availableReplicas ?? 0));
  if (isPaused(w, status)) return state(undefined, 'RolloutPaused', 'Rollout is paused');
  if (decision?.move === 'time-out') return state(false, 'ProgressDeadlineExceeded', timeoutMessage(w));

  const waitingFor = plannedWait(w, status);
  if (waitingFor) return state(true, 'ReplicaSetUpdated', waitingText(waitingFor));
  if (decision?.move === 'start') {
    if (w.stateful) return moving('ReplicaSetUpdated', isProgressing);
    return current?.revision === current?.firstRevision
      ? moving('NewReplicaSetCreated', `Created new replica set "${name}"`)
      : moving('FoundNewReplicaSet', `Found new replica set "${name}"`);
  }
  if (before?.reason === 'RolloutAborted')
    return state(undefined, 'RolloutRetry', 'Retrying Rollout after abort');
  if (before?.reason === 'RolloutPaused') return state(undefined, 'RolloutResumed', 'Rollout is resumed');

  const advanced = !w.stored.isClockRunning || hasNewGoal(w, status, decision) || hasProgressed(w);
  return advanced ? moving('ReplicaSetUpdated', isProgressing) : 'keep';
}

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
  /** The ReplicaSet that this status names as current. */
  readonly current?: Revision;
  readonly hooks: readonly HookEntry[];
  /** Every pod, Service and route is as a finished update leaves it. */
  readonly complete: boolean;
}

const isPaused = (w: World, status: RolloutStatus) =>
  w.spec.paused === true || Boolean(status.pauseConditions?.length);

/** The update begins an attempt or a step, with counts of its own to reach. */
const hasNewGoal = (w: World, status: RolloutStatus, decision?: Decision): boolean =>
  beginsAttempt(decision) ||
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
