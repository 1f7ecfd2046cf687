import { sameJson } from '../../api/json.js';
import { isUpdating, Rollouts, UPDATING, type Rollout } from '../../api/kinds/rollout.js';
import { TRAFFIC_MANAGER } from '../../api/names.js';
import { within } from '../../api/problem.js';
import type { Write } from '../../dsl/action.js';
import type { Key, View } from '../../dsl/reconciler.js';
import {
  changeRoute,
  changesBy,
  isChangedByOthers,
  undoChanges,
  usersTotal,
  writtenWeight,
  type Changes,
} from '../common/changes.js';
import { claimedBy, editRoute, lookUp, type Lookup } from '../common/objects.js';
import type { RouterContext, Routes, Split } from '../common/router.js';
import { canaryPercent, totalOf } from '../common/weights.js';
import { listOf, weighed, withExperiments } from './destinations.js';
import { addedServices, recordServices } from './experiments.js';
import { VirtualServices, type Route, type VirtualService } from './kinds.js';
import { isManaged, managedRoute, withExplicitWeights } from './managed-routes.js';
import {
  changedRoutes,
  destinationsOf,
  managedIn,
  selectRoutes,
  sidesOf,
  usersRoutes,
  type Settings,
} from './routes.js';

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

export function readVirtualService(
  observed: ObservedService,
  context: RouterContext,
  ruleHost?: string,
): Routes {
  const { object, field, settings } = observed;
  if (!object) return { problems: observed.problems, weights: [], hasManagedRoutes: false };
  const sides = sidesOf(context, ruleHost);
  const { routes, problems } = selectRoutes(object, settings, context, sides);
  const asked = changesBy(context.rollout.metadata, object)?.weight ?? 0;
  const weights = routes.flatMap(route => {
    const list = listOf(route, sides, addedServices(object, context));
    // A canary that has all that the user's other destinations leave is as near its weight as it can get.
    const isCapped = totalOf(list, 'stable') === 0 && totalOf(list, 'other') > 0;
    return canaryPercent(list, 'all').map(percent => (isCapped ? Math.max(percent, asked) : percent));
  });
  return {
    problems: [...observed.problems, ...within(field, problems)],
    weights,
    writtenWeight: writtenWeight(context.rollout.metadata, object, sides.canary),
    hasManagedRoutes: managedIn(object, context).length > 0,
  };
}

export function writeVirtualService(
  { object, settings, isBusy }: ObservedService,
  context: RouterContext,
  split: Split,
  ruleHost: string | undefined,
): Write[] {
  if (!object) return [];
  const key = context.rollout.metadata;
  const changes = changesBy(key, object);
  const sides = sidesOf(context, ruleHost);
  // Without the DestinationRule's host, the subsets may be those of the Rollout that is using them.
  if (sides.kind === 'subset' && !ruleHost && !changes && isChangedByOthers(key, object)) return [];

  const { routes } = selectRoutes(object, settings, context, sides);
  const added = managedIn(object, context);
  const ids = usersRoutes(object, added);
  const experiments = addedServices(object, context);
  const reweigh = (route: Route): Route => {
    if (!routes.includes(route)) return route;
    const whole = withExperiments(
      route,
      split.extra,
      isLocal(object, context) ? '' : `.${key.namespace}.svc.cluster.local`,
    );
    const list = listOf(whole, sides, experiments, split.canaryWeight, split.extra);
    return weighed(whole, list, usersTotal(changes, ids.get(route) ?? ''));
  };
  const { http, tls, tcp } = object.spec;

  const first = routes.find(route => http?.includes(route));
  const managed = split.managedRoutes.flatMap(wanted => {
    const live = added.find(({ name }) => name === wanted.name);
    if (!first) return live ?? [];
    // Short names resolve in the VirtualService's namespace, so elsewhere only the user's spelling works.
    const { host, subset } = destinationsOf(first, 'canary', sides)[0]?.destination ?? {};
    const canary = { host: isLocal(object, context) ? (ruleHost ?? shortHost(host, context)) : host, subset };
    const route = managedRoute(wanted, canary, reweigh(first).route ?? []);
    return live && sameJson(withExplicitWeights(live), withExplicitWeights(route)) ? live : route;
  });
  const users = http?.filter(route => !added.includes(route));
  const spec = {
    http: users && [...managed, ...users.map(reweigh)],
    tls: tls?.map(reweigh),
    tcp: tcp?.map(reweigh),
  };
  // While the routes are out of reach, the records are kept for when they are back.
  if (routes.length === 0) return editRoute(VirtualServices, object, { spec }, split.atRest && !isBusy);
  const edit = { spec, annotations: recordServices(object, key, split.extra) };
  return changeRoute(
    VirtualServices,
    object,
    key,
    edit,
    { ...split, atRest: split.atRest && !isBusy },
    {
      ...sides,
      totals: Object.fromEntries(
        routes.map(route => [ids.get(route) ?? '', totalOf(listOf(route, sides, []))]),
      ),
      experiments: split.extra.map(({ serviceName }) => serviceName),
      managedRoutes: managed.map(({ name = '' }) => ({ name })),
    },
  );
}

export function releaseVirtualServices(view: View, key: Key, rollout?: Rollout): Write[] {
  const named = rollout ? namedBy(rollout) : [];
  return claimedBy(view, VirtualServices, key)
    .filter(
      ({ metadata }) =>
        !named.some(({ namespace, name }) => namespace === metadata.namespace && name === metadata.name),
    )
    .flatMap(object =>
      undoChanges(VirtualServices, object, key, changes => ({
        spec: undone(object, changes),
        annotations: recordServices(object, key, []),
      })),
    );
}

function undone(object: VirtualService, changes: Changes) {
  const { http, tls, tcp } = object.spec;
  const names = changes.managedRoutes.map(({ name }) => name);
  const added = (http ?? []).filter(route => isManaged(route, names));
  const ids = usersRoutes(object, added);
  const restore = (route: Route): Route => {
    const sides = (['subset', 'Service'] as const)
      .map(kind => ({ ...changes, kind }))
      .find(candidate => changedRoutes(ids, candidate, changes).includes(route));
    return sides
      ? weighed(route, listOf(route, sides, changes.experiments), usersTotal(changes, ids.get(route) ?? ''))
      : route;
  };
  return {
    http: http?.filter(route => !added.includes(route)).map(restore),
    tls: tls?.map(restore),
    tcp: tcp?.map(restore),
  };
}

const isLocal = ({ metadata }: VirtualService, { rollout }: RouterContext): boolean =>
  metadata.namespace === rollout.metadata.namespace;

const shortHost = (host: string | undefined, { canary, canaryService }: RouterContext) =>
  canary.trafficRouting?.istio?.destinationRule ? host : canaryService;
