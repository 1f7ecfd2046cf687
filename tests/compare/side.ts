import { SCALE_DOWN_DEADLINE } from '../../src/api/names.js';
import { ANALYSIS_RUNS, REPLICA_SETS, ROLLOUTS, SERVICES } from '../../src/api/resources.js';
import { listAndWatch } from '../../src/kube/watch.js';
import { imageOf, type Json } from '../e2e/support/api.js';
import type { Cluster } from '../e2e/support/cluster.js';
import { sleep, waitFor } from '../e2e/support/wait.js';
import { canary } from '../e2e/support/workloads.js';
import { openNamespace, type Arena, type Contender } from './arena.js';
import { ROUTER_KINDS } from './routers.js';
import { neverReady } from './snapshot.js';

const KINDS = [ROLLOUTS, REPLICA_SETS, SERVICES, ANALYSIS_RUNS, ...ROUTER_KINDS];
const BEAT_MS = 1000;
/** A scale-down that is due within this long is waited for. */
const SOON_MS = 60_000;

/** The same for both: no waiting on the client's rate limit, and no CPU spent on logs. */
const FLAGS = ['--qps=500', '--burst=1000', '--loglevel=error'];

export async function openSide(arena: Arena, who: Contender) {
  const side = new Side(await openNamespace(arena, who, who, { flags: FLAGS }));
  await side.start();
  return side;
}

/**
 * One controller's namespace, as watches show it. Quiet is measured in beats, not seconds: a beat is an edit
 * to an empty Rollout that the controller has answered. So a starved controller does not pass for a resting one.
 */
export class Side {
  beats = 0;
  /** By the name of their Rollout. */
  private readonly groups = new Map<string, { objects: Map<string, Json>; changedAt: number }>();

  constructor(readonly cluster: Cluster) {}

  async start() {
    const { client, namespace } = this.cluster;
    for (const resource of KINDS) {
      const changed = (type: string, object: Json) => this.note({ ...object, kind: resource.kind }, type);
      await new Promise((listed, failed) => {
        const page = items => items.forEach(item => changed('ADDED', item));
        void listAndWatch(
          client,
          { resource, namespace },
          { page, changed, listed, failed },
          new AbortController().signal,
        );
      });
    }
    await this.cluster.apply(canary({}, { replicas: 0 }, 'pulse'));
    await this.beat();
    void (async () => {
      for (;;) await Promise.all([this.beat(), sleep(BEAT_MS)]);
    })();
  }

  objects(name: string): Json[] {
    return [...this.group(name).objects.values()];
  }

  /** Starts the count of quiet beats again, and returns the present beat. */
  disturb(name: string) {
    return (this.group(name).changedAt = this.beats);
  }

  /** Whole beats since any of a Rollout's objects changed. */
  quietBeats(name: string) {
    return this.beats - this.group(name).changedAt - 1;
  }

  /** Whether Kubernetes, the node or a short timer has yet to do something for this Rollout. */
  isBusy(name: string) {
    return this.objects(name).some(object => BUSY[object.kind]?.(object));
  }

  private async beat() {
    const spec = { progressDeadlineSeconds: 600 + this.beats };
    const { metadata } = await this.cluster.patch('Rollout', 'pulse', { spec });
    const answered = () =>
      this.objects('pulse').some(({ status }) => Number(status?.observedGeneration) >= metadata.generation);
    await waitFor(`the controller of ${this.cluster.namespace} to answer`, answered, 300_000);
    this.beats++;
  }

  private note(object: Json, type: string) {
    const [name] = object.metadata.name.split('-');
    const { objects } = this.group(name);
    if (type === 'DELETED') objects.delete(object.metadata.uid);
    else objects.set(object.metadata.uid, object);
    this.disturb(name);
  }

  private group(name: string) {
    if (!this.groups.has(name)) this.groups.set(name, { objects: new Map(), changedAt: this.beats });
    return this.groups.get(name);
  }
}

const BUSY: Record<string, (object: Json) => boolean> = {
  Rollout: ({ spec: { strategy }, status }) => {
    const { canary, blueGreen } = strategy;
    const seconds =
      blueGreen?.autoPromotionSeconds ?? canary?.steps?.[status?.currentStepIndex]?.pause?.duration;
    const [pause] = status?.pauseConditions ?? [];
    return !status?.phase || (pause && seconds === 1 && Date.now() < Date.parse(pause.startTime) + 2000);
  },
  ReplicaSet: set => {
    const { metadata, spec, status } = set;
    const dueIn = Date.parse(metadata.annotations?.[SCALE_DOWN_DEADLINE]) - Date.now();
    return (
      status.observedGeneration !== metadata.generation ||
      status.replicas !== spec.replicas ||
      (!neverReady(imageOf(set)) && (status.availableReplicas ?? 0) !== spec.replicas) ||
      (spec.replicas > 0 && dueIn > -1000 && dueIn < SOON_MS)
    );
  },
  AnalysisRun: ({ status }) =>
    !status?.phase || (status.phase === 'Running' && !status.metricResults?.[0]?.count),
};
