import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { targetOf } from '../../../api/object.js';
import { REPLICA_SETS } from '../../../api/resources.js';
import { routerContext } from '../../../routers/common/router.js';
import { canaryOf, goalOf } from '../position/goal.js';
import { mayPinFirst, pinning, type Pin } from '../traffic/services.js';
import { mayBeAvailable } from '../world/pods.js';
import { writeFailed } from '../world/problems.js';
import { enoughOf } from '../world/strategy.js';
import { serviceNamed, total, type ReplicaSetWorld, type World } from '../world/world.js';
import { allOf, firstOf } from './language.js';
import { resizing, type Resize } from './sizes.js';

/** A canary without a router: every available pod gets traffic, so sizes are all that there is to steer. */
export const basicPodsAndTraffic = allOf(
  pinning('point-stable-service', stablePins),
  pinning('point-canary-service', canaryPins),
  // Removals go first, because they make the room that growth needs.
  firstOf(resizing('remove-pods', removals), resizing('add-pods', additions)),
);

/** Every ReplicaSet with the size that the step wants for it, in the order in which they give up pods. */
function targets(w: ReplicaSetWorld): Resize[] {
  const goal = goalOf(w);
  const { current, stable } = w;
  return [
    ...w.old.map(set => ({ set, size: 0 })),
    ...(current && current !== stable ? [{ set: current, size: goal.canary }] : []),
    ...(stable ? [{ set: stable, size: goal.stable }] : []),
  ];
}

function removals(w: ReplicaSetWorld): Resize[] {
  return makingRoom(w, withinBudget(w)).filter(({ set }) => !writeFailed(w, targetOf(REPLICA_SETS, set)));
}

/** All removals share one budget: together they leave `replicas - maxUnavailable` pods available. */
function withinBudget(w: ReplicaSetWorld): Resize[] {
  const wanted = targets(w);
  const sizes = new Map(wanted.map(({ set }) => [set, set.size]));
  for (const { set, size: target } of wanted) {
    if (set.size <= target) continue;
    const elsewhere = wanted
      .filter(other => other.set !== set)
      .reduce((sum, other) => sum + Math.min(sizes.get(other.set) ?? 0, countedAvailable(w, other)), 0);
    const needed = w.replicas - w.budget.unavailable - elsewhere;
    sizes.set(set, Math.max(target, Math.min(worthKeeping(w, set), needed)));
  }
  // A pod that only waits for a Service to move is about to go, so no other removal may count on it.
  return [...sizes].map(([set, size]) => ({
    set,
    size: size === 0 && isLastEndpoint(w, set) ? Math.min(1, worthKeeping(w, set)) : size,
  }));
}

/** Unavailable pods go first and cost nothing. But stable's may only be starting, and are the way back. */
const worthKeeping = (w: ReplicaSetWorld, set: ReplicaSet): number =>
  set === w.stable ? set.size : mayBeAvailable(set);

/** Takes away pods that are not available, where the surge limit calls for it. */
function makingRoom(w: ReplicaSetWorld, sizes: Resize[]): Resize[] {
  const { current, stable } = w;
  if (w.stage !== 'updating' || w.held || !current) return sizes;
  const excess = sizes.reduce((sum, { size }) => sum + size, 0) - w.replicas - w.budget.surge;
  const isCrowdedOut =
    isReplacingCanary(w) &&
    excess >= 0 &&
    current.available === current.size &&
    current.size < goalOf(w).canary;
  return sizes.map(({ set, size }) => {
    // After a scale-in, the canary has more pods on order than the limit allows.
    if (set === current && excess > 0)
      return { set, size: Math.max(Math.min(size, Math.max(1, mayBeAvailable(set))), size - excess) };
    // A sick stable must not keep its own fix from getting a pod.
    if (set === stable && isCrowdedOut)
      return { set, size: Math.max(Math.min(size, mayBeAvailable(set)), size - excess - 1) };
    return { set, size };
  });
}

/** An overtaken canary still has pods. */
const isReplacingCanary = (w: ReplicaSetWorld): boolean => total(w.old, 'size') > 0;

/** With `replicaProgressThreshold`, the user has agreed to count a share of the canary's stragglers as up. */
function countedAvailable(w: ReplicaSetWorld, { set, size }: Resize): number {
  const enough = enoughOf(w.strategy, size);
  return set === w.current && enough > 0 ? Math.ceil((set.available * size) / enough) : set.available;
}

/** Within `replicas + maxSurge`. Stable grows first, unless it is a new canary that can free an old one's pods. */
function additions(w: ReplicaSetWorld): Resize[] {
  let room = w.replicas + w.budget.surge - total(w.replicaSets, 'size');
  return (isReplacingCanary(w) ? targets(w) : targets(w).reverse()).map(({ set, size }) => {
    const added = Math.max(0, Math.min(size - set.size, room));
    room -= added;
    return { set, size: set.size + added };
  });
}

/** A Service that is about to move keeps a pod until it has. */
function isLastEndpoint(w: ReplicaSetWorld, set: ReplicaSet): boolean {
  const successor = set === w.stable ? w.current : w.stable;
  const selected = [...stablePins(w), ...canaryPins(w)].some(({ service }) => service?.hash === set.hash);
  return selected && w.replicas > 0 && (successor?.available ?? 0) > 0;
}

/** Ping-pong's Services are one more pair, which swaps its roles at each promotion. */
const pairsOf = (w: World) =>
  (['services', 'pingPong'] as const).map(backends =>
    routerContext(w.rollout, canaryOf(w), backends, { services: [] }),
  );

function stablePins(w: World): Pin[] {
  return pairsOf(w).map(({ stableService }) => stablePin(w, stableService));
}

function canaryPins(w: World): Pin[] {
  return pairsOf(w).map(({ canaryService }) => canaryPin(w, canaryService));
}

/** At a weight of 100 stable has no pods left, so its Service follows the pods for as long as that lasts. */
function stablePin(w: World, name: string): Pin {
  const service = serviceNamed(w, name);
  const { current, stable } = w;
  if (!service || !stable) return {};
  const mayPin = mayPinFirst(w, { claimed: service.managedBy !== undefined }, stable);
  if (service.hash === undefined) return { service, hash: mayPin ? stable.hash : undefined };
  const selected = w.replicaSets.find(set => set.hash === service.hash);
  // An overtaken canary must be left for stable too, or its last pod could keep the new one from getting any.
  const wanted = current && w.replicas > 0 && goalOf(w).stable === 0 ? [current, stable] : [stable];
  const needed = Math.min(w.replicas, Math.max(1, selected?.available ?? 0));
  return { service, hash: wanted.find(set => set.available >= needed)?.hash ?? service.hash };
}

function canaryPin(w: World, name: string): Pin {
  const service = serviceNamed(w, name);
  const { current, stable } = w;
  if (!service || !stable) return {};
  // Once on the canary it stays there, pods or none: whoever tests the canary must not be shown stable.
  const canaryIsUp =
    current && goalOf(w).canary > 0 && (current.available > 0 || service.hash === current.hash);
  const wanted = canaryIsUp ? current : stable;
  const ready =
    service.hash === undefined && wanted === stable
      ? mayPinFirst(w, { claimed: service.managedBy !== undefined }, stable)
      : wanted.available >= Math.min(1, w.replicas);
  return { service, hash: ready ? wanted.hash : service.hash };
}
