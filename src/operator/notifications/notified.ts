import * as E from 'fp-ts/lib/Either.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { keyOf } from '../../engine/engine.js';
import { execute } from '../../kube/executor.js';
import { notifiedOf, notifiedWrite, type NotificationState } from '../../reconcile/notify/notified.js';
import type { Services } from '../controller/controller.js';
import { KeyedQueue, type Next } from '../controller/queue.js';

/** A notification state as we know it, which is ahead of the annotations until they are written. */
interface Entry {
  readonly namespace: string;
  readonly name: string;
  notified: NotificationState;
  /** It has a starting point that no write has been tried for. */
  hasNewStart: boolean;
  writing: Promise<unknown>;
  complaint?: string;
}

const WRITES_AT_ONCE = 8;

/** Keeps each subscribed Rollout's notification state, by uid, and stores it in the background. */
export class NotificationStates {
  private readonly entries = new Map<string, Entry>();
  /** By `namespace/uid`, as it shares its places among namespaces. */
  private readonly queue = new KeyedQueue(key => this.store(keyOf(key).name), WRITES_AT_ONCE);

  constructor(private readonly services: Services) {}

  notifiedOf(rollout: Rollout): NotificationState {
    return this.entries.get(rollout.metadata.uid)?.notified ?? notifiedOf(rollout);
  }

  enter(rollout: Rollout, notified: NotificationState, opens = false): void {
    const { uid, namespace, name } = rollout.metadata;
    const isStored = !notifiedWrite(rollout, notified);
    if (isStored && !this.entries.has(uid) && Object.keys(notified.told).length === 0) return;
    const entry = this.entries.get(uid) ?? {
      namespace,
      name,
      notified,
      hasNewStart: false,
      writing: Promise.resolve(),
    };
    this.entries.set(uid, Object.assign(entry, { notified, hasNewStart: entry.hasNewStart || opens }));
    // A write that keeps failing waits out its backoff, however often the Rollout changes.
    if (!isStored && (opens || entry.complaint === undefined)) this.queue.wake(`${namespace}/${uid}`);
  }

  /** Resolves once a new starting point has been stored, or has failed to be. Undefined if there is none. */
  opening(uid: string): Promise<unknown> | undefined {
    return this.entries.get(uid)?.hasNewStart ? this.store(uid) : undefined;
  }

  forget(uid: string): void {
    this.entries.delete(uid);
  }

  /** Tries once more to store whatever is not stored. */
  async close(): Promise<void> {
    await this.queue.stop();
    await Promise.all([...this.entries.keys()].map(uid => this.store(uid)));
  }

  /** One write at a time, so that an older notification state never lands on a newer one. */
  private store(uid: string): Promise<Next> {
    const entry = this.entries.get(uid);
    if (!entry) return Promise.resolve({ next: 'rest' });
    const written = entry.writing.then(() => this.write(uid, entry));
    entry.writing = written;
    return written;
  }

  private async write(uid: string, entry: Entry): Promise<Next> {
    const { cache, clientFor, gate, log } = this.services;
    const { namespace, name, notified } = entry;
    const needed = () => {
      const rollout = cache.watch(Rollouts).store.get(namespace, name);
      return rollout?.metadata.uid === uid ? notifiedWrite(rollout, notified) : undefined;
    };
    const write = gate.isOpen() ? needed() : undefined;
    const source = cache.watch(Rollouts).store.get(namespace, name);
    const sent = write && cache.sending(write);
    const outcome =
      write &&
      (await execute(clientFor(Rollouts.resource), write, entry.hasNewStart ? 'urgent' : undefined, source));
    if (sent && outcome) cache.record(write, outcome, sent);
    if (Object.keys(entry.notified.told).every(key => key in notified.told)) entry.hasNewStart = false;
    if (!outcome || !needed()) {
      entry.complaint = undefined;
      return { next: entry.notified === notified || !write ? 'rest' : 'again' };
    }

    const error = E.isRight(outcome)
      ? 'the server accepted the write, but the annotations did not change'
      : outcome.left.message;
    const isDeleted = E.isLeft(outcome) && [404, 409].includes(outcome.left.code);
    if (error !== entry.complaint && !isDeleted)
      log.warn('Cannot record what was sent', { namespace, name, error });
    entry.complaint = error;
    return { next: E.isRight(outcome) || outcome.left.code === 403 ? 'refused' : 'failed' };
  }
}
