import type { AnalysisRun } from '../../../api/kinds/analysis.js';
import type { Experiment } from '../../../api/kinds/experiment.js';
import { CANCELLED } from '../../../api/names.js';
import type { Metadata, Resource } from '../../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../../api/resources.js';
import type { RolloutSettings } from '../../../api/rollout-settings.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { experimentHasPassed, runHasPassed } from '../../analysis/evidence.js';
import { isCompleted } from '../../analysis/phase.js';
import type { Observed } from './observe.js';

export type Outcome = 'running' | 'passed' | 'failed' | 'inconclusive';

/** What a Rollout needs to know of an AnalysisRun or an Experiment. */
export interface Run {
  readonly resource: Resource;
  readonly metadata: Metadata;
  readonly phase: string;
  readonly message?: string;
  readonly outcome: Outcome;
  /** It has passed on its own measurements, and not on the word of whoever terminated it. */
  readonly isProven: boolean;
  readonly isEnding: boolean;
  /** An Experiment whose pods are up, and whose clock waits for their traffic. */
  readonly awaitsTraffic: boolean;
  /** We ended it early. Whatever phase it then took, it has decided nothing. */
  readonly isCancelled: boolean;
}

/** The runs of every Rollout that has had this name. */
export const runsIn = ({ analysisRuns, experiments }: Observed, onError?: OnError): Run[] => [
  ...analysisRuns.map(run => runOf(ANALYSIS_RUNS, run, runHasPassed(run), onError)),
  ...experiments.map(experiment => runOf(EXPERIMENTS, experiment, experimentHasPassed(experiment), onError)),
];

type OnError = RolloutSettings['onError'];

/** A run that cannot go on ends in Error, whatever its metrics or analyses had found by then. */
function hasFailedPart({ status = {} }: AnalysisRun | Experiment): boolean {
  const metrics = 'metricResults' in status ? (status.metricResults ?? []) : [];
  const analyses = 'analysisRuns' in status ? (status.analysisRuns ?? []) : [];
  return [...metrics.filter(({ dryRun }) => !dryRun), ...analyses].some(({ phase }) => phase === 'Failed');
}

function runOf(
  resource: Resource,
  run: AnalysisRun | Experiment,
  isMeasured: boolean,
  onError: OnError,
): Run {
  const { metadata, spec, status } = run;
  // A terminate that is not ours is a person's command to take the phase as it is.
  const successCounts = isMeasured || spec.terminate === true;
  const phase = status?.phase?.length ? status.phase : 'Pending';
  // An Error says nothing of the release, so a Rollout may leave it to a person, like any result that decides nothing.
  const isFailed = phase === 'Failed' || (phase === 'Error' && (onError !== 'pause' || hasFailedPart(run)));
  const verdict = isFailed ? 'failed' : phase === 'Successful' && successCounts ? 'passed' : 'inconclusive';
  return {
    resource,
    metadata,
    phase,
    message: status?.message,
    outcome: isCompleted(phase) ? verdict : 'running',
    isProven: isMeasured,
    isEnding: spec.terminate === true,
    awaitsTraffic: resource === EXPERIMENTS && phase === 'Running' && !(status && 'availableAt' in status),
    isCancelled: CANCELLED in metadata.annotations,
  };
}

/**
 * A run is an AnalysisRun or an Experiment that a Rollout has started. Status has one slot for each
 * kind of run. All but the background one are gates: the update waits for them to pass.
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

/** Where in status a slot holds its run's name. */
export const pathOfName = (slot: Slot): string[] =>
  slot === 'experiment'
    ? ['canary', 'currentExperiment']
    : [ANALYSIS_SLOTS[slot].section, ANALYSIS_SLOTS[slot].field, 'name'];

export function withEntry(status: RolloutStatus, slot: Slot, entry: Entry | undefined): RolloutStatus {
  if (slot === 'experiment')
    return { ...status, canary: { ...status.canary, currentExperiment: entry?.name } };
  const { section, field } = ANALYSIS_SLOTS[slot];
  return { ...status, [section]: { ...status[section], [field]: entry } };
}

/** The two sections of status with these slots emptied, so that their runs are run afresh. */
export const withoutEntries = ({ canary, blueGreen }: RolloutStatus, slots: readonly Slot[]): RolloutStatus =>
  slots.reduce<RolloutStatus>((status, slot) => withEntry(status, slot, undefined), { canary, blueGreen });
