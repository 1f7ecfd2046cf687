/** What a change to a Rollout has to say about its attempts. */
import type { CommandNote } from '../../api/command-notes.js';
import { membershipIn } from '../../api/group.js';
import { hooksIn, type HookEntry } from '../../api/hooks.js';
import type { Outcome } from '../../api/kinds/release-record.js';
import { ReplicaSets } from '../../api/kinds/replica-set.js';
import { revisionOf, type RevisionRecord } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { ControllerRevisions, namesStatefulSet, ofStatefulSet } from '../../api/kinds/stateful-set.js';
import { copiesOf } from '../../api/kinds/versioned-config.js';
import { CHANGE_CAUSE, REVISION_HISTORY } from '../../api/names.js';
import {
  findCondition,
  hasBeenHealthy,
  hasTimedOut,
  isSettled,
  stepNumberOf,
} from '../../api/rollout-facts.js';
import type { Attempt } from '../../api/schema/release-record.js';
import { abortCauseOf, readAbort } from '../../api/stored-texts.js';
import { clip } from '../../api/text.js';
import { timestamp } from '../../api/time.js';
import type { View } from '../../dsl/reconciler.js';
import { wasStable } from '../analysis/evidence.js';
import { isFinished } from '../rollout/course/deadline.js';
import { commandsIn, newNotes, type SeenCommand } from './commands.js';
import { LIMITS } from './limits.js';
import { ownedBy, resultsIn, type RunResults } from './results.js';

/** Two versions of one Rollout. There is no `before` when it is first seen, and no `after` once it is gone. */
export interface Change {
  readonly before?: Rollout;
  readonly after?: Rollout;
  readonly at: number;
  /** Of the runs that were deleted while the attempt went on. */
  readonly pruned?: readonly RunResults[];
}

/** An attempt as one change shows it. `enter` finds the record that it belongs in. */
export interface Entry {
  readonly attempt: Omit<Attempt, 'sequence' | 'attempt' | 'commands'>;
  readonly commands: readonly SeenCommand[];
  /** What comes off the Rollout once this is stored. */
  readonly notes: readonly CommandNote[];
  /** The ledger, if the Rollout has or had one. */
  readonly hooks?: readonly HookEntry[];
  readonly at: string;
  /** The attempt was seen to begin, to go on or to end. Otherwise it may be older than the history. */
  readonly isWitnessed: boolean;
}

const milestonesOf = ({ status = {} }: Rollout): string =>
  [status.currentPodHash, isSettled(status), hasBeenHealthy(status), !status.abortedAt].join();

/** By that version's status alone: a first deploy's revision may have been marked stable since. */
function isOpen({ status = {} }: Rollout, current?: RevisionRecord): boolean {
  return isSettled(status) ? !hasBeenHealthy(status) && (current?.revision ?? 1) === 1 : !status.abortedAt;
}

const ledgerOf = (rollout?: Rollout) => findCondition(rollout?.status ?? {}, 'Hooks')?.message;

/** A quick test, for each change to any Rollout. */
export function isNews({ before, after }: Change): boolean {
  if (!after) return before !== undefined;
  const { status = {} } = after;
  if (!status.currentPodHash) return false;
  const hasMoved = before ? milestonesOf(before) !== milestonesOf(after) : isOpen(after);
  return (
    hasMoved ||
    ledgerOf(before) !== ledgerOf(after) ||
    newNotes(before, after).length > 0 ||
    commandsIn(before, after, '').length > 0
  );
}

/** Undefined while the attempt goes on. One that has timed out may still get there. */
export function outcomeOf({ status = {} }: Rollout, current?: RevisionRecord): Outcome | undefined {
  if (isFinished(status, current)) return 'Succeeded';
  return status.abortedAt && !isSettled(status) ? 'Aborted' : undefined;
}

export function revisionIn(set: RevisionRecord): NonNullable<Attempt['replaces']> {
  const configMaps = Object.entries(copiesOf(set))
    .slice(0, LIMITS.configMaps)
    .map(([copy, name]) => ({ name: clip(name, LIMITS.name), copy: clip(copy, LIMITS.name) }));
  return {
    revision: set.revision,
    podHash: set.hash,
    images: set.images.slice(0, LIMITS.images).map(image => clip(image, LIMITS.name)),
    ...(configMaps.length > 0 && { configMaps }),
  };
}

export function abortIn({ status = {} }: Rollout): Attempt['abort'] {
  const { cause: message } = readAbort(status);
  return { cause: abortCauseOf(status) ?? 'Other', message: message && clip(message, LIMITS.text) };
}

/** The number that a revision had before it became current again. Our note of it lags Kubernetes' own renumbering. */
export const earlierRevisionOf = ({ metadata, revision }: RevisionRecord): number | undefined =>
  (revisionOf(metadata) !== revision && revisionOf(metadata)) ||
  Number.parseInt(metadata.annotations[REVISION_HISTORY]?.split(',').at(-1) ?? '') ||
  undefined;

