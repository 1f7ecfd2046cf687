import { revisionOf } from '../../../api/kinds/replica-set.js';
import { availabilityNote } from '../availability.js';
import { timeoutMessage } from '../deadline.js';
import { hasProgressed, isWaitingOnPurpose } from '../progress.js';
import { isFinished } from '../promotion.js';
import type { World } from '../world.js';
import { beginsStretch, isPaused, MAX_MESSAGE_LENGTH, type Draft, type Statement } from './draft.js';
import { findCondition, isClockRunning, waitingNote } from './notes.js';

/** The Progressing condition, whose `lastUpdateTime` is the progress deadline's clock. The first case that fits wins. */
export function progressing(w: World, { status, decision, complete }: Draft): Statement | 'keep' {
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
  const advanced = clockWasStopped || beginsStretch(w, status, decision) || hasProgressed(w);
  return advanced ? moving('ReplicaSetUpdated', `ReplicaSet "${name}" is progressing.`) : 'keep';
}
