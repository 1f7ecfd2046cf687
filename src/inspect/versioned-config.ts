/** What the commands know and say of a Rollout's versioned ConfigMaps. */
import { configMapsIn } from '../api/config-references.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { copyName, copyOfSource, type Copies, type VersionedConfig } from '../api/kinds/versioned-config.js';
import { VERSIONED_CONFIG, VERSIONED_LABEL } from '../api/names.js';
import { findCondition } from '../api/rollout-facts.js';
import { settingField, settingOf } from '../api/rollout-settings.js';
import type { PodTemplate } from '../api/schema/pod.js';

/** ConfigMaps by name. One that does not exist is null, and one that the user may not read is left out. */
export type Configs = ReadonlyMap<string, VersionedConfig | null>;

export const listedBy = (rollout: Rollout): readonly string[] => settingOf('versionedConfig', rollout) ?? [];

/** The versioned ConfigMaps that a template names. */
export function listedIn(rollout: Rollout, pods: PodTemplate): string[] {
  const listed = listedBy(rollout);
  return listed.length > 0 ? configMapsIn(pods).filter(name => listed.includes(name)) : [];
}

/** The copy that the controller would put in the place of this source, if that is known. */
export function copyNow(rollout: Rollout, source: string, configs?: Configs): string | undefined {
  const found = listedBy(rollout).includes(source) ? configs?.get(source) : undefined;
  return found?.metadata.labels[VERSIONED_LABEL] === 'true'
    ? copyName({ rollout: rollout.metadata.name, source }, found.digest)
    : undefined;
}

export interface ConfigSight {
  /** The copy that each versioned ConfigMap of the template calls for. One that is missing or unlabelled has none. */
  readonly wanted: ReadonlyMap<string, string | undefined>;
  /** Those of the current revision, if it has a ReplicaSet. */
  readonly running?: Copies;
}

/** A versioned ConfigMap whose edit status does not show yet. */
export function unseenConfig({
  rollout,
  config,
}: {
  rollout: Rollout;
  config?: ConfigSight;
}): string | undefined {
  const { wanted = [], running } = config ?? {};
  const isInvalid = findCondition(rollout.status ?? {}, 'InvalidSpec') !== undefined;
  return [...wanted].find(([, copy]) => (copy ? running && !(copy in running) : !isInvalid))?.[0];
}

/** The sources that both revisions use, with other content. */
export const changedSources = (earlier: Copies, later: Copies): string[] =>
  Object.entries(later)
    .filter(([copy, source]) => !(copy in earlier) && copyOfSource(earlier, source))
    .map(([, source]) => source);

/** The sources whose edits start no update. `pods` is the template as written, and `copies` are those that it uses. */
export function idleConfig(rollout: Rollout, pods: PodTemplate | undefined, copies: Copies = {}) {
  const sources = new Set([...listedBy(rollout), ...Object.values(copies)]);
  if (!pods || sources.size === 0) return [];
  const named = configMapsIn(pods);
  const warning = (message: string, fix: string) =>
    ({ severity: 'warning', field: settingField(VERSIONED_CONFIG), message, fix }) as const;
  return [...sources]
    .filter(source => !named.includes(source))
    .map(source => {
      const copy = copyOfSource(copies, source);
      return copy
        ? warning(
            `the pod template names the copy ${copy}, so edits of ConfigMap "${source}" do nothing`,
            `name ${source} in the template again, once it has the content that you want`,
          )
        : warning(
            `the pod template does not use ConfigMap "${source}", so edits of it do nothing`,
            'name it in a volume, env or envFrom, or take it off the list',
          );
    });
}
