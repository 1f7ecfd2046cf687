/** How far an update has come. It rests on status where it can, so it holds for a viewer who may read nothing else. */
import { CANCELLED } from '../../api/names.js';
import { findCondition, hasTimedOut } from '../../api/rollout-facts.js';
import { parseTime } from '../../api/time.js';
import { blueGreenOf, previewPauseMs } from '../../reconcile/rollout/position/blue-green.js';
import { canaryOf, currentStep, stepIndex, stepsOf } from '../../reconcile/rollout/position/goal.js';
import { pauseOf, wasPromoted } from '../../reconcile/rollout/position/pause.js';
import { isFastTracked, isRollback } from '../../reconcile/rollout/position/rollback.js';
import { entriesIn, isRun } from '../../reconcile/rollout/world/plugin-entries.js';
import { entryOf } from '../../reconcile/rollout/world/runs.js';
import { pauseLength } from '../../reconcile/rollout/world/strategy.js';
import { isBypassed } from '../health.js';
import type { Stage } from '../screens/release.js';
import { clockOf } from './experiments.js';
import { withHooks } from './hook-stages.js';
import { valueOr } from './parts.js';
import { currentAttempt, isFirstDeploy, sizeIn, stepIndexIn, type Scene } from './scene.js';
import {
  blueGreenStages,
  canaryStages,
  statefulStages,
  type BlueGreenStage,
  type Planned,
} from './stages.js';

interface Course {
  readonly stages: readonly Planned[];
  /** The index of the stage that the update is at, or was aborted at. Undefined if nothing tells. */
  readonly at: number | undefined;
  readonly isSkipped: (stage: Planned) => boolean;
}

export const timelineOf = (scene: Scene): Stage[] => withHooks(scene.w, strategyStages(scene));

function strategyStages(scene: Scene): Stage[] {
  const { w } = scene;
  const { stages, at, isSkipped } =
    w.strategy.kind === 'canary' ? canaryCourse(scene) : blueGreenCourse(scene);
  const planned = stages.map((stage): Stage => ({ ...stage, progress: 'planned' }));
  const isFirst = isFirstDeploy(scene);
  if (!w.status.currentPodHash || (w.stage === 'settled' && !isFirst)) return planned;

  const last = stages.length - 1;
  const here = isFirst ? last : at;
  const shortcut = shortcutOf(scene);
  return planned.map((stage, index): Stage => {
    if (here === undefined)
      return index < last ? stage : { ...stage, progress: 'failed', detail: 'It was aborted before this' };
    const told = index === last && shortcut ? { ...stage, detail: shortcut } : stage;
    if (index > here) return { ...told, progress: 'ahead' };
    if (index < here)
      return { ...stage, progress: 'done', ...((isFirst || isSkipped(stage)) && { isSkipped: true }) };
    if (w.stage === 'aborted' || hasTimedOut(w.status) || isBypassed(w.status))
      return { ...told, progress: 'failed' };
    return { ...told, progress: 'current', clock: clockIn(scene, stage) };
  });
}

const isFastRollback = ({ w }: Scene): boolean =>
  isFastTracked(w) && w.current !== undefined && isRollback(w, w.current);

function shortcutOf(scene: Scene): string | undefined {
  if (isFirstDeploy(scene)) return 'A first deploy goes straight here';
  if (isFastRollback(scene)) return 'This rollback goes straight here';
  return isFastTracked(scene.w) ? 'A full promote goes straight here' : undefined;
}

function clockIn({ w, experiments }: Scene, { kind }: Planned): Stage['clock'] {
  if (kind === 'experiment') {
    const name = w.status.canary?.currentExperiment;
    const experiment = valueOr(experiments, []).find(({ metadata }) => metadata.name === name);
    return experiment && clockOf(experiment);
  }
  const step = currentStep(w)?.pause;
  const from = parseTime(pauseOf(w, step ? 'CanaryPauseStep' : 'BlueGreenPause')?.startTime);
  const length = (step ? pauseLength(step) : previewPauseMs(w)) ?? Infinity;
  return kind === 'pause' && from !== undefined && length < Infinity
    ? { from, until: from + length }
    : undefined;
}

