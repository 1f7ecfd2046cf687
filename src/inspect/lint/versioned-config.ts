/** The ConfigMaps that a Rollout lists as versioned. */
import * as E from 'fp-ts/lib/Either.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { nearestTo, type Finding, type Manifest } from '../../api/manifest.js';
import type { Catalog } from '../../api/catalog.js';
import { VERSIONED_CONFIG, VERSIONED_LABEL } from '../../api/names.js';
import { CONFIG_MAPS } from '../../api/resources.js';
import { settingField } from '../../api/rollout-settings.js';
import { isObject } from '../../api/schema/codec.js';
import { valueAt } from '../../simulation/json.js';
import { listedBy } from '../versioned-config.js';
import { locate, warning, type LintProblem } from './problem.js';
import { asStored, type FileView } from './view.js';

/** Kustomize spells its hashes with these characters only. */
const KUSTOMIZE_HASH = /-[24-9bcdfghkmt]{10}$/;
const NO_HASH = 'give its generator options.disableNameSuffixHash: true';
export const LABEL = `${VERSIONED_LABEL}: "true"`;

const byUnhashedName = ({ name }: Manifest) =>
  KUSTOMIZE_HASH.test(name) ? name.replace(KUSTOMIZE_HASH, '') : undefined;

/** Kustomize renames a ConfigMap that it generates, but not in an annotation. */
export function renamedByKustomize(
  name: string,
  namespace: string,
  files: FileView,
): LintProblem | undefined {
  const [hashed] = files.filed(CONFIG_MAPS.kind, namespace, byUnhashedName, name);
  return (
    hashed && {
      field: settingField(VERSIONED_CONFIG),
      message: `Kustomize has renamed ConfigMap "${name}" to "${hashed.name}", which is a new revision at each edit already`,
      fix: `take it off the list, or ${NO_HASH}`,
    }
  );
}

function sourceProblems({ object }: Manifest, rollout: string): LintProblem[] {
  const label = valueAt(object, ['metadata', 'labels', VERSIONED_LABEL]);
  const notTexts = ['data', 'binaryData'].flatMap(map => {
    const values = object[map] ?? {};
    if (!isObject(values)) return [{ field: map, message: 'must be a map of texts' }];
    return Object.entries(values)
      .filter(([, value]) => value !== null && typeof value !== 'string')
      .map(([key, value]) => ({
        field: /^[\w-]+$/.test(key) ? `${map}.${key}` : `${map}[${key}]`,
        message: `YAML reads this as ${typeof value === 'object' ? 'a map or a list' : `a ${typeof value}`}, and a ConfigMap holds only text`,
        fix: typeof value === 'object' ? 'write | after the key' : 'put the value in quotes',
      }));
  });
  const unlabelled = {
    field: 'metadata.labels',
    message: `Rollout "${rollout}" lists this ConfigMap as versioned, but it lacks the label for that`,
    fix: `add the label ${LABEL}`,
  };
  // The reader has named a label that lacks its quotes.
  return [...(String(label) === 'true' ? [] : [unlabelled]), ...notTexts];
}

export function lintVersionedConfig(manifest: Manifest, all: Catalog<Manifest>): Finding[] {
  const stored = asStored(Rollouts, manifest);
  if (E.isLeft(stored)) return [];
  const { name: rollout, namespace } = stored.right.metadata;
  const { file } = manifest.at();
  return listedBy(stored.right).flatMap(name => {
    const near = nearestTo(file, all.ofKind(CONFIG_MAPS.kind).named(name).mayBeIn(namespace));
    // Of several in other files, one may be a patch that leaves the label to its base.
    const source = near.length === 1 || near[0]?.at().file === file ? near.at(-1) : undefined;
    const hashed = warning(
      settingField(VERSIONED_CONFIG),
      `"${name}" ends in Kustomize's hash, so its next edit has another name`,
      `take it off the list, or ${NO_HASH}`,
    );
    return [
      ...locate(manifest, KUSTOMIZE_HASH.test(name) ? [hashed] : []),
      ...(source ? locate(source, sourceProblems(source, rollout)) : []),
    ];
  });
}
