import { Duration, isDict, isList, isNil, keysOf } from './values.js';
import type { Budget } from '../limits.js';

/** What `if` takes for false, and `default` for missing. */
export function isEmpty(value: unknown, budget: Budget): boolean {
  if (isList(value)) return value.length === 0;
  if (isDict(value)) return keysOf(value, budget).length === 0;
  if (value instanceof Duration) return value.nanoseconds === 0n;
  return isNil(value) || value === false || value === '' || value === 0 || value === 0n;
}
