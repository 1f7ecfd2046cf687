import { isReplicaSet, type ReplicaSet } from '../../api/kinds/replica-set.js';
import { DESIRED_REPLICAS, OUR_MANAGER, SPARE_POD } from '../../api/names.js';
import { targetId } from '../../api/object.js';
import { CONTROLLER_REVISIONS, REPLICA_SETS } from '../../api/resources.js';
import { failedWriteText } from '../../api/stored-texts.js';
import { isRead, normal, readId, type Action, type Cause } from '../../dsl/action.js';
import type { Plan } from '../../dsl/reconciler.js';
import { changesOf, hasFired, wakeTimeOf, type Trace } from '../../dsl/rule.js';
import { applyTo, editAnnotations, guardedPatch } from '../../dsl/writes.js';
import { cannotSeePods, planUnseen, whileBlind } from './blind.js';
import { planForDeleted } from './deletion.js';
import { sourceReads } from './pods/config-copies.js';
import { inheritedAnnotations, OWN_ANNOTATIONS } from './pods/new-replica-set.js';
import { prerequisites, rules, type RuleName } from './rules.js';
import { statefulRules } from './stateful-rules.js';
import type { Outstanding } from './status/next.js';
import { statusUpdate } from './status/update.js';
import { prioritize } from './urgency.js';
import type { Change, Edit } from './world/language.js';
import type { Observed } from './world/observe.js';
import { listPods } from './world/pods.js';
import { listStatefulPods } from './world/stateful.js';
import { hasReplicaSets, isStateful, worldOf, type World } from './world/world.js';

/** From what was observed to what to do about it. No I/O, no clock. */
export function reconcile(observed: Observed, now: number): Plan {
  const { rollout } = observed;
  if (!rollout || rollout.metadata.deletionTimestamp) return planForDeleted(observed);
  const w = worldOf(observed, rollout, now);

  const isBlind = cannotSeePods(w);
  if (isBlind && w.revisions.length === 0) return planUnseen(w);

  const opening = isBlind || !hasReplicaSets(w) ? [] : prerequisites(w);
  if (hasFired(opening)) {
    return { actions: actionsOf(w, changesOf(opening)), wakeAt: wakeTimeOf(opening), trace: opening };
  }

  const trace = [...opening, ...traceOf(w, isBlind)];
  const changes = changesOf(trace);
  const actions = actionsOf(w, changes);
  const decision = changes.find(change => change.kind === 'decide');
  const outstanding = {
    delaysHealthy: changes.some(change => 'delaysHealthy' in change && change.delaysHealthy),
    failure: failedWrite(observed, actions) ?? deniedPods(w) ?? deniedConfig(w),
  };
  const status = statusUpdate(w, decision, outstanding);
  const calls = changes.flatMap(change => (change.kind === 'ask' ? [change.call] : []));
  return prioritize(w, { actions, status, calls, wakeAt: wakeTimeOf(trace), trace }, decision);
}

function traceOf(w: World, isBlind: boolean): Trace<Change> {
  // Its rules act only on live reads, and must shut the partition whatever they cannot see.
  if (isStateful(w)) return statefulRules(w);
  return isBlind || !hasReplicaSets(w) ? whileBlind(w) : rules(w);
}

/** The first write that is still wanted and has failed. */
function failedWrite({ memory }: Observed, actions: readonly Action[]): Outstanding['failure'] {
  for (const action of actions) {
    if (isRead(action)) continue;
    const { resource, name } = action.target;
    const failure = memory.failures[targetId(action.target)];
    const isRoute = action.rule === ('update-route' satisfies RuleName);
    if (failure) return { message: failedWriteText(resource.kind, name, failure.message), isRoute };
  }
  return undefined;
}

function deniedPods({ observed, replicaSets, stateful }: World): Outstanding['failure'] {
  const lists = stateful ? [listStatefulPods(stateful.set)] : replicaSets.map(listPods);
  const [failure] = lists.flatMap(list => observed.memory.failures[readId(list)] ?? []);
  return failure && { message: `cannot list pods: ${failure.message}`, isRoute: false };
}

