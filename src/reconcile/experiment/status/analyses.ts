import * as E from 'fp-ts/lib/Either.js';
import { UNPROVEN_TEXTS, whyUnproven } from '../../../api/stored-texts.js';
import { hasEvidence } from '../../analysis/evidence.js';
import { isCompleted } from '../../analysis/phase.js';
import { runSpecOf } from '../children/analyses.js';
import { isActive, type Analysis, type RunStatus, type World } from '../world/world.js';

/** Each entry stays as it was when the Experiment ended, so a run that we stop afterwards never looks like a success. */
export function runStatusOf(w: World, analysis: Analysis): RunStatus {
  const {
    spec: { name },
    stored,
    run,
  } = analysis;
  const known = stored ?? { name, analysisRun: '', phase: '' };
  if (isCompleted(known.phase) || !isActive(w)) return known;

  if (run.ours) {
    const { phase = '', message } = run.ours.status ?? {};
    const isUnproven = phase === 'Successful' && !whyUnproven({ message }) && !hasEvidence(run.ours);
    return {
      name,
      analysisRun: run.target.name,
      phase: phase || 'Pending',
      message: isUnproven ? UNPROVEN_TEXTS.notMeasured : message,
    };
  }
  if (known.analysisRun)
    return { ...known, phase: 'Error', message: `AnalysisRun '${known.analysisRun}' not found` };
  const spec = runSpecOf(w, analysis);
  const cause = E.isLeft(spec) ? spec.left : run.refusal;
  if (cause === undefined) return known;
  return {
    ...known,
    phase: 'Error',
    message: `Failed to create AnalysisRun for analysis '${name}': ${cause}`,
  };
}

/** The entry of a run that the Experiment's end cuts short. It says so if the run has proved nothing yet. */
export function cutShort(w: World, entry: RunStatus): RunStatus {
  const run = w.analyses.find(({ spec }) => spec.name === entry.name)?.run.ours;
  if (!run || isCompleted(entry.phase)) return entry;
  if (run.spec.terminate) return { ...entry, message: UNPROVEN_TEXTS.runTerminated };
  return hasEvidence(run) ? entry : { ...entry, message: UNPROVEN_TEXTS.notMeasured };
}
