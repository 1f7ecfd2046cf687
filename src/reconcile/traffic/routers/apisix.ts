import * as t from 'io-ts';
import { OUR_MANAGER } from '../../../api/names.js';
import { controlledBy, type Resource } from '../../../api/object.js';
import type { Problem } from '../../../api/problem.js';
import { ROLLOUTS } from '../../../api/resources.js';
import type { SetHeaderRoute } from '../../../api/schema/traffic.js';
import type { Write } from '../../../dsl/action.js';
import { applyTo } from '../../../dsl/writes.js';
import { unless } from '../../checks.js';
import {
  childKind,
  claimedBy,
  createChild,
  deleteChild,
  editRoute,
  lookUp,
  lookUpChild,
  managedRouteNames,
  sameJson,
  type Lookup,
  type RouteObject,
} from '../objects.js';
import type { Router, RouterContext, Split } from '../router.js';

const APISIX_ROUTES: Resource = {
  apiVersion: 'apisix.apache.org/v2',
  kind: 'ApisixRoute',
  plural: 'apisixroutes',
};

const Rule = t.partial({
  name: t.string,
  priority: t.number,
  match: t.partial({ exprs: t.array(t.unknown) }),
  backends: t.array(t.partial({ serviceName: t.string, weight: t.number })),
});
type Rule = t.TypeOf<typeof Rule>;
const Spec = t.partial({ http: t.array(Rule) });
type ApisixRoute = RouteObject<t.TypeOf<typeof Spec>>;
const ApisixRoutes = childKind(APISIX_ROUTES, Spec);

/** What APISIX gives a backend that states none. */
const DEFAULT_WEIGHT = 100;

interface Objects {
  readonly route: Lookup<ApisixRoute>;
  /** Each header route is an ApisixRoute of its own, a child of the Rollout. */
  readonly headerRoutes: readonly (Lookup<ApisixRoute> & { readonly name: string })[];
}

/** Sets the weights of the backends in an ApisixRoute's rules. */
export const apisix: Router<Objects> = {
  field: 'apisix',
  features: ['headerRoutes'],
  isUsed: canary => canary.trafficRouting?.apisix !== undefined,
  backends: () => 'services',
  validate: ({ trafficRouting }) =>
    unless(Boolean(trafficRouting?.apisix?.route?.name), 'trafficRouting.apisix.route.name', 'is required'),

  observe(view, context) {
    const { rollout, canary, stableService, canaryService } = context;
    const { name = '' } = canary.trafficRouting?.apisix?.route ?? {};
    const mayAdopt = ({ spec }: ApisixRoute) =>
      (spec.http ?? []).some(rule => backendOf(rule, canaryService) && !backendOf(rule, stableService));
    return {
      route: lookUp(view, ApisixRoutes, { namespace: rollout.metadata.namespace, name, field: 'route.name' }),
      headerRoutes: managedRouteNames(context).map(name => ({
        name,
        ...lookUpChild(view, ApisixRoutes, rollout, { name, field: '', mayAdopt }),
      })),
    };
  },

  read({ route, headerRoutes }, context) {
    const { rules, problems } = selectRules(route.object, context);
    return {
      problems:
        route.problems.length > 0
          ? route.problems
          : [...problems, ...headerRoutes.flatMap(header => header.problems)],
      weights: rules.map(rule => backendOf(rule, context.canaryService)?.weight ?? DEFAULT_WEIGHT),
      hasManagedRoutes: headerRoutes.some(({ object }) => object !== undefined),
    };
  },

  write: ({ route, headerRoutes }, context, split) => [
    ...(route.object ? writeWeights(route.object, context, split) : []),
    ...headerRoutes.flatMap(child => {
      const wanted = split.managedRoutes.find(({ name }) => name === child.name);
      if (!wanted || !('header' in wanted))
        return child.object ? [deleteChild(APISIX_ROUTES, child.object)] : [];
      return route.object && child.problems.length === 0
        ? writeHeaderRoute(route.object, child, wanted.header, context)
        : [];
    }),
  ],

  release(view, key, rollout) {
    const routing = rollout?.spec.strategy?.canary?.trafficRouting;
    const named = routing?.apisix ? (routing.managedRoutes ?? []) : [];
    return claimedBy(view, ApisixRoutes, key)
      .filter(({ metadata }) => rollout && !named.some(({ name }) => name === metadata.name))
      .map(object => deleteChild(APISIX_ROUTES, object));
  },
};

