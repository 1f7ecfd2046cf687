import { REPLICAS_MANAGER } from '../../../api/names.js';
import { DEPLOYMENTS, HPAS, ROLLOUTS } from '../../../api/resources.js';
import type { Read } from '../../../dsl/action.js';
import { giveUpFields, guardedPatch, set, test } from '../../../dsl/writes.js';
import { afterReading, deliver, firstOf, onlyIf, pods, readRollout, rule, send } from '../world/language.js';
import { enoughOf } from '../world/strategy.js';
import { total, type World } from '../world/world.js';
import { isUp } from './gap.js';

const resizeFrom = (from: number | undefined, to: number) => [
  test('/spec/replicas', from),
  set('/spec/replicas', to),
];

/** Without `spec.replicas`, reading `/scale` fails and no HPA can work. */
export const missingReplicas = firstOf(
  rule('fill-in-replicas', {
    when: w => w.spec.replicas === undefined && w.spec.strategy !== undefined,
    because: w => `spec.replicas is missing, and becomes ${w.replicas}`,
    then: w => {
      // An HPA that the cache has yet to see would make the difference between 1 pod and all of them.
      const hpas: Read = { verb: 'list', resource: HPAS, namespace: w.rollout.metadata.namespace };
      const write = guardedPatch(ROLLOUTS, w.rollout, REPLICAS_MANAGER, resizeFrom(undefined, w.replicas));
      return afterReading(w, [readRollout(w), hpas], [send(write)]);
    },
  }),
  rule('give-up-replicas', {
    isBookkeeping: true,
    when: w => giveUpFields(ROLLOUTS, w.rollout, REPLICAS_MANAGER)[0],
    because: () => "spec.replicas is the user's",
    then: (_, write) => [send(write)],
  }),
);

/** Scales down the Deployment that a `workloadRef` Rollout replaces, as our own pods take over. */
export const workload = onlyIf(
  w => w.spec.workloadRef?.kind === DEPLOYMENTS.kind,
  firstOf(
    rule('drain-deployment', {
      when: w => {
        const deployment = w.observed.workload;
        return deployment !== undefined && allowedSize(w) < (deployment.replicas ?? 0) && deployment;
      },
      because: w => `our pods have taken over, so the Deployment needs ${pods(allowedSize(w))}`,
      then: (w, deployment) => {
        const operations = resizeFrom(deployment.replicas, allowedSize(w));
        return [deliver(guardedPatch(DEPLOYMENTS, deployment, REPLICAS_MANAGER, operations))];
      },
    }),
    rule('give-up-deployment-replicas', {
      isBookkeeping: true,
      when: ({ observed }) =>
        observed.workload && giveUpFields(DEPLOYMENTS, observed.workload, REPLICAS_MANAGER)[0],
      because: () => "the Deployment's spec.replicas is the user's",
      then: (_, write) => [send(write)],
    }),
  ),
);

function allowedSize(w: World): number {
  // A Rollout at 0 replicas is how a careful migration begins. It has taken nothing over.
  if (!w.isValid || w.replicas === 0 || !w.stable) return Infinity;
  const isBasicCanary = w.strategy.kind === 'canary' && !w.strategy.trafficRouting;
  const serving = isBasicCanary ? total(w.replicaSets, 'available') : w.stable.available;
  const missing = serving >= enoughOf(w.strategy, w.replicas) ? 0 : w.replicas - serving;
  switch (w.spec.workloadRef?.scaleDown) {
    case 'onsuccess':
      return w.stage === 'settled' && isUp(w, w.stable) ? 0 : Infinity;
    case 'progressively':
      return serving > 0 ? missing : Infinity;
    default:
      return Infinity;
  }
}
