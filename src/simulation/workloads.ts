import { controlledBy, type KubeObject, type Resource } from '../api/object.js';
import { JOBS, PODS, REPLICA_SETS, STATEFUL_SETS } from '../api/resources.js';
import { parseTime, SECOND, timestamp } from '../api/time.js';
import { memoize } from '../dsl/memoize.js';
import { targetOfStored, type ApiServer, type Stored, type WatchEvent } from './api-server.js';
import { valueAt, type Json } from './json.js';
import { endsAt, numberAt, readySince } from './pods.js';
import { StatefulSetSync } from './stateful-sets.js';

/** How long a pod takes to turn ready, in milliseconds; Infinity if it never does. */
export type StartUp = (pod: Stored) => number;

const ownerOf = (object?: Stored) => object?.metadata.ownerReferences?.[0]?.uid;
const createdAt = memoize(({ metadata }: Stored) => parseTime(metadata.creationTimestamp) ?? 0);

const minReadyMs = (set: Stored): number => numberAt(set, 'spec', 'minReadySeconds') * SECOND;

const hasPods = (resource?: Resource): boolean =>
  resource?.kind === REPLICA_SETS.kind || resource?.kind === STATEFUL_SETS.kind;

interface Living {
  readonly resource: Resource;
  readonly object: Stored;
}

/**
 * The parts of Kubernetes that turn ReplicaSets and StatefulSets into ready pods: their controllers, the kubelet and the collector.
 * Like them, it follows the changes, and looks only at what they touch.
 */
export class Workloads {
  /** How a Job ends. Without it, none does. Jobs have no pods here. */
  jobs?: (job: Stored) => { readonly afterMs: number; readonly type: 'Complete' | 'Failed' };
  /** Until then, the StatefulSet controller does nothing, or goes by this older version of a StatefulSet. */
  statefulLag?: { readonly until: number; readonly sees?: Stored };
  /** Whether a quota or a policy keeps a StatefulSet from making a pod of this template. */
  refusesPod: (template: Json) => boolean = () => false;
  podsMade = 0;
  private followed = 0;
  /** These are all by uid. */
  private readonly living = new Map<string, Living>();
  private readonly dependents = new Map<string, Map<string, Living>>();
  private readonly startingPods = new Map<string, Stored>();
  private readonly endingPods = new Map<string, Stored>();
  private readonly mayBeGarbage = new Set<string>();
  /** When each ReplicaSet and StatefulSet next needs a look. */
  private readonly dueAt = new Map<string, number>();

  constructor(
    private readonly server: ApiServer,
    private readonly now: () => number,
    private readonly startUp: StartUp,
  ) {}

