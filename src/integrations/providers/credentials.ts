/** Finds the credentials in a request, wherever they came from, so that a server that repeats one does not leak it. */
import { unescape } from 'node:querystring';
import { readJson } from '../../expression/go/format.js';
import type { HttpRequest } from '../http/client.js';

const SECRET_NAME =
  /auth(?!or$)|token|key|secret|passw|passphrase|pwd|cookie|session|credential|jwt|signature|^(sig|code)$|pass$/i;
const PUBLIC_HEADER =
  /^(accept.*|content-.*|user-agent|host|cache-control|x-scope-orgid|x-amz-(date|target))$/i;
/** The parameters in which providers send a query. */
const QUERY_NAME = /^(q|query|target)$/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Hiding a shorter text would garble every value, and protect nothing. */
const SHORTEST = 4;
const SHORTEST_UNNAMED = 8;
/** Each one is a search of the whole reply. */
const MOST = 256;

/** Has a UUID, or a long run that mixes letters and digits. */
const looksLikeToken = (text: string) =>
  UUID.test(text) || (text.match(/[a-z\d]{16,}/gi) ?? []).some(run => /\d/.test(run) && /\D/.test(run));

function inParameters(query: string): string[] {
  return query.split('&').flatMap(parameter => {
    const [name = '', ...rest] = parameter.split('=');
    const value = rest.length > 0 ? rest.join('=') : name;
    const isNamed = rest.length > 0 && SECRET_NAME.test(name);
    const isSecret = isNamed || (!QUERY_NAME.test(name) && looksLikeToken(unescape(value)));
    return isSecret ? [value, unescape(value), unescape(value.replaceAll('+', ' '))] : [];
  });
}

function inAddress(address: string): string[] {
  if (!URL.canParse(address)) return [];
  const { username, password, pathname, search } = new URL(address);
  // A token may stand in the user's place, with no password or a made-up one.
  const login = [password, !password || looksLikeToken(username) ? username : ''];
  const basic =
    username || password ? Buffer.from(unescape(`${username}:${password}`)).toString('base64') : '';
  const tokens = [...login, ...pathname.split('/').filter(looksLikeToken)];
  return [...tokens, ...tokens.map(token => unescape(token)), basic, ...inParameters(search.slice(1))];
}

function inHeader(name: string, value: string): string[] {
  if (PUBLIC_HEADER.test(name)) return [];
  if (!SECRET_NAME.test(name)) return value.length < SHORTEST_UNNAMED ? [] : [value];
  const [, scheme = '', token = ''] = /^(\w+) +(\S+)$/.exec(value.trim()) ?? [];
  const login = /^basic$/i.test(scheme) ? Buffer.from(token, 'base64').toString() : '';
  const cookies = /cookie/i.test(name) ? value.split(';').map(pair => pair.slice(pair.indexOf('=') + 1)) : [];
  return [value, token, login.slice(login.indexOf(':') + 1), ...cookies];
}

function inBody(body: string, type: string): string[] {
  if (/x-www-form-urlencoded/i.test(type) || /^[\w.%-]+=/.test(body)) return inParameters(body);
  const found: string[] = [];
  const values = [readJson(body)];
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue;
    for (const [name, member] of Object.entries(value)) {
      if (typeof member !== 'string') values.push(member);
      else if (name !== 'key' && SECRET_NAME.test(name)) found.push(member);
    }
  }
  return found;
}

export function credentialsIn({ url, headers = {}, body = '' }: HttpRequest): string[] {
  const found = new Set([
    ...inAddress(url),
    ...Object.entries(headers).flatMap(([name, value]) => inHeader(name, value)),
    ...inBody(body, headers['content-type'] ?? ''),
  ]);
  if (found.size > MOST)
    throw new Error(`the request holds more than ${MOST} values that may be credentials`);
  return [...found].filter(text => text.length >= SHORTEST);
}
