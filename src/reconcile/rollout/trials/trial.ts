import type { AnalysisRun } from '../../../api/kinds/analysis.js';
import type { Experiment } from '../../../api/kinds/experiment.js';
import { CANCELLED } from '../../../api/names.js';
import type { Metadata, Resource } from '../../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../../api/resources.js';
import { isCompleted } from '../../analysis/phase.js';
import { experimentHasPassed, runHasPassed } from '../../evidence.js';
import type { Observed } from '../observe.js';

export type Outcome = 'running' | 'passed' | 'failed' | 'inconclusive';

/** What a Rollout needs to know of an AnalysisRun or an Experiment. */
export interface Trial {
  readonly resource: Resource;
  readonly metadata: Metadata;
  readonly phase: string;
  readonly message?: string;
  readonly outcome: Outcome;
  readonly isEnding: boolean;
  /** An Experiment whose pods are up, and whose clock waits for their traffic. */
  readonly awaitsTraffic: boolean;
  /** We ended it early. Whatever phase it then took, it has decided nothing. */
  readonly isCancelled: boolean;
}

/** The trials of every Rollout that has had this name. */
export const trialsIn = ({ analysisRuns, experiments }: Observed): Trial[] => [
  ...analysisRuns.map(run => trialOf(ANALYSIS_RUNS, run, runHasPassed(run))),
  ...experiments.map(experiment => trialOf(EXPERIMENTS, experiment, experimentHasPassed(experiment))),
];

function trialOf(
  resource: Resource,
  { metadata, spec, status }: AnalysisRun | Experiment,
  isMeasured: boolean,
): Trial {
  // A terminate that is not ours is a person's command to take the phase as it is.
  const successCounts = isMeasured || spec.terminate === true;
  const phase = status?.phase?.length ? status.phase : 'Pending';
  const isFailed = phase === 'Failed' || phase === 'Error';
  const verdict = isFailed ? 'failed' : phase === 'Successful' && successCounts ? 'passed' : 'inconclusive';
  return {
    resource,
    metadata,
    phase,
    message: status?.message,
    outcome: isCompleted(phase) ? verdict : 'running',
    isEnding: spec.terminate === true,
    awaitsTraffic: resource === EXPERIMENTS && phase === 'Running' && !(status && 'availableAt' in status),
    isCancelled: CANCELLED in metadata.annotations,
  };
}
