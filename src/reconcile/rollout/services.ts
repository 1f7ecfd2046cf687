import type { Service } from '../../api/kinds/service.js';
import { MANAGED_BY, POD_HASH_LABEL, RELEASED_PINS, TRAFFIC_MANAGER } from '../../api/names.js';
import { SERVICES } from '../../api/resources.js';
import { normal, type Write } from '../../dsl/action.js';
import { editAnnotations, editMap, giveUpFields, guardedPatch, pointer, test } from '../../dsl/writes.js';
import { pinRecord, unpinnedWarning, unpinRecord } from '../pins.js';
import { canaryOf, isRouted } from './canary/goal.js';
import { deliver, ruleForEach, send } from './language.js';
import { namedServices } from './observe.js';
import { hasSelectorPolicy } from './selector-policy.js';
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
        [RELEASED_PINS]: undefined,
        ...pinRecord([hash], hasSelectorPolicy(w)),
      });
      const write = guardedPatch(SERVICES, service, TRAFFIC_MANAGER, [
        ...editSelector(service, hash),
        ...claim,
      ]);
      const message = `Switched selector for service '${service.metadata.name}' from '${service.hash ?? ''}' to '${hash}'`;
      const warnings = service.hash ? [] : unpinnedWarning(SERVICES, service);
      return [
        deliver(write, ...warnings, ...(service.hash === hash ? [] : [normal('SwitchService', message)])),
      ];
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
export function release(service: Service, rollout: string): Write {
  const unpin = [
    ...editSelector(service, undefined),
    ...editAnnotations(service, unpinRecord(service, rollout, service.hash ? [service.hash] : [])),
  ];
  // Another Rollout may have claimed it since.
  const isStillOurs = test(pointer('metadata', 'annotations', MANAGED_BY), service.managedBy);
  if (unpin.length > 0) return guardedPatch(SERVICES, service, TRAFFIC_MANAGER, [isStillOurs, ...unpin]);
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
  then: (w, service) => [send(release(service, w.rollout.metadata.name))],
});
