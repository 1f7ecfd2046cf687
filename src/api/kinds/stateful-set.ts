/** A StatefulSet that a Rollout releases, with the revisions and pods that Kubernetes makes for it. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { jsonIn } from '../decode.js';
import { podSpecDigest } from '../hash/index.js';
import { reusing } from '../json.js';
import {
  CLAIM,
  CLAIMED_LABEL,
  CONTROLLER_REVISION_LABEL,
  DESIRED_REPLICAS,
  STATEFUL_POD_LABEL,
} from '../names.js';
import { childrenOf, decoder, type Kind, type KubeObject, type Metadata } from '../object.js';
import { CONTROLLER_REVISIONS, PODS, STATEFUL_SETS } from '../resources.js';
import { imagesOf, LabelSelector, PodTemplate } from '../schema/pod.js';
import type { RolloutSpec } from '../schema/rollout.js';
import { decodePod, type Pod } from './pod.js';
import { firstRevisionOf, type RevisionRecord } from './revision.js';
import type { Rollout } from './rollout.js';

/** The highest partition that Kubernetes takes. Behind it no pod is updated, and each that is made gets the old revision. */
export const SHUT = 2 ** 31 - 1;

export interface StatefulSet {
  readonly metadata: Metadata;
  readonly template: PodTemplate;
  readonly selector: LabelSelector;
  readonly replicas: number;
  readonly minReadySeconds: number;
  /** The ordinal of its first pod. A partition counts from there. */
  readonly firstOrdinal: number;
  /** `OrderedReady`: no pod is made while one below it is down. */
  readonly isOrdered: boolean;
  readonly isOnDelete: boolean;
  /** Undefined if it has no `rollingUpdate`. */
  readonly partition?: number;
  /** Whether its status describes the present spec. */
  readonly caughtUp: boolean;
  /** The hash of `status.currentRevision`, which a pod below the partition is made from. */
  readonly fallback?: string;
  /** The hash of `status.updateRevision`, which the others are made from. */
  readonly update?: string;
  readonly available: number;
  readonly claim?: Claim;
}

const Claim = t.intersection([
  t.type({
    rollout: t.string,
    /** The one that its owner gave it, which it gets back. */
    partition: t.number,
    /** The stable revision's hash, should the Rollout's status be lost. */
    stable: t.string,
  }),
  t.partial({
    /** The partition that we opened, which tells it from one that someone else did. */
    openAt: t.number,
    /** When the pod that it was opened for should exist. */
    openUntil: t.string,
  }),
]);
export type Claim = t.TypeOf<typeof Claim>;

const claimIn = ({ labels, annotations }: Metadata): Claim | undefined =>
  CLAIMED_LABEL in labels ? jsonIn(Claim, annotations[CLAIM]) : undefined;

/** The Rollout that keeps a StatefulSet's partition. */
export const claimantOf = ({ metadata }: KubeObject): string | undefined => claimIn(metadata)?.rollout;

/** A ControllerRevision's name is its StatefulSet's, and then its hash. */
const hashIn = (name?: string): string | undefined => name?.slice(name.lastIndexOf('-') + 1) || undefined;

const Raw = t.intersection([
  t.type({
    spec: t.intersection([
      t.type({ template: PodTemplate, selector: LabelSelector }),
      t.partial({
        replicas: t.number,
        minReadySeconds: t.number,
        podManagementPolicy: t.string,
        ordinals: t.partial({ start: t.number }),
        updateStrategy: t.partial({ type: t.string, rollingUpdate: t.partial({ partition: t.number }) }),
      }),
    ]),
  }),
  t.partial({
    status: t.partial({
      observedGeneration: t.number,
      currentRevision: t.string,
      updateRevision: t.string,
      availableReplicas: t.number,
    }),
  }),
]);

