import * as E from 'fp-ts/lib/Either.js';
import type { Sent } from '../../integrations/notifiers/notifier.js';
import { backoff } from '../../kube/retry.js';

export interface Delivery {
  /** Names the service. One that hangs can take only some of the senders. */
  readonly service: string;
  readonly recipient: string;
  /** That of its Rollout. What hangs or fails for one namespace holds up no other. */
  readonly namespace: string;
  /** What it is about. Deliveries about one thing keep their order. */
  readonly subject: string;
  /** Its place among them. */
  readonly order: number;
  /** Whether status still shows what it tells. Such a delivery is never dropped. */
  readonly lasts: () => boolean;
  /** Must not reject. */
  attempt(): Promise<Sent>;
  /** It has left the outbox. */
  readonly done: (outcome: 'sent' | 'refused' | 'dropped') => void;
}

interface Entry {
  readonly delivery: Delivery;
  readonly since: number;
  refusals: number;
  notBefore: number;
}

/** One namespace's deliveries to one recipient, sent one at a time. */
interface Destination {
  readonly service: string;
  readonly namespace: string;
  /** The service and the recipient, which other namespaces may share. */
  readonly address: string;
  entries: Entry[];
  sending?: Entry;
  failures: number;
  backoffUntil: number;
}

interface Sender {
  readonly since: number;
  readonly done: Promise<void>;
}

/** The deliveries of one write come a moment apart, and are put in order before the first is sent. */
const GATHER_MS = 100;
const SENDERS = 16;
const SENDERS_PER_SERVICE = 4;
/** An attempt that has taken this long may be hanging, so it counts only against its own namespace. */
const SLOW_MS = 1000;
/** These two limit the deliveries that do not last. Of the others there is at most one for each subscription. */
export const MAX_PER_DESTINATION = 500;
export const MAX_DELIVERIES = 5000;
export const MAX_AGE_MS = 5 * 60_000;
const OUTAGE_MS = { first: 500, max: 60_000 };
const REFUSAL_MS = { first: 30_000, max: 6 * 3600_000 };
const MAX_RETRY_AFTER_MS = 3600_000;
/** No release moves between our stopping and the next leader's start, so a slow service is not waited for. */
const STOP_MS = 1500;

/** The delivery queue. A destination that is down, slow or refusing holds up no other. */
export class Outbox {
  private readonly destinations = new Map<string, Destination>();
  private readonly senders = new Map<Destination, Sender>();
  /** By address: what the service asked for, with `Retry-After`. */
  private readonly askedUntil = new Map<string, number>();
  /** By namespace, oldest first: the deliveries that did not last when they came. */
  private readonly passing = new Map<string, Map<Entry, Destination>>();
  private timer?: NodeJS.Timeout;
  private stopped = false;
  size = 0;

  add(delivery: Delivery): void {
    const { service, namespace } = delivery;
    const address = JSON.stringify([service, delivery.recipient]);
    const id = `${namespace} ${address}`;
    const destination = this.destinations.get(id) ?? {
      service,
      namespace,
      address,
      entries: [],
      failures: 0,
      backoffUntil: Date.now() + GATHER_MS,
    };
    this.destinations.set(id, destination);
    const later = destination.entries.findIndex(
      ({ delivery: other }) => other.subject === delivery.subject && other.order > delivery.order,
    );
    const entry = { delivery, since: Date.now(), refusals: 0, notBefore: 0 };
    destination.entries.splice(later < 0 ? destination.entries.length : later, 0, entry);
    this.size++;
    const passing = this.passing.get(namespace) ?? new Map<Entry, Destination>();
    if (!delivery.lasts()) this.passing.set(namespace, passing.set(entry, destination));
    if (destination.entries.length > MAX_PER_DESTINATION)
      this.dropOldest(destination.entries.map(each => [each, destination]));
    else if (this.size > MAX_DELIVERIES)
      this.dropOldest([...this.passing.values()].sort((a, b) => b.size - a.size)[0] ?? []);
    this.dispatchIn(0);
  }

  /** Ends every wait but those that a service asked for, as the configuration may have been mended. */
  retryNow(namespace?: string): void {
    for (const destination of this.destinations.values()) {
      if (namespace && destination.namespace !== namespace) continue;
      destination.backoffUntil = 0;
      for (const entry of destination.entries) entry.notBefore = 0;
    }
    this.dispatchIn(0);
  }

