import type { CanaryStep } from '../../../api/schema/rollout.js';
import { timestamp } from '../../../api/time.js';
import { normal } from '../../../dsl/action.js';
import { trafficGap } from '../../traffic/shift.js';
import { decide, firstOf, pods, rule, type Decision } from '../language.js';
import { endOfPause, NO_PAUSE, pauseFor, pauseOf, wasPromoted } from '../pause.js';
import { promote } from '../promotion.js';
import { isFastTracked } from '../rollback.js';
import { enoughOf, pauseLength } from '../settings.js';
import { hasGivenUpOnStable } from '../sick-stable.js';
import { pausedAtStep } from '../status/notes.js';
import { sizedFor, total, type World } from '../world.js';
import { canaryOf, currentStep, goalOf, isRouted, stepIndex, stepsOf } from './goal.js';
import { canaryMustShrink } from './routed.js';

/** The course of a canary. Read it top to bottom: the first rule that fires is what the update is doing. */
export const canaryCourse = firstOf(
  rule('skip-steps', {
    when: w => isFastTracked(w) && currentStep(w),
    because: w =>
      w.status.promoteFull ? 'someone asked for a full promotion' : 'this is a rollback within the window',
    then: w => [decide({ ...NO_PAUSE, currentStepIndex: stepsOf(w).length }, { first: true })],
  }),
  rule('follow-skip', {
    when: pauseIsOfAnotherStep,
    because: () => 'someone skipped the step that was paused',
    then: w => [decide(enterStep(w, stepIndex(w)), { first: true })],
  }),
  rule('end-pause', {
    when: w => currentStep(w)?.pause !== undefined && (wasPromoted(w) || pauseEnd(w) <= w.now),
    because: w => (wasPromoted(w) ? 'someone promoted the Rollout' : 'the pause is over'),
    then: w => [completeStep(w)],
  }),
  rule('hold-pause', {
    when: w => pauseOf(w, 'CanaryPauseStep'),
    because: w =>
      pauseEnd(w) === Infinity
        ? 'the pause lasts until someone promotes the Rollout'
        : `the pause lasts until ${timestamp(pauseEnd(w))}`,
    wakeAt: w => (pauseEnd(w) === Infinity ? undefined : pauseEnd(w)),
  }),
  rule('begin-pause', {
    when: w => currentStep(w)?.pause,
    because: w => `step ${stepIndex(w) + 1} is a pause`,
    then: w => [decide(enterStep(w, stepIndex(w)))],
  }),
  rule('pass-gate', {
    when: w => currentStep(w)?.analysis ?? currentStep(w)?.experiment,
    because: w => `the trial of step ${stepIndex(w) + 1} has passed`,
    then: w => [completeStep(w)],
  }),
  rule('await-pods', { when: podGap, because: (_, gap) => gap }),
  rule('await-traffic', { when: trafficGap, because: (_, gap) => gap }),
  rule('complete-step', {
    when: currentStep,
    because: w => `step ${stepIndex(w) + 1} has its pods and its traffic`,
    then: w => [completeStep(w)],
  }),
  rule('finish-canary', {
    when: w => w.current,
    because: () => 'the new revision has all the pods and all the traffic',
    then: (w, current) => [
      {
        ...promote(w, current, `Completed all ${stepsOf(w).length} canary steps`),
        // Without a router, the update is complete only once the old pods have been told to go.
        first: isRouted(w) || w.stable?.size === 0,
      },
    ],
  }),
);

/** A skip moves the index and leaves `controllerPause`, which must not pass for a promote of the next pause. */
function pauseIsOfAnotherStep(w: World): boolean {
  if (!w.status.controllerPause && !w.status.pauseConditions?.length) return false;
  return !currentStep(w)?.pause || (pausedAtStep(w.status) ?? stepIndex(w)) !== stepIndex(w);
}

function pauseEnd(w: World): number {
  const [pause, step] = [pauseOf(w, 'CanaryPauseStep'), currentStep(w)?.pause];
  return pause && step ? endOfPause(pause, pauseLength(step) ?? Infinity) : Infinity;
}

const enterStep = (w: World, index: number) => ({
  currentStepIndex: stepsOf(w).length > 0 ? index : undefined,
  ...(stepsOf(w)[index]?.pause ? pauseFor(w, 'CanaryPauseStep') : NO_PAUSE),
});

function completeStep(w: World): Decision {
  const next = stepIndex(w) + 1;
  const message = `Rollout step ${next}/${stepsOf(w).length} completed (${describeStep(currentStep(w) ?? {})})`;
  // A background analysis that starts at the next step must be running before that step can pause.
  const status =
    canaryOf(w).analysis?.startingStep === next
      ? { ...NO_PAUSE, currentStepIndex: next }
      : enterStep(w, next);
  return decide(status, { events: [normal('RolloutStepCompleted', message)], first: true });
}

/**
 * What the pods still lack for this step, if anything. They may fit the Rollout's size or the one that
 * they were last sized for, so that an autoscaler which never rests cannot keep a step from ending.
 */
function podGap(w: World): string | undefined {
  const gap = podGapAt(w, w.replicas);
  const earlier = w.current && sizedFor(w.current);
  return gap && earlier && w.replicas > 0 && !podGapAt(w, earlier) ? undefined : gap;
}

function podGapAt(w: World, replicas: number): string | undefined {
  const { current, stable } = w;
  if (!current || !stable) return 'a ReplicaSet is missing';
  const goal = goalOf(w, replicas);
  const wanted = enoughOf(w.strategy, goal.canary);
  if (current.available < wanted)
    return `${current.available} of ${pods(wanted)} of the new revision available`;
  if (!current.caughtUp || !stable.caughtUp) return 'the ReplicaSets are being resized';
  // After the last step, the promotion itself retires whatever is left.
  if (!currentStep(w)) return undefined;
  if (isRouted(w)) return canaryMustShrink(w) ? 'the canary has more pods than the step wants' : undefined;

  // What is left to do waits for stable's pods.
  if (hasGivenUpOnStable(w)) return undefined;
  const extra =
    Math.max(0, current.pods - goal.canary) + Math.max(0, stable.pods - goal.stable) + total(w.old, 'pods');
  if (extra > 0) return `${pods(extra)} still to be removed`;
  return stable.size < goal.stable
    ? `the stable revision has ${stable.size} of ${pods(goal.stable)}`
    : undefined;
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
