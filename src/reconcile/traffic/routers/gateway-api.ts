import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode } from '../../../api/decode.js';
import type { Kind, Resource } from '../../../api/object.js';
import type { Problem } from '../../../api/problem.js';
import { LabelSelector } from '../../../api/schema/pod.js';
import type { CanaryStrategy } from '../../../api/schema/rollout.js';
import type { SetHeaderRoute } from '../../../api/schema/traffic.js';
import { SELECTOR_OPERATORS, selects } from '../../../api/selector.js';
import type { View } from '../../../dsl/reconciler.js';
import { unless, within } from '../../checks.js';
import { editRoute, lookUp, routeKind, sameJson, servedKind, shareOf } from '../objects.js';
import type { Lookup, RouteObject } from '../objects.js';
import type { ExtraDestination, Router, RouterContext, Split } from '../router.js';

/** Gateway API routes, configured and written as by Argo Rollouts' Gateway API plugin. */

const PLUGIN = 'argoproj-labs/gatewayAPI';
const FIELD = `plugins["${PLUGIN}"]`;
const DEFAULT_WEIGHT = 1;

const ListedRoute = t.intersection([t.type({ name: t.string }), t.partial({ useHeaderRoutes: t.boolean })]);
const Settings = t.partial({
  namespace: t.string,
  httpRoute: t.string,
  grpcRoute: t.string,
  tcpRoute: t.string,
  tlsRoute: t.string,
  httpRoutes: t.array(ListedRoute),
  grpcRoutes: t.array(ListedRoute),
  tcpRoutes: t.array(ListedRoute),
  tlsRoutes: t.array(ListedRoute),
  httpRouteSelector: LabelSelector,
  grpcRouteSelector: LabelSelector,
  tcpRouteSelector: LabelSelector,
  tlsRouteSelector: LabelSelector,
  disableInProgressLabel: t.boolean,
  inProgressLabelKey: t.string,
  inProgressLabelValue: t.string,
});
type Settings = t.TypeOf<typeof Settings>;

const Backend = t.intersection([
  t.type({ name: t.string }),
  t.partial({ group: t.string, kind: t.string, namespace: t.string, port: t.number, weight: t.number }),
]);
type Backend = t.TypeOf<typeof Backend>;
const Rule = t.partial({
  name: t.string,
  matches: t.array(t.partial({ path: t.unknown, headers: t.array(t.type({ name: t.string })) })),
  filters: t.UnknownArray,
  backendRefs: t.array(Backend),
});
type Rule = t.TypeOf<typeof Rule>;
const Spec = t.partial({ rules: t.array(Rule) });
type Route = RouteObject<t.TypeOf<typeof Spec>>;

function versions(kind: string, usual: string, other: string) {
  const plural = `${kind.toLowerCase()}s`;
  const at = (version: string): Kind<Route> => ({
    ...routeKind({ apiVersion: `gateway.networking.k8s.io/${version}`, kind, plural }, Spec),
    indexes: ({ metadata }) => [metadata.namespace],
  });
  return [at(usual), at(other)] as const;
}

const TYPES = [
  { key: 'httpRoute', hasHeaders: true, kinds: versions('HTTPRoute', 'v1', 'v1beta1') },
  { key: 'grpcRoute', hasHeaders: true, kinds: versions('GRPCRoute', 'v1', 'v1alpha2') },
  { key: 'tcpRoute', hasHeaders: false, kinds: versions('TCPRoute', 'v1alpha2', 'v1') },
  { key: 'tlsRoute', hasHeaders: false, kinds: versions('TLSRoute', 'v1', 'v1alpha2') },
] as const;
type RouteType = (typeof TYPES)[number];

interface Found extends Lookup<Route> {
  readonly resource: Resource;
  readonly field: string;
  readonly takesHeaderRoutes: boolean;
}

