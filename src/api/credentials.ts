/** Which values of a manifest may be credentials. A message travels further than a spec: to events, logs and chat. */
import { isObject } from './schema/codec.js';

const HIDDEN = '*****';

const SENSITIVE =
  /(^|\.)(env|command|args|httpHeaders|headers|headerValue|authentication|annotations|url|address|body|jsonBody|plugin)\b/;
/** Within such a field, these only name something. */
const NAMING = /\.(valueFrom\..*|name|key)$/;
const PUBLIC = /(^|\.)(labels|selector|matchLabels)\b/;
/** Not `KEY=value`, a URL, a header, a command line or JSON, any of which may stand in the wrong field. */
const PLAIN = /^[\w./%+-]*$/;

/** Whether a message may quote what a field holds, rightly or wrongly. */
export const mayQuote = (path: string, text: string): boolean =>
  !SENSITIVE.test(path) && (PUBLIC.test(path) || PLAIN.test(text));

/** The texts in a manifest that may be credentials, and their parts: a flag's value, a header's token, a password. */
export function credentialsIn(manifest: unknown): string[] {
  const [found, open] = [new Set<string>(), new Set<string>()];
  const visit = (value: unknown, path: string): void => {
    if (Array.isArray(value)) for (const item of value) visit(item, path);
    else if (isObject(value))
      for (const [key, member] of Object.entries(value)) {
        // A slip in YAML makes `KEY=value` the name of a field.
        if (key.includes('=')) visit(key, path);
        visit(member, `${path}.${key}`);
      }
    else if (typeof value === 'string' || typeof value === 'number') {
      const text = String(value);
      if (!SENSITIVE.test(path) || (NAMING.test(path) && PLAIN.test(text))) open.add(text);
      else for (const part of partsOf(text)) found.add(part);
    }
  };
  visit(manifest, '');
  // An environment value is often just the name of the namespace or of a container.
  return [...found].filter(text => !open.has(text));
}

const PARTS = [/(?<==|^(?:Bearer|Basic|Token) )[^\s&"']+/gi, /(?<=:)[^\s:/@]+(?=@)/g];

export const partsOf = (text: string): string[] => [text, ...PARTS.flatMap(part => text.match(part) ?? [])];

/** A shorter text is found in ordinary messages by chance. */
const SHORTEST = 4;
const ORDINARY_WORD = /^[a-zA-Z][a-z]{0,11}$|^\d{1,5}$/;
const isWordCharacter = (character = ''): boolean => /\w/.test(character);

/** Hides each value where it stands whole. One that could be a word of the message must stand in quotes or after `=`. */
export function hideValues(message: string, values: readonly string[]): string {
  const forms = values
    .filter(value => value.length >= SHORTEST)
    .flatMap(value => [value, JSON.stringify(value).slice(1, -1)])
    .filter(form => message.includes(form));
  return [...new Set(forms)]
    .sort((a, b) => b.length - a.length)
    .reduce(
      (text, form) =>
        text.replaceAll(form, (_, at: number) => {
          const [before = '', after] = [text[at - 1], text[at + form.length]];
          const isValue = ORDINARY_WORD.test(form)
            ? /["'`=]/.test(before) && !isWordCharacter(after)
            : !(isWordCharacter(before) && isWordCharacter(after));
          return isValue ? HIDDEN : form;
        }),
      message,
    );
}

/** How Kubernetes' validation begins to quote a value, after the field's path. */
const QUOTING = /: (?:(?:Invalid|Unsupported|Duplicate) value|Not found): /g;
const STRING_OR_MARK = /"(?:[^"\\]|\\.)*"?|[[\]{}()]|[:,] /gs;

/** The length of the value with which a text begins, in JSON or in Go's syntax. */
function lengthOfValue(text: string): number {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_MARK)) {
    if ('[{('.includes(token)) depth++;
    else if (']})'.includes(token) ? depth-- === 0 : depth === 0 && !token.startsWith('"')) return index;
  }
  return text.length;
}

/**
 * The API server's refusal, or a webhook's, without the credentials that it may quote from what it was sent.
 * The field and the cause stay.
 */
export function withoutCredentials(message: string, ...manifests: readonly unknown[]): string {
  let [clean, from] = ['', 0];
  for (const { 0: phrase, index } of message.matchAll(QUOTING)) {
    if (index < from) continue;
    const start = index + phrase.length;
    const value = message.slice(start, start + lengthOfValue(message.slice(start)));
    const path = message.slice(message.lastIndexOf(' ', index) + 1, index).replace(/^\[/, '');
    const text = value.replace(/^"|"$/g, '');
    clean += message.slice(from, start) + (text === '' || mayQuote(path, text) ? value : `"${HIDDEN}"`);
    from = start + value.length;
  }
  return hideValues(clean + message.slice(from), credentialsIn(manifests));
}