  /** Starts nothing more, and resolves when the attempts in hand are done or have had their time. */
  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    const timeUp = new Promise(resolve => setTimeout(resolve, STOP_MS).unref());
    await Promise.race([Promise.all([...this.senders.values()].map(({ done }) => done)), timeUp]);
  }

  /** Drops the first of these that does not last. */
  private dropOldest(entries: Iterable<readonly [Entry, Destination]>): void {
    for (const [entry, destination] of entries) {
      if (entry === destination.sending || entry.delivery.lasts()) continue;
      this.remove(destination, entry, 'dropped');
      return;
    }
  }

  private dispatchIn(ms: number): void {
    clearTimeout(this.timer);
    if (!this.stopped && this.destinations.size > 0 && ms < Infinity)
      this.timer = setTimeout(this.dispatch.bind(this), ms);
  }

  private dispatch(): void {
    const now = Date.now();
    let wakeAt = Infinity;
    for (const [address, until] of this.askedUntil) if (until <= now) this.askedUntil.delete(address);
    for (const [id, destination] of [...this.destinations]) {
      if (destination.sending) continue;
      for (const entry of destination.entries) {
        const isStale = entry.refusals > 0 || now - entry.since > MAX_AGE_MS;
        if (isStale && !entry.delivery.lasts()) this.remove(destination, entry, 'dropped');
      }
      const opensAt = Math.max(destination.backoffUntil, this.askedUntil.get(destination.address) ?? 0);
      if (destination.entries.length === 0 && opensAt <= now) this.destinations.delete(id);
      const next = opensAt <= now ? destination.entries.find(entry => entry.notBefore <= now) : undefined;
      if (!next) {
        wakeAt =
          opensAt > now
            ? Math.min(wakeAt, opensAt)
            : destination.entries.reduce((at, entry) => Math.min(at, entry.notBefore), wakeAt);
      } else if (this.hasSenderFor(destination, now)) {
        // To the back of the line, so that every destination gets its turn.
        this.destinations.delete(id);
        this.destinations.set(id, destination);
        destination.sending = next;
        this.senders.set(destination, { since: now, done: this.send(destination, next) });
      }
    }
    for (const { since } of this.senders.values())
      if (since + SLOW_MS > now) wakeAt = Math.min(wakeAt, since + SLOW_MS);
    this.dispatchIn(wakeAt - now);
  }

  private hasSenderFor({ service, namespace, address }: Destination, now: number): boolean {
    const busy = [...this.senders]
      .filter(([other, { since }]) => other.namespace === namespace || since + SLOW_MS > now)
      .map(([other]) => other);
    return (
      busy.length < SENDERS &&
      busy.filter(other => other.service === service).length < SENDERS_PER_SERVICE &&
      !busy.some(other => other.address === address)
    );
  }

  private async send(destination: Destination, entry: Entry): Promise<void> {
    const sent = await entry.delivery.attempt();
    destination.sending = undefined;
    this.senders.delete(destination);
    const now = Date.now();
    if (E.isLeft(sent) && sent.left.transient) {
      destination.backoffUntil = now + backoff(OUTAGE_MS, destination.failures++);
      const { retryAfterMs } = sent.left;
      if (retryAfterMs)
        this.askedUntil.set(destination.address, now + Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));
      // In case it is this very message that the service fails on, other Rollouts' go first.
      const isBehind = ({ delivery }: Entry) => Number(delivery.subject === entry.delivery.subject);
      destination.entries.sort((a, b) => isBehind(a) - isBehind(b));
    } else {
      destination.failures = 0;
      if (E.isLeft(sent) && entry.delivery.lasts())
        entry.notBefore = now + backoff(REFUSAL_MS, entry.refusals++);
      else this.remove(destination, entry, E.isRight(sent) ? 'sent' : 'refused');
    }
    this.dispatchIn(0);
  }

  private remove(destination: Destination, entry: Entry, outcome: 'sent' | 'refused' | 'dropped'): void {
    destination.entries = destination.entries.filter(other => other !== entry);
    this.size--;
    const passing = this.passing.get(destination.namespace);
    passing?.delete(entry);
    if (passing?.size === 0) this.passing.delete(destination.namespace);
    entry.delivery.done(outcome);
  }
}
