/** What a Rollout needs in order to read and to end its Experiment. */
import type { Experiment } from '../../api/kinds/experiment.js';
import { RUN_TERMINATED } from '../analysis/phase.js';

/** Messages that status keeps, and that later versions must go on reading. */
export const EXPERIMENT_TERMINATED = 'Experiment terminated';
export const NOT_MEASURED = 'The experiment ended before every metric had a successful measurement';

/**
 * Whether it may open a gate. `Successful` alone does not say so: an Experiment takes that phase too when it
 * or one of its analyses is terminated. An analysis that is not required watches for as long as the Experiment
 * lasts, so it need not have ended, but it must have measured.
 */
export function hasPassed({ spec, status, unreadableSpec }: Experiment): boolean {
  if (status?.phase !== 'Successful' || unreadableSpec) return false;
  if (spec.terminate || status.message === EXPERIMENT_TERMINATED) return false;
  return (spec.analyses ?? []).every(({ name, requiredForCompletion }) => {
    const run = status.analysisRuns?.find(entry => entry.name === name);
    if (run?.message === RUN_TERMINATED || run?.message === NOT_MEASURED) return false;
    return run?.phase === 'Successful' || (run?.phase === 'Running' && !requiredForCompletion);
  });
}
