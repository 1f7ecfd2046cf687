import type { Resource } from '../../src/api/object.js';
import { REPLICA_SETS, ROLLOUTS } from '../../src/api/resources.js';
import { pathOf } from '../../src/kube/client.js';
import type { Cluster } from './cluster.js';
import { podTemplate, VERSION_LABEL } from './pod-template.js';

/** The version that a Rollout or a Deployment has finished rolling out, with no other pod left. */
function finishedVersion(resource: Resource, { metadata, spec, status = {} }): number | undefined {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  const isFinished =
    String(status.observedGeneration) === String(metadata.generation) &&
    counts.every((count = 0) => count === spec.replicas) &&
    (resource !== ROLLOUTS || (status.phase === 'Healthy' && status.stableRS === status.currentPodHash));
  return isFinished ? Number(spec.template.metadata.labels[VERSION_LABEL]) : undefined;
}

/** Rollouts or Deployments that have a namespace to themselves, and are updated together. */
export class Fleet {
  names: readonly string[] = [];
  private version = 1;
  private readonly versions: ReadonlyMap<string, number | undefined>;

  private constructor(
    private readonly cluster: Cluster,
    readonly namespace: string,
    private readonly resource: Resource,
  ) {
    this.versions = cluster.follow(resource, namespace, object => finishedVersion(resource, object));
  }

  static async in(cluster: Cluster, namespace: string, resource = ROLLOUTS): Promise<Fleet> {
    await cluster.addNamespace(namespace);
    return new Fleet(cluster, namespace, resource);
  }

  async create(names: readonly string[], manifestOf: (name: string) => object): Promise<void> {
    this.names = names;
    this.version = 1;
    await this.cluster.each(names, name =>
      this.cluster.create(this.resource, this.namespace, manifestOf(name)),
    );
  }

  /** Gives each a new image. */
  async update(): Promise<void> {
    const version = ++this.version;
    await this.cluster.each(this.names, name =>
      this.patch(name, { spec: { template: podTemplate(name, version) } }),
    );
  }

  patch(name: string, body: object) {
    return this.cluster.patch(this.resource, this.namespace, name, body);
  }

  isFinished(): boolean {
    return this.names.every(name => this.versions.get(name) === this.version);
  }

  finished(): Promise<void> {
    return this.cluster.until(`the ${this.resource.plural} in ${this.namespace}`, () => this.isFinished());
  }

  /** Deletes the old ReplicaSets, so that every run starts from the same fleet. */
  async forgetHistory(): Promise<void> {
    const query = { labelSelector: `${VERSION_LABEL}!=${this.version}`, limit: '50' };
    const path = pathOf(REPLICA_SETS, this.namespace);
    let deleted;
    do deleted = await this.cluster.send({ method: 'DELETE', path, query });
    while (deleted.items.length > 0);
  }

  async delete(): Promise<void> {
    await this.cluster.each(this.names, name =>
      this.cluster.send({ method: 'DELETE', path: pathOf(this.resource, this.namespace, name) }),
    );
  }
}
