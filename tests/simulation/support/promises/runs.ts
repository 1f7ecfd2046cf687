import assert from 'node:assert/strict';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../../../src/api/resources.js';
import { hookOf } from '../features/hooks/objects.js';
import { routersIn } from '../routers.js';
import { ownerOf } from '../scene.js';
import { hashOf } from './limits.js';
import { skipsSteps } from './status.js';

/** Promise 6, against what the provider and the Jobs really found. And promise 3 for an experiment's pods. */

const [STABLE_MARK, ABORT_MARK] = ['stable', 'aborted'].map(state => `glidepath.dev/${state}-at-revision`);

const isCancelled = ({ metadata }) => metadata.annotations?.['glidepath.dev/cancelled'] !== undefined;

function successesOf({ server, successes }, uid) {
  const jobs = server.history.filter(
    ({ resource, object }) =>
      resource.kind === 'Job' &&
      object.metadata.labels?.['analysisrun.argoproj.io/uid'] === uid &&
      object.status?.conditions[0].type === 'Complete',
  );
  return (successes.get(uid) ?? 0) + jobs.length;
}

export const runHasPassed = (scene, { metadata, spec }) =>
  successesOf(scene, metadata.uid) >=
  Math.max(1, spec.metrics[0].count - (spec.metrics[0].failureLimit ?? 0));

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
    const run = write.seen(resource, name);
    const isOurs = run && hashOf(run) === was.currentPodHash && !isCancelled(run);
    // A terminate that is not a cancellation is a person's command.
    assert.ok(
      isOurs && run.status?.phase === 'Successful' && (run.spec.terminate || hasPassed(scene, run)),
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

/** A revision gets past the gates only by taking its steps, by a command, or because it has done so before. */
export function stableIsEarned(write) {
  const { scene, sets, before, after } = write;
  const [was, is] = [before.status ?? {}, after.status ?? {}];
  const wasStableEarlier = hash =>
    scene.server.history
      .slice(0, Number(before.metadata.resourceVersion))
      .some(({ resource, object }) => resource.kind === 'Rollout' && object.status?.stableRS === hash);
  const showsAnUpdate = ({ metadata: { annotations }, spec }) =>
    annotations[STABLE_MARK] ?? (spec.replicas > 0 && annotations['glidepath.dev/replaces']);
  const isFirstRevision = !was.stableRS && !sets.some(showsAnUpdate);

  if (is.promoteFull && !was.promoteFull)
    assert.ok(
      wasStableEarlier(is.currentPodHash),
      'promise 6: a shortcut for a revision that was never stable',
    );
  if (is.currentStepIndex > 0 && is.currentPodHash !== was.currentPodHash && !isFirstRevision)
    assert.ok(
      wasStableEarlier(is.currentPodHash),
      'promise 6: skipped the steps of a revision that was never stable',
    );
  if (
    is.stableRS !== was.stableRS &&
    !isFirstRevision &&
    !was.promoteFull &&
    !wasStableEarlier(is.stableRS)
  ) {
    const steps = before.spec.strategy?.canary?.steps ?? [];
    const isAtEnd = was.currentPodHash === is.stableRS && (was.currentStepIndex ?? 0) >= steps.length;
    assert.ok(isAtEnd, 'promise 6: a revision became stable before its last step');
  }

  const current = sets.find(set => hashOf(set) === is.currentPodHash)?.metadata.annotations ?? {};
  const wasAborted = current[ABORT_MARK]?.startsWith(`${current['rollout.argoproj.io/revision']}:`);
  if (!was.currentPodHash && wasAborted && was.abort !== false)
    assert.ok(is.abort, 'promise 6: a lost status retried an aborted revision');
}

export function runIsNeeded({ after, rollout: { status } }) {
  if (hookOf(after)) return;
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
