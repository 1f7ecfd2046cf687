import { sameJson } from '../../api/json.js';
import { unless, type Problem } from '../../api/problem.js';
import type { IstioRouting } from '../../api/schema/traffic.js';
import { changesBy, usersTotal, type Changes } from '../common/changes.js';
import { managedRouteNames } from '../common/objects.js';
import type { RouterContext } from '../common/router.js';
import type { Destination, Route, VirtualService } from './kinds.js';
import { isManaged } from './managed-routes.js';

/** Picks out the routes of a VirtualService that a Rollout drives. */

export type Settings = NonNullable<IstioRouting['virtualService']>;

/** The Service in a host such as `web.shop.svc.cluster.local`. */
export const serviceOf = ({ destination }: Destination): string => destination?.host?.split('.')[0] ?? '';

/** How a route's destinations name the two sides. */
export interface Sides {
  readonly kind: 'subset' | 'Service';
  readonly stable: string;
  readonly canary: string;
  /** The DestinationRule's, if it is known: another host may have subsets of the same names. */
  readonly host?: string;
}

export function sidesOf(context: RouterContext, host?: string): Sides {
  const rule = context.canary.trafficRouting?.istio?.destinationRule;
  return rule
    ? { kind: 'subset', stable: rule.stableSubsetName, canary: rule.canarySubsetName, host }
    : { kind: 'Service', stable: context.stableService, canary: context.canaryService };
}

export function destinationsOf(route: Route, side: 'stable' | 'canary', sides: Sides): Destination[] {
  const service = sides.host?.split('.')[0] ?? '*';
  return (route.route ?? []).filter(entry =>
    sides.kind === 'subset'
      ? entry.destination?.subset === sides[side] && (service === '*' || serviceOf(entry) === service)
      : serviceOf(entry) === sides[side],
  );
}

/** The header and mirror routes that we added, under the names that the spec has now or had then. */
export function managedIn(service: VirtualService, context: RouterContext): Route[] {
  const recorded = changesBy(context.rollout.metadata, service)?.managedRoutes ?? [];
  const names = [...managedRouteNames(context), ...recorded.map(({ name }) => name)];
  return (service.spec.http ?? []).filter(route => isManaged(route, names));
}

/** The user's routes, each with its key in the record of our changes. */
export const usersRoutes = ({ spec }: VirtualService, managed: readonly Route[]): Map<Route, string> =>
  new Map(
    (['http', 'tls', 'tcp'] as const).flatMap(protocol =>
      (spec[protocol] ?? [])
        .filter(route => !managed.includes(route))
        .map((route, index) => [route, `${protocol}/${route.name ?? index}`] as const),
    ),
  );

export const changedRoutes = (routes: Map<Route, string>, sides: Sides, changes?: Changes): Route[] =>
  [...routes]
    .filter(([, id]) => usersTotal(changes, id) !== undefined)
    .map(([route]) => route)
    .filter(
      route =>
        destinationsOf(route, 'stable', sides).length === 1 &&
        destinationsOf(route, 'canary', sides).length === 1,
    );

/** One entry of the settings, with the routes that fit it. */
interface Choice {
  readonly field: string;
  readonly what: string;
  readonly routes: readonly Route[];
  readonly isAmbiguous?: boolean;
}

const distinct = <T>(values: readonly T[]): T[] => [...new Set(values)].sort();
const hasPort = ({ match = [] }: Route, port = 0) =>
  match.length === 0 ? port === 0 : match.every(entry => (entry.port ?? 0) === port);
const hasHosts = ({ match = [] }: Route, hosts: readonly string[] = []) =>
  sameJson(distinct(match.flatMap(({ sniHosts = [] }) => sniHosts)), distinct(hosts));

function choicesOf(
  { spec }: VirtualService,
  settings: Settings,
  sides: Sides,
  managed: readonly Route[],
): Choice[] {
  const { tls = [], tcp = [] } = spec;
  const http = (spec.http ?? []).filter(route => !managed.includes(route));
  // With none named, a protocol's only route is meant, unless the protocol has nothing to do with the canary.
  const orImplied = (named: Choice[], field: string, protocol: string, routes: Route[]): Choice[] =>
    named.length === 0 && routes.some(route => destinationsOf(route, 'canary', sides).length > 0)
      ? [{ field, what: `${protocol} route`, routes, isAmbiguous: routes.length > 1 }]
      : named;

  const byName = (settings.routes ?? []).map((name, index) => {
    const routes = http.filter(route => route.name === name);
    return {
      field: `routes[${index}]`,
      what: `HTTP route "${name}"`,
      routes,
      isAmbiguous: routes.length > 1,
    };
  });
  const byHosts = (settings.tlsRoutes ?? []).map(({ port, sniHosts = [] }, index) => ({
    field: `tlsRoutes[${index}]`,
    what: `TLS route for port ${port ?? 'unset'} and SNI hosts [${sniHosts.join(', ')}]`,
    routes: tls.filter(route => hasPort(route, port) && hasHosts(route, sniHosts)),
  }));
  const byPort = (settings.tcpRoutes ?? []).map(({ port }, index) => ({
    field: `tcpRoutes[${index}]`,
    what: `TCP route for port ${port ?? 'unset'}`,
    routes: tcp.filter(route => hasPort(route, port)),
  }));
  const choices = [
    // Manifests that run on Argo Rollouts may name HTTP routes of a VirtualService that has only TLS or TCP.
    ...(spec.http ? orImplied(byName, 'routes', 'HTTP', http) : []),
    ...orImplied(byHosts, 'tlsRoutes', 'TLS', tls),
    ...orImplied(byPort, 'tcpRoutes', 'TCP', tcp),
  ];
  const { kind, canary: name } = sides;
  return choices.length > 0 ? choices : [{ field: 'name', what: `route to ${kind} "${name}"`, routes: [] }];
}

/** Fields are relative to the VirtualService's settings. */
export function selectRoutes(
  service: VirtualService,
  settings: Settings,
  context: RouterContext,
  sides: Sides,
): { routes: Route[]; problems: Problem[] } {
  const subject = `VirtualService "${settings.name}"`;
  const faultsOf = (route: Route, { field, what }: Choice) =>
    (['stable', 'canary'] as const).flatMap(side => {
      const { kind, [side]: name } = sides;
      const count = destinationsOf(route, side, sides).length;
      const has = count === 0 ? 'no destination' : 'more than one destination';
      return unless(count === 1, field, `the ${what} of ${subject} has ${has} for ${kind} "${name}"`);
    });

  const managed = managedIn(service, context);
  const choices = choicesOf(service, settings, sides, managed);
  const problems = choices.flatMap(choice => {
    const { field, what, routes } = choice;
    if (routes.length === 0) return [{ field, message: `${subject} has no ${what}` }];
    if (choice.isAmbiguous)
      return [
        { field, message: `${subject} has more than one ${what}: name those to manage, each uniquely` },
      ];
    return routes.flatMap(route => faultsOf(route, choice));
  });
  // Among ambiguous routes, one that already gives the canary traffic is driven, so that an abort ends that.
  const isLive = (route: Route) => destinationsOf(route, 'canary', sides).some(({ weight }) => weight);
  const routes = choices.flatMap(choice =>
    choice.routes.filter(
      route => faultsOf(route, choice).length === 0 && (!choice.isAmbiguous || isLive(route)),
    ),
  );
  // A route that is no longer named follows the others until it is back at 0.
  const changes = changesBy(context.rollout.metadata, service);
  const leftOver = changedRoutes(usersRoutes(service, managed), sides, changes).filter(isLive);
  return { routes: [...new Set([...routes, ...leftOver])], problems };
}
