/** The stable revision when it is deleted, sick, or lost with the status. */
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { ABORTED_AT_REVISION, REPLACES, STABLE_AT_REVISION, TEMPLATE_HASH } from '../../../api/names.js';
import { hasTimedOut } from '../../../api/rollout-facts.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { wasStable } from '../../analysis/evidence.js';
import { mayBeAvailable } from '../world/pods.js';
import { progressDeadlineMs } from '../world/strategy.js';
import {
  hasReplicaSets,
  isWithheld,
  serviceNamed,
  type ReplicaSetWorld,
  type World,
} from '../world/world.js';

/** Its ReplicaSet was deleted, and is not simply made again. Another revision serves in its place, but every gate still holds. */
export const hasLostStable = (w: World): boolean =>
  w.status.stableRS !== undefined &&
  w.stable?.hash !== w.status.stableRS &&
  (w.stage !== 'settled' || needsLastResort(w));

/** An aborted revision that is down stays down, and so does one that waits for a hook. */
const servingCurrent = <R extends Revision>(w: World<R>): R | undefined =>
  (w.stage !== 'aborted' && !isWithheld(w)) || w.current?.size ? w.current : undefined;

/** Whether the spec's template is that of the revision that status names. */
const hasCurrentTemplate = ({ template, status }: World): boolean =>
  template !== undefined && [template.hash, ...template.olderHashes].includes(status.currentPodHash ?? '');

/** Neither revision that status names can serve, and the spec is about to bring none that can. */
function needsLastResort(w: World): boolean {
  if (w.status.stableRS === undefined || w.stable || servingCurrent(w)) return false;
  const isComingBack = !w.current && w.template?.hash === w.status.currentPodHash && !w.refusedTemplate;
  return w.isValid ? !w.specChanged : !isComingBack;
}

/** A template that no update has taken up has not had its `before` hook, and its pods may do harm without it. */
const mayServeUntried = ({ settings, template, status }: World): boolean =>
  settings.before === undefined || template?.hash === status.stableRS;

/** The revision that skips the fewest gates: one that has passed them, one that serves already, and only then the spec's. */
function lastResort(w: ReplicaSetWorld): ReplicaSet | undefined {
  const newestFirst = w.replicaSets.toSorted((a, b) => b.revision - a.revision);
  const isRejected = ({ metadata: { annotations }, hash }: Revision) =>
    hash === w.status.currentPodHash || ABORTED_AT_REVISION in annotations;
  // One that came after the stable revision has been rolled back.
  const proven = newestFirst.filter(
    set => wasStable(set) && !isRejected(set) && set.metadata.annotations[REPLACES] !== w.status.stableRS,
  );
  const hasPods = (set: Revision) => set.size > 0;
  return (
    proven.find(hasPods) ??
    proven[0] ??
    newestFirst.find(hasPods) ??
    newestFirst.find(set => set === w.desired && !isRejected(set) && mayServeUntried(w))
  );
}

/** Nothing but the spec's template could give the Rollout any pod, and no ReplicaSet runs that yet. */
export const needsTemplateToServe = (w: World): boolean =>
  hasReplicaSets(w) &&
  needsLastResort(w) &&
  !w.desired &&
  !lastResort(w) &&
  mayServeUntried(w) &&
  !(w.stage === 'aborted' && hasCurrentTemplate(w));

/** The world as pods and traffic see it. With the stable ReplicaSet gone, the one that serves is treated as stable. */
export function servingWorld(w: ReplicaSetWorld): ReplicaSetWorld;
export function servingWorld(w: World): World;
export function servingWorld(w: World): World {
  return !w.stable && hasReplicaSets(w) && hasLostStable(w) ? withoutStable(w) : w;
}

const withoutStable = oncePerWorld((w: ReplicaSetWorld): ReplicaSetWorld => {
  const serving = needsLastResort(w) ? lastResort(w) : servingCurrent(w);
  if (!serving) return w;
  const old = w.replicaSets.filter(set => set !== serving && (set === w.current || w.old.includes(set)));
  return { ...w, stage: 'settled', stable: serving, current: serving, old, update: w };
});

/**
 * A step may need stable to take back pods or traffic, from a lower weight or an overtaken canary. Pods that
 * are starting look the same as pods that never will, so the step waits for half the progress deadline.
 * Then it goes on without them: the new revision may be the very fix that stable needs.
 */
