import { messageOf } from '../../api/errors.js';
import type { Turns } from '../controller/turns.js';
import type { Log } from '../telemetry/log.js';

/** Work that is done at once, unless its namespace has had more than its share of time. It then waits for a turn. */
export class Chores {
  private readonly waiting = new Map<string, () => void>();

  constructor(
    /** Each kind has a share of its own, so a namespace's measurements do not hold up its messages. */
    private readonly kind: string,
    private readonly turns: Turns,
    private readonly log: Log,
  ) {}

  /** It takes the place of one with the same id that is still waiting. */
  add(namespace: string, id: string, work: () => void): void {
    const isWaiting = this.waiting.has(id);
    if (!isWaiting && this.turns.tryNow(`${this.kind}/${namespace}`, work)) return;
    this.waiting.set(id, work);
    if (!isWaiting) void this.doInTurn(namespace, id, false);
  }

  /** Puts one that is waiting first in its namespace, and resolves once it is done. */
  hasten(namespace: string, id: string): Promise<void> | undefined {
    return this.waiting.has(id) ? this.doInTurn(namespace, id, true) : undefined;
  }

  private async doInTurn(namespace: string, id: string, isFirst: boolean): Promise<void> {
    await this.turns.wait(`${this.kind}/${namespace}`, isFirst);
    const work = this.waiting.get(id);
    this.waiting.delete(id);
    try {
      work?.();
    } catch (error) {
      this.log.error('Cannot handle a change', { namespace, error: messageOf(error) });
    }
  }
}
