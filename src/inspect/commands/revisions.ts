/** A Rollout's revisions, and the one that `undo` and `rollback` go back to. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { ReplicaSets } from '../../api/kinds/replica-set.js';
import type { RevisionRecord } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import {
  ABORTED_AT_REVISION,
  CLAIM,
  POD_HASH_LABEL,
  REVISION,
  REVISION_HISTORY,
  STABLE_AT_REVISION,
  TEMPLATE_HASH,
} from '../../api/names.js';
import type { Resource } from '../../api/object.js';
import { CONTROLLER_REVISIONS, REPLICA_SETS } from '../../api/resources.js';
import { PodTemplate } from '../../api/schema/pod.js';
import { wasStable } from '../../reconcile/analysis/evidence.js';
import { revisionText } from '../revision.js';
import { statefulRevisionsOf } from '../stateful.js';

/** A cached revision has only a digest of its pod spec. */
export type Revision = RevisionRecord & { readonly template: PodTemplate };
const WithTemplate = t.type({ spec: t.type({ template: PodTemplate }) });

/** What to list in a Rollout's namespace to find its revisions. */
export const revisionList = ({ spec }: Rollout): { resource: Resource; labelSelector?: string } =>
  namesStatefulSet(spec)
    ? { resource: CONTROLLER_REVISIONS }
    : { resource: REPLICA_SETS, labelSelector: POD_HASH_LABEL };

/** Newest first. `listed` is the API server's answer to `revisionList`. */
export const revisionsOf = (rollout: Rollout, listed: readonly unknown[]): Revision[] =>
  (namesStatefulSet(rollout.spec) ? statefulRevisionsOf : ownReplicaSets)(rollout, listed)
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .sort((a, b) => b.revision - a.revision);

const ownReplicaSets = ({ metadata: { uid } }: Rollout, replicaSets: readonly unknown[]): Revision[] =>
  replicaSets
    .filter(WithTemplate.is)
    .flatMap(raw => {
      const decoded = ReplicaSets.decode(raw);
      return E.isRight(decoded) ? [{ ...decoded.right, template: raw.spec.template }] : [];
    })
    .filter(({ metadata }) => metadata.controller?.uid === uid);

export type Standing = 'was stable' | 'aborted' | 'never stable' | 'not known to have been stable';

/** Argo Rollouts leaves no mark of what was stable, but a first deploy is that from its start. */
export function standingOf({ spec, status }: Rollout, set: RevisionRecord): Standing {
  const { annotations } = set.metadata;
  if (wasStable(set) || set.hash === status?.stableRS) return 'was stable';
  if (ABORTED_AT_REVISION in annotations) return 'aborted';
  // A ControllerRevision gets the annotations of its StatefulSet, so one that was made under a claim shows that.
  const ours = namesStatefulSet(spec) ? [REVISION, CLAIM] : [TEMPLATE_HASH];
  if (ours.some(key => key in annotations)) return 'never stable';
  return set.firstRevision === 1 ? 'was stable' : 'not known to have been stable';
}

export const listRevisions = (rollout: Rollout, revisions: readonly RevisionRecord[]): string =>
  revisions.map(set => `\n  ${revisionText(set)}: ${standingOf(rollout, set)}`).join('') || ' none';

/** A revision that comes back gets a new number. The history still shows it under the old one. */
export function numbered(
  rollout: Rollout,
  revisions: readonly Revision[],
  number: number,
): E.Either<string, Revision> {
  const found =
    revisions.find(({ revision }) => revision === number) ??
    revisions.find(({ metadata }) =>
      metadata.annotations[REVISION_HISTORY]?.split(',').includes(String(number)),
    );
  const kept = listRevisions(rollout, revisions);
  return found
    ? E.right(found)
    : E.left(`rollout '${rollout.metadata.name}' has no revision ${number}; it keeps:${kept}`);
}

/** Of the revisions other than `leaving`, the last that was stable. It does not guess at one that Argo Rollouts ran. */
export function lastStable(
  rollout: Rollout,
  revisions: readonly Revision[],
  leaving?: Revision,
): E.Either<string, Revision> {
  const stableAt = (set: Revision) =>
    set.hash === rollout.status?.stableRS
      ? Infinity
      : Number(set.metadata.annotations[STABLE_AT_REVISION] ?? set.revision);
  const [last] = revisions
    .filter(set => set !== leaving && !['aborted', 'never stable'].includes(standingOf(rollout, set)))
    .sort((a, b) => stableAt(b) - stableAt(a));
  if (last && standingOf(rollout, last) === 'was stable') return E.right(last);
  const lack = !last
    ? 'has no earlier revision that was stable'
    : namesStatefulSet(rollout.spec)
      ? `cannot tell whether revision ${last.revision}, which is from before it, was ever stable`
      : `cannot tell whether Argo Rollouts released or aborted revision ${last.revision}`;
  const choice = revisions.length > 1 ? '. Choose one with --to-revision' : '';
  return E.left(
    `rollout '${rollout.metadata.name}' ${lack}${choice}; it keeps:${listRevisions(rollout, revisions)}`,
  );
}
