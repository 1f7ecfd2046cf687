import { targetOf, type KubeObject, type Labels, type Resource } from '../api/object.js';
import type { Operation, Write } from './action.js';

/** A JSON Pointer: `pointer('metadata', 'labels', 'a/b')` is `/metadata/labels/a~1b`. */
export const pointer = (...keys: readonly (string | number)[]): string =>
  keys.map(key => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** Fails the patch unless the field still has this value; undefined stands for a missing field. */
export const test = (path: string, value: unknown): Operation => ({ op: 'test', path, value: value ?? null });
export const set = (path: string, value: unknown): Operation => ({ op: 'add', path, value });
export const remove = (path: string): Operation => ({ op: 'remove', path });

/** A patch that only this very object accepts, not a later one of the same name. */
export const guardedPatch = (
  resource: Resource,
  object: KubeObject,
  manager: string,
  operations: readonly Operation[],
): Write & { verb: 'patch' } => ({
  verb: 'patch',
  target: targetOf(resource, object),
  manager,
  operations: [test('/metadata/uid', object.metadata.uid), ...operations],
});

/** An apply with the uid, without which it would bring a deleted object back. */
export function applyTo(
  resource: Resource,
  object: KubeObject,
  manager: string,
  fields: { readonly metadata?: object; readonly spec?: object },
): Write {
  const { name, namespace, uid } = object.metadata;
  const metadata = { name, namespace, uid, ...fields.metadata };
  const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...fields, metadata };
  return { verb: 'apply', target: targetOf(resource, object), manager, body };
}

/**
 * Sets keys of a string map, and removes those given as undefined. Other keys are left alone.
 * `exists` says whether the object has the map at all.
 */
export function editMap(
  path: string,
  current: Labels,
  wanted: Readonly<Record<string, string | undefined>>,
  exists = Object.keys(current).length > 0,
): Operation[] {
  const edits = Object.entries(wanted)
    .filter(([key, value]) => current[key] !== value)
    .map(([key, value]) =>
      value === undefined ? remove(path + pointer(key)) : set(path + pointer(key), value),
    );
  return exists || edits.length === 0 ? edits : [test(path, undefined), set(path, {}), ...edits];
}

export const editAnnotations = (
  { metadata }: KubeObject,
  wanted: Readonly<Record<string, string | undefined>>,
): Operation[] => editMap('/metadata/annotations', metadata.annotations, wanted, metadata.hasAnnotations);

/**
 * Ends a manager's claim to the fields that it patched, so that the user's next apply needs no force.
 * It takes a patch of its own: the server records the claim after it has applied the first one.
 */
export function giveUpFields(
  resource: Resource,
  object: KubeObject,
  manager: string,
  first: readonly Operation[] = [],
): Write[] {
  const { managers } = object.metadata;
  const index = managers.indexOf(manager);
  if (index < 0) return [];
  const entry = pointer('metadata', 'managedFields', index);
  // The server reads an empty list as "no change", and a single empty entry as "clear".
  const drop = managers.length === 1 ? set('/metadata/managedFields', [{}]) : remove(entry);
  return [guardedPatch(resource, object, manager, [...first, test(`${entry}/manager`, manager), drop])];
}
