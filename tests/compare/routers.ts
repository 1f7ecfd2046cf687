// The routers that both controllers have built in: what each needs, and where it keeps the canary's weight.
import type { Resource } from '../../src/api/object.js';
import { DESTINATION_RULES, VIRTUAL_SERVICES } from '../../src/api/resources.js';
import type { Json } from '../e2e/support/api.js';
import { crd, resourceIn } from '../e2e/traffic/crds.js';

export const ROUTER_CRDS = [
  crd('networking.istio.io', 'v1alpha3', 'VirtualService'),
  crd('networking.istio.io', 'v1alpha3', 'DestinationRule'),
  crd('split.smi-spec.io', 'v1alpha1', 'TrafficSplit'),
  crd('traefik.io', 'v1alpha1', 'TraefikService'),
];

const INGRESSES = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };
const TRAFFIC_SPLITS = resourceIn(ROUTER_CRDS, 'TrafficSplit');
const TRAEFIK_SERVICES = resourceIn(ROUTER_CRDS, 'TraefikService');

export const ROUTER_KINDS = [
  INGRESSES,
  VIRTUAL_SERVICES,
  DESTINATION_RULES,
  TRAFFIC_SPLITS,
  TRAEFIK_SERVICES,
];

interface Router {
  /** It splits by subsets of one Service, and so needs no canary and stable Services. */
  readonly subsets?: true;
  trafficRouting(name: string): object;
  objects(name: string): object[];
  /** The stable's and the canary's weights, from the scenario's objects. Undefined if there is no route yet. */
  weights(objects: Json[]): unknown[] | undefined;
}

const object = ({ apiVersion, kind }: Resource, name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

function ingress(name: string, ingressClassName: string, service: object) {
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service } }];
  return object(INGRESSES, name, { ingressClassName, rules: [{ host: 'example.com', http: { paths } }] });
}

function virtualService(name: string, stable: object, canary: object) {
  const route = [
    { destination: stable, weight: 100 },
    { destination: canary, weight: 0 },
  ];
  return object(VIRTUAL_SERVICES, name, { hosts: [name], http: [{ name: 'main', route }] });
}

const specOf = (objects: Json[], { kind }: Resource) => objects.find(it => it.kind === kind)?.spec;

const annotation = (objects: Json[], key: RegExp): string | undefined =>
  objects
    .flatMap(it => Object.entries<string>(it.metadata.annotations ?? {}))
    .find(([name]) => key.test(name))?.[1];

const byRole = (backends: Json[] | undefined, nameKey: string, weightKey = 'weight') =>
  backends &&
  ['-stable', '-canary'].map(role => backends.find(it => it[nameKey].endsWith(role))?.[weightKey] ?? 0);

const istioWeights = (objects: Json[]) =>
  specOf(objects, VIRTUAL_SERVICES)?.http[0].route.map(({ weight = 0 }) => weight);

export const ROUTERS: Record<string, Router> = {
  nginx: {
    trafficRouting: name => ({ nginx: { stableIngress: name } }),
    objects: name => [ingress(name, 'nginx', { name: `${name}-stable`, port: { number: 80 } })],
    weights(objects) {
      const weight = annotation(objects, /\/canary-weight$/);
      return weight && [100 - Number(weight), weight];
    },
  },
  alb: {
    trafficRouting: name => ({ alb: { ingress: name, servicePort: 80 } }),
    objects: name => [ingress(name, 'alb', { name: `${name}-stable`, port: { name: 'use-annotation' } })],
    weights(objects) {
      const action = JSON.parse(annotation(objects, /\/actions\./) ?? '{}');
      return byRole(action.ForwardConfig?.TargetGroups, 'ServiceName', 'Weight');
    },
  },
  'istio-hosts': {
    trafficRouting: name => ({ istio: { virtualService: { name, routes: ['main'] } } }),
    objects: name => [virtualService(name, { host: `${name}-stable` }, { host: `${name}-canary` })],
    weights: istioWeights,
  },
  'istio-subsets': {
    subsets: true,
    trafficRouting: name => ({
      istio: {
        virtualService: { name },
        destinationRule: { name, stableSubsetName: 'stable', canarySubsetName: 'canary' },
      },
    }),
    objects: name => [
      virtualService(name, { host: name, subset: 'stable' }, { host: name, subset: 'canary' }),
      object(DESTINATION_RULES, name, {
        host: name,
        subsets: ['stable', 'canary'].map(subset => ({ name: subset, labels: { app: name } })),
      }),
    ],
    weights: istioWeights,
  },
  smi: {
    trafficRouting: () => ({ smi: {} }),
    objects: () => [],
    weights: objects => byRole(specOf(objects, TRAFFIC_SPLITS)?.backends, 'service'),
  },
  traefik: {
    trafficRouting: name => ({ traefik: { weightedTraefikServiceName: name } }),
    objects(name) {
      const services = [
        { name: `${name}-stable`, port: 80, weight: 100 },
        { name: `${name}-canary`, port: 80, weight: 0 },
      ];
      return [object(TRAEFIK_SERVICES, name, { weighted: { services } })];
    },
    weights: objects => byRole(specOf(objects, TRAEFIK_SERVICES)?.weighted.services, 'name'),
  },
};
