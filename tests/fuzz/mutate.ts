import type { Dice } from '../support/dice.js';

export const words = (text: string): string[] => text.trim().split(/\s+/);

export const NUMBERS = [
  0,
  1,
  -1,
  2,
  7,
  99,
  100,
  101,
  65_536,
  2 ** 31 - 1,
  -(2 ** 31),
  2 ** 53,
  -(2 ** 62),
  0.5,
  1e308,
];

export const TEXTS = [
  ...['', ' ', '\n', '\0', '\ud800', '💥', 'a'.repeat(300), '{{args.x}}', '{{', '(', '(a*)*b', 'a.b/c~d'],
  ...words(`__proto__ constructor toString length 0 -1 1.5 1e999 NaN 99999999999999999999999 25% -5% 1e9% 99999999999999999999%
    30s 0s -1h 1.5ns 2562047h 99999999999999999999h 500m 1e-999 9Ei null [] {} {"a":null} {"__proto__":{"a":1}}
    0001-01-01T00:00:00Z 9999-12-31T23:59:59Z +275760-09-13T00:00:00Z 2030-02-31T25:00:00Z
    web stable canary Stable Latest Running Successful Failed Error Inconclusive True`),
];

const PIECES = [
  ...'()[]{}"\'`\\|.,:;#$@*&!<>=?%- \n\t0',
  ...words('{{ }} .. --- <<: &a *a !!set ${ \\u \\x é'),
];

/** A few edits. Repeating a stretch is what finds deep nesting and slow searches. */
export function mutateText(dice: Dice, start: string, longest = 20_000): string {
  let text = start;
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const from = dice.below(text.length + 1);
    const to = from + dice.below(dice.oneOf(2, 6, 40));
    const stretch = text.slice(from, to);
    const often = (piece: string) => piece.repeat(dice.oneOf(2, 101, longest / (piece.length + 1)));
    const put = dice.either(
      () => '',
      () => dice.oneOf(...PIECES) + stretch,
      () => dice.oneOf(...TEXTS),
      () => text.substr(dice.below(text.length), 20),
      () => often(stretch),
      () => often(dice.oneOf(...PIECES)) + stretch,
    );
    text = text.slice(0, from) + put + text.slice(to);
  }
  return text;
}

const isContainer = value => typeof value === 'object' && value !== null;

/** As deep as the API server allows. */
const abyss = (open: string, close: string) => JSON.parse(`${open.repeat(9000)}1${close.repeat(9000)}`);
const ABYSSES = [abyss('[', ']'), abyss('{"a":', '}')];

export const anyJson = (dice: Dice, depth = 2): unknown =>
  dice.either(
    () => dice.oneOf(...NUMBERS),
    () => dice.oneOf(...TEXTS),
    () => dice.oneOf(true, false, null),
    () => dice.upTo(depth && 3, () => anyJson(dice, depth - 1)),
    () => Object.fromEntries(dice.upTo(depth && 3, () => [dice.oneOf(...TEXTS), anyJson(dice, depth - 1)])),
  );

/** A value that fits a CRD's schema, and is as odd as that allows. */
export function fromSchema(dice: Dice, schema, depth = 3): unknown {
  const inner = part => fromSchema(dice, part, depth - 1);
  if (schema.enum) return dice.oneOf(...schema.enum);
  if (schema.anyOf) return inner(dice.oneOf(...schema.anyOf));
  if (schema.type === 'integer') return dice.oneOf(...NUMBERS.filter(Number.isSafeInteger));
  if (schema.type === 'string') return dice.oneOf(...TEXTS);
  if (schema.type === 'boolean') return dice.chance(1 / 2);
  if (schema.items) return dice.upTo(2, () => inner(schema.items));
  if (!schema.properties) {
    const member = () => (schema.additionalProperties ? inner(schema.additionalProperties) : anyJson(dice));
    return Object.fromEntries(dice.upTo(2, () => [dice.oneOf(...TEXTS), member()]));
  }
  const given = Object.entries(schema.properties).filter(
    ([key]) => schema.required?.includes(key) || (depth > 0 && dice.chance(1 / 4)),
  );
  return Object.fromEntries(given.map(([key, part]) => [key, inner(part)]));
}

/** A copy with one change, somewhere inside. Most changes keep the type, so that the result still decodes. */
export function mutateJson(dice: Dice, value, schema?): unknown {
  if (!isContainer(value) || ABYSSES.includes(value) || dice.chance(1 / 14))
    return replacement(dice, value, schema);
  if (Array.isArray(value)) {
    const index = dice.below(value.length);
    if (dice.chance(1 / 8)) return value.toSpliced(index, 1, ...dice.upTo(3, () => value[index] ?? null));
    return value.toSpliced(index, 1, mutateJson(dice, value[index] ?? null, schema?.items));
  }
  const keys = Object.keys(schema?.properties && dice.chance(1 / 3) ? schema.properties : value);
  const key = keys.length === 0 || dice.chance(1 / 20) ? dice.oneOf(...TEXTS) : dice.oneOf(...keys);
  const { [key]: present, ...others } = value;
  if (dice.chance(1 / 15)) return others;
  const part = Object.hasOwn(schema?.properties ?? {}, key)
    ? schema.properties[key]
    : schema?.additionalProperties;
  return { ...value, [key]: mutateJson(dice, Object.hasOwn(value, key) ? present : undefined, part) };
}

function replacement(dice: Dice, value, schema): unknown {
  if (dice.chance(1 / 40)) return dice.oneOf(...ABYSSES);
  if (dice.chance(1 / 10)) return anyJson(dice);
  if (typeof value === 'string' && dice.chance(1 / 3)) return mutateText(dice, value, 2000);
  if (schema) return fromSchema(dice, schema);
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return dice.oneOf(...NUMBERS);
  return typeof value === 'string' ? dice.oneOf(...TEXTS) : anyJson(dice);
}

const HUGE = {
  integer: [2 ** 31 - 1, 2 ** 53],
  duration: ['2562047h', '99999999999999999999h', '9'.repeat(400)],
};

/** A copy in which some numbers and durations, given or not, are huge. Unlike most changes, that leaves a spec valid. */
export function inflate(dice: Dice, value, schema, key = ''): unknown {
  if (/duration$|interval|delay$/i.test(key) && schema.type !== 'object' && dice.chance(1 / 3))
    return dice.oneOf(...HUGE.duration);
  if (/seconds|replica|limit|count/i.test(key) && schema.type === 'integer' && dice.chance(1 / 6))
    return dice.oneOf(...HUGE.integer);
  if (Array.isArray(value) && schema.items) return value.map(item => inflate(dice, item, schema.items));
  if (!isContainer(value) || !schema.properties) return value;
  const members = Object.entries(schema.properties).map(([name, part]) => [
    name,
    inflate(dice, value[name], part, name),
  ]);
  return { ...value, ...Object.fromEntries(members.filter(([, member]) => member !== undefined)) };
}

/** JSON, even of a value that is too deep for `JSON.stringify`. */
export const toJson = (value: unknown): string =>
  JSON.stringify(value, (_, member) => (ABYSSES.includes(member) ? '(abyss)' : member)).replaceAll(
    '"(abyss)"',
    '['.repeat(9000) + ']'.repeat(9000),
  );
