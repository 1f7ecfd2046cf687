/** How Kubernetes runs a StatefulSet, without its volumes. The end-to-end tests hold the rules to the real thing. */
import { createHash } from 'node:crypto';
import { sameJson } from '../api/json.js';
import { CONTROLLER_REVISION_LABEL, STATEFUL_POD_LABEL } from '../api/names.js';
import { controlledBy, type KubeObject, type Resource } from '../api/object.js';
import { CONTROLLER_REVISIONS, PODS, STATEFUL_SETS } from '../api/resources.js';
import { SECOND } from '../api/time.js';
import { targetOfStored, type ApiServer, type Stored } from './api-server.js';
import { merge, valueAt, type Json } from './json.js';
import { endsAt, numberAt, readySince } from './pods.js';

const templateIn = (revision: Stored) => valueAt(revision, ['data', 'spec', 'template']) as Json;
const revisionOf = (pod: Stored) => pod.metadata.labels?.[CONTROLLER_REVISION_LABEL];

/** One look at one StatefulSet. */
export class StatefulSetSync {
  podsMade = 0;
  private readonly size: number;
  private readonly first: number;
  private readonly partition: number;
  private readonly minReadyMs: number;
  private readonly isOrdered: boolean;
  private readonly isOnDelete: boolean;

  constructor(
    private readonly server: ApiServer,
    private readonly set: Stored,
    private readonly now: number,
    private readonly refusesPod: (template: Json) => boolean,
  ) {
    this.size = Number(valueAt(set, ['spec', 'replicas']) ?? 1);
    this.first = numberAt(set, 'spec', 'ordinals', 'start');
    this.partition = numberAt(set, 'spec', 'updateStrategy', 'rollingUpdate', 'partition');
    this.minReadyMs = numberAt(set, 'spec', 'minReadySeconds') * SECOND;
    this.isOrdered = valueAt(set, ['spec', 'podManagementPolicy']) !== 'Parallel';
    this.isOnDelete = valueAt(set, ['spec', 'updateStrategy', 'type']) === 'OnDelete';
  }

  /** Returns when a pod next turns available, or Infinity. */
  run(): number {
    this.report(...this.act());
    return Math.min(
      ...this.owned(PODS)
        .map(pod => this.availableAt(pod))
        .filter(time => time > this.now),
    );
  }

  /** Makes and removes pods. Returns the current revision and the update's. */
  act(): [Stored, Stored] {
    const update = this.updateRevision();
    const stored = valueAt(this.set, ['status', 'currentRevision']);
    const current =
      this.owned(CONTROLLER_REVISIONS).find(({ metadata }) => metadata.name === stored) ?? update;
    if (this.fillPlaces(current, update) && this.removeSurplus() && !this.isOnDelete) this.rollOne(update);
    return [current, update];
  }

  private updateRevision(): Stored {
    const template = valueAt(this.set, ['spec', 'template']) as Json;
    const revisions = this.owned(CONTROLLER_REVISIONS);
    const newest = Math.max(0, ...revisions.map(each => numberAt(each, 'revision')));
    const same = revisions.find(each => sameJson(templateIn(each), template));
    if (same && numberAt(same, 'revision') < newest)
      this.server.update(targetOfStored(CONTROLLER_REVISIONS, same), { revision: newest + 1 });
    if (same) return same;
    const hash = createHash('sha256').update(JSON.stringify(template)).digest('hex').slice(0, 10);
    const metadata = {
      labels: valueAt(template, ['metadata', 'labels']),
      annotations: this.set.metadata.annotations,
    };
    return this.make(CONTROLLER_REVISIONS, hash, {
      metadata,
      data: { spec: { template } },
      revision: newest + 1,
    });
  }

  /** False if a pod that is down holds up the rest. */
  private fillPlaces(current: Stored, update: Stored): boolean {
    for (let index = 0; index < this.size; index++) {
      const pod =
        this.podAt(index) ??
        this.makePod(index, index < this.partition && !this.isOnDelete ? current : update);
      if (!pod || (this.isOrdered && !this.isUp(pod))) return false;
    }
    return true;
  }

  private removeSurplus(): boolean {
    const ordinalOf = ({ metadata: { name } }: Stored) => Number(name.slice(name.lastIndexOf('-') + 1));
    const surplus = this.owned(PODS)
      .filter(pod => ordinalOf(pod) < this.first || ordinalOf(pod) >= this.first + this.size)
      .sort((a, b) => ordinalOf(b) - ordinalOf(a));
    for (const pod of this.isOrdered ? surplus.slice(0, 1) : surplus)
      this.server.terminate(targetOfStored(PODS, pod));
    return !this.isOrdered || surplus.length === 0;
  }

  /** It heeds no disruption budget. */
  private rollOne(update: Stored): void {
    for (let index = this.size - 1; index >= this.partition; index--) {
      const pod = this.podAt(index);
      const isOld = pod !== undefined && revisionOf(pod) !== update.metadata.name;
      if (isOld) this.server.terminate(targetOfStored(PODS, pod));
      if (!pod || isOld || !this.isUp(pod)) return;
    }
  }

  private report(current: Stored, update: Stored): void {
    const pods = this.owned(PODS);
    const running = ({ metadata }: Stored) =>
      pods.filter(pod => revisionOf(pod) === metadata.name && endsAt(pod) === Infinity).length;
    const readyReplicas = pods.filter(pod => readySince(pod) < Infinity).length;
    const isComplete =
      !this.isOnDelete && [pods.length, readyReplicas, running(update)].every(count => count === this.size);
    const settled = isComplete ? update : current;
    const status = {
      observedGeneration: this.set.metadata.generation,
      replicas: pods.length,
      readyReplicas,
      availableReplicas: pods.filter(pod => this.availableAt(pod) <= this.now).length,
      currentRevision: settled.metadata.name,
      currentReplicas: running(settled),
      updateRevision: update.metadata.name,
      updatedReplicas: running(update),
    };
    this.server.update(targetOfStored(STATEFUL_SETS, this.set), { status });
  }

  private makePod(index: number, revision: Stored): Stored | undefined {
    if (this.refusesPod(templateIn(revision))) return undefined;
    this.podsMade++;
    const ordinal = String(this.first + index);
    const labels = {
      [CONTROLLER_REVISION_LABEL]: revision.metadata.name,
      [STATEFUL_POD_LABEL]: `${this.set.metadata.name}-${ordinal}`,
    };
    return this.make(PODS, ordinal, merge(templateIn(revision), { metadata: { labels } }));
  }

  private make(resource: Resource, suffix: string, body: Json): Stored {
    const ownerReferences = [controlledBy(STATEFUL_SETS, this.set as unknown as KubeObject)];
    const { apiVersion, kind } = resource;
    return this.server.create(
      this.targetOf(resource, suffix),
      merge(body, { apiVersion, kind, metadata: { ownerReferences } }),
    );
  }

  private targetOf(resource: Resource, suffix: string) {
    const { namespace = '', name } = this.set.metadata;
    return { resource, namespace, name: `${name}-${suffix}` };
  }

  private podAt(index: number): Stored | undefined {
    return this.server.get(this.targetOf(PODS, String(this.first + index)));
  }

  private owned(resource: Resource): Stored[] {
    return this.server
      .list(resource)
      .filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === this.set.metadata.uid);
  }

  private availableAt(pod: Stored): number {
    return readySince(pod) + this.minReadyMs;
  }

  private isUp(pod: Stored): boolean {
    return endsAt(pod) === Infinity && this.availableAt(pod) <= this.now;
  }
}
