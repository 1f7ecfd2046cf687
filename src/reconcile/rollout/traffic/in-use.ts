import type { Revision } from '../../../api/kinds/revision.js';
import type { Service } from '../../../api/kinds/service.js';
import type { ClaimedSubset } from '../../../routers/common/router.js';
import { ROUTERS } from '../../../routers/index.js';
import { canaryOf, isRouted, loadOf, maxWeight, podsForWeight } from '../position/goal.js';
import { isBehindDoubt, isSelected, mayStillReach, trafficOn, type Channel } from '../world/channels.js';
import { deliver, ruleForEach, send } from '../world/language.js';
import { isDuplicate, type World } from '../world/world.js';
import { duePins, hasSelectorPolicy, leavingRevisions, pin } from './services.js';

/** Which of a revision's pods routed traffic still needs. No rule removes those. */

/** A Service without endpoints breaks some routers even at weight 0, so being selected counts as being in use. */
export const isInUse = (w: World, set: Revision): boolean =>
  w.replicas > 0 &&
  !isDuplicate(w, set) &&
  (isSelected(w.channels, set.hash) ||
    mayStillReach(w.channels, set.hash) ||
    isBehindStray(w, set) ||
    trafficOn(w.channels, set.hash, maxWeight(w)) > 0 ||
    wasLastSeenInUse(w, set));

/** Subsets that cannot be read cannot be moved either, so the traffic is taken to be where it last was. */
function wasLastSeenInUse(w: World, set: Revision): boolean {
  // Both sides have been found by their pins.
  if (straySubsets(w).length >= 2) return false;
  const { canary, stable } = w.status.canary?.weights ?? {};
  const isUnread = ({ backends, stable, canary, weights }: Channel) =>
    backends === 'subsets' && !(stable && canary && weights.length > 0);
  const isOutOfSight = w.channels.length === 0 ? !canary?.serviceName : w.channels.some(isUnread);
  return isOutOfSight && [canary, stable].some(side => side?.podTemplateHash === set.hash && side.weight > 0);
}

export function podsInUse(w: World, set: Revision): number {
  const isOutOfSight =
    wasLastSeenInUse(w, set) || isBehindStray(w, set) || isBehindDoubt(w.channels, set.hash);
  const weight = isOutOfSight ? maxWeight(w) : trafficOn(w.channels, set.hash, maxWeight(w));
  const forTraffic = podsForWeight(w.replicas, loadOf(w, weight), maxWeight(w));
  return Math.min(set.size, Math.max(forTraffic, isInUse(w, set) ? 1 : 0));
}

const isBehindStray = (w: World, set: Revision): boolean =>
  [...strayServices(w), ...straySubsets(w)].some(({ hash }) => hash === set.hash);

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
        : [strategy.stableService, strategy.canaryService, ...Object.values(strategy.pingPong ?? {})];
  return w.observed.services.filter(
    ({ metadata, managedBy }) => managedBy === w.rollout.metadata.name && !steered.includes(metadata.name),
  );
}

/** The same for subsets. A valid spec hands those back instead. */
function straySubsets(w: World, field?: string): ClaimedSubset[] {
  const { claimedSubsets } = w.observed;
  if (!claimedSubsets || w.isValid) return [];
  const steered = w.channels
    .filter(({ stable, canary }) => stable && canary)
    .flatMap(({ routers }) => routers.flatMap(({ router, objects }) => router.pinned?.(objects) ?? []))
    .map(({ metadata }) => metadata.uid);
  const claimed = field ? (claimedSubsets[field] ?? []) : Object.values(claimedSubsets).flat();
  return claimed.filter(({ holder }) => !steered.includes(holder.metadata.uid));
}

/** An abort that the routers cannot carry out moves all traffic at once, so a stable that we may have shrunk must be whole. */
function mayCallBack(w: World): boolean {
  const { dynamicStableScale, trafficRouting } = canaryOf(w);
  const mayBeShrunk = isRouted(w) && (dynamicStableScale === true || !trafficRouting);
  const needed = Math.max(1, mayBeShrunk ? w.replicas : 0);
  const isOnlyOneLeft = w.stage === 'aborted' || !w.current || w.update !== undefined;
  return isOnlyOneLeft && !w.isValid && (w.stable?.available ?? 0) >= needed;
}

/** They may still carry a canary's traffic, and moving them is the only way left to bring it back. */
export const callBackStrays = ruleForEach('call-back-stray', {
  when: w => (w.stable && mayCallBack(w) ? [...serviceCalls(w, w.stable), ...subsetCalls(w, w.stable)] : []),
  because: (w, { what }) => `${what} should select ${w.stable?.hash ?? ''}`,
  then: (_, { change }) => [change],
});

function serviceCalls(w: World, { hash }: Revision) {
  const pinned = strayServices(w).filter(service => service.hash !== undefined);
  return duePins(pinned.map(service => ({ service, hash }))).map(due => ({
    what: `Service ${due.service.metadata.name}`,
    change: pin(w, due),
  }));
}

const subsetCalls = (w: World, stable: Revision) =>
  ROUTERS.flatMap(({ field, claims }) => {
    const moving = straySubsets(w, field).filter(
      subset => subset.hash !== stable.hash && fits(w, stable, subset),
    );
    return claims?.repin(moving, stable.hash, hasSelectorPolicy(w)) ?? [];
  }).map(write => ({
    what: `the subsets of ${write.target.resource.kind} ${write.target.name}`,
    change: deliver(write),
  }));

/** Whether a subset would have any pod of this revision. It may also select by labels that the mesh gives a pod. */
const fits = (w: World, set: Revision, { labels }: ClaimedSubset): boolean =>
  Object.entries(labels).every(
    ([key, value]) =>
      set.podLabels[key] === value || !w.replicaSets.some(({ podLabels }) => key in podLabels),
  );

const mayReleaseRoutes = (w: World): boolean =>
  // A typo in a name must not open the real route to every revision.
  w.isSpecInForce &&
  // Nor may a route's weight go back to a stable that we have shrunk.
  (w.stable?.size ?? w.replicas) >= w.replicas &&
  // Without a router those pods go at once, and until then a subset that is let go would select them.
  (isRouted(w) || w.strategy.kind === 'blueGreen' || leavingRevisions(w).length === 0);

export const releaseRoutes = ruleForEach('release-route', {
  when: w => (w.observed.releases.length > 0 && mayReleaseRoutes(w) ? w.observed.releases : []),
  because: (_, { target }) => `the strategy no longer names ${target.resource.kind} ${target.name}`,
  then: (_, write) => [send(write)],
});
