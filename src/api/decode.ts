import * as E from 'fp-ts/lib/Either.js';
import { parse } from 'fp-ts/lib/Json.js';
import * as t from 'io-ts';
import { mayQuote } from './credentials.js';
import { describeProblem, type Problem } from './problem.js';

export interface DecodeOptions {
  /** The message does not say what was found instead, as that may be a credential. */
  readonly isSecret?: boolean;
}

/** Decodes a value, or gives the first field that does not fit. */
export function decodeFields<A>(
  codec: t.Decoder<unknown, A>,
  raw: unknown,
  { isSecret }: DecodeOptions = {},
): E.Either<Problem, A> {
  const result = codec.decode(raw);
  if (E.isRight(result)) return result;
  const { context = [], value, message } = result.left[0] ?? {};
  const { path, expected } = locate(context);
  const isMeantAsText =
    ['number', 'boolean'].includes(typeof value) && accepts(context.at(-1)?.type, String(value));
  const found = isSecret && value !== undefined ? '' : `, got ${excerptOf(value, path)}`;
  return E.left({
    field: path || 'value',
    message: message ?? `expected ${expected}${found}`,
    fix: isMeantAsText ? QUOTE_IT : undefined,
  });
}

/** As `decodeFields`, for a caller that only passes the message on: `spec.steps[0].setWeight: expected ...`. */
export const decode = <A>(
  codec: t.Decoder<unknown, A>,
  raw: unknown,
  options?: DecodeOptions,
): E.Either<string, A> => E.mapLeft(describeProblem)(decodeFields(codec, raw, options));

/** The fix for text that YAML has read as a number or a boolean. */
export const QUOTE_IT = 'put the value in quotes';

/** A wrong value, for a message. Those travel further than a spec: to events, logs and chat. */
export function excerptOf(value: unknown, path: string): string {
  if (value === undefined) return 'nothing';
  if (typeof value === 'object' && value !== null && Object.keys(value).length > 0)
    return Array.isArray(value) ? 'a list' : 'a map';
  const isHidden = (typeof value === 'string' || typeof value === 'number') && !mayQuote(path, String(value));
  return isHidden ? `a ${typeof value}` : JSON.stringify(value).slice(0, 60);
}

const accepts = (codec: t.Decoder<unknown, unknown> | undefined, value: unknown) =>
  codec !== undefined && E.isRight(codec.decode(value));

function locate(context: t.Context): { path: string; expected: string } {
  let path = '';
  let expected = context[0]?.type.name ?? '';
  context.slice(1).forEach(({ key, type }, index) => {
    const parent = context[index]?.type;
    // The members of a union or an intersection are numbered, but are not fields.
    if (parent instanceof t.UnionType || parent instanceof t.IntersectionType) return;
    path += parent instanceof t.ArrayType ? `[${key}]` : `${path && '.'}${key}`;
    expected = type.name;
  });
  return { path, expected: /^(\(?\{|\(?Partial<)/.test(expected) ? 'an object' : expected.slice(0, 60) };
}

/** What we have stored as JSON in an annotation or a message. What someone has spoilt counts as absent. */
export function jsonIn<T>(codec: t.Type<T>, text: string | undefined): T | undefined {
  const parsed = text === undefined ? undefined : parse(text);
  return parsed && E.isRight(parsed) && codec.is(parsed.right) ? parsed.right : undefined;
}
