import { sameJson } from '../../api/json.js';
import type { Problem } from '../../api/problem.js';
import type { View } from '../../dsl/reconciler.js';
import type { RouterContext } from '../common/router.js';
import { CLASS, Ingresses, leadingTo, pathsOf, type Ingress, type Service } from './kinds.js';

/**
 * ingress-nginx makes one upstream for each Service and port, as they are spelt. It gets its weight from the oldest
 * Ingress with a path to it, and is made anew by any `defaultBackend`. Of the canaries of a path, only the oldest counts.
 */

interface Pair {
  readonly name: string;
  readonly field: string;
  readonly stable: Ingress;
  readonly canary?: Ingress;
}

const classOf = ({ spec, metadata }: Ingress): string | undefined =>
  spec.ingressClassName ?? metadata.annotations[CLASS];

/** Within one second, the later name counts as the older. */
function isOlder({ metadata: a }: Ingress, { metadata: b }: Ingress): boolean {
  return a.creationTimestamp === b.creationTimestamp
    ? a.name > b.name
    : a.creationTimestamp < b.creationTimestamp;
}

/** The other Ingresses for which ingress-nginx would give the canary Ingress's weight no effect. */
export function rivalProblems(
  view: View,
  context: RouterContext,
  { name, field, stable, canary }: Pair,
): Problem[] {
  const { rollout, stableService, canaryService } = context;
  const { namespace, uid } = rollout.metadata;
  const paths = pathsOf(stable).filter(({ service }) => service.name === stableService);
  const isOurUpstream = (service?: Service) =>
    service?.name === canaryService && paths.some(path => sameJson(path.service.port, service.port));
  const others = (index: string) =>
    view
      .indexed(Ingresses, index)
      .filter(
        other =>
          other.metadata.name !== name &&
          other.metadata.controller?.uid !== uid &&
          classOf(other) === classOf(stable),
      );
  const comesFirst = (other: Ingress) => !canary || isOlder(other, canary);

  const toCanary = others(leadingTo(namespace, canaryService)).filter(
    other =>
      isOurUpstream(other.spec.defaultBackend?.service) ||
      (comesFirst(other) && pathsOf(other).some(({ service }) => isOurUpstream(service))),
  );
  // A canary that names the stable Service itself is passed over.
  const forPath = paths.flatMap(({ location }) =>
    others(location).filter(
      other =>
        comesFirst(other) &&
        pathsOf(other).some(
          path => path.location === location && ![stableService, canaryService].includes(path.service.name),
        ),
    ),
  );
  const problem = ({ metadata }: Ingress, why: string, fix: string): Problem => ({
    field,
    message: `Ingress "${metadata.name}" ${why}, so ingress-nginx ignores the canary Ingress "${name}"`,
    fix,
  });
  return [
    ...toCanary.map(other =>
      problem(
        other,
        `also leads to Service "${canaryService}"`,
        'remove that backend, or give its port by name where the stable Ingress has a number, or the reverse',
      ),
    ),
    ...[...new Set(forPath)].map(other => problem(other, 'is an older canary of the same path', 'delete it')),
  ];
}