export const gatewayApi: Router<readonly Found[]> = {
  field: FIELD,
  features: ['headerRoutes', 'experimentWeights'],
  isUsed: canary => rawSettings(canary) !== undefined,
  backends: () => 'services',
  validate: canary => within(`trafficRouting.${FIELD}`, settingProblems(canary)),
  observe: (view, context) => TYPES.flatMap(type => findRoutes(view, type, context)),

  read(routes, context) {
    const rules = routes.flatMap(({ object }) => object?.spec.rules ?? []);
    const { stableService, canaryService } = context;
    const flaws = routes.flatMap(({ object, resource, field, problems }) => {
      if (!object) return problems;
      const named = `${resource.kind} "${object.metadata.name}"`;
      const splits = (object.spec.rules ?? []).filter(rule => isSplit(rule, context));
      return [
        ...unless(
          splits.length > 0,
          field,
          `${named} has no rule with both "${stableService}" and "${canaryService}"`,
        ),
        ...unless(
          !splits.some(rule => isAmbiguous(rule, context)),
          field,
          `${named} has a rule that lists "${stableService}" or "${canaryService}" more than once`,
        ),
      ];
    });
    return {
      problems: [
        ...unless(
          routes.length > 0 || settingProblems(context.canary).length > 0,
          '',
          'no route has the labels that are selected',
        ),
        ...flaws,
      ],
      weights: rules.filter(rule => isSplit(rule, context)).map(rule => canaryShare(rule, context)),
      hasManagedRoutes: rules.some(rule => isHeaderRule(rule, context)),
    };
  },

  write: (routes, context, split) =>
    routes.flatMap(found => {
      const { object } = found;
      const live = object?.spec.rules ?? [];
      if (!object || !live.some(rule => isSplit(rule, context) || isHeaderRule(rule, context))) return [];
      // As with the plugin, only an HTTPRoute leads to an experiment.
      const extra = found.resource.kind === 'HTTPRoute' ? split.extra : [];
      // Only weight 0 means the same however often a Service is listed.
      const takesWeights = (rule: Rule) =>
        isSplit(rule, context) && (split.canaryWeight === 0 || !isAmbiguous(rule, context));
      const weighted = live.map(rule =>
        takesWeights(rule) ? withWeights(rule, context, split.canaryWeight, extra) : rule,
      );
      const rules = withHeaderRules(weighted, headerRules(found, context, split), context);
      return editRoute(
        found,
        object,
        { spec: { rules }, labels: progressLabel(context, split) },
        split.atRest,
      );
    }),
};

const rawSettings = (canary: CanaryStrategy): unknown => canary.trafficRouting?.plugins?.[PLUGIN];

function settingsOf(canary: CanaryStrategy): Settings {
  const decoded = decode(Settings, rawSettings(canary));
  return E.isRight(decoded) ? decoded.right : {};
}

/** A route that is named alone takes header routes; one in a list takes them if it says so. */
function namedRoutes(settings: Settings, { key, hasHeaders }: RouteType) {
  const alone = settings[key];
  return [
    ...(alone ? [{ name: alone, field: key, takesHeaderRoutes: hasHeaders }] : []),
    ...(settings[`${key}s`] ?? []).map(({ name, useHeaderRoutes = false }, index) => ({
      name,
      field: `${key}s[${index}]`,
      takesHeaderRoutes: hasHeaders && useHeaderRoutes,
    })),
  ];
}

function settingProblems(canary: CanaryStrategy): Problem[] {
  const decoded = decode(Settings, rawSettings(canary));
  if (E.isLeft(decoded)) return [{ field: '', message: decoded.left }];
  const settings = decoded.right;
  const unknown = (value: object, known: readonly string[]) =>
    Object.keys(value).flatMap(key => unless(known.includes(key), key, 'is not supported by Glidepath'));
  const named = TYPES.flatMap(type => namedRoutes(settings, type));
  return [
    ...unknown(settings, Object.keys(Settings.props)),
    ...TYPES.flatMap(({ key }) => [
      ...(settings[`${key}s`] ?? []).flatMap((route, index) =>
        within(`${key}s[${index}]`, unknown(route, ['name', 'useHeaderRoutes'])),
      ),
      // A misspelt selector would otherwise select every route.
      ...within(
        `${key}Selector`,
        unknown(settings[`${key}Selector`] ?? {}, ['matchLabels', 'matchExpressions']),
      ),
      ...(settings[`${key}Selector`]?.matchExpressions ?? []).flatMap(({ operator }) =>
        unless(SELECTOR_OPERATORS.includes(operator), `${key}Selector`, `has no operator "${operator}"`),
      ),
    ]),
    ...unless(named.length > 0 || TYPES.some(({ key }) => settings[`${key}Selector`]), '', 'names no route'),
  ];
}

