import type { Changes } from '../common/changes.js';
import { isSameNamespace } from '../common/objects.js';
import type { RouterContext } from '../common/router.js';
import type { Destination, Host, Route, VirtualService } from './kinds.js';

/** Which destinations of a VirtualService lead to a Rollout's pods. */

const IN_CLUSTER = /^([^.]+\.[^.]+)\.svc(\.|$)/;

/** A Service as `name.namespace`, and any other host as it is. A short name belongs to the object that holds it. */
export const resolved = (host: string, namespace: string): string =>
  host.includes('.') ? (IN_CLUSTER.exec(host)?.[1] ?? host) : `${host}.${namespace}`;

/** The namespace in a host such as `web.shop.svc.cluster.local`. */
export const namespaceIn = (host: string): string | undefined => IN_CLUSTER.exec(host)?.[1]?.split('.')[1];

/** How a route's destinations name the two sides. */
export interface Sides {
  readonly kind: 'subset' | 'Service';
  readonly stable: string;
  readonly canary: string;
  /** The DestinationRule's, resolved, if it is known: another host may have subsets of the same names. */
  readonly host?: string;
  /** The Rollout's. */
  readonly namespace: string;
  readonly routeNamespace: string;
}

export function sidesOf(context: RouterContext, { metadata }: VirtualService, host?: string): Sides {
  const rule = context.canary.trafficRouting?.istio?.destinationRule;
  const place = { namespace: context.rollout.metadata.namespace, routeNamespace: metadata.namespace };
  return rule
    ? { ...place, kind: 'subset', stable: rule.stableSubsetName, canary: rule.canarySubsetName, host }
    : { ...place, kind: 'Service', stable: context.stableService, canary: context.canaryService };
}

/** A record does not say whether its names are those of subsets or of Services. */
export const recordedSides = (
  { stable, canary, host }: Changes,
  namespace: string,
  { metadata }: VirtualService,
): Sides[] =>
  (['subset', 'Service'] as const).map(kind => ({
    kind,
    stable,
    canary,
    host,
    namespace,
    routeNamespace: metadata.namespace,
  }));

/** The Service that a destination leads to, if it is in the Rollout's namespace. */
export function serviceOf({ host = '' }: Host = {}, sides: Sides): string | undefined {
  const [name, namespace = '', ...rest] = resolved(host, sides.routeNamespace).split('.');
  return rest.length === 0 && isSameNamespace(namespace, sides.namespace) ? name : undefined;
}

export function leadsTo(destination: Host | undefined, side: 'stable' | 'canary', sides: Sides): boolean {
  if (sides.kind === 'Service') return serviceOf(destination, sides) === sides[side];
  if (destination?.subset !== sides[side]) return false;
  const [host, wanted = '*'] = [resolved(destination.host ?? '', sides.routeNamespace), sides.host];
  const service = serviceOf(destination, sides);
  if (wanted.startsWith('*'))
    return service !== undefined || (wanted !== '*' && host.endsWith(wanted.slice(1)));
  return host === wanted || (service !== undefined && service === serviceOf({ host: wanted }, sides));
}

export const destinationsOf = (route: Route, side: 'stable' | 'canary', sides: Sides): Destination[] =>
  (route.route ?? []).filter(({ destination }) => leadsTo(destination, side, sides));
