import * as E from 'fp-ts/lib/Either.js';
import type { AnalysisRun } from '../../../api/kinds/analysis.js';
import type { Resource } from '../../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../../api/resources.js';
import type { RolloutAnalysis } from '../../../api/schema/analysis.js';
import { parseTime, SECOND } from '../../../api/time.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { dueTimeOf, resultOf } from '../../analysis/language.js';
import { metricsUnderWay, type RunMetric } from '../../analysis/metrics.js';
import { isCompleted } from '../../analysis/phase.js';
import { analysesOfStep, awaitsCanaryService, canaryServicesIn } from '../world/analyses.js';
import { entryOf, SLOTS, type Slot, type Run } from '../world/runs.js';
import { stepsChanged } from '../world/strategy.js';
import { serviceNamed, type World } from '../world/world.js';
import { hasSwitched, isPreviewUp, skipsPreview } from './blue-green.js';
import { canaryOf, currentStep, stepIndex } from './goal.js';
import { isFastTracked } from './rollback.js';

/** A slot that the update has reached. Its name is stored in status first, and only then is the run made. */
export interface Due {
  readonly slot: Slot;
  readonly resource: Resource;
  /** Undefined for an experiment. */
  readonly analysis?: RolloutAnalysis;
  /** The name in status, if it is of this revision and step. */
  readonly name?: string;
  readonly run?: Run;
}

/** A first deploy, an abort and a fast-tracked update have none. */
export const dueRuns = oncePerWorld((w: World): readonly Due[] => {
  if (w.stage !== 'updating' || isFastTracked(w)) return [];
  return SLOTS.flatMap((slot): Due[] => {
    const analysis = analysisFor(w, slot);
    const isReached =
      slot === 'experiment' ? currentStep(w)?.experiment !== undefined : Boolean(analysis?.templates?.length);
    if (!isReached) return [];
    const { resource, name: stored, run: found } = storedRun(w, slot);
    const isUsable = stored !== undefined && isNameFor(w, slot, stored) && !found?.isCancelled;
    return [{ slot, resource, analysis, ...(isUsable && { name: stored, run: found }) }];
  });
});

function storedRun(w: World, slot: Slot): Due {
  const resource = slot === 'experiment' ? EXPERIMENTS : ANALYSIS_RUNS;
  const name = entryOf(w.status, slot)?.name;
  return {
    slot,
    resource,
    name,
    run: w.runs.find(run => run.resource === resource && run.metadata.name === name),
  };
}

/** Those whose failure ends the update. Steps that are invalid, and so not taken up, drop none that has begun. */
export const bindingRuns = (w: World): readonly Due[] =>
  w.isValid || canTellWhatIsDue(w) || isFastTracked(w)
    ? dueRuns(w)
    : SLOTS.map(slot => storedRun(w, slot)).filter(({ run }) => run && !run.isCancelled);

function analysisFor(w: World, slot: Slot): RolloutAnalysis | undefined {
  const { strategy, status } = w;
  if (strategy.kind === 'canary') {
    const { analysis } = canaryOf(w);
    if (slot !== 'background') return slot === 'step' ? currentStep(w)?.analysis : undefined;
    const wouldTestStable = !entryOf(status, slot) && awaitsCanaryService(w, analysis ? [analysis] : []);
    return stepIndex(w) >= (analysis?.startingStep ?? 0) && !wouldTestStable ? analysis : undefined;
  }
  if (hasSwitched(w)) return slot === 'postPromotion' ? strategy.postPromotionAnalysis : undefined;
  const hasBegun = entryOf(status, 'prePromotion') !== undefined || isPreviewUp(w);
  return slot === 'prePromotion' && hasBegun && !skipsPreview(w) ? strategy.prePromotionAnalysis : undefined;
}

function suffixOf(w: World, slot: Slot): string {
  if (slot === 'step' || slot === 'experiment') return `-${stepIndex(w)}`;
  return { background: '', prePromotion: '-pre', postPromotion: '-post' }[slot];
}

const clashMark = (slot: Slot) => (slot === 'experiment' ? '-' : '.');

