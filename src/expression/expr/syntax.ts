export type Node = { offset: number } & (
  | { type: 'literal'; value: unknown }
  /** A variable, or one of `#`, `#index` and `#acc` inside a predicate. */
  | { type: 'name'; name: string }
  | { type: 'array'; items: Node[] }
  | { type: 'map'; entries: [Node, Node][] }
  | { type: 'unary'; operator: string; operand: Node }
  | { type: 'binary'; operator: string; left: Node; right: Node }
  | { type: 'if'; test: Node; then: Node; otherwise: Node }
  | { type: 'let'; name: string; value: Node; body: Node }
  | { type: 'member'; target: Node; key: Node; optional: boolean }
  | { type: 'slice'; target: Node; from: Node | undefined; to: Node | undefined }
  | { type: 'call'; name: string; args: Node[] }
  | { type: 'method'; target: Node; name: string; args: Node[]; optional: boolean }
  /** A run of member accesses, which `?.` on nil leaves as a whole. */
  | { type: 'chain'; body: Node }
);

export type NodeOf<T extends Node['type']> = Extract<Node, { type: T }>;

export function childrenOf(node: Node): Node[] {
  switch (node.type) {
    case 'literal':
    case 'name':
      return [];
    case 'array':
      return node.items;
    case 'map':
      return node.entries.flat();
    case 'unary':
      return [node.operand];
    case 'binary':
      return [node.left, node.right];
    case 'if':
      return [node.test, node.then, node.otherwise];
    case 'let':
      return [node.value, node.body];
    case 'member':
      return [node.target, node.key];
    case 'slice':
      return [node.target, node.from ?? [], node.to ?? []].flat();
    case 'call':
      return node.args;
    case 'method':
      return [node.target, ...node.args];
    case 'chain':
      return [node.body];
  }
}

/** Every node of a tree, each before its children. */
export function nodesOf(tree: Node): Set<Node> {
  const nodes = new Set([tree]);
  for (const node of nodes) for (const child of childrenOf(node)) nodes.add(child);
  return nodes;
}

/** The names that `let` and predicates have bound, innermost first. */
export interface Scope<T> {
  name: string;
  value: T;
  outer: Scope<T> | undefined;
}

export function lookUp<T>(innermost: Scope<T> | undefined, name: string): Scope<T> | undefined {
  let scope = innermost;
  while (scope && scope.name !== name) scope = scope.outer;
  return scope;
}
