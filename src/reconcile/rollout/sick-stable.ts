import { parseTime } from '../../api/time.js';
import { rule } from './language.js';
import { progressDeadlineMs } from './settings.js';
import { findCondition, isClockRunning } from './status/notes.js';
import type { World } from './world.js';

/**
 * A step may need stable to take back pods or traffic, from a lower weight or an overtaken canary. Pods that
 * are starting look the same as pods that never will, so the step waits for half the progress deadline.
 * Then it goes on without them: the new revision may be the very fix that stable needs.
 */
function givesUpAt(w: World): number | undefined {
  const progressing = findCondition(w.status, 'Progressing');
  const isShort = w.stable !== undefined && w.stable.available < w.stable.size;
  if (!isShort || w.stage !== 'updating' || w.held || !progressing || !isClockRunning(progressing))
    return undefined;
  if (progressing.reason === 'ProgressDeadlineExceeded') return 0;
  return (parseTime(progressing.lastUpdateTime) ?? w.now) + progressDeadlineMs(w.spec) / 2;
}

export const hasGivenUpOnStable = (w: World): boolean => (givesUpAt(w) ?? Infinity) <= w.now;

export const awaitSickStable = rule('await-stable', {
  when: w => w.strategy.kind === 'canary' && (givesUpAt(w) ?? 0) > w.now && w.stable,
  because: (_, stable) => `the stable revision has ${stable.available} of its ${stable.size} pods available`,
  wakeAt: givesUpAt,
});
