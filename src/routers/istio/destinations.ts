import type { ServicePort } from '../../api/kinds/service.js';
import { experimentPort } from '../common/ports.js';
import type { ExtraDestination } from '../common/router.js';
import type { Dialect, Weighed } from '../common/weights.js';
import type { Destination, Route } from './kinds.js';
import { destinationsOf, serviceOf, type Sides } from './sides.js';

/** As in Argo Rollouts, a percentage is of all the route's traffic, and comes out of stable's. */
export const DIALECT: Dialect<Destination> = {
  base: 'all',
  defaultWeight: 0,
  nameOf: ({ destination }) => [destination?.host, destination?.subset].filter(Boolean).join('/'),
};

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
    const service = serviceOf(entry.destination, sides) ?? '';
    const running = extra.find(({ serviceName }) => serviceName === service);
    return {
      role: running || experiments.includes(service) ? 'experiment' : 'other',
      weight,
      percent: running?.weight,
    };
  });
}

/** Adds a destination, as yet without weight, for each experiment that lacks one. It is modelled on the canary's. */
export function withExperiments(
  route: Route,
  extra: readonly ExtraDestination[],
  sides: Sides,
  stablePorts: readonly ServicePort[],
): Route {
  const { route: destinations = [] } = route;
  const [canary] = destinationsOf(route, 'canary', sides);
  const [stable] = destinationsOf(route, 'stable', sides);
  const cluster = /\.svc\..+$/.exec(canary?.destination?.host ?? '')?.[0] ?? '.svc.cluster.local';
  const domain = sides.namespace === sides.routeNamespace ? '' : `.${sides.namespace}${cluster}`;
  const given = stable?.destination?.port?.number;
  const added = extra
    .filter(
      ({ serviceName }) =>
        !destinations.some(({ destination }) => serviceOf(destination, sides) === serviceName),
    )
    .toSorted((a, b) => (a.serviceName < b.serviceName ? -1 : 1))
    .map((experiment): Destination => {
      // Istio needs no port for a Service that has only one.
      const isImplied = given === undefined && experiment.ports?.length === 1;
      const number = isImplied ? undefined : experimentPort(experiment, stablePorts, given);
      const port = number === undefined ? undefined : { number };
      return { ...canary, destination: { host: experiment.serviceName + domain, port }, weight: undefined };
    });
  return { ...route, route: [...destinations, ...added] };
}
