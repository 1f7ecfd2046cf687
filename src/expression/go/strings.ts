import { RE2JS } from 're2js';
import { type Budget, checkLength, fail, LIMITS } from '../limits.js';

export const bytesOf = (text: string): Buffer => Buffer.from(text, 'utf8');
export const runesOf = (text: string): string[] => Array.from(text);
export const split = (text: string, separator: string): string[] =>
  separator === '' ? runesOf(text) : text.split(separator);

export const trimPrefix = (text: string, prefix: string): string =>
  text.startsWith(prefix) ? text.slice(prefix.length) : text;
export const trimSuffix = (text: string, suffix: string): string =>
  text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;

export function trimAny(text: string, characters: string): string {
  const cut = new Set(characters);
  const runes = runesOf(text);
  const kept = (rune: string) => !cut.has(rune);
  return runes.slice(Math.max(0, runes.findIndex(kept)), runes.findLastIndex(kept) + 1).join('');
}

export function replaceAll(text: string, old: string, replacement: string): string {
  const parts = old === '' ? ['', ...runesOf(text), ''] : text.split(old);
  checkLength(text.length + (parts.length - 1) * (replacement.length - old.length));
  return parts.join(replacement);
}

export function repeat(text: string, count: number): string {
  if (count < 0) fail('negative repeat count');
  checkLength(text.length * count);
  return text.repeat(count);
}

export const toBase64 = (text: string): string => bytesOf(text).toString('base64');
export const fromBase64 = (text: string): string =>
  text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text)
    ? Buffer.from(text, 'base64').toString()
    : fail('illegal base64 data');

/** A regular expression that matches in linear time and pays for each search. */
export class Pattern {
  private static readonly compiled = new WeakMap<Budget, Map<string, RE2JS>>();
  private readonly program: RE2JS;

  constructor(
    source: string,
    private readonly budget: Budget,
  ) {
    const known = Pattern.compiled.get(budget) ?? new Map<string, RE2JS>();
    this.program = known.get(source) ?? compile(source, budget);
    Pattern.compiled.set(budget, known.set(source, this.program));
  }

  test(text: string): boolean {
    return this.find(text, 1).length > 0;
  }

  /** Up to `most` matches; all of them if it is negative. */
  find(text: string, most = -1): Match[] {
    const matcher = this.program.matcher(text);
    const names = this.program.namedGroups();
    const matches: Match[] = [];
    while (matches.length !== most) {
      const from = matches.at(-1)?.end;
      // A search may read all the remaining text, however early it matches.
      this.budget.spend(Math.ceil(((text.length - (from ?? 0) + 1) * this.program.programSize()) / 32));
      if (!matcher.find()) break;
      if (matcher.end() === from) continue;
      const groups = new Map<string, string>();
      for (let i = 0; i <= matcher.groupCount(); i++) groups.set(String(i), matcher.group(i) ?? '');
      for (const [name, i] of Object.entries(names)) groups.set(name, matcher.group(i) ?? '');
      matches.push({ start: matcher.start(), end: matcher.end(), groups });
    }
    return matches;
  }
}

export interface Match {
  start: number;
  end: number;
  groups: Map<string, string>;
}

function compile(source: string, budget: Budget): RE2JS {
  checkLength(source.length, 'regular expression', LIMITS.pattern);
  let program: RE2JS;
  try {
    program = RE2JS.compile(source);
  } catch (error) {
    return fail(error instanceof Error ? error.message : 'invalid regular expression');
  }
  budget.spend(10 * (source.length + program.programSize()));
  return program;
}
