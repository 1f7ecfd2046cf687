/** How a condition reads `result`, as far as its syntax tells. */
import { isDict, isList, isNil } from '../go/values.js';
import { Budget } from '../limits.js';
import { applyBinary } from './operators.js';
import { childrenOf, nodesOf, type Node, type NodeOf } from './syntax.js';

/**
 * What an expression does with an operand that holds no data. With none of these, it takes it for data.
 *
 *   expects   tests for just that, as `x == nil` does, so the rest of the condition may use it
 *   counts    gives a true answer about it, as `len(x) < 5` does, but no more
 *   forwards  leaves it to whatever uses the expression's own value
 */
export type Handling = 'expects' | 'counts' | 'forwards';
export type Handler = (value: unknown) => Handling | undefined;

export const isResult = (node: Node | undefined): boolean => node?.type === 'name' && node.name === 'result';
export const isEmptyContainer = (value: unknown): boolean =>
  isList(value) ? value.length === 0 : isDict(value) && Object.keys(value).length === 0;

const forwards: Handler = () => 'forwards';
const expectsNil: Handler = value => (isNil(value) ? 'expects' : 'forwards');
/** The functions that give nil for an empty list. */
const PICKERS = ['first', 'last', 'get', 'max', 'min'];

/** The handler of what is compared with this node, if it is `nil`, `""`, `[]` or `{}`. */
export function comparedWith(node: Node): Handler | undefined {
  if (node.type === 'literal' && node.value === null) return expectsNil;
  if (node.type === 'literal' && node.value === '') return value => (value === '' ? 'expects' : undefined);
  if ((node.type === 'array' || node.type === 'map') && childrenOf(node).length === 0)
    return value => (isEmptyContainer(value) ? 'expects' : undefined);
  return undefined;
}

/** Of `len(x) == 0`, `len(x) > 0` and every other comparison that tells none from some: the `x`. */
function testedForLength({ operator, left, right }: NodeOf<'binary'>): Node | undefined {
  const [call, bound] = left.type === 'literal' ? [right, left] : [left, right];
  if (call.type !== 'call' || call.name !== 'len' || !/^([<>]=?|[=!]=)$/.test(operator)) return undefined;
  if (bound.type !== 'literal' || typeof bound.value !== 'bigint') return undefined;
  const [none, one, two] = [0n, 1n, 2n].map(length => {
    const [a, b] = call === left ? [length, bound.value] : [bound.value, length];
    return applyBinary(operator, a, b, new Budget());
  });
  return none !== one && one === two ? call.args[0] : undefined;
}

type Assignment = readonly [operand: Node | undefined, handler: Handler | undefined];

function inBinary(node: NodeOf<'binary'>, own: Handler | undefined): Assignment[] {
  const { operator, left, right } = node;
  const assigned: Assignment[] = [[testedForLength(node), () => 'expects']];
  if (operator === '??') assigned.push([left, expectsNil], [right, own]);
  if (operator === '==' || operator === '!=')
    assigned.push([left, comparedWith(right)], [right, comparedWith(left)]);
  if (operator === 'in') {
    const listed = right.type === 'array' ? right.items.flatMap(item => comparedWith(item) ?? []) : [];
    assigned.push(
      [left, value => (listed.some(handler => handler(value) === 'expects') ? 'expects' : undefined)],
      [right, value => (isDict(value) ? 'counts' : undefined)],
    );
  }
  return assigned;
}

function inCall({ name, args: [first, second] }: NodeOf<'call'>, own: Handler | undefined): Assignment[] {
  if (name === 'len' || name === 'type') return [[first, () => 'counts']];
  if (name === 'isNaN') return [[first, value => (Number.isNaN(value) ? 'expects' : undefined)]];
  // These two look at `result`, whatever their first argument is.
  if (name === 'isNil' || name === 'default') return [[first, isResult(first) ? expectsNil : forwards]];
  if (name === 'map') return [[second, forwards]];
  return own && PICKERS.includes(name) ? [[first, forwards]] : [];
}

function assignmentsOf(node: Node, own: Handler | undefined): Assignment[] {
  switch (node.type) {
    case 'binary':
      return inBinary(node, own);
    case 'call':
      return inCall(node, own);
    case 'if':
      return [node.then, node.otherwise].map(branch => [branch, own]);
    case 'let':
      return [
        [node.value, forwards],
        [node.body, own],
      ];
    case 'chain':
      return [[node.body, forwards]];
    case 'member':
    case 'method':
      // A field of an empty map is missing, like any other that a map lacks.
      return [[node.target, value => (node.optional || isDict(value) ? 'forwards' : undefined)]];
    default:
      return [];
  }
}

/** The operands that may hold no data. Where two handlers apply, that of the outer expression says more. */
export function handlersIn(tree: Node): Map<Node, Handler> {
  const handlers = new Map<Node, Handler>();
  for (const node of nodesOf(tree)) {
    for (const [operand, handler] of assignmentsOf(node, handlers.get(node)))
      if (operand && handler && !handlers.has(operand)) handlers.set(operand, handler);
  }
  return handlers;
}

/** The lists whose items a function reads by itself. */
export function aggregatesIn(tree: Node): Set<Node> {
  const operands = [...nodesOf(tree)].flatMap(node => {
    if (node.type !== 'call') return [];
    const isPlainSum = node.name === 'sum' && node.args.length === 1;
    return isPlainSum || ['max', 'min', 'mean', 'median', 'sort'].includes(node.name) ? node.args : [];
  });
  return new Set(operands);
}

export type End = 'first' | 'last';

const isInteger = (node: Node, value: bigint) => node.type === 'literal' && node.value === value;

/** The uses of a list in `x[0]`, or in `x[-1]` and `x[len(x) - 1]`. */
function indexedAt(end: End, { target, key }: NodeOf<'member'>): Node[] {
  if (end === 'first') return isInteger(key, 0n) ? [target] : [];
  if (key.type === 'unary') return key.operator === '-' && isInteger(key.operand, 1n) ? [target] : [];
  if (key.type !== 'binary' || key.operator !== '-' || !isInteger(key.right, 1n)) return [];
  return key.left.type === 'call' && key.left.name === 'len' ? [target, ...key.left.args] : [];
}

/** True if the condition reads that one item of `result`, and asks nothing else of it but whether it is empty. */
export function readsOnly(end: End, tree: Node): boolean {
  const nodes = [...nodesOf(tree)];
  const harmless = nodes.flatMap<Node | false | undefined>(node => {
    if (node.type === 'member') return indexedAt(end, node);
    if (node.type === 'call') return [end, 'isNil'].includes(node.name) && node.args[0];
    if (node.type !== 'binary') return false;
    return comparedWith(node.right) ? node.left : testedForLength(node);
  });
  return nodes.filter(isResult).every(node => harmless.includes(node));
}

/** The keys that lead from `result` to this node, if it is only an access. */
function pathOf(node: Node): unknown[] | undefined {
  if (isResult(node)) return [];
  if (node.type !== 'member' || node.key.type !== 'literal') return undefined;
  const path = pathOf(node.target);
  return path && [...path, node.key.value];
}

export const pathsIn = (tree: Node): unknown[][] =>
  [...nodesOf(tree)].map(pathOf).filter(path => path !== undefined);
