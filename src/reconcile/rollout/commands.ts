import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import { timestamp } from '../../api/time.js';
import { decide, firstOf, rule, type Decision } from './language.js';
import { findCondition } from './status/notes.js';
import { SLOTS, withoutEntries } from './trials/slots.js';
import type { World } from './world.js';

/** Abort, retry and full promotion. They work whatever else is wrong. */
export const commands = firstOf(
  rule('nothing-to-abort', {
    when: w =>
      w.stage === 'settled' &&
      (!w.specChanged || w.problems.length > 0) &&
      Boolean(w.status.abort ?? w.status.abortedAt),
    because: () => 'the current revision is already the stable one',
    then: () => [decide({ abort: undefined, abortedAt: undefined })],
  }),
  rule('promote-despite-abort', {
    // Recording an abort clears promoteFull, so this one came later.
    when: w => w.stage === 'aborted' && w.status.promoteFull === true && w.status.abortedAt !== undefined,
    because: () => 'someone asked for a full promotion after the abort',
    then: () => [decide({ abort: undefined, abortedAt: undefined }, { starts: 'retry', first: true })],
  }),
  rule('record-abort', {
    when: w => w.stage === 'aborted' && !isAbortRecorded(w),
    because: () => 'someone aborted the update',
    then: w => [abort(w)],
  }),
  rule('stay-aborted', {
    when: w => w.stage === 'aborted',
    because: () => 'the update is aborted until someone retries it or changes the pod template',
  }),
  rule('retry', {
    when: w =>
      w.stage !== 'settled' &&
      (w.status.abortedAt !== undefined ||
        findCondition(w.status, 'Progressing')?.reason === 'RolloutAborted'),
    because: () => 'someone retried the update',
    then: w => [
      decide(
        {
          ...backToStart({ ...w.status, ...withoutEntries(w.status, SLOTS) }),
          abort: undefined,
          abortedAt: undefined,
        },
        { starts: 'retry', first: true },
      ),
    ],
  }),
);

const isAbortRecorded = ({ status }: World): boolean =>
  status.abortedAt !== undefined &&
  !status.currentStepIndex &&
  !status.pauseConditions?.length &&
  !status.controllerPause;

const backToStart = (status: RolloutStatus): RolloutStatus => ({
  canary: status.canary,
  currentStepIndex: status.currentStepIndex === undefined ? undefined : 0,
  pauseConditions: undefined,
  controllerPause: undefined,
  blueGreen: { ...status.blueGreen, scaleUpPreviewCheckPoint: undefined },
});

export const abort = (w: World, abortCause?: string): Decision =>
  decide(
    {
      ...backToStart(w.status),
      abort: true,
      abortedAt: w.status.abortedAt ?? timestamp(w.now),
      promoteFull: undefined,
    },
    { abortCause },
  );
