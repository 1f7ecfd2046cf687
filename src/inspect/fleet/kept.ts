/** The little that the fleet keeps of each object, as it holds those of the whole cluster. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { claimantOf } from '../../api/kinds/stateful-set.js';
import {
  CLAIMED_LABEL,
  DESIRED_REPLICAS,
  POD_HASH_LABEL,
  REVISION,
  WORKLOAD_GENERATION,
} from '../../api/names.js';
import {
  childrenOf,
  decoder,
  type Kind,
  type KubeObject,
  type Labels,
  type Metadata,
} from '../../api/object.js';
import { describeProblem } from '../../api/problem.js';
import { ANALYSIS_RUNS, EXPERIMENTS, REPLICA_SETS, ROLLOUTS, STATEFUL_SETS } from '../../api/resources.js';
import { imagesOf } from '../../api/schema/pod.js';
import { lastEdit } from '../explain/pending.js';

export interface KeptRollout extends KubeObject {
  /** Without its pod template, or else why it cannot be read. */
  readonly rollout: E.Either<string, Rollout>;
  /** Undefined if its template is a workload's. */
  readonly images?: readonly string[];
  readonly editedAt: number;
}

export interface KeptReplicaSet extends KubeObject {
  readonly hash: string;
  readonly available: number;
  readonly images: readonly string[];
}

export interface KeptStatefulSet extends KubeObject {
  /** The Rollout that releases it. */
  readonly claimant?: string;
  readonly images: readonly string[];
}

const NO_LABELS: Labels = {};
const NO_NAMES: readonly string[] = [];

function lean(metadata: Metadata, labels = NO_LABELS, annotations = NO_LABELS): Metadata {
  const { controller } = metadata;
  return {
    ...metadata,
    labels,
    annotations,
    creationTimestamp: '',
    controller: controller && { apiVersion: '', kind: controller.kind, name: controller.name, uid: '' },
    managers: NO_NAMES,
    appliers: NO_NAMES,
  };
}

export const KeptRollouts: Kind<KeptRollout> = {
  resource: ROLLOUTS,
  decode: decoder(t.unknown, (raw, whole): KeptRollout => {
    const read = Object.entries(whole.annotations).filter(([key]) =>
      [REVISION, WORKLOAD_GENERATION, DESIRED_REPLICAS].includes(key),
    );
    const metadata = lean(whole, whole.labels, Object.fromEntries(read));
    const editedAt = lastEdit(raw);
    const decoded = Rollouts.decode(raw);
    if (E.isLeft(decoded)) return { metadata, editedAt, rollout: E.left(describeProblem(decoded.left)) };
    const { template = {}, ...spec } = decoded.right.spec;
    const images = spec.workloadRef ? undefined : imagesOf(template);
    return { metadata, editedAt, images, rollout: E.right({ ...decoded.right, metadata, spec }) };
  }),
};

const RawReplicaSet = t.intersection([
  t.type({ spec: t.type({ replicas: t.number, template: t.type({ spec: t.UnknownRecord }) }) }),
  t.partial({ status: t.partial({ availableReplicas: t.number }) }),
]);

export const KeptReplicaSets: Kind<KeptReplicaSet> = {
  resource: REPLICA_SETS,
  labelSelector: POD_HASH_LABEL,
  indexes: ({ metadata: { namespace, controller } }) =>
    controller ? [childrenOf(controller.kind, namespace, controller.name)] : [],
  decode: decoder(RawReplicaSet, ({ spec, status }, metadata) => ({
    metadata: lean(metadata),
    hash: metadata.labels[POD_HASH_LABEL] ?? '',
    available: Math.min(spec.replicas, status?.availableReplicas ?? 0),
    images: imagesOf(spec.template),
  })),
};

export const KeptStatefulSets: Kind<KeptStatefulSet> = {
  resource: STATEFUL_SETS,
  labelSelector: CLAIMED_LABEL,
  decode: decoder(
    t.type({ spec: t.type({ template: t.type({ spec: t.UnknownRecord }) }) }),
    ({ spec }, metadata) => ({
      metadata: lean(metadata),
      claimant: claimantOf({ metadata }),
      images: imagesOf(spec.template),
    }),
  ),
};

const ownerOnly = decoder(t.unknown, (_, metadata): KubeObject => ({ metadata: lean(metadata) }));

export const KeptRuns: Kind<KubeObject> = { resource: ANALYSIS_RUNS, decode: ownerOnly };
export const KeptExperiments: Kind<KubeObject> = { resource: EXPERIMENTS, decode: ownerOnly };
