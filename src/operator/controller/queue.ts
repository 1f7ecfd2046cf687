import type { PassResult } from '../../engine/pass.js';
import { backoff } from '../../kube/retry.js';
import type { QueueMetrics } from '../telemetry/metrics.js';

export type Next = Pick<PassResult, 'next' | 'wakeAt'>;

/** A running pass's link to the queue. */
export interface RunningPass {
  isUrgent(): boolean;
  /** The pass is reading the cache, so whatever has woken its key until now needs no further pass. */
  observing(): void;
}

interface Item {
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
  private readonly items = new Map<string, Item>();
  private readonly urgent = new Map<string, Item>();
  private readonly routine = new Map<string, Item>();
  private readonly running = new Set<Promise<void>>();
  private dispatching?: NodeJS.Immediate;
  private stopped = false;

  constructor(
    /** Must not reject. */
    private readonly work: (key: string, pass: RunningPass) => Promise<Next>,
    private readonly concurrency: number,
    private readonly metrics?: QueueMetrics,
  ) {}

  wake(key: string, urgent = false): void {
    if (this.stopped) return;
    const item = this.items.get(key) ?? { phase: 'asleep', urgent, failures: 0, streak: 0, since: 0 };
    this.items.set(key, item);
    item.urgent ||= urgent;
    if (item.phase === 'running') {
      item.woken = 'unseen';
      return;
    }
    if (item.phase === 'asleep') {
      clearTimeout(item.timer);
      item.phase = 'waiting';
      item.since = performance.now();
      this.metrics?.added();
    }
    if (item.urgent) this.routine.delete(key);
    (item.urgent ? this.urgent : this.routine).set(key, item);
    this.dispatchSoon();
  }

  /** Starts nothing more, and resolves when the passes in hand are done. */
  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.running);
    for (const { timer } of this.items.values()) clearTimeout(timer);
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

  private startFrom(line: Map<string, Item>, limit: number): void {
    for (const [key, item] of line) {
      if (this.stopped || this.running.size >= limit) return;
      line.delete(key);
      const pass: Promise<void> = this.run(key, item).finally(() => {
        this.running.delete(pass);
        this.dispatchSoon();
      });
      this.running.add(pass);
    }
  }

  private async run(key: string, item: Item): Promise<void> {
    const startedAt = performance.now();
    this.metrics?.waited((startedAt - item.since) / 1000);
    item.phase = 'running';
    item.woken = undefined;
    const next = await this.work(key, {
      isUrgent: () => item.urgent,
      observing: () => (item.woken &&= 'seen'),
    });
    this.metrics?.worked((performance.now() - startedAt) / 1000);
    item.phase = 'asleep';
    this.schedule(key, item, next);
  }

  private schedule(key: string, item: Item, { next, wakeAt }: Next): void {
    let delay = wakeAt === undefined ? Infinity : wakeAt - Date.now();
    const failing = next === 'failed' || next === 'refused';
    if (failing) {
      const range = BACKOFF_MS[next];
      // A wake time that has passed must not cancel the backoff.
      delay = Math.min(Math.max(delay, range.first / 2), backoff(range, item.failures++));
      this.metrics?.retried();
    }
    if (next === 'rest') item.failures = 0;

    // A pass tries a failed write only once, so a change that it saw afterwards may be the cure.
    const woken = item.woken === 'unseen' || (failing && item.woken === 'seen');
    const again = woken || next === 'again' || delay <= 0;
    item.streak = again && !(woken && next === 'rest') ? item.streak + 1 : 0;
    if (again) delay = item.streak > MAX_STREAK && !item.urgent ? STREAK_PAUSE_MS : 0;
    if (!again || item.streak > MAX_STREAK) item.urgent = false;

    if (delay === 0) this.wake(key);
    else if (delay === Infinity) this.items.delete(key);
    else item.timer = setTimeout(this.wake.bind(this, key, false), Math.min(delay, MAX_TIMER_MS));
  }
}
