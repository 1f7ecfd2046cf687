import { targetOf } from '../../api/object.js';
import { REPLICA_SETS, ROLLOUTS } from '../../api/resources.js';
import { parseTime, SECOND, timestamp } from '../../api/time.js';
import type { Read } from '../../dsl/action.js';
import { abort } from './commands.js';
import { afterReading, decide, firstOf, onlyIf, rule } from './language.js';
import { hasProgressed, isWaitingOnPurpose } from './progress.js';
import { isFinished } from './promotion.js';
import { enoughOf, progressDeadlineMs } from './settings.js';
import { findCondition, hasTimedOut, isClockRunning } from './status/notes.js';
import type { World } from './world.js';

/** The progress deadline. Only an unfinished update that should be moving, and is not, can miss it. */
export const deadline = onlyIf(
  isStalled,
  firstOf(
    rule('await-deadline', {
      when: w => !hasTimedOut(w.status) && w.now < deadlineOf(w),
      because: w => `without progress, the update times out at ${timestamp(deadlineOf(w))}`,
      wakeAt: deadlineOf,
    }),
    rule('abort-at-deadline', {
      when: w => w.spec.progressDeadlineAbort === true && w.stage === 'updating',
      because: () => 'the update has missed its progress deadline',
      then: w => afterReading(w, liveReads(w), [abort(w, timeoutMessage(w))]),
    }),
    rule('time-out', {
      when: w => !hasTimedOut(w.status),
      because: () => 'the update has missed its progress deadline',
      then: w => afterReading(w, liveReads(w), [decide({}, { timedOut: true })]),
    }),
  ),
);

function isStalled(w: World): boolean {
  const progressing = findCondition(w.status, 'Progressing');
  // The clock starts with the status write that ends a wait, not at the last progress before it.
  const clockIsRunning = progressing !== undefined && isClockRunning(progressing);
  const isUp = w.stage === 'settled' && (w.current?.available ?? 0) >= enoughOf(w.strategy, w.replicas);
  return (
    clockIsRunning &&
    !isUp &&
    w.stage !== 'aborted' &&
    !isFinished(w.status, w.current) &&
    !w.held &&
    !w.status.controllerPause &&
    isWaitingOnPurpose(w, w.status) === undefined &&
    !hasProgressed(w) &&
    !isCountDisputed(w)
  );
}

/** The listed pods fall short of their ReplicaSet's count. Either that lags, or our clock does, and both pass. */
const isCountDisputed = ({ current, observed }: World): boolean =>
  observed.replicaSets.some(set => set.metadata === current?.metadata && set.available > current.available);

/** The stored time is rounded down to a second, so one is added. */
function deadlineOf(w: World): number {
  const lastProgress = parseTime(findCondition(w.status, 'Progressing')?.lastUpdateTime) ?? w.now;
  return lastProgress + progressDeadlineMs(w.spec) + SECOND;
}

export const timeoutMessage = (w: World): string =>
  `ReplicaSet "${w.current?.metadata.name ?? ''}" has timed out progressing.`;

/** A cache that has fallen behind looks exactly like an update that has stalled. */
const liveReads = (w: World): Read[] => [
  { verb: 'get', target: targetOf(ROLLOUTS, w.rollout) },
  ...w.replicaSets
    .filter(set => set === w.current || set.size > 0 || set.pods > 0)
    .map((set): Read => ({ verb: 'get', target: targetOf(REPLICA_SETS, set) })),
];
