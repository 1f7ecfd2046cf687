/** Stands for a secret wherever one would be shown. */
export const HIDDEN = '*****';

const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

const decoded = (text: string) =>
  text.replace(/(?:%[\da-f]{2})+/gi, run => Buffer.from(run.replaceAll('%', ''), 'hex').toString());

/** What a secret may have become on its way to a server. */
const asSent = (secret: string) =>
  [secret, decoded(secret)]
    .flatMap(text => [text, text.trim(), text.replace(/\s/g, '')])
    .flatMap(text => [text, inJson(text)]);

/** The ways in which a server or an error message may repeat a secret. */
function formsOf(secret: string): string[] {
  const json = inJson(secret);
  const bytes = Buffer.from(secret);
  const url = URL.canParse(secret) ? new URL(secret) : undefined;
  const html = secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return [
    secret,
    secret.toLowerCase(),
    html.replaceAll('"', '&quot;').replaceAll("'", '&#x27;'),
    html.replaceAll('"', '&#34;').replaceAll("'", '&#39;'),
    json,
    json.replaceAll('/', '\\/'),
    json.replace(/[<>&]/g, character => `\\u00${character.charCodeAt(0).toString(16)}`),
    encodeURIComponent(bytes.toString()),
    encodeURI(bytes.toString()),
    new URL(`http://host/?${secret}`).search.slice(1),
    new URLSearchParams({ '': secret }).toString().slice(1),
    bytes.toString('base64'),
    url?.hostname ?? '',
  ];
}

/** More than any message or status keeps. Each form of each secret is a search of the text. */
const MAX_SEARCHED = 32_768;

/** The start of a long text. It does not end inside any of these forms. */
function startOf(text: string, forms: readonly string[]): string {
  if (text.length <= MAX_SEARCHED) return text;
  const end = forms.reduce((earliest, form) => {
    const from = Math.max(0, MAX_SEARCHED - form.length + 1);
    const found = text.slice(from, MAX_SEARCHED + form.length - 1).indexOf(form);
    return found < 0 ? earliest : Math.min(earliest, from + found);
  }, MAX_SEARCHED);
  return `${text.slice(0, end)}…`;
}

/** `redact`, for several texts. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  const forms = [...new Set([...new Set(secrets.flatMap(asSent))].flatMap(formsOf))]
    // One made of stars would be found in the mask, and make the text grow with each search.
    .filter(form => !/^\**$/.test(form))
    .sort((a, b) => b.length - a.length);
  return text => forms.reduce((hidden, form) => hidden.replaceAll(form, HIDDEN), startOf(text, forms));
}

/** Hides the secrets. Shorten a text only afterwards: half a secret would not be found. */
export const redact = (text: string, secrets: readonly string[]): string => redactor(secrets)(text);
