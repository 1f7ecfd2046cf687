import { POD_HASH_LABEL } from '../../src/api/names.js';
import { imageOf, type Json } from '../e2e/support/api.js';
import { ROUTERS } from './routers.js';

/** What is compared. A revision goes by its image's tag, such as `v2`. */
export interface Snapshot {
  readonly phase?: string;
  readonly step?: number;
  readonly current?: string;
  readonly hash?: string;
  readonly stable?: string;
  readonly aborted: boolean;
  /** The stable's and the canary's, as in `80/20`. */
  readonly weights?: string;
  readonly [size: `size.${string}`]: number;
  /** By the role of a Service or an Istio subset. */
  readonly [selector: `selector.${string}`]: string | undefined;
}

export function snapshotOf(objects: Json[], router?: string): Snapshot {
  const all = (kind: string) => objects.filter(object => object.kind === kind);
  const { status = {} } = all('Rollout')[0];
  const tagOf = (set: Json) => imageOf(set).split(':')[1];
  const sets = all('ReplicaSet').sort((a, b) => tagOf(a).localeCompare(tagOf(b)));
  const revision = (hash?: string) => {
    const set = sets.find(({ metadata }) => metadata.labels[POD_HASH_LABEL] === hash);
    return set ? tagOf(set) : hash;
  };

  const sizes = {};
  for (const set of sets) {
    // A second ReplicaSet for one image is a difference too.
    const key = `size.${tagOf(set)}`;
    sizes[key in sizes ? `${key}-again` : key] = set.spec.replicas;
  }
  const selectors = [
    ...all('Service').map(({ metadata, spec }) => [metadata.name.split('-')[1], spec.selector]),
    ...all('DestinationRule').flatMap(({ spec }) => spec.subsets.map(({ name, labels }) => [name, labels])),
  ].map(([role, labels]) => [`selector.${role}`, revision(labels[POD_HASH_LABEL])]);

  return {
    phase: status.phase,
    step: status.currentStepIndex,
    current: revision(status.currentPodHash),
    hash: status.currentPodHash,
    stable: revision(status.stableRS),
    aborted: status.abort === true,
    weights: ROUTERS[router]?.weights(objects)?.map(Number).join('/'),
    ...sizes,
    ...Object.fromEntries(selectors),
  };
}

export const differingFields = (a: Snapshot, b: Snapshot): string[] =>
  Object.keys({ ...a, ...b }).filter(field => a[field] !== b[field]);

export const neverReady = (revision = ''): boolean => revision.endsWith('bad');

export const revisionsOf = (snapshot: Snapshot): string[] =>
  Object.keys(snapshot).flatMap(field => /^size\.(.*)/.exec(field)?.[1] ?? []);
