import assert from 'node:assert/strict';
import { sameJson } from '../../../src/api/json.js';
import { hookOf } from '../support/features/hooks/objects.js';
import { hashOf } from '../support/promises/limits.js';
import { runHasPassed } from '../support/promises/runs.js';
import { SECOND } from '../support/release.js';
import {
  allowanceOf,
  changedAt,
  countOf,
  fallbackOf,
  hasPlace,
  indexOf,
  isClaimed,
  isEnding,
  isOrdered,
  isReady,
  isUp,
  partitionOf,
  placesOf,
  revisionOf,
  SHUT,
  sizeOf,
  updateOf,
} from './objects.js';
import { DEADLINE_SECONDS } from './scene.js';

const idOf = ({ metadata }) => `${metadata.uid}/${metadata.generation}`;
const shapeOf = ({ spec }) => [spec.template, spec.replicas, spec.ordinals?.start ?? 0];

/** An old pod has been down for half the progress deadline, or the update has stood still for as long. */
function isGivenUp(pod, { rollout: { status }, now }) {
  const progressing = status.conditions.find(({ type }) => type === 'Progressing');
  const isLong = since => now - since >= (DEADLINE_SECONDS / 2) * SECOND;
  const hasStalled = progressing.status === 'False' || isLong(Date.parse(progressing.lastUpdateTime));
  return (
    (!pod || revisionOf(pod) !== status.currentPodHash) && (hasStalled || (pod && isLong(changedAt(pod))))
  );
}

/** Which pods may come and go. Each exception is named, and `scene.exceptions` has those that a history needed. */
export class PodChecks {
  /**
   * For each generation of the StatefulSet whose partition is open. If we opened it: the `hash` that it is open
   * for, how many pods of that are `allowed`, and the `pod` that was in the place. Otherwise an `exception`.
   */
  openings = new Map();
  /** By name, the last pod to have gone. */
  gone = new Map();
  evictions = new Set();

  constructor(scene) {
    this.scene = scene;
    scene.exceptions = new Set();
  }

  except(name) {
    this.scene.exceptions.add(name);
  }

  /** The StatefulSet as its controller sees it. */
  get seenByKubernetes() {
    const { cluster, set } = this.scene;
    const { until, sees } = cluster.workloads.statefulLag ?? {};
    const isStale = until > cluster.now && sees && sees.metadata.generation !== set.metadata.generation;
    return isStale ? sees : set;
  }

  setChanged({ type, before, object: set }) {
    if (type === 'DELETED' || this.scene.actor !== 'people' || (before && idOf(before) === idOf(set))) return;
    const isSame = before && sameJson(before.spec.updateStrategy, set.spec.updateStrategy);
    const opening = isSame ? this.openings.get(idOf(before)) : { exception: 'someone opened the partition' };
    const isEdited = opening && !opening.exception && !sameJson(shapeOf(before), shapeOf(set));
    this.openings.set(idOf(set), isEdited ? { exception: 'an edit while the partition was open' } : opening);
  }

  setWritten({ before, object: set }, states, rollout) {
    if (idOf(before) === idOf(set) || partitionOf(set) === SHUT) return;
    const index = partitionOf(set);
    if (!rollout || rollout.spec.workloadRef.name === 'other') {
      assert.ok(
        fallbackOf(before) === updateOf(before) &&
          before.status.observedGeneration === before.metadata.generation,
        'the partition was handed back in the middle of an update',
      );
      return void this.openings.set(idOf(set), { exception: 'the StatefulSet was handed back' });
    }
    const hash = updateOf(set);
    const state = states.find(each => this.hasRoom(each, hash));
    const isLast = states.every(each => countOf(each, hash) === sizeOf(set) - 1);
    assert.ok(
      state,
      isLast
        ? 'the last pod was let through before the promotion'
        : 'the partition was opened beyond the step',
    );
    const places = placesOf(states.at(-1));
    const isBeneath = state =>
      placesOf(state).some((pod, at) => at > index && (!pod || revisionOf(pod) !== hash));
    assert.ok(
      states.some(
        each => !isBeneath(each) || (isOrdered(set) && this.mayPassOver(placesOf(each)[index], each)),
      ),
      'the partition was opened beneath an old pod',
    );
    this.openings.set(idOf(set), {
      hash,
      isBeneath: states.some(isBeneath),
      allowed: allowanceOf(state, hash),
      pod: places[index],
    });
  }

