/** What the simulated controllers read of a stored pod. */
import { parseTime } from '../api/time.js';
import { memoize } from '../dsl/memoize.js';
import type { Stored } from './api-server.js';
import { valueAt } from './json.js';

export const numberAt = (object: Stored, ...path: string[]): number => Number(valueAt(object, path) ?? 0);

/** Infinity while it is not ready. */
export const readySince = memoize((pod: Stored): number => {
  const condition = (field: string) =>
    valueAt(pod, ['status', 'conditions', '0', field]) as string | undefined;
  return (
    (condition('status') === 'True' ? parseTime(condition('lastTransitionTime')) : undefined) ?? Infinity
  );
});

/** When its grace period is over. Infinity until it is told to end. */
export const endsAt = (pod: Stored): number => parseTime(pod.metadata.deletionTimestamp) ?? Infinity;
