/** A backup leaves status out. So revisions carry marks of what was stable and aborted, and the Rollout its number. */
import { openFirstDeployHook } from '../../../api/hooks.js';
import { sameJson } from '../../../api/json.js';
import type { Revision } from '../../../api/kinds/revision.js';
import {
  ABORTED_AT_REVISION,
  DESIRED_REPLICAS,
  OUR_MANAGER,
  REVISION,
  STABLE_AT_REVISION,
  WORKLOAD_GENERATION,
} from '../../../api/names.js';
import { targetOf } from '../../../api/object.js';
import { ROLLOUTS } from '../../../api/resources.js';
import { hasBeenHealthy } from '../../../api/rollout-facts.js';
import { SECOND } from '../../../api/time.js';
import { applyTo, editAnnotations, guardedPatch } from '../../../dsl/writes.js';
import { annotate, rule, send } from '../world/language.js';
import { refusalOf } from '../world/problems.js';
import type { World } from '../world/world.js';

const markOf = (set?: Revision): string[] => set?.metadata.annotations[ABORTED_AT_REVISION]?.split(':') ?? [];

/** The time of the last progress, in seconds. Recording an abort stops that clock. */
const runningClock = ({ stored: { isClockRunning, since } }: World): string[] =>
  isClockRunning && since !== undefined ? [String(since / SECOND)] : [];

function markFor(w: World, set: Revision): string[] {
  const { stableRS = '', abortedAt } = w.status;
  return w.stage === 'aborted' ? [String(set.revision), stableRS, ...(abortedAt ? [] : runningClock(w))] : [];
}

/** An abort was acted on, and status has recorded neither that nor any progress since. */
export function hasUnrecordedAbort(w: World): boolean {
  const [, , clock] = markOf(w.current);
  return clock !== undefined && runningClock(w).includes(clock);
}

const isMarked = (w: World, set: Revision): boolean =>
  sameJson(markOf(set).slice(0, 2), markFor(w, set).slice(0, 2));

export const markAborted = rule('mark-aborted', {
  isBookkeeping: true,
  when: w => w.current && !isMarked(w, w.current) && w.current,
  because: w =>
    `the revision is ${w.stage === 'aborted' ? '' : 'no longer '}aborted, which must outlast a lost status`,
  then: (w, current) => [
    annotate(current, { [ABORTED_AT_REVISION]: markFor(w, current).join(':') || undefined }),
  ],
});

export const markStable = rule('mark-stable', {
  isBookkeeping: true,
  when: ({ status, stable, replicas, hooks }) =>
    stable !== undefined &&
    !openFirstDeployHook(hooks) &&
    stable.hash === status.stableRS &&
    (hasBeenHealthy(status) || stable.revision > 1 || stable.available >= replicas) &&
    stable.metadata.annotations[STABLE_AT_REVISION] !== String(stable.revision) &&
    stable,
  because: () => 'the mark tells which revision is stable, should status be lost',
  then: (_, stable) => [annotate(stable, { [STABLE_AT_REVISION]: String(stable.revision) })],
});

export const recordRevision = rule('record-revision', {
  isBookkeeping: true,
  // A policy that refuses our annotation must not hold the update back.
  when: w =>
    refusalOf(w.observed, targetOf(ROLLOUTS, w.rollout)) === undefined && outdatedRolloutAnnotations(w),
  because: (_, annotations) => `the Rollout is at revision ${annotations[REVISION] ?? ''}`,
  then: (w, annotations) => [
    send(
      // Apply cannot remove an annotation that Argo Rollouts wrote.
      !w.observed.workload && WORKLOAD_GENERATION in w.rollout.metadata.annotations
        ? guardedPatch(ROLLOUTS, w.rollout, OUR_MANAGER, editAnnotations(w.rollout, annotations))
        : applyTo(ROLLOUTS, w.rollout, OUR_MANAGER, { metadata: { annotations } }),
    ),
  ],
});

function outdatedRolloutAnnotations({ desired, observed: { workload }, rollout, stateful }: World) {
  const annotations = {
    [REVISION]: desired && String(desired.revision),
    [WORKLOAD_GENERATION]: workload && String(workload.metadata.generation),
    // Whoever looks at the Rollout then needs no right to read its StatefulSet.
    ...(stateful && { [DESIRED_REPLICAS]: String(stateful.set.replicas) }),
  };
  return desired && editAnnotations(rollout, annotations).length > 0 && annotations;
}
