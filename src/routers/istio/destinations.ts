import type { ExtraDestination } from '../common/router.js';
import { withWeights, type Weighed } from '../common/weights.js';
import type { Destination, Route } from './kinds.js';
import { destinationsOf, serviceOf, type Sides } from './routes.js';

/** The weights of one route's destinations. `experiments` are the Services that were added to it earlier. */
export function listOf(
  route: Route,
  sides: Sides,
  experiments: readonly string[],
  percent = 0,
  extra: readonly ExtraDestination[] = [],
): Weighed[] {
  const [stable] = destinationsOf(route, 'stable', sides);
  const [canary] = destinationsOf(route, 'canary', sides);
  return (route.route ?? []).map(entry => {
    const { weight = 0 } = entry;
    if (entry === canary) return { role: 'canary', weight, percent };
    if (entry === stable) return { role: 'stable', weight };
    const running = extra.find(({ serviceName }) => serviceName === serviceOf(entry));
    return {
      role: running || experiments.includes(serviceOf(entry)) ? 'experiment' : 'other',
      weight,
      percent: running?.weight,
    };
  });
}

/** As in Argo Rollouts, a percentage is of all the route's traffic, and comes out of stable's. */
export const weighed = (route: Route, list: readonly Weighed[], usersTotal?: number): Route => ({
  ...route,
  route: withWeights(route.route ?? [], list, 'all', usersTotal),
});

/** Adds a destination, as yet without weight, for each experiment that lacks one. */
export function withExperiments(route: Route, extra: readonly ExtraDestination[], domain: string): Route {
  const { route: destinations = [] } = route;
  const added = extra
    .map(({ serviceName }) => serviceName)
    .filter(name => !destinations.some(entry => serviceOf(entry) === name))
    .sort()
    .map((name): Destination => ({ destination: { host: name + domain } }));
  return { ...route, route: [...destinations, ...added] };
}
