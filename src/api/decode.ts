import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';

/** Decodes a value, or names the first field that does not fit: `spec.steps[0].setWeight: expected ...`. */
export function decode<A>(codec: t.Decoder<unknown, A>, raw: unknown): E.Either<string, A> {
  const result = codec.decode(raw);
  if (E.isRight(result)) return result;
  const [error] = result.left;
  if (!error) return E.left('not valid');
  const { path, expected } = locate(error.context);
  const got = error.value === undefined ? 'nothing' : JSON.stringify(error.value).slice(0, 60);
  return E.left(`${path || 'value'}: ${error.message ?? `expected ${expected}, got ${got}`}`);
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
