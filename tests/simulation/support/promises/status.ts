import assert from 'node:assert/strict';
import { sameJson } from '../../../../src/api/json.js';
import { ageOf, condition, hashOf } from './limits.js';

/** Promises 1, 2, 4 and 9, on the versions that the server held before and after a write. */

const reasonOf = status => condition(status, 'Progressing')?.reason;

export const pauseId = ({ metadata, status }) =>
  `${metadata.uid}/${status.currentPodHash}/${status.currentStepHash}/${status.currentStepIndex}`;

export function neverConflicts(scene, { action, outcome, observed }) {
  assert.ok(
    !action.body?.metadata.resourceVersion &&
      !action.operations?.some(({ path }) => path.includes('resourceVersion')),
    'promise 1: a write carries a version',
  );
  if (outcome.left?.code !== 422 || action.subresource !== 'status') return;
  const withoutRoutine = ({ metadata, spec: { replicas, ...spec }, status }) => [metadata.uid, spec, status];
  assert.ok(
    !sameJson(
      withoutRoutine(observed.rollout),
      withoutRoutine(scene.server.get(action.target) ?? { metadata: {}, spec: {} }),
    ),
    'promise 1: a routine write made ours fail',
  );
}

export function leavesSpecAlone({ before, after }) {
  const allowed = { ...before.spec, replicas: before.spec.replicas ?? after.spec.replicas };
  const isArgoCds = before.metadata.managedFields?.some(({ manager }) => manager === 'argocd-controller');
  if (isArgoCds && before.spec.template && !sameJson(before.spec.template, after.spec.template)) {
    // All that Go's form adds to these templates.
    const { metadata, spec } = before.spec.template;
    const lists = ['containers', 'initContainers']
      .filter(key => spec[key])
      .map(key => [key, spec[key].map(container => ({ ...container, resources: {} }))]);
    allowed.template = { metadata, spec: { ...spec, ...Object.fromEntries(lists) } };
  }
  assert.ok(sameJson(after.spec, allowed), 'promise 9: wrote to the spec');
}

export function keepsCommands(write) {
  const { scene, before, after } = write;
  const [was, is] = [before.status ?? {}, after.status ?? {}];
  const sameUpdate = was.currentPodHash === is.currentPodHash;
  const sameSteps = sameUpdate && was.currentStepHash === is.currentStepHash;
  const settled = is.stableRS === is.currentPodHash;

  if (was.abort && !is.abort) {
    const allowed = was.abortedAt ? !sameUpdate || was.promoteFull : false;
    assert.ok(
      allowed || (settled && (!sameUpdate || was.stableRS === is.stableRS || !was.stableRS)),
      'promise 2: an abort was lost',
    );
  }
  if (!was.abort && is.abort) {
    assert.match(
      condition(is, 'Progressing').message,
      /timed out|analysis|xperiment|Step Plugin|Before hook failed|Its group is aborted|has not made Pod|before its status was lost/,
      'promise 2: a retry was undone',
    );
  }
  if (was.promoteFull && !is.promoteFull)
    assert.ok(!sameUpdate || settled || is.abort, 'promise 2: a full promotion was lost');
  if (!sameSteps || is.abort || was.abortedAt || was.promoteFull || !before.status) return;

  const wasPromoted = was.controllerPause && !was.pauseConditions && scene.promoted.has(pauseId(before));
  if (
    wasPromoted &&
    is.pauseConditions?.[0].reason === 'CanaryPauseStep' &&
    !/inconclusive/.test(condition(was, 'Paused').message)
  ) {
    assert.notEqual(is.currentStepIndex, was.currentStepIndex, 'promise 2: a promote was lost');
  }
  const step = before.spec.strategy?.canary?.steps?.[was.currentStepIndex];
  const passedOpenPause = step?.pause && !step.pause.duration && is.currentStepIndex > was.currentStepIndex;
  if (passedOpenPause && was.stableRS && !skipsSteps(write))
    assert.ok(wasPromoted, 'promise 2: a pause ended without its own promote');
  if (is.currentStepIndex !== was.currentStepIndex || is.pauseConditions)
    scene.promoted.delete(pauseId(before));
}

export function finishedStaysFinished(write) {
  const { before, after, rollout } = write;
  const [was, is] = [before.status ?? {}, after.status ?? {}];
  const failures = ['RolloutAborted', 'ProgressDeadlineExceeded'];
  if (is.stableRS && is.stableRS === is.currentPodHash && condition(is, 'Healthy')) {
    assert.ok(!failures.includes(reasonOf(is)), 'promise 4: a finished update failed');
  }
  const timedOut = reasonOf(was) !== reasonOf(is) && /timed out/.test(condition(is, 'Progressing')?.message);
  if (timedOut && reasonOf(rollout.status) !== reasonOf(is) && sameJson(rollout.spec, after.spec)) {
    const isShort = ({ metadata, spec, status }) =>
      status?.observedGeneration !== metadata.generation ||
      status.availableReplicas < spec.replicas ||
      status.replicas !== spec.replicas;
    const lacksPods = set => isShort(set) || write.available(set) < set.spec.replicas;
    // An update whose writes do not go through makes no progress either.
    const isBlocked = Object.keys(write.sent.observed.memory.failures).length > 0;
    const awaitsPlugin = Object.values(write.sent.observed.memory.results).some(
      ({ error, isVerified }) => error || isVerified === false,
    );
    // Nor does a test of the canary Service, at a weight for which there is no room for a pod.
    const step = rollout.spec.strategy.canary?.steps?.[was.currentStepIndex];
    const hasNoPodToTest =
      step?.analysis?.templates[0].templateName === 'smoke' &&
      write.sets.some(set => hashOf(set) === was.currentPodHash && set.spec.replicas === 0);
    // Nor does one that its load balancer or its gateway does not follow.
    const { results = {} } = write.sent.observed.memory;
    const lags = ({ object: { metadata, status } }) =>
      status?.parents?.some(({ conditions }) => conditions[0].observedGeneration < metadata.generation);
    const isUnfollowed =
      Object.values(results).some(({ verdict }) => verdict === 'Pending') || write.observed.some(lags);
    assert.ok(
      isBlocked ||
        awaitsPlugin ||
        isUnfollowed ||
        step?.plugin ||
        hasNoPodToTest ||
        write.scene.features.some(feature => feature.isStalled?.(write)) ||
        write.sets.some(lacksPods),
      'promise 4: timed out with every pod available',
    );
  }
}

/** A rollback to a revision that was once stable, with a window set, which is near enough. */
export function skipsSteps({ scene, sets, before: { spec, status } }) {
  const age = hash => ageOf(sets.find(set => hashOf(set) === hash));
  const isOlder = !(age(status.currentPodHash) > age(status.stableRS));
  return spec.rollbackWindow !== undefined && isOlder && scene.wasStable(status.currentPodHash);
}