/** Only a Rollout that names a StatefulSet asks for ControllerRevisions, as asking starts their watch. */
function revisionsIn(view: View, rollout: Rollout): readonly RevisionRecord[] {
  const { metadata, spec } = rollout;
  const sets = ownedBy(view, ReplicaSets, 'Rollout', rollout);
  return sets.length === 0 && namesStatefulSet(spec)
    ? view.indexed(ControllerRevisions, ofStatefulSet(metadata.namespace, spec.workloadRef?.name ?? ''))
    : sets;
}

/** The current revision. `stableHash` is what was stable as it began. */
function describe(rollout: Rollout, sets: readonly RevisionRecord[], stableHash?: string): Entry['attempt'] {
  const { metadata, spec, status: { currentPodHash: podHash = '' } = {} } = rollout;
  const [current, stable] = [podHash, stableHash].map(hash => sets.find(set => set.hash === hash));
  // Kubernetes copies a StatefulSet's annotations to each revision that it makes.
  const copied =
    namesStatefulSet(spec) && current && !earlierRevisionOf(current) ? current.metadata : metadata;
  const changeCause = metadata.annotations[CHANGE_CAUSE] ?? copied.annotations[CHANGE_CAUSE];
  const membership = membershipIn(rollout.status ?? {});
  const isRollback =
    current && (stable ? current.firstRevision <= stable.firstRevision : stableHash && wasStable(current));
  return {
    rollout: metadata.name,
    rolloutUID: metadata.uid,
    ...(current ? revisionIn(current) : { revision: revisionOf(metadata), podHash, images: [] }),
    ...(membership?.hash === podHash && { release: membership.release }),
    changeCause: changeCause && clip(changeCause, LIMITS.text),
    replaces: stable && stable !== current ? revisionIn(stable) : undefined,
    rollbackTo: isRollback ? earlierRevisionOf(current) : undefined,
    steps: spec.strategy?.canary?.steps?.length || undefined,
  };
}

/** Oldest first. There are two if one attempt takes the place of another. */
export function entriesOf(view: View, { before, after, at: now, pruned = [] }: Change): Entry[] {
  const rollout = after ?? before;
  if (!rollout) return [];
  const at = timestamp(now);
  const sets = revisionsIn(view, rollout);
  const currentIn = ({ status }: Rollout) => sets.find(set => set.hash === status?.currentPodHash);
  const analysisOf = ({ revision }: Entry['attempt']) =>
    [...pruned, ...resultsIn(view, rollout)]
      .flatMap(results => (results.revision === revision ? results.metrics : []))
      .sort((a, b) => (a.startedAt ?? '').localeCompare(b.startedAt ?? ''));

  const earlier = before?.status?.currentPodHash ? before : undefined;
  const isSameRevision = earlier?.status?.currentPodHash === after?.status?.currentPodHash;
  const wasOpen = earlier !== undefined && isOpen(earlier, currentIn(earlier));
  const entries: Entry[] = [];

  if (wasOpen && !isSameRevision) {
    const attempt = describe(earlier, sets, earlier.status?.stableRS);
    const outcome = !after ? 'Deleted' : hasTimedOut(earlier.status ?? {}) ? 'TimedOut' : 'Superseded';
    const end = { outcome, endedAt: at, step: stepNumberOf(earlier), analysis: analysisOf(attempt) };
    entries.push({ attempt: { ...attempt, ...end }, commands: [], notes: [], at, isWitnessed: true });
  }
  if (!after?.status?.currentPodHash) return entries;

  const { status } = after;
  const outcome = outcomeOf(after, currentIn(after));
  const attempt = describe(after, sets, earlier?.status?.stableRS ?? status.stableRS);
  // After a lost status, a finished revision is only found again.
  const begins = earlier ? !isSameRevision || (!wasOpen && !outcome) : before !== undefined && !outcome;
  const ends = outcome !== undefined && (begins || wasOpen);
  const finishedAt = findCondition(status, 'Completed')?.lastTransitionTime;
  const abort = outcome === 'Aborted' ? abortIn(after) : undefined;
  const end = outcome && {
    outcome,
    endedAt: ends ? at : (status.abortedAt ?? finishedAt ?? at),
    // A before hook fails before the first step.
    step: abort && abort.cause !== 'Hook' && wasOpen && isSameRevision ? stepNumberOf(earlier) : undefined,
    abort,
    analysis: analysisOf(attempt),
  };
  const startedAt = begins ? at : ends || !outcome ? status.duration?.rolloutStartedAt : undefined;
  const entry = {
    attempt: { ...attempt, startedAt, ...end },
    commands: commandsIn(before, after, at),
    notes: newNotes(before, after),
    hooks: (ledgerOf(before) ?? ledgerOf(after)) ? hooksIn(status) : undefined,
    at,
    isWitnessed: ends || !outcome,
  };
  const isQuiet =
    earlier &&
    !begins &&
    !ends &&
    entry.commands.length + entry.notes.length === 0 &&
    ledgerOf(before) === ledgerOf(after);
  return isQuiet ? entries : [...entries, entry];
}
