import type { Revision, RevisionRecord } from '../../../api/kinds/revision.js';
import { VERIFIED } from '../../../api/names.js';
import { targetId, targetOf } from '../../../api/object.js';
import { REPLICA_SETS } from '../../../api/resources.js';
import { hasBeenHealthy, hasSeenSpec, hasTimedOut, isSettled } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { OUTAGE_TEXTS, timeoutText, type Peak } from '../../../api/stored-texts.js';
import { SECOND, timestamp } from '../../../api/time.js';
import { isRead, readId, type Read } from '../../../dsl/action.js';
import { earliest } from '../../../dsl/rule.js';
import { wasStable } from '../../analysis/evidence.js';
import { isUp } from '../pods/gap.js';
import { emptyBackend } from '../pods/selected.js';
import { goalOf } from '../position/goal.js';
import { wasPromoted } from '../position/pause.js';
import { awaitsAnswerUntil } from '../position/plugins.js';
import { givesUpAt } from '../position/stable.js';
import { statefulReads } from '../stateful/pods.js';
import { afterReading, decide, firstOf, onlyIf, readRollout, rule, type Change } from '../world/language.js';
import { availableAt, podsOf } from '../world/pods.js';
import { writeFailed } from '../world/problems.js';
import { minimumAvailable, progressDeadlineMs } from '../world/strategy.js';
import { isStateful, revisionKind, total, type World } from '../world/world.js';
import { abort } from './commands.js';
import { plannedWait } from './planned-waits.js';

const awaitDeadline = rule('await-deadline', {
  when: w => !hasTimedOut(w.status) && w.now < deadlineOf(w),
  because: w => `without progress, the update times out at ${timestamp(deadlineOf(w))}`,
  wakeAt: w => deadlineOf(w),
});

const abortsAtDeadline = (w: World): boolean =>
  w.spec.progressDeadlineAbort === true && w.stage === 'updating';

/** The controller may have been away, or have waited for a list. That time is not the update's to answer for. */
const deferDeadline = (attempts: readonly Change[]) =>
  rule('defer-deadline', {
    when: w =>
      (abortsAtDeadline(w) || !hasTimedOut(w.status)) &&
      (awaitsAnswerUntil(w) !== undefined || attempts.some(change => isUntried(w, change))),
    because: () => "the deadline is judged once the update's pods, traffic and runs have been asked for",
    wakeAt: awaitsAnswerUntil,
  });

function isUntried(w: World, change: Change): boolean {
  if (change.kind === 'decide') return false;
  // Every call has a time limit, so one that hangs has a result in the end.
  if (change.kind === 'ask') return !w.observed.memory.results?.[change.call.id];
  if (change.kind === 'edit') {
    const isProgress = change.size !== undefined || change.annotations?.[VERIFIED] !== undefined;
    return isProgress && !writeFailed(w, targetOf(REPLICA_SETS, change.revision));
  }
  const { request } = change;
  return !((isRead(request) ? readId(request) : targetId(request.target)) in w.observed.memory.failures);
}

const missDeadline = firstOf(
  rule('abort-at-deadline', {
    when: abortsAtDeadline,
    because: () => 'the update has missed its progress deadline',
    then: w => afterReading(w, liveReads(w), [abort(w, timeoutMessage(w))]),
  }),
  rule('time-out', {
    when: w => !hasTimedOut(w.status),
    because: () => 'the update has missed its progress deadline',
    then: w => afterReading(w, liveReads(w), [decide('time-out', {})]),
  }),
);

/**
 * The progress deadline. Only an unfinished update that should be moving, and is not, can miss it. `attempts` is what
 * this plan does to move it.
 */
export const deadline = (attempts: readonly Change[]) =>
  onlyIf(isStalled, firstOf(awaitDeadline, deferDeadline(attempts), missDeadline));

function isStalled(w: World): boolean {
  return (
    // The clock starts with the status write that ends a wait, not at the last progress before it.
    w.stored.isClockRunning &&
    !(w.stage === 'settled' && isUp(w, w.current)) &&
    w.stage !== 'aborted' &&
    !isFinished(w.status, w.current) &&
    !w.specChanged &&
    w.holds.every(({ isStall }) => isStall) &&
    !isInPause(w) &&
    plannedWait(w, w.status) === undefined &&
    !hasProgressed(w) &&
    !(w.current && isCountDisputed(w, w.current))
  );
}

/** A promote ends the pause once the course takes it up, which a stall may never let it do. */
const isInPause = (w: World): boolean =>
  wasPromoted(w) ? !w.held : Boolean(w.status.pauseConditions?.length);

/** The listed pods fall short of their ReplicaSet's count. The count, the list or our clock lags, and each passes. */
const isCountDisputed = ({ observed }: World, set: Revision): boolean =>
  observed.replicaSets.some(
    ({ metadata, available }) => metadata === set.metadata && available > set.available,
  );

