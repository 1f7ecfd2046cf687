import type { Revision } from '../../../api/kinds/revision.js';
import { SCALE_DOWN_DEADLINE } from '../../../api/names.js';
import { parseTime } from '../../../api/time.js';
import { wasStable } from '../../analysis/evidence.js';
import { isWithinWindow } from '../world/window.js';
import type { World } from '../world/world.js';

/** A return to the stable revision, or to one from before it. */
export const isRollback = ({ stable }: World, set: Revision): boolean =>
  stable !== undefined && set.firstRevision <= stable.firstRevision;

/** Blue-green keeps the last revision running for a while, so that going back to it is instant. */
export const isStillOnStandby = (w: World, set: Revision): boolean =>
  w.spec.strategy?.blueGreen !== undefined &&
  isRollback(w, set) &&
  wasStable(set) &&
  (parseTime(set.metadata.annotations[SCALE_DOWN_DEADLINE]) ?? 0) > w.now;

/** The update goes straight to the end: no steps, pauses or analysis. Pods still come before traffic. */
export const isFastTracked = (w: World): boolean =>
  w.stage === 'updating' &&
  (w.status.promoteFull === true || (w.current !== undefined && isWithinWindow(w, w.current)));
