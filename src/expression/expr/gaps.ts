/**
 * Evaluates a condition on data that may have gaps: nil, NaN, or an empty text, list or map. What takes a gap
 * for data is unknown, and stays so unless the rest settles it: `unknown || true` is true, as in SQL.
 */
import { asBool, asList, type Context, isDict, isList, isNil, isNumeric, kindOf } from '../go/values.js';
import { Fault, LimitFault } from '../limits.js';
import { Evaluator, type Names } from './evaluate.js';
import { applyBinary } from './operators.js';
import { comparedWith, type Handler, isResult } from './reading.js';
import { childrenOf, lookUp, type Node, type NodeOf } from './syntax.js';

export interface Gap {
  /** Where it is, such as `result.rate`. */
  readonly place: string;
  readonly kind: 'missing' | 'empty' | 'NaN' | 'of another type';
}

export class Unknown extends Error {
  constructor(readonly gap: Gap) {
    super(gap.place);
  }
}

/** What the conditions of one measurement have made of its gaps so far. */
export class Gaps {
  /** The first that a condition gave a true answer about. */
  tested?: Gap;
  /** A condition has matched the whole result with a value of its own. */
  isRecognised = false;
  private readonly expected = new Set<string>();

  expect(gap: Gap): void {
    this.tested ??= gap;
    this.expected.add(keyOf(gap));
  }

  isExpected(gap: Gap): boolean {
    return this.expected.has(keyOf(gap));
  }
}

// `isNaN(result[0])` and `# > 5` speak of the same item.
const keyOf = ({ place, kind }: Gap) => (kind === 'NaN' ? kind : place);

function placeOf(node: Node): string {
  if (node.type === 'name') return node.name;
  if (node.type === 'chain') return placeOf(node.body);
  if (node.type === 'call') return `${node.name}(…)`;
  if (node.type !== 'member') return 'a value';
  const key = node.key.type === 'literal' ? node.key.value : undefined;
  const step = typeof key === 'string' ? `.${key}` : `[${typeof key === 'bigint' ? key : '…'}]`;
  return placeOf(node.target) + step;
}

export interface Subject {
  readonly result: unknown;
  /** The empty lists and maps in it. One that a condition makes, as with `filter`, is an answer and no gap. */
  readonly empties: ReadonlySet<unknown>;
  readonly gaps: Gaps;
}

export interface Reading {
  readonly handlers: ReadonlyMap<Node, Handler>;
  readonly aggregates: ReadonlySet<Node>;
}

/** The value of one item that settles each of these. */
const SETTLED_BY = new Map(Object.entries({ all: false, any: true, none: true }));
const MATCHES = ['==', 'contains', 'startsWith', 'endsWith', 'matches', 'in'];
/** Catching is slow, so it costs more than a step. */
const CATCH_STEPS = 30;

const typeOf = (value: unknown) => (isNumeric(value) ? 'number' : kindOf(value));

/** The language calls values of two types unequal, so `result.code != "500"` would pass the number 500. */
function isMismatch({ operator, left, right }: NodeOf<'binary'>, a: unknown, b: unknown): boolean {
  if (operator !== 'in' && operator !== '==' && operator !== '!=') return false;
  const others = operator !== 'in' ? [b] : isList(b) ? b : [];
  if (others.length === 0 || isNil(a) || [left, right].some(comparedWith)) return false;
  const typed = others.filter(other => !isNil(other));
  return typed.length > 0 && !typed.some(other => typeOf(other) === typeOf(a));
}

export class GapEvaluator extends Evaluator {
  /** The gap that each node gave when it last ran. */
  private readonly found = new Map<Node, Gap | undefined>();
  private readonly bindings = new Map<string, Node>();

  constructor(
    private readonly subject: Subject,
    private readonly reading: Reading,
    context: Context,
  ) {
    super({ result: subject.result }, context);
  }

  /** The tree's value, or an `Unknown`. */
  override run(tree: Node): unknown {
    return this.orUnknown(tree);
  }

  protected override valueOf(node: Node, names?: Names): unknown {
    const value = super.valueOf(node, names);
    const gap = this.gapAt(node, value, names);
    if (gap || this.found.size > 0) this.found.set(node, gap);
    if (gap) this.meet(gap, this.reading.handlers.get(node)?.(value));
    if (isList(value) && this.reading.aggregates.has(node)) this.meetItems(node, value);
    return value;
  }

  private meet(gap: Gap, handling?: ReturnType<Handler>): void {
    const { gaps } = this.subject;
    if (handling === 'expects') gaps.expect(gap);
    else if (handling === 'counts') gaps.tested ??= gap;
    else if (!handling && !gaps.isExpected(gap)) throw new Unknown(gap);
  }

  private meetItems(node: Node, items: unknown[]): void {
    const place = `an item of ${placeOf(node)}`;
    if (this.context.budget.scan(items).some(Number.isNaN)) this.meet({ place, kind: 'NaN' });
    if (items.some(isNil)) this.meet({ place, kind: 'missing' });
  }

