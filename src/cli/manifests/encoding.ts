import { Unreadable } from '../../api/manifest.js';

/** PowerShell writes UTF-16 with a byte order mark. Without one, the zero half of an ASCII letter tells. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return 'utf-8';
}

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** A file's text with plain line ends, and without the byte order marks of the files that it was joined from. */
export function textOfBytes(bytes: Uint8Array): string {
  const decode = (fatal: boolean) =>
    new TextDecoder(encodingOf(bytes), { fatal }).decode(bytes).replace(/\r\n?/g, '\n');
  let text: string;
  try {
    text = decode(true);
  } catch {
    const lossy = decode(false);
    const line = lineAt(lossy, lossy.indexOf('\uFFFD'));
    throw new Unreadable('this is not UTF-8 or UTF-16 text', line, 'save the file as UTF-8');
  }
  const control = /[^\t\n -\u{10ffff}]/u.exec(text);
  if (control) {
    const code = control[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
    throw new Unreadable(
      `control character U+${code} is not allowed`,
      lineAt(text, control.index),
      'remove it',
    );
  }
  return text.replace(/^\uFEFF/gm, '');
}
