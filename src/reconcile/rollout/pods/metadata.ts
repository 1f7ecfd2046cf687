import { sameJson } from '../../../api/json.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import {
  EPHEMERAL_METADATA,
  LENT_LABELS,
  OUR_MANAGER,
  REPLACED_POD_METADATA,
  STALE_POD_METADATA,
} from '../../../api/names.js';
import type { Labels } from '../../../api/object.js';
import { PODS, REPLICA_SETS } from '../../../api/resources.js';
import type { PodMetadata } from '../../../api/schema/rollout.js';
import type { Operation } from '../../../dsl/action.js';
import { editAnnotations, editMap, guardedPatch } from '../../../dsl/writes.js';
import { afterReading, deliver, type Change } from '../world/language.js';
import {
  contested,
  encodeMetadata,
  entriesUnder,
  loansOf,
  metadataBeforeRoles,
  metadataFor,
  ownLabels,
  recordedMetadata,
  replacedBy,
  type Role,
} from '../world/pod-roles.js';
import { listPods, podsOf } from '../world/pods.js';
import type { ReplicaSetWorld } from '../world/world.js';
import { allOf, ruleForEach } from './language.js';
import { labelsToLend, listServices } from './selected.js';

/**
 * Gives pods the labels and annotations of their role, and the labels that their Services ask for, without restarting
 * them. The ReplicaSet's template changes first, so that no new pod is missed; an annotation on it lasts until its
 * pods have followed. Each rule rewrites that annotation, so a ReplicaSet gets one of them at a time.
 */
export const podMetadata = allOf(
  ruleForEach('lend-labels', {
    when: w => w.replicaSets.filter(set => isLending(w, set)),
    because: (_, set) => `the labels by which its Services select revision ${set.revision} have changed`,
    then: (w, set) =>
      afterReading(w, encodeMetadata({ labels: labelsToLend(w, set) }) ? [listServices(w)] : [], [
        deliver(guardedPatch(REPLICA_SETS, set, OUR_MANAGER, lending(w, set))),
      ]),
  }),
  ruleForEach('relabel-template', {
    when: w => w.replicaSets.filter(set => hasNewRole(w, set) && !isLending(w, set)),
    because: (_, set) => `the role of revision ${set.revision}, or its metadata, has changed`,
    then: (w, set) => [deliver(guardedPatch(REPLICA_SETS, set, OUR_MANAGER, relabelling(w, set)))],
  }),
  ruleForEach('relabel-pods', {
    when: w =>
      w.replicaSets.filter(
        set => isRelabelling(set) && set.caughtUp && !isLending(w, set) && !hasNewRole(w, set),
      ),
    because: (_, set) => `the pods of revision ${set.revision} follow their template`,
    then: (w, set) => afterReading(w, [listPods(set)], relabelPods(w, set)),
  }),
);

const isLending = (w: ReplicaSetWorld, set: ReplicaSet): boolean =>
  !sameJson(labelsToLend(w, set), loansOf(set));
const hasNewRole = (w: ReplicaSetWorld, set: ReplicaSet): boolean =>
  w.isSpecInForce && relabelling(w, set).length > 0;

export const isRelabelling = (set: ReplicaSet): boolean => STALE_POD_METADATA in set.metadata.annotations;

const recorded = (set: ReplicaSet) => recordedMetadata(set, EPHEMERAL_METADATA);

function wantedFor(w: ReplicaSetWorld, set: ReplicaSet): PodMetadata {
  const roleOfCurrent: Role = w.stage === 'new' ? 'stable' : 'candidate';
  return metadataFor(w.strategy, set === w.stable ? 'stable' : set === w.current ? roleOfCurrent : undefined);
}

/** The value that each of some keys has in `source`; undefined, which removes it, where it has none. */
const valuesFrom = (source: Labels, ...keys: (Labels | undefined)[]) =>
  Object.fromEntries(keys.flatMap(map => Object.keys(map ?? {})).map(key => [key, source[key]]));

