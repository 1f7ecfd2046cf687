import type { Service } from '../../api/kinds/service.js';
import { MANAGED_BY, PINNED_HASH, POD_HASH_LABEL, TRAFFIC_MANAGER } from '../../api/names.js';
import { SERVICES } from '../../api/resources.js';
import { normal, type Write } from '../../dsl/action.js';
import { editAnnotations, editMap, giveUpFields, guardedPatch } from '../../dsl/writes.js';
import { canaryOf, isRouted } from './canary/goal.js';
import { deliver, ruleForEach, send } from './language.js';
import { namedServices } from './observe.js';
import { pinRecord } from './selector-policy.js';
import type { World } from './world.js';

export interface Pin {
  readonly service?: Service;
  readonly hash?: string;
}

// A selector is atomic to apply, which would delete the user's keys, so these writes are patches.
const editSelector = (service: Service, hash?: string) =>
  editMap('/spec/selector', service.selector, { [POD_HASH_LABEL]: hash });

export const pinning = (name: string, pins: (w: World) => readonly Pin[]) =>
  ruleForEach(name, {
    when: w =>
      pins(w).flatMap(({ service, hash }) =>
        service && hash && (service.hash !== hash || !service.managedBy) ? [{ service, hash }] : [],
      ),
    because: (_, { service, hash }) => `Service ${service.metadata.name} should select ${hash}`,
    then: (w, { service, hash }) => {
      const claim = editAnnotations(service, {
        [MANAGED_BY]: w.rollout.metadata.name,
        ...pinRecord(w, hash),
      });
      const write = guardedPatch(SERVICES, service, TRAFFIC_MANAGER, [
        ...editSelector(service, hash),
        ...claim,
      ]);
      const message = `Switched selector for service '${service.metadata.name}' from '${service.hash ?? ''}' to '${hash}'`;
      return [service.hash === hash ? deliver(write) : deliver(write, normal('SwitchService', message))];
    },
  });

/** Services that we have pinned, and that a mistake in the spec or a missing route has put out of the usual rules' reach. */
export function strayServices(w: World): Service[] {
  const { strategy } = w;
  const steered =
    strategy.kind === 'blueGreen'
      ? [strategy.activeService, strategy.previewService]
      : isRouted(w)
        ? w.channels
            .filter(({ backends, weights }) => backends === 'services' || weights.length > 0)
            .flatMap(({ stable, canary }) => [stable, canary].map(side => side?.service?.metadata.name))
        : [strategy.stableService, strategy.canaryService];
  return w.observed.services.filter(
    ({ metadata, managedBy }) => managedBy === w.rollout.metadata.name && !steered.includes(metadata.name),
  );
}

/** An abort that the routers cannot carry out moves all traffic at once, so a stable that we may have shrunk must be whole. */
export function mayCallBack(w: World): boolean {
  const { dynamicStableScale, trafficRouting } = canaryOf(w);
  const mayBeShrunk = isRouted(w) && (dynamicStableScale === true || !trafficRouting);
  const needed = Math.max(1, mayBeShrunk ? w.replicas : 0);
  return w.stage === 'aborted' && w.problems.length > 0 && (w.stable?.available ?? 0) >= needed;
}

/** They may still carry a canary's traffic, and moving them is the only way left to bring it back. */
export const callBackStrayServices = pinning('call-back-stray-service', w =>
  mayCallBack(w)
    ? strayServices(w)
        .filter(({ hash }) => hash !== undefined)
        .map(service => ({ service, hash: w.stable?.hash }))
    : [],
);

/** The next write that hands a Service back. The annotation goes last: it is how we find the Service. */
export function release(service: Service): Write {
  const unpin = [
    ...editSelector(service, undefined),
    ...editAnnotations(service, { [PINNED_HASH]: undefined }),
  ];
  if (unpin.length > 0) return guardedPatch(SERVICES, service, TRAFFIC_MANAGER, unpin);
  return (
    giveUpFields(SERVICES, service, TRAFFIC_MANAGER)[0] ??
    guardedPatch(SERVICES, service, TRAFFIC_MANAGER, editAnnotations(service, { [MANAGED_BY]: undefined }))
  );
}

export const releaseServices = ruleForEach('release-service', {
  when: w => {
    // A typo in a Service's name must not open the real one to every revision.
    if (w.problems.length > 0 || w.specChanged) return [];
    const named = namedServices(w.spec).map(({ name }) => name);
    return w.observed.services.filter(service => !named.includes(service.metadata.name));
  },
  because: (_, service) => `the strategy no longer names Service ${service.metadata.name}`,
  then: (_, service) => [send(release(service))],
});
