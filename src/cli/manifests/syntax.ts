import { Composer, Lexer, Parser, CST, type Document, type LineCounter, type YAMLError } from 'yaml';
import { Unreadable, type Finding } from './finding.js';
import { MAX_DEPTH } from './limits.js';

export const tooDeep = (line: number) => new Unreadable(`nested more than ${MAX_DEPTH} levels deep`, line);

/** The documents of a YAML stream, with every scalar left as text. */
export function parseDocuments(text: string, lines: LineCounter): Iterable<Document.Parsed> {
  // The library's own search for duplicate keys takes quadratic time.
  return new Composer({ schema: 'failsafe', uniqueKeys: false }).compose(tokens(text, lines));
}

function* tokens(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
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
  if (/^ *\u00a0/.test(source)) return fault('a no-break space is used to indent', 'indent with spaces');
  if (source.includes('{{'))
    return fault('{{ is not valid YAML here', 'quote the value; or, for a chart, pipe in `helm template`');
  return fault(`not valid YAML: ${error.message.replace(/: ".*/s, '')}`, 'check the indentation and quotes');
}
