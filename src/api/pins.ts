/** A pin is a pod hash that a Rollout has put into a Service's selector, or into a DestinationRule's subset. */
import * as t from 'io-ts';
import { isTrackedByArgoCd } from './deployers.js';
import { MANAGED_BY, RELEASED_PINS } from './names.js';
import type { KubeObject } from './object.js';

const ManagedFields = t.type({
  metadata: t.type({
    managedFields: t.array(
      t.partial({ manager: t.string, fieldsV1: t.partial({ 'f:spec': t.UnknownRecord }) }),
    ),
  }),
});

/** The managers that own a field of a raw object's spec. An entry that lists no fields may own any. */
export function managersOfSpecField(raw: unknown, field: string): string[] {
  if (!ManagedFields.is(raw)) return [];
  return raw.metadata.managedFields
    .filter(({ fieldsV1 }) => !fieldsV1 || `f:${field}` in (fieldsV1['f:spec'] ?? {}))
    .map(({ manager = '' }) => manager);
}

/**
 * Argo CD copies ignored fields from the live object when a sync begins. So the sync that deletes a Rollout
 * writes its pins back after we have removed them, and this record is how we know them again.
 */
export function releaseRecord(object: KubeObject, rollout: string, hashes: readonly string[]) {
  const isNeeded = hashes.length > 0 && isTrackedByArgoCd(object);
  return isNeeded ? { [RELEASED_PINS]: `${rollout}:${[...new Set(hashes)].join(',')}` } : {};
}

export function releasedPins({ metadata }: KubeObject): { rollout: string; hashes: string[] } | undefined {
  const [rollout, hashes] = metadata.annotations[RELEASED_PINS]?.split(':') ?? [];
  return rollout && hashes ? { rollout, hashes: hashes.split(',') } : undefined;
}

/** The Rollout that has to remove these pins in the end: the one that claims the object, or that released them. */
export function keeperOf(object: KubeObject, pins: readonly (string | undefined)[]): string | undefined {
  const released = releasedPins(object);
  const isBack = released?.hashes.some(hash => pins.includes(hash));
  return object.metadata.annotations[MANAGED_BY] ?? (isBack ? released?.rollout : undefined);
}
