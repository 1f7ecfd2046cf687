import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../api/schema/codec.js';
import type { Operation } from '../dsl/action.js';

export type Json = Record<string, unknown>;
export type Path = readonly string[];

/** Through JSON, as on the wire, so that undefined members disappear. */
export const copy = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce(
    (node, key) => (typeof node === 'object' && node !== null ? (node as Json)[key] : undefined),
    root,
  );

/** RFC 7386, in place. */
export function merge(target: Json, patch: Json): Json {
  for (const [key, value] of Object.entries(patch)) {
    const present = target[key];
    if (value === null) Reflect.deleteProperty(target, key);
    else target[key] = isObject(value) ? merge(isObject(present) ? present : {}, value) : value;
  }
  return target;
}

/** RFC 6902 as the API server reads it, in place. Returns false if an operation fails. */
export function patch(root: Json, operations: readonly Operation[]): boolean {
  return operations.every(operation => {
    const path = operation.path
      .split('/')
      .slice(1)
      .map(key => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const [parent, key = ''] = [valueAt(root, path.slice(0, -1)), path.at(-1)];
    if (typeof parent !== 'object' || parent === null) return false;
    const present = (parent as Json)[key];
    if (operation.op === 'test') return isDeepStrictEqual(present ?? null, operation.value);
    if (operation.op !== 'add' && present === undefined) return false;
    if (Array.isArray(parent)) {
      const added = operation.op === 'remove' ? [] : [operation.value];
      parent.splice(key === '-' ? parent.length : Number(key), operation.op === 'add' ? 0 : 1, ...added);
    } else if (operation.op === 'remove') Reflect.deleteProperty(parent, key);
    else (parent as Json)[key] = operation.value;
    return true;
  });
}

/** The path of every value that is not itself an object. Lists count as single values. */
export const leaves = (node: unknown, path: Path = []): Path[] =>
  isObject(node) ? Object.entries(node).flatMap(([key, value]) => leaves(value, [...path, key])) : [path];
