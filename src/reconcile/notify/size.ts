/** What a team may write for notifications. It is read in one piece, so its size bounds the time that takes. */
import * as E from 'fp-ts/lib/Either.js';
import type { Labels } from '../../api/object.js';
import { parseYaml } from '../../api/yaml/settings.js';
import { own } from './settings.js';

const MAX_KEYS = 500;
const MAX_CONFIG = 256 * 1024;
const MAX_SECRET = 64 * 1024;
export const MAX_ANNOTATIONS = 32 * 1024;

/** The length of a YAML text, with each alias and each key of the Secret written out. */
export function lengthInFull(text: string, secrets: Labels = {}): number {
  const parsed =
    text.includes('*') && text.includes('&') && text.length <= MAX_CONFIG ? parseYaml(text) : undefined;
  const full = parsed && E.isRight(parsed) ? JSON.stringify(parsed.right) : text;
  let length = Math.max(text.length, full.length);
  for (const [, name = ''] of full.matchAll(/\$([\w-]+)/g)) length += own(secrets, name)?.length ?? 0;
  return length;
}

/** Why a self-service configuration is too large to read, if it is. */
export function excessOf(data: Labels, secrets: Labels): string | undefined {
  const [entries, values] = [Object.entries(data), Object.values(secrets)];
  if (entries.length > MAX_KEYS) return `the ConfigMap has more than ${MAX_KEYS} keys`;
  if (values.length > MAX_KEYS) return `the Secret has more than ${MAX_KEYS} keys`;
  if (values.join('').length > MAX_SECRET) return `the Secret holds more than ${MAX_SECRET} characters`;
  let length = 0;
  for (const [key, text] of entries) {
    length += lengthInFull(text, key.startsWith('service.') ? secrets : {});
    if (length > MAX_CONFIG) return `the ConfigMap holds more than ${MAX_CONFIG} characters`;
  }
  return undefined;
}
