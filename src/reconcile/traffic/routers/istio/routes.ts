import type { Problem } from '../../../../api/problem.js';
import type { IstioRouting } from '../../../../api/schema/traffic.js';
import { unless } from '../../../checks.js';
import { managedRouteNames, sameJson } from '../../objects.js';
import type { RouterContext } from '../../router.js';
import type { Destination, Route, VirtualService } from './kinds.js';

/** Picks out the routes of a VirtualService that a Rollout drives. */

export type Settings = NonNullable<IstioRouting['virtualService']>;
export type Side = 'stable' | 'canary';

/** The Service in a host such as `web.shop.svc.cluster.local`. */
export const serviceOf = ({ destination }: Destination): string => destination?.host?.split('.')[0] ?? '';

function nameOf(side: Side, context: RouterContext): { kind: 'subset' | 'Service'; name: string } {
  const rule = context.canary.trafficRouting?.istio?.destinationRule;
  return rule
    ? { kind: 'subset', name: rule[`${side}SubsetName`] }
    : { kind: 'Service', name: context[`${side}Service`] };
}

export function destinationsOf(route: Route, side: Side, context: RouterContext): Destination[] {
  const { kind, name } = nameOf(side, context);
  return (route.route ?? []).filter(
    entry => (kind === 'subset' ? entry.destination?.subset : serviceOf(entry)) === name,
  );
}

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

function choicesOf({ spec }: VirtualService, settings: Settings, context: RouterContext): Choice[] {
  const { tls = [], tcp = [] } = spec;
  const http = (spec.http ?? []).filter(({ name = '' }) => !managedRouteNames(context).includes(name));
  // With none named, a protocol's only route is meant, unless the protocol has nothing to do with the canary.
  const orImplied = (named: Choice[], field: string, protocol: string, routes: Route[]): Choice[] =>
    named.length === 0 && routes.some(route => destinationsOf(route, 'canary', context).length > 0)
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
  const { kind, name } = nameOf('canary', context);
  return choices.length > 0 ? choices : [{ field: 'name', what: `route to ${kind} "${name}"`, routes: [] }];
}

/** Fields are relative to the VirtualService's settings. */
export function selectRoutes(
  service: VirtualService,
  settings: Settings,
  context: RouterContext,
): { routes: Route[]; problems: Problem[] } {
  const subject = `VirtualService "${settings.name}"`;
  const faultsOf = (route: Route, { field, what }: Choice) =>
    (['stable', 'canary'] as const).flatMap(side => {
      const { kind, name } = nameOf(side, context);
      const count = destinationsOf(route, side, context).length;
      const has = count === 0 ? 'no destination' : 'more than one destination';
      return unless(count === 1, field, `the ${what} of ${subject} has ${has} for ${kind} "${name}"`);
    });

  const choices = choicesOf(service, settings, context);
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
  const isLive = (route: Route) => destinationsOf(route, 'canary', context).some(({ weight }) => weight);
  const routes = choices.flatMap(choice =>
    choice.routes.filter(
      route => faultsOf(route, choice).length === 0 && (!choice.isAmbiguous || isLive(route)),
    ),
  );
  return { routes, problems };
}
