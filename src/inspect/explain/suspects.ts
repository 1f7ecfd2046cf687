/** The pods that may be why a Rollout is short of them, found with a few lists however many Rollouts there are. */
import { chunksOf } from 'fp-ts/lib/Array.js';
import { groupBy } from 'fp-ts/lib/NonEmptyArray.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { CONTROLLER_REVISION_LABEL, POD_HASH_LABEL } from '../../api/names.js';
import { isSettled } from '../../api/rollout-facts.js';
import type { Pod } from '../../reconcile/analysis/pod-faults.js';
import { faultsAmong, type PodFault } from './pod-causes.js';

/** Any other text would spoil the selector for all. */
const IS_HASH = /^[a-z\d]{1,63}$/;
/** Keeps an address short. */
const HASHES_PER_LIST = 300;
const NAMES_PER_LIST = 60;

const IS_NAME = /^[a-z\d]([a-z\d.-]{0,61}[a-z\d])?$/;

/** The label by which its pods name their revision. */
const labelOf = ({ spec }: Rollout) => (namesStatefulSet(spec) ? CONTROLLER_REVISION_LABEL : POD_HASH_LABEL);

/** The values of that label whose pods may be at fault. A Rollout that has all its pods has none. */
export function suspectRevisions({ spec, status = {} }: Rollout): string[] {
  const { phase, currentPodHash, stableRS, replicas = 0, availableReplicas = 0 } = status;
  if (phase === 'Healthy' || availableReplicas >= replicas) return [];
  const prefix = namesStatefulSet(spec) ? `${spec.workloadRef?.name ?? ''}-` : '';
  return (isSettled(status) ? [stableRS] : [currentPodHash, stableRS])
    .flatMap(hash => (hash && IS_HASH.test(hash) ? prefix + hash : []))
    .filter(value => !prefix || IS_NAME.test(value));
}

/** A label selector for each list. */
export const suspectSelectors = (rollouts: readonly Rollout[]): string[] =>
  Object.entries(groupBy(labelOf)([...rollouts])).flatMap(([label, alike]) =>
    chunksOf(label === POD_HASH_LABEL ? HASHES_PER_LIST : NAMES_PER_LIST)([
      ...new Set(alike.flatMap(suspectRevisions)),
    ]).map(values => `${label} in (${values.join()})`),
  );

export type PodsByRevision = ReadonlyMap<string, readonly Pod[]>;

export function byRevision(pods: readonly Pod[]): PodsByRevision {
  const keyOf = ({ metadata }: Pod) =>
    `${metadata.namespace}/${metadata.labels?.[CONTROLLER_REVISION_LABEL] ?? metadata.labels?.[POD_HASH_LABEL] ?? ''}`;
  return new Map(Object.entries(groupBy(keyOf)([...pods])));
}

export const faultsIn = (rollout: Rollout, pods: PodsByRevision): PodFault[] =>
  faultsAmong(
    suspectRevisions(rollout).flatMap(hash => pods.get(`${rollout.metadata.namespace}/${hash}`) ?? []),
  );
