/**
 * Who owns the field that holds a pin. While we do, a server-side apply conflicts, which keeps it from unpinning.
 * With the chart's admission policy we give the field up, and record the hashes in an annotation, from which the
 * policy puts them back into whatever is applied.
 */
import { isTrackedByArgoCd } from '../../api/deployers.js';
import { MANAGED_BY, PINNED_HASH, TRAFFIC_MANAGER } from '../../api/names.js';
import type { KubeObject, Resource } from '../../api/object.js';
import { releaseRecord } from '../../api/pins.js';
import { warning, type KubeEvent, type Operation, type Write } from '../../dsl/action.js';
import { editAnnotations, giveUpFields, guardedPatch, pointer, set, test } from '../../dsl/writes.js';

/** A Service or a DestinationRule. */
export interface Pinned extends KubeObject {
  readonly pinManagers: readonly string[];
}

export interface Pins {
  readonly resource: Resource;
  readonly field: 'selector' | 'subsets';
  readonly hashes: readonly string[];
}

/** The annotation that goes with pins. */
export const pinRecord = (hashes: readonly string[], hasPolicy: boolean) => ({
  [PINNED_HASH]: hasPolicy && hashes.length > 0 ? [...new Set(hashes)].join(',') : undefined,
});

/** The next write, if any, that brings the record and the field's ownership in line with pins that are in place. */
export function sharePins(object: Pinned, pins: Pins, hasPolicy: boolean): Write[] {
  const { annotations, managers } = object.metadata;
  const record = editAnnotations(object, pinRecord(pins.hashes, hasPolicy));
  // Argo CD never conflicts, and an Application may ignore the field only for as long as it is ours.
  const givesUp = hasPolicy && !isTrackedByArgoCd(object);
  if (givesUp && record.length === 0) return giveUpFields(pins.resource, object, TRAFFIC_MANAGER);

  const isLost = managers.length > 0 && !object.pinManagers.includes(TRAFFIC_MANAGER);
  const takesBack = !givesUp && isLost && (hasPolicy || PINNED_HASH in annotations);
  const operations = [...record, ...(takesBack ? claim(object, pins) : [])];
  return operations.length > 0 ? [guardedPatch(pins.resource, object, TRAFFIC_MANAGER, operations)] : [];
}

/** A patch owns only what it changes, so owning an unchanged field takes an entry written by hand. */
function claim({ metadata }: Pinned, { resource, field }: Pins): Operation[] {
  const value = {
    manager: TRAFFIC_MANAGER,
    operation: 'Update',
    apiVersion: resource.apiVersion,
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:spec': { [`f:${field}`]: {} } },
  };
  const index = metadata.managers.indexOf(TRAFFIC_MANAGER);
  if (index < 0) return [set('/metadata/managedFields/-', value)];
  const path = pointer('metadata', 'managedFields', index);
  return [test(`${path}/manager`, TRAFFIC_MANAGER), { op: 'replace', path, value }];
}

/** The annotations that go with removing pins for good. The claim stays, or returns, until the field is given up. */
export const unpinRecord = (object: Pinned, rollout: string, hashes: readonly string[]) => ({
  [PINNED_HASH]: undefined,
  ...(hashes.length > 0 && { [MANAGED_BY]: rollout }),
  ...releaseRecord(object, rollout, hashes),
});

/** For an object that is found without a pin: a warning, if another writer has taken the field from us. */
export function unpinnedWarning({ kind }: Resource, { metadata, pinManagers }: Pinned): KubeEvent[] {
  if (!(MANAGED_BY in metadata.annotations) || pinManagers.includes(TRAFFIC_MANAGER)) return [];
  const writers = pinManagers.map(manager => `"${manager}"`).join(' or ');
  const message =
    `${kind} "${metadata.name}" lost its pod hash${writers && ` to a write by the field manager ${writers}`}, ` +
    'and selected every revision until it was pinned again';
  return [warning('SelectorOverwritten', message)];
}
