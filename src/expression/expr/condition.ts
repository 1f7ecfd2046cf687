import type * as E from 'fp-ts/lib/Either.js';
import { asBool } from '../go/values.js';
import { attempt, Budget } from '../limits.js';
import { Checker } from './check.js';
import { type Gap, GapEvaluator, type Reading, type Subject, Unknown } from './gaps.js';
import { parse } from './parse.js';
import { aggregatesIn, handlersIn, pathsIn, readsOnly, type End } from './reading.js';
import type { Node } from './syntax.js';

/** A condition over a measured `result`. All its runs share one limit on steps. */
export class Condition {
  private readonly budget = new Budget();
  private readonly reading: Reading;

  private constructor(
    private readonly source: string,
    private readonly tree: Node,
  ) {
    this.reading = { handlers: handlersIn(tree), aggregates: aggregatesIn(tree) };
  }

  static of(source: string): E.Either<string, Condition> {
    return attempt(source, () => {
      const tree = parse(source);
      new Checker(undefined, new Budget()).typeOf(tree);
      return new Condition(source, tree);
    });
  }

  readsOnly(end: End): boolean {
    return readsOnly(end, this.tree);
  }

  /** The keys of each part of `result` that it names. */
  get paths(): unknown[][] {
    return pathsIn(this.tree);
  }

  /** Whether it holds, or the gap in the data that leaves that unknown. */
  holds(subject: Subject, now: number): E.Either<string, boolean | Gap> {
    const { budget, tree } = this;
    const { result, empties } = subject;
    return attempt(this.source, () => {
      const isBlank = result === null || result === '' || empties.has(result);
      new Checker({ result }, budget, isBlank ? ['result'] : []).typeOf(tree);
      const evaluator = new GapEvaluator(subject, this.reading, { now, budget });
      const value = evaluator.orUnknown(() => evaluator.valueOf(tree));
      return value instanceof Unknown ? value.gap : asBool(value);
    });
  }
}
