import { sameJson } from '../api/json.js';
import { isObject } from '../api/schema/codec.js';
import type { Operation } from '../dsl/action.js';

export type Json = Record<string, unknown>;
export type Path = readonly string[];

/** As on the wire: members that are undefined disappear, and nothing is shared. */
export function copy<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item: unknown) => copy(item ?? null)) as T;
  const result: Json = {};
  for (const key in value) {
    if (value[key] !== undefined && key !== '__proto__') result[key] = copy(value[key]);
  }
  return result as T;
}

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce(
    (node, key) => (typeof node === 'object' && node !== null ? (node as Json)[key] : undefined),
    root,
  );

/** RFC 7386. The result shares with `target` whatever did not change, and is `target` if nothing did. */
export function merge(target: Json, patch: Json): Json {
  let result = target;
  for (const key in patch) {
    const [present, value] = [target[key], patch[key]];
    if (value === undefined) continue;
    const next = isObject(value) ? merge(isObject(present) ? present : {}, value) : (value ?? undefined);
    if (isObject(value) ? next === present : sameJson(next, present)) continue;
    if (result === target) result = { ...target };
    if (next === undefined) Reflect.deleteProperty(result, key);
    else result[key] = isObject(value) ? next : copy(next);
  }
  return result;
}

const unescaped = (key: string) =>
  key.includes('~') ? key.replaceAll('~1', '/').replaceAll('~0', '~') : key;

/**
 * RFC 6902 as the API server reads it. Returns false if an operation fails. Only `root` itself is changed in
 * place: what lies below it is copied first.
 */
export function patch(root: Json, operations: readonly Operation[]): boolean {
  return operations.every(operation => {
    const path = operation.path.split('/').slice(1).map(unescaped);
    const key = path.pop() ?? '';
    const found = valueAt(root, path);
    if (typeof found !== 'object' || found === null) return false;
    const present = (found as Json)[key];
    if (operation.op === 'test') return sameJson(present ?? null, operation.value);
    if (operation.op !== 'add' && present === undefined) return false;

    const parent = writableAt(root, path);
    const added = operation.op === 'remove' ? [] : [copy(operation.value)];
    if (Array.isArray(parent)) {
      parent.splice(key === '-' ? parent.length : Number(key), operation.op === 'add' ? 0 : 1, ...added);
    } else if (operation.op === 'remove') Reflect.deleteProperty(parent, key);
    else parent[key] = added[0];
    return true;
  });
}

/** Puts a shallow copy in place of each node on a path that exists, and returns the last. */
export const writableAt = (root: Json, path: Path): Json =>
  path.reduce((parent, key) => {
    const node = parent[key];
    return (parent[key] = Array.isArray(node) ? [...(node as unknown[])] : { ...(node as Json) }) as Json;
  }, root);

/** The path of every value that is not itself an object. Lists count as single values. */
export function leaves(node: unknown, path: Path = [], found: Path[] = []): Path[] {
  if (!isObject(node)) found.push(path);
  else for (const key in node) if (node[key] !== undefined) leaves(node[key], [...path, key], found);
  return found;
}
