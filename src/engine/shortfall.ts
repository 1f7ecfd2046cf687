/** Compares a write that the server accepted with the object that it stored. */
import { isObject } from '../api/schema/codec.js';
import type { Operation, Write } from '../dsl/action.js';

interface Difference {
  readonly path: readonly string[];
  readonly wanted: unknown;
  readonly stored: unknown;
}

/** In words, the first field that is not as written. It quotes only numbers and flags, as text may be a credential. */
export function shortfallOf(write: Write, stored: unknown): string | undefined {
  const found = differenceOf(write, stored);
  if (!found) return undefined;
  const field = found.path.join('.');
  const isPlain = [found.stored, found.wanted].every(value => ['number', 'boolean'].includes(typeof value));
  return isPlain
    ? `${field} is ${String(found.stored)} and not ${String(found.wanted)}`
    : `${field} is not as written`;
}

function differenceOf(write: Write, stored: unknown): Difference | undefined {
  if (write.verb === 'apply') return compare([], write.body, stored, false);
  if (write.verb !== 'patch') return undefined;
  const edits = write.operations.filter(({ op }) => op !== 'test');
  const isFilledLater = ({ path }: Operation) => edits.some(other => other.path.startsWith(`${path}/`));
  return firstOf(edits, edit => {
    if (isFilledLater(edit)) return undefined;
    const path = keysOf(edit.path);
    return compare(path, 'value' in edit ? edit.value : undefined, path.reduce(memberOf, stored), true);
  });
}

/** A patch sets a value whole. An apply leaves alone the keys that it omits. */
function compare(path: string[], wanted: unknown, stored: unknown, isWhole: boolean): Difference | undefined {
  if (!isObject(wanted) && !Array.isArray(wanted))
    return (wanted ?? undefined) === (stored ?? undefined) ? undefined : { path, wanted, stored };
  const keys = isWhole
    ? [...new Set([...Object.keys(wanted), ...Object.keys(stored ?? {})])]
    : Object.keys(wanted).filter(key => memberOf(wanted, key) !== undefined);
  return firstOf(keys, key => compare([...path, key], memberOf(wanted, key), memberOf(stored, key), isWhole));
}

const keysOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map(key => key.replaceAll('~1', '/').replaceAll('~0', '~'));

const memberOf = (node: unknown, key: string): unknown =>
  typeof node === 'object' && node !== null ? Reflect.get(node, key) : undefined;

function firstOf<T, Found>(items: readonly T[], find: (item: T) => Found | undefined): Found | undefined {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}
