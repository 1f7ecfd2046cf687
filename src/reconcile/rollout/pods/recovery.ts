/** A backup leaves status out. So ReplicaSets carry marks of what was stable and aborted, and orphans are adopted. */
import { openFirstDeployHook } from '../../../api/hooks.js';
import { sameJson } from '../../../api/json.js';
import { revisionOf, type ReplicaSet } from '../../../api/kinds/replica-set.js';
import { ABORTED_AT_REVISION, EXPERIMENT_NAME, STABLE_AT_REVISION } from '../../../api/names.js';
import { controlledBy, targetOf } from '../../../api/object.js';
import { REPLICA_SETS, ROLLOUTS } from '../../../api/resources.js';
import { hasBeenHealthy } from '../../../api/rollout-facts.js';
import { selects } from '../../../api/selector.js';
import { parseTime, SECOND } from '../../../api/time.js';
import { applyTo } from '../../../dsl/writes.js';
import { provenStable } from '../position/stable.js';
import { afterReading, annotate, firstOf, readRollout, rule, ruleForEach, send } from '../world/language.js';
import { refusalOf } from '../world/problems.js';
import { selectorOf } from '../world/template.js';
import type { World } from '../world/world.js';

const markOf = (set?: ReplicaSet): string[] =>
  set?.metadata.annotations[ABORTED_AT_REVISION]?.split(':') ?? [];

/** The time of the last progress, in seconds. Recording an abort stops that clock. */
const runningClock = ({ stored: { isClockRunning, since } }: World): string[] =>
  isClockRunning && since !== undefined ? [String(since / SECOND)] : [];

function markFor(w: World, set: ReplicaSet): string[] {
  const { stableRS = '', abortedAt } = w.status;
  return w.stage === 'aborted' ? [String(set.revision), stableRS, ...(abortedAt ? [] : runningClock(w))] : [];
}

/** An abort was acted on, and status has recorded neither that nor any progress since. */
export function hasUnrecordedAbort(w: World): boolean {
  const [, , clock] = markOf(w.current);
  return clock !== undefined && runningClock(w).includes(clock);
}

const isMarked = (w: World, set: ReplicaSet): boolean =>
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

/** A manager of its own, so that our other applies need not repeat the owner reference. */
const ADOPTION_MANAGER = 'glidepath-adoption';

/** How long a Rollout that comes back from a backup waits for its ReplicaSets to come back too. */
const RESTORE_WAIT_MS = 30 * SECOND;

/** While one of these fires, the Rollout's own ReplicaSets are not all known, so nothing else may run. */
export const adoption = firstOf(
  ruleForEach('adopt-orphan', {
    when: orphans,
    because: (_, set) => `ReplicaSet ${set.metadata.name} matches the selector and has no owner`,
    then: (w, set) => {
      const metadata = { ownerReferences: [controlledBy(ROLLOUTS, w.rollout)] };
      const write = applyTo(REPLICA_SETS, set, ADOPTION_MANAGER, { metadata });
      // The cache may show the orphans of `--cascade=orphan` before it shows the deletion.
      return afterReading(w, [readRollout(w)], [send(write)]);
    },
  }),
  rule('await-restore', {
    when: w => {
      const until = (parseTime(w.rollout.metadata.creationTimestamp) ?? 0) + RESTORE_WAIT_MS;
      const restored = !w.status.currentPodHash && revisionOf(w.rollout.metadata) > 1;
      return restored && w.now < until && !isRestored(w) && until;
    },
    because: () => 'the Rollout has a history but no status, and its stable ReplicaSet may still arrive',
    wakeAt: (_, until) => until,
  }),
);

function orphans(w: World): ReplicaSet[] {
  const selector = selectorOf(w.rollout, w.observed);
  if (!selector || !w.template) return [];
  return w.observed.replicaSets.filter(
    set =>
      !set.metadata.controller &&
      !set.metadata.deletionTimestamp &&
      !(EXPERIMENT_NAME in set.metadata.annotations) &&
      selects(selector, set.metadata.labels) &&
      refusalOf(w.observed, targetOf(REPLICA_SETS, set)) === undefined,
  );
}

/** The newest revision and the stable one are both back. */
const isRestored = (w: World): boolean =>
  w.replicaSets.some(set => set.revision >= revisionOf(w.rollout.metadata)) &&
  (provenStable(w)?.size ?? 0) >= Math.min(1, w.replicas);
