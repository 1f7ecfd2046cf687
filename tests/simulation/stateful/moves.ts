import { CONTROLLER_REVISIONS, PODS, STATEFUL_SETS } from '../../../src/api/resources.js';
import { controlledBy } from '../../../src/api/object.js';
import { timestamp } from '../../../src/api/time.js';
import { targetOfStored } from '../../../src/simulation/api-server.js';
import { MOVES as OF_REPLICA_SETS } from '../support/moves.js';
import { at, SECOND } from '../support/release.js';
import { REFERENCE, SET } from '../support/stateful.js';
import { imageOf, isEnding, partitionOf, SHUT } from './objects.js';
import { DEADLINE_SECONDS } from './scene.js';

/** What happens in a history. Each move takes the scene and plain arguments, and can be made in any state. */

const byName = (a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true });
const podAt = ({ livePods }, index) => livePods.toSorted(byName)[index % livePods.length];

/** Each is an edit of the Rollout, but `OnDelete`. */
export const MISTAKES = {
  replicas: { replicas: 3 },
  deadline: { progressDeadlineSeconds: 0 },
  maxSurge: { strategy: { canary: { maxSurge: 1 } } },
  name: { workloadRef: { name: 'wbe' } },
  kind: { workloadRef: { kind: 'Statefulset' } },
  OnDelete: undefined,
};

const { promote, promoteFull, skipStep, abort, retry, pause, restart, setSteps, measure } = OF_REPLICA_SETS;

const PEOPLE = {
  promoteFull,
  abort,
  retry,
  pause,
  restart,
  setSteps,
  promote,
  skipStep,
  setImage: (scene, tag) => scene.setImage(`web:${tag}`),
  /** As `kubectl rollout undo statefulset` does it. */
  undo(scene) {
    const own = scene.revisions.filter(({ metadata }) => metadata.ownerReferences?.[0].name === 'web');
    const previous = own.toSorted((a, b) => a.revision - b.revision).at(-2);
    if (previous) scene.editSet({ template: previous.data.spec.template });
  },
  scale: (scene, replicas) => scene.scale(replicas),
  setFirstOrdinal: (scene, start) => scene.editSet({ ordinals: { start } }),
  setMinReady: (scene, minReadySeconds) => scene.editSet({ minReadySeconds }),
  setBudget: (scene, maxUnavailable) => (scene.budget = maxUnavailable),
  openPartition: (scene, partition) =>
    scene.editSet({ updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition } } }),
  breakSpec: (scene, mistake) =>
    mistake === 'OnDelete'
      ? scene.editSet({ updateStrategy: { type: 'OnDelete', rollingUpdate: null } })
      : scene.edit(MISTAKES[mistake]),
  mendSpec(scene) {
    scene.edit({
      replicas: null,
      progressDeadlineSeconds: DEADLINE_SECONDS,
      strategy: { canary: { maxSurge: null } },
      workloadRef: REFERENCE,
    });
    if (scene.set?.spec.updateStrategy?.type === 'OnDelete') PEOPLE.openPartition(scene, 0);
  },
  /** The Rollout goes to another StatefulSet, until `mendSpec`. */
  nameAnother(scene) {
    const [target, labels] = [at(STATEFUL_SETS, 'other'), { app: 'other' }];
    const template = { ...scene.templateOf('other:1'), metadata: { labels } };
    if (!scene.server.get(target))
      scene.server.create(target, { spec: { replicas: 1, selector: { matchLabels: labels }, template } });
    scene.edit({ workloadRef: { ...REFERENCE, name: 'other' } });
  },
};

