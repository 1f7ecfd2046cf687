import * as t from 'io-ts';
import { withoutCredentials } from '../credentials.js';
import { podSpecDigest } from '../hash/index.js';
import { reusing } from '../json.js';
import { POD_HASH_LABEL } from '../names.js';
import { childrenOf, decoder, type Kind, type Metadata } from '../object.js';
import { REPLICA_SETS } from '../resources.js';
import { imagesOf, LabelSelector, PodTemplate } from '../schema/pod.js';
import { firstRevisionOf, revisionOf, type Revision, type RevisionRecord } from './revision.js';

/** Its `size` is `spec.replicas`, and its `pods` are `status.replicas`. */
export interface ReplicaSet extends Revision {
  readonly minReadySeconds: number;
  readonly selector: LabelSelector;
  readonly affinity?: unknown;
  /** Set in a Rollout's world, whose counts leave out a restart's spare pod. This is the count with it. */
  readonly withSpare?: { readonly available: number };
}

export const isReplicaSet = (revision: RevisionRecord): revision is ReplicaSet => 'selector' in revision;

const Raw = t.intersection([
  t.type({
    spec: t.intersection([
      t.type({ replicas: t.number, selector: LabelSelector, template: PodTemplate }),
      t.partial({ minReadySeconds: t.number }),
    ]),
  }),
  t.partial({
    status: t.partial({
      replicas: t.number,
      readyReplicas: t.number,
      availableReplicas: t.number,
      observedGeneration: t.number,
      conditions: t.array(t.partial({ type: t.string, reason: t.string, message: t.string })),
    }),
  }),
]);

const orphansIn = (namespace: string): string => `${namespace}/orphans`;
const orphansLabelled = (namespace: string, [key, value]: [string, string]): string =>
  `${orphansIn(namespace)}/${key}=${value}`;

/**
 * The index key of the orphans that a selector may match. A restore can orphan thousands in one namespace, and
 * each must not wake every Rollout there. Any one label will do; one that names the Rollout is likely its own.
 */
export function orphansFor({ namespace, name }: Metadata, selector: LabelSelector | undefined): string {
  const labels = Object.entries(selector?.matchLabels ?? {});
  const label =
    labels.find(([, value]) => value === name) ??
    labels.filter(([, value]) => name.includes(value)).sort(([, a], [, b]) => b.length - a.length)[0] ??
    labels[0];
  return label ? orphansLabelled(namespace, label) : orphansIn(namespace);
}

export const ReplicaSets: Kind<ReplicaSet> = {
  resource: REPLICA_SETS,
  // Leaves out the ReplicaSets of Deployments.
  labelSelector: POD_HASH_LABEL,
  indexes: ({ metadata: { namespace, controller, labels } }) =>
    controller
      ? [childrenOf(controller.kind, namespace, controller.name)]
      : [orphansIn(namespace), ...Object.entries(labels).map(label => orphansLabelled(namespace, label))],
  decode: decoder(Raw, ({ spec, status = {} }, metadata, earlier): ReplicaSet => {
    const sameSpec = metadata.generation > 0 && earlier?.metadata.generation === metadata.generation;
    const failure = status.conditions?.find(condition => condition.type === 'ReplicaFailure');
    return {
      metadata,
      hash: metadata.labels[POD_HASH_LABEL] ?? '',
      revision: revisionOf(metadata),
      firstRevision: firstRevisionOf(metadata),
      size: spec.replicas,
      pods: status.replicas ?? 0,
      ready: Math.min(spec.replicas, status.readyReplicas ?? 0),
      available: Math.min(spec.replicas, status.availableReplicas ?? 0),
      caughtUp: (status.observedGeneration ?? 0) >= metadata.generation,
      minReadySeconds: spec.minReadySeconds ?? 0,
      selector: spec.selector,
      podLabels: reusing(metadata.labels, spec.template.metadata?.labels ?? {}),
      podAnnotations: spec.template.metadata?.annotations ?? {},
      podSpecDigest: sameSpec ? earlier.podSpecDigest : podSpecDigest(spec.template.spec),
      images: sameSpec ? earlier.images : imagesOf(spec.template),
      affinity: spec.template.spec?.affinity,
      failure: failure && {
        reason: failure.reason ?? '',
        message: withoutCredentials(failure.message ?? '', spec.template),
      },
    };
  }),
};
