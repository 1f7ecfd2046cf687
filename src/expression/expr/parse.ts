import { entry } from '../go/values.js';
import { checkDepth, checkLength, fail, LIMITS } from '../limits.js';
import { Scanner } from '../scanner.js';
import { PREDICATES } from './predicates.js';
import type { Node } from './syntax.js';

const LEVELS = [
  [10, 'or ||'],
  [15, 'and &&'],
  [20, '== != < > <= >= in matches contains startsWith endsWith'],
  [25, '..'],
  [30, '+ -'],
  [60, '* / %'],
  [100, '** ^'],
  [500, '??'],
] as const;
const PRECEDENCE = new Map(
  LEVELS.flatMap(([level, names]) => names.split(' ').map(name => [name, level] as const)),
);
const SYNONYMS: Record<string, string> = { or: '||', and: '&&', '^': '**', not: '!' };
const CONSTANTS: Record<string, unknown> = { true: true, false: false, nil: null };
const BINARY =
  /\|\||&&|[=!<>]=|\*\*|\?\?|\.\.|[-+*/%^<>]|(?:or|and|(?:not\s+)?(?:in|matches|contains|startsWith|endsWith))\b/y;
const NAME = /[\p{L}_$][\p{L}\d_$]*/uy;
const SPACE = /(?:\s|\/\/.*|\/\*[^]*?\*\/)*/y;
const isOrdering = (operator: string) => /^[<>]=?$/.test(operator);

export function parse(source: string): Node {
  checkLength(source.length, 'expression', LIMITS.expression);
  const parser = new Parser(source);
  const node = parser.expression();
  if (!parser.skip().done) parser.unexpected('an operator or the end');
  return node;
}

class Parser extends Scanner {
  private depth = 0;

  skip(): this {
    this.take(SPACE);
    return this;
  }

  private accept(token: string | RegExp): string | undefined {
    return this.skip().take(token);
  }

  private expect(token: string): void {
    if (!this.accept(token)) this.unexpected(`"${token}"`);
  }

  private name(): string {
    return this.accept(NAME) ?? this.unexpected('a name');
  }

  private nested(read: () => Node): Node {
    checkDepth(++this.depth, this.offset);
    const node = read();
    this.depth--;
    return node;
  }

  expression(): Node {
    return this.nested(() => {
      const { offset } = this.skip();
      if (this.accept(/let\b/y)) return this.binding(offset);
      if (this.accept(/if\b/y)) return this.ifElse(offset);
      let node = this.binary(0);
      while (this.accept('|')) node = this.call(this.skip().offset, this.name(), [node]);
      if (!this.accept('?')) return node;
      const then = this.skip().peek(':') ? node : this.expression();
      this.expect(':');
      return { type: 'if', offset, test: node, then, otherwise: this.expression() };
    });
  }

  private binding(offset: number): Node {
    const name = this.name();
    this.expect('=');
    const value = this.expression();
    this.expect(';');
    return { type: 'let', offset, name, value, body: this.expression() };
  }

  private ifElse(offset: number): Node {
    const test = this.expression();
    const then = this.enclosed('{', '}');
    this.expect('else');
    const otherwise = this.skip().peek(/if\b/y) ? this.expression() : this.enclosed('{', '}');
    return { type: 'if', offset, test, then, otherwise };
  }

  private enclosed(open: string, close: string): Node {
    this.expect(open);
    const node = this.expression();
    this.expect(close);
    return node;
  }

