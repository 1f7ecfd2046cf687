import type { RolloutAnalysis } from '../../../api/schema/analysis.js';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../../api/resources.js';
import type { Resource } from '../../../api/object.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { hasSwitched, isPreviewUp, skipsPreview } from '../blue-green/state.js';
import { canaryOf, currentStep, stepIndex } from '../canary/goal.js';
import { isFastTracked } from '../rollback.js';
import { serviceNamed, stepsChanged, type World } from '../world.js';
import { awaitsCanaryService, canaryServicesIn } from './canary-service.js';
import { analysesOfStep, entryOf, SLOTS, type Slot } from './slots.js';
import type { Trial } from './trial.js';

/** A slot that the update has reached. Its name is stored in status first, and only then is the trial made. */
export interface Due {
  readonly slot: Slot;
  readonly resource: Resource;
  /** Undefined for an experiment. */
  readonly analysis?: RolloutAnalysis;
  /** The name in status, if it is of this revision and step. */
  readonly name?: string;
  readonly trial?: Trial;
}

/** A first deploy, an abort and a fast-tracked update have none. */
export const dueTrials = oncePerWorld((w: World): readonly Due[] => {
  if (w.stage !== 'updating' || isFastTracked(w)) return [];
  return SLOTS.flatMap((slot): Due[] => {
    const analysis = analysisFor(w, slot);
    const isReached =
      slot === 'experiment' ? currentStep(w)?.experiment !== undefined : Boolean(analysis?.templates?.length);
    if (!isReached) return [];
    const resource = slot === 'experiment' ? EXPERIMENTS : ANALYSIS_RUNS;
    const stored = entryOf(w.status, slot)?.name;
    const found = w.trials.find(trial => trial.resource === resource && trial.metadata.name === stored);
    const isUsable = stored !== undefined && isNameFor(w, slot, stored) && !found?.isCancelled;
    return [{ slot, resource, analysis, ...(isUsable && { name: stored, trial: found }) }];
  });
});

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

const suffixOf = (w: World, slot: Slot): string =>
  ({
    background: '',
    step: `-${stepIndex(w)}`,
    experiment: `-${stepIndex(w)}`,
    prePromotion: '-pre',
    postPromotion: '-post',
  })[slot];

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

export const backgroundTrial = (w: World): Due | undefined =>
  dueTrials(w).find(({ slot }) => slot === 'background');

/** The first gate that is reached and has not passed. */
export const closedGate = (w: World): Due | undefined =>
  dueTrials(w).find(({ slot, trial }) => slot !== 'background' && trial?.outcome !== 'passed');

/** Why the step's gate cannot start yet, if it would test the stable pods. */
export function canaryServiceGap(w: World): string | undefined {
  const [step, gate] = [currentStep(w), closedGate(w)];
  const service = step && gate && !gate.trial && awaitsCanaryService(w, analysesOfStep(step));
  return service ? `the gate tests Service ${service}, which has no pod of the new revision yet` : undefined;
}

/**
 * Trials whose canary Service has stopped selecting the new revision, as it does behind Traefik once the last new pod
 * is gone. A background analysis that has ended did so before that.
 */
export const misledTrials = (w: World): Due[] =>
  dueTrials(w).filter(({ slot, analysis, trial }) => {
    const step = currentStep(w);
    const mayCount = trial?.outcome === 'running' || (trial?.outcome === 'passed' && slot !== 'background');
    const analyses = slot === 'background' ? [analysis ?? {}] : step ? analysesOfStep(step) : [];
    return (
      mayCount &&
      canaryServicesIn(w, analyses).some(name => {
        const service = serviceNamed(w, name);
        return service !== undefined && service.hash !== w.current?.hash;
      })
    );
  });

/** Which trials are due cannot be told from steps that status has not taken up. */
export const canTellWhatIsDue = (w: World): boolean =>
  w.stage !== 'updating' ||
  (w.spec.strategy?.[w.strategy.kind] !== undefined && !stepsChanged(w.spec, w.status));
