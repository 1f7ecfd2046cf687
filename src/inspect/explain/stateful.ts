/** Which of a StatefulSet's pods a Rollout waits for and why, and what cannot be taken back. */
import { withoutCredentials } from '../../api/credentials.js';
import type { Revision } from '../../api/kinds/revision.js';
import { namesStatefulSet, SHUT } from '../../api/kinds/stateful-set.js';
import { EVENTS, ROLLOUTS, STATEFUL_SETS } from '../../api/resources.js';
import { parseTime, SECOND, timestamp } from '../../api/time.js';
import { Event, latest, livePods, sentence } from '../../reconcile/analysis/pod-faults.js';
import { stepIndex, stepsOf } from '../../reconcile/rollout/position/goal.js';
import { isFastTracked } from '../../reconcile/rollout/position/rollback.js';
import { wantedPods } from '../../reconcile/rollout/stateful/goal.js';
import { placesOf, runs, type Place } from '../../reconcile/rollout/stateful/places.js';
import { turnOf, type Turn } from '../../reconcile/rollout/stateful/turn.js';
import { bypassOf } from '../../reconcile/rollout/world/bypass.js';
import { pods } from '../../reconcile/rollout/world/language.js';
import { listStatefulPods } from '../../reconcile/rollout/world/stateful.js';
import { pauseLength } from '../../reconcile/rollout/world/strategy.js';
import { isStateful, type StatefulWorld, type World } from '../../reconcile/rollout/world/world.js';
import { storedBypass } from '../commands/stateful.js';
import { describe, type Advice } from './advice.js';
import { budgetCauses, faultsOf, type PodFault } from './pod-causes.js';
import type { Replay } from './replay.js';

export interface PodFindings {
  /** The pod that is waited for, and what for. */
  readonly awaited?: string;
  readonly causes: readonly string[];
  /** Where it stops waiting for a pod of the stable revision. */
  readonly givesUp?: { readonly what: string; readonly at: number };
  readonly advice: readonly Advice[];
}

export function podFindings(w: StatefulWorld, replay: Replay): PodFindings {
  const turn = turnOf(w);
  const down = placesOf(w).filter(({ isUp }) => !isUp);
  const budgets = blockingBudgets(w, replay);
  const faults = down.length > 0 ? downCauses(w, replay, down) : [];
  const pod = faults.find(fault => fault.pod)?.pod;
  const { name } = w.stateful.set.metadata;
  return {
    awaited: turn ? turnText(w, turn) : down[0] && `Pod ${down[0].name} to ${stateToReach(down[0])}`,
    causes: [...budgets, ...faults.map(({ cause }) => cause)],
    givesUp:
      turn?.wait?.until === undefined ? undefined : { what: withoutSick(w, turn), at: turn.wait.until },
    advice: [
      ...(budgets.length > 0
        ? [{ purpose: 'Look closer', program: 'kubectl', args: 'get pdb' } as const]
        : []),
      ...(pod ? [describe('pod', pod)] : faults.length > 0 ? [describe(STATEFUL_SETS.kind, name)] : []),
    ],
  };
}

const stateToReach = ({ pod, leaving }: Place): string =>
  pod ? 'be available' : leaving ? 'end' : 'be made';

function turnText(w: StatefulWorld, { place, to, wait }: Turn): string {
  const revision = `revision ${(to === 'new' ? w.current : w.stable)?.revision ?? 0}`;
  if (wait)
    return wait.what.startsWith(`Pod ${place.name} `)
      ? wait.what
      : `${wait.what}, before Pod ${place.name} gets ${revision}`;
  if (place.pod) return `the eviction of Pod ${place.name}, which is to get ${revision}`;
  return `Pod ${place.name} to ${place.leaving ? 'end, and ' : ''}be made from ${revision}`;
}

const withoutSick = ({ stateful, current }: StatefulWorld, { place }: Turn): string =>
  stateful.set.isOrdered
    ? `it stops waiting, and gives Pod ${place.name} revision ${current?.revision ?? 0}, which may be the fix`
    : `it stops waiting, and replaces Pod ${place.name} all the same; only a PodDisruptionBudget then protects a quorum`;

/** The controller has tried to evict the pod whose turn it is, and says so. */
export const isEvictionRefused = (w: StatefulWorld): boolean =>
  (w.status.message ?? '').includes(`cannot evict Pod ${turnOf(w)?.place.name ?? ''}:`);

/** A budget may let a pod that is down go, so for that one only the controller's own refusal counts. */
export function blockingBudgets(w: StatefulWorld, replay: Replay): string[] {
  const { place, wait } = turnOf(w) ?? {};
  if (!place?.pod || wait) return [];
  const { metadata, readySince } = place.pod;
  if (readySince === undefined && !isEvictionRefused(w)) return [];
  return budgetCauses(replay, metadata.namespace, [{ size: 1, podLabels: metadata.labels }]);
}

/** A kubelet needs a moment past the grace period. */
const LATE_MS = 60 * SECOND;

function downCauses(w: StatefulWorld, replay: Replay, down: readonly Place[]): PodFault[] {
  const { set } = w.stateful;
  const names = new Set(down.flatMap(({ pod }) => pod?.metadata.name ?? []));
  const listed = names.size > 0 ? livePods(replay.ask(listStatefulPods(set)).objects) : [];
  const empty = down.find(({ pod, leaving }) => !pod && !leaving);
  const overdue = down.find(
    ({ leaving }) => (parseTime(leaving?.metadata.deletionTimestamp) ?? Infinity) < w.now - LATE_MS,
  );
  const own = [
    empty && whyNotMade(w, replay, empty, down[0] ?? empty),
    down.some(({ pod }) => pod?.readySince !== undefined) &&
      `pods must stay ready for ${set.minReadySeconds}s (minReadySeconds)`,
  ];
  return [
    ...faultsOf(
      replay,
      listed.filter(({ metadata }) => names.has(metadata.name)),
    ),
    ...(overdue ? [{ pod: overdue.name, cause: notEnded(overdue) }] : []),
    ...own.flatMap(cause => (cause ? [{ pod: '', cause }] : [])),
  ];
}

