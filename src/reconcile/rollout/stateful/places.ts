/** A StatefulSet has a place for each of its replicas. A pod that leaves one is followed by another of the same name. */
import type { Revision } from '../../../api/kinds/revision.js';
import type { StatefulPod } from '../../../api/kinds/stateful-set.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { isAvailable } from '../world/pods.js';
import { MAX_STATEFUL_PODS } from '../world/stateful.js';
import type { StatefulWorld } from '../world/world.js';

export interface Place {
  /** From 0, as a partition counts. */
  readonly index: number;
  readonly name: string;
  /** Undefined while the place is empty, or its pod is on its way out. */
  readonly pod?: StatefulPod;
  readonly leaving?: StatefulPod;
  /** It has an available pod. */
  readonly isUp: boolean;
}

export const placesOf = oncePerWorld(({ stateful: { set, pods }, now }: StatefulWorld): readonly Place[] => {
  const byOrdinal = new Map(pods.map(pod => [pod.ordinal, pod]));
  return Array.from({ length: Math.min(set.replicas, MAX_STATEFUL_PODS) }, (_, index) => {
    const ordinal = set.firstOrdinal + index;
    const found = byOrdinal.get(ordinal);
    const [pod, leaving] = found?.over ? [undefined, found] : [found, undefined];
    const isUp = pod !== undefined && isAvailable(pod, set, now);
    return { index, name: `${set.metadata.name}-${ordinal}`, pod, leaving, isUp };
  });
});

export const runs = ({ pod }: Place, revision?: Revision): boolean =>
  revision !== undefined && pod?.hash === revision.hash;

/** A pod that a scaling has left without a place, and that Kubernetes has yet to remove. */
export const surplusPod = ({ stateful: { set, pods } }: StatefulWorld): StatefulPod | undefined =>
  pods.find(({ ordinal }) => ordinal < set.firstOrdinal || ordinal >= set.firstOrdinal + set.replicas);
