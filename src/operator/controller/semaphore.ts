/** Runs a bounded number of tasks at once for each key, in the order in which they came. */
export class KeyedSemaphore {
  private readonly byKey = new Map<string, { running: number; readonly waiting: (() => void)[] }>();

  constructor(private readonly limit: number) {}

  async run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const tasks = this.byKey.get(key) ?? { running: 0, waiting: [] };
    this.byKey.set(key, tasks);
    if (tasks.running < this.limit) tasks.running++;
    else await new Promise<void>(resolve => tasks.waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = tasks.waiting.shift();
      if (next) next();
      else if (--tasks.running === 0) this.byKey.delete(key);
    }
  }
}
