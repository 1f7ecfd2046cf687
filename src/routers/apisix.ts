import * as t from 'io-ts';
import { fields, only, part } from '../api/saved/censor.js';
import { sameJson } from '../api/json.js';
import { OUR_MANAGER, ROUTE_CHANGES } from '../api/names.js';
import { controlledBy, type Resource } from '../api/object.js';
import { required, unless, type Problem } from '../api/problem.js';
import { ROLLOUTS } from '../api/resources.js';
import type { SetHeaderRoute } from '../api/schema/traffic.js';
import type { Write } from '../dsl/action.js';
import type { Key, View } from '../dsl/reconciler.js';
import { applyTo } from '../dsl/writes.js';
import {
  changedKind,
  changeRoute,
  changesBy,
  inPlaceOf,
  namesOf,
  undoChanges,
  usersTotal,
  writtenWeight,
  type Changes,
  type Names,
} from './common/changes.js';
import { checkHeaderTests, needsValue, prefixPattern } from './common/header-tests.js';
import {
  byController,
  claimedBy,
  createChild,
  deleteChild,
  editRoute,
  lookUp,
  lookUpChild,
  managedRouteNames,
  type Lookup,
  type RouteObject,
} from './common/objects.js';
import type { Router, RouterContext, Split } from './common/router.js';
import { canaryPercent, idleBackends, totalOf, withWeights, type Weighed } from './common/weights.js';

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
const ApisixRoutes = changedKind(APISIX_ROUTES, Spec, byController);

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
  label: 'Apisix',
  features: ['headerRoutes'],
  isUsed: canary => canary.trafficRouting?.apisix !== undefined,
  backends: () => 'services',
  validate: canary => [
    ...required(Boolean(canary.trafficRouting?.apisix?.route?.name), 'trafficRouting.apisix.route.name'),
    // With nothing to test, the header route would take every request.
    ...checkHeaderTests(canary, needsValue),
  ],

  observe(view, context) {
    const { rollout, canary, stableService, canaryService } = context;
    const { name = '' } = canary.trafficRouting?.apisix?.route ?? {};
    const mayAdopt = ({ spec }: ApisixRoute) =>
      (spec.http ?? []).some(rule => backendOf(rule, canaryService) && !backendOf(rule, stableService));
    const added = headerRoutesOf(view, rollout.metadata).map(({ metadata }) => metadata.name);
    return {
      route: lookUp(view, ApisixRoutes, { namespace: rollout.metadata.namespace, name, field: 'route.name' }),
      headerRoutes: [...new Set([...managedRouteNames(context), ...added])].map(name => ({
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
      weights: rules.flatMap(rule => canaryPercent(listOf(rule, namesOf(context), 0), 'ours')),
      writtenWeight: writtenWeight(context.rollout.metadata, route.object, context.canaryService),
      doubts: [route, ...headerRoutes].flatMap(({ object }) => object?.doubt ?? []),
      hasManagedRoutes: headerRoutes.some(({ object }) => object !== undefined),
    };
  },

  write: ({ route, headerRoutes }, context, split) => [
    ...(route.object ? writeWeights(route.object, context, split) : []),
    ...headerRoutes.flatMap(child => {
      const wanted = split.managedRoutes.find(({ name }) => name === child.name);
      if (!wanted || !('header' in wanted))
        return child.object ? [deleteChild(APISIX_ROUTES, child.object)] : [];
      return route.object && child.problems.length === 0 && isTestable(wanted.header)
        ? writeHeaderRoute(route.object, child, wanted.header, context)
        : [];
    }),
  ],

  release(view, key, rollout) {
    const settings = rollout?.spec.strategy?.canary?.trafficRouting?.apisix;
    // While APISIX is in use, `write` sees to header routes. A deleted Rollout's are garbage collected.
    const children = rollout && !settings ? headerRoutesOf(view, key) : [];
    const unnamed = claimedBy(view, ApisixRoutes, key).filter(
      ({ metadata }) => metadata.name !== settings?.route?.name,
    );
    return [
      ...children.map(child => deleteChild(APISIX_ROUTES, child)),
      ...unnamed.flatMap(route =>
        undoChanges(ApisixRoutes, route, key, changes =>
          weighed(route, rulesChanged(route, changes), changes, 0, changes),
        ),
      ),
    ];
  },

  standIn({ resource }, canary) {
    const { name, rules = [] } = canary.trafficRouting?.apisix?.route ?? {};
    const backends = idleBackends(canary).map(({ name, weight }) => ({ serviceName: name, weight }));
    const http = (rules.length > 0 ? rules : [name]).map(name => ({ name, backends }));
    return resource.kind === 'ApisixRoute' ? { spec: { http } } : undefined;
  },

  saved: {
    settings: fields({ route: only('name rules') }),
    specs: {
      apisixroutes: part('', {
        http: part('name priority', {
          match: part('', { exprs: part('op', { subject: part('scope name') }) }),
          backends: part('serviceName weight'),
        }),
      }),
    },
  },
};

const headerRoutesOf = (view: View, key: Key) =>
  claimedBy(view, ApisixRoutes, key).filter(
    ({ metadata: { controller } }) => controller?.kind === ROLLOUTS.kind && controller.name === key.name,
  );

const rulesChanged = ({ spec }: ApisixRoute, changes?: Changes): Rule[] =>
  (spec.http ?? []).filter(
    rule =>
      changes &&
      usersTotal(changes, rule.name ?? '') !== undefined &&
      backendOf(rule, changes.stable) &&
      backendOf(rule, changes.canary),
  );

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
  // A rule that is no longer named follows the others until it is back at 0.
  const leftOver = rulesChanged(route, changesBy(context.rollout.metadata, route)).filter(
    rule => backendOf(rule, context.stableService) && backendOf(rule, context.canaryService),
  );
  return {
    rules: [...new Set([...choices.flatMap(({ rules }) => rules), ...leftOver])],
    problems: choices.flatMap(({ problems }) => problems),
  };
}

const listOf = (rule: Rule, names: Names, percent: number): Weighed[] =>
  (rule.backends ?? []).map(backend => {
    const weight = backend.weight ?? DEFAULT_WEIGHT;
    if (backend === backendOf(rule, names.canary)) return { role: 'canary', weight, percent };
    return { role: backend === backendOf(rule, names.stable) ? 'stable' : 'other', weight };
  });

function weighed(route: ApisixRoute, rules: Rule[], names: Names, percent: number, changes?: Changes) {
  const http = route.spec.http?.map(rule => {
    if (!rules.includes(rule)) return rule;
    const total = usersTotal(changes, rule.name ?? '');
    return {
      ...rule,
      backends: withWeights(rule.backends ?? [], listOf(rule, names, percent), 'ours', total),
    };
  });
  return { spec: { http } };
}

function writeWeights(route: ApisixRoute, context: RouterContext, split: Split): Write[] {
  const { rules } = selectRules(route, context);
  if (rules.length === 0) return [];
  const [key, names] = [context.rollout.metadata, namesOf(context)];
  const edit = weighed(route, rules, names, split.canaryWeight, changesBy(key, route));
  const totals = Object.fromEntries(rules.map(rule => [rule.name ?? '', totalOf(listOf(rule, names, 0))]));
  return changeRoute(ApisixRoutes, route, key, edit, split, { ...names, totals });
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
  const { labels } = route.metadata;
  const annotations = Object.fromEntries(
    Object.entries(route.metadata.annotations).filter(([key]) => key !== ROUTE_CHANGES),
  );
  if (!object) return [createChild(APISIX_ROUTES, context.rollout, { name, labels, annotations }, spec)];
  if (sameJson(object.spec, spec) && object.metadata.controller) return [];
  const metadata = { ownerReferences: [controlledBy(ROLLOUTS, context.rollout)] };
  return sameJson(object.spec, spec)
    ? [applyTo(APISIX_ROUTES, object, OUR_MANAGER, { metadata })]
    : editRoute(ApisixRoutes, object, { spec: inPlaceOf(object.spec, spec) }, false);
}

const isTestable = ({ match = [] }: SetHeaderRoute): boolean => match.flatMap(needsValue).length === 0;

const expressionsOf = ({ match = [] }: SetHeaderRoute) =>
  match.flatMap(({ headerName, headerValue: { exact, regex, prefix } }) =>
    [
      { op: 'Equal', value: exact },
      { op: 'RegexMatch', value: regex },
      { op: 'RegexMatch', value: prefix && prefixPattern(prefix) },
    ]
      .filter(({ value }) => value)
      .map(test => ({ subject: { scope: 'Header', name: headerName }, ...test })),
  );
