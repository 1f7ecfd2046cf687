import type { Revision } from '../../../api/kinds/revision.js';
import type { Service } from '../../../api/kinds/service.js';
import { MANAGED_BY, PINNED_AT, POD_HASH_LABEL, RELEASED_PINS, TRAFFIC_MANAGER } from '../../../api/names.js';
import { SERVICES } from '../../../api/resources.js';
import { hasBeenHealthy } from '../../../api/rollout-facts.js';
import { timestamp } from '../../../api/time.js';
import { normal, type Write } from '../../../dsl/action.js';
import { editAnnotations, editMap, giveUpFields, guardedPatch, pointer, test } from '../../../dsl/writes.js';
import { pinRecord, sharePins, unpinnedWarning, unpinRecord } from '../../../routers/common/pins.js';
import type { Selector } from '../../../routers/common/router.js';
import { deliver, ruleForEach, send, type Send } from '../world/language.js';
import { namedServices } from '../world/observe.js';
import { enoughOf } from '../world/strategy.js';
import { serviceNamed, type World } from '../world/world.js';

export interface Pin {
  readonly service?: Service;
  readonly hash?: string;
  /** Whether a load balancer needs a while after it has moved. */
  readonly isTimed?: boolean;
}

// A selector is atomic to apply, which would delete the user's keys, so these writes are patches.
const editSelector = (service: Service, hash?: string) =>
  editMap('/spec/selector', service.selector, { [POD_HASH_LABEL]: hash });

interface DuePin extends Pin {
  readonly service: Service;
  readonly hash: string;
}

export const duePins = (pins: readonly Pin[]): DuePin[] =>
  pins.flatMap(({ service, hash, isTimed }) =>
    service && hash && (service.hash !== hash || !service.managedBy) ? [{ service, hash, isTimed }] : [],
  );

export function pin(w: World, { service, hash, isTimed }: DuePin): Send {
  // Without a pin it selects these pods already.
  const isMove = service.hash !== undefined && service.hash !== hash;
  const claim = editAnnotations(service, {
    [MANAGED_BY]: w.rollout.metadata.name,
    [RELEASED_PINS]: undefined,
    ...(isMove && { [PINNED_AT]: isTimed ? timestamp(w.now) : undefined }),
    ...pinRecord([hash], hasSelectorPolicy(w)),
  });
  const write = guardedPatch(SERVICES, service, TRAFFIC_MANAGER, [...editSelector(service, hash), ...claim]);
  const message = `Switched selector for service '${service.metadata.name}' from '${service.hash ?? ''}' to '${hash}'`;
  const warnings = service.hash ? [] : unpinnedWarning(SERVICES, service);
  return deliver(write, ...warnings, ...(service.hash === hash ? [] : [normal('SwitchService', message)]));
}

export const pinning = <Name extends string>(name: Name, pins: (w: World) => readonly Pin[]) =>
  ruleForEach(name, {
    when: w => duePins(pins(w)),
    because: (_, { service, hash }) => `Service ${service.metadata.name} should select ${hash}`,
    then: (w, due) => [pin(w, due)],
  });

/** The next write that hands a Service back. The annotation goes last: it is how we find the Service. */
export function release(service: Service, rollout: string): Write {
  const unpin = [
    ...editSelector(service, undefined),
    ...editAnnotations(service, {
      [PINNED_AT]: undefined,
      ...unpinRecord(service, rollout, service.hash ? [service.hash] : []),
    }),
  ];
  // Another Rollout may have claimed it since.
  const isStillOurs = test(pointer('metadata', 'annotations', MANAGED_BY), service.managedBy);
  if (unpin.length > 0) return guardedPatch(SERVICES, service, TRAFFIC_MANAGER, [isStillOurs, ...unpin]);
  return (
    giveUpFields(SERVICES, service, TRAFFIC_MANAGER)[0] ??
    guardedPatch(SERVICES, service, TRAFFIC_MANAGER, editAnnotations(service, { [MANAGED_BY]: undefined }))
  );
}

/** Revisions that were aborted or replaced, whose pods are still there and that stable can do without. A pin keeps requests from them. */
export function leavingRevisions(w: World): Revision[] {
  if (!w.stable || w.stable.available < w.replicas) return [];
  const aborted = w.stage === 'aborted' && w.current ? [w.current] : [];
  return [...w.old, ...aborted].filter(set => set.size + set.pods > 0);
}

export const releaseServices = ruleForEach('release-service', {
  when: w => {
    // A typo in a Service's name must not open the real one to every revision.
    if (!w.isSpecInForce) return [];
    const named = namedServices(w.spec).map(({ name }) => name);
    const isShielding = ({ hash }: Service) => hash === w.stable?.hash && leavingRevisions(w).length > 0;
    return w.observed.services.filter(
      service => !named.includes(service.metadata.name) && !isShielding(service),
    );
  },
  because: (_, service) => `the strategy no longer names Service ${service.metadata.name}`,
  then: (w, service) => [send(release(service, w.rollout.metadata.name))],
});

/** Before its first pin, a selector may be serving a Deployment's pods, so ours must all be there. */
export function mayPinFirst(w: World, selector: Selector, set: Revision): boolean {
  const wasOurs = selector.claimed || (w.stage !== 'settled' && hasBeenHealthy(w.status));
  return set.available >= (wasOurs ? 1 : Math.max(1, enoughOf(w.strategy, w.replicas)));
}

export const hasSelectorPolicy = (w: World): boolean => w.settings.selectorPolicy ?? false;

export const shareSelectors = ruleForEach('share-selector', {
  when: w =>
    namedServices(w.spec).flatMap(({ name }) => {
      const service = serviceNamed(w, name);
      if (!service?.hash || !service.managedBy) return [];
      const pins = { resource: SERVICES, field: 'selector', hashes: [service.hash] } as const;
      return sharePins(service, pins, hasSelectorPolicy(w));
    }),
  because: (w, { target }) =>
    `the selector policy is ${hasSelectorPolicy(w) ? 'on' : 'off'} for Service ${target.name}`,
  then: (_, write) => [send(write)],
});
