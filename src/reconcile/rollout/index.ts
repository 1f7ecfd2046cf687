import { Hpas } from '../../api/kinds/hpa.js';
import { ReplicaSets } from '../../api/kinds/replica-set.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { Services } from '../../api/kinds/service.js';
import { claimantOf, ClaimedStatefulSets } from '../../api/kinds/stateful-set.js';
import { drainedBy, DrainedDeployments } from '../../api/kinds/workload.js';
import { MANAGED_BY } from '../../api/names.js';
import { releasedPins } from '../../api/pins.js';
import { ANALYSIS_RUNS, EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { findCondition } from '../../api/rollout-facts.js';
import { ownerKeys } from '../../dsl/instance.js';
import type { Reconciler } from '../../dsl/reconciler.js';
import { changersOf } from '../../routers/common/changes.js';
import { hasFailed } from '../analysis/failed.js';
import { deletedEvent } from './deletion.js';
import { reconcile } from './reconcile.js';
import { ruleNames } from './rules.js';
import { observe, type Observed } from './world/observe.js';

const commandsIn = ({ status }: Rollout) =>
  [
    status?.abort && !status.abortedAt,
    status?.promoteFull,
    status?.controllerPause && !status.pauseConditions?.length,
  ].map(Boolean);

/** Its peers' aborts are as urgent as its own. */
const isAbortedMember = ({ status = {} }: Partial<Rollout>): boolean =>
  status.abortedAt !== undefined && findCondition(status, 'Group') !== undefined;

export const rolloutReconciler: Reconciler<Rollout, Observed> = {
  kind: Rollouts,
  watches: [ReplicaSets, Services, Hpas, DrainedDeployments, ClaimedStatefulSets],
  // Finds what a Rollout left behind when it was deleted or moved while no controller ran.
  wakes: (resource, object) => {
    if (resource === ANALYSIS_RUNS || resource === EXPERIMENTS) return ownerKeys(ROLLOUTS, object);
    const { namespace, annotations } = object.metadata;
    const name =
      annotations[MANAGED_BY] ?? releasedPins(object)?.rollout ?? drainedBy(object) ?? claimantOf(object);
    return [...(name ? [{ namespace, name }] : []), ...changersOf(object)];
  },
  isUrgent: (before, after) => commandsIn(after).some((given, index) => given && !commandsIn(before)[index]),
  hasFailed: (resource, object) =>
    hasFailed(resource, object) || (resource === ROLLOUTS && isAbortedMember(object)),
  deleted: deletedEvent,
  ruleNames,
  observe,
  reconcile,
};
