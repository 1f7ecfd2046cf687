import { PODS } from '../../api/resources.js';
import { timestamp } from '../../api/time.js';
import { pathOf, type ApiCall } from '../../kube/client.js';
import { finalState, startDelayMs, stateAt, stopDelayMs, type PodState } from './lifecycle.js';
import type { Pod } from './pod.js';
import type { PodRuntime } from './runtime.js';

export const NODE_NAME = 'sandbox';

export interface Host {
  readonly runtime: PodRuntime;
  readonly startDelayMs: number;
  readonly bindsPods: boolean;
  /** Rejects when the call is worth trying again. */
  readonly send: (call: ApiCall) => Promise<void>;
  readonly warn: (message: string) => void;
}

const RETRY_MS = 1000;
/** Node fires a timer of more than 24 days at once. */
const LONGEST_TIMER_MS = 3_600_000;

/** Takes one pod through its life, one request at a time: bind, start, report, finish its deletion. */
export class PodWorker {
  private readonly seenAt = Date.now();
  private bound = false;
  private started?: { at: number; ip: string };
  private deletedAt?: number;
  private reported?: PodState;
  private done = false;
  private timer?: NodeJS.Timeout;
  private work = Promise.resolve();

  constructor(
    private pod: Pod,
    private readonly host: Host,
  ) {}

  update(pod: Pod): void {
    this.pod = pod;
    this.work = this.work.then(async () => {
      clearTimeout(this.timer);
      if (this.done) return;
      const wakeAt = await this.advance().catch((error: unknown) => {
        this.warn(error);
        return Date.now() + RETRY_MS;
      });
      if (wakeAt === Infinity) return;
      const wake = () => {
        this.update(this.pod);
      };
      this.timer = setTimeout(wake, Math.min(wakeAt - Date.now(), LONGEST_TIMER_MS));
    });
  }

  /** The pod is gone, or the node is stopping. */
  async end(): Promise<void> {
    this.done = true;
    await this.work;
    clearTimeout(this.timer);
    await this.release().catch((error: unknown) => {
      this.warn(error);
    });
  }

  /** Does what is due, and returns when more will be. */
  private async advance(): Promise<number> {
    const { pod, host } = this;
    const { name, uid, deletionTimestamp } = pod.metadata;
    if (deletionTimestamp) return host.bindsPods ? this.terminate() : Infinity;
    if (!pod.schedulable) return Infinity;
    if (host.bindsPods && !pod.nodeName && !this.bound) {
      const body = { metadata: { name, uid }, target: { kind: 'Node', name: NODE_NAME } };
      await host.send({ method: 'POST', path: this.path('binding'), body });
      this.bound = true;
    }
    if (!this.started) {
      const startsAt = this.seenAt + startDelayMs(pod, host.startDelayMs);
      if (Date.now() < startsAt) return startsAt;
      this.started = { ip: await host.runtime.start(pod), at: Date.now() };
    }
    const state = stateAt(pod, this.started.at, Date.now());
    await this.report(state);
    return state.changesAt;
  }

  private async terminate(): Promise<number> {
    this.deletedAt ??= Date.now();
    const stopsAt = this.deletedAt + (this.started ? stopDelayMs(this.pod) : 0);
    if (Date.now() < stopsAt) return stopsAt;
    await this.report(finalState(this.pod, this.started?.at, Date.now()));
    await this.release();
    const query = { gracePeriodSeconds: '0', uid: this.pod.metadata.uid };
    await this.host.send({ method: 'DELETE', path: this.path(), query });
    this.done = true;
    return Infinity;
  }

  private async release(): Promise<void> {
    const { started } = this;
    this.started = undefined;
    if (started) await this.host.runtime.stop(this.pod, started.ip);
  }

  private async report(state: PodState): Promise<void> {
    const last = this.reported;
    const finished = last?.phase === 'Succeeded' || last?.phase === 'Failed';
    const visible = (of?: PodState) => JSON.stringify([of?.ready, of?.containers]);
    if (finished || visible(last) === visible(state)) return;

    // Conditions merge by type. Sending only those that changed keeps their times, and any readiness gate.
    const lastTransitionTime = timestamp(Date.now());
    const changed = (type: string, was: boolean | undefined, is: boolean) =>
      was === is ? [] : [{ type, status: is ? 'True' : 'False', lastTransitionTime }];
    const conditions = [
      ...changed('Initialized', last && true, true),
      ...changed('ContainersReady', last?.containersReady, state.containersReady),
      ...changed('Ready', last?.ready, state.ready),
    ];
    const status = {
      phase: state.phase,
      startTime: timestamp(this.seenAt),
      containerStatuses: state.containers,
      ...(conditions.length > 0 && { conditions }),
      ...(this.started && { podIP: this.started.ip, podIPs: [{ ip: this.started.ip }] }),
    };
    await this.host.send({
      method: 'PATCH',
      path: this.path('status'),
      contentType: 'application/strategic-merge-patch+json',
      body: { metadata: { uid: this.pod.metadata.uid }, status },
    });
    this.reported = state;
  }

  private path(...subresource: string[]): string {
    return pathOf(PODS, this.pod.metadata.namespace, this.pod.metadata.name, ...subresource);
  }

  private warn(error: unknown): void {
    this.host.warn(`pod ${this.pod.metadata.namespace}/${this.pod.metadata.name}: ${String(error)}`);
  }
}
