import * as E from 'fp-ts/lib/Either.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { execute } from '../../kube/executor.js';
import { ledgerOf, ledgerWrite, type Ledger } from '../../reconcile/notify/ledger.js';
import type { Services } from '../controller.js';
import { KeyedQueue, type Next } from '../queue.js';

/** A ledger as we know it, which is ahead of the annotations until they are written. */
interface Book {
  readonly namespace: string;
  readonly name: string;
  ledger: Ledger;
  /** It has a starting point that no write has been tried for. */
  unopened: boolean;
  writing: Promise<unknown>;
  complaint?: string;
}

const WRITES_AT_ONCE = 8;

/** Keeps each subscribed Rollout's ledger, by uid, and stores it in the background. */
export class Books {
  private readonly books = new Map<string, Book>();
  private readonly queue = new KeyedQueue(uid => this.store(uid), WRITES_AT_ONCE);

  constructor(private readonly services: Services) {}

  ledgerOf(rollout: Rollout): Ledger {
    return this.books.get(rollout.metadata.uid)?.ledger ?? ledgerOf(rollout);
  }

  enter(rollout: Rollout, ledger: Ledger, opens = false): void {
    const { uid, namespace, name } = rollout.metadata;
    const isStored = !ledgerWrite(rollout, ledger);
    if (isStored && !this.books.has(uid) && Object.keys(ledger.told).length === 0) return;
    const book = this.books.get(uid) ?? {
      namespace,
      name,
      ledger,
      unopened: false,
      writing: Promise.resolve(),
    };
    this.books.set(uid, Object.assign(book, { ledger, unopened: book.unopened || opens }));
    // A write that keeps failing waits out its backoff, however often the Rollout changes.
    if (!isStored && (opens || book.complaint === undefined)) this.queue.wake(uid);
  }

  /** Resolves once a new starting point has been stored, or has failed to be. Undefined if there is none. */
  opening(uid: string): Promise<unknown> | undefined {
    return this.books.get(uid)?.unopened ? this.store(uid) : undefined;
  }

  forget(uid: string): void {
    this.books.delete(uid);
  }

  /** Tries once more to store whatever is not stored. */
  async close(): Promise<void> {
    await this.queue.stop();
    await Promise.all([...this.books.keys()].map(uid => this.store(uid)));
  }

  /** One write at a time, so that an older ledger never lands on a newer one. */
  private store(uid: string): Promise<Next> {
    const book = this.books.get(uid);
    if (!book) return Promise.resolve({ next: 'rest' });
    const written = book.writing.then(() => this.write(uid, book));
    book.writing = written;
    return written;
  }

  private async write(uid: string, book: Book): Promise<Next> {
    const { cache, client, gate, log } = this.services;
    const { namespace, name, ledger } = book;
    const needed = () => {
      const rollout = cache.watch(Rollouts).store.get(namespace, name);
      return rollout?.metadata.uid === uid ? ledgerWrite(rollout, ledger) : undefined;
    };
    const write = gate.isOpen() ? needed() : undefined;
    const source = cache.watch(Rollouts).store.get(namespace, name);
    const outcome = write && (await execute(client, write, book.unopened ? 'urgent' : undefined, source));
    if (write && outcome) cache.record(write, outcome, uid);
    if (Object.keys(book.ledger.told).every(key => key in ledger.told)) book.unopened = false;
    if (!outcome || !needed()) {
      book.complaint = undefined;
      return { next: book.ledger === ledger || !write ? 'rest' : 'again' };
    }

    const error = E.isRight(outcome)
      ? 'the server accepted the write, but the annotations did not change'
      : outcome.left.message;
    const isDeleted = E.isLeft(outcome) && [404, 409].includes(outcome.left.code);
    if (error !== book.complaint && !isDeleted)
      log.warn('Cannot record what was sent', { namespace, name, error });
    book.complaint = error;
    return { next: E.isRight(outcome) || outcome.left.code === 403 ? 'refused' : 'failed' };
  }
}
