import type { Rollout } from '../../api/kinds/rollout.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import type { Operation } from '../../dsl/action.js';
import { remove, set, test } from '../../dsl/writes.js';

/** `pause` ends a pause and nothing else, so that a second promote cannot skip the gate that follows it. */
export type Reach = 'pause' | 'step' | 'steps' | 'full';

const POSITION = [
  'currentPodHash',
  'currentStepHash',
  'currentStepIndex',
  'pauseConditions',
  'controllerPause',
] as const;

/** Tests that the update is where it was seen. A full promotion holds from any step of the same revision. */
export function guardsOf({ metadata, status = {} }: Rollout, reach: Reach): Operation[] {
  const fields: readonly (keyof RolloutStatus)[] =
    reach === 'full' ? ['currentPodHash', 'abort'] : [...POSITION, 'abort'];
  return [
    test('/metadata/uid', metadata.uid),
    ...fields.map(field => test(`/status/${field}`, status[field])),
  ];
}

/** The edits to status that promote a Rollout as it was seen. */
export function promotionOf({ spec, status = {} }: Rollout, reach: Reach): Operation[] {
  const steps = spec.strategy?.canary?.steps?.length ?? 0;
  if (steps === 0 && (reach === 'step' || reach === 'steps'))
    throw new Error('this Rollout has no steps to skip');
  if (status.currentPodHash === status.stableRS && !status.pauseConditions?.length) return [];
  if (reach === 'full') return [set('/status/promoteFull', true)];
  if (status.abort) return [];

  const index = status.currentStepIndex ?? 0;
  const goTo = (step: number) => (index < steps ? [set('/status/currentStepIndex', step)] : []);
  const isPaused = Boolean(status.pauseConditions?.length);
  const endPause = isPaused ? [remove('/status/pauseConditions')] : [];
  if (reach === 'pause') return endPause;
  // Left in place, the pause for an inconclusive result would hold the next gate too. Ended alone, it runs this one again.
  const isInconclusive = status.pauseConditions?.some(({ reason }) => reason.startsWith('Inconclusive'));
  const overrule =
    isInconclusive && index < steps ? [...endPause, set('/status/controllerPause', false)] : [];
  return [...overrule, ...goTo(reach === 'step' ? index + 1 : steps)];
}
