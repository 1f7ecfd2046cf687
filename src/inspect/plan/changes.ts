/** What the files change in a Rollout, in its pod template and in the objects that it reads. */
import { podSpecEssence } from '../../api/hash/index.js';
import { parseQuantity } from '../../api/hash/quantity.js';
import { omitEmpty } from '../../api/json.js';
import { podTemplateOf } from '../../api/kinds/workload.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import { CONFIG_MAPS, HPAS, ROLLOUTS } from '../../api/resources.js';
import { isObject } from '../../api/schema/codec.js';
import type { PodTemplate } from '../../api/schema/pod.js';
import { memoize } from '../../dsl/memoize.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { valueAt } from '../../simulation/json.js';
import { LAST_APPLIED, lastAppliedTo, type Edit } from './applied.js';
import { differences, type Difference } from './diff.js';
import { podShowerOf, showerOf, type Shower, type Value } from './values.js';

export interface Change {
  readonly kind: string;
  readonly name: string;
  /** Empty for a new object. */
  readonly field: string;
  readonly change: 'added' | 'removed' | 'changed' | 'reordered';
  /** Left out for a map, a list, or what may be a credential. */
  readonly from?: Value;
  readonly to?: Value;
}

type Subject = Pick<Change, 'kind' | 'name'>;

const described = (subject: Subject, found: readonly Difference[], from: Shower, to: Shower): Change[] =>
  found.map(({ field, before, after, isReordered }) => {
    if (isReordered) return { ...subject, field, change: 'reordered' };
    const change = before.value === undefined ? 'added' : after.value === undefined ? 'removed' : 'changed';
    return { ...subject, field, change, from: from(before), to: to(after) };
  });

const templateOf = ({ observed, spec }: World): PodTemplate | undefined =>
  podTemplateOf(spec, observed.workload);

const isEmptyMap = (value: unknown) => isObject(value) && Object.keys(value).length === 0;

function essenceOf({ metadata, spec }: PodTemplate): unknown {
  const { [POD_HASH_LABEL]: hash, ...labels } = metadata?.labels ?? {};
  const maps = omitEmpty({ labels, annotations: metadata?.annotations }, isEmptyMap);
  return { metadata: maps, spec: podSpecEssence(spec) };
}

/** Without the API server's defaults. */
export function templateDifferences(root: string, earlier: PodTemplate, later: PodTemplate): Difference[] {
  // The default pull policy follows the image's tag.
  const isImplied = (each: Difference) =>
    /[pP]ullPolicy$/.test(each.field) &&
    !valueAt(earlier, each.before.path) &&
    !valueAt(later, each.after.path);
  return differences(root, essenceOf(earlier), essenceOf(later)).filter(each => !isImplied(each));
}

/** Wherever each side has its template. */
export function podChanges(before: World, after: World): Change[] {
  const [earlier, later] = [templateOf(before), templateOf(after)];
  if (!earlier || !later) return [];
  const { kind = ROLLOUTS.kind, name = after.rollout.metadata.name } = after.spec.workloadRef ?? {};
  const root = kind === 'PodTemplate' ? 'template' : 'spec.template';
  const found = templateDifferences(root, earlier, later);
  return described({ kind, name }, found, podShowerOf(earlier), podShowerOf(later));
}

/** What a person writes, apart from a pod template. */
function settingsOf(object: unknown): unknown {
  const mapAt = (...path: string[]) => [valueAt(object, path)].find(isObject) ?? {};
  const { [LAST_APPLIED]: record, ...annotations } = mapAt('metadata', 'annotations');
  const { template, ...spec } = mapAt('spec');
  return {
    metadata: { labels: mapAt('metadata', 'labels'), annotations },
    spec,
    data: mapAt('data'),
    binaryData: mapAt('binaryData'),
  };
}

/** An HPA of another version has other fields than the one that is read. */
export const isComparable = ({ document, target }: Edit): boolean =>
  target.resource !== HPAS || document.apiVersion === HPAS.apiVersion;

/**
 * Other projects' kinds may have had no dry run, and their defaults are not known here. A field that the file omits
 * has then been removed only if it was applied before.
 */
function withoutDefaults(found: Difference[], { document, target, live }: Edit): Difference[] {
  if (target.resource.apiVersion === ROLLOUTS.apiVersion || target.resource === CONFIG_MAPS) return found;
  const sinceLast = differences('', settingsOf(lastAppliedTo(live)), settingsOf(document.object));
  const removed = new Set(sinceLast.map(({ field }) => field));
  return found.filter(({ field, before, after, isOmitted }) => {
    if (isOmitted) return removed.has(field);
    // Go stores no empty value, and spells a quantity its own way.
    if (before.value === undefined) return Boolean(after.value) && !isEmptyMap(after.value);
    const [from, to] = [before, after].map(({ value }) => parseQuantity(value)?.nanos);
    return target.resource !== HPAS || from === undefined || from !== to;
  });
}

/** Many Rollouts may read one object. */
export const objectChanges = memoize((edit: Edit): Change[] => {
  const { resource, name } = edit.target;
  const subject = { kind: resource.kind, name };
  if (!edit.live) return [{ ...subject, field: '', change: 'added' }];
  const [before, after] = [settingsOf(edit.live), settingsOf(edit.applied)];
  const found = differences('', before, after);
  if (found.length === 0) return [];
  const showing = (object: unknown) => showerOf(resource.plural, object);
  return described(subject, withoutDefaults(found, edit), showing(before), showing(after));
});
