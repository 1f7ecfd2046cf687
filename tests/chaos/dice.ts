import { createHash } from 'node:crypto';

/** A stream of choices that depends only on its seed. */
export class Dice {
  private rolls = 0;

  constructor(private readonly seed: string) {}

  between(low: number, high: number) {
    const digest = createHash('sha256').update(`${this.seed}/${this.rolls++}`).digest();
    return low + (digest.readUInt32BE() / 2 ** 32) * (high - low);
  }

  chance(probability: number) {
    return this.between(0, 1) < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.between(0, choices.length))];
  }

  shuffle<T>(items: readonly T[]): T[] {
    const ranked = items.map(item => ({ item, rank: this.between(0, 1) }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
