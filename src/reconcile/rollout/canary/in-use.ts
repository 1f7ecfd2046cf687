import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { isSelected, trafficOn } from '../../traffic/channels.js';
import { strayServices } from '../services.js';
import { isTwin, type World } from '../world.js';
import { maxWeight } from './goal.js';
import { podsForWeight } from './split.js';

/** Which of a revision's pods routed traffic still needs. No rule removes those. */

/** A Service without endpoints breaks some routers even at weight 0, so being selected counts as being in use. */
export const isInUse = (w: World, set: ReplicaSet): boolean =>
  w.replicas > 0 &&
  !isTwin(w, set) &&
  (isSelected(w.channels, set.hash) ||
    isBehindStrayService(w, set) ||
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

export function podsInUse(w: World, set: ReplicaSet): number {
  const isOutOfSight = wasLastSeenInUse(w, set) || isBehindStrayService(w, set);
  const weight = isOutOfSight ? maxWeight(w) : trafficOn(w.channels, set.hash, maxWeight(w));
  const forTraffic = podsForWeight(w.replicas, weight, maxWeight(w));
  return Math.min(set.size, Math.max(forTraffic, isInUse(w, set) ? 1 : 0));
}

const isBehindStrayService = (w: World, set: ReplicaSet): boolean =>
  strayServices(w).some(({ hash }) => hash === set.hash);
