/** Makes, adopts and prunes the copies of versioned ConfigMaps. */
import * as E from 'fp-ts/lib/Either.js';
import { configMapsIn } from '../../../api/config-references.js';
import {
  ConfigContent,
  copiesOf,
  copyName,
  digestOf,
  VersionedConfigs,
  type Copies,
  type VersionedConfig,
} from '../../../api/kinds/versioned-config.js';
import { workloadKind } from '../../../api/kinds/workload.js';
import { COPY_OF, OUR_MANAGER, POD_HASH_LABEL, VERSIONED_LABEL } from '../../../api/names.js';
import { controlledBy, targetOf } from '../../../api/object.js';
import { CONFIG_MAPS, REPLICA_SETS, ROLLOUTS } from '../../../api/resources.js';
import { formatSelector } from '../../../api/selector.js';
import { normal, readId, type Read } from '../../../dsl/action.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { editMap, guardedPatch, set } from '../../../dsl/writes.js';
import { needsTemplateToServe } from '../position/stable.js';
import { listedConfig, presentCopy } from '../world/config.js';
import { afterReading, allOf, readRollout, ruleForEach, send, type Change } from '../world/language.js';
import type { World } from '../world/world.js';

interface Copy {
  readonly name: string;
  readonly source: string;
}

const COPY_LABEL = { [VERSIONED_LABEL]: 'copy' };

/** A right that is withdrawn must hold up no scaling. */
const read = ({ rollout }: World, name: string) =>
  ({
    verb: 'get',
    target: { resource: CONFIG_MAPS, namespace: rollout.metadata.namespace, name },
    mayBeDenied: true,
  }) as const;

const replyTo = (w: World, name: string): unknown => w.observed.memory.replies[readId(read(w, name))]?.[0];

/** An invalid spec's template gets a revision too, if nothing else can serve. */
const mayRunTemplate = (w: World): boolean => w.isValid || needsTemplateToServe(w);

export const sourceReads = (w: World): Read[] =>
  mayRunTemplate(w) ? listedConfig(w.rollout).map(source => read(w, source)) : [];

/** What the cache lacks of a kind that is not watched proves nothing. */
const copiesIn = ({ observed: { config } }: World): readonly VersionedConfig[] | undefined =>
  config?.availability === 'ready' ? config.copies : undefined;

const uncached = ({ observed: { config } }: World, used: readonly Copies[]): Copy[] =>
  [...new Map(used.flatMap(copies => Object.entries(copies)))]
    .filter(([name]) => !config?.copies.some(({ metadata }) => metadata.name === name))
    .map(([name, source]) => ({ name, source }));

const copiesToRun = (w: World): Copies => (mayRunTemplate(w) ? (w.template?.copies ?? {}) : {});

/** Those that the template or a revision uses, and that are not there. */
const missingCopies = oncePerWorld((w: World): Copy[] =>
  copiesIn(w) ? uncached(w, [copiesToRun(w), ...w.replicaSets.map(copiesOf)]) : [],
);

const canBeMade = (w: World, { name, source }: Copy): boolean => presentCopy(w.observed, source) === name;

/** A template that must serve cannot wait for a broken watch. If its copy is there after all, the create shows that. */
export function unmadeCopies(w: World): Copy[] {
  if (!w.observed.config) return [];
  return (copiesIn(w) ? missingCopies(w) : uncached(w, [copiesToRun(w)])).filter(copy => canBeMade(w, copy));
}

/** The cache holds only digests, so the content comes from a read. One that differs has moved the cache on too. */
function create(w: World, { name, source }: Copy): Change[] {
  const { namespace, name: rollout } = w.rollout.metadata;
  const content = replyTo(w, source);
  if (!ConfigContent.is(content) || copyName({ rollout, source }, digestOf(content)) !== name)
    return [send(read(w, source))];
  const body = {
    apiVersion: CONFIG_MAPS.apiVersion,
    kind: CONFIG_MAPS.kind,
    // With the source's labels or annotations, its deployer would take it for its own, and prune it.
    metadata: {
      name,
      namespace,
      labels: COPY_LABEL,
      annotations: { [COPY_OF]: JSON.stringify({ rollout, source }) },
      ownerReferences: [controlledBy(ROLLOUTS, w.rollout)],
    },
    immutable: true,
    data: content.data,
    binaryData: content.binaryData,
  };
  const write = { verb: 'create', target: read(w, name).target, manager: OUR_MANAGER, body } as const;
  return [send(write, normal('ConfigMapCopied', `Copied ConfigMap ${source} to ${name}`))];
}

