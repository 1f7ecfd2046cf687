import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Service } from '../../../api/kinds/service.js';
import { canaryOf, isRouted, loadOf, maxWeight, podsForWeight } from '../position/goal.js';
import { isBehindDoubt, isSelected, trafficOn, type Channel } from '../world/channels.js';
import { ruleForEach, send } from '../world/language.js';
import { isDuplicate, type World } from '../world/world.js';
import { pinning } from './services.js';

/** Which of a revision's pods routed traffic still needs. No rule removes those. */

/** A Service without endpoints breaks some routers even at weight 0, so being selected counts as being in use. */
export const isInUse = (w: World, set: ReplicaSet): boolean =>
  w.replicas > 0 &&
  !isDuplicate(w, set) &&
  (isSelected(w.channels, set.hash) ||
    isBehindStrayService(w, set) ||
    trafficOn(w.channels, set.hash, maxWeight(w)) > 0 ||
    wasLastSeenInUse(w, set));

/** Subsets that cannot be read cannot be moved either, so the traffic is taken to be where it last was. */
function wasLastSeenInUse(w: World, set: ReplicaSet): boolean {
  const { canary, stable } = w.status.canary?.weights ?? {};
  const isUnread = ({ backends, stable, canary, weights }: Channel) =>
    backends === 'subsets' && !(stable && canary && weights.length > 0);
  const isOutOfSight = w.channels.length === 0 ? !canary?.serviceName : w.channels.some(isUnread);
  return isOutOfSight && [canary, stable].some(side => side?.podTemplateHash === set.hash && side.weight > 0);
}

export function podsInUse(w: World, set: ReplicaSet): number {
  const isOutOfSight =
    wasLastSeenInUse(w, set) || isBehindStrayService(w, set) || isBehindDoubt(w.channels, set.hash);
  const weight = isOutOfSight ? maxWeight(w) : trafficOn(w.channels, set.hash, maxWeight(w));
  const forTraffic = podsForWeight(w.replicas, loadOf(w, weight), maxWeight(w));
  return Math.min(set.size, Math.max(forTraffic, isInUse(w, set) ? 1 : 0));
}

const isBehindStrayService = (w: World, set: ReplicaSet): boolean =>
  strayServices(w).some(({ hash }) => hash === set.hash);

/** Services that we have pinned, and that a mistake in the spec or a missing route has put out of the usual rules' reach. */
function strayServices(w: World): Service[] {
  const { strategy } = w;
  const steered =
    strategy.kind === 'blueGreen'
      ? [strategy.activeService, strategy.previewService]
      : isRouted(w)
        ? w.channels
            .filter(({ backends, weights }) => backends === 'services' || weights.length > 0)
            .flatMap(({ stable, canary }) => [stable, canary].map(side => side?.service?.metadata.name))
        : [strategy.stableService, strategy.canaryService];
  return w.observed.services.filter(
    ({ metadata, managedBy }) => managedBy === w.rollout.metadata.name && !steered.includes(metadata.name),
  );
}

/** An abort that the routers cannot carry out moves all traffic at once, so a stable that we may have shrunk must be whole. */
function mayCallBack(w: World): boolean {
  const { dynamicStableScale, trafficRouting } = canaryOf(w);
  const mayBeShrunk = isRouted(w) && (dynamicStableScale === true || !trafficRouting);
  const needed = Math.max(1, mayBeShrunk ? w.replicas : 0);
  const isCanaryOut = w.stage === 'aborted' || !w.current;
  return isCanaryOut && !w.isValid && (w.stable?.available ?? 0) >= needed;
}

/** They may still carry a canary's traffic, and moving them is the only way left to bring it back. */
export const callBackStrayServices = pinning('call-back-stray-service', w =>
  mayCallBack(w)
    ? strayServices(w)
        .filter(({ hash }) => hash !== undefined)
        .map(service => ({ service, hash: w.stable?.hash }))
    : [],
);

export const releaseRoutes = ruleForEach('release-route', {
  // A typo in a name must not open the real route to every revision.
  // Nor may a route's weight go back to a stable that we have shrunk.
  when: w => (w.isSpecInForce && (w.stable?.size ?? w.replicas) >= w.replicas ? w.observed.releases : []),
  because: (_, { target }) => `the strategy no longer names ${target.resource.kind} ${target.name}`,
  then: (_, write) => [send(write)],
});
