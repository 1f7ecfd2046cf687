import { timestamp } from '../../../api/time.js';
import {
  blueGreenOf,
  hasSwitched,
  isApproved,
  isPreviewUp,
  previewPauseMs,
  previewSize,
  skipsPreview,
  wasNeverPinned,
} from '../position/blue-green.js';
import { endOfPause, NO_PAUSE, pauseFor, pauseOf, wasPromoted } from '../position/pause.js';
import { isFastTracked } from '../position/rollback.js';
import { decide, firstOf, pods, rule, type Decision } from '../world/language.js';
import type { World } from '../world/world.js';
import { promote } from './commands.js';

/** The course of a blue-green update: preview, pause, grow to full size, switch, finish. */
export const blueGreenCourse = firstOf(
  rule('finish-blue-green', {
    when: w => (hasSwitched(w) || hasNothingToSwitch(w)) && w.current,
    because: () => 'the new revision has all the traffic that there is',
    then: (w, current) => [promote(w, current, 'Completed blue-green update')],
  }),
  rule('end-preview', {
    when: w =>
      w.status.controllerPause === true && (wasPromoted(w) || skipsPreview(w) || endOfPreview(w) <= w.now),
    because: w => (wasPromoted(w) ? 'someone promoted the preview' : 'the preview needs no more waiting'),
    then: w => [approve(w)],
  }),
  rule('hold-preview', {
    when: w => pauseOf(w, 'BlueGreenPause'),
    because: w =>
      endOfPreview(w) < Infinity
        ? `the preview is promoted at ${timestamp(endOfPreview(w))}`
        : 'the preview waits for someone to promote it',
    wakeAt: w => (endOfPreview(w) < Infinity ? endOfPreview(w) : undefined),
  }),
  rule('await-full-size', {
    when: isApproved,
    because: w => `${w.current?.available ?? 0} of ${pods(w.replicas)} of the new revision available`,
  }),
  rule('await-preview', {
    when: w => !isPreviewUp(w),
    because: w => `${w.current?.available ?? 0} of ${pods(previewSize(w))} of the new revision available`,
  }),
  rule('pause-preview', {
    when: w => previewPauseMs(w) > 0,
    because: () => 'the preview is up',
    then: w => [decide('pause', pauseFor(w, 'BlueGreenPause'))],
  }),
  rule('approve-preview', {
    when: () => true,
    because: () => 'the preview is up, and is promoted automatically',
    then: w => [approve(w)],
  }),
);

/** At 0 replicas a Service that was never pinned stays that way, so an analysis after the switch must wait for pods. */
const hasNothingToSwitch = (w: World): boolean =>
  w.replicas === 0 &&
  wasNeverPinned(w) &&
  isApproved(w) &&
  (isFastTracked(w) || !blueGreenOf(w).postPromotionAnalysis?.templates?.length);

const approve = (w: World): Decision =>
  decide('resume', { ...NO_PAUSE, blueGreen: { ...w.status.blueGreen, scaleUpPreviewCheckPoint: true } });

function endOfPreview(w: World): number {
  const pause = pauseOf(w, 'BlueGreenPause');
  return pause ? endOfPause(pause, previewPauseMs(w)) : Infinity;
}
