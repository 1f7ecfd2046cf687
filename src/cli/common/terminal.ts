import { messageOf } from '../../api/errors.js';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 } as const;
export type Style = keyof typeof CODES;

/** Styles travel apart from the text, so that everything that is printed can be sanitized. */
export interface Styled {
  readonly text: string;
  readonly style?: Style;
}
export type Span = string | Styled;
export type Line = string | readonly Span[];

export const styled = (style: Style | undefined, text: string): Styled => ({ text, style });

/** Controls, and the marks that reorder or break a line. */
const UNPRINTABLE = /(?!\n)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Shows control characters as `\u001b`, so that nobody's text can drive the terminal. Keeps line feeds. */
export const sanitize = (text: string): string =>
  text.replace(/\r\n/g, '\n').replace(/\t/g, ' ').replace(UNPRINTABLE, escaped);

/** JSON with the same value, in which no character can drive the terminal. */
export const safeJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(UNPRINTABLE, escaped);

export const spansOf = (line: Line): Styled[] =>
  [line].flat().map(span => (typeof span === 'string' ? { text: span } : span));

/** Breaks a line at spaces, and indents what follows. A word that is too long, such as a path, stays whole. */
export function wrap(line: Line, width: number, indent = 0): Line[] {
  let current: Span[] = [];
  const lines = [current];
  let column = 0;
  for (const { text, style } of spansOf(line)) {
    for (const [piece] of sanitize(text).matchAll(/\n| *[^ \n]+| +/g)) {
      const mayBreak = column > indent && /^ +\S/.test(piece);
      const breaks = piece === '\n' || (mayBreak && column + piece.length > width);
      if (breaks) {
        lines.push((current = [' '.repeat(indent)]));
        column = indent;
      }
      const word = breaks ? piece.trimStart() : piece;
      current.push({ text: word, style });
      column += word.length;
    }
  }
  return lines;
}

export interface Stream {
  readonly isTTY?: boolean;
  readonly columns?: number;
  readonly rows?: number;
  write(text: string): unknown;
}

export class Terminal {
  /** Whether a person is looking at a screen that can be redrawn. */
  readonly interactive: boolean;
  colour: boolean;

  constructor(
    private readonly stream: Stream,
    env = process.env,
  ) {
    this.interactive = stream.isTTY === true && env.TERM !== 'dumb';
    this.colour = this.interactive && !env.NO_COLOR;
  }

  /** Infinite in a pipe, where a line stays whole for grep. */
  get width(): number {
    return this.stream.isTTY ? this.stream.columns || 80 : Infinity;
  }

  /** Prints each line as it is, sanitized. */
  print(...lines: readonly Line[]): void {
    this.stream.write(this.render(lines));
  }

  /** Prints prose, wrapped at the terminal's width. */
  paragraph(line: Line, indent = 0): void {
    this.print(...wrap(line, this.width, indent));
  }

  /** Replaces the screen with as much of the top as fits. In a pipe, one whole frame follows another. */
  redraw(lines: readonly Line[]): void {
    if (!this.interactive) {
      this.print(...lines, '');
      return;
    }
    // The cursor takes the last row.
    const room = (this.stream.rows || Infinity) - 1;
    const more = [styled('dim', `… ${lines.length - room + 1} more lines`)];
    const shown = lines.length > room ? [...lines.slice(0, room - 1), more] : lines;
    this.stream.write(`\x1b[H\x1b[2J${this.render(shown)}`);
  }

  private render(lines: readonly Line[]): string {
    const paint = ({ text, style }: Styled) =>
      this.colour && style && text ? `\x1b[${CODES[style]}m${sanitize(text)}\x1b[0m` : sanitize(text);
    return lines.map(line => `${spansOf(line).map(paint).join('')}\n`).join('');
  }
}

export const stdout = new Terminal(process.stdout);
export const stderr = new Terminal(process.stderr);

/** Prints an error's message, never its stack. */
export function printError(error: unknown): void {
  for (const line of `glidepath: ${messageOf(error)}`.split('\n')) stderr.paragraph(line, 2);
}

const closed = new AbortController();
/** Aborts once nobody reads the output, so that a command that only watches can end. */
export const outputClosed = closed.signal;

/** A reader that has seen enough, such as `head`, is no error. The command goes on, and its exit code stands. */
export function ignoreClosedPipes(): void {
  process.stderr.on('error', () => undefined);
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') {
      printError(error);
      process.exitCode = 1;
    }
    closed.abort();
  });
}
