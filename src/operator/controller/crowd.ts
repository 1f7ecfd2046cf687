/** This many may wait without slowing each other. */
const FEW = 10;
const MS_PER_KEY = 500;
const MAX_DELAY_MS = 60_000;

/**
 * The keys whose pod counts are waiting to be written. When hundreds of Rollouts are updated together, each step
 * takes long enough for several such writes, which would only make the steps slower still.
 */
export class Crowd {
  private readonly waiting = new Set<string>();

  note(key: string, isWaiting: boolean): void {
    if (isWaiting) this.waiting.add(key);
    else this.waiting.delete(key);
  }

  delayMs(): number {
    return Math.min(MAX_DELAY_MS, Math.max(0, this.waiting.size - FEW) * MS_PER_KEY);
  }
}
