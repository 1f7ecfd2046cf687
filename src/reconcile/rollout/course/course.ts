import { HOLDS, type Hold } from '../world/holds.js';
import { firstOf, onlyIf, rule } from '../world/language.js';
import type { World } from '../world/world.js';
import { blueGreenCourse } from './blue-green.js';
import { canaryCourse } from './canary.js';
import { commands, firstDeploy } from './commands.js';
import { abortOnFailure, dropMisledRun, gates } from './gates.js';
import { abortWithGroup } from './group.js';
import { abortOnFailedHook } from './hooks.js';
import { abortOnFailedPlugin } from './plugins.js';
import { awaitTargetGroups } from './target-groups.js';

const isCanary = (w: World) => w.strategy.kind === 'canary';
const isMoving = (w: World) => w.stage === 'updating' && !w.held;

const holds = HOLDS.map(<H extends Hold>(hold: H) =>
  rule<H['name'], string>(hold.name, {
    when: w => w.holds.includes(hold) && hold.reason(w),
    because: (_, reason) => reason,
    wakeAt: hold.until,
  }),
);

/** Where the update goes next. Its decisions take effect once they are stored. */
export const course = firstOf(
  commands,
  abortOnFailure,
  abortOnFailedPlugin,
  abortOnFailedHook,
  abortWithGroup,
  dropMisledRun,
  // A settled Rollout has no update to hold, but an invalid spec keeps it from starting one.
  onlyIf(w => w.stage !== 'settled' || !w.isValid, firstOf(...holds)),
  onlyIf(w => !w.held, firstDeploy),
  onlyIf(isMoving, awaitTargetGroups),
  onlyIf(isMoving, gates),
  onlyIf(w => isMoving(w) && isCanary(w), canaryCourse),
  onlyIf(w => isMoving(w) && !isCanary(w), blueGreenCourse),
);
