import type { ManagedRoute } from '../common/router.js';
import type { Destination, Route } from './kinds.js';

/** A header or mirror route, as Argo Rollouts writes it. `weighted` is the split of the route that it precedes. */
export function managedRoute(
  wanted: ManagedRoute,
  canary: { host?: string; subset?: string },
  weighted: readonly Destination[],
): Route {
  const { name } = wanted;
  const destination = { ...canary, port: weighted[0]?.destination?.port };
  if ('header' in wanted) {
    const match = wanted.header.match?.map(({ headerName, headerValue }): object => ({
      headers: { [headerName]: headerValue },
    }));
    return { name, match, route: [{ destination, weight: 100 }] };
  }
  const { match, percentage = 100 } = wanted.mirror;
  const mirroring = { mirror: destination, mirrorPercentage: { value: percentage } };
  return {
    name,
    match: match?.map(({ method, path, headers }): object => ({ method, uri: path, headers })),
    route: weighted.map(({ destination, weight }) => ({ destination, weight })),
    ...mirroring,
  };
}

/** A name is not enough: a route of the user's may be listed in `managedRoutes` by mistake. */
export const isManaged = (
  { name = '', match = [], route = [], mirror }: Route,
  names: readonly string[],
): boolean =>
  names.includes(name) &&
  match.length > 0 &&
  (mirror !== undefined || (route.length === 1 && match.every(entry => 'headers' in entry)));

/** Istio reads a missing weight as 0, so the two are the same route. */
export const withExplicitWeights = (route: Route): Route => ({
  ...route,
  route: route.route?.map(entry => ({ ...entry, weight: entry.weight ?? 0 })),
});
