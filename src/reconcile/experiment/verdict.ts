/** What a Rollout needs in order to read and to end its Experiment. */
import type { Experiment } from '../../api/kinds/experiment.js';
import { OUR_MANAGER } from '../../api/names.js';
import { EXPERIMENTS } from '../../api/resources.js';
import type { Write } from '../../dsl/action.js';
import { guardedPatch, set } from '../../dsl/writes.js';
import { RUN_TERMINATED } from '../analysis/phase.js';

/**
 * Whether it may open a gate. `Successful` alone does not say so: an Experiment that is terminated, or whose
 * required analysis is, takes that phase too.
 */
export function hasPassed({ spec, status }: Experiment): boolean {
  if (status?.phase !== 'Successful' || spec.terminate) return false;
  return (spec.analyses ?? []).every(({ name, requiredForCompletion }) => {
    const run = status.analysisRuns?.find(entry => entry.name === name);
    return !requiredForCompletion || (run?.phase === 'Successful' && run.message !== RUN_TERMINATED);
  });
}

export const terminateExperiment = (experiment: Experiment): Write =>
  guardedPatch(EXPERIMENTS, experiment, OUR_MANAGER, [set('/spec/terminate', true)]);