/** Of some keys, those whose value in `wanted` is not the live one. */
const changed = (live: Labels, wanted: Labels, keys: Labels): Labels =>
  Object.fromEntries(Object.entries(keys).filter(([key]) => live[key] !== wanted[key]));

/** What gives a ReplicaSet's template its role on top of the user's values, and keeps a record of those. */
function relabelling(w: ReplicaSetWorld, set: ReplicaSet): Operation[] {
  const [before, after, keys] = [recorded(set), wantedFor(w, set), contested(w.spec, set)];
  const users: PodMetadata =
    set === w.desired && w.template ? (w.template.pods.metadata ?? {}) : metadataBeforeRoles(w.spec, set);
  const stale = recordedMetadata(set, STALE_POD_METADATA);
  function edit(field: keyof PodMetadata, live: Labels) {
    const wanted = { ...users[field], ...after[field] };
    const overwritten = changed(live, wanted, entriesUnder(keys[field], users[field]));
    return {
      operations: editMap(`/spec/template/metadata/${field}`, live, valuesFrom(wanted, keys[field])),
      leftOnPods: { ...overwritten, ...stale[field], ...before[field] },
    };
  }
  const [labels, annotations] = [edit('labels', set.podLabels), edit('annotations', set.podAnnotations)];
  const ofPods = [...labels.operations, ...annotations.operations];
  const leftOnPods = { labels: labels.leftOnPods, annotations: annotations.leftOnPods };
  const hasPods = set.size > 0 || set.pods > 0;
  const isNewRole = ofPods.length > 0 || encodeMetadata(after) !== encodeMetadata(before);
  return [
    ...ofPods,
    ...editMap('/metadata/labels', set.metadata.labels, valuesFrom(users.labels ?? {}, keys.labels)),
    ...editAnnotations(set, {
      [REPLACED_POD_METADATA]: replacedBy(after, users),
      ...(isNewRole && {
        [EPHEMERAL_METADATA]: encodeMetadata(after),
        [STALE_POD_METADATA]: hasPods ? (encodeMetadata(leftOnPods) ?? '{}') : undefined,
      }),
    }),
  ];
}

/** What gives a ReplicaSet's template the labels that it is to have on loan, and takes back the others. */
function lending(w: ReplicaSetWorld, set: ReplicaSet): Operation[] {
  const loans = labelsToLend(w, set);
  const keys = { ...loansOf(set), ...loans };
  const wanted = { ...ownLabels(set), ...loans };
  const stale = recordedMetadata(set, STALE_POD_METADATA);
  const leftOnPods = { ...stale, labels: { ...stale.labels, ...changed(set.podLabels, wanted, keys) } };
  return [
    ...editMap('/spec/template/metadata/labels', set.podLabels, valuesFrom(wanted, keys)),
    ...editAnnotations(set, {
      [LENT_LABELS]: encodeMetadata({ labels: loans }),
      [STALE_POD_METADATA]: set.size > 0 || set.pods > 0 ? (encodeMetadata(leftOnPods) ?? '{}') : undefined,
    }),
  ];
}

function relabelPods(w: ReplicaSetWorld, set: ReplicaSet): Change[] {
  const [stale, wanted] = [recordedMetadata(set, STALE_POD_METADATA), recorded(set)];
  const patches = (podsOf(w.observed.memory, set) ?? []).flatMap(pod => {
    const labels = valuesFrom(set.podLabels, stale.labels, wanted.labels);
    const operations = [
      ...editMap('/metadata/labels', pod.metadata.labels, labels),
      ...editAnnotations(pod, valuesFrom(set.podAnnotations, stale.annotations, wanted.annotations)),
    ];
    return operations.length > 0 ? [deliver(guardedPatch(PODS, pod, OUR_MANAGER, operations))] : [];
  });
  const done = editAnnotations(set, { [STALE_POD_METADATA]: undefined });
  return patches.length > 0 ? patches : [deliver(guardedPatch(REPLICA_SETS, set, OUR_MANAGER, done))];
}
