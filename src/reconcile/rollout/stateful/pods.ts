/** Replaces a StatefulSet's pods, each in its turn. The partition is open only from an eviction until the next pod exists. */
import { revisionOf } from '../../../api/kinds/revision.js';
import { SHUT, type StatefulPod } from '../../../api/kinds/stateful-set.js';
import { REVISION, REVISION_HISTORY } from '../../../api/names.js';
import { targetId, targetOf } from '../../../api/object.js';
import { PODS, STATEFUL_SETS } from '../../../api/resources.js';
import { parseTime, SECOND } from '../../../api/time.js';
import { normal, readId, type Read } from '../../../dsl/action.js';
import { afterReading, annotate, readRollout, send, type Change } from '../world/language.js';
import { listStatefulPods } from '../world/stateful.js';
import type { StatefulWorld } from '../world/world.js';
import { open, ownClaim, shut } from './claim.js';
import { firstOf, onlyIf, rule } from './language.js';
import type { Place } from './places.js';
import { turnOf, type Turn } from './turn.js';

/** A PodDisruptionBudget that lets go changes nothing that we watch. */
const RECHECK_MS = 10 * SECOND;

const STARTING_MS = 60 * SECOND;

/** An open partition lets no edit of the template through, so it waits only so long past a pod's grace period. */
const ENDING_MS = 60 * SECOND;
const MAKING_MS = 120 * SECOND;

/** What is done to a pod cannot be taken back, so it rests on nothing that the cache may be late with. */
export const statefulReads = (w: StatefulWorld): Read[] => [
  readRollout(w),
  { verb: 'get', target: targetOf(STATEFUL_SETS, w.stateful.set), mayBeDenied: true },
  listStatefulPods(w.stateful.set),
];

const refusalOf = ({ observed }: StatefulWorld, { place: { pod } }: Turn): string | undefined =>
  pod && observed.memory.failures[targetId(targetOf(PODS, pod))]?.message;

/** Kubernetes may fill a place again before the partition opens. Such a pod has yet to serve, and needs a second eviction. */
const isStarting = (w: StatefulWorld, { readySince, isPending, metadata }: StatefulPod): boolean =>
  readySince === undefined &&
  (isPending || w.now < (parseTime(metadata.creationTimestamp) ?? 0) + STARTING_MS);

/** Over a pod that serves, an open partition would have Kubernetes delete it, whatever its disruption budget. */
function wantedPartition(w: StatefulWorld): number {
  const turn = turnOf(w);
  if (turn?.to !== 'new' || turn.wait || refusalOf(w, turn)) return SHUT;
  const { pod, index } = turn.place;
  return (pod ? isStarting(w, pod) : w.now < endOf(w, turn) + ENDING_MS) ? index : SHUT;
}

/** When the pod that is leaving should be gone. */
const endOf = (w: StatefulWorld, turn?: Turn): number =>
  parseTime(turn?.place.leaving?.metadata.deletionTimestamp) ?? w.now;

const openUntil = (w: StatefulWorld): number => parseTime(ownClaim(w)?.openUntil) ?? Infinity;

/** A pod that is evicted with the partition open has a grace period of its own. */
const needsOpening = (w: StatefulWorld): boolean =>
  w.stateful.set.partition !== wantedPartition(w) ||
  (turnOf(w)?.place.leaving !== undefined && openUntil(w) < endOf(w, turnOf(w)) + ENDING_MS);

/** The place that the partition has long been open for, if Kubernetes has put no pod there. */
export function unfilledPlace(w: StatefulWorld): Place | undefined {
  const { place } = turnOf(w) ?? {};
  const isEmpty = place && !place.pod && !place.leaving && place.index === w.stateful.set.partition;
  return isEmpty && w.stateful.set.caughtUp && openUntil(w) <= w.now ? place : undefined;
}

function wakeTime(w: StatefulWorld, turn: Turn): number | undefined {
  if (refusalOf(w, turn)) return w.now + RECHECK_MS;
  const limit = turn.place.leaving ? endOf(w, turn) + ENDING_MS : openUntil(w);
  return turn.wait?.until ?? [limit].find(time => time > w.now && time < Infinity);
}

const dueTurn = (w: StatefulWorld, to: Turn['to']): StatefulPod | undefined => {
  const turn = turnOf(w);
  return turn?.to === to && !waitOf(w, turn) ? turn.place.pod : undefined;
};

