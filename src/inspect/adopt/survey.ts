/** What `adopt` has read, from a cluster or from files. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { deployerOf, type Deployer } from '../../api/deployers.js';
import { decodeMetadata, type Owner, type Resource } from '../../api/object.js';
import {
  ANALYSIS_TEMPLATES,
  DEPLOYMENTS,
  HPAS,
  ROLLOUTS,
  SERVICES,
  STATEFUL_SETS,
} from '../../api/resources.js';
import { isObject } from '../../api/schema/codec.js';
import type { Adoption, Authored } from '../../routers/common/adoption.js';
import { ROUTERS } from '../../routers/index.js';
import { authored } from './authored.js';

const resource = (apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`): Resource => ({
  apiVersion,
  kind,
  plural,
});

export const SCALED_OBJECTS = resource('keda.sh/v1alpha1', 'ScaledObject');
export const VPAS = resource('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler');
export const CLAIMS = resource('v1', 'PersistentVolumeClaim');
export const BUDGETS = resource('policy/v1', 'PodDisruptionBudget');
export const INGRESSES = resource('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const WORKLOADS = [DEPLOYMENTS, ROLLOUTS, STATEFUL_SETS, resource('apps/v1', 'DaemonSet')];

/** The kinds that can be adopted. A bare name means the first that has it. */
export const ADOPTABLE = [DEPLOYMENTS, STATEFUL_SETS];

/** What the user named. */
export interface Wanted {
  readonly kind?: Resource;
  readonly name?: string;
}

/** What is read in a Deployment's namespace. */
export const NEIGHBOURS = [...WORKLOADS, SERVICES, HPAS, SCALED_OBJECTS, VPAS, CLAIMS, ANALYSIS_TEMPLATES];

/** And in a StatefulSet's, whose traffic is not steered. */
export const STATEFUL_NEIGHBOURS = [ROLLOUTS, HPAS, SCALED_OBJECTS, BUDGETS, SERVICES, ANALYSIS_TEMPLATES];

export const ADOPTIONS: readonly Adoption[] = ROUTERS.flatMap(({ adoption }) => adoption ?? []);

export interface Found {
  readonly object: Authored;
  /** As it was read, with its status. */
  readonly raw: Readonly<Record<string, unknown>>;
  readonly deployer?: Deployer;
  /** The object that controls it, such as an operator's. */
  readonly owner?: Owner;
  /** From the API server, perhaps by way of a file. */
  readonly isLive: boolean;
}

export interface Survey {
  readonly source: 'cluster' | 'files';
  /** Files may leave it to the time when they are applied. */
  readonly namespace?: string;
  readonly workload: Found;
  /** The workload among them. Routes may be in other namespaces. */
  readonly found: readonly Found[];
  /** The kinds that may not be listed in the namespace. */
  readonly refused: readonly Resource[];
  /** The kinds of route that may be listed only there. */
  readonly confined: readonly Resource[];
  /** The kinds that the cluster lacks. */
  readonly unserved: readonly Resource[];
}

const Named = t.type({ apiVersion: t.string, kind: t.string, metadata: t.type({ name: t.string }) });

export function foundOf(raw: unknown): Found | undefined {
  if (!isObject(raw) || !isObject(raw.metadata)) return undefined;
  const isLive = raw.metadata.uid !== undefined || raw.metadata.resourceVersion !== undefined;
  const decoded = decodeMetadata({ metadata: { uid: '', resourceVersion: '', ...raw.metadata } });
  if (E.isLeft(decoded) || !Named.is(raw)) return undefined;
  const metadata = decoded.right;
  // `helm template` leaves no other mark.
  const isRendered = !isLive && metadata.labels['app.kubernetes.io/managed-by'] === 'Helm';
  return {
    object: authored(raw, isLive),
    raw,
    deployer: deployerOf({ metadata }) ?? (isRendered ? { tool: 'Helm', kind: 'release' } : undefined),
    owner: metadata.controller,
    isLive,
  };
}

export const groupOf = ({ apiVersion }: { readonly apiVersion: string }): string =>
  apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

/** In any version. Knative's Service is not a Service. */
export const isA = (object: Pick<Authored, 'apiVersion' | 'kind'>, kind: Resource): boolean =>
  object.kind === kind.kind && groupOf(object) === groupOf(kind);

export const mayBeIn = (namespace: string | undefined, { metadata }: Authored): boolean =>
  namespace === undefined || (metadata.namespace ?? namespace) === namespace;

export const neighbours = ({ found, namespace }: Survey, ...kinds: Resource[]): Found[] =>
  found.filter(({ object }) => mayBeIn(namespace, object) && kinds.some(kind => isA(object, kind)));

/** The one that applying this object would replace. */
export const counterpartOf = ({ found, namespace }: Survey, other: Authored): Found | undefined =>
  found.find(
    ({ object }) =>
      object.metadata.name === other.metadata.name &&
      isA(object, { ...other, plural: '' }) &&
      mayBeIn(other.metadata.namespace ?? namespace, object),
  );

/** Which of these kinds could not be listed. */
export const refusedOf = ({ refused }: Survey, ...kinds: readonly Resource[]): string[] =>
  kinds.filter(kind => refused.some(other => isA(other, kind))).map(({ plural }) => plural);