/** The stored time is rounded down to a second, so one is added. */
const deadlineOf = (w: World): number => (w.stored.since ?? w.now) + progressDeadlineMs(w.spec) + SECOND;

export const timeoutMessage = (w: World): string =>
  timeoutText(w.current?.metadata.name ?? '', revisionKind(w));

/** A cache that has fallen behind looks exactly like an update that has stalled. */
const liveReads = (w: World): Read[] => [
  ...(isStateful(w) ? statefulReads(w) : [readRollout(w)]),
  ...w.replicaSets
    .filter(set => set === w.current || set.size > 0 || set.pods > 0)
    .map((set): Read => ({ verb: 'get', target: targetOf(REPLICA_SETS, set) })),
];

export const awaitSickStable = rule('await-stable', {
  when: w => w.strategy.kind === 'canary' && (givesUpAt(w) ?? 0) > w.now && w.stable,
  because: (_, stable) => `the stable revision has ${stable.available} of its ${stable.size} pods available`,
  wakeAt: givesUpAt,
});

/**
 * What counts as progress: a count above its highest so far in this step. Pods that flap, and an autoscaler
 * that moves up and down, change the counts for ever without getting anywhere.
 */
export function presentCounts(w: World): Peak {
  const { size = 0, available = 0 } = w.current ?? {};
  // When a step lowers the weight, or an earlier canary is still leaving, it is stable that has to grow.
  const waitsForStable =
    w.strategy.kind === 'canary' &&
    w.stage === 'updating' &&
    (available >= goalOf(w).canary || total(w.old, 'size') > 0);
  return { size, available, stable: waitsForStable ? (w.stable?.available ?? 0) : 0 };
}

export function hasProgressed(w: World): boolean {
  const [present, peak] = [presentCounts(w), w.stored.peak];
  // An update taken over from Argo Rollouts has no peak on record, and gets a full deadline if it has any left.
  if (!peak) return !hasTimedOut(w.status);
  // Pods that we have only now asked for get their time, unless an edit or a scaling added them to others.
  return (
    present.available > peak.available ||
    present.stable > peak.stable ||
    (present.size > peak.size && (hasSeenSpec(w.rollout) || peak.size === 0)) ||
    wasRetriedUnseen(w)
  );
}

/** The only trace of a retry whose abort we never saw is an explicit `false`, which our next status write removes. */
function wasRetriedUnseen({ status, stored, stage, now }: World): boolean {
  const clock = stored.since ?? now;
  // Within the same second, renewing the clock would change nothing, and so not be written.
  return stage === 'updating' && status.abort === false && !hasTimedOut(status) && now >= clock + SECOND;
}

/** A finished update can neither time out nor abort. A first deploy is finished once it has been Healthy. */
export const isFinished = (status: RolloutStatus, current?: RevisionRecord): boolean =>
  status.stableRS !== undefined &&
  isSettled(status) &&
  (hasBeenHealthy(status) || !current || current.revision > 1 || wasStable(current));

/** A finished Rollout never turns Degraded, so a long spell without enough pods gets one warning instead. */
export const availability = rule('watch-availability', {
  when: w => w.stored.outage === 'recent' && w.now < deadlineOf(w),
  because: () => 'the Rollout is below its minimum availability',
  wakeAt: deadlineOf,
});

/** By a clock that is behind the cluster's, a pod turns available after the last change that would wake us. */
const awaitMinReady = rule('await-min-ready', {
  when: w => {
    const times = w.replicaSets
      .filter(set => !set.caughtUp)
      .flatMap(set => podsOf(w.observed.memory, set)?.map(pod => availableAt(pod, set)) ?? []);
    const { set, pods = [] } = w.stateful ?? {};
    if (set) times.push(...pods.map(pod => availableAt(pod, set)));
    return earliest(...times.filter(time => time > w.now && time < Infinity));
  },
  because: () => 'a pod is ready, but not yet for minReadySeconds',
  wakeAt: (_, time) => time,
});

const RECOUNT_MS = 5 * SECOND;

/** A pod may have turned ready since it was listed. This pass has then taken in the very change that would wake us. */
const recountPods = rule('recount-pods', {
  when: w => w.replicaSets.find(set => !set.caughtUp && isCountDisputed(w, set)),
  because: (_, set) => `revision ${set.revision} counts more available pods than were listed`,
  wakeAt: w => w.now + RECOUNT_MS,
});

/** No watch shows pods, so a list that overrules a ReplicaSet's count must be taken again. */
export const awaitCounts = firstOf(awaitMinReady, recountPods);

/** The Progressing message of a finished Rollout that lacks something. It is also the record of the outage. */
export function availabilityText(w: World, available: number): string {
  const { replicas, budget, stored, now } = w;
  if (available >= minimumAvailable(replicas, budget) && !emptyBackend(w))
    return 'Rollout is waiting on its pods or routes';
  const isLong = stored.outage === 'long' || (stored.outage === 'recent' && deadlineOf(w) <= now);
  return OUTAGE_TEXTS[isLong ? 'long' : 'recent'];
}
