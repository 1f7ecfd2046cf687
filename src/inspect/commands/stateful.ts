/** What the commands need to know of a Rollout whose pods a StatefulSet runs. */
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { findCondition } from '../../api/rollout-facts.js';

/** What status says, if Kubernetes has made a revision current that had not taken its steps. */
export const storedBypass = ({ status = {} }: Rollout): string | undefined =>
  findCondition(status, 'StepsBypassed')?.message;

/** No step is left between the update and the StatefulSet's last pod. */
export const isPastLastStep = ({ spec, status = {} }: Rollout): boolean =>
  namesStatefulSet(spec) &&
  (status.promoteFull === true ||
    (status.currentStepIndex ?? 0) >= (spec.strategy?.canary?.steps?.length ?? 0));
