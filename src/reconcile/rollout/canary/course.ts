import { timestamp } from '../../../api/time.js';
import { trafficGap } from '../../traffic/shift.js';
import { decide, firstOf, rule } from '../language.js';
import { NO_PAUSE, pauseOf, wasPromoted } from '../pause.js';
import { promote } from '../promotion.js';
import { isFastTracked } from '../rollback.js';
import { overdueMeasurement } from '../trials/overdue.js';
import { gates } from '../trials/rules.js';
import { currentStep, isRouted, stepIndex, stepsOf } from './goal.js';
import { podGap } from './pod-gap.js';
import { completeStep, enterStep, pauseEnd, pauseIsOfAnotherStep } from './steps.js';

/**
 * A canary takes its steps one at a time, and then becomes the stable revision. The first rule that fires is
 * what the update is doing now. These rules only move it from step to step: `basic.ts` and `routed.ts` give
 * each step its pods and its traffic.
 */
export const canaryCourse = firstOf(
  // A trial is an analysis or an experiment. One that is due is a gate: it holds the update until it has passed.
  gates,

  // A full promotion or a fast rollback skips every step. A person skips one by moving the step index.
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
    then: w => [decide(enterStep(w, stepIndex(w)))],
  }),

  // An analysis or experiment step is done as soon as the gates above let it through.
  rule('pass-gate', {
    when: w => currentStep(w)?.analysis ?? currentStep(w)?.experiment,
    because: w => `the trial of step ${stepIndex(w) + 1} has passed`,
    then: w => [completeStep(w)],
  }),

  // Any other step is done once it has its pods, and then its traffic.
  rule('await-pods', { when: podGap, because: (_, gap) => gap }),
  rule('await-traffic', { when: trafficGap, because: (_, gap) => gap }),
  rule('complete-step', {
    when: currentStep,
    because: w => `step ${stepIndex(w) + 1} has its pods and its traffic`,
    then: w => [completeStep(w)],
  }),

  // After the last step the goal is all the pods and all the traffic, which the two `await` rules wait for.
  // A background analysis that has fallen behind might have stopped the update, so that is waited for too.
  rule('await-overdue-measurement', { when: overdueMeasurement, because: (_, cause) => cause }),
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
