/** The one YAML reader, for manifests, kubeconfigs, and the settings inside ConfigMaps and annotations. */
import * as E from 'fp-ts/lib/Either.js';
import { fieldOf } from '../manifest.js';
import { isObject } from '../schema/codec.js';
import { documentsIn } from './documents.js';
import { MAX_DEPTH, tooDeep, UNQUOTED_BRACES, Unreadable, type Fault } from './fault.js';
import type { Scalar } from './scalar.js';
import { parseNodes, type Node, type Pair } from './syntax.js';

/** What differs between the places where YAML is written. */
export interface Dialect {
  /** The value of an unquoted scalar. */
  readonly scalar: (text: string) => Scalar;
  /** Whether `<<` overrides the keys above it, as it does in kubectl. Those below it always win. */
  readonly mergeOverrides: boolean;
  /** What the aliases of one text may add to it: an alias is shared, but whoever reads it walks every copy. */
  readonly aliases: { readonly limit: string; readonly fit: (values: number, characters: number) => boolean };
  /** The fix for a `{{` outside quotes. */
  readonly bracesFix: string;
}

/** A value, and where it is written. For a member of a map, that is the line of its key. */
export interface Located {
  /** Members that are null are left out. Aliases share values: do not change it. */
  readonly value: unknown;
  readonly line: number;
  /** Of a map by key, and of a list by index. */
  readonly members?: ReadonlyMap<string, Located>;
}

export interface Yaml {
  /** Those that are not empty. */
  readonly documents: readonly Located[];
  /** In order of line. */
  readonly faults: readonly Fault[];
}

/** Reads what kubectl reads, in time that is linear in the text. */
export function readYaml(text: string, dialect: Dialect): Yaml {
  const reader = new Reader(dialect);
  const documents: Located[] = [];
  try {
    for (const source of documentsIn(text)) {
      const nodes = parseNodes(source, dialect.bracesFix);
      if (E.isLeft(nodes)) reader.faults.push(nodes.left);
      else for (const node of nodes.right) documents.push(reader.read(node, '', 0));
    }
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    reader.faults.push(error.fault);
  }
  return {
    documents: documents.filter(({ value }) => value !== null),
    faults: reader.faults.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  };
}

/** The line of a field such as `spec.ports[0].name`, or of its nearest parent. Keys may hold dots. */
export function lineOf({ members, line }: Located, field: string): number {
  const [, bracketed] = /^\[([^\]]*)\]/.exec(field) ?? [];
  const ends = bracketed === undefined ? [...field.matchAll(/[.[]|$/g)].map(end => end.index) : [];
  const key = bracketed ?? ends.map(end => field.slice(0, end)).findLast(name => members?.has(name));
  const member = key === undefined ? undefined : members?.get(key);
  if (key === undefined || !member) return line;
  return lineOf(member, field.slice(key.length + (bracketed === undefined ? 0 : 2)).replace(/^\./, ''));
}

/** With what it costs to walk it. */
interface Read extends Located {
  readonly members?: ReadonlyMap<string, Read>;
  readonly values: number;
  readonly characters: number;
  readonly height: number;
}

function collection(value: unknown, line: number, members: ReadonlyMap<string, Read>): Read {
  const read = { value, line, members, values: 1, characters: 0, height: 1 };
  for (const [key, member] of members) {
    read.values += member.values;
    read.characters += member.characters + (Array.isArray(value) ? 0 : key.length);
    read.height = Math.max(read.height, member.height + 1);
  }
  return read;
}

/** Turns the nodes of one text into values. */
class Reader {
  readonly faults: Fault[] = [];
  private readonly collections = new WeakMap<Node, Read>();
  private readonly aliased = { values: 0, characters: 0 };

  constructor(private readonly dialect: Dialect) {}

  read(node: Node, field: string, depth: number): Read {
    const { line } = node;
    if (node.kind === 'alias') return this.alias(node.target, field, depth, line);
    if (node.kind === 'scalar') {
      const value = node.isPlain ? this.dialect.scalar(node.text) : node.text;
      if (Number.isNaN(value))
        this.fault(line, field, `${node.text} is not a finite number`, `write "${node.text}"`);
      return { value, line, values: 1, characters: typeof value === 'string' ? value.length : 0, height: 0 };
    }
    if (depth >= MAX_DEPTH) throw tooDeep(line);
    const read =
      node.kind === 'list'
        ? this.list(node.items, field, depth + 1, line)
        : this.map(node.pairs, field, depth + 1, line);
    this.collections.set(node, read);
    return read;
  }

  private alias(target: Node, field: string, depth: number, line: number): Read {
    const read = this.collections.get(target) ?? this.read(target, field, depth);
    const { aliased, dialect } = this;
    aliased.values += read.values;
    aliased.characters += read.characters;
    if (!dialect.aliases.fit(aliased.values, aliased.characters))
      throw new Unreadable(`aliases expand to more than ${dialect.aliases.limit}`, line);
    if (depth + read.height > MAX_DEPTH) throw tooDeep(line);
    return { ...read, line };
  }

  private list(nodes: readonly Node[], field: string, depth: number, line: number): Read {
    const items = nodes.map((node, index) => this.read(node, fieldOf(field, index), depth));
    const list = items.map(({ value }) => value);
    return collection(list, line, new Map(items.map((item, index) => [String(index), item])));
  }

  private map(pairs: readonly Pair[], field: string, depth: number, start: number): Read {
    const members = new Map<string, Read>();
    const own = new Map<string, number>();
    const { mergeOverrides } = this.dialect;
    for (const [keyNode, valueNode] of pairs) {
      const { value: name, line } = this.read(keyNode, field, depth);
      if (isObject(name)) throw new Unreadable(UNQUOTED_BRACES, line, this.dialect.bracesFix);
      if (typeof name !== 'string' && typeof name !== 'number' && typeof name !== 'boolean') {
        this.fault(line, field, 'a key must be text', 'put it in quotes');
        continue;
      }
      const key = String(name);
      const member = this.read(valueNode, fieldOf(field, key), depth);
      if (key === '<<' && keyNode.kind === 'scalar' && keyNode.isPlain) {
        // The first of several maps wins.
        const sources = Array.isArray(member.value) ? [...(member.members?.values() ?? [])] : [member];
        for (const source of mergeOverrides ? sources.reverse() : sources) {
          if (!isObject(source.value)) this.fault(line, field, '<< merges only maps');
          else
            for (const [name, merged] of source.members ?? [])
              if (mergeOverrides || !members.has(name)) members.set(name, merged);
        }
        continue;
      }
      const first = own.get(key);
      if (first) this.fault(line, fieldOf(field, key), `duplicate key, also on line ${first}`, 'keep one');
      own.set(key, line);
      members.set(key, { ...member, line });
    }
    const given = [...members].filter(([, { value }]) => value !== null);
    return collection(Object.fromEntries(given.map(([key, { value }]) => [key, value])), start, members);
  }

  private fault(line: number, field: string, message: string, fix?: string): void {
    this.faults.push({ line, field, message, fix });
  }
}
