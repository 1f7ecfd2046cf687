/** Waiting requests. Namespaces take turns, and each one's go in order. */
class Line {
  private readonly byNamespace = new Map<string, (() => void)[]>();

  get isEmpty(): boolean {
    return this.byNamespace.size === 0;
  }

  push(namespace: string, proceed: () => void): void {
    const waiting = this.byNamespace.get(namespace);
    if (waiting) waiting.push(proceed);
    else this.byNamespace.set(namespace, [proceed]);
  }

  shift(): (() => void) | undefined {
    for (const [namespace, waiting] of this.byNamespace) {
      this.byNamespace.delete(namespace);
      if (waiting.length > 1) this.byNamespace.set(namespace, waiting);
      return waiting.shift();
    }
    return undefined;
  }
}

/** After this many urgent requests a routine one goes, as measurements that keep failing are urgent without end. */
const URGENT_IN_A_ROW = 4;

/** A token bucket in which urgent requests go first. A rate or burst of zero or less lifts the limit. */
export class RateLimiter {
  private readonly urgent = new Line();
  private readonly routine = new Line();
  private urgentInARow = 0;
  private tokens: number;
  private filledAt = performance.now();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
  }

  take(urgent: boolean, namespace = ''): Promise<void> {
    if (this.perSecond <= 0 || this.burst <= 0) return Promise.resolve();
    return new Promise(resolve => {
      (urgent ? this.urgent : this.routine).push(namespace, resolve);
      if (!this.timer) this.release();
    });
  }

  private release(): void {
    const now = performance.now();
    this.tokens = Math.min(this.burst, this.tokens + ((now - this.filledAt) / 1000) * this.perSecond);
    this.filledAt = now;
    this.timer = undefined;
    for (; this.tokens >= 1; this.tokens--) {
      const next = this.next();
      if (!next) return;
      next();
    }
    if (this.urgent.isEmpty && this.routine.isEmpty) return;
    const waitMs = Math.ceil(((1 - this.tokens) / this.perSecond) * 1000);
    this.timer = setTimeout(() => {
      this.release();
    }, waitMs);
  }

  private next(): (() => void) | undefined {
    const isRoutinesTurn =
      this.urgent.isEmpty || (!this.routine.isEmpty && this.urgentInARow >= URGENT_IN_A_ROW);
    this.urgentInARow = isRoutinesTurn || this.routine.isEmpty ? 0 : this.urgentInARow + 1;
    return (isRoutinesTurn ? this.routine : this.urgent).shift();
  }
}
