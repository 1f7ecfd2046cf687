import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode } from '../../api/decode.js';
import { isObject } from '../../api/schema/codec.js';
import { readYaml, type Dialect } from '../../api/yaml/index.js';
import { plainScalar, type Scalar } from '../../api/yaml/scalar.js';

/** Decoding the settings inside a ConfigMap's values and a Rollout's annotations. */

const MAX_ALIASED = 1_000_000;

const NUMBER = /^([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0x[\da-fA-F]+|0o[0-7]+)$/;

/** YAML 1.2, in which `no`, `on` and `12_34` are text: each may be a channel or a password. */
function coreScalar(text: string): Scalar {
  if (NUMBER.test(text)) return Number(text);
  return /^(|~|null|true|false)$/i.test(text) ? plainScalar(text) : text;
}

const IN_SETTINGS: Dialect = {
  scalar: coreScalar,
  mergeOverrides: false,
  aliases: {
    limit: `${MAX_ALIASED} values and characters`,
    fit: (values, characters) => values + characters <= MAX_ALIASED,
  },
  bracesFix: 'put a value that begins with {{ in quotes',
};

/** The value of a text that holds one document, without its null members. */
export function parseYaml(text: string): E.Either<string, unknown> {
  const { documents, faults } = readYaml(text, IN_SETTINGS);
  const [fault] = faults;
  if (fault) return E.left(`${fault.message} (line ${fault.line ?? 1})${fault.fix ? `: ${fault.fix}` : ''}`);
  if (documents.length > 1) return E.left('holds more than one document of YAML');
  return E.right(documents[0]?.value ?? null);
}

function fieldsOf(codec: unknown): t.Props {
  if (codec instanceof t.IntersectionType) {
    return Object.fromEntries((codec.types as unknown[]).flatMap(part => Object.entries(fieldsOf(part))));
  }
  return codec instanceof t.InterfaceType || codec instanceof t.PartialType ? (codec.props as t.Props) : {};
}

/**
 * Go matches field names whatever their case, so configurations in use say both `apiURL` and `apiUrl`. Its YAML
 * takes `yes` and `on` for true, and so does a field here that must be true or false.
 */
function withKnownSpelling(codec: unknown, raw: unknown): unknown {
  if (codec instanceof t.BooleanType && typeof raw === 'string') {
    const value = plainScalar(raw);
    return typeof value === 'boolean' ? value : raw;
  }
  if (codec instanceof t.ArrayType && Array.isArray(raw))
    return raw.map(item => withKnownSpelling(codec.type, item));
  const fields = Object.entries(fieldsOf(codec));
  if (!isObject(raw) || fields.length === 0) return raw;
  return Object.fromEntries(
    Object.entries(raw).map(([key, value]) => {
      const [name = key, field] = fields.find(([known]) => known.toLowerCase() === key.toLowerCase()) ?? [];
      return [name, withKnownSpelling(field, value)];
    }),
  );
}

export const decodeSettings = <A>(codec: t.Decoder<unknown, A>, raw: unknown): E.Either<string, A> =>
  decode(codec, withKnownSpelling(codec, raw));

export function decodeList<A>(item: t.Type<A>, text: string): E.Either<string, A[]> {
  const raw = parseYaml(text);
  return E.isLeft(raw) ? raw : decodeSettings(t.array(item), raw.right ?? []);
}

/** A copy with each string replaced, however deep it lies. */
export function mapStrings(value: unknown, replace: (text: string) => unknown): unknown {
  if (typeof value === 'string') return replace(value);
  if (Array.isArray(value)) return value.map(item => mapStrings(item, replace));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, replace)]));
}

/** A user's key, such as a recipient, never finds what every object inherits. */
export const own = <T>(map: Readonly<Record<string, T>> | undefined, key: string): T | undefined =>
  map && Object.hasOwn(map, key) ? map[key] : undefined;