function waitOf(w: StatefulWorld, turn: Turn): string | undefined {
  const { set } = w.stateful;
  const { place, wait } = turn;
  const refusal = refusalOf(w, turn);
  if (refusal) return `cannot evict Pod ${place.name}: ${refusal}`;
  if (wait) return `waiting for ${wait.what}`;
  if (!place.pod) return `waiting for Pod ${place.name} to ${place.leaving ? 'end' : 'be made'}`;
  // The next pod is made by the partition that Kubernetes has seen. Its count guards against a clock that is ahead.
  const isBehind = !set.caughtUp || (place.isUp && set.minReadySeconds > 0 && set.available < availableIn(w));
  return isBehind ? `waiting for the status of StatefulSet ${set.metadata.name}` : undefined;
}

const availableIn = ({ revisions }: StatefulWorld): number =>
  revisions.reduce((sum, { available }) => sum + available, 0);

function evict(w: StatefulWorld, pod: StatefulPod, purpose: string): readonly Change[] {
  const event = normal('PodEvicted', `Evicted Pod ${pod.metadata.name} ${purpose}`);
  const write = { verb: 'evict', target: targetOf(PODS, pod), uid: pod.metadata.uid } as const;
  return afterReading(w, statefulReads(w), [send(write, event)]);
}

export const statefulPods = onlyIf(
  w => ownClaim(w) !== undefined && !w.stateful.set.isOnDelete && !w.stateful.set.metadata.deletionTimestamp,
  firstOf(
    rule('shut-partition', {
      when: w => ![SHUT, wantedPartition(w)].includes(w.stateful.set.partition ?? -1) && ownClaim(w),
      because: () => 'no pod is due to be made from the new revision',
      then: (w, claim) => {
        const { set } = w.stateful;
        const list = listStatefulPods(set);
        // The watch may still show the pod that was evicted.
        const mayBeStale = turnOf(w)?.to === 'new' && !(readId(list) in w.observed.memory.failures);
        return afterReading(w, mayBeStale ? [list] : [], [shut(set, claim)]);
      },
    }),
    rule('open-partition', {
      when: w => w.stateful.set.caughtUp && needsOpening(w) && ownClaim(w),
      because: w =>
        `Pod ${turnOf(w)?.place.name ?? ''} is to be made from revision ${w.current?.revision ?? 0}`,
      then: (w, claim) =>
        afterReading(w, statefulReads(w), [
          send(
            open(w.stateful.set, claim, wantedPartition(w), Math.max(w.now, endOf(w, turnOf(w))) + MAKING_MS),
          ),
        ]),
    }),
    rule('evict-for-update', {
      when: w => dueTurn(w, 'new'),
      because: (w, { metadata }) =>
        `Pod ${metadata.name} is the next to get revision ${w.current?.revision ?? 0}`,
      then: (w, pod) => evict(w, pod, `to give it revision ${w.current?.revision ?? 0}`),
    }),
    rule('evict-to-stable', {
      when: w => dueTurn(w, 'stable'),
      because: (w, { metadata }) =>
        `Pod ${metadata.name} is to be made again from the stable revision, ${w.stable?.revision ?? 0}`,
      then: (w, pod) =>
        evict(w, pod, `to make it again from the stable revision, ${w.stable?.revision ?? 0}`),
    }),
    rule('await-turn', {
      when: turnOf,
      because: (w, turn) => waitOf(w, turn) ?? '',
      wakeAt: wakeTime,
    }),
  ),
);

/** Kubernetes gives a revision that comes back a new number, and keeps no record of the old one. */
export const numberRevision = rule('number-revision', {
  isBookkeeping: true,
  when: w => ownClaim(w) && w.desired && revisionOf(w.desired.metadata) !== w.desired.revision && w.desired,
  because: (_, desired) => `the pod template is revision ${desired.revision}`,
  then: (_, desired) => {
    const history = [desired.metadata.annotations[REVISION_HISTORY], revisionOf(desired.metadata)].filter(
      Boolean,
    );
    return [
      annotate(desired, {
        [REVISION]: String(desired.revision),
        [REVISION_HISTORY]: history.join(',') || undefined,
      }),
    ];
  },
});

/** For `status.message`. */
export function statefulNotes(w: StatefulWorld): string[] {
  const turn = turnOf(w);
  const hasSteps = w.stage === 'updating' && Boolean(w.spec.strategy?.canary?.steps?.length);
  return [
    ...[turn && waitOf(w, turn)].filter(note => note !== undefined),
    ...(hasSteps && w.replicas === 1
      ? ['with one replica there is no canary, so the only pod is replaced after the last step']
      : []),
  ];
}
