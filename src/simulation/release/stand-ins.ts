/** The least that the rules accept in place of an object that the file leaves out. */
import type { Catalog } from '../../api/catalog.js';
import type { Manifest } from '../../api/manifest.js';
import { VERSIONED_LABEL } from '../../api/names.js';
import type { Labels, Resource, Target } from '../../api/object.js';
import { CanaryStrategy, RolloutSpec } from '../../api/schema/rollout.js';
import { memoize } from '../../dsl/memoize.js';
import type { Router } from '../../routers/common/router.js';
import { routersOf } from '../../routers/index.js';
import { valueAt, type Json } from '../json.js';

/** A Rollout says nothing of its StatefulSet's size. */
export const STAND_IN_REPLICAS = 4;

function ownStandIn({ resource, name }: Target, labels: Labels): Json | undefined {
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'stand-in' }] } };
  switch (resource.kind) {
    case 'Service':
      return { spec: { selector: labels } };
    case 'Deployment':
    case 'ReplicaSet':
      return { spec: { replicas: 0, selector: { matchLabels: labels }, template } };
    case 'StatefulSet':
      return { spec: { replicas: STAND_IN_REPLICAS, selector: { matchLabels: labels }, template } };
    case 'ConfigMap':
      return { metadata: { labels: { [VERSIONED_LABEL]: 'true' } } };
    case 'PodTemplate':
      return { template };
    case 'AnalysisTemplate':
    case 'ClusterAnalysisTemplate':
      return { spec: { metrics: [{ name, provider: { prometheus: { query: 'stand-in' } } }] } };
    default:
      return undefined;
  }
}

function fromRouters<T extends object>(
  { strategy: { canary = {} } = {} }: RolloutSpec,
  make: (router: Router, canary: CanaryStrategy) => T | undefined,
): T | undefined {
  return routersOf(canary)
    .map(router => make(router, canary))
    .find(Boolean);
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
    fromRouters(spec, (router, canary) =>
      isNamed ? (router.standIn(target, canary, namespace) as Json | undefined) : undefined,
    )
  );
}

export const selectedStandIn = (resource: Resource, spec: RolloutSpec, namespace: string) =>
  fromRouters(spec, (router, canary) => router.standInByLabels?.(resource, canary, namespace));

/** The fields that hold a route's backends by host name. */
const HOSTS = new Map([
  ['VirtualService', ['http', 'tls', 'tcp']],
  ['DestinationRule', ['host']],
  ['Mapping', ['service']],
]);

/** The namespace in which the routes first look for each Service, and that of the first that is in the files. */
const hostsIn = memoize(({ all }: Catalog<Manifest>) => {
  const namespaces = new Map<string, string>();
  for (const { kind, object } of all) {
    for (const text of (HOSTS.get(kind) ?? []).flatMap(key => textsIn(valueAt(object, ['spec', key])))) {
      const [, service, namespace] =
        /^(?:\w+:\/\/)?([a-z\d-]+)\.([a-z\d-]+)(?:\.svc\b|:|$)/.exec(String(text)) ?? [];
      if (service && namespace && !namespaces.has(service)) namespaces.set(service, namespace);
    }
  }
  const names = new Set(all.map(({ name }) => name));
  return { namespaces, usual: [...namespaces].find(([service]) => names.has(service))?.[1] };
});

/** For a manifest that names no namespace: the one in which the file's routes look for its Services, if they say. */
export function impliedNamespace(subject: Manifest, documents: Catalog<Manifest>): string | undefined {
  const { namespaces, usual } = hostsIn(documents);
  return (
    textsIn(subject.object)
      .map(text => namespaces.get(String(text)))
      .find(Boolean) ?? usual
  );
}
