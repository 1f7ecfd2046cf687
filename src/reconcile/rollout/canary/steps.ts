import type { CanaryStep } from '../../../api/schema/rollout.js';
import { normal } from '../../../dsl/action.js';
import { decide, type Decision } from '../language.js';
import { endOfPause, NO_PAUSE, pauseFor, pauseOf } from '../pause.js';
import { pauseLength } from '../settings.js';
import { pausedAtStep } from '../status/notes.js';
import type { World } from '../world.js';
import { canaryOf, currentStep, stepIndex, stepsOf } from './goal.js';

/** Entering and leaving a step. */

/** A skip moves the index and leaves `controllerPause`, which must not pass for a promote of the next pause. */
export function pauseIsOfAnotherStep(w: World): boolean {
  if (!w.status.controllerPause && !w.status.pauseConditions?.length) return false;
  return !currentStep(w)?.pause || (pausedAtStep(w.status) ?? stepIndex(w)) !== stepIndex(w);
}

export function pauseEnd(w: World): number {
  const [pause, step] = [pauseOf(w, 'CanaryPauseStep'), currentStep(w)?.pause];
  return pause && step ? endOfPause(pause, pauseLength(step) ?? Infinity) : Infinity;
}

export const enterStep = (w: World, index: number) => ({
  currentStepIndex: stepsOf(w).length > 0 ? index : undefined,
  ...(stepsOf(w)[index]?.pause ? pauseFor(w, 'CanaryPauseStep') : NO_PAUSE),
});

export function completeStep(w: World): Decision {
  const next = stepIndex(w) + 1;
  const message = `Rollout step ${next}/${stepsOf(w).length} completed (${describeStep(currentStep(w) ?? {})})`;
  // A background analysis that starts at the next step must be running before that step can pause.
  const status =
    canaryOf(w).analysis?.startingStep === next
      ? { ...NO_PAUSE, currentStepIndex: next }
      : enterStep(w, next);
  return decide(status, { events: [normal('RolloutStepCompleted', message)], first: true });
}

export function describeStep(step: CanaryStep): string {
  const { setWeight, pause, setCanaryScale, setHeaderRoute, setMirrorRoute } = step;
  if (setWeight !== undefined) return `setWeight: ${setWeight}`;
  if (pause) return pause.duration === undefined ? 'pause' : `pause: ${pause.duration}`;
  if (setCanaryScale) {
    const [key = '', value = ''] = Object.entries(setCanaryScale)[0] ?? [];
    return `setCanaryScale{${key}: ${String(value)}}`;
  }
  if (setHeaderRoute) return `setHeaderRoute: ${setHeaderRoute.name ?? ''}`;
  if (setMirrorRoute) return `setMirrorRoute: ${setMirrorRoute.name}`;
  return Object.keys(step).join(', ');
}
