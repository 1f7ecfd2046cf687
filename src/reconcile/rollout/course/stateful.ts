/** The two ends of an update that only a StatefulSet has. */
import { stepsOf } from '../position/goal.js';
import { rule } from '../stateful/language.js';
import { statefulReads, unfilledPlace } from '../stateful/pods.js';
import { isPastSteps } from '../world/bypass.js';
import { afterReading } from '../world/language.js';
import { isWithheld } from '../world/world.js';
import { abort, promote } from './commands.js';

/** Once Kubernetes has taken the revision for the StatefulSet's own there is no way back, so nothing holds this, not even a newer spec. */
export const finishStatefulSet = rule('finish-stateful-set', {
  when: w =>
    w.stage === 'updating' &&
    w.stateful.set.fallback === w.current?.hash &&
    isPastSteps(w) &&
    !isWithheld(w) &&
    w.current,
  because: () => 'every pod of the StatefulSet runs the new revision',
  then: (w, current) => [promote(w, current, `Completed all ${stepsOf(w).length} canary steps`)],
});

/** A quota or a policy refuses the new pod. Only an abort gives its place a pod again, and lets a fix of the template in. */
export const abortOnUnmadePod = rule('abort-on-unmade-pod', {
  when: w => w.stage === 'updating' && unfilledPlace(w),
  because: (_, { name }) => `Kubernetes has not made Pod ${name} from the new revision`,
  then: (w, { name }) =>
    afterReading(w, statefulReads(w), [
      abort(
        w,
        `Kubernetes has not made Pod ${name} from it, and the events of StatefulSet ${w.stateful.set.metadata.name} say why`,
      ),
    ]),
});
