/**
 * What Go's JSON encoder knows about a set of structs. A struct is written as its fields in order, each as
 * `name[!][:type][=default]`:
 *
 * - `!` marks a field that is written even when it is empty.
 * - The type is `string` unless given. `*T` is a pointer, `[]T` a list and `{}T` a map.
 * - The default is a value that means the same as leaving the field out. Only the digest reads it.
 */
export type Layout = ReadonlyMap<string, Struct>;

export type Struct = ReadonlyMap<string, Field>;

export interface GoType {
  readonly shape: 'plain' | 'pointer' | 'list' | 'map';
  /** A struct of the layout, or a scalar of scalars.ts. */
  readonly name: string;
}

export interface Field extends GoType {
  readonly always: boolean;
  readonly default?: string;
}

const SHAPES: Readonly<Record<string, GoType['shape']>> = { '*': 'pointer', '[]': 'list', '{}': 'map' };

function fieldOf(notation: string): [string, Field] {
  const [, key = '', always, prefix = '', name = 'string', fallback] =
    /^(\w+)(!)?(?::(\W*)(\w+))?(?:=(.*))?$/.exec(notation) ?? [];
  return [key, { name, shape: SHAPES[prefix] ?? 'plain', always: always !== undefined, default: fallback }];
}

/** The structs of `base`, with these added or put in their place. */
export const layoutOf = (structs: Readonly<Record<string, string>>, base: Layout = new Map()): Layout =>
  new Map([
    ...base,
    ...Object.entries(structs).map(
      ([name, fields]) => [name, new Map(fields.trim().split(/\s+/).map(fieldOf))] as const,
    ),
  ]);
