import { methodOf } from '../go/time.js';
import {
  asBool,
  asList,
  asString,
  Builtin,
  type Context,
  type Dict,
  entry,
  isDict,
  isNil,
  kindOf,
} from '../go/values.js';
import { fail, Fault } from '../limits.js';
import { FUNCTIONS, HELPERS } from './functions.js';
import { applyBinary, applyUnary, member, slice, toIndex } from './operators.js';
import { PREDICATES } from './predicates.js';
import { lookUp, type Node, type NodeOf, type Scope } from './syntax.js';

export type Names = Scope<unknown> | undefined;

/** What `?.` on nil gives to the rest of its chain. */
const SKIPPED = Symbol('skipped');

/** Runs a tree that the Checker has accepted, which bounds its depth. */
export class Evaluator {
  /** The innermost node that is running, and so the one that has thrown. A `catch` at each level would be slow. */
  protected running?: Node;

  constructor(
    protected readonly variables: Dict,
    protected readonly context: Context,
  ) {}

  run(tree: Node): unknown {
    try {
      return this.valueOf(tree);
    } catch (error) {
      if (error instanceof Fault) error.offset ??= this.running?.offset;
      throw error;
    }
  }

  protected valueOf(node: Node, names?: Names): unknown {
    const outer = this.running;
    this.running = node;
    this.context.budget.spend();
    const value = this.compute(node, names);
    this.running = outer;
    return value;
  }

  protected compute(node: Node, names: Names): unknown {
    const of = (child: Node) => this.valueOf(child, names);
    const { budget } = this.context;
    switch (node.type) {
      case 'literal':
        return node.value;
      case 'name':
        return (
          (
            lookUp(names, node.name) ?? {
              value: entry(this.variables, node.name) ?? entry(HELPERS, node.name),
            }
          ).value ?? null
        );
      case 'array':
        return node.items.map(of);
      case 'map':
        return Object.fromEntries(node.entries.map(([key, value]) => [asString(of(key)), of(value)]));
      case 'unary':
        return applyUnary(node.operator, of(node.operand));
      case 'if':
        return of(asBool(of(node.test)) ? node.then : node.otherwise);
      case 'let':
        return this.valueOf(node.body, { name: node.name, value: of(node.value), outer: names });
      case 'call':
        return this.call(node, names);
      case 'binary': {
        const left = of(node.left);
        if (node.operator === '&&') return asBool(left) && of(node.right);
        if (node.operator === '||') return asBool(left) || of(node.right);
        if (node.operator === '??') return left ?? of(node.right);
        return applyBinary(node.operator, left, of(node.right), budget);
      }
      case 'chain': {
        const value = of(node.body);
        return value === SKIPPED ? null : value;
      }
      case 'slice':
      case 'member':
      case 'method': {
        const target = of(node.target);
        if (target === SKIPPED || ('optional' in node && node.optional && isNil(target))) return SKIPPED;
        if (typeof target === 'string') budget.scan(target);
        if (node.type === 'member') return member(target, of(node.key));
        if (node.type === 'slice')
          return budget.scan(
            slice(target, node.from ? toIndex(of(node.from)) : 0, node.to && toIndex(of(node.to))),
          );
        const method = isDict(target) ? entry(target, node.name) : methodOf(target, node.name);
        if (!(method instanceof Builtin)) return fail(`${kindOf(target)} has no method ${node.name}`);
        return method.call(node.name, node.args.map(of), this.context);
      }
    }
  }

  private call({ name, args }: NodeOf<'call'>, names: Names): unknown {
    const predicate = entry(PREDICATES, name);
    if (!predicate) {
      const values = args.map(arg => this.valueOf(arg, names));
      // In Argo Rollouts these two look at `result`, whatever their first argument is.
      if ((name === 'default' || name === 'isNil') && Object.hasOwn(this.variables, 'result'))
        values[0] = this.variables.result;
      if ((name === 'isNaN' || name === 'isInf') && args[0]?.type === 'literal')
        values[0] = Number(values[0]);
      return entry(FUNCTIONS, name)?.call(name, values, this.context);
    }
    const [items, , ...rest] = args.map((arg, i) => (i === 1 ? null : this.valueOf(arg, names)));
    const { budget } = this.context;
    const each = (item: unknown, index: number, accumulator?: unknown) => {
      budget.spend();
      const outer = {
        name: '#index',
        value: BigInt(index),
        outer: name === 'reduce' ? { name: '#acc', value: accumulator, outer: names } : names,
      };
      return args[1] ? this.valueOf(args[1], { name: '#', value: item, outer }) : item;
    };
    return predicate.run({ items: asList(items), each, rest, budget });
  }
}
