import { fail, quotable } from './limits.js';

const ESCAPES = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }));
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5}|[0-3][0-7]{2}|[^])/g;

/** A position in source text. Every pattern given to it must be sticky. */
export class Scanner {
  offset = 0;

  constructor(readonly source: string) {}

  get done(): boolean {
    return this.offset >= this.source.length;
  }

  peek(pattern: RegExp | string): string | undefined {
    if (typeof pattern === 'string')
      return this.source.startsWith(pattern, this.offset) ? pattern : undefined;
    pattern.lastIndex = this.offset;
    return pattern.exec(this.source)?.[0];
  }

  take(pattern: RegExp | string): string | undefined {
    const text = this.peek(pattern);
    this.offset += text?.length ?? 0;
    return text;
  }

  unexpected(wanted: string): never {
    const found = this.done ? 'the end' : quotable(JSON.stringify(this.peek(/\w+|[^]/y)));
    return fail(`expected ${wanted}, found ${found}`, this.offset);
  }

  /** Takes a string literal with Go's escapes, if one starts here. */
  quoted(): string | undefined {
    const start = this.offset;
    const quote = this.peek(/["'`]/y);
    if (quote === undefined) return undefined;
    const literal = this.take(/"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`/y);
    const body = (literal ?? fail('unterminated string', start)).slice(1, -1);
    if (quote === '`') return body;
    return body.replace(ESCAPE, (whole, code: string) => {
      if (code === quote || code === '\\') return code;
      if (code.length === 1) return ESCAPES.get(code) ?? fail(`unknown escape ${whole}`, start);
      return String.fromCodePoint(/^\d/.test(code) ? parseInt(code, 8) : parseInt(code.slice(1), 16));
    });
  }

  /** Takes an unsigned number, if one starts here: a bigint for an int, a number for a float. */
  number(): bigint | number | undefined {
    const start = this.offset;
    const pattern =
      /0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:e[-+]?\d+)?/iy;
    const text = this.take(pattern)?.replaceAll('_', '');
    if (text === undefined) return undefined;
    if (this.peek(/\w/y) || Number.isNaN(Number(text))) fail('bad number', start);
    const value = /^(0[xob].*|\d+)$/i.test(text) ? BigInt(text) : Number(text);
    const fits = typeof value === 'bigint' ? value < 2n ** 63n : Number.isFinite(value);
    return fits ? value : fail(`number ${text} is out of range`, start);
  }
}
