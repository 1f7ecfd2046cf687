import type { Labels, Target } from '../../api/object.js';
import { isObject } from '../../api/schema/codec.js';
import { LabelSelector } from '../../api/schema/pod.js';
import type { CanaryStrategy, RolloutSpec } from '../../api/schema/rollout.js';
import { maxWeightOf } from '../../routers/common/router.js';
import { valueAt, type Json } from '../json.js';

/** The least that the rules accept in place of an object that the file leaves out. */

interface Setting {
  readonly target: Target;
  readonly spec: RolloutSpec;
  readonly canary: CanaryStrategy;
  /** The labels that the Rollout's pods must have. */
  readonly podLabels: Labels;
}

const sides = ({ canary }: Setting) => [
  {
    side: 'stable',
    name: canary.stableService ?? canary.pingPong?.pongService,
    weight: maxWeightOf(canary),
  } as const,
  { side: 'canary', name: canary.canaryService ?? canary.pingPong?.pingService, weight: 0 } as const,
];
const backends = (setting: Setting) => sides(setting).map(({ name, weight }) => ({ name, weight }));

function podTemplate({ podLabels }: Setting) {
  return { metadata: { labels: podLabels }, spec: { containers: [{ name: 'app', image: 'stand-in' }] } };
}

const workload = (setting: Setting) => ({
  spec: { replicas: 0, selector: { matchLabels: setting.podLabels }, template: podTemplate(setting) },
});

const analysisTemplate = ({ target }: Setting) => ({
  spec: { metrics: [{ name: target.name, provider: { prometheus: { query: 'stand-in' } } }] },
});

function ingress(setting: Setting) {
  const names = [sides(setting)[0]?.name, setting.canary.trafficRouting?.alb?.rootService].filter(Boolean);
  return { spec: { rules: [{ http: { paths: names.map(name => ({ backend: { service: { name } } })) } }] } };
}

function virtualService(setting: Setting) {
  const {
    virtualService,
    virtualServices = [],
    destinationRule,
  } = setting.canary.trafficRouting?.istio ?? {};
  const named = [virtualService ?? [], virtualServices].flat();
  const {
    routes = [],
    tlsRoutes = [],
    tcpRoutes = [],
  } = named.find(({ name }) => `${name}.`.startsWith(`${setting.target.name}.`)) ?? {};
  const route = sides(setting).map(({ side, name, weight }) => ({
    destination: { host: name ?? 'stand-in', subset: destinationRule?.[`${side}SubsetName`] },
    weight,
  }));
  const names = routes.length + tlsRoutes.length + tcpRoutes.length > 0 ? routes : ['stand-in'];
  const matching = (match: object) => ({ match: [match], route });
  return {
    spec: {
      http: names.map(name => ({ name, route })),
      tls: tlsRoutes.map(matching),
      tcp: tcpRoutes.map(matching),
    },
  };
}

function destinationRule({ canary }: Setting) {
  const { stableSubsetName, canarySubsetName } = canary.trafficRouting?.istio?.destinationRule ?? {};
  return { spec: { host: 'stand-in', subsets: [{ name: stableSubsetName }, { name: canarySubsetName }] } };
}

function apisixRoute(setting: Setting) {
  const { name, rules = [] } = setting.canary.trafficRouting?.apisix?.route ?? {};
  const backends = sides(setting).map(({ name, weight }) => ({ serviceName: name, weight }));
  return { spec: { http: (rules.length > 0 ? rules : [name]).map(name => ({ name, backends })) } };
}

const gatewayRoute = (setting: Setting) => ({ spec: { rules: [{ backendRefs: backends(setting) }] } });

const OWN: Readonly<Record<string, (setting: Setting) => Json>> = {
  Service: ({ podLabels }) => ({ spec: { selector: podLabels } }),
  Deployment: workload,
  ReplicaSet: workload,
  PodTemplate: setting => ({ template: podTemplate(setting) }),
  AnalysisTemplate: analysisTemplate,
  ClusterAnalysisTemplate: analysisTemplate,
};

const ROUTES: Readonly<Record<string, (setting: Setting) => Json>> = {
  Ingress: ingress,
  VirtualService: virtualService,
  DestinationRule: destinationRule,
  ApisixRoute: apisixRoute,
  Mapping: ({ canary }) => ({ spec: { service: canary.stableService } }),
  TraefikService: setting => ({ spec: { weighted: { services: backends(setting) } } }),
  HTTPRoute: gatewayRoute,
  GRPCRoute: gatewayRoute,
  TCPRoute: gatewayRoute,
  TLSRoute: gatewayRoute,
};

const textsIn = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [value];

/** Undefined for an object that the controller makes itself, such as a canary Ingress. */
export function standInFor(target: Target, spec: RolloutSpec, podLabels: Labels): Json | undefined {
  const canary = spec.strategy?.canary ?? {};
  const { managedRoutes, ...routers } = canary.trafficRouting ?? {};
  const isNamed = textsIn(routers).some(text => `${String(text)}.`.startsWith(`${target.name}.`));
  const make = OWN[target.resource.kind] ?? (isNamed ? ROUTES[target.resource.kind] : undefined);
  return make?.({ target, spec, canary, podLabels });
}

export function labelsFor({ matchLabels, matchExpressions = [] }: LabelSelector): Labels {
  const required = matchExpressions.filter(({ operator }) => ['In', 'Exists'].includes(operator));
  return {
    ...Object.fromEntries(required.map(({ key, values = [] }) => [key, values[0] ?? 'stand-in'])),
    ...matchLabels,
  };
}

/** A Gateway API route that the Rollout finds by its labels. */
export function selectedStandIn(target: Target, spec: RolloutSpec): Json | undefined {
  const canary = spec.strategy?.canary ?? {};
  const key = `${target.resource.kind.replace(/Route$/, '').toLowerCase()}RouteSelector`;
  const selector = Object.values(canary.trafficRouting?.plugins ?? {})
    .map(settings => valueAt(settings, [key]))
    .find(isObject);
  if (!LabelSelector.is(selector)) return undefined;
  return {
    metadata: { labels: labelsFor(selector) },
    ...gatewayRoute({ target, spec, canary, podLabels: {} }),
  };
}
