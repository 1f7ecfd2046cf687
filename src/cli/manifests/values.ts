import { isAlias, isMap, isNode, isScalar, isSeq, type LineCounter, type Scalar, type YAMLMap } from 'yaml';
import { isObject } from '../../api/schema/codec.js';
import { fieldOf, Unreadable, type Finding } from '../../api/manifest.js';
import { MAX_ALIASED_BYTES, MAX_ALIASED_VALUES, MAX_DEPTH, MIB } from './limits.js';
import { plainScalar } from './scalar.js';
import { TEMPLATED, tooDeep } from './syntax.js';

interface Member {
  readonly value: unknown;
  readonly line: number;
}

const TYPED = /:(int|float|bool|null)$/;

/** Turns one file's YAML nodes into plain values, and remembers the line of each. Null members are dropped. */
export class Values {
  readonly faults: Omit<Finding, 'file'>[] = [];
  private readonly members = new WeakMap<object, Map<string, Member>>();
  private readonly anchors = new Map<string, unknown>();
  private readonly aliased = { values: 0, bytes: 0 };

  constructor(private readonly lines: LineCounter) {}

  ofDocument(contents: unknown): Member {
    this.anchors.clear();
    return { value: this.convert(contents, '', 0), line: this.lineOfNode(contents) };
  }

  /** The line of a field below `value`, or of the nearest parent that exists. Keys may hold dots. */
  lineOf(value: unknown, field: string): number | undefined {
    const members = typeof value === 'object' && value ? this.members.get(value) : undefined;
    const [, bracketed] = /^\[([^\]]*)\]/.exec(field) ?? [];
    const ends = bracketed === undefined ? [...field.matchAll(/[.[]|$/g)].map(end => end.index) : [];
    const key = bracketed ?? ends.map(end => field.slice(0, end)).findLast(name => members?.has(name));
    const member = key === undefined ? undefined : members?.get(key);
    if (key === undefined || !member) return undefined;
    const rest = field.slice(key.length + (bracketed === undefined ? 0 : 2)).replace(/^\./, '');
    return this.lineOf(member.value, rest) ?? member.line;
  }

  private convert(node: unknown, field: string, depth: number): unknown {
    if (isAlias(node)) {
      const line = this.lineOfNode(node);
      if (!this.anchors.has(node.source)) {
        throw new Unreadable(
          `no anchor &${node.source} is complete above this alias`,
          line,
          'define it, or quote the value',
        );
      }
      const value = this.anchors.get(node.source);
      this.charge(value, depth, line);
      return value;
    }
    if (depth >= MAX_DEPTH && (isMap(node) || isSeq(node))) throw tooDeep(this.lineOfNode(node));
    let value: unknown = null;
    if (isScalar(node)) value = this.scalar(node, field);
    else if (isMap(node)) value = this.map(node, field, depth + 1);
    else if (isSeq(node)) value = this.list(node.items, field, depth + 1);
    if (isNode(node) && node.anchor) this.anchors.set(node.anchor, value);
    return value;
  }

  private scalar(node: Scalar, field: string): unknown {
    const text = node.source ?? '';
    const value = (node.tag ? TYPED.test(node.tag) : node.type === 'PLAIN') ? plainScalar(text) : text;
    if (Number.isNaN(value)) this.fault(node, field, `${text} is not a finite number`, `write "${text}"`);
    return value;
  }

  private list(nodes: readonly unknown[], field: string, depth: number): unknown[] {
    const items = nodes.map((node, index) => ({
      value: this.convert(node, fieldOf(field, index), depth),
      line: this.lineOfNode(node),
    }));
    const list = items.map(item => item.value);
    this.members.set(list, new Map(items.map((item, index) => [String(index), item])));
    return list;
  }

  private map(node: YAMLMap, field: string, depth: number): object {
    const members = new Map<string, Member>();
    const own = new Map<string, number>();
    for (const pair of node.items) {
      const line = this.lineOfNode(pair.key);
      const name = this.convert(pair.key, field, depth);
      if (typeof name !== 'string' && typeof name !== 'number' && typeof name !== 'boolean') {
        if (isObject(name)) throw new Unreadable(TEMPLATED.message, line, TEMPLATED.fix);
        this.fault(pair.key, field, 'a key must be text', 'put it in quotes');
        continue;
      }
      const key = String(name);
      const value = this.convert(pair.value, fieldOf(field, key), depth);
      if (key === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        // As in kubectl, a merge overrides the keys above it, and the first of several maps wins.
        for (const source of [value].flat().reverse()) {
          if (!isObject(source)) this.fault(pair.key, field, '<< merges only maps');
          else this.members.get(source)?.forEach((member, merged) => members.set(merged, member));
        }
        continue;
      }
      const first = own.get(key);
      if (first)
        this.fault(pair.key, fieldOf(field, key), `duplicate key, also on line ${first}`, 'keep one');
      own.set(key, line);
      members.set(key, { value, line });
    }
    const given = [...members].filter(([, { value }]) => value !== null);
    const object = Object.fromEntries(given.map(([key, { value }]) => [key, value]));
    this.members.set(object, members);
    return object;
  }

  /** An alias shares its value, but whoever reads the document walks every copy. */
  private charge(value: unknown, depth: number, line: number): void {
    if (typeof value === 'string') this.aliased.bytes += value.length;
    if (++this.aliased.values > MAX_ALIASED_VALUES || this.aliased.bytes > MAX_ALIASED_BYTES) {
      const limit = `${MAX_ALIASED_VALUES} values or ${MAX_ALIASED_BYTES / MIB} MiB`;
      throw new Unreadable(`aliases expand to more than ${limit}`, line);
    }
    if (typeof value !== 'object' || !value) return;
    if (depth >= MAX_DEPTH) throw tooDeep(line);
    this.members.get(value)?.forEach((member, key) => {
      this.aliased.bytes += key.length;
      this.charge(member.value, depth + 1, line);
    });
  }

  private fault(node: unknown, field: string, message: string, fix?: string): void {
    this.faults.push({ severity: 'error', line: this.lineOfNode(node), field, message, fix });
  }

  private lineOfNode(node: unknown): number {
    return this.lines.linePos(isNode(node) ? (node.range?.[0] ?? 0) : 0).line;
  }
}
