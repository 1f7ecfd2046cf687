import type { PassResult } from '../engine/pass.js';

export type Next = Pick<PassResult, 'next' | 'wakeAt'>;

/** A running pass's link to the queue. */
export interface Turn {
  isUrgent(): boolean;
  /** The pass is reading the cache, so whatever has woken its key until now needs no further pass. */
  observing(): void;
}

export interface QueueMetrics {
  added(): void;
  retried(): void;
  depth(waiting: number): void;
  waited(seconds: number): void;
  worked(seconds: number): void;
}

interface Slot {
  phase: 'asleep' | 'waiting' | 'running';
  urgent: boolean;
  /** During a pass: whether it has been woken, and whether the pass has observed the cache since. */
  woken?: 'unseen' | 'seen';
  failures: number;
  /** Passes in a row that asked for another at once. */
  streak: number;
  since: number;
  timer?: NodeJS.Timeout;
}

const BACKOFF_MS = { failed: { first: 100, max: 30_000 }, refused: { first: 1000, max: 300_000 } };
/** A key that never settles is slowed to one pass a second. */
const MAX_STREAK = 30;
const STREAK_PAUSE_MS = 1000;
/** `setTimeout` fires at once for anything longer. Waking early is harmless: the pass asks again. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs one pass at a time per key, and a bounded number at once. A key at rest costs nothing. */
export class KeyedQueue {
  private readonly slots = new Map<string, Slot>();
  private readonly urgent = new Map<string, Slot>();
  private readonly routine = new Map<string, Slot>();
  private readonly running = new Set<Promise<void>>();
  private dispatching?: NodeJS.Immediate;
  private stopped = false;

  constructor(
    /** Must not reject. */
    private readonly work: (key: string, turn: Turn) => Promise<Next>,
    private readonly concurrency: number,
    private readonly metrics?: QueueMetrics,
  ) {}

  wake(key: string, urgent = false): void {
    if (this.stopped) return;
    const slot = this.slots.get(key) ?? { phase: 'asleep', urgent, failures: 0, streak: 0, since: 0 };
    this.slots.set(key, slot);
    slot.urgent ||= urgent;
    if (slot.phase === 'running') {
      slot.woken = 'unseen';
      return;
    }
    if (slot.phase === 'asleep') {
      clearTimeout(slot.timer);
      slot.phase = 'waiting';
      slot.since = performance.now();
      this.metrics?.added();
    }
    if (slot.urgent) this.routine.delete(key);
    (slot.urgent ? this.urgent : this.routine).set(key, slot);
    this.dispatchSoon();
  }

  /** Starts nothing more, and resolves when the passes in hand are done. */
  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.running);
    for (const { timer } of this.slots.values()) clearTimeout(timer);
  }

  /** Waiting a tick lets a burst of events share one pass, and lets I/O in between passes. */
  private dispatchSoon(): void {
    this.dispatching ??= setImmediate(() => {
      this.dispatching = undefined;
      // Urgent keys have places of their own, as routine passes may all be waiting on the rate limit.
      this.startFrom(this.urgent, 2 * this.concurrency);
      this.startFrom(this.routine, this.concurrency);
      this.metrics?.depth(this.urgent.size + this.routine.size);
    });
  }

  private startFrom(line: Map<string, Slot>, limit: number): void {
    for (const [key, slot] of line) {
      if (this.stopped || this.running.size >= limit) return;
      line.delete(key);
      const pass: Promise<void> = this.run(key, slot).finally(() => {
        this.running.delete(pass);
        this.dispatchSoon();
      });
      this.running.add(pass);
    }
  }

  private async run(key: string, slot: Slot): Promise<void> {
    const startedAt = performance.now();
    this.metrics?.waited((startedAt - slot.since) / 1000);
    slot.phase = 'running';
    slot.woken = undefined;
    const next = await this.work(key, {
      isUrgent: () => slot.urgent,
      observing: () => (slot.woken &&= 'seen'),
    });
    this.metrics?.worked((performance.now() - startedAt) / 1000);
    slot.phase = 'asleep';
    this.schedule(key, slot, next);
  }

  private schedule(key: string, slot: Slot, { next, wakeAt }: Next): void {
    let delay = wakeAt === undefined ? Infinity : wakeAt - Date.now();
    const failing = next === 'failed' || next === 'refused';
    if (failing) {
      const { first, max } = BACKOFF_MS[next];
      const backoff = Math.min(max, first * 2 ** slot.failures++) * (0.5 + Math.random() / 2);
      // A wake time that has passed must not cancel the backoff.
      delay = Math.min(Math.max(delay, first / 2), backoff);
      this.metrics?.retried();
    }
    if (next === 'rest') slot.failures = 0;

    // A pass tries a failed write only once, so a change that it saw afterwards may be the cure.
    const woken = slot.woken === 'unseen' || (failing && slot.woken === 'seen');
    const again = woken || next === 'again' || delay <= 0;
    slot.streak = again && !(woken && next === 'rest') ? slot.streak + 1 : 0;
    if (again) delay = slot.streak > MAX_STREAK && !slot.urgent ? STREAK_PAUSE_MS : 0;
    if (!again || slot.streak > MAX_STREAK) slot.urgent = false;

    if (delay === 0) this.wake(key);
    else if (delay === Infinity) this.slots.delete(key);
    else slot.timer = setTimeout(this.wake.bind(this, key, false), Math.min(delay, MAX_TIMER_MS));
  }
}
