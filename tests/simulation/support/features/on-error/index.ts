import assert from 'node:assert/strict';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../../../../src/api/resources.js';
import { condition } from '../../promises/limits.js';
import { skipsSteps } from '../../promises/status.js';
import { mingle } from '../mingle.js';

/** `glidepath.dev/on-error`. */

const ON_ERROR = 'glidepath.dev/on-error';
const pauses = ({ metadata }) => metadata.annotations?.[ON_ERROR] === 'pause';

function draw(history, dice) {
  if (!/nalysis"|"analyses"/.test(JSON.stringify(history.spec))) return undefined;
  const set = () => ['setOnError', dice.oneOf('pause', 'pause', 'abort', null)];
  const verdict = () => ['measure', dice.oneOf('Successful', 'Failed', 'Error')];
  const outage = () => [
    ['measure', 'Error'],
    ...(dice.chance(0.5) ? [['setImage', dice.oneOf('web:2', 'web:3', 'web:4')]] : []),
    ['awaitRun', 'AnalysisRun'],
    dice.oneOf(['run', 90], ['run', 90], ['proceed', dice.between(4, 24), 'lost-reply']),
    ...dice.oneOf(
      [],
      [set()],
      [verdict(), ['promote']],
      [['race', 'promote']],
      [['loseStatus']],
      [['crash', 45]],
    ),
  ];
  const table = [
    [4, outage],
    [1, () => [set()]],
    [1, () => [verdict()]],
  ];
  return {
    ...history,
    moves: [['setOnError', 'pause'], ...mingle(history.moves, dice, dice.between(1, 4), table)],
  };
}

/** The runs that a status names. */
const gatesOf = ({ canary = {}, blueGreen = {} }, get) =>
  [
    ...[
      canary.currentStepAnalysisRunStatus,
      canary.currentBackgroundAnalysisRunStatus,
      blueGreen.prePromotionAnalysisRunStatus,
      blueGreen.postPromotionAnalysisRunStatus,
    ].map(entry => entry && get(ANALYSIS_RUNS, entry.name)),
    canary.currentExperiment && get(EXPERIMENTS, canary.currentExperiment),
  ].filter(run => run && !run.metadata.annotations?.['glidepath.dev/cancelled']);

/** Every history checks that a step, a preview or a promotion passes only on a run that was Successful. */
function judge(write) {
  if (write.kind !== 'Rollout') return;
  const [was, is] = [write.before.status ?? {}, write.after.status ?? {}];
  const phases = gatesOf(was, (...name) => write.seen(...name))
    .flatMap(({ status = {} }) => [status, ...(status.metricResults ?? []), ...(status.analysisRuns ?? [])])
    .filter(({ dryRun }) => !dryRun)
    .map(({ phase }) => phase);
  const { message = '' } = condition(is, 'Progressing') ?? {};
  const isAbortedByRun =
    is.abort && !was.abort && /analysis|xperiment/.test(message) && !/cannot start|hook/.test(message);
  if (isAbortedByRun && pauses(write.rollout))
    assert.ok(phases.includes('Failed'), 'on-error: an update was aborted with no run that failed');

  const isSameUpdate = was.currentPodHash === is.currentPodHash && was.currentStepHash === is.currentStepHash;
  const hasAdvanced = is.currentStepIndex > was.currentStepIndex || is.stableRS !== was.stableRS;
  if (isSameUpdate && hasAdvanced && was.stableRS && !was.promoteFull && !is.abort && !skipsSteps(write)) {
    const background = was.canary?.currentBackgroundAnalysisRunStatus?.name;
    assert.notEqual(
      write.seen(ANALYSIS_RUNS, background)?.status?.phase,
      'Error',
      'promise 6: an update went on past an Error',
    );
  }
}

function atRest(scene, isInvalid) {
  const { rollout, status } = scene;
  // A full promotion is a person's command to skip the gates, even while an invalid spec holds it up.
  if (status.abort || status.promoteFull || status.stableRS === status.currentPodHash) return;
  const phases = gatesOf(status, scene.find).map(({ status }) => status?.phase);
  assert.ok(!phases.includes('Failed'), 'on-error: a run that failed did not abort');
  if (!phases.includes('Error')) return;
  assert.ok(pauses(rollout), 'on-error: an Error did not abort');
  // An update that a peer or a size of 0 holds goes nowhere, and pauses once it is let go.
  const isHeld =
    (/of its group/.test(status.message) || rollout.spec.replicas === 0) &&
    /could not measure/.test(status.message);
  assert.ok(isInvalid || isHeld || status.phase === 'Paused', 'on-error: an Error did not pause');
}

const moves = { setOnError: (scene, value) => scene.annotate({ [ON_ERROR]: value }) };

export const onError = { draw, moves, annotations: [ON_ERROR], judge, atRest };
