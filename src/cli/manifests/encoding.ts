import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isUtf8 } from 'node:buffer';
import { Unreadable } from '../../api/yaml/fault.js';

/**
 * The text of a file in UTF-8, or in UTF-16 with a byte order mark, as PowerShell writes it. It has plain line ends,
 * and not the marks of the files that it was joined from.
 */
export function textOfBytes(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n');
  // Bytes that are not text have become U+FFFD. In valid UTF-8 that is a character like any other.
  const bad = (isUtf8(bytes) ? /[^\t\n -\u{10ffff}]/u : /[^\t\n -\uFFFC\uFFFE-\u{10ffff}]/u).exec(text);
  if (!bad) return text.replace(/^\uFEFF/gm, '');

  const line = text.slice(0, bad.index).split('\n').length;
  if (bad[0] === '\uFFFD')
    throw new Unreadable('this is not UTF-8 text', line, 'retype that character, and save as UTF-8');
  const code = bad[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  throw new Unreadable(
    `control character U+${code} is not allowed`,
    line,
    code === '0000' ? 'remove it; or, if the file is UTF-16, save it as UTF-8' : 'remove it',
  );
}
