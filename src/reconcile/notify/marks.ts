/**
 * Tells a template's own markup from a value's. What could be markup in a value is rendered as a mark, and each
 * service then writes the marks as its place in the finished message needs.
 */
import * as E from 'fp-ts/lib/Either.js';
import * as J from 'fp-ts/lib/Json.js';
import { isObject } from '../../api/schema/codec.js';

const CHARACTERS = '<>&@|[]()\\"\'!#/';
/** Unicode keeps 32 code points from here on for a program's inner use. */
const FIRST_MARK = 0xfdd0;

/** `!`, `#` and `users/` are markup only straight after a `<`, which the template may have written. */
const MARKUP = /[<>&@|[\]()\\"']|^[!#]|(?<=^users)\//g;
const MARK = /[\uFDD0-\uFDDE]/g;

export const mark = (text: string): string =>
  text.replace(MARKUP, character => String.fromCharCode(FIRST_MARK + CHARACTERS.indexOf(character)));

export const unmark = (text: string): string =>
  text.replace(MARK, found => CHARACTERS.charAt(found.charCodeAt(0) - FIRST_MARK));

/** A copy with each string changed, the keys too. */
function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map(item => mapTexts(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [change(key), mapTexts(item, change)]),
  );
}

export const markAll = (value: unknown): unknown => mapTexts(value, mark);

/**
 * A printed text with its marks. `rehearsed` is what the same action printed from variables that were marked
 * already, so any markup in it is the template's, as in `printf "<%s|%s>"`. If the two differ, none of it is.
 */
export const markPrinted = (text: string, rehearsed: string | undefined): string =>
  rehearsed !== undefined && unmark(rehearsed) === text ? rehearsed : mark(text);

/** The same for what `toJson` or `quote` gives, whose own punctuation stays. Undefined if it is not JSON. */
export function markPrintedJson(text: string, rehearsed = ''): string | undefined {
  const [value, other] = [J.parse(text), J.parse(rehearsed)];
  if (E.isLeft(value)) return undefined;
  const isSame =
    E.isRight(other) && JSON.stringify(mapTexts(other.right, unmark)) === JSON.stringify(value.right);
  return JSON.stringify(isSame ? other.right : markAll(value.right));
}
