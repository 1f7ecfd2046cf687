/** Which copy of each versioned ConfigMap the spec's pods are to use. */
import { configMapsIn, renameConfigMaps } from '../../../api/config-references.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import {
  copiesOf,
  copyName,
  copyOfSource,
  VersionedConfigs,
  type Copies,
  type VersionedConfig,
} from '../../../api/kinds/versioned-config.js';
import { CONFIG_COPIES, VERSIONED_CONFIG, VERSIONED_LABEL } from '../../../api/names.js';
import { childrenOf, type Labels } from '../../../api/object.js';
import { notFound, type Problem } from '../../../api/problem.js';
import { CONFIG_MAPS } from '../../../api/resources.js';
import { settingField, settingOf } from '../../../api/rollout-settings.js';
import type { PodTemplate } from '../../../api/schema/pod.js';
import { memoize, memoizeWhileSame } from '../../../dsl/memoize.js';
import type { Availability, View } from '../../../dsl/reconciler.js';
import type { Observed } from './observe.js';

export interface ObservedConfig {
  readonly availability: Availability;
  /** Those that the Rollout lists, and those that its revisions have copies of. */
  readonly sources: readonly VersionedConfig[];
  readonly copies: readonly VersionedConfig[];
}

export const listedConfig = (rollout: Rollout): readonly string[] =>
  settingOf('versionedConfig', rollout) ?? [];

/** A Rollout that lists none starts no watch, and waits for none. It only clears away the copies that it once had. */
export function observeConfig(
  view: View,
  whole: View,
  rollout: Rollout,
  replicaSets: readonly ReplicaSet[],
): ObservedConfig | undefined {
  const { namespace, name } = rollout.metadata;
  const listed = listedConfig(rollout);
  const users = replicaSets.filter(({ metadata }) => CONFIG_COPIES in metadata.annotations);
  const isUser = listed.length + users.length > 0;
  if (!isUser && !whole.isLoaded?.(VersionedConfigs)) return undefined;

  const from = listed.length > 0 ? view : (whole.lastSeen ?? whole);
  const sources = new Set([...listed, ...users.flatMap(set => Object.values(copiesOf(set)))]);
  return {
    availability: from.availability(VersionedConfigs),
    sources: [...sources].flatMap(source => from.get(VersionedConfigs, namespace, source) ?? []),
    copies: from.indexed(VersionedConfigs, childrenOf('Rollout', namespace, name)),
  };
}

/** The name that a copy of this source would have now, if it may be copied. */
export function presentCopy({ config, key }: Observed, source: string): string | undefined {
  const found = config?.sources.find(({ metadata }) => metadata.name === source);
  return found?.metadata.labels[VERSIONED_LABEL] === 'true'
    ? (found.assumedCopy ?? copyName({ rollout: key.name, source }, found.digest))
    : undefined;
}

export interface ResolvedConfig {
  readonly pods: PodTemplate;
  readonly copies: Copies;
}

/**
 * Points the template at the copies. If a source cannot be read, which is a problem of the spec, the template stays with
 * the last copy of it. So the running revision is still known as the spec's own.
 */
export function resolveConfig(rollout: Rollout, observed: Observed, pods: PodTemplate): ResolvedConfig {
  if (!observed.config) return { pods, copies: {} };
  const known = knownCopies(observed);
  const referenced = referencesOf(pods);
  const renames = listedConfig(rollout)
    .filter(source => referenced.includes(source))
    .flatMap(source => {
      const copy = presentCopy(observed, source) ?? copyOfSource(known, source);
      return copy ? [[source, copy] as const] : [];
    });
  // `undo` writes a copy's own name into the template.
  const named = Object.entries(known).filter(([copy]) => referenced.includes(copy));
  return {
    pods: renames.length > 0 ? renaming(pods, Object.fromEntries(renames)) : pods,
    copies: Object.fromEntries([...named, ...renames.map(([source, copy]) => [copy, source] as const)]),
  };
}

const referencesOf = memoize(configMapsIn);
const renaming = memoizeWhileSame((pods: PodTemplate, names: Labels) =>
  renameConfigMaps(pods, name => (Object.hasOwn(names, name) ? (names[name] ?? name) : name)),
);

/** Those of the newest revision come first. */
const knownCopies = ({ replicaSets, config }: Observed): Copies =>
  Object.fromEntries([
    ...replicaSets.toSorted((a, b) => b.revision - a.revision).flatMap(set => Object.entries(copiesOf(set))),
    ...(config?.copies ?? []).map(({ metadata, origin }) => [metadata.name, origin?.source ?? ''] as const),
  ]);

/** A source need not exist while the template names a copy in its place, so that a rollback works without it. */
export function configProblems(rollout: Rollout, observed: Observed, pods?: PodTemplate): Problem[] {
  const listed = listedConfig(rollout);
  if (listed.length === 0) return [];
  const field = settingField(VERSIONED_CONFIG);
  const availability = observed.config?.availability;
  if (typeof availability === 'object') {
    const fix = 'install the chart with versionedConfig.enabled=true';
    return [{ field, message: `ConfigMaps cannot be read, so ${fix}: ${availability.unavailable}`, fix }];
  }
  const [known, referenced] = [knownCopies(observed), pods ? referencesOf(pods) : []];
  const isReplaced = (source: string) =>
    !referenced.includes(source) && referenced.some(name => known[name] === source);
  const label = `${VERSIONED_LABEL}: "true"`;
  return listed
    .filter(source => !presentCopy(observed, source) && !isReplaced(source))
    .map(source => ({
      ...notFound(field, CONFIG_MAPS.kind, source),
      message: `ConfigMap "${source}" is not found, or lacks the label ${label}`,
      fix: `create it with the label ${label}, or take it off the list`,
    }));
}
