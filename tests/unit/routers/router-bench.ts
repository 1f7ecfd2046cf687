import type { Router, Split } from '../../../src/routers/common/router.js';
import { viewOf } from '../support/pass.js';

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
  const { template, status, services = [], ...settings } = more as Record<string, never>;
  const canary = { stableService: 'stable', canaryService: 'canary', trafficRouting, ...settings };
  const rollout = {
    metadata: { name: 'web', namespace: 'shop', uid: 'web-uid' },
    spec: { template, strategy: { canary } },
    status,
  };
  const maxWeight = trafficRouting['maxTrafficWeight'] ?? 100;
  const context = { ...canary, rollout, canary, maxWeight, services };
  const isServed = ({ apiVersion, kind }) =>
    objects.some(raw => raw.apiVersion === apiVersion && raw.kind === kind);
  const view = viewOf(objects, { unavailable: resource => !isServed(resource) && `no ${resource.kind} CRD` });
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
