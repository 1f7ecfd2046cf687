/** The words in which the lists of what `explain --save` may keep are written. */
import { partsOf } from '../credentials.js';
import { isObject } from '../schema/codec.js';

/** What is saved of a value. Undefined leaves it out. */
export type Saver = (value: unknown, censor: Censor) => unknown;

/** What one snapshot has kept and hidden. Equal values get equal placeholders, so the rules still find them equal. */
export class Censor {
  /** The texts that are saved as they are, such as names. A message may repeat them. */
  readonly kept = new Set<string>();
  /** What a message may not repeat. */
  readonly hidden = new Set<string>();
  private readonly placeholders = new Map<string, string>();
  private readonly numbers = new Map<string, number>();

  /** `versioned` are the ConfigMaps whose names the rules look for in a pod spec: sources, and their copies. */
  constructor(readonly versioned: ReadonlySet<string> = new Set()) {}

  numberOf(text: string): number {
    const number = this.numbers.get(text) ?? this.numbers.size + 1;
    this.numbers.set(text, number);
    return number;
  }

  /** The tags of analysis arguments stay, as the rules check that each has a value. So do a comparison's variables. */
  hide(text: string): string {
    // An empty text, or a path such as `/*`, which routers write too.
    if (/^[/*]{0,2}$/.test(text)) return text;
    for (const part of partsOf(text)) this.hidden.add(part);
    const tags = text.match(/\{\{\s*args\.[\w.-]+\s*\}\}|\$hash|\$elapsed/g) ?? [];
    if (tags[0] === text) return text;
    return this.placeholders.get(text) ?? [`hidden-${this.numberOf(text)}`, ...tags].join(' ');
  }

  /** For a text that a rule derives from a hidden one, and must derive from its placeholder too. */
  derive(text: string, derivation: (text: string) => string): void {
    this.placeholders.set(derivation(text), derivation(this.hide(text)));
  }
}

/** Keeps the form of a value, and nothing that it says. */
export const hide: Saver = (value, censor) => {
  if (typeof value === 'string') return censor.hide(value);
  if (typeof value === 'number') return censor.numberOf(String(value));
  if (Array.isArray(value)) return value.map(item => hide(item, censor));
  return isObject(value) ? fields({}, hide)(value, censor) : value;
};

/** For a path, or a pattern of paths. Each segment has its own placeholder, so one path still begins with another. */
export const hidePath: Saver = (value, censor) => {
  const whole = hide(value, censor);
  if (typeof value !== 'string') return whole;
  // The last dash keeps number 1 from being the start of number 12.
  return value
    .replace(/^\^/, '')
    .replace(/[^/]+/g, text => (text === '.*' ? text : `hidden-${censor.numberOf(text)}-`));
};

/** For a text, a number or a flag, or a list of them. */
export const keep: Saver = (value, censor) => {
  if (Array.isArray(value)) return value.map(item => keep(item, censor));
  if (typeof value === 'string') censor.kept.add(value);
  return isObject(value) ? hide(value, censor) : value;
};

export const keepIf =
  (pattern: RegExp): Saver =>
  (value, censor) =>
    (typeof value === 'string' && !pattern.test(value) ? hide : keep)(value, censor);

/** Saves the listed fields of an object, or of each in a list. The others go to `rest`, or are left out. */
export function fields(listed: Readonly<Record<string, Saver>>, rest?: Saver): Saver {
  const save: Saver = (value, censor) => {
    if (Array.isArray(value)) return value.map(item => save(item, censor));
    if (!isObject(value)) return hide(value, censor);
    const members = Object.entries(value).map(([key, member]): [string, unknown] => [
      key,
      (Object.hasOwn(listed, key) ? listed[key] : rest)?.(member, censor),
    ]);
    return Object.fromEntries(members.filter(([, member]) => member !== undefined));
  };
  return save;
}

/** The fields of these names, parted by white space, are kept. */
export const kept = (names: string): Record<string, Saver> =>
  Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map(name => [name, keep]),
  );

export const only = (names: string): Saver => fields(kept(names));

/** A map whose every value is kept, such as labels. */
export const keepMap = fields({}, keep);

/** For what routers copy and compare whole: an unlisted field is not left out, but hidden. */
export const part = (names: string, more: Readonly<Record<string, Saver>> = {}): Saver =>
  fields({ ...(names && kept(names)), ...more }, hide);

export const selector = fields({ matchLabels: keepMap, matchExpressions: only('key operator values') });
