import type * as E from 'fp-ts/lib/Either.js';
import { attempt, Budget, type RunOptions } from '../limits.js';
import { parse } from './parse.js';
import { type Escape, Renderer } from './render.js';

export interface RenderOptions extends RunOptions {
  /** Applied to the text of each action that prints a value, and never to the template's own text. */
  escape?: Escape;
}

export const checkTemplate = (source: string): E.Either<string, void> =>
  attempt(source, () => {
    parse(source);
  });

/** In the data, a number is a float64 and a bigint is an int. */
export const renderTemplate = (
  source: string,
  data: unknown,
  { now, escape, budget = new Budget() }: RenderOptions = {},
): E.Either<string, string> =>
  attempt(source, () => new Renderer(parse(budget.scan(source)), data, { now, budget }, escape).render());
