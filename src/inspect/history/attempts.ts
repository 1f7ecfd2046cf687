/** A Rollout's history: its records, and what the cluster shows that they do not. */
import { notesIn } from '../../api/command-notes.js';
import { inOrder } from '../../api/kinds/release-record.js';
import { isReplicaSet } from '../../api/kinds/replica-set.js';
import type { RevisionRecord } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { CHANGE_CAUSE } from '../../api/names.js';
import { hasTimedOut, stepNumberOf } from '../../api/rollout-facts.js';
import type { Attempt } from '../../api/schema/release-record.js';
import { commandOf } from '../../reconcile/history/commands.js';
import { abortIn, earlierRevisionOf, outcomeOf, revisionIn } from '../../reconcile/history/entries.js';
import { standingOf, type Standing } from '../commands/revisions.js';

export interface PastAttempt extends Omit<Attempt, 'sequence' | 'attempt' | 'outcome'> {
  /** A revision's object tells of no times, analysis or commands, nor of more than its last attempt. */
  readonly source: 'ReleaseRecord' | 'ReplicaSet' | 'ControllerRevision';
  readonly attempt?: number;
  /** A record's outcome; or `Progressing`, `Paused` or `TimedOut` for the open one; or `Unknown`. */
  readonly outcome: string;
}

const BY_STANDING: Readonly<Record<Standing, string>> = {
  'was stable': 'Succeeded',
  aborted: 'Aborted',
  'never stable': 'Superseded',
  'not known to have been stable': 'Unknown',
};

/** The present state of the current revision. */
function liveState(
  rollout: Rollout,
  current?: RevisionRecord,
): Pick<PastAttempt, 'outcome' | 'step' | 'abort'> {
  const { status = {} } = rollout;
  const outcome = outcomeOf(rollout, current);
  if (outcome) return { outcome, abort: outcome === 'Aborted' ? abortIn(rollout) : undefined };
  const phase = status.phase === 'Paused' ? 'Paused' : 'Progressing';
  return { outcome: hasTimedOut(status) ? 'TimedOut' : phase, step: stepNumberOf(rollout) };
}

function fromRevision(rollout: Rollout, set: RevisionRecord): PastAttempt {
  const { metadata, status } = rollout;
  const isCurrent = set.hash === status?.currentPodHash;
  return {
    source: isReplicaSet(set) ? 'ReplicaSet' : 'ControllerRevision',
    rollout: metadata.name,
    rolloutUID: metadata.uid,
    ...revisionIn(set),
    changeCause: set.metadata.annotations[CHANGE_CAUSE],
    startedAt: earlierRevisionOf(set) ? undefined : set.metadata.creationTimestamp,
    ...(isCurrent ? liveState(rollout, set) : { outcome: BY_STANDING[standingOf(rollout, set)] }),
  };
}

/** Oldest first. `records` are those of one name, which a deleted Rollout may have had too. */
export function historyOf(
  records: readonly Attempt[],
  rollout?: Rollout,
  revisions: readonly RevisionRecord[] = [],
): PastAttempt[] {
  const { uid } = rollout?.metadata ?? {};
  const { currentPodHash } = rollout?.status ?? {};
  const current = revisions.find(set => set.hash === currentPodHash);
  const recorded = records.toSorted(inOrder).map(({ sequence, ...record }): PastAttempt => {
    const isLive = rollout && record.rolloutUID === uid && record.podHash === currentPodHash;
    // The record of an attempt's end follows its status, and may be late or lost.
    const open = isLive ? liveState(rollout, current) : { outcome: 'Unknown' };
    return { source: 'ReleaseRecord', ...record, ...(record.outcome ? { outcome: record.outcome } : open) };
  });
  if (!rollout) return recorded;

  const own = recorded.filter(({ rolloutUID }) => rolloutUID === uid);
  const unrecorded = revisions
    .filter(set => !own.some(({ revision }) => revision === set.revision))
    .map(set => fromRevision(rollout, set));
  const attempts = [
    ...recorded.filter(({ rolloutUID }) => rolloutUID !== uid),
    ...[...own, ...unrecorded].sort((a, b) => a.revision - b.revision),
  ];

  // While no controller runs, they are still on the Rollout.
  const last = attempts.at(-1);
  const known = new Set(attempts.flatMap(({ commands = [] }) => commands.map(({ id }) => id)));
  const waiting = notesIn(rollout.status ?? {})
    .map(commandOf)
    .filter(({ id }) => !known.has(id));
  return last && waiting.length > 0
    ? attempts.with(-1, { ...last, commands: [...(last.commands ?? []), ...waiting] })
    : attempts;
}
