import type { Router, Split } from '../../../src/routers/common/router.js';

export const object = (apiVersion: string, kind: string, name: string, spec: object, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', uid: name, resourceVersion: '1', generation: 1, ...metadata },
  spec,
});

/** One router of the Rollout `web`, in a cluster that holds `objects` and serves only their API versions. */
export function bench(
  router: Router,
  trafficRouting: object,
  objects: ReturnType<typeof object>[],
  more = {},
) {
  const { template, status, ...settings } = more as Record<string, never>;
  const canary = { stableService: 'stable', canaryService: 'canary', trafficRouting, ...settings };
  const rollout = {
    metadata: { name: 'web', namespace: 'shop', uid: 'web-uid' },
    spec: { template },
    status,
  };
  const maxWeight = trafficRouting['maxTrafficWeight'] ?? 100;
  const context = { ...canary, rollout, canary, maxWeight, services: [] };
  const all = kind =>
    objects
      .filter(raw => raw.apiVersion === kind.resource.apiVersion && raw.kind === kind.resource.kind)
      .map(raw => kind.decode(raw).right);
  const view = {
    get: (kind, namespace, name) =>
      all(kind).find(({ metadata }) => metadata.namespace === namespace && metadata.name === name),
    indexed: (kind, index) => all(kind).filter(found => kind.indexes(found).includes(index)),
    availability: kind => (all(kind).length > 0 ? 'ready' : { unavailable: `no ${kind.resource.kind} CRD` }),
  };
  const observed = router.observe(view, context);
  const routes = router.read(observed, context);
  const write = (canaryWeight: number, split: Partial<Split> = {}) => {
    const rest = { stableWeight: maxWeight - canaryWeight, extra: [], managedRoutes: [], atRest: false };
    return JSON.parse(JSON.stringify(router.write(observed, context, { canaryWeight, ...rest, ...split })));
  };
  return {
    ...routes,
    problems: [...router.validate(canary), ...routes.problems].map(
      ({ field, message }) => `${field}: ${message}`,
    ),
    write,
  };
}

/** What a patch sets at a path. */
export const patched = ({ operations }, path: string) =>
  operations.find(operation => operation.op === 'add' && operation.path === path)?.value;
