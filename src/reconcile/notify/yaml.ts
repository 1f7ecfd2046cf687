import * as E from 'fp-ts/lib/Either.js';
import {
  Composer,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  Parser,
  type CST,
  type YAMLMap,
} from 'yaml';
import { isObject } from '../../api/schema/codec.js';

/**
 * The YAML inside a ConfigMap's values and a Rollout's annotations. The library's own reading takes quadratic
 * time over keys and aliases, with which one annotation could hold up the controller.
 */

const MAX_DEPTH = 100;
/** The values and characters that a text's aliases may add to it. */
const MAX_ALIASED = 1_000_000;

/** Members that are null are left out. An error quotes no line, which may hold a secret. */
export const parseYaml = (text: string): E.Either<string, unknown> =>
  E.tryCatch(
    () => {
      const composer = new Composer({ uniqueKeys: false, logLevel: 'error' });
      const [document, second] = composer.compose(tokensOf(text), true, text.length);
      if (document?.errors[0]) throw document.errors[0];
      if (second) throw new Error('it holds more than one document');
      return new Reader().read(document?.contents, 0).value;
    },
    error => `not valid YAML: ${(error as Error).message}`,
  );

const tooDeep = () => new Error(`it is nested more than ${MAX_DEPTH} levels deep`);

function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Beside the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep();
  }
  yield* parser.end();
}

/** A value, with what it costs whoever walks it: an alias is shared, but is walked each time. */
interface Read {
  readonly value: unknown;
  readonly size: number;
  readonly height: number;
}

const holding = (value: unknown, parts: readonly Read[]): Read => ({
  value,
  size: parts.reduce((sum, { size }) => sum + size, 1),
  height: parts.reduce((most, { height }) => Math.max(most, height), 0) + 1,
});

class Reader {
  private readonly anchors = new Map<string, Read>();
  private aliased = 0;

  read(node: unknown, depth: number): Read {
    const read = isAlias(node) ? this.alias(node.source) : this.own(node, depth);
    if (depth + read.height > MAX_DEPTH) throw tooDeep();
    if (isNode(node) && !isAlias(node) && node.anchor) this.anchors.set(node.anchor, read);
    return read;
  }

  private alias(name: string): Read {
    const read = this.anchors.get(name);
    if (!read) throw new Error('an alias has no complete anchor above it');
    this.aliased += read.size;
    if (this.aliased > MAX_ALIASED)
      throw new Error(`its aliases expand to more than ${MAX_ALIASED} values and characters`);
    return read;
  }

  private own(node: unknown, depth: number): Read {
    if (isMap(node)) return this.map(node, depth + 1);
    if (isSeq(node)) {
      const items = node.items.map(item => this.read(item, depth + 1));
      return holding(
        items.map(({ value }) => value),
        items,
      );
    }
    if (!isScalar(node)) return { value: null, size: 1, height: 0 };
    // A tag such as !!binary makes an object, which no setting takes.
    const isPlain = node.value === null || ['string', 'number', 'boolean'].includes(typeof node.value);
    return { value: isPlain ? node.value : node.source, size: 1 + (node.source?.length ?? 0), height: 0 };
  }

  private map({ items }: YAMLMap, depth: number): Read {
    const members = new Map<string, unknown>();
    const given = new Set<string>();
    const parts = items.flatMap(pair => {
      const [key, member] = [this.read(pair.key, depth), this.read(pair.value, depth)];
      if (key.height > 0)
        throw new Error('a key is a map or a list: put a value that begins with {{ in quotes');
      const name = typeof key.value === 'string' ? key.value : JSON.stringify(key.value);
      if (name === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') merge(members, member.value);
      else if (given.has(name)) throw new Error('Map keys must be unique');
      else {
        given.add(name);
        members.set(name, member.value);
      }
      return [key, member];
    });
    return holding(Object.fromEntries([...members].filter(([, value]) => value !== null)), parts);
  }
}

/** A map's own keys win, and then the first of the maps that it merges. */
function merge(members: Map<string, unknown>, sources: unknown): void {
  for (const source of [sources].flat()) {
    if (!isObject(source)) throw new Error('<< merges only maps');
    for (const [name, value] of Object.entries(source)) if (!members.has(name)) members.set(name, value);
  }
}
