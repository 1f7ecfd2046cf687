import type { RolloutStatus } from '../../../api/schema/rollout-status.js';

const ZERO_IS_A_VALUE = ['currentStepIndex', 'collisionCount', 'weight', 'totalManualPauseDurationSeconds'];

/** As Go writes it: without false, empty or zero fields. Then two statuses that mean the same are equal. */
export function normalize(status: RolloutStatus): RolloutStatus {
  const normal = withoutEmpty(status) as RolloutStatus;
  return normal.canary && normal.blueGreen ? normal : { canary: {}, blueGreen: {}, ...normal };
}

function withoutEmpty(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutEmpty);
  const kept: Record<string, unknown> = {};
  for (const key in value) {
    const member = (value as Record<string, unknown>)[key];
    if (!isEmpty(key, member)) kept[key] = withoutEmpty(member);
  }
  return kept;
}

const isEmpty = (key: string, value: unknown): boolean =>
  value === undefined ||
  value === false ||
  (value === 0 && !ZERO_IS_A_VALUE.includes(key)) ||
  (Array.isArray(value) && value.length === 0);
