import { keyOf } from '../../engine/engine.js';

interface Namespace {
  readonly waiting: Set<string>;
  running: number;
}

/**
 * Keys that wait for one of a number of places. Namespaces take turns, and each has an equal share of the places, or
 * at least one. It may borrow those that are free. A hung pass cannot be made to give one back, so a namespace gets its
 * share even while all are taken.
 */
export class Lane {
  waiting = 0;
  private running = 0;
  /** Those with a key that is waiting or running, in the order of their turns. */
  private readonly namespaces = new Map<string, Namespace>();

  constructor(
    private readonly places: number,
    /** The most keys that run at once, whatever the shares add up to. */
    private readonly ceiling = Infinity,
  ) {}

  has(key: string): boolean {
    return this.namespaces.get(keyOf(key).namespace)?.waiting.has(key) ?? false;
  }

  add(key: string): void {
    if (this.has(key)) return;
    const name = keyOf(key).namespace;
    const namespace = this.namespaces.get(name) ?? { waiting: new Set(), running: 0 };
    this.namespaces.set(name, namespace);
    namespace.waiting.add(key);
    this.waiting++;
  }

  remove(key: string): void {
    const name = keyOf(key).namespace;
    if (this.namespaces.get(name)?.waiting.delete(key)) this.waiting--;
    this.forgetIfIdle(name);
  }

  /** The next key that may run. It holds its place until `release`. */
  take(): string | undefined {
    if (this.running >= this.ceiling) return undefined;
    const share = Math.max(1, Math.floor(this.places / this.namespaces.size));
    for (const [name, namespace] of this.namespaces) {
      const [key] = namespace.waiting;
      if (key === undefined || (namespace.running >= share && this.running >= this.places)) continue;
      namespace.waiting.delete(key);
      namespace.running++;
      this.waiting--;
      this.running++;
      this.namespaces.delete(name);
      this.namespaces.set(name, namespace);
      return key;
    }
    return undefined;
  }

  release(key: string): void {
    const name = keyOf(key).namespace;
    const namespace = this.namespaces.get(name);
    if (namespace) namespace.running--;
    this.running--;
    this.forgetIfIdle(name);
  }

  private forgetIfIdle(name: string): void {
    const namespace = this.namespaces.get(name);
    if (namespace?.running === 0 && namespace.waiting.size === 0) this.namespaces.delete(name);
  }
}
