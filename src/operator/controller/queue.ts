import type { PassResult } from '../../engine/pass.js';
import { backoff } from '../../kube/retry.js';
import type { QueueMetrics } from '../telemetry/metrics.js';
import { Lane } from './lane.js';

export type Next = Pick<PassResult, 'next' | 'wakeAt' | 'urgentAt'>;

/** A running pass's link to the queue. */
export interface RunningPass {
  isUrgent(): boolean;
  /** The pass is reading the cache, so whatever has woken its key until now needs no further pass. */
  observing(): void;
}

interface Item {
  phase: 'asleep' | 'waiting' | 'running';
  /** It was woken urgently, and its passes have not come to rest since. */
  urgent: boolean;
  /** It was woken urgently since its last pass began. */
  hasUrgentNews?: boolean;
  urgentAt?: number;
  /** During a pass: whether it has been woken, and whether the pass has observed the cache since. */
  woken?: 'unseen' | 'seen';
  failures: number;
  /** Passes in a row that asked for another at once. */
  streak: number;
  since: number;
  timer?: NodeJS.Timeout;
  /** Rings at `urgentAt`, also while the key waits its turn. */
  alarm?: NodeJS.Timeout;
}

const BACKOFF_MS = { failed: { first: 100, max: 30_000 }, refused: { first: 1000, max: 300_000 } };
/** A key that never settles is slowed to one pass a second. */
const MAX_STREAK = 30;
const STREAK_PAUSE_MS = 1000;
/** `setTimeout` fires at once for anything longer. Waking early is harmless: the pass asks again. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Planning needs no I/O, so after this long the next pass waits for replies and the Lease to be served. */
const SLICE_MS = 5;
/** Each hung request holds one of the API server's own places, of which the Lease and every abort need one too. */
const ROUTINE_OVERDRAFT = 3;

const isUrgent = ({ urgent, urgentAt = Infinity }: Item): boolean => urgent || urgentAt <= Date.now();

/**
 * Runs one pass at a time per key, and a bounded number at once. Urgent keys have places of their own, as routine
 * passes may all be waiting on the rate limit or a webhook. A key at rest costs nothing.
 */
export class KeyedQueue {
  private readonly items = new Map<string, Item>();
  private readonly urgent: Lane;
  private readonly routine: Lane;
  private readonly running = new Set<Promise<void>>();
  private dispatching?: NodeJS.Immediate;
  private stopped = false;

  constructor(
    /** Must not reject. */
    private readonly work: (key: string, pass: RunningPass) => Promise<Next>,
    concurrency: number,
    private readonly metrics?: QueueMetrics,
  ) {
    this.urgent = new Lane(concurrency);
    this.routine = new Lane(concurrency, ROUTINE_OVERDRAFT * concurrency);
  }

  wake(key: string, urgent = false): void {
    if (this.stopped) return;
    const item = this.items.get(key) ?? { phase: 'asleep', urgent, failures: 0, streak: 0, since: 0 };
    this.items.set(key, item);
    item.urgent ||= urgent;
    item.hasUrgentNews ||= urgent;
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
    if (isUrgent(item)) this.routine.remove(key);
    (isUrgent(item) || this.urgent.has(key) ? this.urgent : this.routine).add(key);
    this.dispatchSoon();
  }

  /** Starts nothing more, and resolves when the passes in hand are done. */
  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.running);
    for (const { timer, alarm } of this.items.values()) [timer, alarm].forEach(clearTimeout);
  }

  /** Waiting a tick lets a burst of events share one pass, and lets I/O in between passes. */
  private dispatchSoon(): void {
    this.dispatching ??= setImmediate(() => {
      this.dispatching = undefined;
      const until = performance.now() + SLICE_MS;
      while (!this.stopped && (this.startFrom(this.urgent) || this.startFrom(this.routine))) {
        if (performance.now() < until) continue;
        this.dispatchSoon();
        break;
      }
      this.metrics?.depth(this.urgent.waiting + this.routine.waiting);
    });
  }

  private startFrom(lane: Lane): boolean {
    const key = lane.take();
    const item = this.items.get(key ?? '');
    if (key === undefined || !item) return false;
    const pass: Promise<void> = this.run(key, item).finally(() => {
      lane.release(key);
      this.running.delete(pass);
      this.dispatchSoon();
    });
    this.running.add(pass);
    return true;
  }

  private async run(key: string, item: Item): Promise<void> {
    const startedAt = performance.now();
    this.metrics?.waited((startedAt - item.since) / 1000);
    item.phase = 'running';
    item.woken = undefined;
    item.hasUrgentNews = false;
    const next = await this.work(key, {
      isUrgent: () => isUrgent(item),
      observing: () => (item.woken &&= 'seen'),
    });
    this.metrics?.worked((performance.now() - startedAt) / 1000);
    item.phase = 'asleep';
    this.schedule(key, item, next);
  }

  private schedule(key: string, item: Item, { next, wakeAt, urgentAt }: Next): void {
    this.setAlarm(key, item, urgentAt);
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
    const again = woken || next === 'again' || next === 'yielded' || delay <= 0;
    const hasGotOn = next === 'yielded' || (woken && next === 'rest');
    item.streak = again && !hasGotOn ? item.streak + 1 : 0;
    if (again) delay = item.streak > MAX_STREAK && !item.urgent ? STREAK_PAUSE_MS : 0;
    if (!again || next === 'yielded' || item.streak > MAX_STREAK)
      item.urgent = again && item.hasUrgentNews === true;

    if (delay === 0) this.wake(key);
    else if (delay < Infinity) item.timer = this.wakeIn(key, delay);
    else if (urgentAt === undefined) this.items.delete(key);
  }

  private setAlarm(key: string, item: Item, urgentAt: number | undefined): void {
    if (urgentAt === item.urgentAt) return;
    clearTimeout(item.alarm);
    item.urgentAt = urgentAt;
    const delay = (urgentAt ?? 0) - Date.now();
    // A timer may fire a millisecond early.
    if (delay > 0) item.alarm = this.wakeIn(key, delay + 1);
  }

  private wakeIn(key: string, delayMs: number): NodeJS.Timeout {
    return setTimeout(this.wake.bind(this, key, false), Math.min(delayMs, MAX_TIMER_MS));
  }
}
