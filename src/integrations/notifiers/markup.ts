/** How each chat service is given a value's characters as text. In every message, they come as marks. */
import { unmark } from '../../reconcile/notify/marks.js';

/** Writes out the marks in one finished string. */
export type Dialect = (marked: string) => string;

/** It parts two characters that together would be markup, and shows as nothing. */
export const GAP = '\u200b';

/** Where a character of a value has landed. `before` and `after` are the plain text close by. */
interface Place {
  /** What the template has opened around it: the address or id of `<…>`, or a part of `[label](address)`. */
  readonly within?: 'angles' | 'label' | 'address';
  /** It follows `<…|`, whoever wrote that, so a `>` would end a link with a label. */
  readonly isLabelled: boolean;
  readonly before: string;
  readonly after: string;
}

const NEARBY = 40;

const dialect =
  (write: (character: string, place: Place) => string): Dialect =>
  marked => {
    const plain = unmark(marked);
    let within: Place['within'];
    let link: 'begun' | 'labelled' | undefined;
    return marked.replace(/[\uFDD0-\uFDDE]|<(?!\s)|\]\(|[>|[\])\n]/g, (token, at: number) => {
      const character = unmark(token);
      const isLabelled = link === 'labelled';
      if (character === '<') link ??= 'begun';
      else if (character === '|' && link) link = 'labelled';
      else if (token === '>' || (character === '>' && !isLabelled)) link = undefined;
      if (character !== token) {
        const [before, after] = [plain.slice(Math.max(0, at - NEARBY), at), plain.slice(at + 1, at + NEARBY)];
        return write(character, { within, isLabelled, before, after });
      }
      if (token === '<') within = 'angles';
      else if (within === 'angles') within = '>|\n'.includes(token) ? undefined : within;
      else if (within === 'address') within = ')\n'.includes(token) ? undefined : within;
      else if (token === '[') within = 'label';
      else if (token === '](') within = 'address';
      else if (token === ']') within = undefined;
      return token;
    });
  };

const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};

/** Inside the template's own link or mention, a value can neither end it nor turn a link into a mention. */
function inTarget(character: string, place: Place): string | undefined {
  const { within, before } = place;
  if (within !== 'address' && within !== 'angles') return undefined;
  const isOpening = before.endsWith('<') ? '!#@'.includes(character) : before.endsWith('<users');
  const ends = within === 'address' ? '<>()\\"' : '<>|';
  // What looks like the start of a link may be none, as in `<5ms`, so what text must not hold is encoded too.
  const isMarkup = isOpening || ends.includes(character) || inText(character, place) !== character;
  return isMarkup ? percent(character) : character;
}

/** An `@` in a mail address or before an image's digest names nobody. */
function atSign({ before, after }: Place): string {
  const isAll = /^(channel|here|everyone|all)(?![a-z\d]|[.-][a-z\d])/i.test(after);
  if (!isAll && (/[a-z\d]$/i.test(before) || /^(\s|$)/.test(after))) return '@';
  return /:\/\/\S*$/.test(before) ? percent('@') : `@${GAP}`;
}

/** What every dialect breaks: a typed mention, and Markdown's entities and links, which Slack too reads in one kind of block. */
function inText(character: string, place: Place): string {
  if (character === '@') return atSign(place);
  if (character === '&' && /^#?\w+;/.test(place.after)) return `&${GAP}`;
  if (character === ']' && /^[([:]/.test(place.after)) return `]${GAP}`;
  return character === '(' && place.before.endsWith(']') ? `${GAP}(` : character;
}

/** Slack shows these three entities as their characters, and no others. */
export const slackText = dialect((character, place) => {
  const written = inTarget(character, place) ?? inText(character, place);
  return written.replace(/[&<>]/, found => ENTITIES[found] ?? found);
});

/** For where an entity might show as it is written: Markdown, and Google Chat's text. */
export const chatText = dialect((character, place) => {
  const { within, isLabelled, after } = place;
  const target = inTarget(character, place);
  if (target !== undefined) return target;
  if (character === '<' && /^[^\s=\d]/.test(after)) return `<${GAP}`;
  if (character === '>' && isLabelled) return '\uff1e';
  if (within === 'label' && character === '\\') return `\\${GAP}`;
  return inText(character, place);
});

/** Google Chat's cards. */
export const htmlText = dialect(character => ENTITIES[character] ?? character);
