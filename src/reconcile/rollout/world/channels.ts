import type { Rollout } from '../../../api/kinds/rollout.js';
import type { Service, ServicePort } from '../../../api/kinds/service.js';
import { within, type Problem } from '../../../api/problem.js';
import type { CanaryStrategy } from '../../../api/schema/rollout.js';
import type { Doubt } from '../../../routers/common/acceptance.js';
import {
  routerContext,
  type Backends,
  type RouteCalls,
  type Router,
  type RouterContext,
  type Routes,
  type RouteWrite,
  type Selector,
  type Split,
} from '../../../routers/common/router.js';
import { routersOf } from '../../../routers/index.js';
import type { Observed } from './observe.js';
import type { Strategy } from './strategy.js';

/** A selector, with the Service that holds it. A subset's selector is written by its router. */
export interface Side extends Selector {
  readonly service?: Service;
}

/**
 *                    ┌─ weight ─▶ canary side ─▶ a revision
 *   routers' routes ─┤
 *                    └─ the rest ▶ stable side ─▶ a revision
 *
 * The routes that share one pair of selectors. Most Rollouts have a single channel.
 */
export interface Channel {
  readonly backends: Backends;
  readonly context: RouterContext;
  readonly stable?: Side;
  readonly canary?: Side;
  readonly routers: readonly {
    readonly router: Router;
    readonly objects: unknown;
    readonly routes: Routes;
  }[];
  /** The canary side's weight in every route. They differ while a change is under way. */
  readonly weights: readonly number[];
  /** The weight that we last gave the canary side, where stable shrinks and so could not take it from a sync. */
  readonly writtenWeight: number;
  /** Why the routes may be giving the sides other weights than those. */
  readonly doubt?: Doubt;
  readonly hasManagedRoutes: boolean;
  /** Another Rollout manages one of its Services, so the routes are that Rollout's too. */
  readonly isContested: boolean;
  /** The canary Service is missing, and one that the spec no longer names may still have the canary's weight. */
  readonly isMisnamed: boolean;
}

export function channelsOf(rollout: Rollout, canary: CanaryStrategy, observed: Observed): Channel[] {
  if (!canary.trafficRouting) return [];
  const sideOf = (name: string): Side | undefined => {
    const service = observed.services.find(({ metadata }) => metadata.name === name);
    const isOurs = (service?.managedBy ?? rollout.metadata.name) === rollout.metadata.name;
    return service && isOurs
      ? { service, hash: service.hash, claimed: service.managedBy !== undefined }
      : undefined;
  };
  const isOffStable = ({ hash, managedBy, metadata }: Service) =>
    managedBy === rollout.metadata.name &&
    metadata.name !== canary.stableService &&
    hash !== undefined &&
    hash !== rollout.status?.stableRS;
  const used = routersOf(canary);
  const { services, replicaSets, memory } = observed;
  const channels = (['pingPong', 'subsets', 'services'] as const).map((backends): Channel => {
    const context = routerContext(rollout, canary, backends, {
      services,
      replicaSets,
      results: memory.results,
    });
    const routers = used
      .filter(router => router.backends(canary, observed.routing[router.field]) === backends)
      .map(router => {
        const objects = observed.routing[router.field];
        return { router, objects, routes: router.read(objects, context) };
      });
    const sides =
      backends === 'subsets'
        ? routers[0]?.routes.subsets
        : { stable: sideOf(context.stableService), canary: sideOf(context.canaryService) };
    const written = routers.map(({ routes }) => (routes.weights.length > 0 && routes.writtenWeight) || 0);
    const doubts = routers.flatMap(({ routes }) => routes.doubts ?? []);
    return {
      backends,
      context,
      ...sides,
      routers,
      weights: routers.flatMap(({ routes }) => routes.weights),
      writtenWeight: canary.dynamicStableScale ? Math.max(0, ...written) : 0,
      doubt: doubts.find(({ isRefusal }) => isRefusal) ?? doubts[0],
      hasManagedRoutes: routers.some(({ routes }) => routes.hasManagedRoutes),
      isMisnamed: backends === 'services' && !sides?.canary && observed.services.some(isOffStable),
      isContested: [context.stableService, context.canaryService].some(
        name => !sideOf(name) && observed.services.some(({ metadata }) => metadata.name === name),
      ),
    };
  });
  return channels.filter(({ routers, stable, canary }) => routers.length > 0 || (stable ?? canary));
}

