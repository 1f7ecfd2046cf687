/** The time that a namespace has taken, and its work that waits. */
interface Account {
  /** When it will have rested enough for what it has done. */
  restedAt: number;
  readonly waiting: (() => void)[];
}

/** For each millisecond that this work takes, all the rest of the controller gets at least this many. */
const REST = 2;
/** How much rest a namespace may owe and still go on, so that ordinary work never waits. */
const CREDIT_MS = 150;
/** An ordinary plan takes about a millisecond, and is not counted however many there are. */
const LONG_PLAN_MS = 15;
/** An urgent pass goes ahead of its namespace's others by this much. */
const URGENT_CREDIT_MS = 1000;
/** No turn begins in a round of the event loop that has had this much. */
const ROUND = { ms: 10, turns: 32 };

/**
 * Shares the event loop among the namespaces whose conditions, replies, templates and long plans need it. After a turn, its
 * namespace rests in proportion, and the longer the more others are resting. So together they leave most of the
 * time to the Lease and the passes, and a namespace that takes little goes ahead of those that take much.
 */
export class Turns {
  private readonly accounts = new Map<string, Account>();
  private timer?: NodeJS.Timeout;
  private hasRound = false;

  constructor(
    private readonly now: () => number = () => performance.now(),
    /** Tells long work from a process that was kept waiting. */
    private readonly cpuTime: () => number = cpuTimeMs,
  ) {}

  /**
   * Resolves when it is the namespace's turn, which lasts until the caller next waits for I/O or a turn. Work that
   * `isUnderWay` goes ahead of the namespace's other work, so that only one parsed reply is held at a time.
   */
  wait(namespace: string, isUnderWay = false): Promise<void> {
    return new Promise(resolve => {
      this.accountOf(namespace).waiting[isUnderWay ? 'unshift' : 'push'](resolve);
      this.startRound();
    });
  }

  /** Does the work at once and returns true, unless the namespace has to wait for a turn. */
  tryNow(namespace: string, work: () => void): boolean {
    const startedAt = this.now();
    if (isResting(this.accountOf(namespace), startedAt)) return false;
    try {
      work();
    } finally {
      this.charge(namespace, startedAt);
    }
    return true;
  }

  /** Runs a step of a pass, at once unless the namespace is resting after long ones. */
  async plan<T>(namespace: string, isUrgent: () => boolean, step: () => T): Promise<T> {
    const key = `plan/${namespace}`;
    const restLeft = () => (this.accounts.get(key)?.restedAt ?? 0) - CREDIT_MS - this.now();
    while (restLeft() > (isUrgent() ? URGENT_CREDIT_MS : 0))
      await new Promise(resolve => setTimeout(resolve, Math.min(restLeft(), CREDIT_MS)));
    const [startedAt, cpuBefore] = [this.now(), this.cpuTime()];
    const result = step();
    if (Math.min(this.now() - startedAt, this.cpuTime() - cpuBefore) > LONG_PLAN_MS)
      this.charge(key, startedAt);
    return result;
  }

  private accountOf(namespace: string): Account {
    const account = this.accounts.get(namespace) ?? { restedAt: 0, waiting: [] };
    this.accounts.set(namespace, account);
    return account;
  }

  private charge(namespace: string, startedAt: number): void {
    const account = this.accountOf(namespace);
    let sharers = 1;
    for (const [name, other] of this.accounts) {
      if (other === account) continue;
      if (isResting(other, startedAt)) sharers++;
      else if (other.restedAt < startedAt && other.waiting.length === 0) this.accounts.delete(name);
    }
    const rest = (this.now() - startedAt) * (1 + REST) * sharers;
    account.restedAt = Math.max(account.restedAt, startedAt) + rest;
  }

  /** Node runs all that follows from a resolved promise before the next immediate, so that one ends the turn. */
  private startRound(): void {
    if (this.hasRound) return;
    this.hasRound = true;
    clearTimeout(this.timer);
    let endsAt: number | undefined;
    let turn: { namespace: string; startedAt: number } | undefined;
    const step = (isLast: boolean) => {
      if (turn) this.charge(turn.namespace, turn.startedAt);
      turn = undefined;
      const now = this.now();
      endsAt ??= now + ROUND.ms;
      const [namespace = '', account] = this.next() ?? [];
      if (isLast) this.endRound(account);
      else if (account && now < endsAt && !isResting(account, now)) {
        turn = { namespace, startedAt: now };
        account.waiting.shift()?.();
      }
    };
    for (let left = ROUND.turns; left >= 0; left--) setImmediate(step, left === 0);
  }

  private endRound(next: Account | undefined): void {
    this.hasRound = false;
    if (!next) return;
    const waitMs = next.restedAt - CREDIT_MS - this.now();
    if (waitMs > 0) this.timer = setTimeout(this.startRound.bind(this), waitMs).unref();
    else this.startRound();
  }

  /** Of those that wait, the one that is the most rested. */
  private next(): [string, Account] | undefined {
    let next: [string, Account] | undefined;
    for (const entry of this.accounts)
      if (entry[1].waiting.length > 0 && entry[1].restedAt < (next?.[1].restedAt ?? Infinity)) next = entry;
    return next;
  }
}

function cpuTimeMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const isResting = ({ restedAt }: Account, now: number): boolean => restedAt - CREDIT_MS > now;