function deniedConfig(w: World): Outstanding['failure'] {
  const [failure] = sourceReads(w).flatMap(read => w.observed.memory.failures[readId(read)] ?? []);
  return failure && { message: `cannot read a ConfigMap: ${failure.message}`, isRoute: false };
}

/** Turns the rules' changes into requests, in their order, with one write for all the edits of a revision. */
function actionsOf(w: World, changes: readonly (Change & Cause)[]): Action[] {
  const edits = changes.filter(change => change.kind === 'edit');
  return changes.flatMap((change): Action[] => {
    if (change.kind === 'decide' || change.kind === 'ask') return [];
    if (change.kind === 'send')
      return [{ ...change.request, rule: change.rule, reason: change.reason, events: change.events }];
    const siblings = edits.filter(edit => edit.revision === change.revision);
    if (siblings[0] !== change) return [];
    return [
      isReplicaSet(change.revision) ? fold(w, change.revision, siblings) : annotating(change, siblings),
    ];
  });
}

/** A ControllerRevision is Kubernetes' own, so it gets a patch. */
function annotating({ revision, rule, reason }: Edit & Cause, edits: readonly Edit[]): Action {
  const wanted = Object.fromEntries(edits.flatMap(({ annotations = {} }) => Object.entries(annotations)));
  const operations = editAnnotations(revision, wanted);
  return { ...guardedPatch(CONTROLLER_REVISIONS, revision, OUR_MANAGER, operations), rule, reason };
}

function fold(w: World, set: ReplicaSet, edits: readonly (Edit & Cause)[]): Action {
  const resized = edits.find(edit => edit.size !== undefined);
  const spared = edits.find(edit => edit.hasSpare !== undefined);
  const hasSpare = !resized && (spared?.hasSpare ?? set.withSpare !== undefined);
  const from = set.size + Number(set.withSpare !== undefined);
  const size = (resized?.size ?? set.size) + Number(hasSpare);
  const minReadySeconds =
    edits.find(edit => edit.minReadySeconds !== undefined)?.minReadySeconds ?? set.minReadySeconds;
  const wanted: Record<string, string | undefined> = {
    ...(resized && { [DESIRED_REPLICAS]: String(w.replicas) }),
    [SPARE_POD]: hasSpare ? 'true' : undefined,
  };
  for (const edit of edits) Object.assign(wanted, edit.annotations);
  const { rule = '', reason = '' } = resized ?? spared ?? edits[0] ?? {};

  // Leaving an annotation out of an apply removes it only if no one else ever wrote it.
  const setsNothing = Object.entries(wanted).every(
    ([key, value]) => value === undefined || value === set.metadata.annotations[key],
  );
  if (setsNothing && size === from && minReadySeconds === set.minReadySeconds) {
    return { ...guardedPatch(REPLICA_SETS, set, OUR_MANAGER, editAnnotations(set, wanted)), rule, reason };
  }

  // An apply drops what it omits, so it repeats every field that is ours.
  const ours = [...OWN_ANNOTATIONS, ...Object.keys(inheritedAnnotations(w.rollout))];
  const annotations = {
    ...Object.fromEntries(ours.map(key => [key, set.metadata.annotations[key]])),
    ...wanted,
  };
  const isStated = minReadySeconds !== 0 || set.minReadySeconds !== 0;
  const spec = { replicas: size, minReadySeconds: isStated ? minReadySeconds : undefined };
  const write = applyTo(REPLICA_SETS, set, OUR_MANAGER, { metadata: { annotations }, spec });
  const message = `Scaled ${size > from ? 'up' : 'down'} ReplicaSet ${set.metadata.name} (revision ${set.revision}) from ${from} to ${size}`;
  return { ...write, rule, reason, events: size === from ? [] : [normal('ScalingReplicaSet', message)] };
}
