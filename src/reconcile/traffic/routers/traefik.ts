import * as t from 'io-ts';
import type { Resource } from '../../../api/object.js';
import type { Problem } from '../../../api/problem.js';
import { unless } from '../../checks.js';
import {
  editRoute,
  lookUp,
  routeKind,
  servedKind,
  shareOf,
  type Lookup,
  type RouteObject,
} from '../objects.js';
import type { Router, RouterContext } from '../router.js';

/** Traefik splits traffic by the weights in the user's TraefikService. */

const Backend = t.intersection([
  t.type({ name: t.string }),
  t.partial({ namespace: t.string, weight: t.number }),
]);
type Backend = t.TypeOf<typeof Backend>;
const Spec = t.partial({ weighted: t.partial({ services: t.array(Backend) }) });
type TraefikService = RouteObject<t.TypeOf<typeof Spec>>;

const inGroup = (group: string) =>
  routeKind({ apiVersion: `${group}/v1alpha1`, kind: 'TraefikService', plural: 'traefikservices' }, Spec);
const KINDS = [inGroup('traefik.io'), inGroup('traefik.containo.us')] as const;

const FIELD = 'weightedTraefikServiceName';
const DEFAULT_WEIGHT = 1;

export const traefik: Router<Lookup<TraefikService> & { readonly resource: Resource }> = {
  field: 'traefik',
  features: [],
  needsEndpoints: true,
  isUsed: canary => canary.trafficRouting?.traefik !== undefined,
  backends: () => 'services',
  validate: canary =>
    unless(
      Boolean(canary.trafficRouting?.traefik?.[FIELD]),
      `trafficRouting.traefik.${FIELD}`,
      'is required',
    ),

  observe(view, { rollout, canary }) {
    const kind = servedKind(view, KINDS);
    const name = canary.trafficRouting?.traefik?.[FIELD] ?? '';
    const found = lookUp(view, kind, { namespace: rollout.metadata.namespace, name, field: FIELD });
    return { ...found, resource: kind.resource };
  },

  read({ object, problems }, context) {
    if (!object) return { problems, weights: [], hasManagedRoutes: false };
    const { stable, canary, problems: flaws } = sidesOf(object, context);
    const [toStable, toCanary] = [stable?.weight ?? DEFAULT_WEIGHT, canary?.weight ?? DEFAULT_WEIGHT];
    const weights = stable && canary ? [shareOf(toCanary, toStable + toCanary, context.maxWeight)] : [];
    return { problems: flaws, weights, hasManagedRoutes: false };
  },

  write({ object, resource }, context, { canaryWeight, atRest }) {
    if (!object) return [];
    const { stable, canary } = sidesOf(object, context);
    if (!stable || !canary) return [];
    const services = object.spec.weighted?.services?.map(backend => {
      if (backend === canary) return { ...backend, weight: canaryWeight };
      return backend === stable ? { ...backend, weight: context.maxWeight - canaryWeight } : backend;
    });
    return editRoute(
      { resource },
      object,
      { spec: { weighted: { ...object.spec.weighted, services } } },
      atRest,
    );
  },
};

function sidesOf({ metadata, spec }: TraefikService, { stableService, canaryService }: RouterContext) {
  const find = (service: string): { backend?: Backend; problems: Problem[] } => {
    const found = (spec.weighted?.services ?? []).filter(
      ({ name, namespace }) => name === service && (namespace ?? metadata.namespace) === metadata.namespace,
    );
    if (found.length === 1) return { backend: found[0], problems: [] };
    const lists = found.length === 0 ? `does not list "${service}"` : `lists "${service}" more than once`;
    const message = `TraefikService "${metadata.name}" ${lists} in spec.weighted.services`;
    return { problems: [{ field: FIELD, message }] };
  };
  const [stable, canary] = [find(stableService), find(canaryService)];
  return {
    stable: stable.backend,
    canary: canary.backend,
    problems: [...stable.problems, ...canary.problems],
  };
}