export const StatefulSets: Kind<StatefulSet> = {
  resource: STATEFUL_SETS,
  decode: decoder(Raw, ({ spec, status = {} }, metadata, earlier?: StatefulSet): StatefulSet => {
    const { type, rollingUpdate } = spec.updateStrategy ?? {};
    return {
      metadata,
      template: reusing(earlier?.template, spec.template),
      selector: spec.selector,
      replicas: spec.replicas ?? 1,
      minReadySeconds: spec.minReadySeconds ?? 0,
      firstOrdinal: spec.ordinals?.start ?? 0,
      isOrdered: spec.podManagementPolicy !== 'Parallel',
      isOnDelete: type === 'OnDelete',
      partition: rollingUpdate && (rollingUpdate.partition ?? 0),
      caughtUp: (status.observedGeneration ?? 0) >= metadata.generation,
      fallback: hashIn(status.currentRevision),
      update: hashIn(status.updateRevision),
      available: status.availableReplicas ?? 0,
      claim: claimIn(metadata),
    };
  }),
};

/** These are always watched, as their Rollout may have been deleted while no controller ran. */
export const ClaimedStatefulSets: Kind<StatefulSet> = {
  ...StatefulSets,
  labelSelector: CLAIMED_LABEL,
  indexes: ({ metadata, claim }) => (claim ? [childrenOf('Rollout', metadata.namespace, claim.rollout)] : []),
};

export const namesStatefulSet = ({ workloadRef }: RolloutSpec): boolean =>
  workloadRef?.kind === STATEFUL_SETS.kind;

/** How many pods a Rollout is to have, by the Rollout alone. The controller notes a StatefulSet's size on it. */
export function sizeOf({ metadata, spec, status }: Rollout): number {
  if (!namesStatefulSet(spec)) return spec.replicas ?? 1;
  const noted = Number.parseInt(metadata.annotations[DESIRED_REPLICAS] ?? '');
  return noted >= 0 ? noted : (status?.replicas ?? 0);
}

/** The index key of a StatefulSet's revisions, and of its pods. */
export const ofStatefulSet = (namespace: string, name: string): string =>
  childrenOf(STATEFUL_SETS.kind, namespace, name);

const byStatefulSet = ({ metadata: { namespace, controller } }: KubeObject): string[] =>
  controller?.kind === STATEFUL_SETS.kind ? [ofStatefulSet(namespace, controller.name)] : [];

/** Other controllers keep what they like in `data`. */
const WithTemplate = t.type({ spec: t.type({ template: PodTemplate }) });

export const ControllerRevisions: Kind<RevisionRecord> = {
  resource: CONTROLLER_REVISIONS,
  indexes: byStatefulSet,
  decode: decoder(
    t.intersection([t.type({ revision: t.number }), t.partial({ data: t.unknown })]),
    ({ revision, data }, metadata): RevisionRecord => {
      const template = WithTemplate.is(data) ? data.spec.template : {};
      return {
        metadata,
        hash: hashIn(metadata.name) ?? '',
        revision,
        firstRevision: firstRevisionOf(metadata) || revision,
        images: imagesOf(template),
        podLabels: template.metadata?.labels ?? {},
        podAnnotations: template.metadata?.annotations ?? {},
        podSpecDigest: podSpecDigest(template.spec),
      };
    },
  ),
};

export interface StatefulPod extends Pod {
  readonly ordinal: number;
  /** That of its revision. */
  readonly hash?: string;
}

export const StatefulPods: Kind<StatefulPod> = {
  resource: PODS,
  labelSelector: STATEFUL_POD_LABEL,
  indexes: byStatefulSet,
  decode: raw =>
    E.map((pod: Pod): StatefulPod => {
      const { name, labels } = pod.metadata;
      const ordinal = Number(name.slice(name.lastIndexOf('-') + 1));
      return { ...pod, ordinal, hash: hashIn(labels[CONTROLLER_REVISION_LABEL]) };
    })(decodePod(raw)),
};
