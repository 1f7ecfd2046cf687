/** What a person changed in the pod template. */
import * as E from 'fp-ts/lib/Either.js';
import { renameConfigMaps } from '../../api/config-references.js';
import { podSpecEssence } from '../../api/hash/index.js';
import { copiesOf, type Copies } from '../../api/kinds/versioned-config.js';
import { isObject } from '../../api/schema/codec.js';
import type { PodTemplate } from '../../api/schema/pod.js';
import { clip } from '../../api/text.js';
import { HIDDEN } from '../../dsl/redact.js';
import { valueAt } from '../../simulation/json.js';
import { lastStable, revisionList, standingOf, type Revision } from '../commands/revisions.js';
import { usersTemplate } from '../commands/template.js';
import type { Replay } from '../explain/replay.js';
import { templateDifferences } from '../plan/changes.js';
import { differences, type Difference, type Side } from '../plan/diff.js';
import { podShowerOf } from '../plan/values.js';
import type { Change, Comparison } from '../screens/release.js';
import { configChanges } from './config-changes.js';
import { masked, maskedList } from './masking.js';
import { firstOf, SHOWN, shortText, valueOr, type Remarked } from './parts.js';
import type { Scene } from './scene.js';

const isItemList = (value: unknown): value is object[] => Array.isArray(value) && value.every(isObject);

/** An item that only one side has, such as a variable or a container, is told field by field. */
function fieldsOf(whole: Difference): Difference[] {
  const { field, before, after } = whole;
  const item = before.value ?? after.value;
  if (!isObject(item) || Object.keys(item).length === 0) return [whole];
  if (before.value !== undefined && after.value !== undefined) return [whole];
  const under = (side: Side, part: Side): Side => ({ path: [...side.path, ...part.path], value: part.value });
  const found = differences(field, before.value, after.value);
  return found
    .filter(
      each =>
        found.length === 1 || each.field !== `${field}.name` || !field.endsWith(`[${String(item.name)}]`),
    )
    .flatMap(each =>
      fieldsOf({ ...each, before: under(before, each.before), after: under(after, each.after) }),
    );
}

const quoted = (word: string): string => (/\s|^$/.test(word) ? JSON.stringify(word) : word);

function textOf(template: PodTemplate, side: Side): string | undefined {
  const { path, value } = side;
  if (value === undefined) return undefined;
  const open = podShowerOf(template)(side);
  if (open !== undefined) return String(open);
  const written = valueAt(template, path) ?? value;
  if (isItemList(written) && written.length > 0)
    return written.map((item, index) => masked(nameOf(item) ?? `item ${index + 1}`)).join(', ');
  if (Array.isArray(written)) return maskedList(written.map(String)).map(quoted).join(' ');
  if (isObject(written)) return Object.keys(written).length === 0 ? '{}' : HIDDEN;
  const key = path.at(-1) ?? '';
  const name = key === 'value' ? nameOf(valueAt(template, path.slice(0, -1))) : key;
  return masked(typeof written === 'string' ? written : JSON.stringify(written), name);
}

const nameOf = (item: unknown): string | undefined =>
  isObject(item) && typeof item.name === 'string' ? item.name : undefined;

/** A ReplicaSet has its pull policies filled in, and the default follows the image's tag. */
function hasDefaultPull(template: PodTemplate, { path, value }: Side): boolean {
  const [image] = ['image', 'reference'].flatMap(key => valueAt(template, [...path.slice(0, -1), key]) ?? []);
  const implied = valueAt(podSpecEssence({ containers: [{ image }] }), [
    'containers',
    '0',
    'imagePullPolicy',
  ]);
  return value === undefined || value === implied;
}

export const changesBetween = (earlier: PodTemplate, later: PodTemplate): Change[] =>
  templateDifferences('', earlier, later)
    .flatMap(fieldsOf)
    .filter(
      ({ field, before, after }) =>
        !(/[pP]ullPolicy$/.test(field) && hasDefaultPull(earlier, before) && hasDefaultPull(later, after)),
    )
    .map(({ field, before, after, isReordered }) => {
      const [from, to] = [textOf(earlier, before), textOf(later, after)].map(text => text && shortText(text));
      return { field: clip(field, SHOWN.value) + (isReordered ? ' (order)' : ''), before: from, after: to };
    });

/** A copy's name is no edit of anyone's. */
const namingSources = (pods: PodTemplate, copies: Copies): PodTemplate =>
  renameConfigMaps(pods, name => (Object.hasOwn(copies, name) ? (copies[name] ?? name) : name));

/** Argo Rollouts leaves no mark of what was stable, so there it is the one before. */
function replaced({ w }: Scene, revisions: readonly Revision[], current: Revision): Revision | undefined {
  const last = lastStable(w.rollout, revisions, current);
  return E.isRight(last)
    ? last.right
    : revisions.find(
        set => set !== current && standingOf(w.rollout, set) === 'not known to have been stable',
      );
}

export function comparisonOf(scene: Scene, replay: Replay): Remarked<Comparison> | undefined {
  const { w, revision = 1 } = scene;
  if ('missing' in scene.revisions) return revision > 1 ? { part: scene.revisions } : undefined;
  const revisions = scene.revisions.value;
  const withHash = (hash?: string) => revisions.find(set => set.hash === hash);
  const stable = withHash(w.status.stableRS);
  // An edit has no ReplicaSet while the spec is invalid, or while no controller runs.
  const edit = w.desired ? undefined : w.template?.pods;
  const newest = edit ? undefined : withHash(w.desired?.hash ?? w.status.currentPodHash);
  const base = newest && newest === stable ? replaced(scene, revisions, newest) : stable;
  const later = edit ?? (newest && usersTemplate(w.rollout, newest));
  if (!base || !later) {
    const isFirst = w.stage === 'new' || (w.stage === 'settled' && (stable?.firstRevision ?? revision) === 1);
    return isFirst
      ? undefined
      : {
          part: {
            missing: `The ${revisionList(w.rollout).resource.kind} to compare it with is no longer kept.`,
          },
        };
  }

  const titleOf = (set: Revision) => `revision ${set.revision}${set === stable ? ' (stable)' : ''}`;
  const [was, is] = [copiesOf(base), newest ? copiesOf(newest) : (w.template?.copies ?? {})];
  const all = [
    ...changesBetween(namingSources(usersTemplate(w.rollout, base), was), namingSources(later, is)),
    ...configChanges(replay, w.rollout.metadata.namespace, was, is),
  ];
  const { part, remark } = firstOf({ value: all }, SHOWN.changes, count => `the first ${count} changes`);
  const to = newest ? titleOf(newest) : 'the latest edit';
  return { part: { value: { from: titleOf(base), to, changes: valueOr(part, []) } }, remark };
}
