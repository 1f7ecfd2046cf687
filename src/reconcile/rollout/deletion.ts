import { ReplicaSets } from '../../api/kinds/replica-set.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import type { Service } from '../../api/kinds/service.js';
import { targetId } from '../../api/object.js';
import { keeperOf } from '../../api/pins.js';
import { ANALYSIS_RUNS, EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { normal, warning, type KubeEvent, type Request } from '../../dsl/action.js';
import { followOwner, readMetadata } from '../../dsl/instance.js';
import type { Plan, View } from '../../dsl/reconciler.js';
import { changesOf, rulesFor } from '../../dsl/rule.js';
import { handBack, unrecordedDrain } from './pods/deployment.js';
import { letGo } from './stateful/claim.js';
import { release } from './traffic/services.js';
import { blindSpotOf } from './world/blind-spots.js';
import type { Observed } from './world/observe.js';

const { rule, ruleForEach, firstOf, allOf } = rulesFor<Observed, Request>();

const rolloutTarget = ({ key }: Observed) => ({ resource: ROLLOUTS, ...key });
const liveRollout = (observed: Observed) => observed.memory.replies[targetId(rolloutTarget(observed))];
const claimed = ({ services, key }: Observed): Service[] =>
  services.filter(service => keeperOf(service, [service.hash]) === key.name);
const hasLeftovers = (observed: Observed): boolean =>
  [
    claimed(observed),
    observed.releases,
    observed.drained,
    observed.claimed ?? [],
    observed.analysisRuns,
    observed.experiments,
  ].flat().length > 0;

/** The garbage collector removes a deleted Rollout's children. What it did to users' objects is ours to undo. */
export const deletion = firstOf(
  rule('await-deletion', {
    // Argo CD deletes in the foreground, so the Rollout outlasts its pods' service by their grace period.
    when: ({ rollout, replicaSets, blindSpots }) =>
      rollout &&
      (blindSpotOf({ blindSpots }, ReplicaSets) !== undefined ||
        replicaSets.some(
          ({ metadata }) => metadata.controller?.uid === rollout.metadata.uid && !metadata.deletionTimestamp,
        )),
    because: () => 'the Rollout is being deleted, and its pods still serve',
  }),
  rule('confirm-deletion', {
    when: observed => !observed.rollout && hasLeftovers(observed) && !liveRollout(observed),
    because: () => 'the Rollout is not in the cache',
    then: observed => [{ verb: 'get', target: rolloutTarget(observed) }],
  }),
  rule('leave-to-other-instance', {
    when: observed => !observed.rollout && readMetadata(observed.memory, rolloutTarget(observed)),
    because: () => 'another controller instance runs this Rollout',
    then: ({ analysisRuns, experiments }, rollout) => [
      ...followOwner(rollout, ANALYSIS_RUNS, analysisRuns),
      ...followOwner(rollout, EXPERIMENTS, experiments),
    ],
  }),
  allOf(
    ruleForEach('release-leftover-service', {
      when: claimed,
      because: (_, service) => `the Rollout that managed Service ${service.metadata.name} is gone`,
      then: ({ key }, service) => [release(service, key.name)],
    }),
    ruleForEach('release-leftover-route', {
      when: observed => observed.releases,
      because: (_, { target }) => `the Rollout that managed ${target.resource.kind} ${target.name} is gone`,
      then: (_, write) => [write],
    }),
    ruleForEach('release-leftover-deployment', {
      when: observed => observed.drained,
      because: (_, { metadata }) => `the Rollout that scaled Deployment ${metadata.name} down is gone`,
      then: ({ memory }, deployment) => [handBack(deployment, memory)],
    }),
    ruleForEach('release-leftover-stateful-set', {
      when: ({ claimed = [] }) => claimed,
      because: (_, { metadata }) => `the Rollout that claimed StatefulSet ${metadata.name} is gone`,
      then: (_, set) => letGo(set),
    }),
  ),
);

export function planForDeleted(observed: Observed): Plan {
  const trace = deletion(observed);
  return { actions: changesOf(trace), trace };
}

export function deletedEvent(rollout: Rollout, view: View): KubeEvent {
  const message = `Rollout ${rollout.metadata.namespace}/${rollout.metadata.name} is deleted.`;
  const leftDown = unrecordedDrain(rollout, view);
  return leftDown ? warning('RolloutDeleted', `${message} ${leftDown}`) : normal('RolloutDeleted', message);
}
