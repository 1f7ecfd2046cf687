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

/** Hides the secrets. Shorten a text only afterwards: half a secret would not be found. */
export function redact(text: string, secrets: readonly string[]): string {
  const forms = new Set([...new Set(secrets.flatMap(asSent))].flatMap(formsOf));
  return [...forms]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, form) => hidden.replaceAll(form, HIDDEN), text);
}