  /** One round of each. Like the real controller, a ReplicaSet reports the pods that it found, not those it left. */
  step(): void {
    const now = this.now();
    this.collectGarbage();
    this.follow();
    for (const pod of this.endingPods.values())
      if (endsAt(pod) <= now) this.server.delete(targetOfStored(PODS, pod));
    for (const pod of this.startingPods.values()) {
      if (this.readyAt(pod) > now) continue;
      const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp(now) }];
      this.server.update(targetOfStored(PODS, pod), { status: { phase: 'Running', conditions } });
    }
    this.follow();
    for (const set of this.dueAt.size > 0 ? this.server.list(REPLICA_SETS) : []) {
      if ((this.dueAt.get(set.metadata.uid) ?? Infinity) <= now) this.sync(set);
    }
    for (const set of this.dueAt.size > 0 ? this.server.list(STATEFUL_SETS) : []) {
      if ((this.dueAt.get(set.metadata.uid) ?? Infinity) <= now) this.syncStateful(set);
    }
    for (const { job, type, endsAt: end } of this.runningJobs()) {
      const status = { conditions: [{ type, status: 'True' }] };
      if (end <= now) this.server.update(targetOfStored(JOBS, job), { status });
    }
  }

  /** Forgets all that it has followed, as Kubernetes' own controllers do when they restart. */
  restart(): void {
    this.followed = 0;
    for (const known of [
      this.living,
      this.dependents,
      this.startingPods,
      this.endingPods,
      this.mayBeGarbage,
      this.dueAt,
    ])
      known.clear();
  }

  /** When a pod next turns ready or available, or a Job ends. */
  nextChangeAt(): number | undefined {
    this.follow();
    const times = [
      ...[...this.startingPods.values()].map(pod => this.readyAt(pod)),
      ...[...this.endingPods.values()].map(endsAt),
      ...this.dueAt.values(),
      ...this.runningJobs().map(each => each.endsAt),
    ];
    const next = times.reduce((first, time) => (time > this.now() && time < first ? time : first), Infinity);
    return next < Infinity ? next : undefined;
  }

  podsOf(set: Stored): Stored[] {
    this.follow();
    const dependents = [...(this.dependents.get(set.metadata.uid)?.values() ?? [])];
    return dependents.filter(({ resource }) => resource.kind === PODS.kind).map(({ object }) => object);
  }

  availablePodsOf(set: Stored): Stored[] {
    return this.podsOf(set).filter(pod => readySince(pod) + minReadyMs(set) <= this.now());
  }

  private follow(): void {
    const { history } = this.server;
    for (let event; (event = history[this.followed]); this.followed++) this.note(event);
  }

  private note({ type, resource, object, before }: WatchEvent): void {
    const { uid } = object.metadata;
    const [owner, isDeleted] = [ownerOf(object), type === 'DELETED'];
    const earlierOwner = ownerOf(before);
    if (earlierOwner && (isDeleted || earlierOwner !== owner)) {
      const siblings = this.dependents.get(earlierOwner);
      if (siblings?.delete(uid) && siblings.size === 0) this.dependents.delete(earlierOwner);
    }
    if (isDeleted) {
      this.living.delete(uid);
      this.dueAt.delete(uid);
      for (const dependent of this.dependents.get(uid)?.keys() ?? []) this.mayBeGarbage.add(dependent);
    } else {
      const entry = { resource, object };
      this.living.set(uid, entry);
      if (owner)
        this.dependents.set(owner, (this.dependents.get(owner) ?? new Map<string, Living>()).set(uid, entry));
      if (owner && !this.living.has(owner)) this.mayBeGarbage.add(uid);
      if (hasPods(resource)) this.dueAt.set(uid, 0);
    }
    if (resource.kind !== PODS.kind) return;
    const isEnding = endsAt(object) < Infinity;
    if (isDeleted || isEnding || readySince(object) < Infinity) this.startingPods.delete(uid);
    else this.startingPods.set(uid, object);
    if (isEnding && !isDeleted) this.endingPods.set(uid, object);
    else this.endingPods.delete(uid);
    if (owner && hasPods(this.living.get(owner)?.resource)) this.dueAt.set(owner, 0);
  }

  private runningJobs() {
    return this.server.list(JOBS).flatMap(job => {
      const end = job.status === undefined && this.jobs?.(job);
      return end ? [{ job, type: end.type, endsAt: createdAt(job) + end.afterMs }] : [];
    });
  }

  private readyAt(pod: Stored): number {
    return createdAt(pod) + this.startUp(pod);
  }

  private sync(set: Stored): void {
    const pods = this.podsOf(set);
    const target = targetOfStored(REPLICA_SETS, set);
    const [now, minReady] = [this.now(), minReadyMs(set)];
    const times = pods.map(pod => readySince(pod) + minReady);
    const status = {
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      readyReplicas: times.filter(time => time < Infinity).length,
      availableReplicas: times.filter(time => time <= now).length,
    };
    const size = numberAt(set, 'spec', 'replicas');
    const longestReadyFirst = (a: Stored, b: Stored) => readySince(a) - readySince(b) || 0;
    for (const pod of pods.length > size ? pods.toSorted(longestReadyFirst).slice(size) : [])
      this.server.delete(targetOfStored(PODS, pod));

    const template = valueAt(set, ['spec', 'template']) as Json;
    for (let count = pods.length; count < size; count++) {
      this.podsMade++;
      const name = `${target.name}-${this.server.history.length}`;
      const ownerReferences = [controlledBy(REPLICA_SETS, set as unknown as KubeObject)];
      const metadata = { ...(template.metadata as Json), ownerReferences };
      this.server.create(
        { ...target, resource: PODS, name },
        { apiVersion: 'v1', kind: 'Pod', metadata },
        { spec: template.spec },
      );
    }
    this.server.update(target, { status });
    this.follow();
    if (pods.length !== size) return;
    const next = Math.min(...times.filter(time => time > now));
    if (next < Infinity) this.dueAt.set(set.metadata.uid, next);
    else this.dueAt.delete(set.metadata.uid);
  }

  private syncStateful(set: Stored): void {
    const { until = 0, sees } = this.statefulLag ?? {};
    const isUnchanged = sees?.metadata.generation === set.metadata.generation;
    if (this.now() < until && !(isUnchanged && sees.metadata.uid === set.metadata.uid)) {
      // The server would refuse a status that rests on an older version.
      if (sees?.metadata.uid === set.metadata.uid)
        new StatefulSetSync(this.server, { ...sees, status: set.status }, this.now(), this.refusesPod).act();
      this.follow();
      this.dueAt.set(set.metadata.uid, until);
      return;
    }
    const sync = new StatefulSetSync(this.server, set, this.now(), this.refusesPod);
    const next = sync.run();
    this.podsMade += sync.podsMade;
    // What it has just changed calls for another look.
    if (next < Infinity) this.dueAt.set(set.metadata.uid, next);
    else this.dueAt.delete(set.metadata.uid);
    this.follow();
  }

  private collectGarbage(): void {
    this.follow();
    for (const uid of this.mayBeGarbage) {
      const found = this.living.get(uid);
      const owner = ownerOf(found?.object);
      if (found && owner && !this.living.has(owner))
        this.server.delete(targetOfStored(found.resource, found.object));
    }
    this.mayBeGarbage.clear();
  }
}
