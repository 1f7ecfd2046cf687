/** Brings up each template's pods and Service. */
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { OUR_MANAGER, SCALE_DOWN_DEADLINE } from '../../../api/names.js';
import { REPLICA_SETS } from '../../../api/resources.js';
import { normal } from '../../../dsl/action.js';
import { editAnnotations, guardedPatch, set } from '../../../dsl/writes.js';
import { isCompleted } from '../../analysis/phase.js';
import { createReplicaSet, createService } from '../world/children.js';
import { allOf, ruleForEach, type Change } from '../world/language.js';
import type { Child, World } from '../world/world.js';

export function resize(replicaSet: ReplicaSet, size: number, deadline?: string): Change {
  const write = guardedPatch(REPLICA_SETS, replicaSet, OUR_MANAGER, [
    set('/spec/replicas', size),
    ...editAnnotations(replicaSet, { [SCALE_DOWN_DEADLINE]: deadline }),
  ]);
  const { size: before, metadata } = replicaSet;
  const message = `Scaled ${size > before ? 'up' : 'down'} ReplicaSet ${metadata.name} from ${before} to ${size}`;
  return { ...write, events: size === before ? [] : [normal('ScalingReplicaSet', message)] };
}

const isFree = (child: Child<unknown>): boolean => !child.ours && !child.takenBy;

const unfinished = (w: World) => w.groups.filter(({ stored }) => !isCompleted(stored?.status));

export const bringUp = allOf(
  ruleForEach('create-replica-set', {
    when: w => unfinished(w).filter(group => isFree(group.replicaSet)),
    because: (_, { template }) => `template ${template.name} has no ReplicaSet`,
    then: (w, { replicaSet, template, hash }) => [
      createReplicaSet(w.experiment, replicaSet.target, template, hash),
    ],
  }),
  ruleForEach('scale', {
    when: w =>
      unfinished(w).flatMap(({ replicaSet: { ours }, replicas }) =>
        // A retry finds the deadline of the attempt before.
        ours && (ours.size !== replicas || SCALE_DOWN_DEADLINE in ours.metadata.annotations)
          ? [{ ours, replicas }]
          : [],
      ),
    because: (_, { ours, replicas }) => `ReplicaSet ${ours.metadata.name} is to stay at size ${replicas}`,
    then: (_, { ours, replicas }) => [resize(ours, replicas)],
  }),
  ruleForEach('create-service', {
    when: w =>
      unfinished(w).flatMap(({ template, service, replicaSet: { ours } }) =>
        ours && service && isFree(service) ? [{ template, service, ours }] : [],
      ),
    because: (_, { template }) => `template ${template.name} has no Service`,
    then: (w, { template, service, ours }) => [createService(w.experiment, service.target, template, ours)],
  }),
);
