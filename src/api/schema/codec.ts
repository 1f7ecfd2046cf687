/**
 * io-ts codecs that also carry their CRD schema. They validate and nothing more: the decoded value is the
 * raw value, because guarded patches test against it and hashes are taken from it.
 */
import * as t from 'io-ts';

/** An OpenAPI v3 schema, as a CRD holds it. */
export type Schema = Readonly<Record<string, unknown>>;

export interface Codec<A> extends t.Type<A> {
  readonly schema: Schema;
}

export type TypeOf<C extends { readonly _A: unknown }> = C['_A'];

interface Mandatory {
  readonly required: true;
}

type Fields = Readonly<
  Record<
    string,
    { readonly _A: unknown; readonly schema: Schema; readonly required?: true } & t.Decoder<unknown, unknown>
  >
>;

type Flat<T> = { [K in keyof T]: T[K] } & {};

type Shape<F extends Fields> = Flat<
  { readonly [K in keyof F as F[K] extends Mandatory ? K : never]: F[K]['_A'] } & {
    readonly [K in keyof F as F[K] extends Mandatory ? never : K]?: F[K]['_A'];
  }
>;

export const isObject = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Whether lists and maps nest more than `levels` deep. It looks no further, so no value can overflow the stack. */
export const isDeeperThan = (levels: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some(member => isDeeperThan(levels - 1, member)));

/** The API server allows 10,000 levels, which would overflow the stack of whatever walks them. */
const MAX_DEPTH = 100;

const ifShallow = <A>(value: A, context: t.Context): t.Validation<A> =>
  isDeeperThan(MAX_DEPTH, value)
    ? t.failure(value, context, `is nested more than ${MAX_DEPTH} levels deep`)
    : t.success(value);

/** For a value that is kept whole, with fields that no codec names. */
export const shallow = new t.Type('a value', t.unknown.is, ifShallow, t.identity);

/** A copy with more properties. It keeps the io-ts class, from which error messages learn a field's path. */
const extended = <C extends object, Extra extends object>(codec: C, extra: Extra): C & Extra =>
  Object.assign(Object.create(Object.getPrototypeOf(codec) as object) as C, codec, extra);

const scalar =
  <A>(name: string, is: (value: unknown) => value is A, schema: Schema) =>
  (description?: string): Codec<A> => {
    const validate = (value: unknown, context: t.Context) =>
      is(value) ? t.success(value) : t.failure<A>(value, context);
    return Object.assign(new t.Type(name, is, validate, t.identity), { schema: { description, ...schema } });
  };

/** The API server stores none beyond 64 bits, but a file can hold one with which sums overflow. */
export const isInteger = (value: unknown): value is number =>
  typeof value === 'number' && Number.isInteger(value) && Math.abs(value) <= 2 ** 63;
const isIntegerOrText = (value: unknown): value is number | string => isInteger(value) || t.string.is(value);

export const text = scalar('a string', t.string.is, { type: 'string' });
export const time = scalar('a timestamp', t.string.is, { type: 'string', format: 'date-time' });
export const flag = scalar('true or false', t.boolean.is, { type: 'boolean' });
export const integer = scalar('an integer', isInteger, { type: 'integer', format: 'int32' });
export const longInteger = scalar('an integer', isInteger, { type: 'integer', format: 'int64' });
export const integerOrText = scalar('an integer or a string', isIntegerOrText, {
  anyOf: [{ type: 'integer' }, { type: 'string' }],
  'x-kubernetes-int-or-string': true,
});

/** An object that the API server stores whole, whatever fields it has. */
export function openObject(description?: string): Codec<Readonly<Record<string, unknown>>> {
  const validate = (value: unknown, context: t.Context): t.Validation<Readonly<Record<string, unknown>>> =>
    isObject(value) ? ifShallow(value, context) : t.failure(value, context);
  return Object.assign(new t.Type('an object', isObject, validate, t.identity), {
    schema: { description, type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  });
}

export const oneOf = <const A extends string>(values: readonly A[], description: string): Codec<A> =>
  scalar(`one of ${values.join(', ')}`, (value): value is A => values.some(known => known === value), {
    type: 'string',
    enum: values,
  })(description);

export const list = <A>(item: Codec<A>, description: string): Codec<readonly A[]> =>
  Object.assign(t.array(item, 'a list') as t.Type<A[]> as unknown as t.Type<readonly A[]>, {
    schema: { description, type: 'array', items: item.schema },
  });

export const map = <A>(value: Codec<A>, description: string): Codec<Readonly<Record<string, A>>> =>
  Object.assign(t.record(t.string, value, 'a map'), {
    schema: { description, type: 'object', additionalProperties: value.schema },
  });

export const texts = (description: string) => list(text(), description);
export const textMap = (description: string) => map(text(), description);

/** Fields are optional unless marked `required`. Fields that are not listed pass, as a newer CRD may have them. */
export function object<F extends Fields>(description: string, fields: F): Codec<Shape<F>> {
  const entries = Object.entries(fields);
  const validate = (value: unknown, context: t.Context): t.Validation<Shape<F>> => {
    if (!isObject(value)) return t.failure(value, context);
    for (const [key, field] of entries) {
      if (value[key] === undefined && !field.required) continue;
      const result = field.validate(value[key], t.appendContext(context, key, field, value[key]));
      if (result._tag === 'Left') return result;
    }
    for (const key in value) {
      if (Object.hasOwn(fields, key)) continue;
      const result = ifShallow(value[key], t.appendContext(context, key, t.unknown, value[key]));
      if (result._tag === 'Left') return result;
    }
    return t.success(value as Shape<F>);
  };
  const is = (value: unknown): value is Shape<F> => validate(value, [])._tag === 'Right';
  const mandatory = entries.filter(([, field]) => field.required).map(([key]) => key);
  const schema = {
    description,
    type: 'object',
    properties:
      entries.length > 0 ? Object.fromEntries(entries.map(([key, field]) => [key, field.schema])) : undefined,
    required: mandatory.length > 0 ? mandatory : undefined,
  };
  return Object.assign(new t.Type('an object', is, validate, t.identity), { schema });
}

export const required = <A>(codec: Codec<A>): Codec<A> & Mandatory =>
  extended(codec, { required: true as const });

/** Adds keywords to the CRD schema. They bind the API server, not the codec. */
export const withSchema = <A>(codec: Codec<A>, keywords: Schema): Codec<A> =>
  extended(codec, { schema: { ...codec.schema, ...keywords } });

/** The same codec under the description of one place where it is used. */
export const described = <A>(codec: Codec<A>, description: string): Codec<A> =>
  withSchema(codec, { description });

/** For a field that Go clients write as `null` when it is unset, which server-side apply would otherwise refuse. */
export function orNull<A>(codec: Codec<A>): Codec<A | null> {
  const is = (value: unknown): value is A | null => value === null || codec.is(value);
  const validate = (value: unknown, context: t.Context): t.Validation<A | null> =>
    value === null ? t.success(null) : codec.validate(value, context);
  return Object.assign(new t.Type(codec.name, is, validate, t.identity), {
    schema: { ...codec.schema, nullable: true },
  });
}

/** A whole custom resource. The API server has its own rules for `metadata`. */
export const manifest = <Spec, F extends Fields>(description: string, spec: Codec<Spec>, rest: F) =>
  object(description, {
    apiVersion: text('The API group and version: argoproj.io/v1alpha1.'),
    kind: text('The kind of this object.'),
    metadata: withSchema(openObject(), { 'x-kubernetes-preserve-unknown-fields': undefined }),
    spec: required(spec),
    ...rest,
  });
