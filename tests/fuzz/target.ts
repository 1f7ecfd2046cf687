import { Dice } from '../support/dice.js';

/** A seed and a case's number always give the same input. */
export const diceFor = (seed: number, index: number) => new Dice(seed, index + 1);

/** One thing to fuzz. `run` throws on a fault, and otherwise says whether the input was taken or refused. */
export interface Target<Input = never> {
  make(dice: Dice): Input;
  run(input: Input): Outcome | Promise<Outcome>;
}

export type Outcome = 'result' | 'error';

/** What the engine says of our own mistakes. A user can do nothing with these. */
const ENGINE_ERROR =
  /cannot be evaluated|TypeError|RangeError|call stack|is not a function|is not iterable|Cannot (read propert|convert|destructure|use 'in')|Invalid (time value|array length|string length|count)|cannot be converted to a BigInt/;

export function clearError(message: string): Outcome {
  if (message === '' || ENGINE_ERROR.test(message)) throw new Error(`unclear error: ${message.slice(-200)}`);
  return 'error';
}

export const outcomeOf = (either): Outcome => (either._tag === 'Left' ? clearError(either.left) : 'result');

/** A result, unless there are errors, which must all be clear. */
export const outcomeOfAll = (messages: readonly string[]): Outcome => messages.map(clearError)[0] ?? 'result';
