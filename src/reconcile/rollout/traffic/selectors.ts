import type { Split } from '../../../routers/common/router.js';
import { goalOf, maxWeight } from '../position/goal.js';
import { podsForWeight } from '../position/split.js';
import { highestWeight, lowestWeight, routeWrites, type Channel } from '../world/channels.js';
import { writeFailed } from '../world/problems.js';
import { enoughOf } from '../world/strategy.js';
import type { World } from '../world/world.js';
import { mayPinFirst } from './services.js';
import { canaryCanTakeOver, selectsCanary } from './weight.js';

/** The stable side moves to the stable revision once that has the pods for the side's share of traffic. */
export function nextStableHash(w: World, channel: Channel): string | undefined {
  const { stable } = w;
  const side = channel.stable;
  if (!stable || !side) return undefined;
  if (side.hash === undefined) return mayPinFirst(w, side, stable) ? stable.hash : undefined;
  const share = channel.routers.length > 0 ? maxWeight(w) - lowestWeight(channel) : 0;
  // An old revision that is short of pods itself is not worth waiting on.
  const selected = w.replicaSets.find(set => set.hash === side.hash);
  const toMatch = w.stage === 'updating' && selected === w.current ? Infinity : (selected?.available ?? 0);
  const needed = Math.min(enoughOf(w.strategy, podsForWeight(w.replicas, share, maxWeight(w))), toMatch);
  return stable.available >= Math.max(needed, Math.min(1, w.replicas)) ? stable.hash : side.hash;
}

/** The canary side moves to the new revision once that has pods, and rests on stable once it has no traffic. */
export function nextCanaryHash(w: World, channel: Channel, split: Split): string | undefined {
  const { current, stable } = w;
  const side = channel.canary;
  if (!current || !stable || !side) return undefined;
  const live = highestWeight(channel);
  const isIdle = live === 0 && !channel.hasManagedRoutes;

  // The weight stands still at 0, or where a sick stable cannot take an earlier canary's traffic back.
  const weightStandsStill = split.canaryWeight === live && !channel.hasManagedRoutes;
  if ((weightStandsStill || side.hash === undefined) && canaryCanTakeOver(w, channel)) return current.hash;

  // Load balancers gate the readiness of pods that a Service already selects when they are made.
  if (channel.backends === 'pingPong') return w.stage === 'updating' && isIdle ? current.hash : side.hash;

  // Whoever tests the canary must not be shown stable, unless an empty Service would take the route down.
  const needsEndpoints = channel.routers.some(({ router }) => router.needsEndpoints);
  if (selectsCanary(w, channel) && goalOf(w).canary > 0 && (current.available > 0 || !needsEndpoints))
    return side.hash;

  // With a router that cannot be written, moving the selector is what brings the traffic back.
  const isFree = isIdle || (split.canaryWeight === 0 && isRouterFailing(w, channel, split));
  const stableIsThere =
    (!channel.stable || split.stableHash === stable.hash) && stable.available >= Math.min(1, w.replicas);
  const mayPin = side.hash !== undefined || mayPinFirst(w, side, stable);
  return isFree && stableIsThere && mayPin ? stable.hash : side.hash;
}

const isRouterFailing = (w: World, channel: Channel, split: Split): boolean =>
  routeWrites(channel, split).some(({ target }) => writeFailed(w, target));
