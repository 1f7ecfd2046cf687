import { isObject } from './schema/codec.js';

/**
 * A copy without the members that are null. The API server keeps them in a Rollout's open pod spec, and
 * would read one such as `limits: {cpu: null}` in a ReplicaSet as zero. The hashes count them as not given.
 */
export function withoutNulls<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withoutNulls) as T;
  if (!isObject(value)) return value;
  const given = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(given.map(([key, member]) => [key, withoutNulls(member)])) as T;
}
