/** Seeded, so that a seed and a case's number give the same input again. */
export class Random {
  private state: number;

  constructor(seed: number, index: number) {
    this.state = Math.imul(seed, 0x9e3779b1) ^ Math.imul(index + 1, 0x85ebca6b);
  }

  /** From 0 up to, but not including, `bound`. */
  below(bound: number): number {
    let mixed = (this.state = (this.state + 0x6d2b79f5) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 15), mixed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * bound);
  }

  oneIn = (odds: number): boolean => this.below(odds) === 0;
  pick = <T>(items: readonly T[]): T => items[this.below(items.length)];
  /** Calls one of the functions. */
  either = <T>(...makers: (() => T)[]): T => this.pick(makers)();
  upTo = <T>(most: number, make: () => T): T[] => Array.from({ length: this.below(most + 1) }, make);
}

export const words = (text: string): string[] => text.trim().split(/\s+/);