  private gapAt(node: Node, value: unknown, names: Names): Gap | undefined {
    const isChoice = node.type === 'if' || (node.type === 'binary' && node.operator === '??');
    if (node.type === 'literal' || node.type === 'let' || isChoice) return undefined;
    const binding = node.type === 'name' && lookUp(names, node.name) && this.bindings.get(node.name);
    if (binding) return this.found.get(binding);
    if (isNil(value) && typeof value !== 'symbol') return { place: placeOf(node), kind: 'missing' };
    if (Number.isNaN(value)) return { place: placeOf(node), kind: 'NaN' };
    const isAccess = node.type === 'name' || node.type === 'member' || node.type === 'chain';
    const isEmpty = value === '' ? isAccess : typeof value === 'object' && this.subject.empties.has(value);
    return isEmpty ? { place: placeOf(node), kind: 'empty' } : undefined;
  }

  protected override compute(node: Node, names: Names): unknown {
    if (node.type === 'let') this.bindings.set(node.name, node.value);
    if (node.type === 'binary') return this.binary(node, names);
    if (node.type !== 'call') return super.compute(node, names);

    const [list, test] = node.args;
    const { result, gaps } = this.subject;
    const settledBy = SETTLED_BY.get(node.name);
    if (result === null && (node.name === 'isNil' || node.name === 'default'))
      gaps.expect({ place: 'result', kind: 'missing' });
    // A provider that may give a number or a list gives nil for no data, and `len` asks about that too.
    if (result === null && node.name === 'len' && list && isResult(list))
      return this.valueOf(list, names) ?? 0n;
    if (settledBy === undefined || !list || !test) return super.compute(node, names);

    const isSettled = this.anyIs(settledBy, asList(this.valueOf(list, names)), (item, index) => {
      const outer = { name: '#index', value: BigInt(index), outer: names };
      return this.orUnknown(test, { name: '#', value: item, outer });
    });
    return isSettled === (node.name === 'any');
  }

  private binary(node: NodeOf<'binary'>, names: Names): unknown {
    const { operator, left, right } = node;
    if (operator === '&&' || operator === '||') {
      const settledBy = operator === '||';
      return this.anyIs(settledBy, [left, right], side => this.orUnknown(side, names)) === settledBy;
    }
    if (operator === '??') {
      const value = this.orUnknown(left, names);
      if (!(value instanceof Unknown)) return value ?? this.valueOf(right, names);
      if (value.gap.kind === 'NaN') throw value;
      this.subject.gaps.expect(value.gap);
      return this.valueOf(right, names);
    }
    const a = this.valueOf(left, names);
    const b = this.valueOf(right, names);
    if (operator === 'in') this.context.budget.scan(b);
    if (isMismatch(node, a, b))
      throw new Unknown({ place: placeOf(left.type === 'literal' ? right : left), kind: 'of another type' });
    const value = applyBinary(operator, a, b, this.context.budget);
    // A text that the provider could not read is still evidence to a condition that recognises it.
    if (value === true && MATCHES.includes(operator) && isResult(left)) this.subject.gaps.isRecognised = true;
    return value;
  }

  /** Whether any item gives `wanted`. It is unknown if none does, and one is unknown. */
  private anyIs<T>(wanted: boolean, items: T[], run: (item: T, index: number) => unknown): boolean {
    let unknown: Unknown | undefined;
    let index = 0;
    for (const item of items) {
      const value = run(item, index++);
      if (value instanceof Unknown) unknown ??= value;
      else if (asBool(value) === wanted) return true;
    }
    if (unknown) throw unknown;
    return false;
  }

  private orUnknown(node: Node, names?: Names): unknown {
    const outer = this.running;
    try {
      return this.valueOf(node, names);
    } catch (error) {
      const unknown = error instanceof Fault ? this.gapBehind(error) : error;
      if (!(unknown instanceof Unknown)) throw error;
      this.running = outer;
      this.context.budget.spend(CATCH_STEPS);
      return unknown;
    }
  }

  /** An operation that fails on a gap is no fault of the condition. */
  private gapBehind(fault: Fault): Unknown | undefined {
    const { running } = this;
    fault.offset ??= running?.offset;
    if (!running || fault instanceof LimitFault) return undefined;
    const [gap] = childrenOf(running).flatMap(child => this.found.get(child) ?? []);
    return gap && new Unknown(gap);
  }
}

/** A result as its conditions are to see it. `hasData` is false if it is all gaps, however deep it goes. */
export function subjectOf(result: unknown): Subject & { hasData: boolean; hasNaN: boolean } {
  const empties = new Set<unknown>();
  let [hasData, hasNaN] = [false, false];
  const values = [result];
  for (const value of values) {
    const members = isList(value) ? value : isDict(value) ? Object.values(value) : undefined;
    if (members?.length === 0) empties.add(value);
    else if (members) for (const member of members) values.push(member);
    else if (Number.isNaN(value)) hasNaN = true;
    else if (!isNil(value) && value !== '') hasData = true;
  }
  return { result, empties, gaps: new Gaps(), hasData, hasNaN };
}
