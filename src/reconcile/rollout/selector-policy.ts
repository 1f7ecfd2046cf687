/**
 * Server-side apply refuses to change a selector that we own. With the chart's admission policy we give the
 * field up and record the hash in an annotation, from which the policy puts it back into an incoming selector.
 */
import type { Service } from '../../api/kinds/service.js';
import { PINNED_HASH, TRAFFIC_MANAGER } from '../../api/names.js';
import { SERVICES } from '../../api/resources.js';
import type { Write } from '../../dsl/action.js';
import { editAnnotations, giveUpFields, guardedPatch, set } from '../../dsl/writes.js';
import { ruleForEach, send } from './language.js';
import { namedServices } from './observe.js';
import { isOn } from './options.js';
import { serviceNamed, type World } from './world.js';

/** The annotation that goes with a pin. */
export const pinRecord = (w: World, hash?: string) => ({
  [PINNED_HASH]: isOn(w.observed, 'selectorPolicy') ? hash : undefined,
});

/** A patch owns only what it changes, so owning an unchanged selector takes an entry written by hand. */
const SELECTOR_CLAIM = {
  manager: TRAFFIC_MANAGER,
  operation: 'Update',
  apiVersion: SERVICES.apiVersion,
  fieldsType: 'FieldsV1',
  fieldsV1: { 'f:spec': { 'f:selector': {} } },
};

function nextWrites(w: World, service: Service): Write[] {
  const isShared = isOn(w.observed, 'selectorPolicy');
  const record = editAnnotations(service, pinRecord(w, service.hash));
  if (record.length === 0) return isShared ? giveUpFields(SERVICES, service, TRAFFIC_MANAGER) : [];

  // Without the policy, only our claim keeps the next apply from unpinning the Service.
  const { managers } = service.metadata;
  const reclaims = !isShared && managers.length > 0 && !managers.includes(TRAFFIC_MANAGER);
  const claim = reclaims ? [set('/metadata/managedFields/-', SELECTOR_CLAIM)] : [];
  return [guardedPatch(SERVICES, service, TRAFFIC_MANAGER, [...record, ...claim])];
}

export const shareSelectors = ruleForEach('share-selector', {
  when: w =>
    namedServices(w.spec).flatMap(({ name }) => {
      const service = serviceNamed(w, name);
      return service?.hash && service.managedBy ? nextWrites(w, service) : [];
    }),
  because: (w, { target }) =>
    `the selector policy is ${isOn(w.observed, 'selectorPolicy') ? 'on' : 'off'} for Service ${target.name}`,
  then: (_, write) => [send(write)],
});
