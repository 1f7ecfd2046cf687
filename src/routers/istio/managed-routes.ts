import { sameJson } from '../../api/json.js';
import type { Key } from '../../dsl/reconciler.js';
import { changesBy, changesByOthers, type Changes } from '../common/changes.js';
import { managedRouteNames } from '../common/objects.js';
import type { ManagedRoute, RouterContext } from '../common/router.js';
import type { Host, Match, Route, VirtualService } from './kinds.js';
import { within } from './matches.js';
import { destinationsOf, leadsTo, recordedSides, type Sides } from './sides.js';

/** Header and mirror routes. Each is a narrowed copy of a weighted route, and stands just ahead of it. */

/** A request that passes any one of them is meant, as in Argo Rollouts. */
export const matchesFor = (wanted: ManagedRoute): Match[] =>
  'header' in wanted
    ? (wanted.header.match ?? []).map(({ headerName, headerValue }) => ({
        headers: { [headerName]: headerValue },
      }))
    : (wanted.mirror.match ?? []).map(({ method, path, headers }) => ({ method, uri: path, headers }));

export const MAX_MATCH_PAIRS = 1000;

/** Every plan combines each match of each step with each match of each route. */
export function hasTooManyPairs(routes: readonly Route[], wanted: readonly ManagedRoute[]): boolean {
  const count = (lists: readonly (readonly unknown[])[]) =>
    lists.reduce((sum, { length }) => sum + Math.max(1, length), 0);
  return count(routes.map(({ match = [] }) => match)) * count(wanted.map(matchesFor)) > MAX_MATCH_PAIRS;
}

/** None if the step asks for no request of this route. */
export function narrowedCopy(source: Route, wanted: ManagedRoute, sides: Sides): Route[] {
  const { match } = within(source, matchesFor(wanted));
  const [canary] = destinationsOf(source, 'canary', sides);
  if (match.length === 0 || !canary) return [];
  const copy = { ...source, name: wanted.name, match };
  return 'header' in wanted
    ? [{ ...copy, route: [{ ...canary, weight: 100 }] }]
    : [mirrored(copy, canary.destination, wanted.mirror.percentage ?? 100)];
}

/** Only the list `mirrors` has room for the user's own mirror too. It needs Istio 1.19, so it is used only then. */
function mirrored(route: Route, destination: Host | undefined, value: number): Route {
  const { mirror, mirrorPercent, mirrorPercentage, mirrors = [], ...rest } = route;
  const percentage = mirrorPercentage ?? { value: mirrorPercent ?? 100 };
  const theirs = mirror ? [{ destination: mirror, percentage }] : mirrors;
  return theirs.length > 0
    ? { ...rest, mirrors: [...theirs, { destination, percentage: { value } }] }
    : { ...rest, mirror: destination, mirrorPercentage: { value } };
}

/** A name is not enough: another Rollout may use it too, and a user's route may be in `managedRoutes` by mistake. */
function isAdded(route: Route, names: readonly string[], sides: readonly Sides[]): boolean {
  const { name = '', match = [], route: destinations = [], mirror, mirrors = [] } = route;
  const isCanary = (host?: Host) => sides.some(some => leadsTo(host, 'canary', some));
  const isHeaderRoute =
    destinations.length === 1 &&
    isCanary(destinations[0]?.destination) &&
    match.every(({ headers }) => headers);
  const isMirrorRoute = [mirror, ...mirrors.map(({ destination }) => destination)].some(isCanary);
  return names.includes(name) && match.length > 0 && (isHeaderRoute || isMirrorRoute);
}

const namesIn = (changes?: Changes): string[] => changes?.managedRoutes.map(({ name }) => name) ?? [];

export const recordedIn = (
  service: VirtualService,
  changes: Changes | undefined,
  namespace: string,
): Route[] =>
  (service.spec.http ?? []).filter(
    route => changes && isAdded(route, namesIn(changes), recordedSides(changes, namespace, service)),
  );

export const addedByOthers = (service: VirtualService, rollout: Key): Route[] =>
  changesByOthers(rollout, service).flatMap(([id, changes]) =>
    recordedIn(service, changes, id.split('/')[0] ?? ''),
  );

/** The routes that we added. Those of Argo Rollouts have no record, and are known by the spec. */
export function managedIn(service: VirtualService, context: RouterContext, sides: Sides): Route[] {
  const { metadata } = context.rollout;
  const { http = [] } = service.spec;
  const changes = changesBy(metadata, service);
  const isWeighed = http.some(route => destinationsOf(route, 'stable', sides).length > 0);
  const spellings = [
    sides,
    // After a promotion, the Service that was the canary is the stable one.
    ...(context.canary.pingPong ? [{ ...sides, canary: sides.stable }] : []),
    // Argo Rollouts writes a short name even in another namespace.
    ...(isWeighed ? [{ ...sides, routeNamespace: sides.namespace }] : []),
  ];
  const [recorded, others] = [
    recordedIn(service, changes, metadata.namespace),
    addedByOthers(service, metadata),
  ];
  const names = [...managedRouteNames(context), ...namesIn(changes)];
  return http.filter(
    route => recorded.includes(route) || (!others.includes(route) && isAdded(route, names, spellings)),
  );
}

/** Istio reads a missing weight as 0, so the two are the same route. */
const withExplicitWeights = (route: Route): Route => ({
  ...route,
  route: route.route?.map(entry => ({ ...entry, weight: entry.weight ?? 0 })),
});

export const isSameRoute = (a: Route, b: Route): boolean =>
  sameJson(withExplicitWeights(a), withExplicitWeights(b));
