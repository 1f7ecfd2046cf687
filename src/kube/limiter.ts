/** A token bucket in which urgent requests go first. A rate or burst of zero or less lifts the limit. */
export class RateLimiter {
  private readonly urgent: (() => void)[] = [];
  private readonly routine: (() => void)[] = [];
  private tokens: number;
  private filledAt = performance.now();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
  }

  take(urgent: boolean): Promise<void> {
    if (this.perSecond <= 0 || this.burst <= 0) return Promise.resolve();
    return new Promise(resolve => {
      (urgent ? this.urgent : this.routine).push(resolve);
      if (!this.timer) this.release();
    });
  }

  private release(): void {
    const now = performance.now();
    this.tokens = Math.min(this.burst, this.tokens + ((now - this.filledAt) / 1000) * this.perSecond);
    this.filledAt = now;
    this.timer = undefined;
    for (; this.tokens >= 1; this.tokens--) {
      const next = this.urgent.shift() ?? this.routine.shift();
      if (!next) return;
      next();
    }
    if (this.urgent.length + this.routine.length === 0) return;
    const waitMs = Math.ceil(((1 - this.tokens) / this.perSecond) * 1000);
    this.timer = setTimeout(() => {
      this.release();
    }, waitMs);
  }
}
