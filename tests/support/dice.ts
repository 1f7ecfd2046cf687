/**
 * A seeded source of choices (mulberry32), for the simulation, chaos and the fuzzer. Neighbouring seeds give
 * unrelated choices, and so do the streams of one seed.
 */
export class Dice {
  constructor(seed, stream = 0) {
    this.state = Math.imul(seed ^ (seed >>> 15), 0x9e3779b1) ^ Math.imul(stream, 0x85ebca6b);
  }

  /** From 0 up to, and not including, 1. */
  next() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  below = bound => Math.floor(this.next() * bound);
  between = (least, most) => least + this.below(most - least + 1);
  chance = probability => this.next() < probability;
  oneOf = (...values) => values[this.below(values.length)];
  /** One of the values, or else nothing. */
  maybe = (probability, ...values) => (this.chance(probability) ? this.oneOf(...values) : undefined);
  /** Calls one of the functions. */
  either = (...draws) => this.oneOf(...draws)();
  times = (count, draw) => Array.from({ length: count }, draw);
  upTo = (most, draw) => this.times(this.between(0, most), draw);

  /** Of entries that each begin with their weight. */
  weighted(entries) {
    let left = this.next() * entries.reduce((sum, [weight]) => sum + weight, 0);
    return entries.find(([weight]) => (left -= weight) < 0);
  }

  shuffle(items) {
    const ranked = items.map(item => ({ item, rank: this.next() }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
