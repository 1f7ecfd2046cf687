import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { SECOND } from '../../../api/time.js';
import { wasStable } from '../../analysis/evidence.js';
import {
  canaryOf,
  goalOf,
  loadOf,
  maxWeight,
  podsForWeight,
  podsToCarry,
  weightForPods,
} from '../position/goal.js';
import { hasGivenUpOnStable } from '../position/stable.js';
import { surgeCap } from '../position/surge.js';
import { isInUse, podsInUse } from '../traffic/in-use.js';
import { trafficRules } from '../traffic/shift.js';
import { isBehindDoubt, isIgnored, isSticky, stableHashOf, trafficOn } from '../world/channels.js';
import { scaledSize, type ReplicaSetWorld } from '../world/world.js';
import { allOf } from './language.js';
import {
  abortDelayMs,
  deadlineOf,
  oldScaleDowns,
  resizing,
  retiring,
  to,
  type Resize,
  type ScaleDown,
} from './sizes.js';

/** A canary behind a router. Pods are added as the step asks, and removed only as live traffic allows. */
export const routedPodsAndTraffic = allOf(
  // Selectors and weights follow the pods that are available.
  trafficRules,

  resizing('size-stable', w => [to(w.stable, stableSize(w))]),
  resizing('size-canary', w => (w.stage === 'updating' ? [canarySize(w)] : [])),

  // After an abort the canary keeps its pods for a while, unless it is to shrink as its traffic does.
  resizing('follow-traffic-down', w =>
    abortedSet(w)
      .filter(set => abortDelayMs(w) === 0 && isInUse(w, set))
      .map(set => to(set, podsInUse(w, set))),
  ),
  retiring('retire-aborted-canary', w =>
    abortedSet(w)
      .filter(set => !isInUse(w, set))
      .map(set => afterSettling(w, { set, delayMs: abortDelayMs(w) })),
  ),

  // Earlier revisions go once no traffic reaches them.
  retiring('retire-old-revision', w =>
    oldScaleDowns(
      w,
      w.old.filter(set => set.size > 0 && !isInUse(w, set)),
      // A canary that was overtaken mid-update, or that never came up, is nothing to go back to.
      set =>
        !canaryOf(w).dynamicStableScale && (wasStable(set) || (w.stage === 'settled' && set.available > 0)),
    ).map(scaleDown => (w.strategy.scaleDownDelaySeconds === 0 ? scaleDown : afterSettling(w, scaleDown))),
  ),
);

const abortedSet = ({ stage, current }: ReplicaSetWorld) => (stage === 'aborted' && current ? [current] : []);

/** A proxy follows a route some seconds late, and until then still sends requests to the pods that it knew. */
export const SETTLING_MS = 5 * SECOND;

function afterSettling(w: ReplicaSetWorld, { set, delayMs }: ScaleDown): ScaleDown {
  // One that is cut short in a longer delay has been out of traffic for a while already.
  const hasSettled = set.available === 0 || (deadlineOf(set) ?? 0) > w.now + SETTLING_MS;
  return { set, delayMs: delayMs === 0 && !hasSettled ? SETTLING_MS : delayMs };
}

export function stableSize(w: ReplicaSetWorld): number {
  const { stable, current, channels } = w;
  const routed = channels.filter(channel => channel.routers.length > 0);
  const canaryIsLive =
    routed.length > 0 &&
    routed.every(channel => channel.weights.length > 0 && channel.canary?.hash === current?.hash);
  // Until the canary side selects the new revision, stable must be able to take everything back.
  const mayShrink = canaryOf(w).dynamicStableScale && w.stage === 'updating';
  if (!stable || !mayShrink || !canaryIsLive || current?.available === 0) return w.replicas;
  if (routed.some(channel => isSticky(channel) || isIgnored(channel))) return w.replicas;
  // A stable side that is still to come back to it will bring the traffic of the revision that it selects.
  const elsewhere = routed
    .flatMap(channel => stableHashOf(channel) ?? [])
    .filter(hash => hash !== stable.hash);
  const hashes = [stable.hash, ...elsewhere];
  const forTraffic = podsToCarry(w, Math.max(...hashes.map(hash => trafficOn(routed, hash, maxWeight(w)))));
  // Until the routes confirm their weights, it keeps the share of the pods that it has.
  const kept = hashes.some(hash => isBehindDoubt(routed, hash))
    ? Math.min(w.replicas, scaledSize(w, stable))
    : 0;
  return Math.max(goalOf(w).stable, forTraffic, kept, isInUse(w, stable) || elsewhere.length > 0 ? 1 : 0);
}

