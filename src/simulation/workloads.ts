import { controlledBy, type KubeObject } from '../api/object.js';
import { JOBS, PODS, REPLICA_SETS } from '../api/resources.js';
import { parseTime, SECOND, timestamp } from '../api/time.js';
import { earliest } from '../dsl/rule.js';
import { targetOfStored, type ApiServer, type Stored } from './api-server.js';
import { valueAt, type Json } from './json.js';

/** How long a pod takes to turn ready, in milliseconds; Infinity if it never does. */
export type StartUp = (pod: Stored) => number;

const number = (object: Stored, ...path: string[]) => Number(valueAt(object, path) ?? 0);

const readySince = (pod: Stored): number | undefined =>
  parseTime(valueAt(pod, ['status', 'conditions', '0', 'lastTransitionTime']) as string | undefined);

/** The parts of Kubernetes that turn ReplicaSets into ready pods: its controller, the kubelet and the collector. */
export class Workloads {
  /** How a Job ends. Without it, none does. Jobs have no pods here. */
  jobs?: (job: Stored) => { readonly afterMs: number; readonly type: 'Complete' | 'Failed' };

  constructor(
    private readonly server: ApiServer,
    private readonly now: () => number,
    private readonly startUp: StartUp,
  ) {}

  /** One round of each. Like the real controller, a ReplicaSet reports the pods that it found, not those it left. */
  step(): void {
    this.collectGarbage();
    for (const pod of this.server.list(PODS)) {
      if (readySince(pod) !== undefined || this.readyAt(pod) > this.now()) continue;
      const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp(this.now()) }];
      this.server.update(targetOfStored(PODS, pod), { status: { phase: 'Running', conditions } });
    }
    for (const set of this.server.list(REPLICA_SETS)) this.sync(set);
    for (const { job, type, endsAt } of this.runningJobs()) {
      const status = { conditions: [{ type, status: 'True' }] };
      if (endsAt <= this.now()) this.server.update(targetOfStored(JOBS, job), { status });
    }
  }

  /** When a pod next turns ready or available, or a Job ends. */
  nextChangeAt(): number | undefined {
    const times = this.server
      .list(REPLICA_SETS)
      .flatMap(set =>
        this.podsOf(set).map(pod =>
          readySince(pod) === undefined ? this.readyAt(pod) : this.availableAt(pod, set),
        ),
      );
    times.push(...this.runningJobs().map(({ endsAt }) => endsAt));
    return earliest(...times.filter(time => time > this.now() && time < Infinity));
  }

  podsOf(set: Stored): Stored[] {
    return this.server.list(PODS).filter(pod => pod.metadata.ownerReferences?.[0]?.uid === set.metadata.uid);
  }

  availablePodsOf(set: Stored): Stored[] {
    return this.podsOf(set).filter(pod => this.availableAt(pod, set) <= this.now());
  }

  private runningJobs() {
    return this.server.list(JOBS).flatMap(job => {
      const end = job.status === undefined && this.jobs?.(job);
      const startedAt = parseTime(job.metadata.creationTimestamp) ?? 0;
      return end ? [{ job, type: end.type, endsAt: startedAt + end.afterMs }] : [];
    });
  }

  private readyAt(pod: Stored): number {
    return (parseTime(pod.metadata.creationTimestamp) ?? 0) + this.startUp(pod);
  }

  private availableAt(pod: Stored, set: Stored): number {
    return (readySince(pod) ?? Infinity) + number(set, 'spec', 'minReadySeconds') * SECOND;
  }

  private sync(set: Stored): void {
    const pods = this.podsOf(set);
    const target = targetOfStored(REPLICA_SETS, set);
    const status = {
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      readyReplicas: pods.filter(pod => readySince(pod) !== undefined).length,
      availableReplicas: this.availablePodsOf(set).length,
    };
    const size = number(set, 'spec', 'replicas');
    const longestReadyFirst = pods.toSorted(
      (a, b) => (readySince(a) ?? Number.MAX_VALUE) - (readySince(b) ?? Number.MAX_VALUE),
    );
    for (const pod of longestReadyFirst.slice(size)) this.server.delete(targetOfStored(PODS, pod));

    const template = valueAt(set, ['spec', 'template']) as Json;
    const ownerReferences = [controlledBy(REPLICA_SETS, set as unknown as KubeObject)];
    for (let count = pods.length; count < size; count++) {
      const name = `${target.name}-${this.server.history.length}`;
      const metadata = { ...(template.metadata as Json), ownerReferences };
      this.server.create(
        { ...target, resource: PODS, name },
        { apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec },
      );
    }
    this.server.update(target, { status });
  }

  private collectGarbage(): void {
    const everything = this.server.everything();
    const alive = new Set(everything.map(({ object }) => object.metadata.uid));
    for (const { resource, object } of everything) {
      const [owner] = object.metadata.ownerReferences ?? [];
      if (owner && !alive.has(owner.uid)) this.server.delete(targetOfStored(resource, object));
    }
  }
}