function findRoutes(view: View, type: RouteType, { canary, rollout }: RouterContext): Found[] {
  const settings = settingsOf(canary);
  const named = namedRoutes(settings, type);
  const field = `${type.key}Selector` as const;
  const selector = settings[field];
  if (named.length === 0 && !selector) return [];

  const kind = servedKind(view, type.kinds);
  const namespace = settings.namespace || rollout.metadata.namespace;
  const availability = view.availability(kind);
  if (selector && typeof availability === 'object') {
    const problems = [{ field, message: availability.unavailable }];
    return [{ resource: kind.resource, field, takesHeaderRoutes: false, problems }];
  }
  const names = (selector ? view.indexed(kind, namespace) : [])
    .filter(({ metadata }) => selector && selects(selector, metadata.labels))
    .map(({ metadata }) => metadata.name);
  return [...named, ...names.map(name => ({ name, field, takesHeaderRoutes: false }))]
    .filter(({ name }, index, all) => all.findIndex(other => other.name === name) === index)
    .map(({ name, field, takesHeaderRoutes }) => ({
      ...lookUp(view, kind, { namespace, name, field }),
      resource: kind.resource,
      field,
      takesHeaderRoutes,
    }));
}

function progressLabel({ canary }: RouterContext, { canaryWeight }: Split) {
  const { disableInProgressLabel, inProgressLabelKey, inProgressLabelValue } = settingsOf(canary);
  if (disableInProgressLabel) return {};
  const key = inProgressLabelKey || 'rollouts.argoproj.io/gatewayapi-canary';
  return { [key]: canaryWeight > 0 ? inProgressLabelValue || 'in-progress' : undefined };
}

// Weights

const backendsTo = (service: string, { backendRefs = [] }: Rule, { rollout: { metadata } }: RouterContext) =>
  backendRefs.filter(
    ({ name, namespace }) => name === service && (namespace ?? metadata.namespace) === metadata.namespace,
  );

const sidesOf = (rule: Rule, context: RouterContext) => ({
  stable: backendsTo(context.stableService, rule, context),
  canary: backendsTo(context.canaryService, rule, context),
});

const isSplit = (rule: Rule, context: RouterContext): boolean =>
  Object.values(sidesOf(rule, context)).every(backends => backends.length > 0);

const isAmbiguous = (rule: Rule, context: RouterContext): boolean =>
  Object.values(sidesOf(rule, context)).some(backends => backends.length > 1);

/** Status may not name an experiment's Service yet, or any more, so its name is recognised too. */
function isExperiment({ name }: Backend, { rollout, canary }: RouterContext): boolean {
  const recorded = rollout.status?.canary?.weights?.additional ?? [];
  const templates = (canary.steps ?? []).flatMap(step => step.experiment?.templates ?? []);
  const ending = /^-[a-z0-9]+-\d+-\d+-(.+)$/.exec(name.slice(rollout.metadata.name.length))?.[1];
  // The Experiment of a retry has one more number in its name.
  const generatedFor = [ending, ending?.replace(/^\d+-/, '')];
  return (
    recorded.some(({ serviceName }) => serviceName === name) ||
    templates.some(
      template =>
        template.weight !== undefined &&
        (template.service?.name === name ||
          (name.startsWith(rollout.metadata.name) && generatedFor.includes(template.name))),
    )
  );
}

function canaryShare(rule: Rule, context: RouterContext): number {
  const { stable, canary } = sidesOf(rule, context);
  const experiments = (rule.backendRefs ?? []).filter(backend => isExperiment(backend, context));
  const sum = (backends: Backend[]) =>
    backends.reduce((total, { weight }) => total + (weight ?? DEFAULT_WEIGHT), 0);
  return shareOf(sum(canary), sum([...stable, ...canary, ...experiments]), context.maxWeight);
}

