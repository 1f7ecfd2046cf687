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
