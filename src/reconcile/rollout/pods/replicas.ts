import { Hpas } from '../../../api/kinds/hpa.js';
import { namesStatefulSet } from '../../../api/kinds/stateful-set.js';
import { replacesDeployment, standingDrain, workloadKind } from '../../../api/kinds/workload.js';
import { REPLICAS_MANAGER } from '../../../api/names.js';
import { targetOf } from '../../../api/object.js';
import { DEPLOYMENTS, HPAS, ROLLOUTS } from '../../../api/resources.js';
import type { Read } from '../../../dsl/action.js';
import { giveUpFields, guardedPatch, set, test } from '../../../dsl/writes.js';
import { blindSpotOf } from '../world/blind-spots.js';
import { afterReading, firstOf, readRollout, rule, send } from '../world/language.js';
import { total, type World } from '../world/world.js';

/** Without `spec.replicas`, reading `/scale` fails and no HPA can work. */
export const missingReplicas = firstOf(
  rule('fill-in-replicas', {
    when: w =>
      w.spec.replicas === undefined &&
      w.spec.strategy !== undefined &&
      ownsItsSize(w) &&
      isSizeKnown(w) &&
      !followsDeployment(w),
    because: w => `spec.replicas is missing, and becomes ${w.replicas}`,
    then: w => {
      const write = guardedPatch(ROLLOUTS, w.rollout, REPLICAS_MANAGER, [
        test('/spec/replicas', undefined),
        set('/spec/replicas', w.replicas),
      ]);
      return afterReading(w, liveReads(w), [send(write)]);
    },
  }),
  rule('give-up-replicas', {
    isBookkeeping: true,
    when: w => giveUpFields(ROLLOUTS, w.rollout, REPLICAS_MANAGER)[0],
    because: () => "spec.replicas is the user's",
    then: (_, write) => [send(write)],
  }),
);

/** A StatefulSet has its own size, and a kind that is misspelt may be meant for one. */
const ownsItsSize = ({ spec }: World): boolean =>
  !spec.workloadRef || (workloadKind(spec.workloadRef.kind) !== undefined && !namesStatefulSet(spec));

/** One apply sends its objects one by one, so the Deployment whose size it takes may come after the Rollout. */
function isSizeKnown({ spec, observed, replicaSets }: World): boolean {
  const awaitsDeployment = replacesDeployment(spec) && !observed.workload && total(replicaSets, 'size') === 0;
  return !awaitsDeployment && !blindSpotOf(observed, Hpas);
}

/** Its HPA may still grow the Deployment, and our pods are to take all its traffic at once. */
const followsDeployment = ({ observed: { hpa, workload, workloadHpa } }: World): boolean =>
  Boolean(workloadHpa && !hpa && workload?.replicas && !standingDrain(workload));

/** An HPA or a scaling that the cache has yet to see would make the difference between 1 pod and all of them. */
function liveReads(w: World): Read[] {
  const deployment = replacesDeployment(w.spec) && w.observed.workload;
  return [
    readRollout(w),
    { verb: 'list', resource: HPAS, namespace: w.rollout.metadata.namespace },
    ...(deployment ? [{ verb: 'get', target: targetOf(DEPLOYMENTS, deployment) } as const] : []),
  ];
}
