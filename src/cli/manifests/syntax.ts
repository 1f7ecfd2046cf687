import { Composer, Lexer, Parser, CST, type Document, type LineCounter, type YAMLError } from 'yaml';
import { Unreadable, type Finding } from '../../api/manifest.js';
import { MAX_DEPTH, MAX_ENTRIES } from './limits.js';

export const tooDeep = (line: number) => new Unreadable(`nested more than ${MAX_DEPTH} levels deep`, line);

export const TEMPLATED = {
  message: '{{ is not valid YAML here',
  fix: 'quote the value; or, for a chart, pipe in `helm template`',
};

/** The documents of a YAML stream, with every scalar left as text. */
export function parseDocuments(text: string, lines: LineCounter): Document.Parsed[] {
  lines.addNewLine(0);
  let entries = 0;
  for (const { 0: separator, index } of text.matchAll(/[\n,]/g)) {
    if (++entries > MAX_ENTRIES) throw new Unreadable(`has more than ${MAX_ENTRIES} lines and commas`);
    if (separator === '\n') lines.addNewLine(index + 1);
  }
  // The library's own search for duplicate keys takes quadratic time.
  const parseWith = (lexer: Lexer) => [
    ...new Composer({ schema: 'failsafe', uniqueKeys: false }).compose(tokens(lexer, text, lines)),
  ];
  const broken = (documents: Document.Parsed[]) => documents.filter(({ errors }) => errors.length > 0).length;

  // The strict reading goes first, as it finds an unclosed quote on its own line.
  const strict = parseWith(new Lexer());
  if (broken(strict) === 0) return strict;
  const lenient = parseWith(lenientLexer());
  return broken(lenient) < broken(strict) ? lenient : strict;
}

/** kubectl takes any indentation inside quotes and brackets. The library has no option for that. */
function lenientLexer(): Lexer {
  const lexer = new Lexer();
  for (const method of ['parseQuotedScalar', 'parseFlowCollection']) {
    const strictly = Reflect.get(lexer, method) as () => Generator<string, unknown>;
    Reflect.set(lexer, method, function* () {
      const indent: unknown = Reflect.get(lexer, 'indentNext');
      Reflect.set(lexer, 'indentNext', 0);
      const next = yield* strictly.call(lexer);
      Reflect.set(lexer, 'indentNext', indent);
      return next;
    });
  }
  return lexer;
}

function* tokens(lexer: Lexer, text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of lexer.lex(text)) {
    // kubectl reads one JSON object after another, as jq prints them.
    if (lexeme === '{' && followsFlowCollection(parser))
      yield* [...parser.end(), ...parser.next(CST.DOCUMENT)];
    yield* parser.next(lexeme);
    // Beside the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(lines.linePos(parser.offset).line);
  }
  yield* parser.end();
}

function followsFlowCollection({ stack }: Parser): boolean {
  const [document, open] = stack;
  const contents = open ?? (document?.type === 'document' ? document.value : undefined);
  return stack.length <= 2 && contents?.type === 'flow-collection' && contents.end.length > 0;
}

/** Says what is wrong with the syntax, in words that quote no line: it may be a Secret's. */
export function syntaxFault(error: YAMLError, text: string, lines: LineCounter): Omit<Finding, 'file'> {
  const { line } = lines.linePos(error.pos[0]);
  const source = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]);
  const fault = (message: string, fix?: string) => ({ severity: 'error' as const, line, message, fix });
  if (/^ *\t/.test(source) || error.code === 'TAB_AS_INDENT')
    return fault('a tab is used to indent', 'indent with spaces');
  if (source.includes('\u00a0')) return fault('this line has a no-break space', 'use plain spaces');
  if (/^(```|\/\/)/m.test(text.slice(lines.lineStarts[Math.max(0, line - 2)], lines.lineStarts[line])))
    return fault('a Markdown fence or a // comment is not YAML or JSON', 'remove that line');
  if (source.includes('{{')) return fault(TEMPLATED.message, TEMPLATED.fix);
  return fault(`not valid YAML: ${error.message.replace(/: ".*/s, '')}`, 'check the indentation and quotes');
}
