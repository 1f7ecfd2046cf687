/** How a query names the new revision, and the pods that serve now in its place. */
import { STATEFUL_SETS } from '../../../api/resources.js';
import { literal } from './promql.js';
import type { Subject } from './subject.js';

export type Placed = Subject & { readonly namespace: string };

export interface Revision {
  readonly isNew: boolean;
  readonly namespace: string;
  /** Empty without a router. */
  readonly service: string;
  /** A regular expression for what tells its pods from others, and the labels that may hold that. */
  readonly pods: string;
  readonly podLabels: readonly string[];
}

/** Any hash of a workload's pod template. A shorter one is too rare to tell from a word, as in `web-db`. */
export const ANY_HASH = '[4-9bcdf]{6,10}';

/** Kubernetes keeps 58 characters of a pod's name before its random end, and a hash with its hyphens takes 12. */
export const LONGEST_NAME = 46;

/** A StatefulSet's pod keeps its name from one revision to the next, so only its label tells them apart. */
export const hasHashInPodNames = ({ workload }: Subject): boolean => workload.kind !== STATEFUL_SETS.kind;

/** `controller-revision-hash`, as Prometheus spells it. */
export const REVISION_LABEL = 'controller_revision_hash';

const POD_NAME_LABELS = ['pod', 'kubernetes_pod_name', 'exported_pod', 'pod_name', 'k8s_pod_name'];

const podsOf = (subject: Subject, hash: string) =>
  hasHashInPodNames(subject)
    ? { pods: `${literal(subject.name)}-${hash}-[^-]+`, podLabels: POD_NAME_LABELS }
    : { pods: `${literal(subject.name)}-${hash}`, podLabels: [REVISION_LABEL] };

export const newRevision = (subject: Placed): Revision => ({
  isNew: true,
  // The same manifests may be applied to another namespace.
  namespace: '{{args.namespace}}',
  service: subject.routed?.app.canaryService ?? '',
  ...podsOf(subject, '{{args.pod-hash}}'),
});

export const servingNow = (subject: Placed): Revision => ({
  isNew: false,
  namespace: subject.namespace,
  service: subject.routed?.app.service.metadata.name ?? '',
  ...podsOf(subject, ANY_HASH),
});

export const losesHash = (subject: Subject): boolean =>
  hasHashInPodNames(subject) && subject.name.length > LONGEST_NAME;
