import type * as E from 'fp-ts/lib/Either.js';
import { asBool } from '../go/values.js';
import { attempt, Budget } from '../limits.js';
import { Checker } from './check.js';
import { type Gap, GapEvaluator, type Reading, type Subject, Unknown } from './gaps.js';
import { parse } from './parse.js';
import { aggregatesIn, handlersIn, pathsIn, readsOnly, type End } from './reading.js';
import type { Node } from './syntax.js';

/** Setting up a run, of which there is one for each series. */
const RUN_STEPS = 10;

/** A condition over a measured `result`. All its runs share one limit on steps. */
export class Condition {
  /** The keys of each part of `result` that it names. */
  readonly paths: unknown[][];
  private readonly reading: Reading;

  private constructor(
    private readonly source: string,
    private readonly tree: Node,
    private readonly budget: Budget,
  ) {
    this.paths = pathsIn(tree);
    this.reading = { handlers: handlersIn(tree), aggregates: aggregatesIn(tree) };
  }

  static of(source: string, budget = new Budget()): E.Either<string, Condition> {
    return attempt(source, () => {
      const tree = parse(source);
      new Checker(undefined, budget).typeOf(tree);
      return new Condition(source, tree, budget);
    });
  }

  readsOnly(end: End): boolean {
    return readsOnly(end, this.tree);
  }

  /** Whether it holds, or the gap in the data that leaves that unknown. */
  holds(subject: Subject, now: number): E.Either<string, boolean | Gap> {
    const { budget, tree } = this;
    const { result, empties } = subject;
    return attempt(this.source, () => {
      budget.spend(RUN_STEPS);
      const isBlank = result === null || result === '' || empties.has(result);
      new Checker({ result }, budget, isBlank ? ['result'] : []).typeOf(tree);
      const value = new GapEvaluator(subject, this.reading, { now, budget }).run(tree);
      return value instanceof Unknown ? value.gap : asBool(value);
    });
  }
}