const backendOf = (rule: Rule, service: string) =>
  rule.backends?.find(({ serviceName }) => serviceName === service);

/** With no rules named, the one that has the ApisixRoute's own name is meant. */
function selectRules(route: ApisixRoute | undefined, context: RouterContext) {
  if (!route) return { rules: [], problems: [] };
  const { rules: named = [] } = context.canary.trafficRouting?.apisix?.route ?? {};
  const subject = `ApisixRoute "${route.metadata.name}"`;
  const field = 'route.rules';
  const choices = (named.length > 0 ? named : [route.metadata.name]).map(name => {
    const rules = (route.spec.http ?? []).filter(rule => rule.name === name);
    const count = rules.length === 0 ? 'no' : 'more than one';
    const problems: Problem[] = [
      ...unless(rules.length === 1, field, `${subject} has ${count} rule "${name}"`),
      ...[context.stableService, context.canaryService].flatMap(service =>
        unless(
          rules.every(rule => backendOf(rule, service)),
          field,
          `rule "${name}" of ${subject} has no backend for Service "${service}"`,
        ),
      ),
    ];
    return { rules: problems.length > 0 ? [] : rules, problems };
  });
  return {
    rules: choices.flatMap(({ rules }) => rules),
    problems: choices.flatMap(({ problems }) => problems),
  };
}

function writeWeights(route: ApisixRoute, context: RouterContext, split: Split): Write[] {
  const { rules } = selectRules(route, context);
  const reweigh = (rule: Rule): Rule => {
    const weights = new Map([
      [backendOf(rule, context.stableService), split.stableWeight],
      [backendOf(rule, context.canaryService), split.canaryWeight],
    ]);
    const backends = rule.backends?.map(backend => ({
      ...backend,
      weight: weights.get(backend) ?? backend.weight,
    }));
    return { ...rule, backends };
  };
  const http = route.spec.http?.map(rule => (rules.includes(rule) ? reweigh(rule) : rule));
  return editRoute(ApisixRoutes, route, { spec: { http } }, split.atRest);
}

/** A copy of the user's route, in which the managed rules come first, test the headers and lead to the canary. */
function writeHeaderRoute(
  route: ApisixRoute,
  { name, object }: Objects['headerRoutes'][number],
  header: SetHeaderRoute,
  context: RouterContext,
): Write[] {
  const { rules } = selectRules(route, context);
  if (rules.length === 0) return [];
  const toCanary = (rule: Rule): Rule => ({
    ...rule,
    priority: (rule.priority ?? 0) + 1,
    match: { ...rule.match, exprs: [...(rule.match?.exprs ?? []), ...expressionsOf(header)] },
    backends: [{ ...backendOf(rule, context.canaryService), weight: 100 }],
  });
  const spec = {
    ...route.spec,
    http: route.spec.http?.map(rule => (rules.includes(rule) ? toCanary(rule) : rule)),
  };
  const { labels, annotations } = route.metadata;
  if (!object) return [createChild(APISIX_ROUTES, context.rollout, { name, labels, annotations }, spec)];
  if (sameJson(object.spec, spec) && object.metadata.controller) return [];
  const metadata = { ownerReferences: [controlledBy(ROLLOUTS, context.rollout)] };
  return sameJson(object.spec, spec)
    ? [applyTo(APISIX_ROUTES, object, OUR_MANAGER, { metadata })]
    : editRoute(ApisixRoutes, object, { spec: { ...absent(object.spec), ...spec } }, false);
}

const absent = (spec: object) => Object.fromEntries(Object.keys(spec).map(key => [key, undefined]));

const expressionsOf = ({ match = [] }: SetHeaderRoute) =>
  match.flatMap(({ headerName, headerValue: { exact, regex, prefix } }) =>
    [
      { op: 'Equal', value: exact },
      { op: 'RegexMatch', value: regex },
      { op: 'RegexMatch', value: prefix && `^${prefix.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}.*` },
    ]
      .filter(({ value }) => value)
      .map(test => ({ subject: { scope: 'Header', name: headerName }, ...test })),
  );
