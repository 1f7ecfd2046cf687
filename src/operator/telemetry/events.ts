import * as E from 'fp-ts/lib/Either.js';
import { setTimeout as sleep } from 'node:timers/promises';
import { EVENT_SOURCE, OUR_MANAGER } from '../../api/names.js';
import type { KubeObject, Resource } from '../../api/object.js';
import { timestamp } from '../../api/time.js';
import { isNamespaceEnding, isRefusal, type KubeEvent } from '../../dsl/action.js';
import { pathOf, type ApiCall, type KubeClient } from '../../kube/client.js';
import type { Log } from './log.js';

const EVENTS: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
const MAX_QUEUED = 5000;
const SENDERS = 4;
const RETRY_AFTER_MS = [100, 1000, 5000, 10_000];
/** Leaves room for the suffix in a name of 253 characters. */
const MAX_PREFIX = 230;

/** Sends events in the background, each object's in order. When the queue is full, new ones are dropped. */
export class EventRecorder {
  /** Each object's unsent events. An object that is being served is not in `waiting`. */
  private readonly lines = new Map<string, ApiCall[]>();
  private readonly waiting = new Set<string>();
  private readonly senders = new Set<Promise<void>>();
  private queued = 0;
  private lastStamp = 0n;
  private complaint?: string;
  private listener?: EventRecorder['record'];

  constructor(
    private readonly client: KubeClient,
    private readonly log: Log,
  ) {}

  listen(listener: EventRecorder['record']): void {
    this.listener = listener;
  }

  record(resource: Resource, object: KubeObject, event: KubeEvent): void {
    this.listener?.(resource, object, event);
    const [{ apiVersion, kind }, { metadata }] = [resource, object];
    if (this.queued >= MAX_QUEUED) {
      this.complain('too many are waiting');
      return;
    }
    const { namespace, name, uid, resourceVersion } = metadata;
    const now = Date.now();
    // Names end in a nanosecond time that always rises, so that a list of events is in order.
    const stamp = BigInt(now) * 1_000_000n;
    this.lastStamp = stamp > this.lastStamp ? stamp : this.lastStamp + 1n;
    const prefix = name.slice(0, MAX_PREFIX).replace(/[.-]+$/, '');
    const body = {
      metadata: { namespace, name: `${prefix}.${this.lastStamp.toString(16)}` },
      involvedObject: { apiVersion, kind, namespace, name, uid, resourceVersion },
      ...event,
      source: { component: EVENT_SOURCE },
      reportingComponent: EVENT_SOURCE,
      firstTimestamp: timestamp(now),
      lastTimestamp: timestamp(now),
      count: 1,
    };
    const query = { fieldManager: OUR_MANAGER };
    const call: ApiCall = {
      method: 'POST',
      path: pathOf(EVENTS, namespace),
      query,
      body,
      priority: 'unmetered',
    };

    this.queued++;
    const line = this.lines.get(uid);
    if (line) line.push(call);
    else {
      this.lines.set(uid, [call]);
      this.waiting.add(uid);
      this.dispatch();
    }
  }

  async flush(): Promise<void> {
    while (this.senders.size > 0) await Promise.all(this.senders);
  }

  private dispatch(): void {
    for (const uid of this.waiting) {
      if (this.senders.size >= SENDERS) return;
      this.waiting.delete(uid);
      const sender: Promise<void> = this.serve(uid).finally(() => {
        this.senders.delete(sender);
        this.dispatch();
      });
      this.senders.add(sender);
    }
  }

  private async serve(uid: string): Promise<void> {
    for (const call of this.lines.get(uid)?.splice(0) ?? []) {
      await this.send(call);
      this.queued--;
    }
    if (this.lines.get(uid)?.length) this.waiting.add(uid);
    else this.lines.delete(uid);
  }

  private async send(call: ApiCall): Promise<void> {
    for (const waitMs of [...RETRY_AFTER_MS, undefined]) {
      const reply = await this.client.send(call);
      // 409: an earlier try landed.
      if (E.isRight(reply) || reply.left.code === 409) {
        if (this.queued === 1) this.complaint = undefined;
        return;
      }
      const { code, message } = reply.left;
      // Its namespace is being deleted, or has been.
      if (code === 404 || isNamespaceEnding(reply.left)) return;
      if (waitMs === undefined || isRefusal(reply.left)) {
        this.complain(message);
        return;
      }
      await sleep(waitMs);
    }
  }

  /** Once for each spell of trouble. */
  private complain(error: string): void {
    if (this.complaint === undefined) this.log.warn('Dropping events', { error });
    this.complaint = error;
  }
}