  private binary(least: number): Node {
    let left = this.unary();
    let previous: { operator: string; right: Node } | undefined;
    for (;;) {
      const { offset } = this.skip();
      const token = this.peek(BINARY) ?? '';
      const word = token.replace(/^not\s+/, '');
      const level = PRECEDENCE.get(word);
      if (level === undefined || level < least) return left;
      const operator = entry(SYNONYMS, word) ?? word;
      if (previous?.operator === '??' && operator !== '??')
        fail(`put parentheses around ?? to mix it with ${word}`, offset);
      this.take(token);
      const right = this.nested(() => this.binary(operator === '**' ? level : level + 1));
      if (previous && isOrdering(previous.operator) && isOrdering(operator)) {
        // `a < b < c` means `a < b && b < c`.
        left = {
          type: 'binary',
          offset,
          operator: '&&',
          left,
          right: { type: 'binary', offset, operator, left: previous.right, right },
        };
      } else left = { type: 'binary', offset, operator, left, right };
      if (word !== token) left = { type: 'unary', offset, operator: '!', operand: left };
      previous = { operator, right };
    }
  }

  private unary(): Node {
    const { offset } = this.skip();
    const token = this.take(/[-+!]|not\b/y);
    if (!token) return this.postfix(this.primary());
    const operator = entry(SYNONYMS, token) ?? token;
    return {
      type: 'unary',
      offset,
      operator,
      operand: this.nested(() => this.binary(operator === '!' ? 50 : 90)),
    };
  }

  private primary(): Node {
    const { offset } = this;
    const value = this.quoted() ?? this.number();
    if (value !== undefined) return { type: 'literal', offset, value };
    if (this.peek('(')) return this.enclosed('(', ')');
    if (this.take('[')) return { type: 'array', offset, items: this.list(']', () => this.expression()) };
    if (this.take('{')) return { type: 'map', offset, entries: this.list('}', () => this.pair()) };
    if (this.peek('.')) return { type: 'name', offset, name: '#' };
    const name = this.take(/#\w*/y) ?? this.take(NAME) ?? this.unexpected('a value');
    if (Object.hasOwn(CONSTANTS, name)) return { type: 'literal', offset, value: CONSTANTS[name] };
    return this.skip().peek('(') ? this.call(offset, name, []) : { type: 'name', offset, name };
  }

  private pair(): [Node, Node] {
    const { offset } = this.skip();
    const key: Node = this.peek('(')
      ? this.enclosed('(', ')')
      : { type: 'literal', offset, value: this.quoted() ?? this.take(/\d+/y) ?? this.name() };
    this.expect(':');
    return [key, this.expression()];
  }

  private list<T>(close: string, item: (index: number) => T): T[] {
    const items: T[] = [];
    while (!this.accept(close)) {
      items.push(item(items.length));
      if (!this.skip().peek(close) && !this.take(',')) this.unexpected(`"," or "${close}"`);
    }
    return items;
  }

  private call(offset: number, name: string, piped: Node[]): Node {
    this.expect('(');
    const args = this.list(')', index => {
      const isPredicate = index + piped.length === 1 && entry(PREDICATES, name);
      return isPredicate && this.skip().peek('{') ? this.enclosed('{', '}') : this.expression();
    });
    return { type: 'call', offset, name, args: [...piped, ...args] };
  }

  private postfix(start: Node): Node {
    let target = start;
    let chained = false;
    for (;;) {
      const { offset } = this.skip();
      const token = this.take(/\?\.\[?|\.(?!\.)|\[/y);
      if (!token) return chained ? { type: 'chain', offset: start.offset, body: target } : target;
      const optional = token.startsWith('?');
      chained ||= optional;
      if (token.endsWith('[')) {
        target = this.subscript(offset, target, optional);
        continue;
      }
      const name = this.name();
      target = this.accept('(')
        ? { type: 'method', offset, target, name, optional, args: this.list(')', () => this.expression()) }
        : { type: 'member', offset, target, optional, key: { type: 'literal', offset, value: name } };
    }
  }

  private subscript(offset: number, target: Node, optional: boolean): Node {
    const from = this.skip().peek(':') ? undefined : this.expression();
    if (from && this.accept(']')) return { type: 'member', offset, target, key: from, optional };
    if (!this.accept(':')) this.unexpected('"]"');
    const to = this.skip().peek(']') ? undefined : this.expression();
    this.expect(']');
    return { type: 'slice', offset, target, from, to };
  }
}
