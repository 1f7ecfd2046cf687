import type { RolloutAnalysis } from '../../../api/schema/analysis.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import type { CanaryStep, RolloutSpec } from '../../../api/schema/rollout.js';
import { memoize } from '../../../dsl/memoize.js';

/**
 * A trial is an AnalysisRun or an Experiment that a Rollout has started. Status has one slot for each
 * kind of trial. All but the background one are gates: the update waits for them to pass.
 */
export const SLOTS = ['background', 'step', 'experiment', 'prePromotion', 'postPromotion'] as const;
export type Slot = (typeof SLOTS)[number];
export type AnalysisSlot = Exclude<Slot, 'experiment'>;

/** `type` is the `rollout-type` label; `title` is how Argo Rollouts' abort messages begin. */
export const ANALYSIS_SLOTS = {
  background: {
    type: 'Background',
    title: 'Background analysis',
    section: 'canary',
    field: 'currentBackgroundAnalysisRunStatus',
  },
  step: {
    type: 'Step',
    title: 'Step-based analysis',
    section: 'canary',
    field: 'currentStepAnalysisRunStatus',
  },
  prePromotion: {
    type: 'PrePromotion',
    title: 'Blue/green pre-promotion analysis',
    section: 'blueGreen',
    field: 'prePromotionAnalysisRunStatus',
  },
  postPromotion: {
    type: 'PostPromotion',
    title: 'Blue/green post-promotion analysis',
    section: 'blueGreen',
    field: 'postPromotionAnalysisRunStatus',
  },
} as const;

export interface Entry {
  readonly name: string;
  readonly status: string;
  readonly message?: string;
}

export function entryOf({ canary, blueGreen }: RolloutStatus, slot: Slot): Entry | undefined {
  if (slot === 'experiment')
    return canary?.currentExperiment ? { name: canary.currentExperiment, status: '' } : undefined;
  const { section, field } = ANALYSIS_SLOTS[slot];
  return section === 'canary' ? canary?.[field] : blueGreen?.[field];
}

export function withEntry(status: RolloutStatus, slot: Slot, entry: Entry | undefined): RolloutStatus {
  if (slot === 'experiment')
    return { ...status, canary: { ...status.canary, currentExperiment: entry?.name } };
  const { section, field } = ANALYSIS_SLOTS[slot];
  return { ...status, [section]: { ...status[section], [field]: entry } };
}

/** The two sections of status with these slots emptied, so that their trials are run afresh. */
export const withoutEntries = ({ canary, blueGreen }: RolloutStatus, slots: readonly Slot[]): RolloutStatus =>
  slots.reduce<RolloutStatus>((status, slot) => withEntry(status, slot, undefined), { canary, blueGreen });

export interface PlannedAnalysis {
  readonly field: string;
  readonly analysis: RolloutAnalysis;
  readonly isGate: boolean;
}

/** An experiment's analyses each name one template. */
const analysesOfExperiment = ({ experiment }: CanaryStep): RolloutAnalysis[] =>
  (experiment?.analyses ?? []).map(({ templateName, clusterScope, args }) => ({
    templates: [{ templateName, clusterScope }],
    args,
  }));

export const analysesOfStep = memoize((step: CanaryStep): readonly RolloutAnalysis[] => [
  ...(step.analysis ? [step.analysis] : []),
  ...analysesOfExperiment(step),
]);

/** Every analysis in a spec, with its field. */
export const analysesIn = memoize(({ strategy }: RolloutSpec): readonly PlannedAnalysis[] => {
  const { canary, blueGreen } = strategy ?? {};
  const all = [
    { field: 'canary.analysis', analysis: canary?.analysis, isGate: false },
    { field: 'blueGreen.prePromotionAnalysis', analysis: blueGreen?.prePromotionAnalysis, isGate: true },
    { field: 'blueGreen.postPromotionAnalysis', analysis: blueGreen?.postPromotionAnalysis, isGate: true },
    ...(canary?.steps ?? []).flatMap((step, index) => [
      { field: `canary.steps[${index}].analysis`, analysis: step.analysis, isGate: true },
      ...analysesOfExperiment(step).map((analysis, position) => ({
        field: `canary.steps[${index}].experiment.analyses[${position}]`,
        analysis,
        isGate: false,
      })),
    ]),
  ];
  return all.flatMap(({ field, analysis, isGate }) =>
    analysis?.templates?.length ? [{ field: `spec.strategy.${field}`, analysis, isGate }] : [],
  );
});