/** Under a cap, an update goes on only once stable has made room for whatever follows. */
export const stableMustShrink = (w: ReplicaSetWorld): boolean =>
  surgeCap(w) !== undefined && (w.stable?.size ?? 0) > stableSize(w);

/** Whether the canary has pods that the step does not want and that traffic does not need. */
export function canaryMustShrink(w: ReplicaSetWorld): boolean {
  const wanted = canarySize(w);
  return wanted !== undefined && wanted.size < Math.max(wanted.set.size, wanted.set.pods);
}

export function canarySize(w: ReplicaSetWorld): Resize | undefined {
  if (!w.current) return undefined;
  const goal = goalOf(w);
  const byUsersChoice =
    goal.scaledByHand &&
    goal.canary > 0 &&
    w.channels.every(({ weights }) => Math.max(0, ...weights) <= goal.weight);
  const needed = byUsersChoice ? 0 : Math.max(podsInUse(w, w.current), podsToTakeOver(w));
  return to(w.current, Math.max(Math.min(goal.canary, roomForCanary(w, w.current)), needed));
}

/** The size that `maxSurge` leaves the canary. Weight follows its pods and stable follows weight, which makes more room. */
function roomForCanary(w: ReplicaSetWorld, current: ReplicaSet): number {
  const cap = surgeCap(w);
  const count = (set: ReplicaSet) => Math.max(set.size, set.pods);
  const overtaken = w.old.reduce((sum, set) => sum + count(set), 0);
  // An earlier canary that a sick stable cannot relieve makes room only once this one has taken over.
  const isRelieving = () => w.old.some(set => set.size > 0) && hasGivenUpOnStable(w);
  if (cap === undefined || !w.stable || isRelieving()) return Infinity;

  // A side that is not pinned yet sends its traffic to stable's pods too.
  const pinned = w.channels.filter(({ canary }) => canary?.hash === current.hash);
  const weight = trafficOn(pinned, current.hash, maxWeight(w));
  const ofStable = Math.max(count(w.stable), stableSize(w));
  // Stable keeps more than this while any route has yet to follow.
  const hasMadeRoom = overtaken === 0 && ofStable <= Math.max(1, podsToCarry(w, maxWeight(w) - weight));
  // Rounding and `minPodsPerReplicaSet` can use up the surge. So once stable has no more to give, the canary may
  // always have the pods for the next unit of weight, and no size can stick.
  const fewest = podsToCarry(w, loadOf(w, hasMadeRoom ? weight + 1 : weight));
  return Math.max(current.size, fewest, cap - ofStable - overtaken);
}

/** What an overtaken canary still carries because a sick stable cannot, the new one must be able to take. */
function podsToTakeOver(w: ReplicaSetWorld): number {
  if (w.held || canaryOf(w).dynamicStableScale || goalOf(w).canary === 0) return 0;
  if (!w.stable || w.stable.size < w.replicas) return 0;
  const beyondStable = maxWeight(w) - weightForPods(w.replicas, w.stable.available, maxWeight(w));
  const overtaken = w.old.map(set => trafficOn(w.channels, set.hash, maxWeight(w)));
  return podsForWeight(
    w.replicas,
    loadOf(w, Math.min(beyondStable, Math.max(0, ...overtaken))),
    maxWeight(w),
  );
}