const notEnded = ({ name, leaving }: Place): string =>
  `pod ${name} was to have ended by ${timestamp(parseTime(leaving?.metadata.deletionTimestamp) ?? 0)}: its node may be unreachable, or a finalizer may hold it`;

function eventsOf(replay: Replay, { rollout }: World, kind: string, name: string, reason: string) {
  const fieldSelector = `involvedObject.kind=${kind},involvedObject.name=${name},reason=${reason}`;
  const { namespace } = rollout.metadata;
  return replay.ask({ verb: 'list', resource: EVENTS, namespace, fieldSelector }).objects.filter(Event.is);
}

/** A StatefulSet has no condition for a pod that it cannot make. Only an event tells. */
function whyNotMade(w: StatefulWorld, replay: Replay, { name }: Place, lowest: Place): string {
  const { metadata, isOrdered, template } = w.stateful.set;
  if (isOrdered && lowest.name !== name)
    return `Kubernetes makes no Pod ${name} while Pod ${lowest.name} is down (OrderedReady)`;
  const failures = eventsOf(replay, w, STATEFUL_SETS.kind, metadata.name, 'FailedCreate');
  const failure = latest(failures.filter(({ message }) => message?.includes(`Pod ${name} `)))?.message;
  return failure
    ? sentence(
        `Kubernetes cannot make Pod ${name}`,
        withoutCredentials(failure.replace(/^.*? failed error: /, ''), template),
      )
    : `Kubernetes has yet to make Pod ${name}`;
}

export function statefulWarnings(w: World, told: readonly string[] = []): string[] {
  if (!namesStatefulSet(w.spec)) return [];
  const bypass = w.stateful?.latest ? bypassOf(w) : storedBypass(w.rollout);
  const ofBypass = bypass && !told.includes(bypass) && `${bypass}.`;
  return [isStateful(w) && openedPartition(w), bypass ? ofBypass : pointOfNoReturn(w)].flatMap(
    each => each || [],
  );
}

function openedPartition({ stateful: { set } }: StatefulWorld): string | false {
  const { claim, partition = 0, metadata, isOnDelete } = set;
  return (
    claim !== undefined &&
    !isOnDelete &&
    ![SHUT, claim.openAt].includes(partition) &&
    `Someone has set the partition of StatefulSet ${metadata.name} to ${partition}. Until the controller shuts it again, Kubernetes updates pods without the steps. Leave partition out of its manifest.`
  );
}

/** It is told from the last step that waits for a person, as the steps after that may take only seconds. */
function pointOfNoReturn(w: World): string | false {
  const ahead = isFastTracked(w) ? [] : stepsOf(w).slice(stepIndex(w));
  const asksAgain = ahead.slice(1).some(({ pause }) => pause && pauseLength(pause) === Infinity);
  if (w.stage !== 'updating' || asksAgain) return false;
  const places = isStateful(w) && w.stateful.pods.length > 0 ? placesOf(w) : [];
  const last = places.find(place => !runs(place, w.current)) ?? places.find(({ isUp }) => !isUp);
  const when =
    ahead.length === 0
      ? 'No step is left'
      : ahead.length === 1
        ? 'This is the last step'
        : 'No later step waits for a person';
  return `${when}, and the last pod${last ? `, ${last.name},` : ''} is the point of no return. Once every pod is ready on the new revision, an abort cannot take them back. Only another release can, and no volume goes back.`;
}

export function statefulNotes(w: StatefulWorld, replay: Replay): string[] {
  if (w.stage !== 'updating' || w.specChanged || !w.current) return [];
  const { place, to } = turnOf(w) ?? {};
  const isUnmade =
    to === 'new' && place && !place.pod && !place.leaving && w.stateful.set.claim?.openAt === place.index;
  return [
    ...(isUnmade
      ? [
          `The partition is open until Pod ${place.name} exists, so the chart's policy refuses an edit of the template. If Kubernetes has not made it two minutes after the old one was to end, the update aborts.`,
        ]
      : []),
    ...sizeNotes(w, w.current, replay),
  ];
}

function sizeNotes(w: StatefulWorld, current: Revision, replay: Replay): string[] {
  if (w.replicas === 1 && stepsOf(w).length > 0)
    return [
      'With one replica there is no canary: the steps test only the old pod, which is replaced after the last of them.',
    ];
  const [updated, wanted] = [placesOf(w).filter(place => runs(place, current)).length, wantedPods(w)];
  if (updated <= wanted && !bypassOf(w)) return [];
  const opened = latest(eventsOf(replay, w, ROLLOUTS.kind, w.rollout.metadata.name, 'PartitionOpened'));
  const surplus = `Revision ${current.revision} has ${pods(updated)}, where this step asks for ${wanted}. Only an abort takes a pod back.`;
  return [
    ...(bypassOf(w) ? [] : [surplus]),
    ...(opened?.message
      ? [`${opened.lastTimestamp ? `At ${opened.lastTimestamp}: ` : ''}${opened.message}.`]
      : []),
  ];
}