function withWeights(
  rule: Rule,
  context: RouterContext,
  weight: number,
  extra: readonly ExtraDestination[],
): Rule {
  const { stable, canary } = sidesOf(rule, context);
  const rest = extra.reduce((left, destination) => left - destination.weight, context.maxWeight - weight);
  const kept = (rule.backendRefs ?? []).flatMap(backend => {
    if (canary.includes(backend)) return [{ ...backend, weight }];
    if (stable.includes(backend)) return [{ ...backend, weight: Math.max(0, rest) }];
    const destination = extra.find(({ serviceName }) => serviceName === backend.name);
    if (destination) return [{ ...backend, weight: destination.weight }];
    return isExperiment(backend, context) ? [] : [backend];
  });
  const added = extra
    .filter(({ serviceName }) => !kept.some(({ name }) => name === serviceName))
    .map(destination => ({
      group: '',
      kind: 'Service',
      name: destination.serviceName,
      namespace: context.rollout.metadata.namespace,
      port: destination.port ?? canary[0]?.port,
      weight: destination.weight,
    }));
  return { ...rule, backendRefs: [...kept, ...added] };
}

// Header routes

function headerMatches({ match = [] }: SetHeaderRoute) {
  return match.map(({ headerName: name, headerValue: { exact, prefix, regex = '' } }) => {
    if (exact) return { name, type: 'Exact', value: exact };
    const value = prefix ? `${prefix.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}.*` : regex;
    return { name, type: 'RegularExpression', value };
  });
}

/** For each header route, a copy of every split rule that also tests the headers and leads only to the canary. */
function headerRules(
  { object, resource, takesHeaderRoutes }: Found,
  context: RouterContext,
  split: Split,
): Rule[] {
  const sources = takesHeaderRoutes ? (object?.spec.rules ?? []).filter(rule => isSplit(rule, context)) : [];
  // The CRD's defaults are spelt out, so that a stored rule equals the wanted one.
  const everything = resource.kind === 'HTTPRoute' ? { path: { type: 'PathPrefix', value: '/' } } : {};
  return split.managedRoutes.flatMap(route => {
    if (!('header' in route)) return [];
    return sources.map((source, index): Rule => {
      const { namespace, port } = sidesOf(source, context).canary[0] ?? {};
      const matches: Rule['matches'] = source.matches?.length ? source.matches : [everything];
      return {
        name: index === 0 ? route.name : `${route.name}-${index}`,
        matches: matches.map(match => ({
          ...match,
          headers: [...(match.headers ?? []), ...headerMatches(route.header)],
        })),
        filters: source.filters?.length ? source.filters : undefined,
        backendRefs: [
          {
            group: '',
            kind: 'Service',
            name: context.canaryService,
            namespace,
            port,
            weight: DEFAULT_WEIGHT,
          },
        ],
      };
    });
  });
}

/** CRDs before Gateway API 1.4 drop a rule's name, so a nameless rule is known by the headers that it tests. */
function isHeaderRule(rule: Rule, context: RouterContext): boolean {
  if (rule.backendRefs?.length !== 1 || sidesOf(rule, context).canary.length !== 1) return false;
  const { trafficRouting, steps = [] } = context.canary;
  if (rule.name !== undefined) {
    const names = [rule.name, rule.name.replace(/-\d+$/, '')];
    return (trafficRouting?.managedRoutes ?? []).some(({ name }) => names.includes(name));
  }
  const tested = rule.matches?.[0]?.headers ?? [];
  return steps.some(({ setHeaderRoute }) => {
    const wanted = setHeaderRoute?.match ?? [];
    return (
      wanted.length > 0 && wanted.every(({ headerName }) => tested.some(({ name }) => name === headerName))
    );
  });
}

function withHeaderRules(rules: Rule[], wanted: Rule[], context: RouterContext): Rule[] {
  const live = rules.filter(rule => isHeaderRule(rule, context));
  const isLive = (rule: Rule) => live.some(other => sameJson({ name: rule.name, ...other }, rule));
  if (live.length === wanted.length && wanted.every(isLive)) return rules;
  return [...rules.filter(rule => !live.includes(rule)), ...wanted];
}
