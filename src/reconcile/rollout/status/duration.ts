import { isSettled, manualPauseOf } from '../../../api/rollout-facts.js';
import type { RolloutDuration, RolloutStatus } from '../../../api/schema/rollout-status.js';
import { parseTime, SECOND, timestamp } from '../../../api/time.js';
import { isUp } from '../pods/gap.js';
import { isRollback, isStillOnStandby } from '../position/rollback.js';
import { beginsAttempt, type Decision } from '../world/language.js';
import { isWithinWindow } from '../world/window.js';
import type { World } from '../world/world.js';
import type { Draft } from './conditions.js';

/** `status.duration`: when the latest update began and ended, and how long it waited for people. */
export function durationOf(w: World, { status, decision, current }: Draft): RolloutDuration | undefined {
  const duration = begun(w, status, decision);
  if (!duration || duration.finishedAt) return duration;

  const isPromoted = isSettled(status);
  const completionStatus =
    duration.completionStatus ?? (isPromoted && w.status.promoteFull ? 'FastPromoted' : undefined);
  const finish = (outcome: string) => ({
    ...endManualPause(w, duration),
    finishedAt: timestamp(w.now),
    completionStatus: outcome,
  });
  if (status.abortedAt) return finish('Aborted');
  if (isPromoted && current && isUp(w, current)) return finish(completionStatus ?? 'Promoted');

  if (!waitsForPerson(w, status)) return { ...endManualPause(w, duration), completionStatus };
  return {
    ...duration,
    completionStatus,
    manualPauseStartedAt: duration.manualPauseStartedAt ?? timestamp(w.now),
  };
}

function begun(w: World, status: RolloutStatus, decision?: Decision): RolloutDuration | undefined {
  const { desired, status: stored } = w;
  const isIdle = isSettled(status) || status.abortedAt !== undefined;
  if (!beginsAttempt(decision) || (decision?.move === 'restart-steps' && isIdle)) return stored.duration;
  const fresh = { rolloutStartedAt: timestamp(w.now) };
  if (decision?.move !== 'start' || !desired || !isRollback(w, desired)) return fresh;

  // A rollback belongs to the update that it interrupts.
  const interrupted = stored.duration?.finishedAt ? undefined : stored.duration;
  const isFast = desired === w.stable || isWithinWindow(w, desired) || isStillOnStandby(w, desired);
  return { ...(interrupted ?? fresh), completionStatus: isFast ? 'FastRolledBack' : 'RolledBack' };
}

const waitsForPerson = ({ spec }: World, status: RolloutStatus): boolean =>
  spec.paused === true || manualPauseOf(spec, status) !== undefined;

function endManualPause({ now }: World, open: RolloutDuration): RolloutDuration {
  const { manualPauseStartedAt, ...duration } = open;
  const since = parseTime(manualPauseStartedAt);
  if (since === undefined) return duration;
  const { totalManualPauseDurationSeconds: earlier = 0 } = duration;
  return {
    ...duration,
    totalManualPauseDurationSeconds: earlier + Math.max(0, Math.floor((now - since) / SECOND)),
  };
}
