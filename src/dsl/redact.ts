/** Stands for a secret wherever one would be shown. */
export const HIDDEN = '*****';

/** The ways in which a server or an error message may repeat a secret. */
function formsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const bytes = Buffer.from(secret);
  const url = URL.canParse(secret) ? new URL(secret) : undefined;
  return [
    secret,
    secret.toLowerCase(),
    json,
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
  const forms = new Set(secrets.flatMap(secret => [secret, secret.trim()]).flatMap(formsOf));
  return [...forms]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, form) => hidden.replaceAll(form, HIDDEN), text);
}