export function givesUpAt(w: World): number | undefined {
  const isShort = w.stable !== undefined && mayBeAvailable(w.stable) < w.stable.size;
  if (!isShort || w.stage !== 'updating' || w.held || !w.stored.isClockRunning) return undefined;
  return hasTimedOut(w.status) ? 0 : (w.stored.since ?? w.now) + progressDeadlineMs(w.spec) / 2;
}

export const hasGivenUpOnStable = (w: World): boolean => (givesUpAt(w) ?? Infinity) <= w.now;

/** For a Rollout that has lost its status: the hash that was stable when this revision was aborted, if it was. A first deploy's is empty. */
export function stableAtLostAbort({ status }: World, set: Revision): string | undefined {
  const [revision, stable] = set.metadata.annotations[ABORTED_AT_REVISION]?.split(':') ?? [];
  const isRetried = status.abort === false;
  return !status.currentPodHash && !isRetried && revision === String(set.revision) ? stable : undefined;
}

/** The stable hash as it is on record. A StatefulSet that has been made again may know nothing of the one in status. */
export const recordedStable = ({ stateful, stable, status }: World): string | undefined =>
  stateful ? (stable?.hash ?? stateful.set.claim?.stable) : status.stableRS;

/** Which revision was stable, for a Rollout that has lost its status. Never an unfinished revision. */
export function recoverStable(w: World): Revision | undefined {
  if (w.stateful) return w.revisions.find(({ hash }) => hash === recordedStable(w));
  const running = w.replicaSets.filter(set => set.size > 0).sort((a, b) => a.revision - b.revision);
  const oldest = running.find(set => set !== w.desired) ?? running[0];
  // A first revision that never came up has no mark, and may have lost its last pod to the update.
  const replaced = w.replicaSets.find(
    set => set.hash === oldest?.metadata.annotations[REPLACES] && set.firstRevision < oldest.firstRevision,
  );
  return provenStable(w) ?? replaced ?? oldest;
}

/** After a lost status: which of ping-pong's Services is the stable one, if its pins show that it is ping. */
export function recoverPingPong(w: World, stableRS?: string): 'ping' | undefined {
  const { pingService, pongService } = w.spec.strategy?.canary?.pingPong ?? {};
  // One with no pin still reaches the stable pods, and one that is pinned to another revision does not.
  const likelihood = (name?: string) => {
    const hash = serviceNamed(w, name)?.hash;
    return hash === undefined ? 0 : hash === stableRS ? 1 : -1;
  };
  const isPing = likelihood(pingService) > likelihood(pongService);
  return !w.status.currentPodHash && stableRS && isPing ? 'ping' : undefined;
}

/** The stable hash of a Rollout that has lost both its status and its stable ReplicaSet in the middle of an update. */
export function missingStableOf(w: World, survivor: Revision): string | undefined {
  const replaced = wasStable(survivor) ? undefined : survivor.metadata.annotations[REPLACES];
  // One that is younger than the survivor has been made again, by a return to the stable template.
  const isThere = w.replicaSets.some(
    set => set.hash === replaced && set.firstRevision < survivor.firstRevision,
  );
  return isThere ? undefined : replaced;
}

/** By our mark, or by the Service that is pinned to it. */
export function provenStable(w: World): Revision | undefined {
  const markOf = (set: Revision) => Number(set.metadata.annotations[STABLE_AT_REVISION] ?? 0);
  const [marked] = w.replicaSets.filter(set => markOf(set) > 0).sort((a, b) => markOf(b) - markOf(a));
  // Argo Rollouts leaves no marks, so ours say nothing once it has run a later revision.
  const ranElsewhere = (set: Revision) => !(TEMPLATE_HASH in set.metadata.annotations);
  if (marked && !w.replicaSets.some(set => set.revision > marked.revision && ranElsewhere(set)))
    return marked;

  const { canary, blueGreen } = w.spec.strategy ?? {};
  const pinned = serviceNamed(w, canary?.stableService ?? blueGreen?.activeService)?.hash;
  const selected = w.replicaSets.find(set => set.hash === pinned);
  // An active Service moves before the checks that follow the switch, so it proves nothing of a revision that we began.
  const replaced = blueGreen && selected && !wasStable(selected) && selected.metadata.annotations[REPLACES];
  return w.replicaSets.find(set => set.hash === replaced && set.size > 0) ?? selected;
}
