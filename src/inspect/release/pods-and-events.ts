/** The parts that no watch tells of, and that cost the API server most. They are read on a timer. */
import * as t from 'io-ts';
import { isReplicaSet } from '../../api/kinds/replica-set.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { EVENTS, PODS, REPLICA_SETS, ROLLOUTS, STATEFUL_SETS } from '../../api/resources.js';
import { parseTime } from '../../api/time.js';
import { livePods } from '../../reconcile/analysis/pod-faults.js';
import type { PodFault } from '../explain/pod-causes.js';
import { Replay, type Answer, type Answers } from '../explain/replay.js';
import { byRevision, faultsIn } from '../explain/suspects.js';
import type { Tone } from '../screens/fleet.js';
import type { EventShown, PodShown } from '../screens/release.js';
import { isOfStatefulSet, runsRevision } from '../stateful.js';
import { dependentsOf } from '../tree/dependents.js';
import type { PodSummary } from '../tree/pods.js';
import { firstOf, newestFirst, shortText, SHOWN, valueOr, type Remarked } from './parts.js';
import { eventsQuery, joined, partOf, withHashes } from './queries.js';
import type { Scene } from './scene.js';

export interface PodsAndEvents {
  readonly pods: Remarked<readonly PodShown[]>;
  readonly events: Remarked<readonly EventShown[]>;
  readonly faults: readonly PodFault[];
}

/** Each takes a request. */
const PODS_WITH_EVENTS = 3;
/** The hashes go into an address. A revision that is older and has no pods by its count is left out. */
const RECENT_REVISIONS = 20;

const STARTING = /^(Pending|ContainerCreating|PodInitializing|Running|NotReady|Init:\d+\/\d+)$/;
const WORST_FIRST: readonly Tone[] = ['bad', 'waiting', 'busy', 'good', 'idle'];

function toneOf({ status, ready, containers }: PodSummary): Tone {
  if (status === 'Running' && ready === containers) return 'good';
  if (status === 'Terminating' || status === 'Completed') return 'idle';
  if (status === 'SchedulingGated') return 'waiting';
  return STARTING.test(status) ? 'busy' : 'bad';
}

const rank = (pod: PodSummary) => WORST_FIRST.indexOf(toneOf(pod));

const orNull = <C extends t.Mixed>(codec: C) => t.union([codec, t.null]);
const Event = t.intersection([
  t.type({
    metadata: t.partial({ creationTimestamp: t.string }),
    involvedObject: t.partial({ kind: t.string, name: t.string, uid: t.string }),
  }),
  t.partial({
    type: t.string,
    reason: t.string,
    message: t.string,
    count: t.number,
    lastTimestamp: orNull(t.string),
    eventTime: orNull(t.string),
    series: orNull(t.partial({ count: t.number, lastObservedTime: t.string })),
  }),
]);

function eventOf(event: t.TypeOf<typeof Event>): EventShown {
  const { involvedObject, series, lastTimestamp, eventTime, metadata } = event;
  return {
    at: parseTime(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp) ?? 0,
    isWarning: event.type === 'Warning',
    reason: shortText(event.reason ?? ''),
    object: `${involvedObject.kind ?? ''} ${involvedObject.name ?? ''}`,
    message: shortText(event.message ?? ''),
    count: series?.count ?? event.count ?? 1,
  };
}

function statefulPodsIn({ w, revisions }: Scene, answer: Answer) {
  const revisionOf = (pod: KubeObject) =>
    valueOr(revisions, []).find(each => runsRevision(pod, each))?.revision;
  const pods = dependentsOf([[], [...answer.objects]])
    .pods.filter(pod => isOfStatefulSet(w.rollout, pod))
    // In the order in which an update takes them.
    .sort(
      (a, b) => rank(a) - rank(b) || b.metadata.name.localeCompare(a.metadata.name, 'en', { numeric: true }),
    );
  return { answer, pods, revisionOf };
}

