import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { SECOND } from '../../../api/time.js';
import { isSelected, trafficOn } from '../../traffic/channels.js';
import { trafficRules } from '../../traffic/rules.js';
import { allOf } from '../language.js';
import { strayServices } from '../services.js';
import {
  abortDelayMs,
  deadlineOf,
  oldRetirees,
  resizing,
  retiring,
  to,
  wasStable,
  type Resize,
  type Retiree,
} from '../sizes.js';
import { isTwin, type World } from '../world.js';
import { canaryOf, goalOf, maxWeight, podsToCarry } from './goal.js';
import { podsForWeight, weightForPods } from './split.js';

/** A canary behind a router. Pods are added as the step asks, and removed only as live traffic allows. */
export const routedPodsAndTraffic = allOf(
  trafficRules,
  resizing('size-stable', w => [to(w.stable, stableSize(w))]),
  resizing('size-canary', w => (w.stage === 'updating' ? [canarySize(w)] : [])),
  resizing('follow-traffic-down', w =>
    w.stage === 'aborted' && w.stable && w.current && abortDelayMs(w) === 0 && isInUse(w, w.current)
      ? [to(w.current, stillNeeded(w, w.current))]
      : [],
  ),
  retiring('retire-aborted-canary', w =>
    w.stage === 'aborted' && w.stable && w.current && !isInUse(w, w.current)
      ? [afterSettling(w, { set: w.current, delayMs: abortDelayMs(w) })]
      : [],
  ),
  retiring('retire-old-revision', w =>
    oldRetirees(
      w,
      w.old.filter(set => !isInUse(w, set)),
      // A canary that was overtaken mid-update is nothing to go back to.
      set => !canaryOf(w).dynamicStableScale && (w.stage === 'settled' || wasStable(set)),
    ).map(retiree => (w.strategy.scaleDownDelaySeconds === 0 ? retiree : afterSettling(w, retiree))),
  ),
);

/** A proxy follows a route some seconds late, and until then still sends requests to the pods that it knew. */
const SETTLING_MS = 5 * SECOND;

function afterSettling(w: World, { set, delayMs }: Retiree): Retiree {
  // One that is cut short in a longer delay has been out of traffic for a while already.
  const hasSettled = set.available === 0 || (deadlineOf(set) ?? 0) > w.now + SETTLING_MS;
  return { set, delayMs: delayMs === 0 && !hasSettled ? SETTLING_MS : delayMs };
}

/** A Service without endpoints breaks some routers even at weight 0, so being selected counts as being in use. */
const isInUse = (w: World, set: ReplicaSet): boolean =>
  w.replicas > 0 &&
  !isTwin(w, set) &&
  (isSelected(w.channels, set.hash) ||
    strayServices(w).some(({ hash }) => hash === set.hash) ||
    trafficOn(w.channels, set.hash, maxWeight(w)) > 0 ||
    wasLastSeenInUse(w, set));

/** Subsets that cannot be read cannot be moved either, so the traffic is taken to be where it last was. */
function wasLastSeenInUse(w: World, set: ReplicaSet): boolean {
  const { canary, stable } = w.status.canary?.weights ?? {};
  return (
    (w.channels.some(
      channel =>
        channel.backends === 'subsets' && !(channel.stable && channel.canary && channel.weights.length > 0),
    ) ||
      (w.channels.length === 0 && !canary?.serviceName)) &&
    [canary, stable].some(side => side?.podTemplateHash === set.hash && side.weight > 0)
  );
}

function stillNeeded(w: World, set: ReplicaSet): number {
  const isOutOfSight = wasLastSeenInUse(w, set) || strayServices(w).some(({ hash }) => hash === set.hash);
  const weight = isOutOfSight ? maxWeight(w) : trafficOn(w.channels, set.hash, maxWeight(w));
  const forTraffic = podsForWeight(w.replicas, weight, maxWeight(w));
  return Math.min(set.size, Math.max(forTraffic, isInUse(w, set) ? 1 : 0));
}

function stableSize(w: World): number {
  const { stable, current, channels } = w;
  const routed = channels.filter(channel => channel.routers.length > 0);
  const canaryIsLive =
    routed.length > 0 &&
    routed.every(channel => channel.weights.length > 0 && channel.canary?.hash === current?.hash);
  // Until the canary side selects the new revision, stable must be able to take everything back.
  if (
    !stable ||
    !canaryOf(w).dynamicStableScale ||
    w.stage !== 'updating' ||
    !canaryIsLive ||
    current?.available === 0
  ) {
    return w.replicas;
  }
  const forTraffic = podsToCarry(w, trafficOn(routed, stable.hash, maxWeight(w)));
  return Math.max(goalOf(w).stable, forTraffic, isInUse(w, stable) ? 1 : 0);
}

/** Whether the canary has pods that the step does not want and that traffic does not need. */
export function canaryMustShrink(w: World): boolean {
  const wanted = canarySize(w);
  return wanted !== undefined && wanted.size < Math.max(wanted.set.size, wanted.set.pods);
}

function canarySize(w: World): Resize | undefined {
  if (!w.current) return undefined;
  const goal = goalOf(w);
  const byUsersChoice =
    goal.scaledByHand &&
    goal.canary > 0 &&
    w.channels.every(({ weights }) => Math.max(0, ...weights) <= goal.weight);
  return to(
    w.current,
    byUsersChoice ? goal.canary : Math.max(goal.canary, stillNeeded(w, w.current), podsToTakeOver(w)),
  );
}

/** What an overtaken canary still carries because a sick stable cannot, the new one must be able to take. */
function podsToTakeOver(w: World): number {
  if (
    w.held ||
    canaryOf(w).dynamicStableScale ||
    !w.stable ||
    w.stable.size < w.replicas ||
    goalOf(w).canary === 0
  )
    return 0;
  const beyondStable = maxWeight(w) - weightForPods(w.replicas, w.stable.available, maxWeight(w));
  const overtaken = w.old.map(set => trafficOn(w.channels, set.hash, maxWeight(w)));
  return podsForWeight(w.replicas, Math.min(beyondStable, Math.max(0, ...overtaken)), maxWeight(w));
}
