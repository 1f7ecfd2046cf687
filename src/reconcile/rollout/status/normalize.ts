import { omitEmpty } from '../../../api/json.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';

const ZERO_IS_A_VALUE = ['currentStepIndex', 'collisionCount', 'weight', 'totalManualPauseDurationSeconds'];

const isZero = (value: unknown, key: string): boolean =>
  value === false || (value === 0 && !ZERO_IS_A_VALUE.includes(key));

/** As Go writes it: without false, empty or zero fields. Then two statuses that mean the same are equal. */
export function normalize(status: RolloutStatus): RolloutStatus {
  const normal = omitEmpty(status, isZero);
  return normal.canary && normal.blueGreen ? normal : { canary: {}, blueGreen: {}, ...normal };
}