/** A copy that someone has taken the label off is not in the cache, and shows only once its name is found taken. */
function unlabelled(w: World, { name }: Copy): VersionedConfig | undefined {
  const found = VersionedConfigs.decode(replyTo(w, name));
  return E.isRight(found) && found.right.origin && !(VERSIONED_LABEL in found.right.metadata.labels)
    ? found.right
    : undefined;
}

const adopt = (w: World, copy: VersionedConfig): Change =>
  send(
    guardedPatch(CONFIG_MAPS, copy, OUR_MANAGER, [
      ...editMap('/metadata/labels', copy.metadata.labels, COPY_LABEL),
      set('/metadata/ownerReferences', [controlledBy(ROLLOUTS, w.rollout)]),
    ]),
  );

const isOwned = (w: World, { metadata }: VersionedConfig): boolean =>
  metadata.controller?.uid === w.rollout.metadata.uid;

export const configCopies = allOf(
  ruleForEach('copy-config', {
    when: unmadeCopies,
    because: (_, { name, source }) => `ConfigMap ${source} has no copy ${name}`,
    then: (w, copy) => {
      const found = unlabelled(w, copy);
      return found ? [adopt(w, found)] : afterReading(w, [read(w, copy.source)], create(w, copy));
    },
  }),
  ruleForEach('adopt-config-copy', {
    when: w => (copiesIn(w) ?? []).filter(copy => !isOwned(w, copy) && !copy.metadata.deletionTimestamp),
    because: (_, { metadata }) => `ConfigMap ${metadata.name} was made for an earlier Rollout of this name`,
    // The cache may show the orphans of `--cascade=orphan` before it shows the deletion.
    then: (w, copy) => afterReading(w, [readRollout(w)], [adopt(w, copy)]),
  }),
);

function unusedCopies(w: World): VersionedConfig[] {
  const copies = copiesIn(w) ?? [];
  if (copies.length === 0 || !w.isSpecInForce) return [];
  const { replicaSets, experiments } = w.observed;
  const used = new Set([
    ...[w.template?.copies ?? {}, ...replicaSets.map(copiesOf)].flatMap(each => Object.keys(each)),
    ...experiments.flatMap(({ spec }) => spec.templates.flatMap(({ template }) => configMapsIn(template))),
  ]);
  return copies.filter(
    copy => isOwned(w, copy) && !used.has(copy.metadata.name) && !copy.metadata.deletionTimestamp,
  );
}

const listReplicaSets = ({ rollout, template }: World): Read => ({
  verb: 'list',
  resource: REPLICA_SETS,
  namespace: rollout.metadata.namespace,
  labelSelector: [formatSelector(template?.selector ?? {}), POD_HASH_LABEL].filter(Boolean).join(','),
  mayBeDenied: true,
});

/** With a `workloadRef`, an undo writes a copy's name there. */
function workloadReads({ spec, observed: { workload } }: World): Read[] {
  const kind = workloadKind(spec.workloadRef?.kind);
  return kind && workload
    ? [{ verb: 'get', target: targetOf(kind.resource, workload), mayBeDenied: true }]
    : [];
}

/** A copy cannot be made again once its source has changed, so the cache's word that nothing uses it is not enough. */
export const pruneCopies = ruleForEach('prune-config-copy', {
  when: unusedCopies,
  because: (_, { metadata }) => `no revision uses ConfigMap ${metadata.name}`,
  then: (w, copy) =>
    afterReading(
      w,
      [readRollout(w), ...workloadReads(w), ...sourceReads(w), listReplicaSets(w)],
      [send({ verb: 'delete', target: targetOf(CONFIG_MAPS, copy), uid: copy.metadata.uid })],
    ),
});

/** For `status.message`: the running revision that can start no pod. */
export function lostCopyNote(w: World): string | undefined {
  const lost = missingCopies(w).filter(copy => !canBeMade(w, copy));
  const [note] = w.replicaSets
    .filter(set => set.size > 0 || set === w.stable || (set === w.current && w.stage !== 'aborted'))
    .flatMap(set =>
      lost
        .filter(({ name }) => name in copiesOf(set))
        .map(
          ({ name, source }) =>
            `revision ${set.revision} can start no pod: ConfigMap ${name} is missing, and ${source} no longer has its content`,
        ),
    );
  return note;
}
