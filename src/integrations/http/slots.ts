/** What one namespace has of one pool. */
interface Holder {
  running: number;
  readonly waiting: Set<() => void>;
}

/**
 * Pools of slots that namespaces share. One namespace alone may fill a pool. Another can still take an even share of
 * it at once, so it never waits for a task of the first, which may hang. The pool is overfull until such tasks end.
 */
export class SharedSlots {
  private readonly pools = new Map<string, Map<string, Holder>>();

  constructor(
    private readonly size: number,
    private readonly perNamespace = size,
  ) {}

  /** A namespace's tasks start in the order in which they came. One that is given up while it waits never does. */
  async run<T>(
    { pool: name = '', namespace, signal }: { pool?: string; namespace: string; signal?: AbortSignal },
    task: () => Promise<T>,
  ): Promise<T | undefined> {
    if (signal?.aborted) return undefined;
    const pool = this.pools.get(name) ?? new Map<string, Holder>();
    const holder = pool.get(namespace) ?? { running: 0, waiting: new Set() };
    this.pools.set(name, pool.set(namespace, holder));

    const hasSlot = await new Promise<boolean>(resolve => {
      const giveUp = () => {
        holder.waiting.delete(start);
        this.tidy(name, namespace);
        resolve(false);
      };
      const start = () => {
        signal?.removeEventListener('abort', giveUp);
        resolve(true);
      };
      signal?.addEventListener('abort', giveUp);
      holder.waiting.add(start);
      this.fill(pool);
    });
    if (!hasSlot) return undefined;
    try {
      return await task();
    } finally {
      holder.running--;
      this.tidy(name, namespace);
    }
  }

  private tidy(name: string, namespace: string): void {
    const pool = this.pools.get(name) ?? new Map<string, Holder>();
    const holder = pool.get(namespace);
    if (holder?.running === 0 && holder.waiting.size === 0) pool.delete(namespace);
    if (pool.size === 0) this.pools.delete(name);
    else this.fill(pool);
  }

  /** Each slot goes to the namespace that has the fewest. */
  private fill(pool: ReadonlyMap<string, Holder>): void {
    const holders = [...pool.values()];
    const share = Math.ceil(this.size / holders.length);
    for (let running = holders.reduce((sum, holder) => sum + holder.running, 0); ; running++) {
      const most = Math.min(this.perNamespace, running < this.size ? Infinity : share);
      const [next] = holders
        .filter(holder => holder.waiting.size > 0 && holder.running < most)
        .sort((a, b) => a.running - b.running);
      const [start] = next?.waiting ?? [];
      if (!next || !start) return;
      next.waiting.delete(start);
      next.running++;
      start();
    }
  }
}
