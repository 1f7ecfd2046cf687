import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { mayQuote } from './credentials.js';

/** Decodes a value, or names the first field that does not fit: `spec.steps[0].setWeight: expected ...`. */
export function decode<A>(codec: t.Decoder<unknown, A>, raw: unknown): E.Either<string, A> {
  const result = codec.decode(raw);
  if (E.isRight(result)) return result;
  const [error] = result.left;
  if (!error) return E.left('not valid');
  const { path, expected } = locate(error.context);
  return E.left(
    `${path || 'value'}: ${error.message ?? `expected ${expected}, got ${excerptOf(error.value, path)}`}`,
  );
}

/** A wrong value, for a message. Those travel further than a spec: to events, logs and chat. */
export function excerptOf(value: unknown, path: string): string {
  if (value === undefined) return 'nothing';
  if (typeof value === 'object' && value !== null && Object.keys(value).length > 0)
    return Array.isArray(value) ? 'a list' : 'a map';
  const isHidden = (typeof value === 'string' || typeof value === 'number') && !mayQuote(path, String(value));
  return isHidden ? `a ${typeof value}` : JSON.stringify(value).slice(0, 60);
}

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
