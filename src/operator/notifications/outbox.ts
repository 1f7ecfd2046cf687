import * as E from 'fp-ts/lib/Either.js';
import type { Sent } from '../../integrations/notifiers/notifier.js';

export interface Parcel {
  /** Names the service. One that hangs can take only some of the senders. */
  readonly service: string;
  readonly recipient: string;
  /** What it is about. Parcels about one thing keep their order. */
  readonly subject: string;
  /** Its place among them. */
  readonly order: number;
  /** Whether status still shows what it tells. Such a parcel is never dropped. */
  readonly lasts: () => boolean;
  /** Must not reject. */
  attempt(): Promise<Sent>;
  /** It has left the outbox. */
  readonly done: (outcome: 'sent' | 'refused' | 'dropped') => void;
}

interface Entry {
  readonly parcel: Parcel;
  readonly since: number;
  refusals: number;
  notBefore: number;
}

/** The parcels of one destination, sent one at a time. */
interface Lane {
  readonly service: string;
  entries: Entry[];
  sending?: Entry;
  failures: number;
  backoffUntil: number;
  /** What the service asked for, with `Retry-After`. */
  askedUntil: number;
}

/** The parcels of one write come a moment apart, and are put in order before the first is sent. */
const GATHER_MS = 100;
const SENDERS = 16;
const SENDERS_PER_SERVICE = 4;
/** These two limit the parcels that do not last. Of the others there is at most one for each subscription. */
export const MAX_PER_DESTINATION = 500;
export const MAX_PARCELS = 5000;
export const MAX_AGE_MS = 5 * 60_000;
const OUTAGE_MS = { first: 500, max: 60_000 };
const REFUSAL_MS = { first: 30_000, max: 6 * 3600_000 };
const MAX_RETRY_AFTER_MS = 3600_000;
/** No release moves between our stopping and the next leader's start, so a slow service is not waited for. */
const STOP_MS = 1500;

const backoff = ({ first, max }: typeof OUTAGE_MS, failures: number) =>
  Math.min(max, first * 2 ** failures) * (0.5 + Math.random() / 2);

/** The delivery queue. A destination that is down, slow or refusing holds up no other. */
export class Outbox {
  private readonly lanes = new Map<string, Lane>();
  private readonly senders = new Map<Lane, Promise<void>>();
  private timer?: NodeJS.Timeout;
  private stopped = false;
  size = 0;

  add(parcel: Parcel): void {
    const id = JSON.stringify([parcel.service, parcel.recipient]);
    const lane = this.lanes.get(id) ?? {
      service: parcel.service,
      entries: [],
      failures: 0,
      backoffUntil: Date.now() + GATHER_MS,
      askedUntil: 0,
    };
    this.lanes.set(id, lane);
    const later = lane.entries.findIndex(
      ({ parcel: other }) => other.subject === parcel.subject && other.order > parcel.order,
    );
    lane.entries.splice(later < 0 ? lane.entries.length : later, 0, {
      parcel,
      since: Date.now(),
      refusals: 0,
      notBefore: 0,
    });
    this.size++;
    if (lane.entries.length > MAX_PER_DESTINATION) this.dropOldest([lane]);
    else if (this.size > MAX_PARCELS)
      this.dropOldest([...this.lanes.values()].sort((a, b) => b.entries.length - a.entries.length));
    this.dispatchIn(0);
  }

  /** Ends every wait but those that a service asked for, as the configuration may have been mended. */
  retryNow(): void {
    for (const lane of this.lanes.values()) {
      lane.backoffUntil = 0;
      for (const entry of lane.entries) entry.notBefore = 0;
    }
    this.dispatchIn(0);
  }

  /** Starts nothing more, and resolves when the attempts in hand are done or have had their time. */
  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    const timeUp = new Promise(resolve => setTimeout(resolve, STOP_MS).unref());
    await Promise.race([Promise.all(this.senders.values()), timeUp]);
  }

  /** Drops one parcel that does not last, from the first lane that has any. */
  private dropOldest(lanes: readonly Lane[]): void {
    for (const lane of lanes) {
      const oldest = lane.entries.find(entry => entry !== lane.sending && !entry.parcel.lasts());
      if (!oldest) continue;
      this.remove(lane, oldest, 'dropped');
      return;
    }
  }

  private dispatchIn(ms: number): void {
    clearTimeout(this.timer);
    if (!this.stopped && this.lanes.size > 0 && ms < Infinity)
      this.timer = setTimeout(this.dispatch.bind(this), ms);
  }

  private dispatch(): void {
    const now = Date.now();
    let wakeAt = Infinity;
    for (const [id, lane] of [...this.lanes]) {
      if (lane.sending) continue;
      for (const entry of lane.entries) {
        const isStale = entry.refusals > 0 || now - entry.since > MAX_AGE_MS;
        if (isStale && !entry.parcel.lasts()) this.remove(lane, entry, 'dropped');
      }
      const opensAt = Math.max(lane.backoffUntil, lane.askedUntil);
      if (lane.entries.length === 0 && opensAt <= now) this.lanes.delete(id);
      const next = opensAt <= now ? lane.entries.find(entry => entry.notBefore <= now) : undefined;
      if (!next) {
        wakeAt =
          opensAt > now
            ? Math.min(wakeAt, opensAt)
            : lane.entries.reduce((at, entry) => Math.min(at, entry.notBefore), wakeAt);
      } else if (this.hasSenderFor(lane)) {
        // To the back of the line, so that every destination gets its turn.
        this.lanes.delete(id);
        this.lanes.set(id, lane);
        lane.sending = next;
        this.senders.set(lane, this.send(lane, next));
      }
    }
    this.dispatchIn(wakeAt - now);
  }

  private hasSenderFor({ service }: Lane): boolean {
    const busy = [...this.senders.keys()];
    return (
      busy.length < SENDERS && busy.filter(lane => lane.service === service).length < SENDERS_PER_SERVICE
    );
  }

  private async send(lane: Lane, entry: Entry): Promise<void> {
    const sent = await entry.parcel.attempt();
    lane.sending = undefined;
    this.senders.delete(lane);
    const now = Date.now();
    if (E.isLeft(sent) && sent.left.transient) {
      lane.backoffUntil = now + backoff(OUTAGE_MS, lane.failures++);
      lane.askedUntil = now + Math.min(sent.left.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS);
      // In case it is this very message that the service fails on, other Rollouts' go first.
      const isBehind = ({ parcel }: Entry) => Number(parcel.subject === entry.parcel.subject);
      lane.entries.sort((a, b) => isBehind(a) - isBehind(b));
    } else {
      lane.failures = 0;
      if (E.isLeft(sent) && entry.parcel.lasts())
        entry.notBefore = now + backoff(REFUSAL_MS, entry.refusals++);
      else this.remove(lane, entry, E.isRight(sent) ? 'sent' : 'refused');
    }
    this.dispatchIn(0);
  }

  private remove(lane: Lane, entry: Entry, outcome: 'sent' | 'refused' | 'dropped'): void {
    lane.entries = lane.entries.filter(other => other !== entry);
    this.size--;
    entry.parcel.done(outcome);
  }
}
