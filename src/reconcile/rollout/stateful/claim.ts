/** The claim on a StatefulSet: its partition, which is all that we write of its spec, and our record beside that. */
import { SHUT, type Claim, type StatefulSet } from '../../../api/kinds/stateful-set.js';
import { CLAIM, CLAIMED_LABEL, PARTITION_MANAGER } from '../../../api/names.js';
import { STATEFUL_SETS } from '../../../api/resources.js';
import { timestamp } from '../../../api/time.js';
import { normal, warning, type KubeEvent, type Operation, type Write } from '../../../dsl/action.js';
import {
  editAnnotations,
  editMap,
  giveUpFields,
  guardedPatch,
  pointer,
  set,
  test,
} from '../../../dsl/writes.js';
import { afterReading, deliver, readRollout, ruleForEach, send, type Send } from '../world/language.js';
import type { StatefulWorld } from '../world/world.js';
import { firstOf, rule } from './language.js';

const edit = (workload: StatefulSet, ...operations: Operation[]): Write =>
  guardedPatch(STATEFUL_SETS, workload, PARTITION_MANAGER, operations);

/** Fails if its template, size or ordinals have changed since they were seen. */
const isAsSeen = ({ metadata }: StatefulSet): Operation => test('/metadata/generation', metadata.generation);

const partitionAt = (workload: StatefulSet, partition: number): Operation[] =>
  workload.partition === undefined
    ? [
        isAsSeen(workload),
        set('/spec/updateStrategy', { type: 'RollingUpdate', rollingUpdate: { partition } }),
      ]
    : [set('/spec/updateStrategy/rollingUpdate/partition', partition)];

/** Fails if another Rollout has claimed it meanwhile. */
function record(workload: StatefulSet, claim?: Claim): Operation[] {
  const { labels, annotations, hasAnnotations } = workload.metadata;
  return [
    ...(hasAnnotations ? [test(pointer('metadata', 'annotations', CLAIM), annotations[CLAIM])] : []),
    ...editMap('/metadata/labels', labels, { [CLAIMED_LABEL]: claim && 'true' }),
    ...editAnnotations(workload, { [CLAIM]: claim && JSON.stringify(claim) }),
  ];
}

export const open = (workload: StatefulSet, claim: Claim, index: number, until: number): Write =>
  edit(
    workload,
    isAsSeen(workload),
    ...partitionAt(workload, index),
    ...record(workload, { ...claim, openAt: index, openUntil: timestamp(until) }),
  );

const notOpen = ({ openAt, openUntil, ...claim }: Claim): Claim => claim;

const shutting = (workload: StatefulSet, claim: Claim): Write =>
  edit(workload, ...partitionAt(workload, SHUT), ...record(workload, notOpen(claim)));

const openedByOthers = ({ metadata, partition = 0 }: StatefulSet): KubeEvent =>
  warning(
    'PartitionOpened',
    `Someone set the partition of StatefulSet ${metadata.name} to ${partition}, which lets Kubernetes update its pods without the steps. It is shut again. Leave partition out of its manifest, and do not use kubectl replace`,
  );

export const shut = (workload: StatefulSet, claim: Claim): Send =>
  deliver(
    shutting(workload, claim),
    ...(claim.openAt === workload.partition && claim.openAt !== undefined ? [] : [openedByOthers(workload)]),
  );

export const ownClaim = ({ stateful, rollout }: StatefulWorld): Claim | undefined =>
  stateful.set.claim?.rollout === rollout.metadata.name ? stateful.set.claim : undefined;

/** Even a Rollout with an invalid spec claims its StatefulSet, so that no update gets past it meanwhile. */
export const claim = firstOf(
  rule('claim-stateful-set', {
    when: ({ stateful: { set: workload } }) =>
      !workload.claim && !workload.isOnDelete && !workload.metadata.deletionTimestamp && workload.fallback,
    because: ({ stateful }) =>
      `StatefulSet ${stateful.set.metadata.name} is to update its pods only by the steps`,
    then: (w, fallback) => {
      const { set: workload } = w.stateful;
      const { partition = 0, metadata } = workload;
      const write = shutting(workload, {
        rollout: w.rollout.metadata.name,
        partition: partition === SHUT ? 0 : partition,
        stable: w.stable?.hash ?? fallback,
      });
      const event =
        w.stable && partition !== SHUT && fallback !== workload.update
          ? openedByOthers(workload)
          : normal(
              'StatefulSetClaimed',
              `StatefulSet ${metadata.name} now updates its pods only by the steps`,
            );
      // The cache may show that it was let go before it shows that the Rollout is gone.
      return afterReading(w, [readRollout(w)], [deliver(write, event)]);
    },
  }),
  rule('await-stateful-set', {
    when: w => w.isValid && (!w.desired || !ownClaim(w)),
    because: ({ stateful }) =>
      `Kubernetes has yet to make a revision of the template of StatefulSet ${stateful.set.metadata.name}`,
  }),
);

export const recordStable = rule('record-stable', {
  isBookkeeping: true,
  when: w => {
    const own = ownClaim(w);
    return own && w.stable && own.stable !== w.stable.hash && { ...own, stable: w.stable.hash };
  },
  because: () => 'the claim tells which revision is stable, should status be lost',
  then: ({ stateful }, next) => [send(edit(stateful.set, ...record(stateful.set, next)))],
});

/**
 * The next write that hands a StatefulSet back, if one is due. A partition that holds an update back stays shut. The
 * label goes last: it is how the StatefulSet is found.
 */
export function letGo(workload: StatefulSet): (Write & { events?: KubeEvent[] })[] {
  const { claim: own, partition, fallback, update, metadata } = workload;
  if (own && (partition === SHUT || own.openAt !== undefined) && !workload.isOnDelete) {
    if (workload.caughtUp && fallback === update) {
      const restored = [...partitionAt(workload, own.partition), ...record(workload, notOpen(own))];
      return [edit(workload, isAsSeen(workload), ...restored)];
    }
    if (partition !== SHUT) return [shutting(workload, own)];
    if (!workload.caughtUp) return [];
  }
  const message = `Rollout ${own?.rollout ?? ''} has let go of StatefulSet ${metadata.name} in the middle of an update, so its partition stays at ${SHUT}, and no edit of its template reaches a pod. To let Kubernetes update them, set spec.updateStrategy.rollingUpdate.partition to 0`;
  const about = { resource: STATEFUL_SETS, object: workload };
  const events = partition === SHUT ? [{ ...warning('PartitionLeftShut', message), about }] : [];
  return [
    giveUpFields(STATEFUL_SETS, workload, PARTITION_MANAGER)[0] ?? {
      ...edit(workload, ...record(workload)),
      events,
    },
  ];
}

export const releaseStatefulSets = ruleForEach('release-stateful-set', {
  when: w =>
    (w.observed.claimed ?? [])
      .filter(({ metadata }) => metadata.uid !== w.stateful?.set.metadata.uid)
      .flatMap((workload): Send[] => {
        if (w.isSpecInForce)
          return letGo(workload).map(({ events = [], ...write }) => send(write, ...events));
        // A mistake in the spec must neither open it, nor leave it open.
        return workload.claim?.openAt === undefined ? [] : [shut(workload, workload.claim)];
      }),
  because: () => 'the spec no longer names a StatefulSet that the Rollout has claimed',
  then: (_, change) => [change],
});
