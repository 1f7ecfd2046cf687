import * as E from 'fp-ts/lib/Either.js';
import { copiesRecord } from '../../../api/kinds/versioned-config.js';
import {
  CONFIG_COPIES,
  OUR_MANAGER,
  REVISION,
  REVISION_HISTORY,
  ROUTING,
  TEMPLATE_HASH,
} from '../../../api/names.js';
import { decodeMetadata, targetId } from '../../../api/object.js';
import { REPLICA_SETS } from '../../../api/resources.js';
import { guardedPatch, set } from '../../../dsl/writes.js';
import { afterReading, annotate, decide, send } from '../world/language.js';
import { replicaSetTarget } from '../world/problems.js';
import { routingRecord } from '../world/routing.js';
import { strategyInForce } from '../world/strategy.js';
import type { ReplicaSetWorld } from '../world/world.js';
import { sourceReads, unmadeCopies } from './config-copies.js';
import { firstOf, rule } from './language.js';
import { avoiding, avoids, createReplicaSet, inheritedAnnotations, nextRevision } from './new-replica-set.js';

/** Gives the spec's template a ReplicaSet and a revision number. Its update can start once none of these fires. */
export const provideReplicaSet = firstOf(
  rule('await-namesake', {
    when: w => holderOfName(w) === 'leaving',
    because: () => 'an earlier ReplicaSet of the same name is still being deleted',
  }),
  rule('avoid-name-clash', {
    when: w => holderOfName(w) === 'stranger',
    because: () => "the new ReplicaSet's name is taken",
    then: w => [decide('rehash', { collisionCount: (w.status.collisionCount ?? 0) + 1 })],
  }),
  rule('await-config-copy', {
    when: w => !w.desired && unmadeCopies(w).find(({ name }) => name in (w.template?.copies ?? {})),
    because: (_, { source }) => `ConfigMap ${source} has yet to be copied`,
  }),
  rule('create-replica-set', {
    when: w => !w.desired && w.template,
    because: () => 'no ReplicaSet runs the pod template',
    // The same sync may have edited a ConfigMap, which its watch has yet to show.
    then: (w, template) => afterReading(w, sourceReads(w), [send(createReplicaSet(w, template))]),
  }),
  rule('reuse-replica-set', {
    when: w =>
      w.replicaSets.some(other => other !== w.desired && other.revision >= (w.desired?.revision ?? 0)) &&
      w.desired,
    because: (_, desired) => `the pod template is that of revision ${desired.revision}`,
    then: (w, desired) => {
      const history = [desired.metadata.annotations[REVISION_HISTORY], desired.revision].filter(Boolean);
      const revision = String(nextRevision(w));
      return [
        annotate(desired, { [REVISION]: revision, [REVISION_HISTORY]: history.join(',') || undefined }),
      ];
    },
  }),
  rule('keep-off-stable-nodes', {
    when: staleAntiAffinity,
    because: w => `the anti-affinity must name the stable revision, ${w.stable?.hash ?? ''}`,
    then: (_, { desired, affinity }) => [
      send(guardedPatch(REPLICA_SETS, desired, OUR_MANAGER, [set('/spec/template/spec/affinity', affinity)])),
    ],
  }),
);

export const describeReplicaSet = rule('describe-replica-set', {
  isBookkeeping: true,
  when: outdatedReplicaSet,
  because: () => "the ReplicaSet follows the Rollout's annotations and minReadySeconds",
  then: (_, edit) => [edit],
});

export const recordRouting = rule('record-routing', {
  isBookkeeping: true,
  when: ({ desired, spec, stage, specChanged }) => {
    const record = desired?.metadata.annotations[ROUTING];
    // Between updates the routes hold nothing of ours, so a first record waits for the next one.
    const isDue = record !== undefined || stage !== 'settled' || specChanged;
    return isDue && record !== routingRecord(spec) && desired;
  },
  because: () => 'the routing must stay known if the spec turns invalid',
  then: (w, desired) => [annotate(desired, { [ROUTING]: routingRecord(w.spec) })],
});

/** An invalid spec stops new revisions, but not the return of the running one after someone deleted it. */
export const restoreReplicaSet = rule('restore-replica-set', {
  when: w =>
    !w.isValid &&
    !w.current &&
    w.template?.hash === w.status.currentPodHash &&
    !holderOfName(w) &&
    w.template,
  because: () => 'the ReplicaSet of the current revision is missing',
  then: (w, template) => [send(createReplicaSet(w, template))],
});

/** Who has the name that a create, earlier in this pass, found taken. */
function holderOfName(w: ReplicaSetWorld): 'leaving' | 'stranger' | undefined {
  if (w.desired || !w.template) return undefined;
  const [holder] = w.observed.memory.replies[targetId(replicaSetTarget(w.rollout, w.template.hash))] ?? [];
  const metadata = decodeMetadata(holder);
  if (E.isLeft(metadata)) return undefined;
  const { controller, deletionTimestamp } = metadata.right;
  // The garbage collector removes the children of a Rollout that was deleted and made again.
  const ofNamesake =
    controller?.kind === 'Rollout' &&
    controller.name === w.rollout.metadata.name &&
    controller.uid !== w.rollout.metadata.uid;
  return deletionTimestamp !== undefined || ofNamesake ? 'leaving' : 'stranger';
}

function staleAntiAffinity({ spec, desired, stable, rollout }: ReplicaSetWorld) {
  const { antiAffinity } = strategyInForce(spec, {});
  if (!antiAffinity || !desired || !stable || desired === stable) return undefined;
  if (avoids(desired.affinity, antiAffinity, stable.hash)) return undefined;
  return {
    desired,
    affinity: avoiding(desired.affinity, antiAffinity, rollout.metadata.namespace, stable.hash),
  };
}

const differ = (
  actual: Readonly<Record<string, string>>,
  wanted: Readonly<Record<string, string | undefined>>,
) => Object.entries(wanted).some(([key, value]) => actual[key] !== value);

function outdatedReplicaSet({ desired, template, rollout, spec: { minReadySeconds = 0 } }: ReplicaSetWorld) {
  if (!desired || !template) return undefined;
  // With the hash on record, the match no longer rests on status being up to date.
  const copies = copiesRecord(template.copies);
  const annotations = {
    ...inheritedAnnotations(rollout),
    [TEMPLATE_HASH]: template.hash,
    ...(copies && { [CONFIG_COPIES]: copies }),
  };
  const outdated =
    differ(desired.metadata.annotations, annotations) || desired.minReadySeconds !== minReadySeconds;
  return outdated && { ...annotate(desired, annotations), minReadySeconds };
}