  /** A sick stable under OrderedReady, whose lowest pod that is down is replaced out of turn. */
  mayPassOver(pod, state) {
    const { metadata, spec, status } = state.rollout;
    const wasHealthy = ({ object }) =>
      object.metadata.uid === metadata.uid && object.status?.phase === 'Healthy';
    const isPressing =
      status.promoteFull ||
      spec.rollbackWindow ||
      status.stableRS === status.currentPodHash ||
      !this.scene.server.history.some(wasHealthy);
    return !isUp(pod, state) && (isPressing || isGivenUp(pod, state));
  }

  /** Why Kubernetes may act by itself on this version of the StatefulSet, if it may. */
  exceptionFor(set) {
    const { exception, isBeneath } = this.openings.get(idOf(set)) ?? {};
    const state = { ...this.scene.state, set };
    return isBeneath && isUp(placesOf(state)[partitionOf(set)], state)
      ? 'the partition was still open beneath old pods when its own turned available'
      : exception;
  }

  hasRoom(state, hash) {
    const { metadata, spec } = state.rollout;
    const { scene } = this;
    const hasPassed = ({ resource, object }) =>
      resource.kind === 'AnalysisRun' &&
      hookOf(object) === 'before' &&
      hashOf(object) === hash &&
      runHasPassed(scene, object);
    const awaitsHook =
      metadata.annotations['glidepath.dev/before'] &&
      !scene.wasStable(hash) &&
      !scene.server.history.some(hasPassed);
    if (awaitsHook || spec.paused) return false;
    return countOf(state, hash) < allowanceOf(state, hash);
  }

  podChanged({ type, before, object: pod }) {
    if (type === 'DELETED') this.gone.set(pod.metadata.name, pod);
    const { actor, set } = this.scene;
    if (
      actor !== 'kubernetes' ||
      !isClaimed(set) ||
      pod.metadata.ownerReferences?.[0].uid !== set.metadata.uid
    )
      return;
    if (type === 'ADDED') this.made(pod, this.seenByKubernetes);
    else if (!isEnding(before) && (type === 'DELETED' || isEnding(pod)))
      this.removed(before, this.seenByKubernetes);
  }

  made(pod, set) {
    const hash = revisionOf(pod);
    if (!isClaimed(set) || hash === (fallbackOf(this.scene.set) ?? hash)) return;
    const opening = this.openings.get(idOf(set));
    if (this.exceptionFor(set)) return this.except(this.exceptionFor(set));
    const last = this.gone.get(pod.metadata.name);
    const hasDied = last && revisionOf(last) !== hash && !this.evictions.has(last.metadata.uid);
    const isItsTurn = opening && indexOf(pod, set) === partitionOf(set);
    assert.ok(!hasDied || isItsTurn, 'an old pod that died came back new');
    assert.ok(
      hash === opening?.hash && countOf({ set, pods: this.scene.livePods }, hash) <= opening.allowed,
      'a pod reached a revision beyond its step',
    );
  }

  /** Kubernetes heeds no disruption budget. */
  removed(pod, set) {
    if (!isClaimed(set) || !hasPlace(pod, set) || !isReady(pod)) return;
    const opening = this.openings.get(idOf(set));
    if (this.exceptionFor(set)) return this.except(this.exceptionFor(set));
    const hadServed = opening?.pod?.metadata.uid === pod.metadata.uid && isReady(opening.pod);
    assert.ok(
      opening && indexOf(pod, set) === partitionOf(set) && !hadServed,
      'Kubernetes was left to delete a pod that served',
    );
    this.except('Kubernetes refilled the place, and deleted that pod itself');
  }

  evicted(pod, states) {
    this.evictions.add(pod.metadata.uid);
    const within = check =>
      states.some(state => {
        const asSeen = state.pods.find(({ metadata }) => metadata.uid === pod.metadata.uid);
        return asSeen && check(asSeen, state);
      });
    assert.ok(within(this.hasReasonToGo), 'a pod was evicted that no step, abort or restart asks for');
    assert.ok(within(this.goesAlone), 'a pod was evicted while another was down');
  }

  hasReasonToGo = (pod, state) => {
    const { spec, status } = state.rollout;
    const hash = revisionOf(pod);
    if (Date.parse(spec.restartAt) <= state.now && pod.metadata.creationTimestamp < spec.restartAt)
      return true;
    if (hash === status.stableRS)
      return hash !== status.currentPodHash && this.hasRoom(state, status.currentPodHash);
    return hash !== status.currentPodHash || status.abort === true;
  };

  goesAlone = (pod, state) => {
    const down = placesOf(state).filter(other => other !== pod && !isUp(other, state));
    if (down.some(other => other && isEnding(other))) return false;
    if (down.length === 0 || !isUp(pod, state)) return true;
    if (isOrdered(state.set) || !down.every(other => isGivenUp(other, state))) return false;
    this.except('a sick stable under Parallel');
    return true;
  };
}
