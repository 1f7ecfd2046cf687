import type { ExperimentStatus } from '../../../api/schema/experiment.js';
import { UNPROVEN_TEXTS } from '../../../api/stored-texts.js';
import { isCompleted } from '../../analysis/phase.js';
import { trafficGap } from '../world/traffic.js';
import type { RunStatus, TemplateStatus, World } from '../world/world.js';

type Phase = Pick<ExperimentStatus, 'phase' | 'message'>;

/** Worst first. */
const FAILURES = ['Failed', 'Error', 'Inconclusive'];

const worstOf = (parts: readonly Phase[]): Phase | undefined =>
  FAILURES.flatMap(failure => parts.filter(({ phase }) => phase === failure))[0];

/** The first line that fits decides. */
export function phaseOf(w: World, templates: readonly TemplateStatus[], runs: readonly RunStatus[]): Phase {
  if (w.finished) return { phase: w.status.phase, message: w.status.message };
  // Everything starts as Pending, so that the events tell the whole story.
  if (!w.status.phase) return { phase: 'Pending', message: w.problem };

  const failure =
    worstOf(templates.map(({ status, message }) => ({ phase: status, message }))) ?? worstOf(runs);
  if (failure) return { phase: failure.phase, message: failure.message };
  if (w.spec.terminate) return { phase: 'Successful', message: UNPROVEN_TEXTS.experimentTerminated };
  if (w.problem) return { phase: w.status.phase, message: w.problem };

  const required = runs.filter(({ name }) =>
    w.analyses.some(({ spec }) => spec.name === name && spec.requiredForCompletion),
  );
  const isDone =
    required.length > 0
      ? required.every(({ phase }) => isCompleted(phase))
      : templates.every(({ status }) => isCompleted(status));
  if (isDone && runs.every(({ analysisRun }) => analysisRun))
    return {
      phase: 'Successful',
      message: required.length > 0 ? 'Required AnalysisRuns completed' : undefined,
    };

  const waiting = templates.find(({ status }) => status === 'Progressing');
  return waiting
    ? { phase: 'Pending', message: waiting.message }
    : { phase: 'Running', message: trafficGap(w) };
}
