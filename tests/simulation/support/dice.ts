/** A seeded source of choices (mulberry32). Neighbouring seeds give unrelated choices. */
export class Dice {
  constructor(seed) {
    this.state = Math.imul(seed ^ (seed >>> 15), 0x9e3779b1);
  }

  /** From 0 up to, and not including, 1. */
  next() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  between = (least, most) => least + Math.floor(this.next() * (most - least + 1));
  oneOf = (...values) => values[this.between(0, values.length - 1)];
  chance = probability => this.next() < probability;
  /** One of the values, or else nothing. */
  maybe = (probability, ...values) => (this.chance(probability) ? this.oneOf(...values) : undefined);
  times = (count, draw) => Array.from({ length: count }, draw);

  /** Of entries that each begin with their weight. */
  weighted(entries) {
    let left = this.next() * entries.reduce((sum, [weight]) => sum + weight, 0);
    return entries.find(([weight]) => (left -= weight) < 0);
  }
}
