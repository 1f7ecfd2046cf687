/**
 * A load balancer that keeps its own list of a Service's pods empties it when the selector moves, and sends requests to
 * the new pods only once each has passed a health check. Nothing in the cluster says when, so weight waits a set time.
 */
import { PINNED_AT } from '../../../api/names.js';
import { selects } from '../../../api/selector.js';
import { parseTime, SECOND } from '../../../api/time.js';
import { servingWorld } from '../position/stable.js';
import type { Channel, Side } from '../world/channels.js';
import { DEFAULTS } from '../world/strategy.js';
import type { World } from '../world/world.js';

/** Ping-pong moves a selector before its pods are made, so that their readiness can wait for the load balancer. */
export const registersTargets = ({ backends, routers }: Channel): boolean =>
  backends === 'services' && routers.some(({ router }) => router.registersTargets);

/** When a side that has just moved can take traffic. Undefined once it can. */
function registeredAt(w: World, channel: Channel, side: Side | undefined): number | undefined {
  const pinnedAt = registersTargets(channel) && parseTime(side?.service?.metadata.annotations[PINNED_AT]);
  const seconds = w.settings.targetRegistrationSeconds ?? DEFAULTS.targetRegistrationSeconds;
  return pinnedAt && pinnedAt + seconds * SECOND > w.now ? pinnedAt + seconds * SECOND : undefined;
}

/** A Service that selects a label of the canary's role loses its pods at the promotion, though it keeps their hash. */
const leadsToStable = ({ stable }: World, side: Side | undefined): boolean =>
  stable !== undefined &&
  side?.hash === stable.hash &&
  selects({ matchLabels: side.service?.selector }, stable.podLabels);

/** After a promotion the canary side leads to the same pods, so it keeps the traffic. An abort has no such side. */
export const stableRegisteredAt = (w: World, channel: Channel): number | undefined =>
  channel.stable?.hash === channel.canary?.hash &&
  leadsToStable(w, channel.canary) &&
  channel.weights.some(weight => weight > 0)
    ? registeredAt(w, channel, channel.stable)
    : undefined;

export const canaryRegisteredAt = (w: World, channel: Channel): number | undefined =>
  w.stage === 'updating' && channel.canary?.hash === w.current?.hash
    ? registeredAt(w, channel, channel.canary)
    : undefined;

/** The Service whose targets the weight is waiting for. */
export function awaitedTargets(world: World): { service: string; until: number } | undefined {
  const w = servingWorld(world);
  for (const channel of w.channels) {
    const [stable, canary] = [stableRegisteredAt(w, channel), canaryRegisteredAt(w, channel)];
    if (stable) return { service: channel.context.stableService, until: stable };
    if (canary) return { service: channel.context.canaryService, until: canary };
  }
  return undefined;
}

export const targetsOf = ({ service }: { service: string }): string =>
  `the load balancer to register the pods of Service ${service}`;