function canaryCourse(scene: Scene): Course {
  const { w } = scene;
  const { length } = stepsOf(w);
  const commands = currentAttempt(scene)?.commands ?? [];
  const fullAt = commands.find(({ verb }) => verb === 'PromoteFull')?.step;
  const skippedFrom = fullAt ?? (isFastRollback(scene) ? 1 : Infinity);
  return {
    stages: scene.stateful ? statefulStages(canaryOf(w), sizeIn(scene)) : canaryStages(canaryOf(w)),
    at: length === 0 ? 0 : w.stage === 'aborted' && w.status.abortedAt ? abortedStep(scene) : stepIndex(w),
    isSkipped: ({ number = 0 }) =>
      number >= skippedFrom || commands.some(({ verb, step }) => verb === 'SkipStep' && step === number),
  };
}

/** An abort sets the step back to the first. It leaves the step's gate in status, and the history has the rest. */
function abortedStep(scene: Scene): number | undefined {
  const { status } = scene.w;
  const { length } = stepsOf(scene.w);
  const { step, startedAt, endedAt, abort } = currentAttempt(scene) ?? {};
  if (abort?.cause === 'Hook') return 0;
  const gate = entryOf(status, 'step') ?? entryOf(status, 'experiment');
  const plugin = entriesIn(status).findLast(entry => isRun(entry) && entry.phase === 'Failed');
  const recorded = step === undefined ? (startedAt && endedAt ? length : undefined) : step - 1;
  const index = (gate && stepIndexIn(scene, gate.name)) ?? recorded ?? plugin?.index;
  return index === undefined ? undefined : Math.min(index, length);
}

function blueGreenCourse(scene: Scene): Course {
  const stages = blueGreenStages(blueGreenOf(scene.w));
  const reached = scene.w.stage === 'aborted' ? abortedStage(scene) : reachedStage(scene);
  return {
    stages: stages.map(([, stage]) => stage),
    at: stages.findIndex(([name]) => reached.includes(name)),
    isSkipped: ({ kind, traffic }) =>
      isFastTracked(scene.w) &&
      (kind === 'pause' || (kind === 'analysis' && (traffic > 0 || !hasPassedPreview(scene)))),
  };
}

/** A run that was ended early is Successful too. */
function hasPassedPreview({ w, runs }: Scene): boolean {
  const { name, status } = entryOf(w.status, 'prePromotion') ?? {};
  const run = valueOr(runs, []).find(({ metadata }) => metadata.name === name);
  return status === 'Successful' && !(run && CANCELLED in run.metadata.annotations);
}

/** It is at the first of these that the strategy has. */
function reachedStage(scene: Scene): BlueGreenStage[] {
  const { w } = scene;
  const { activeSelector, scaleUpPreviewCheckPoint } = w.status.blueGreen ?? {};
  if (pauseOf(w, 'BlueGreenPause')) return ['pause', 'switch'];
  if (activeSelector === w.status.currentPodHash)
    return isFastTracked(w) ? ['finish'] : ['postPromotion', 'finish'];
  if (scaleUpPreviewCheckPoint ?? isFastTracked(w)) return ['switch'];
  if (!entryOf(w.status, 'prePromotion')) return wasPromoted(w) ? ['switch'] : ['preview'];
  if (!hasPassedPreview(scene)) return ['prePromotion', 'switch'];
  return wasPromoted(w) ? ['switch'] : ['pause', 'switch'];
}

function abortedStage(scene: Scene): BlueGreenStage[] {
  const { status } = scene.w;
  if (entryOf(status, 'postPromotion')) return ['postPromotion', 'finish'];
  if (!status.abortedAt) return reachedStage(scene);
  if (entryOf(status, 'prePromotion') && !hasPassedPreview(scene)) return ['prePromotion', 'switch'];
  // An abort ends a pause in the same write.
  const unpausedAt = parseTime(findCondition(status, 'Paused')?.lastTransitionTime) ?? 0;
  if (unpausedAt >= (parseTime(status.abortedAt) ?? Infinity)) return ['pause', 'switch'];
  return hasPassedPreview(scene) ? ['switch'] : ['preview'];
}