/** The hash is not compared: Argo Rollouts may have used another one for the same revision. */
function isNameFor(w: World, slot: Slot, name: string): boolean {
  const pattern = new RegExp(
    `^-[a-z0-9]+-${w.current?.revision ?? 0}${suffixOf(w, slot)}([${clashMark(slot)}]\\d+)?$`,
  );
  return pattern.test(name.slice(w.rollout.metadata.name.length));
}

/** The first name that no earlier attempt has used. */
export function freeName(w: World, slot: Slot, taken: readonly string[]): string {
  const base = `${w.rollout.metadata.name}-${w.current?.hash ?? ''}-${w.current?.revision ?? 0}${suffixOf(w, slot)}`;
  let name = base;
  for (let clashes = 1; taken.includes(name); clashes++) name = `${base}${clashMark(slot)}${clashes}`;
  return name;
}

export const backgroundRun = (w: World): Due | undefined =>
  dueRuns(w).find(({ slot }) => slot === 'background');

/** The first gate that is reached and has not passed. */
export const closedGate = (w: World): Due | undefined =>
  dueRuns(w).find(({ slot, run }) => slot !== 'background' && run?.outcome !== 'passed');

/** Why the step's gate cannot start yet, if it would test the stable pods. */
export function canaryServiceGap(w: World): string | undefined {
  const [step, gate] = [currentStep(w), closedGate(w)];
  const service = step && gate && !gate.run && awaitsCanaryService(w, analysesOfStep(step));
  return service ? `the gate tests Service ${service}, which has no pod of the new revision yet` : undefined;
}

/**
 * Runs whose canary Service has stopped selecting the new revision, as it does behind Traefik once the last new pod
 * is gone. A background analysis that has ended did so before that.
 */
export const misledRuns = (w: World): Due[] =>
  dueRuns(w).filter(({ slot, analysis, run }) => {
    const step = currentStep(w);
    const mayCount = run?.outcome === 'running' || (run?.outcome === 'passed' && slot !== 'background');
    const analyses = slot === 'background' ? [analysis ?? {}] : step ? analysesOfStep(step) : [];
    const services = mayCount
      ? canaryServicesIn(w, analyses).flatMap(name => serviceNamed(w, name) ?? [])
      : [];
    return services.some(({ hash }) => hash !== w.current?.hash);
  });

/** Which runs are due cannot be told from steps that status has not taken up. */
export const canTellWhatIsDue = (w: World): boolean =>
  w.stage !== 'updating' ||
  (w.spec.strategy?.[w.strategy.kind] !== undefined && !stepsChanged(w.spec, w.status));

/** With short intervals some measurement is always being taken, and a promotion must still find its moment. */
const LATE_AFTER_MS = 10 * SECOND;

function isOverdue(run: AnalysisRun, metric: RunMetric, now: number): boolean {
  const result = resultOf(run, metric.name);
  if (metric.dryRun || isCompleted(result?.phase)) return false;
  const last = result?.measurements?.at(-1);
  const startedAt = parseTime(run.status?.startedAt ?? run.metadata.creationTimestamp) ?? now;
  const dueAt = dueTimeOf(run, metric, startedAt) ?? Infinity;
  // An error is no measurement of the release, and nor is one that says why it cannot finish, such as a lack of data.
  const isOwed = last?.phase === 'Error' || (last?.phase === 'Running' && Boolean(last.message));
  return isOwed || dueAt + (last ? LATE_AFTER_MS : 0) <= now;
}

/** What the background analysis should have measured by now, and has not. */
export function overdueMeasurement(w: World): string | undefined {
  const { run } = backgroundRun(w) ?? {};
  const analysis = w.observed.analysisRuns.find(({ metadata }) => metadata.uid === run?.metadata.uid);
  if (!analysis || run?.outcome !== 'running' || run.isEnding) return undefined;
  const metrics = E.getOrElse((): RunMetric[] => [])(metricsUnderWay(analysis.spec));
  const metric = metrics.find(each => isOverdue(analysis, each, w.now));
  return metric && `AnalysisRun ${analysis.metadata.name} is overdue with a measurement of "${metric.name}"`;
}
