/** A StatefulSet as the rules see it, with its revisions and its pods. */
import * as E from 'fp-ts/lib/Either.js';
import { podSpecDigest } from '../../../api/hash/index.js';
import { sameJson } from '../../../api/json.js';
import type { Revision, RevisionRecord } from '../../../api/kinds/revision.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import {
  ControllerRevisions,
  namesStatefulSet,
  ofStatefulSet,
  StatefulPods,
  StatefulSets,
  type StatefulPod,
  type StatefulSet,
} from '../../../api/kinds/stateful-set.js';
import { targetOf, type KubeObject } from '../../../api/object.js';
import { PODS, STATEFUL_SETS } from '../../../api/resources.js';
import type { PodTemplate } from '../../../api/schema/pod.js';
import { formatSelector } from '../../../api/selector.js';
import { readId, type Read } from '../../../dsl/action.js';
import { memoize } from '../../../dsl/memoize.js';
import type { View } from '../../../dsl/reconciler.js';
import type { Observed } from './observe.js';
import { isAvailable } from './pods.js';

export interface ObservedStatefulSet {
  readonly set: StatefulSet;
  readonly revisions: readonly RevisionRecord[];
  readonly pods: readonly StatefulPod[];
  /** Why its revisions or its pods cannot be read. */
  readonly unreadable?: string;
}

/** `stray` is one that the Rollout has claimed. A mistake in `workloadRef` must not put it out of an abort's reach. */
export function observeStatefulSet(
  view: View,
  { metadata: { namespace }, spec }: Rollout,
  stray?: StatefulSet,
): ObservedStatefulSet | undefined {
  const named = namesStatefulSet(spec) && view.get(StatefulSets, namespace, spec.workloadRef?.name ?? '');
  const set = named || stray;
  if (!set) return undefined;
  const index = ofStatefulSet(namespace, set.metadata.name);
  const isOwn = ({ metadata }: KubeObject) => metadata.controller?.uid === set.metadata.uid;
  const refused = [view.availability(ControllerRevisions), view.availability(StatefulPods)].find(
    state => typeof state === 'object',
  );
  return {
    set,
    revisions: view.indexed(ControllerRevisions, index).filter(isOwn),
    pods: view.indexed(StatefulPods, index).filter(isOwn),
    unreadable: refused?.unavailable,
  };
}

export interface Stateful {
  readonly set: StatefulSet;
  /** Oldest first. */
  readonly revisions: readonly Revision[];
  /** The one that runs its template, once Kubernetes has made that. */
  readonly latest?: Revision;
  /** Each that it has, lowest first. Those that a scaling has left outside its ordinals are among them. */
  readonly pods: readonly StatefulPod[];
}

/** The rules go through a StatefulSet's places one by one. */
export const MAX_STATEFUL_PODS = 10_000;

export const listStatefulPods = ({ metadata, selector }: StatefulSet): Read => ({
  verb: 'list',
  resource: PODS,
  namespace: metadata.namespace,
  labelSelector: formatSelector(selector),
  // Until it has seen the partition shut, Kubernetes may replace a pod itself.
  dependsOn: targetOf(STATEFUL_SETS, { metadata }),
  mayBeDenied: true,
});

const decodePods = memoize((listed: readonly unknown[]): StatefulPod[] =>
  listed.map(raw => StatefulPods.decode(raw)).flatMap(pod => (E.isRight(pod) ? pod.right : [])),
);

export function statefulOf({ stateful, memory }: Observed, now: number): Stateful | undefined {
  if (!stateful) return undefined;
  const { set } = stateful;
  // Only a list shows that a pod is gone before its watch does.
  const listed = memory.replies[readId(listStatefulPods(set))];
  const pods = (listed ? decodePods(listed) : stateful.pods)
    .filter(({ metadata }) => metadata.controller?.uid === set.metadata.uid)
    .sort((a, b) => a.ordinal - b.ordinal);
  const revisions = stateful.revisions
    .map((record): Revision => {
      const own = pods.filter(pod => pod.hash === record.hash && !pod.over);
      return {
        ...record,
        size: own.length,
        pods: own.length,
        ready: own.filter(pod => pod.readySince !== undefined).length,
        available: own.filter(pod => isAvailable(pod, set, now)).length,
        caughtUp: set.caughtUp,
      };
    })
    .sort((a, b) => a.firstRevision - b.firstRevision);
  // Each write of the partition puts the StatefulSet's status behind for a moment, and is no new template.
  const latest = revisions.find(
    each => each.hash === set.update && (set.caughtUp || isRevisionOf(each, set.template)),
  );
  return { set, revisions, latest, pods };
}

const digestOf = memoize((template: PodTemplate) => podSpecDigest(template.spec));

export const isRevisionOf = (
  { podSpecDigest, podLabels, podAnnotations }: RevisionRecord,
  template: PodTemplate,
): boolean =>
  podSpecDigest === digestOf(template) &&
  sameJson(podLabels, template.metadata?.labels ?? {}) &&
  sameJson(podAnnotations, template.metadata?.annotations ?? {});
