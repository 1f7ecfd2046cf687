import { EXPERIMENT_DESTINATIONS } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import type { Key } from '../../dsl/reconciler.js';
import type { ExtraDestination, RouterContext } from '../common/router.js';

/**
 * An experiment's destinations and subsets sit among the user's. An annotation, written in the same patch,
 * lists them as `namespace/rollout/service`, so that exactly these are removed again.
 */

const entriesOf = ({ metadata }: KubeObject): string[] =>
  metadata.annotations[EXPERIMENT_DESTINATIONS]?.split(',') ?? [];

const prefixOf = ({ namespace, name }: Key): string => `${namespace}/${name}/`;

export const recordedServices = (object: KubeObject, rollout: Key): string[] =>
  entriesOf(object)
    .filter(entry => entry.startsWith(prefixOf(rollout)))
    .map(entry => entry.slice(prefixOf(rollout).length));

/** Those that Argo Rollouts added are known only from status. */
export const addedServices = (object: KubeObject, { rollout }: RouterContext): string[] => [
  ...recordedServices(object, rollout.metadata),
  ...(rollout.status?.canary?.weights?.additional ?? []).flatMap(({ serviceName }) => serviceName ?? []),
];

export function recordServices(object: KubeObject, rollout: Key, extra: readonly ExtraDestination[]) {
  const entries = [
    ...entriesOf(object).filter(entry => !entry.startsWith(prefixOf(rollout))),
    ...extra.map(({ serviceName }) => prefixOf(rollout) + serviceName),
  ];
  return { [EXPERIMENT_DESTINATIONS]: entries.sort().join(',') || undefined };
}
