import * as E from 'fp-ts/lib/Either.js';

export const LIMITS = {
  /** Characters in an expression or a JSONPath. */
  expression: 10_000,
  /** Characters in a template. */
  template: 100_000,
  /** Nesting, of source and of data. */
  depth: 100,
  steps: 1_000_000,
  /** For a message, or all the triggers of a Rollout. These read a few objects, and no back end's reply. */
  notificationSteps: 250_000,
  /** Characters in any one text that a program builds, its output included. */
  text: 1_000_000,
  /** Characters in a regular expression. */
  pattern: 1_000,
} as const;

const CHARACTERS_PER_STEP = 16;
const COMPARISONS_PER_STEP = 1024;

/** A fault in the user's program. Interpreters throw it, and `attempt` turns it into a Left. */
export class Fault extends Error {
  constructor(
    message: string,
    public offset?: number,
  ) {
    super(message);
  }
}

/** No construct may swallow this fault, or a program could outrun its limit. */
export class LimitFault extends Fault {}

export function fail(message: string, offset?: number): never {
  throw new Fault(message, offset);
}

/** A text for a message: all of it or none, since a part of a secret would not be hidden. */
export const quotable = (text: string): string => (text.length > 50 ? 'a long text' : text);

/** Gives a fault inside `run` this position, unless it has a closer one. */
export function at<T>(offset: number, run: () => T): T {
  try {
    return run();
  } catch (error) {
    if (error instanceof Fault) error.offset ??= offset;
    throw error;
  }
}

export function checkDepth(depth: number, offset?: number): void {
  if (depth > LIMITS.depth) throw new LimitFault(`nested deeper than ${LIMITS.depth} levels`, offset);
}

export function checkLength(length: number, what = 'text', limit: number = LIMITS.text): void {
  if (length > limit) throw new LimitFault(`${what} is longer than ${limit} characters`);
}

/** Counts the work of one run, so that it ends at the same point on every machine. */
export class Budget {
  spent = 0;

  constructor(private readonly limit: number = LIMITS.steps) {}

  get isSpent(): boolean {
    return this.spent > this.limit;
  }

  spend(steps = 1): void {
    this.spent += steps;
    if (this.isSpent) throw new LimitFault(`took more than ${this.limit} steps`);
  }

  /** Pays for one pass over a text or a list. */
  scan<T>(value: T): T {
    if (typeof value === 'string') this.spend(Math.ceil(value.length / CHARACTERS_PER_STEP));
    else if (Array.isArray(value)) this.spend(value.length);
    return value;
  }

  /** Pays for finding one text in another, which at worst compares every pair of their characters. */
  search(texts: readonly string[]): void {
    const [longest = 0, second = 0] = texts.map(text => text.length).sort((a, b) => b - a);
    this.spend(Math.floor((longest * second) / COMPARISONS_PER_STEP));
  }

  /** Joins texts, refusing before it allocates too much. */
  join(parts: readonly string[], separator = ''): string {
    checkLength(parts.reduce((sum, part) => sum + part.length + separator.length, -separator.length));
    return this.scan(parts.join(separator));
  }
}

export interface RunOptions {
  /** Epoch milliseconds. Without it, asking for the time is an error. */
  now?: number;
  /** Pass one to share the limit on steps between runs, or to read what a run cost. */
  budget?: Budget;
}

export function attempt<T>(source: string, run: () => T): E.Either<string, T> {
  // A program may meet thousands of faults and go on. No one reads their stacks, which are slow to take.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return E.right(run());
  } catch (error) {
    if (!(error instanceof Fault)) return E.left(`cannot be evaluated: ${String(error)}`);
    if (error.offset === undefined) return E.left(error.message);
    const lines = source.slice(0, error.offset).split('\n');
    return E.left(`${error.message} (line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1})`);
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
