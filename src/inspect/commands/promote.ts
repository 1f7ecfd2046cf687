import * as E from 'fp-ts/lib/Either.js';
import { isDeepStrictEqual } from 'node:util';
import type { Rollout } from '../../api/kinds/rollout.js';
import { targetOf } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import { isInconclusive, isSettled } from '../../api/rollout-facts.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import type { Operation } from '../../dsl/action.js';
import { remove, set, test } from '../../dsl/writes.js';
import type { Patch } from './patch.js';

/** `pause` ends a pause and nothing else, so that a second promote cannot skip the gate that follows it. */
export type PromoteMode = 'pause' | 'step' | 'steps' | 'full';

const POSITION = [
  'currentPodHash',
  'currentStepHash',
  'currentStepIndex',
  'pauseConditions',
  'controllerPause',
] as const;

/** Tests that the update is where it was seen. A full promotion holds from any step of the same revision. */
function guardsOf({ metadata, status = {} }: Rollout, mode: PromoteMode): Operation[] {
  const fields: readonly (keyof RolloutStatus)[] =
    mode === 'full' ? ['currentPodHash', 'abort'] : [...POSITION, 'abort'];
  return [
    test('/metadata/uid', metadata.uid),
    ...fields.map(field => test(`/status/${field}`, status[field])),
  ];
}

/** The edits to status that promote a Rollout as it was seen. */
function statusEdits({ spec, status = {} }: Rollout, mode: PromoteMode): Operation[] {
  const steps = spec.strategy?.canary?.steps?.length ?? 0;
  if (isSettled(status) && !status.pauseConditions?.length) return [];
  if (mode === 'full') return [set('/status/promoteFull', true)];
  if (status.abort) return [];

  const index = status.currentStepIndex ?? 0;
  const goTo = (step: number) => (index < steps ? [set('/status/currentStepIndex', step)] : []);
  const isPaused = Boolean(status.pauseConditions?.length);
  const endPause = isPaused ? [remove('/status/pauseConditions')] : [];
  if (mode === 'pause') return endPause;
  // Left in place, the pause for an inconclusive result would hold the next gate too. Ended alone, it runs this one again.
  const overrule =
    isInconclusive(status) && index < steps ? [...endPause, set('/status/controllerPause', false)] : [];
  return [...overrule, ...goTo(mode === 'step' ? index + 1 : steps)];
}

/** The patches to send, in order. There are none if it has nothing to promote. */
export function promote(rollout: Rollout, mode: PromoteMode): E.Either<string, Patch[]> {
  const { metadata, spec } = rollout;
  if (!spec.strategy?.canary?.steps?.length && (mode === 'step' || mode === 'steps'))
    return E.left('this Rollout has no steps to skip');
  const target = targetOf(ROLLOUTS, rollout);
  const edits = statusEdits(rollout, mode);
  const patches: Patch[] = [];
  if (edits.length > 0)
    patches.push({
      target,
      subresource: 'status',
      type: 'json',
      body: [...guardsOf(rollout, mode), ...edits],
    });
  if (spec.paused)
    patches.push({
      target,
      type: 'json',
      body: [test('/metadata/uid', metadata.uid), set('/spec/paused', false)],
    });
  return E.right(patches);
}

/** Whether that is why the server refused the patch of status. It does not say which test failed, or that one did. */
export const hasMovedOn = (seen: Rollout, latest: Rollout, mode: PromoteMode): boolean =>
  !isDeepStrictEqual(guardsOf(seen, mode), guardsOf(latest, mode));

export function whyNotPaused({ status = {} }: Rollout): 'aborted' | 'settled' | 'promoted' | 'moving' {
  if (status.abort) return 'aborted';
  if (isSettled(status)) return 'settled';
  return status.controllerPause ? 'promoted' : 'moving';
}

/** Ending the pause for an inconclusive result does not pass its gate. */
export const measuresAgain = ({ status = {} }: Rollout, mode: PromoteMode): boolean =>
  mode === 'pause' && isInconclusive(status);
