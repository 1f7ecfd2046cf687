import type { Pod } from '../../../api/kinds/pod.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { targetId, targetOf } from '../../../api/object.js';
import { PODS } from '../../../api/resources.js';
import { SECOND } from '../../../api/time.js';
import {
  awaitRestartTime,
  isFromBeforeRestart,
  isRestartDue,
  isRestartPending,
} from '../position/restart.js';
import { afterReading, pods, send } from '../world/language.js';
import { isAvailable, listPods, podsOf } from '../world/pods.js';
import { writeFailed } from '../world/problems.js';
import { total, type ReplicaSetWorld } from '../world/world.js';
import { allOf, firstOf, onlyIf, rule, ruleForEach } from './language.js';
import { addSpare, keepsLastPod, podsToSpare, removeSpare } from './spare-pod.js';

/** A PodDisruptionBudget that lets go changes nothing that we watch. */
const RECHECK_MS = 30 * SECOND;

/** Runs before anything is resized: sizes must be planned on live pods while evictions are under way. */
export const countPodsForRestart = rule('count-pods', {
  when: w => isRestartDue(w) && afterReading(w, running(w).map(listPods), []).length > 0,
  because: () => 'a restart needs the live pods',
  then: w => afterReading(w, running(w).map(listPods), []),
});

/** Replaces the pods from before `spec.restartAt`. It evicts them, so PodDisruptionBudgets hold. */
export const restart = allOf(
  ruleForEach('remove-spare-pod', {
    when: w => w.replicaSets.filter(set => set.withSpare && !needsItsSpare(w, set)),
    because: (_, set) => `the restart no longer needs a spare pod of revision ${set.revision}`,
    then: (_, set) => [removeSpare(set)],
  }),
  onlyIf(
    isRestartPending,
    firstOf(
      awaitRestartTime,
      allOf(
        ruleForEach('add-spare-pod', {
          when: w =>
            withinBudget(w).filter(({ set }) => set.size === 1 && !set.withSpare && keepsLastPod(w, set)),
          because: (_, { pod, set }) =>
            `Pod ${pod.metadata.name} is the only one of revision ${set.revision}`,
          then: (_, { pod, set }) => [addSpare(set, pod)],
        }),
        rule('evict-old-pods', {
          when: w => oldPods(w).length > 0,
          because: w => `${pods(oldPods(w).length)} from before the restart`,
          then: w =>
            evictable(w).map(({ pod }) =>
              send({ verb: 'evict', target: targetOf(PODS, pod), uid: pod.metadata.uid }),
            ),
          wakeAt: w => w.now + RECHECK_MS,
        }),
      ),
    ),
  ),
);

/** Pods that cannot be listed may still be old ones. */
const needsItsSpare = (w: ReplicaSetWorld, set: ReplicaSet): boolean =>
  isRestartDue(w) &&
  keepsLastPod(w, set) &&
  (!podsOf(w.observed.memory, set) || oldPods(w).some(old => old.set === set));

/** Done once no old pod is left and the counts have noticed, since nothing lists the pods after that. */
export const hasRestartedPods = (w: ReplicaSetWorld): boolean =>
  oldPods(w).length === 0 &&
  running(w).every(set => set.caughtUp && !set.withSpare && podsOf(w.observed.memory, set));

/** Why an old pod stays. A budget that has no room yet is no fault, and answers 429. */
export function restartNote(w: ReplicaSetWorld): string | undefined {
  for (const { pod } of isRestartDue(w) ? oldPods(w) : []) {
    const failure = w.observed.memory.failures[targetId(targetOf(PODS, pod))];
    if (failure && failure.code !== 429) return `cannot evict Pod ${pod.metadata.name}: ${failure.message}`;
  }
  const set = w.replicaSets.find(({ withSpare }) => withSpare && withSpare.available < 2);
  const note = set && `the only pod of revision ${set.revision} stays until its replacement is available`;
  return note && [note, set.failure?.message].filter(Boolean).join(': ');
}

const running = (w: ReplicaSetWorld): ReplicaSet[] => w.replicaSets.filter(set => set.size > 0);

interface OldPod {
  readonly pod: Pod;
  readonly set: ReplicaSet;
}

/** Stable's first, then the canary's, then those of older revisions. */
function oldPods(w: ReplicaSetWorld): OldPod[] {
  const rank = (set: ReplicaSet) => (set === w.stable ? 0 : set === w.current ? 1 : 2);
  return running(w)
    .sort((a, b) => rank(a) - rank(b))
    .flatMap(set => (podsOf(w.observed.memory, set) ?? []).map(pod => ({ pod, set })))
    .filter(({ pod }) => isFromBeforeRestart(w, pod));
}

const untried = (w: ReplicaSetWorld): OldPod[] =>
  oldPods(w).filter(({ pod }) => !writeFailed(w, targetOf(PODS, pod)));

const isUp = (w: ReplicaSetWorld, { pod, set }: OldPod): boolean => isAvailable(pod, set, w.now);

/** The available pods whose turn it is. */
function withinBudget(w: ReplicaSetWorld): OldPod[] {
  const isMoving =
    w.holds.length === 0 && (w.specChanged || (w.stage === 'updating' && !w.status.pauseConditions?.length));
  // On its own a restart may always take one pod. Alongside an update it gets only what the budget has left.
  const limit = isMoving ? w.budget.unavailable : Math.max(1, w.budget.unavailable);
  // A revision that is out of use and has no pod up is no loss.
  const counted = w.replicaSets.filter(
    set => set.available > 0 || set === w.stable || (set === w.current && w.stage !== 'aborted'),
  );
  const missing = Math.max(w.replicas, total(counted, 'size')) - total(counted, 'available');
  const refusals = oldPods(w).length - untried(w).length;
  const up = untried(w).filter(old => isUp(w, old));
  return up.slice(0, Math.max(0, limit - missing - refusals));
}

/** A ready pod serves, and it may be only our clock that finds it short of `minReadySeconds`. */
const mayBeLast = (w: ReplicaSetWorld, { pod, set }: OldPod): boolean =>
  pod.readySince !== undefined && keepsLastPod(w, set) && set.available === 0;

function evictable(w: ReplicaSetWorld): OldPod[] {
  // A pod that is down costs nothing to replace, and may be why someone asked for the restart.
  const down = untried(w).filter(old => !isUp(w, old) && !mayBeLast(w, old));
  // Nor does one whose spare is up.
  const spared = untried(w).filter(old => old.set.withSpare && isUp(w, old));
  const up = [...spared, ...withinBudget(w).filter(({ set }) => !set.withSpare)];
  const rankIn = (old: OldPod) => up.filter(({ set }) => set === old.set).indexOf(old);
  return [...down, ...up.filter(old => rankIn(old) < podsToSpare(w, old.set))];
}
