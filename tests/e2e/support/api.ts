import * as E from 'fp-ts/lib/Either.js';
import { parseAllDocuments } from 'yaml';
import { POD_HASH_LABEL } from '../../../src/api/names.js';
import type { Resource } from '../../../src/api/object.js';
import { APPLY_PATCH, JSON_PATCH, MERGE_PATCH, pathOf } from '../../../src/kube/client.js';
import type { ApiCall, KubeClient } from '../../../src/kube/client.js';

/** Whatever the API server sent. Tests assert on it rather than decode it. */
export type Json = ReturnType<typeof JSON.parse>;

const API_VERSIONS = {
  v1: ['Pod', 'PodTemplate', 'Service', 'ServiceAccount', 'Event', 'ConfigMap', 'Secret', 'ResourceQuota'],
  'apps/v1': ['ReplicaSet', 'Deployment', 'StatefulSet'],
  'batch/v1': ['Job'],
  'autoscaling/v2': ['HorizontalPodAutoscaler'],
  'policy/v1': ['PodDisruptionBudget'],
  'discovery.k8s.io/v1': ['EndpointSlice'],
  'argoproj.io/v1alpha1': ['Rollout', 'AnalysisTemplate', 'AnalysisRun', 'Experiment'],
};

function resourceOf(kind: string | Resource, apiVersion?: string): Resource {
  if (typeof kind !== 'string') return kind;
  apiVersion ??= Object.entries(API_VERSIONS).find(([, kinds]) => kinds.includes(kind))?.[0];
  if (!apiVersion) throw new Error(`The harness does not know the kind ${kind}: pass a Resource`);
  const plural = `${kind.toLowerCase().replace(/s$/, 'se')}s`;
  return { apiVersion, kind, plural, ...(/^(Cluster|Namespace$)/.test(kind) && { clusterScoped: true }) };
}

export const objectsIn = (yaml: string): Json[] =>
  parseAllDocuments(yaml, { version: '1.1' }).flatMap(document => {
    if (document.errors.length > 0) throw document.errors[0];
    return document.toJS({ maxAliasCount: -1 }) ?? [];
  });

/** An administrator's access to one namespace. A refused request throws an error with its `code`. */
export class Api {
  constructor(
    readonly client: KubeClient,
    readonly namespace: string,
  ) {}

  path(kind: string | Resource, ...rest: string[]) {
    return pathOf(resourceOf(kind), this.namespace, ...rest);
  }

  async send(call: ApiCall): Promise<Json> {
    const reply = await this.client.send(call);
    if (E.isRight(reply)) return reply.right;
    const { code, message } = reply.left;
    throw Object.assign(new Error(`${call.method} ${call.path}: ${code} ${message}`), { code });
  }

  /** Server-side applies YAML or objects in order, and returns the last as stored. */
  async apply(manifests: string | object | object[], { manager = 'test', force = true } = {}) {
    let stored: Json;
    for (const body of typeof manifests === 'string' ? objectsIn(manifests) : [manifests].flat()) {
      const path = this.path(resourceOf(body.kind, body.apiVersion), body.metadata.name);
      const query = { fieldManager: manager, force: String(force) };
      stored = await this.send({ method: 'PATCH', path, query, contentType: APPLY_PATCH, body });
    }
    return stored;
  }

  get(kind: string | Resource, name: string) {
    return this.send({ method: 'GET', path: this.path(kind, name) });
  }

  async list(kind: string | Resource, labelSelector?: string): Promise<Json[]> {
    return (await this.send({ method: 'GET', path: this.path(kind), query: { labelSelector } })).items;
  }

  /** An array is a JSON Patch; anything else, a merge patch. */
  patch(kind: string | Resource, name: string, body: object, ...subresource: string[]) {
    const contentType = Array.isArray(body) ? JSON_PATCH : MERGE_PATCH;
    const path = this.path(kind, name, ...subresource);
    return this.send({ method: 'PATCH', path, query: { fieldManager: 'test-patch' }, contentType, body });
  }

  delete(kind: string | Resource, name: string, propagationPolicy = 'Background') {
    return this.send({ method: 'DELETE', path: this.path(kind, name), query: { propagationPolicy } });
  }

  evict(pod: string) {
    const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod } };
    return this.send({ method: 'POST', path: this.path('Pod', pod, 'eviction'), body });
  }

  /** True or false overrules the pod's image; null leaves it to the image again. */
  setReady(pod: string, ready: boolean | null) {
    const annotations = { 'sandbox.glidepath.dev/ready': ready === null ? null : String(ready) };
    return this.patch('Pod', pod, { metadata: { annotations } });
  }

  scale(name: string, replicas: number, kind = 'Rollout') {
    return this.patch(kind, name, { spec: { replicas } }, 'scale');
  }

  setImage(name: string, image: string, kind = 'Rollout') {
    return this.patch(kind, name, [
      { op: 'replace', path: '/spec/template/spec/containers/0/image', value: image },
    ]);
  }

  /** Oldest revision first. */
  async replicaSets(owner?: string) {
    const revision = set => Number(set.metadata.annotations?.['rollout.argoproj.io/revision'] ?? 0);
    return (await this.list('ReplicaSet'))
      .filter(set => !owner || set.metadata.ownerReferences?.some(({ name }) => name === owner))
      .sort((a, b) => revision(a) - revision(b));
  }

  /** The pods that are not terminating. */
  async pods(labelSelector?: string) {
    return (await this.list('Pod', labelSelector)).filter(pod => !pod.metadata.deletionTimestamp);
  }

  /** The image of the revision that a Service is pinned to, or undefined if it has no pin. */
  async selectedImage(service: string) {
    const hash = (await this.get('Service', service)).spec.selector[POD_HASH_LABEL];
    return hash && imageOf((await this.list('ReplicaSet', `${POD_HASH_LABEL}=${hash}`))[0]);
  }

  /** Sorted, to compare: equal names mean that no pod was replaced. */
  async podNames(labelSelector?: string) {
    return (await this.pods(labelSelector)).map(pod => pod.metadata.name).sort();
  }

  async eventReasons(name: string) {
    return (await this.events(name)).map(event => event.reason);
  }

  /** In the order in which they were written. */
  async events(name?: string, kind = 'Rollout') {
    return (await this.list('Event'))
      .filter(({ involvedObject }) => involvedObject.kind === kind && (!name || involvedObject.name === name))
      .sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion);
  }
}

export const imageOf = ({ spec }: Json): string => (spec.template?.spec ?? spec).containers[0].image;

export const conditionOf = ({ status }: Json, type: string) =>
  status?.conditions?.find(condition => condition.type === type);

export const isReady = (pod: Json): boolean =>
  pod.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
