import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { DESIRED_REPLICAS, OUR_MANAGER } from '../../api/names.js';
import { REPLICA_SETS } from '../../api/resources.js';
import { normal, type Action, type Cause } from '../../dsl/action.js';
import { applyTo, editAnnotations, guardedPatch } from '../../dsl/writes.js';
import type { Change, Edit } from './language.js';
import { inheritedAnnotations, OWN_ANNOTATIONS } from './new-replica-set.js';
import type { World } from './world.js';

/** Turns the rules' changes into requests, in their order, with one write for all the edits of a ReplicaSet. */
export function actionsOf(w: World, changes: readonly (Change & Cause)[]): Action[] {
  const edits = changes.filter(change => change.kind === 'edit');
  return changes.flatMap((change): Action[] => {
    if (change.kind === 'decide') return [];
    if (change.kind === 'send')
      return [{ ...change.request, rule: change.rule, reason: change.reason, events: change.events }];
    const siblings = edits.filter(edit => edit.replicaSet === change.replicaSet);
    return siblings[0] === change ? [fold(w, change.replicaSet, siblings)] : [];
  });
}

function fold(w: World, set: ReplicaSet, edits: readonly (Edit & Cause)[]): Action {
  const resized = edits.find(edit => edit.size !== undefined);
  const size = resized?.size ?? set.size;
  const minReadySeconds =
    edits.find(edit => edit.minReadySeconds !== undefined)?.minReadySeconds ?? set.minReadySeconds;
  const wanted: Record<string, string | undefined> = resized
    ? { [DESIRED_REPLICAS]: String(w.replicas) }
    : {};
  for (const edit of edits) Object.assign(wanted, edit.annotations);
  const { rule = '', reason = '' } = resized ?? edits[0] ?? {};

  // Leaving an annotation out of an apply removes it only if no one else ever wrote it.
  const setsNothing = Object.entries(wanted).every(
    ([key, value]) => value === undefined || value === set.metadata.annotations[key],
  );
  if (setsNothing && size === set.size && minReadySeconds === set.minReadySeconds) {
    return { ...guardedPatch(REPLICA_SETS, set, OUR_MANAGER, editAnnotations(set, wanted)), rule, reason };
  }

  // An apply drops what it omits, so it repeats every field that is ours.
  const ours = [...OWN_ANNOTATIONS, ...Object.keys(inheritedAnnotations(w.rollout))];
  const annotations = {
    ...Object.fromEntries(ours.map(key => [key, set.metadata.annotations[key]])),
    ...wanted,
  };
  const write = applyTo(REPLICA_SETS, set, OUR_MANAGER, {
    metadata: { annotations },
    spec: {
      replicas: size,
      minReadySeconds: minReadySeconds || set.minReadySeconds ? minReadySeconds : undefined,
    },
  });
  const message = `Scaled ${size > set.size ? 'up' : 'down'} ReplicaSet ${set.metadata.name} (revision ${set.revision}) from ${set.size} to ${size}`;
  return { ...write, rule, reason, events: size === set.size ? [] : [normal('ScalingReplicaSet', message)] };
}
