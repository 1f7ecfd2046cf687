/**
 * Writes that the server accepts and that do not last: a webhook changes them, or something deletes what they made.
 * Each such write wakes its own key, so the work queue's backoff cannot slow it. These backoffs go by the write instead,
 * and hold back no other.
 */
import { targetId } from '../api/object.js';
import type { Failure, Write } from '../dsl/action.js';

export interface Hold {
  readonly failure: Failure;
  readonly until: number;
}

const backoffMs = (times: number): number => Math.min(1000 * 2 ** times, 300_000);

const TIMES = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** Equal for two writes that ask for the same, though the clock and the generation have moved on. */
export function intentOf(write: Write): string {
  const asked =
    write.verb === 'patch'
      ? write.operations.filter(({ path }) => path !== '/metadata/generation')
      : 'body' in write
        ? write.body
        : write.uid;
  return write.verb + JSON.stringify(asked).replace(TIMES, '');
}

export const didNotTake = (shortfall = 'the object did not change'): Failure => ({
  code: 422,
  message: `the server accepted the write, but ${shortfall}: look for a mutating admission webhook or policy`,
});

interface AlteredWrite {
  readonly intent: string;
  readonly failure: Failure;
  /** The object's version after our last write to it. */
  version?: string;
  /** How often it has been held. */
  times: number;
  /** Undefined from a reply until the next plan. */
  until?: number;
  isWanted?: boolean;
}

const slotOf = (write: Write): string => targetId(write.target) + ('subresource' in write ? '/status' : '');

/**
 * The writes whose replies differed from them. Defaults do that too, and no harm. So a write did not take only if the
 * plan on its very reply asks for it again.
 */
export class AlteredWrites {
  private readonly bySlot = new Map<string, AlteredWrite>();

  get isEmpty(): boolean {
    return this.bySlot.size === 0;
  }

  accepted(write: Write, version: string | undefined, shortfall: string | undefined): void {
    const slot = slotOf(write);
    const known = this.bySlot.get(slot);
    if (shortfall !== undefined) {
      const intent = intentOf(write);
      const times = known?.intent === intent ? known.times : 0;
      this.bySlot.set(slot, { intent, failure: didNotTake(shortfall), version, times });
    } else if (known && known.until === undefined) known.version = version;
    else this.bySlot.delete(slot);
  }

  /** Ask for each write of a plan. */
  holdOn(write: Write, now: number, presentVersion: () => string | undefined): Hold | undefined {
    const known = this.bySlot.get(slotOf(write));
    if (!known) return undefined;
    if (known.intent !== intentOf(write)) return undefined;
    if (known.until === undefined) {
      if (known.times === 0 && known.version !== presentVersion()) return undefined;
      known.until = now + backoffMs(known.times++);
    }
    known.isWanted = true;
    return now < known.until ? { failure: known.failure, until: known.until } : undefined;
  }

  /** A plan that lacked no read has been through `holdOn`, so what it did not ask for again has taken. */
  planned(): void {
    for (const [slot, { until }] of this.bySlot) if (until === undefined) this.bySlot.delete(slot);
  }

  /** A pass has got to the end of its work. Forgets what it never asked for. */
  passed(): void {
    for (const [slot, known] of this.bySlot) {
      if (known.until !== undefined && !known.isWanted) this.bySlot.delete(slot);
      known.isWanted = false;
    }
  }
}

/** Someone may delete a child once or twice by hand, and it then comes back at once. */
const FREE_CREATES = 3;
/** A child that lives this long was not deleted on sight. */
const LASTING_MS = 30_000;

const DELETED_AGAIN: Failure = {
  code: 429,
  message: 'it is deleted each time that it is made: look for a policy or a tool that prunes it',
};

/** The children that were made a moment ago, and that we have not deleted since. */
export class RecentCreates {
  private readonly byTarget = new Map<string, { readonly times: number; readonly until: number }>();

  get isEmpty(): boolean {
    return this.byTarget.size === 0;
  }

  accepted({ verb, target }: Write, now: number): void {
    if (verb === 'delete') this.byTarget.delete(targetId(target));
    if (verb !== 'create') return;
    const times = (this.byTarget.get(targetId(target))?.times ?? 0) + 1;
    const until = times < FREE_CREATES ? now : now + backoffMs(times - FREE_CREATES);
    this.byTarget.set(targetId(target), { times, until });
  }

  repeats({ verb, target }: Write): boolean {
    return verb === 'create' && this.byTarget.has(targetId(target));
  }

  holdOn({ verb, target }: Write, now: number): Hold | undefined {
    const until = verb === 'create' ? this.byTarget.get(targetId(target))?.until : undefined;
    return until !== undefined && now < until ? { failure: DELETED_AGAIN, until } : undefined;
  }

  expire(now: number): void {
    for (const [id, { until }] of this.byTarget) if (now > until + LASTING_MS) this.byTarget.delete(id);
  }
}
