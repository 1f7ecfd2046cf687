import { isUpdating, Rollouts, UPDATING, type Rollout } from '../../../../api/kinds/rollout.js';
import { TRAFFIC_MANAGER } from '../../../../api/names.js';
import type { Write } from '../../../../dsl/action.js';
import type { Key, View } from '../../../../dsl/reconciler.js';
import { within } from '../../../checks.js';
import { editRoute, lookUp, managedRouteNames, sameJson, type Lookup } from '../../objects.js';
import type { RouterContext, Routes, Split } from '../../router.js';
import { addedServices, recordServices } from './experiments.js';
import { VirtualServices, type Destination, type Route, type VirtualService } from './kinds.js';
import { managedRoute, withExplicitWeights } from './managed-routes.js';
import { destinationsOf, selectRoutes, serviceOf, type Settings } from './routes.js';

export interface ObservedService extends Lookup<VirtualService> {
  readonly field: string;
  readonly settings: Settings;
  /** Another Rollout is mid-update on it. All Rollouts write as one field manager, so its claim must stay. */
  readonly isBusy: boolean;
}

function namedBy({ spec, metadata }: Rollout): (Key & { field: string; settings: Settings })[] {
  const { virtualService, virtualServices = [] } = spec.strategy?.canary?.trafficRouting?.istio ?? {};
  const entries = virtualService
    ? [{ field: 'virtualService', settings: virtualService }]
    : virtualServices.map((settings, index) => ({ field: `virtualServices[${index}]`, settings }));
  return entries.map(entry => {
    // A name may hold dots and a namespace may not, so the last part is the namespace.
    const full = entry.settings.name.replace(/(\.svc)?\.cluster\.local$/, '');
    const [, name = full, namespace = metadata.namespace] = /^(.+)\.([^.]+)$/.exec(full) ?? [];
    return { ...entry, namespace, name };
  });
}

export const observeVirtualServices = (view: View, { rollout }: RouterContext): ObservedService[] =>
  namedBy(rollout).map(({ field, settings, namespace, name }) => {
    const found = lookUp(view, VirtualServices, { namespace, name, field: `${field}.name` });
    const mayGiveUp = !isUpdating(rollout) && found.object?.metadata.managers.includes(TRAFFIC_MANAGER);
    const others = mayGiveUp ? view.indexed(Rollouts, UPDATING).flatMap(namedBy) : [];
    const isBusy = others.some(other => other.namespace === namespace && other.name === name);
    return { ...found, field, settings, isBusy };
  });

export function readVirtualService(observed: ObservedService, context: RouterContext): Routes {
  const { object, field, settings } = observed;
  if (!object) return { problems: observed.problems, weights: [], hasManagedRoutes: false };
  const { routes, problems } = selectRoutes(object, settings, context);
  return {
    problems: [...observed.problems, ...within(field, problems)],
    weights: routes.map(route => destinationsOf(route, 'canary', context)[0]?.weight ?? 0),
    hasManagedRoutes: (object.spec.http ?? []).some(({ name = '' }) =>
      managedRouteNames(context).includes(name),
    ),
  };
}

export function writeVirtualService(
  { object, settings, isBusy }: ObservedService,
  context: RouterContext,
  split: Split,
  ruleHost: string | undefined,
): Write[] {
  if (!object) return [];
  const { routes } = selectRoutes(object, settings, context);
  const reweigh = (route: Route): Route =>
    routes.includes(route) ? { ...route, route: weighted(object, route, context, split) } : route;
  const { http, tls, tcp } = object.spec;

  const first = routes.find(route => http?.includes(route));
  const managed = split.managedRoutes.flatMap(wanted => {
    const live = http?.find(({ name }) => name === wanted.name);
    if (!first) return live ?? [];
    // Short names resolve in the VirtualService's namespace, so elsewhere only the user's spelling works.
    const { host, subset } = destinationsOf(first, 'canary', context)[0]?.destination ?? {};
    const canary = { host: isLocal(object, context) ? (ruleHost ?? shortHost(host, context)) : host, subset };
    const route = managedRoute(wanted, canary, reweigh(first).route ?? []);
    return live && sameJson(withExplicitWeights(live), withExplicitWeights(route)) ? live : route;
  });
  const users = http?.filter(({ name = '' }) => !managedRouteNames(context).includes(name));
  const spec = {
    http: users && [...managed, ...users.map(reweigh)],
    tls: tls?.map(reweigh),
    tcp: tcp?.map(reweigh),
  };
  // While a route is out of reach, the record is kept for when it is back.
  const annotations = routes.length > 0 ? recordServices(object, context.rollout.metadata, split.extra) : {};
  return editRoute(VirtualServices, object, { spec, annotations }, split.atRest && !isBusy);
}

const isLocal = ({ metadata }: VirtualService, { rollout }: RouterContext): boolean =>
  metadata.namespace === rollout.metadata.namespace;

const shortHost = (host: string | undefined, { canary, canaryService }: RouterContext) =>
  canary.trafficRouting?.istio?.destinationRule ? host : canaryService;

/** The user's other destinations keep their weights, which come out of stable's. */
function weighted(object: VirtualService, route: Route, context: RouterContext, split: Split): Destination[] {
  const [stable] = destinationsOf(route, 'stable', context);
  const [canary] = destinationsOf(route, 'canary', context);
  const extra = new Map(split.extra.map(({ serviceName, weight }) => [serviceName, weight]));
  const ended = addedServices(object, context).filter(name => !extra.has(name));
  const kept = (route.route ?? []).filter(
    entry => entry === stable || entry === canary || !ended.includes(serviceOf(entry)),
  );
  const others = kept
    .filter(entry => entry !== stable && entry !== canary && !extra.has(serviceOf(entry)))
    .reduce((sum, { weight = 0 }) => sum + weight, 0);

  const weightOf = (entry: Destination): number | undefined => {
    if (entry === canary) return split.canaryWeight;
    return entry === stable ? Math.max(0, split.stableWeight - others) : extra.get(serviceOf(entry));
  };
  const domain = isLocal(object, context) ? '' : `.${context.rollout.metadata.namespace}.svc.cluster.local`;
  const added = [...extra.keys()]
    .filter(name => !kept.some(entry => serviceOf(entry) === name))
    .sort()
    .map((name): Destination => ({ destination: { host: name + domain } }));
  return [...kept, ...added].map(entry => {
    const weight = weightOf(entry);
    return weight === undefined || weight === (entry.weight ?? 0) ? entry : { ...entry, weight };
  });
}
