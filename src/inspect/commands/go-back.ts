/** `undo` releases an earlier revision like any other. `rollback` takes it past the steps. */
import * as E from 'fp-ts/lib/Either.js';
import { asksForRollback, notesIn } from '../../api/command-notes.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { podTemplateOf } from '../../api/kinds/workload.js';
import { targetOf } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import { hasSeenGeneration, isSettled } from '../../api/rollout-facts.js';
import type { Operation } from '../../dsl/action.js';
import { set, test } from '../../dsl/writes.js';
import { removeNotes } from '../../reconcile/history/writes.js';
import { revisionText } from '../revision.js';
import { beforeVersioning, lostCopy } from './config.js';
import { addNote, noteEdits, type Signature } from './note.js';
import type { Patch } from './patch.js';
import { lastStable, listRevisions, numbered, standingOf, type Revision } from './revisions.js';
import {
  hasPresentTemplate,
  isTemplateOf,
  restoreTemplate,
  type Edited,
  type TemplateSource,
} from './template.js';

/** What the commands go by. `revisions` are newest first. */
export interface Found {
  readonly rollout: Rollout;
  readonly source: TemplateSource;
  readonly revisions: readonly Revision[];
}

export interface WayBack {
  /** What runs the spec's template. Undefined if that is no revision yet. */
  readonly from?: Revision;
  readonly to: Revision;
  /** Undefined if the template is that revision's already. */
  readonly edit?: Patch;
}

export interface Rollback extends WayBack {
  /** Lets it past the steps. It goes first, so that no step ever begins. */
  readonly request?: Patch;
  /** A return to the stable revision needs its request only if the update finishes before the edit lands. */
  readonly isToStable: boolean;
  /** It holds only for the Rollout as it was read, so it never joins someone else's. */
  readonly isGuarded?: boolean;
  /** Takes back an abort that no controller has recorded, which would fall on the rollback. It follows the edit. */
  readonly overrule?: Patch;
  /** `spec.paused` would hold it. */
  readonly resume?: Patch;
}

const presentIn = ({ rollout, source, revisions }: Found) =>
  revisions.find(set => hasPresentTemplate(set, rollout, source));

function wayTo(found: Found, to: Revision): WayBack {
  return { from: presentIn(found), to, edit: restoreTemplate(found.rollout, found.source, to) };
}

export function undo(found: Found, toRevision?: number): E.Either<string, WayBack> {
  const { rollout, source, revisions } = found;
  const target = toRevision ? numbered(rollout, revisions, toRevision) : defaultTarget(found);
  if (E.isLeft(target)) return target;
  const way = wayTo(found, target.right);
  // With the present config, the template of a revision from before versioning may be no change at all.
  const isNoChange = isTemplateOf(way.to, podTemplateOf(rollout.spec, source) ?? source.template);
  const refusal =
    way.edit &&
    (lostCopy(way.to, rollout, source.configs) ?? (isNoChange && beforeVersioning(way.to, rollout)));
  return refusal ? E.left(refusal) : E.right(way);
}

/** Why its config keeps a rollback from this revision. */
export const configObstacle = ({ rollout, source }: Found, to: Revision): string | undefined =>
  hasPresentTemplate(to, rollout, source)
    ? undefined
    : (lostCopy(to, rollout, source.configs) ?? beforeVersioning(to, rollout));

function defaultTarget(found: Found): E.Either<string, Revision> {
  const { status = {} } = found.rollout;
  const present = presentIn(found);
  // Someone has just gone back, and status has yet to show it. From a template that never ran, only their note does.
  const isAskedFor = notesIn(status).some(
    ({ verb, toHash }) => !toHash && ['Undo', 'Rollback'].includes(verb),
  );
  const isReturning =
    present && present.hash === status.stableRS && (present.hash !== status.currentPodHash || isAskedFor);
  return isReturning ? E.right(present) : lastStable(found.rollout, found.revisions, present);
}

/**
 * Two people, or a job that is retried, may each ask for the same rollback. The second must neither reverse the first,
 * nor go further back.
 */