const NAMESAKES = {
  deleteRollout: scene => scene.server.delete(scene.target),
  createRollout: scene => scene.rollout ?? scene.server.create(scene.target, scene.manifest),
  loseStatus: scene => scene.command(null),
  /**
   * The StatefulSet is deleted, the controller sends some requests, and it is made again. `orphan` keeps its pods and
   * revisions, and `restored` our label, annotation and partition too.
   */
  remakeSet(scene, how, requests) {
    const { server, set } = scene;
    const ownerOf = object => object.metadata.ownerReferences?.[0];
    const kept = (how === 'background' ? [] : [CONTROLLER_REVISIONS, PODS]).flatMap(resource =>
      server
        .list(resource)
        .filter(object => ownerOf(object)?.uid === set.metadata.uid)
        .map(object => targetOfStored(resource, object)),
    );
    for (const target of kept) server.update(target, { metadata: { ownerReferences: null } });
    server.delete(SET);
    MOVES.proceed(scene, requests);
    const { updateStrategy, ...spec } = set.spec;
    const { labels, annotations } = set.metadata;
    const made = server.create(
      SET,
      how === 'restored' ? { metadata: { labels, annotations }, spec: set.spec } : { spec },
    );
    for (const target of kept)
      server.update(target, { metadata: { ownerReferences: [controlledBy(STATEFUL_SETS, made)] } });
  },
};

function crashPod(scene, pod, seconds) {
  const { now } = scene.cluster;
  if (!pod || isEnding(pod)) return;
  scene.recoversAt.set(pod.metadata.uid, now + seconds * SECOND);
  const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: timestamp(now) }];
  if (pod.status?.conditions[0].status !== 'False')
    scene.server.update(targetOfStored(PODS, pod), { status: { phase: 'Running', conditions } });
}

const CLUSTER = {
  measure,
  /** `isSudden`: with no grace period, as when its node is lost. */
  killPod(scene, index, isSudden) {
    const pod = podAt(scene, index);
    if (pod) scene.server[isSudden ? 'delete' : 'terminate'](targetOfStored(PODS, pod));
  },
  /** It is Running, and unready for a while. */
  crashPod: (scene, index, seconds) => crashPod(scene, podAt(scene, index), seconds),
  /** These pods crash, and no pod of their images turns ready again. */
  sicken(scene, ...indexes) {
    for (const pod of indexes.flatMap(index => podAt(scene, index) ?? [])) {
      scene.sick.add(imageOf(pod));
      crashPod(scene, pod, Infinity);
    }
  },
  stickNextPod: (scene, seconds) => (scene.stuckSeconds = seconds),
  /** A quota or a policy lets no pod of the template's image be made, if it is new. */
  refuseImage({ cluster, set, livePods }) {
    const image = imageOf(set.spec.template);
    if (!livePods.some(pod => imageOf(pod) === image) && image !== 'web:1')
      cluster.workloads.refusesPod = template => imageOf(template) === image;
  },
  syncPods: ({ cluster }) => cluster.workloads.step(),
  /** The StatefulSet controller does nothing for a while or, if `isStale`, goes by the spec as it is now. */
  lag({ cluster, set }, seconds, isStale) {
    const { workloads, now } = cluster;
    if (!(workloads.statefulLag?.until > now))
      workloads.statefulLag = { until: now + seconds * SECOND, sees: isStale ? set : undefined };
  },
};

const { work, proceed, deliver, reply, freeze, silence, deny, resume, relist } = OF_REPLICA_SETS;

/** All goes well until something holds, or for some requests. */
function proceedUntil(scene, holds) {
  for (let left = 30; left > 0 && !holds(); left--) proceed(scene, 1);
}

const CONTROLLER = {
  work,
  proceed,
  deliver,
  reply,
  freeze,
  silence,
  deny,
  resume,
  relist,
  cut: ({ controller }, kind) => controller.cache.cut(kind),
  crash: scene => scene.cluster.restartController(),
  awaitEviction(scene) {
    const { length } = scene.evicted;
    proceedUntil(scene, () => scene.evicted.length > length);
  },
  awaitOpening: scene => proceedUntil(scene, () => partitionOf(scene.set) !== SHUT),
  run: (scene, seconds) => scene.run(seconds * SECOND),
  /** Every fault ends, or will by itself. Sick images stay sick. */
  heal(scene) {
    Object.assign(scene, { budget: undefined, stuckSeconds: undefined });
    scene.cluster.workloads.refusesPod = () => false;
    // Kubernetes tries again by itself.
    scene.cluster.workloads.restart();
    resume(scene);
  },
};

export const MOVES = { ...PEOPLE, ...NAMESAKES, ...CLUSTER, ...CONTROLLER };

/** These have nothing to act on while the Rollout is deleted. */
export const NEEDS_ROLLOUT = ['promote', 'skipStep', 'setSteps'];
