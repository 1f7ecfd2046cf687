import assert from 'node:assert/strict';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../../../src/api/resources.js';
import { routersIn } from '../routers.js';
import { ownerOf } from '../scene.js';
import { hashOf } from './limits.js';
import { skipsSteps } from './status.js';

/** Promise 6, against what the provider and the Jobs really found. And promise 3 for an experiment's pods. */

const isCancelled = ({ metadata }) => metadata.annotations?.['glidepath.dev/cancelled'] !== undefined;

function successesOf({ server, successes }, uid) {
  const jobs = server.history.filter(
    ({ resource, object }) =>
      resource.kind === 'Job' &&
      ownerOf(object)?.uid === uid &&
      object.status?.conditions[0].type === 'Complete',
  );
  return (successes.get(uid) ?? 0) + jobs.length;
}

const runHasPassed = (scene, { metadata, spec }) => successesOf(scene, metadata.uid) >= spec.metrics[0].count;

function experimentHasPassed(scene, { metadata, spec, status }) {
  const runs = scene.server.history.filter(
    ({ type, resource, object }) =>
      type === 'ADDED' && resource.kind === 'AnalysisRun' && ownerOf(object)?.uid === metadata.uid,
  );
  const hasPassed = ({ requiredForCompletion }) =>
    runs.some(({ object }) =>
      requiredForCompletion ? runHasPassed(scene, object) : successesOf(scene, object.metadata.uid) > 0,
    );
  return (status.availableAt !== undefined || !spec.duration) && (spec.analyses ?? []).every(hasPassed);
}

export function gatesFailClosed(write) {
  const { scene, before, after } = write;
  const [was, is] = [before.status ?? {}, after.status ?? {}];
  const { canary, blueGreen } = before.spec.strategy ?? {};
  const isSameUpdate = was.currentPodHash === is.currentPodHash && was.currentStepHash === is.currentStepHash;
  if (!isSameUpdate || !was.stableRS || was.promoteFull) return;

  const mustHavePassed = (what, name, resource = ANALYSIS_RUNS, hasPassed = runHasPassed) => {
    if (skipsSteps(write)) return;
    const trial = write.seen(resource, name);
    const isOurs = trial && hashOf(trial) === was.currentPodHash && !isCancelled(trial);
    // A terminate that is not a cancellation is a person's command.
    assert.ok(
      isOurs && trial.status?.phase === 'Successful' && (trial.spec.terminate || hasPassed(scene, trial)),
      `promise 6: ${what} passed unmeasured`,
    );
  };
  const isPromoted = is.stableRS !== was.stableRS;
  const passedStep =
    (is.currentStepIndex > was.currentStepIndex || isPromoted) && canary?.steps?.[was.currentStepIndex];
  if (passedStep?.analysis) mustHavePassed('a step', was.canary.currentStepAnalysisRunStatus?.name);
  if (passedStep?.experiment)
    mustHavePassed('an experiment', was.canary.currentExperiment, EXPERIMENTS, experimentHasPassed);
  const isApproved = is.blueGreen?.scaleUpPreviewCheckPoint && !was.blueGreen?.scaleUpPreviewCheckPoint;
  if (blueGreen?.prePromotionAnalysis && isApproved)
    mustHavePassed('a preview', was.blueGreen.prePromotionAnalysisRunStatus?.name);
  if (blueGreen?.postPromotionAnalysis && isPromoted)
    mustHavePassed('a promotion', was.blueGreen.postPromotionAnalysisRunStatus?.name);
}

export function runIsNeeded({ status }) {
  assert.ok(status.stableRS !== status.currentPodHash && !status.promoteFull, 'promise 6: a needless run');
}

/** An Experiment cannot see routes, so this is judged on the routes as they are. */
export function experimentKeepsTraffic({ scene, kind, action, before, after }) {
  const isRemoval =
    kind === 'Service'
      ? action.verb === 'delete'
      : kind === 'ReplicaSet' && after.spec.replicas < before?.spec.replicas;
  if (!isRemoval || !scene.rollout) return;
  const experiment = scene.find(EXPERIMENTS, ownerOf(after).name);
  // One that has lost its Rollout has no way to know of any route.
  if (!experiment || ownerOf(experiment)?.uid !== scene.rollout.metadata.uid) return;
  for (const router of routersIn(scene.rollout.spec)) {
    assert.ok(
      !router.read(scene.find)?.weights[after.metadata.name],
      "promise 3: removed an experiment's pods under traffic",
    );
  }
}