/** What an invalid spec falls back on: the last valid routing, as long as one of its routes is still there. */
export function earlierRouting(observed: Observed): { strategy: Strategy; channels: Channel[] } | undefined {
  if (!observed.earlier) return undefined;
  const { rollout, routing } = observed.earlier;
  const canary = rollout.spec.strategy?.canary ?? {};
  const channels = channelsOf(rollout, canary, { ...observed, routing });
  const isThere = channels.some(({ weights, stable }) => weights.length > 0 && stable);
  return isThere ? { strategy: { kind: 'canary', ...canary }, channels } : undefined;
}

export const routingProblems = (channels: readonly Channel[]): Problem[] =>
  channels.flatMap(({ routers }) =>
    routers.flatMap(({ router, routes }) =>
      within(`spec.strategy.canary.trafficRouting.${router.field}`, routes.problems),
    ),
  );

/** The ports on which routes reach a side. */
export const portsOf = (channels: readonly Channel[], side: 'stable' | 'canary'): readonly ServicePort[] =>
  channels
    .flatMap(channel => channel.routers.map(({ routes }) => routes.ports ?? channel[side]?.service?.ports))
    .find(ports => ports?.length) ?? [];

const drivenIn = ({ isContested, isMisnamed, routers }: Channel) =>
  isContested || isMisnamed ? [] : routers;

export const routeWrites = (channel: Channel, split: Split): RouteWrite[] =>
  drivenIn(channel).flatMap(({ router, objects }) => router.write(objects, channel.context, split));

export const routeCalls = (channel: Channel, split: Split): RouteCalls[] =>
  drivenIn(channel).flatMap(({ router }) => router.calls?.(channel.context, split) ?? []);

export const highestWeight = ({ weights, writtenWeight }: Channel): number =>
  Math.max(writtenWeight, ...weights);
export const lowestWeight = ({ weights }: Channel): number => (weights.length > 0 ? Math.min(...weights) : 0);

// A side that a sync has unpinned is about to select its own revision again.
export const stableHashOf = ({ stable, context }: Channel) =>
  stable && (stable.hash ?? context.rollout.status?.stableRS);
const canaryHashOf = ({ canary, context }: Channel) =>
  canary && (canary.hash ?? context.rollout.status?.currentPodHash);

/** The largest share of any route's traffic that reaches a revision. */
export function trafficOn(channels: readonly Channel[], hash: string, maxWeight: number): number {
  const shares = channels.map(channel => {
    const viaCanary = canaryHashOf(channel) === hash ? highestWeight(channel) : 0;
    // Services that no route leads to have no known share.
    const viaStable =
      stableHashOf(channel) === hash && channel.routers.length > 0 ? maxWeight - lowestWeight(channel) : 0;
    return Math.min(maxWeight, viaCanary + viaStable);
  });
  return Math.max(0, ...shares);
}

/** Sessions that began on stable stay there, however little weight it has left. */
export const isSticky = ({ routers }: Channel): boolean => routers.some(({ routes }) => routes.isSticky);

/** The proxy ignores a route's weights, and gives stable every request. */
export const isIgnored = ({ routers }: Channel): boolean =>
  routers.some(({ routes }) => routes.doubts?.some(doubt => doubt.isIgnored));

/** Whether a revision is behind a side whose real weight is not known. */
export const isBehindDoubt = (channels: readonly Channel[], hash: string): boolean =>
  mayStillReach(channels, hash) ||
  channels.some(channel => channel.doubt && [stableHashOf(channel), canaryHashOf(channel)].includes(hash));

/** A plugin may route by hash, so a revision that the sides have left is reached until it has confirmed the move. */
export const mayStillReach = (channels: readonly Channel[], hash: string): boolean =>
  channels.some(({ routers }) => routers.some(({ routes }) => routes.earlierHashes?.includes(hash)));

/** Ping-pong's idle Service is left on the old revision on purpose, so it holds no pod. */
export const isSelected = (channels: readonly Channel[], hash: string): boolean =>
  channels.some(
    channel =>
      stableHashOf(channel) === hash ||
      (channel.canary?.hash === hash && (channel.backends !== 'pingPong' || channel.hasManagedRoutes)),
  );
