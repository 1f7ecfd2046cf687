import type { Revision } from '../../../api/kinds/revision.js';
import { showsAbort } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { SECOND, timestamp } from '../../../api/time.js';
import { normal } from '../../../dsl/action.js';
import { stepsOf } from '../position/goal.js';
import { NO_PAUSE } from '../position/pause.js';
import { isFastTracked } from '../position/rollback.js';
import { decide, firstOf, rule, type Decision } from '../world/language.js';
import { SLOTS, withoutEntries } from '../world/runs.js';
import type { World } from '../world/world.js';
import { hasUnrecordedAbort } from './marks.js';

export const NO_ABORT: RolloutStatus = { abort: undefined, abortedAt: undefined };

/** Abort, retry and full promotion. They work whatever else is wrong. */
export const commands = firstOf(
  rule('nothing-to-abort', {
    when: w =>
      w.stage === 'settled' &&
      (!w.specChanged || w.problems.length > 0) &&
      Boolean(w.status.abort ?? w.status.abortedAt),
    because: () => 'the current revision is already the stable one',
    then: () => [decide('drop-abort', NO_ABORT)],
  }),
  rule('promote-despite-abort', {
    // Recording an abort clears promoteFull, so this one came later.
    when: w => w.stage === 'aborted' && w.status.promoteFull === true && w.status.abortedAt !== undefined,
    because: () => 'someone asked for a full promotion after the abort',
    then: () => [decide('retry', NO_ABORT)],
  }),
  rule('record-abort', {
    when: w => w.stage === 'aborted' && !isAbortRecorded(w) && !isRevisionComing(w),
    because: () => 'someone aborted the update',
    then: w => [abort(w)],
  }),
  rule('stay-aborted', {
    when: w => w.stage === 'aborted',
    because: () => 'the update is aborted until someone retries it or changes the pod template',
  }),
  rule('retry', {
    when: w => w.stage !== 'settled' && (w.status.abortedAt !== undefined || showsAbort(w.status)),
    because: () => 'someone retried the update',
    then: w => [
      decide('retry', { ...backToStart({ ...w.status, ...withoutEntries(w.status, SLOTS) }), ...NO_ABORT }),
    ],
  }),
  // An abort takes pods away before it is recorded. If a retry removes it meanwhile, status shows neither.
  rule('retry-unrecorded-abort', {
    // Within the same second, renewing the clock would change nothing, and so not be written.
    when: w =>
      w.stage === 'updating' && hasUnrecordedAbort(w) && Math.abs(w.now - (w.stored.since ?? 0)) >= SECOND,
    because: () => 'someone retried the update before its abort was recorded',
    then: () => [decide('retry', {})],
  }),
);

const isAbortRecorded = ({ status }: World): boolean =>
  status.abortedAt !== undefined &&
  !status.currentStepIndex &&
  !status.pauseConditions?.length &&
  !status.controllerPause;

/**
 * A new revision starts afresh after a recorded abort, though this one may be meant for it. So the record waits the pass
 * or two until that revision has started, unless a write fails. Pods and traffic go back meanwhile.
 */
const isRevisionComing = ({ isValid, desired, current, stable, observed }: World): boolean =>
  isValid && desired !== current && desired !== stable && Object.keys(observed.memory.failures).length === 0;

const backToStart = (status: RolloutStatus): RolloutStatus => ({
  canary: status.canary,
  currentStepIndex: status.currentStepIndex === undefined ? undefined : 0,
  ...NO_PAUSE,
  blueGreen: { ...status.blueGreen, scaleUpPreviewCheckPoint: undefined },
});

export function abort(w: World, abortCause?: string): Decision {
  const aborted = { abort: true, abortedAt: w.status.abortedAt ?? timestamp(w.now), promoteFull: undefined };
  return decide('abort', { ...backToStart(w.status), ...aborted }, { abortCause });
}

/** Makes the current revision the stable one, which finishes the update. */
export function promote(w: World, current: Revision, why: string, first = true): Decision {
  const { strategy, status } = w;
  const swapped = status.canary?.stablePingPong === 'ping' ? 'pong' : 'ping';
  const shortcut = status.promoteFull ? 'Full promotion requested' : 'Rollback within window';
  const message = `Rollout completed update to revision ${current.revision} (${current.hash}): ${isFastTracked(w) ? shortcut : why}`;
  const stablePingPong = strategy.kind === 'canary' && strategy.pingPong ? swapped : undefined;
  const promoted = {
    ...NO_PAUSE,
    stableRS: current.hash,
    currentStepIndex: stepsOf(w).length || undefined,
    promoteFull: undefined,
    canary: { ...status.canary, stablePingPong },
    blueGreen: { ...status.blueGreen, scaleUpPreviewCheckPoint: undefined },
  };
  return decide('promote', promoted, { events: [normal('RolloutCompleted', message)], first });
}

/** With nothing to compare it with or go back to, a revision is stable from the start. */
export const firstDeploy = rule('first-deploy', {
  when: w => w.stage === 'new' && w.current,
  because: () => 'there is no stable revision',
  then: (w, current) => [promote(w, current, 'Initial deploy', false)],
});
