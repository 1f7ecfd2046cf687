import * as E from 'fp-ts/lib/Either.js';
import * as Json from 'fp-ts/lib/Json.js';
import { isReplicaSet, type ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { EPHEMERAL_METADATA, LENT_LABELS, REPLACED_POD_METADATA } from '../../../api/names.js';
import type { Labels } from '../../../api/object.js';
import { PodMetadata, type RolloutSpec } from '../../../api/schema/rollout.js';
import { selectorKeys, selects } from '../../../api/selector.js';
import type { Strategy } from './strategy.js';

export type Role = 'stable' | 'candidate';

/** The labels and annotations that pods carry while they have a role. */
export function metadataFor(strategy: Strategy, role: Role | undefined): PodMetadata {
  if (!role) return {};
  const [stable, candidate] =
    strategy.kind === 'canary'
      ? [strategy.stableMetadata, strategy.canaryMetadata]
      : [strategy.activeMetadata, strategy.previewMetadata];
  return (role === 'stable' ? stable : candidate) ?? {};
}

/** The metadata of every role in a spec, with its field. */
export const rolesIn = ({ strategy: { canary, blueGreen } = {} }: RolloutSpec) => [
  { field: 'canary.canaryMetadata', metadata: canary?.canaryMetadata },
  { field: 'canary.stableMetadata', metadata: canary?.stableMetadata },
  { field: 'blueGreen.activeMetadata', metadata: blueGreen?.activeMetadata },
  { field: 'blueGreen.previewMetadata', metadata: blueGreen?.previewMetadata },
];

/** The form kept in an annotation: sorted keys, no empty map, and undefined for no metadata at all. */
export function encodeMetadata({ labels, annotations }: PodMetadata): string | undefined {
  if (!labels && !annotations) return undefined;
  const sorted = (map: object = {}) => {
    const entries = Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const text = JSON.stringify({ labels: sorted(labels), annotations: sorted(annotations) });
  return text === '{}' ? undefined : text;
}

export function recordedMetadata(set: ReplicaSet, annotation: string): PodMetadata {
  const text = set.metadata.annotations[annotation];
  // If someone has spoilt the annotation, it is written again from the spec.
  const recorded = text === undefined ? undefined : Json.parse(text);
  return recorded && E.isRight(recorded) && PodMetadata.is(recorded.right) ? recorded.right : {};
}

/** The entries of `source` under the keys of `keys`. */
export const entriesUnder = (keys: Labels = {}, source: Labels = {}): Labels =>
  Object.fromEntries(Object.entries(source).filter(([key]) => Object.hasOwn(keys, key)));

const without = (keys: Labels = {}, source: Labels): Labels =>
  Object.fromEntries(Object.entries(source).filter(([key]) => !Object.hasOwn(keys, key)));

/** The value of `REPLACED_POD_METADATA` for a template in a role. */
export const replacedBy = (role: PodMetadata, users: PodMetadata = {}): string | undefined =>
  encodeMetadata({ annotations: entriesUnder(role.annotations, users.annotations) });

/** What any role sets, or has set in this ReplicaSet. Only the keys count. */
export function contested(spec: RolloutSpec, set: ReplicaSet): Required<PodMetadata> {
  const roles = [...rolesIn(spec).map(({ metadata }) => metadata), recordedMetadata(set, EPHEMERAL_METADATA)];
  const all = (field: keyof PodMetadata): Labels =>
    Object.fromEntries(roles.flatMap(role => Object.entries(role?.[field] ?? {})));
  return { labels: all('labels'), annotations: all('annotations') };
}

export const loansOf = (set: ReplicaSet): Labels => recordedMetadata(set, LENT_LABELS).labels ?? {};

/** Its pods' labels without those on loan. A ReplicaSet's own labels still have the values that a loan replaced. */
export function ownLabels(set: ReplicaSet): Labels {
  // A role may have taken the label over since.
  const loans = without(recordedMetadata(set, EPHEMERAL_METADATA).labels, loansOf(set));
  return { ...without(loans, set.podLabels), ...entriesUnder(loans, set.metadata.labels) };
}

/** Tells whether a revision can be lent a label. Its ReplicaSet must go on selecting the pods, and roles keep their own. */
export function borrower(spec: RolloutSpec, set: ReplicaSet): (key: string, value: string) => boolean {
  const [ofRoles, selected] = [contested(spec, set).labels, new Set(selectorKeys(set.selector))];
  return (key, value) =>
    !Object.hasOwn(ofRoles, key) &&
    (!selected.has(key) ||
      set.podLabels[key] === value ||
      selects(set.selector, { ...set.podLabels, [key]: value }));
}

/** An undo puts back only the template, so the Services still select the labels that the stable pods have. */
export function labelsForRollback(spec: RolloutSpec, desired?: Revision, stable?: Revision): Labels {
  if (!desired || !stable || !isReplicaSet(desired) || !isReplicaSet(stable)) return {};
  if (desired.firstRevision > stable.firstRevision) return {};
  const labels = without(contested(spec, stable).labels, stable.podLabels);
  const canBorrow = borrower(spec, desired);
  return Object.fromEntries(Object.entries(labels).filter(([key, value]) => canBorrow(key, value)));
}

/** The metadata of a ReplicaSet's pods as it was before any role, with the pod hash. */
export function metadataBeforeRoles(spec: RolloutSpec, set: ReplicaSet): Required<PodMetadata> {
  const role = recordedMetadata(set, EPHEMERAL_METADATA);
  return {
    // Argo Rollouts takes a label away when its role ends, even one that the template had.
    labels: {
      ...entriesUnder(contested(spec, set).labels, set.metadata.labels),
      ...without(role.labels, ownLabels(set)),
    },
    annotations: {
      ...recordedMetadata(set, REPLACED_POD_METADATA).annotations,
      ...without(role.annotations, set.podAnnotations),
    },
  };
}
