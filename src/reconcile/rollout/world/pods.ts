import * as E from 'fp-ts/lib/Either.js';
import { decodePod, type Pod } from '../../../api/kinds/pod.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { POD_HASH_LABEL, SPARE_POD } from '../../../api/names.js';
import { PODS } from '../../../api/resources.js';
import { formatSelector } from '../../../api/selector.js';
import { SECOND } from '../../../api/time.js';
import { readId, type Read } from '../../../dsl/action.js';
import { memoize } from '../../../dsl/memoize.js';
import type { PassMemory } from '../../../dsl/reconciler.js';

export const listPods = (set: ReplicaSet): Read => ({
  verb: 'list',
  resource: PODS,
  namespace: set.metadata.namespace,
  labelSelector: formatSelector(set.selector) || POD_HASH_LABEL,
  mayBeDenied: true,
});

/** A ReplicaSet's live pods, or undefined until this pass has listed them. */
export function podsOf({ replies }: PassMemory, set: ReplicaSet): Pod[] | undefined {
  // Most passes read nothing.
  if (Object.keys(replies).length === 0) return undefined;
  const listed = replies[readId(listPods(set))];
  return (
    listed && decodePods(listed).filter(pod => pod.metadata.controller?.uid === set.metadata.uid && !pod.over)
  );
}

const decodePods = memoize((listed: readonly unknown[]): Pod[] =>
  listed
    .map(decodePod)
    .filter(E.isRight)
    .map(pod => pod.right),
);

type PodOwner = Pick<ReplicaSet, 'minReadySeconds'>;

export function availableAt({ readySince }: Pod, { minReadySeconds }: PodOwner): number {
  if (readySince === undefined) return Infinity;
  return minReadySeconds === 0 ? 0 : readySince + minReadySeconds * SECOND;
}

export const isAvailable = (pod: Pod, set: PodOwner, now: number): boolean => availableAt(pod, set) <= now;

/** A ReplicaSet's counts lag an eviction, so the pods that were just listed overrule them. */
export function recount(memory: PassMemory, set: ReplicaSet, now: number): ReplicaSet {
  const pods = podsOf(memory, set);
  const available = pods?.filter(pod => isAvailable(pod, set, now)).length ?? set.available;
  if (!pods || available >= set.available) return set;
  const ready = Math.min(set.ready, pods.filter(pod => pod.readySince !== undefined).length);
  return { ...set, available, ready, caughtUp: false };
}

/** No rule but the restart's own sees the spare pod, so none takes it away, or counts on it. */
export function withoutSpare(set: ReplicaSet): ReplicaSet {
  if (set.size !== 2 || !(SPARE_POD in set.metadata.annotations)) return set;
  const [pods, ready, available] = [
    Math.min(1, set.pods),
    Math.min(1, set.ready),
    Math.min(1, set.available),
  ];
  return { ...set, size: 1, pods, ready, available, withSpare: { available: set.available } };
}

/** Only our clock may say that a listed pod is short of `minReadySeconds`, so it is neither removed nor given up on. */
export const mayBeAvailable = (set: Revision): number => (set.caughtUp ? set.available : set.ready);
