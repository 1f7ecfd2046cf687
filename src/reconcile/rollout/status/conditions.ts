import type { RolloutCondition } from '../../../api/schema/rollout-status.js';
import { isWaitingOnPurpose, presentCounts } from '../progress.js';
import { isFinished } from '../promotion.js';
import type { World } from '../world.js';
import { beginsStretch, isPaused, MAX_MESSAGE_LENGTH, stamp, type Draft, type Statement } from './draft.js';
import {
  BELOW_MINIMUM,
  findCondition,
  hasBeenHealthy,
  NO_PEAK,
  pausedNote,
  peakNote,
  peakOf,
  type ConditionType,
} from './notes.js';
import { progressing } from './progressing.js';

const MAX_PROBLEMS_SHOWN = 3;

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
    ReplicaFailure: replicaFailure(w),
  };
  const stored = w.status.conditions ?? [];
  // The stored order is kept, and so is any condition that another program has added.
  const types = new Set([...stored.map(({ type }) => type), ...Object.keys(statements)]);
  return [...types]
    .map(type => {
      const before = stored.find(condition => condition.type === type);
      const statement = Object.hasOwn(statements, type) ? statements[type as ConditionType] : 'keep';
      return statement === 'keep' ? before : statement && stamp(type, statement, before, w.now);
    })
    .filter(condition => condition !== undefined);
}

const is = (holds: boolean) => (holds ? 'True' : 'False');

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
  if (isWaiting || beginsStretch(w, status, decision)) return { ...statement, message: peakNote(NO_PEAK) };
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