function rollbackTarget(found: Found): E.Either<string, Revision> {
  const { rollout, revisions } = found;
  const { metadata, status = {} } = rollout;
  const present = presentIn(found);
  const left = revisions.find(other => other !== present);
  if (!present || !left || left.firstRevision < present.firstRevision) return defaultTarget(found);

  const isCurrent = present.hash === status.currentPodHash;
  const isStable = present.hash === status.stableRS;
  const isUnderWay = isCurrent ? status.promoteFull : isStable || asksForRollback(status, present.hash);
  if (isUnderWay) return E.right(present);
  const hasFailed = isCurrent && status.abort === true && !isStable;
  if (hasFailed || ['aborted', 'never stable'].includes(standingOf(rollout, present)))
    return defaultTarget(found);
  return E.left(
    `rollout '${metadata.name}' has gone back already, from ${revisionText(left)} to ${revisionText(present)}. ` +
      `To move it again, choose with --to-revision; it keeps:${listRevisions(rollout, revisions)}`,
  );
}

/** That revision is on its way past the steps, or has arrived. */
export const goesStraightTo = ({ status = {} }: Rollout, { hash }: Revision): boolean =>
  hash === status.currentPodHash && !status.abort && (status.promoteFull === true || isSettled(status));

export function rollback(
  found: Found,
  signature: Signature,
  toRevision?: number,
): E.Either<string, Rollback> {
  const { rollout, revisions } = found;
  const target = toRevision ? numbered(rollout, revisions, toRevision) : rollbackTarget(found);
  if (E.isLeft(target)) return target;
  const to = target.right;
  const { metadata, spec, status = {} } = rollout;
  // Once an inherited revision is current it looks like one of ours that was never stable.
  if (!goesStraightTo(rollout, to) && ['aborted', 'never stable'].includes(standingOf(rollout, to)))
    return E.left(
      `${revisionText(to)} was never stable, so it may not skip the steps. To release it through them, use undo --to-revision ${to.revision}`,
    );
  const obstacle = configObstacle(found, to);
  if (obstacle) return E.left(obstacle);

  const patch = (operations: readonly Operation[], subresource?: 'status'): Patch => ({
    target: targetOf(ROLLOUTS, rollout),
    subresource,
    type: 'json',
    body: [test('/metadata/uid', metadata.uid), ...operations],
  });
  const isToStable = to.hash === status.stableRS;
  const resume = spec.paused ? patch([set('/spec/paused', false)]) : undefined;
  const way = { ...wayTo(found, to), isToStable, resume };
  const note = { ...signature, verb: 'Rollback' } as const;
  const asking = { ...note, fromHash: status.currentPodHash, toHash: to.hash };
  const onStatus = (...edits: Operation[]) =>
    patch([test('/status/currentPodHash', status.currentPodHash), ...edits], 'status');
  if (isToStable) {
    const edits = way.edit && !isSettled(status) ? noteEdits(rollout, asking) : [];
    return E.right({ ...way, request: edits.length > 0 ? onStatus(...edits) : undefined });
  }

  const request =
    to.hash === status.currentPodHash
      ? onStatus(set('/status/promoteFull', true), ...noteEdits(rollout, note))
      : onStatus(addNote(asking));
  const overrule =
    status.abort && !status.abortedAt
      ? onStatus(test('/status/abortedAt', undefined), set('/status/abort', false))
      : undefined;
  return E.right({ ...way, request, overrule });
}

/** Takes a request back if its edit was refused. It would otherwise let a later return to that revision past the steps. */
export function withdraw(rollout: Rollout, { id }: Signature): Patch | undefined {
  const write = removeNotes(
    rollout,
    notesIn(rollout.status ?? {}).filter(note => note.id === id),
  );
  return write && { target: write.target, subresource: 'status', type: 'json', body: write.operations };
}

/** Status describes the spec and the workload as these edits left them, and no abort from before them. */
export function hasTakenUp(
  { status = {} }: Rollout,
  { generation = 0, workloadGeneration }: Edited,
): boolean {
  const hasSeenWorkload =
    !workloadGeneration || Number(status.workloadObservedGeneration) >= workloadGeneration;
  return (
    hasSeenGeneration(status, generation) && hasSeenWorkload && !(status.promoteFull && status.abortedAt)
  );
}
