/** The text of one document, and the line of the whole text at which it begins. */
export interface Source {
  readonly text: string;
  readonly line: number;
}

/** A `---`, with the directives such as `%YAML 1.1` that belong to it. */
const DOCUMENT_START = /(?<=^|\n)(?:%.*\r?\n){0,9}---(?!\S)/g;

/** Cuts a text into documents before any is parsed, as kubectl does, so that a broken one spoils no other. */
export function documentsIn(text: string): Source[] {
  const starts = [...text.matchAll(DOCUMENT_START)].map(({ index }) => index);
  let next = 1;
  return cutAt(starts, text)
    .flatMap(part => cutAt(jsonStartsIn(part), part))
    .map(part => {
      const line = next;
      next += part.split('\n').length - 1;
      return { text: part, line };
    });
}

const cutAt = (offsets: readonly number[], text: string): string[] =>
  [0, ...offsets].map((start, index) => text.slice(start, offsets[index]));

/** kubectl reads one JSON object after another, as jq prints them. This finds the second and later ones. */
function jsonStartsIn(text: string): number[] {
  if (!/^(---)?\s*\{\s*"/.test(text)) return [];
  const starts: number[] = [];
  let depth = 0;
  let isQuoted = false;
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
    if (token === '"') isQuoted = !isQuoted;
    else if (token === '}' && !isQuoted) depth--;
    else if (token === '{' && !isQuoted && depth++ === 0) starts.push(index);
  }
  return starts.slice(1);
}
