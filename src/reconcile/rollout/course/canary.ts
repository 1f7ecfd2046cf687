import { timestamp } from '../../../api/time.js';
import { normal } from '../../../dsl/action.js';
import { podGap } from '../pods/gap.js';
import { overdueMeasurement } from '../position/gates.js';
import { canaryOf, currentStep, isRouted, stepIndex, stepsOf } from '../position/goal.js';
import { endOfPause, NO_PAUSE, pauseFor, pauseOf, wasPromoted } from '../position/pause.js';
import { closedPluginGate } from '../position/plugins.js';
import { isFastTracked } from '../position/rollback.js';
import { trafficGap } from '../traffic/shift.js';
import { decide, firstOf, onlyIf, rule, type Decision } from '../world/language.js';
import { describeStep, endOfStep } from '../world/steps.js';
import { pauseLength } from '../world/strategy.js';
import { type World } from '../world/world.js';
import { promote } from './commands.js';
import { pluginGate } from './plugins.js';

const pausesAndGates = firstOf(
  // A pause step lasts until its time is up, or until someone promotes the Rollout. Its end is tested first,
  // as a promoted pause looks much like one that has not begun.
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
    then: w => [decide('pause', { currentStepIndex: stepIndex(w), ...pauseFor(w, 'CanaryPauseStep') })],
  }),

  // A step with a gate is done as soon as its plugin and `gates`, which come first, let it through.
  rule('pass-gate', {
    when: w => endOfStep(currentStep(w)) === 'gate',
    because: w => `the gate of step ${stepIndex(w) + 1} has passed`,
    then: w => [completeStep(w)],
  }),
);

const podsAndTraffic = firstOf(
  rule('await-pods', { when: podGap, because: (_, gap) => gap }),
  rule('await-traffic', { when: trafficGap, because: (_, gap) => gap }),
);

/**
 * A canary takes its steps one at a time, and then becomes the stable revision. The first rule that fires is
 * what the update is doing now. These rules only move it from step to step: `pods/` and `traffic/` give
 * each step its pods and its traffic.
 */
export const canaryCourse = firstOf(
  // A full promotion or a fast rollback skips every step. A person skips one by moving the step index.
  rule('skip-steps', {
    when: w => isFastTracked(w) && currentStep(w),
    because: w =>
      w.status.promoteFull ? 'someone asked for a full promotion' : 'this is a rollback within the window',
    then: w => [decide('step', { ...NO_PAUSE, currentStepIndex: stepsOf(w).length })],
  }),
  rule('follow-skip', {
    when: pauseIsOfAnotherStep,
    because: () => 'someone skipped the step that was paused',
    then: w => [decide('step', enterStep(w, stepIndex(w)))],
  }),

  // A plugin comes before any pause in its step. It is first called once the step has its pods and its traffic.
  onlyIf(w => !closedPluginGate(w), pausesAndGates),
  onlyIf(w => !closedPluginGate(w)?.run?.phase, podsAndTraffic),
  pluginGate,

  // Most other steps are done once they have their pods, and then their traffic.
  rule('complete-step', {
    when: w => endOfStep(currentStep(w)) === 'pods',
    because: w => `step ${stepIndex(w) + 1} has its pods${w.stateful ? '' : ' and its traffic'}`,
    then: w => [completeStep(w)],
  }),

  // After the last step the goal is all the pods and all the traffic, which the two `await` rules wait for.
  // A background analysis that has fallen behind might have stopped the update, so that is waited for too.
  rule('await-overdue-measurement', { when: overdueMeasurement, because: (_, cause) => cause }),
  rule('finish-canary', {
    when: w => !currentStep(w) && w.current,
    because: () => 'the new revision has all the pods and all the traffic',
    then: (w, current) => {
      // Without a router, the update is complete only once the old pods have been told to go.
      const first = isRouted(w) || w.stable?.size === 0;
      return [promote(w, current, `Completed all ${stepsOf(w).length} canary steps`, first)];
    },
  }),
);

/** A skip moves the index and leaves `controllerPause`, which must not pass for a promote of the next pause. */
function pauseIsOfAnotherStep(w: World): boolean {
  if (!w.status.controllerPause && !w.status.pauseConditions?.length) return false;
  return !currentStep(w)?.pause || (w.stored.pause?.stepIndex ?? stepIndex(w)) !== stepIndex(w);
}

function pauseEnd(w: World): number {
  const [pause, step] = [pauseOf(w, 'CanaryPauseStep'), currentStep(w)?.pause];
  return pause && step ? endOfPause(pause, pauseLength(step) ?? Infinity) : Infinity;
}

function enterStep(w: World, index: number) {
  const { pause, plugin } = stepsOf(w)[index] ?? {};
  return {
    currentStepIndex: stepsOf(w).length > 0 ? index : undefined,
    ...(pause && !plugin ? pauseFor(w, 'CanaryPauseStep') : NO_PAUSE),
  };
}

function completeStep(w: World): Decision {
  const next = stepIndex(w) + 1;
  const message = `Rollout step ${next}/${stepsOf(w).length} completed (${describeStep(currentStep(w) ?? {})})`;
  // A background analysis that starts at the next step must be running before that step can pause.
  const status =
    canaryOf(w).analysis?.startingStep === next
      ? { ...NO_PAUSE, currentStepIndex: next }
      : enterStep(w, next);
  return decide('step', status, { events: [normal('RolloutStepCompleted', message)] });
}
