import assert from 'node:assert/strict';
import { sameJson } from '../../../src/api/json.js';
import { gatesFailClosed } from '../support/promises/runs.js';
import { keepsCommands } from '../support/promises/status.js';
import {
  ANNOTATION,
  fallbackOf,
  isClaimed,
  isPastSteps,
  isReady,
  LABEL,
  revisionOf,
  shareOf,
  sizeOf,
  stepsOf,
} from './objects.js';

const without = (object = {}, ...keys) =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

/** By kind: the part of an object that is not ours to write. */
const OTHERS = {
  Rollout: ({ spec }) => spec,
  ControllerRevision: ({ metadata: { labels, ownerReferences }, data, revision }) => [
    labels,
    ownerReferences,
    data,
    revision,
  ],
  StatefulSet: ({ metadata: { labels, annotations }, spec, status }) => [
    without(labels, LABEL),
    without(annotations, ANNOTATION),
    without(spec, 'updateStrategy'),
    spec.updateStrategy?.type ?? 'RollingUpdate',
    without(spec.updateStrategy?.rollingUpdate, 'partition'),
    status,
  ],
};

export function writesOnlyItsOwn({ verb }, { type, resource: { kind }, before, object }) {
  if (kind === 'Pod') return assert.equal(verb, 'evict', 'a pod left by other means than an eviction');
  if (kind === 'AnalysisRun' || kind === 'Job') return;
  assert.ok(
    type === 'MODIFIED' && OTHERS[kind] && sameJson(OTHERS[kind](before), OTHERS[kind](object)),
    `promise 9: wrote what is not ours of a ${kind}`,
  );
}

/** Promises 2 and 6, on each write of the Rollout's status. */
export class StatusChecks {
  /** The revisions that a StatefulSet ran when it was claimed, and those that have been stable. */
  proven = new Set();

  constructor(scene) {
    this.scene = scene;
  }

  setWritten({ before, object }) {
    if (!isClaimed(before) && isClaimed(object)) this.proven.add(fallbackOf(before));
  }

  rolloutWritten(sent, { before, object: after }) {
    const { scene } = this;
    // Two watches show a claimed StatefulSet, and the rules go by the later look-up.
    const observed = sent.seen.map(({ metadata }) => scene.server.history[metadata.resourceVersion - 1]);
    const seen = ({ kind }, name) =>
      observed.findLast(({ resource, object }) => resource.kind === kind && object.metadata.name === name)
        ?.object;
    const write = { scene, sent, before, after, seen, sets: [] };
    keepsCommands(write);
    gatesFailClosed(write);
    this.stableIsEarned(write);
    stepHasItsPods(write, observed);
  }

  stableIsEarned({ before, after }) {
    const [was, is] = [before.status ?? {}, after.status ?? {}];
    if (!is.stableRS || this.proven.has(is.stableRS)) return;
    assert.ok(
      was.currentPodHash === is.stableRS && isPastSteps(before) && !was.abort,
      'promise 6: a revision became stable before its last step',
    );
    this.proven.add(is.stableRS);
  }
}

/** Or the gate after it would measure the old pods. */
function stepHasItsPods({ sent, before: rollout, after, seen }, observed) {
  const [was, is] = [rollout.status ?? {}, after.status ?? {}];
  const isNext =
    is.currentStepIndex === was.currentStepIndex + 1 &&
    is.currentPodHash === was.currentPodHash &&
    is.currentStepHash === was.currentStepHash &&
    is.stableRS === was.stableRS;
  const set = seen({ kind: 'StatefulSet' }, rollout.spec.workloadRef.name);
  const maySkip = was.promoteFull || rollout.spec.rollbackWindow;
  if (!isNext || !set || maySkip || !stepsOf(rollout)[was.currentStepIndex]?.setWeight) return;
  const listed = Object.entries(sent.observed.memory.replies).find(([id]) => id.includes('pods?'))?.[1];
  const pods =
    listed ?? observed.filter(({ resource }) => resource.kind === 'Pod').map(({ object }) => object);
  assert.ok(
    pods.filter(pod => isReady(pod) && revisionOf(pod) === was.currentPodHash).length >=
      Math.min(sizeOf(set) - 1, Math.floor(shareOf({ rollout, set }))),
    'promise 6: a step ended without its pods',
  );
}