function podsIn(scene: Scene, replay: Replay) {
  if (scene.stateful) return statefulPodsIn(scene, scene.stateful.pods);
  const { w } = scene;
  const { name, namespace } = w.rollout.metadata;
  const { stableRS, currentPodHash } = w.status;
  const own = valueOr(scene.revisions, []);
  const hashes = [
    ...own
      .filter((set, index) => (isReplicaSet(set) && set.pods > 0) || index < RECENT_REVISIONS)
      .map(({ hash }) => hash),
    ...[stableRS, currentPodHash, ...scene.experimentSets.map(({ hash }) => hash)],
  ];
  const answer = joined(withHashes(PODS, namespace, hashes).map(query => replay.ask(query)));
  const sets = new Map([...own, ...scene.experimentSets].map(set => [set.metadata.uid, set]));
  // Without the ReplicaSets, a pod's owner is known only by its name.
  const isOurs = ({ metadata: { controller } }: KubeObject) =>
    'value' in scene.revisions
      ? sets.has(controller?.uid ?? '')
      : Boolean(controller?.name.startsWith(`${name}-`));
  const revisionOf = ({ metadata: { labels, controller } }: KubeObject) =>
    own.find(({ metadata }) => metadata.uid === controller?.uid)?.revision ??
    (controller?.name === `${name}-${currentPodHash ?? ''}` && labels[POD_HASH_LABEL] === currentPodHash
      ? scene.revision
      : undefined);
  const pods = newestFirst(dependentsOf([[], [...answer.objects]]).pods.filter(isOurs)).sort(
    (a, b) => rank(a) - rank(b) || (revisionOf(b) ?? 0) - (revisionOf(a) ?? 0),
  );
  return { answer, pods, revisionOf };
}

export function podsAndEventsOf(scene: Scene, answers: Answers): PodsAndEvents {
  const { rollout, replicaSets, stateful } = scene.w;
  const { namespace } = rollout.metadata;
  const replay = new Replay(answers, namespace);
  const { answer, pods, revisionOf } = podsIn(scene, replay);
  const shown = partOf(answer, PODS, namespace, () =>
    pods.map((pod): PodShown => ({
      name: pod.metadata.name,
      revision: revisionOf(pod),
      state: { label: shortText(pod.status), tone: toneOf(pod) },
      ready: `${pod.ready}/${pod.containers}`,
      restarts: pod.restarts,
      createdAt: parseTime(pod.metadata.creationTimestamp),
    })),
  );

  const unwell = pods.filter(pod => ['bad', 'busy'].includes(toneOf(pod))).slice(0, PODS_WITH_EVENTS);
  const failing = replicaSets.filter(({ failure }) => failure).slice(-PODS_WITH_EVENTS);
  // It has no condition for a pod that it cannot make.
  const short = stateful && stateful.pods.length < stateful.set.replicas ? [stateful.set] : [];
  const own = replay.ask(eventsQuery(ROLLOUTS.kind, rollout.metadata));
  const warnings = [
    ...failing.map(({ metadata }) => eventsQuery(REPLICA_SETS.kind, metadata, 'Warning')),
    ...short.map(({ metadata }) => eventsQuery(STATEFUL_SETS.kind, metadata, 'Warning')),
    ...unwell.map(({ metadata }) => eventsQuery(PODS.kind, metadata, 'Warning')),
  ];
  const all = own.code ? own : joined([own, ...warnings.map(query => replay.ask(query))]);
  // An earlier Rollout of the same name has left its events behind.
  const uids = new Set([rollout, ...failing, ...short, ...unwell].map(({ metadata }) => metadata.uid));
  const events = partOf(all, EVENTS, namespace, objects =>
    objects
      .filter(Event.is)
      .filter(({ involvedObject: { uid } }) => uid === undefined || uids.has(uid))
      .map(eventOf)
      .toReversed()
      .sort((a, b) => b.at - a.at),
  );

  return {
    pods: firstOf(shown, SHOWN.pods, count => `${count} pods, with those that are not ready first`),
    events: firstOf(events, SHOWN.events, count => `the newest ${count} events`),
    faults: faultsIn(rollout, byRevision(livePods(answer.objects))),
  };
}
