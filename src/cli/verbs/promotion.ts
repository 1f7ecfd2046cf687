import type { Rollout } from '../../api/kinds/rollout.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import type { Operation } from '../../dsl/action.js';
import { remove, set, test } from '../../dsl/writes.js';

/** `pause` only ends a pause; `next` also skips the step of a canary that is not paused. */
export type Reach = 'pause' | 'next' | 'step' | 'steps' | 'full';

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
  if (reach === 'step') return goTo(index + 1);
  if (reach === 'steps') return goTo(steps);

  if (status.pauseConditions?.length) {
    // Ending this pause alone would run the analysis again.
    const isInconclusive = status.canary?.currentStepAnalysisRunStatus?.status === 'Inconclusive';
    const overrule = isInconclusive ? [set('/status/controllerPause', false), ...goTo(index + 1)] : [];
    return [remove('/status/pauseConditions'), ...overrule];
  }
  // Ending a manual pause must not skip the step under it, and an earlier promote may still be on its way.
  return reach === 'pause' || spec.paused || status.controllerPause ? [] : goTo(index + 1);
}
