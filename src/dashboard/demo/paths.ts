/** What the demo's API server serves, and what a request asks for. */
import * as E from 'fp-ts/lib/Either.js';
import { LEASES } from '../../api/kinds/lease.js';
import type { Resource, Target } from '../../api/object.js';
import * as known from '../../api/resources.js';
import { parseSelector, selects } from '../../api/selector.js';
import type { Failure } from '../../dsl/action.js';
import type { ApiCall } from '../../kube/client.js';
import type { Stored } from '../../simulation/api-server.js';
import { valueAt } from '../../simulation/json.js';
import { NAMESPACES } from './manifests.js';

export const SERVED: readonly Resource[] = [
  ...[known.ROLLOUTS, known.EXPERIMENTS, known.ANALYSIS_RUNS, known.RELEASE_RECORDS],
  ...[known.ANALYSIS_TEMPLATES, known.CLUSTER_ANALYSIS_TEMPLATES, known.VIRTUAL_SERVICES],
  ...[known.REPLICA_SETS, known.DEPLOYMENTS, known.JOBS, known.HPAS, known.PODS, known.POD_TEMPLATES],
  ...[known.STATEFUL_SETS, known.CONTROLLER_REVISIONS],
  ...[known.SERVICES, known.SECRETS, known.CONFIG_MAPS, known.EVENTS, LEASES, NAMESPACES],
];

export const UNSERVED = E.left({ code: 404, message: 'the server could not find the requested resource' });

/** `namespace` and `name` are empty where the path has none. */
export type Address = Target & { readonly subresource?: string };

const PATH = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/))?(?:\/(.+))?$/;

/** A path with no resource in it gives those of its group, for discovery. */
export function addressOf(path: string): Address | { readonly group: readonly Resource[] } | undefined {
  const [, core, grouped, namespace = '', rest] = PATH.exec(path) ?? [];
  const group = SERVED.filter(({ apiVersion }) => apiVersion === (core ?? grouped));
  if (rest === undefined) return group.length > 0 ? { group } : undefined;
  const [plural, name = '', subresource] = rest.split('/').map(decodeURIComponent);
  const resource = group.find(each => each.plural === plural);
  return resource && { resource, namespace: decodeURIComponent(namespace), name, subresource };
}

export type Filter = (object: Stored) => boolean;

export function filterOf({ namespace }: Address, query: ApiCall['query'] = {}): E.Either<Failure, Filter> {
  const labels = parseSelector(query.labelSelector ?? '');
  if (E.isLeft(labels)) return E.left({ code: 400, message: labels.left });
  const tests: Filter[] = [
    ({ metadata }) => !namespace || metadata.namespace === namespace,
    ({ metadata }) => selects(labels.right, metadata.labels ?? {}),
  ];
  for (const [term] of (query.fieldSelector ?? '').matchAll(/(?:\\.|[^,])+/g)) {
    const [, field, operator, escaped = ''] = /^([\w.]+)(!=|==?)(.*)$/.exec(term) ?? [];
    if (!field) return E.left({ code: 400, message: `invalid field selector: "${term}"` });
    const value = escaped.replace(/\\(.)/g, '$1');
    tests.push(object => ((valueAt(object, field.split('.')) ?? '') === value) !== (operator === '!='));
  }
  return E.right(object => tests.every(test => test(object)));
}
