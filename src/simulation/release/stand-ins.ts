/** The least that the rules accept in place of an object that the file leaves out. */
import type { Labels, Target } from '../../api/object.js';
import { isObject } from '../../api/schema/codec.js';
import { CanaryStrategy, RolloutSpec } from '../../api/schema/rollout.js';
import type { Router } from '../../routers/common/router.js';
import { routersOf } from '../../routers/index.js';
import type { Document } from '../documents.js';
import { valueAt, type Json } from '../json.js';

function ownStandIn({ resource, name }: Target, labels: Labels): Json | undefined {
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'stand-in' }] } };
  switch (resource.kind) {
    case 'Service':
      return { spec: { selector: labels } };
    case 'Deployment':
    case 'ReplicaSet':
      return { spec: { replicas: 0, selector: { matchLabels: labels }, template } };
    case 'PodTemplate':
      return { template };
    case 'AnalysisTemplate':
    case 'ClusterAnalysisTemplate':
      return { spec: { metrics: [{ name, provider: { prometheus: { query: 'stand-in' } } }] } };
    default:
      return undefined;
  }
}

function fromRouters(
  { strategy: { canary = {} } = {} }: RolloutSpec,
  make: (router: Router, canary: CanaryStrategy) => object | undefined,
): Json | undefined {
  return routersOf(canary)
    .map(router => make(router, canary))
    .find(isObject);
}

const textsIn = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [value];

/** Undefined for an object that the controller makes itself, such as a canary Ingress. */
export function standInFor(
  target: Target,
  spec: RolloutSpec,
  podLabels: Labels,
  namespace: string,
): Json | undefined {
  const { managedRoutes, ...routers } = spec.strategy?.canary?.trafficRouting ?? {};
  const isNamed = textsIn(routers).some(text => `${String(text)}.`.startsWith(`${target.name}.`));
  return (
    ownStandIn(target, podLabels) ??
    fromRouters(spec, (router, canary) => (isNamed ? router.standIn(target, canary, namespace) : undefined))
  );
}

export const selectedStandIn = (
  { resource }: Target,
  spec: RolloutSpec,
  namespace: string,
): Json | undefined =>
  fromRouters(spec, (router, canary) => router.standInByLabels?.(resource, canary, namespace));

/** The fields that hold a route's backends by host name. */
const HOSTS = new Map([
  ['VirtualService', ['http', 'tls', 'tcp']],
  ['DestinationRule', ['host']],
  ['Mapping', ['service']],
]);

/** For a manifest that names no namespace: the one in which the file's routes look for its Services, if they say. */
export function impliedNamespace(subject: Document, documents: readonly Document[]): string | undefined {
  const names = new Set([...textsIn(subject.object), ...documents.map(({ name }) => name)]);
  return documents
    .flatMap(({ kind, object }) =>
      (HOSTS.get(kind) ?? []).flatMap(key => textsIn(valueAt(object, ['spec', key]))),
    )
    .map(text => /^(?:\w+:\/\/)?([a-z\d-]+)\.([a-z\d-]+)(?:\.svc\b|:|$)/.exec(String(text)) ?? [])
    .find(([, service]) => service !== undefined && names.has(service))?.[2];
}
