import { ANALYSIS_RUNS } from '../../../api/resources.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { normal, warning, type KubeEvent } from '../../../dsl/action.js';
import { currentStep } from '../canary/goal.js';
import type { World } from '../world.js';
import { canaryServiceGap, canTellWhatIsDue, dueTrials } from './due.js';
import { overdueMeasurement } from './overdue.js';
import { ANALYSIS_SLOTS, entryOf, SLOTS, withEntry, type Slot } from './slots.js';

const runNamed = (w: World, name?: string) =>
  w.trials.find(trial => trial.resource === ANALYSIS_RUNS && trial.metadata.name === name);

/** Copies each run's phase into its slot, and empties the canary's slots once the update has left them behind. */
export function withTrials(w: World, decided: RolloutStatus): RolloutStatus {
  const due = dueTrials(w).map(({ slot }) => slot);
  const isLeftBehind = (slot: Slot) =>
    decided.currentStepHash !== undefined &&
    !decided.abort &&
    canTellWhatIsDue(w) &&
    (!due.includes(slot) ||
      decided.stableRS !== w.status.stableRS ||
      (slot !== 'background' && decided.currentStepIndex !== w.status.currentStepIndex));

  return SLOTS.reduce((status, slot) => {
    const entry = entryOf(status, slot);
    if (!entry) return status;
    if (isLeftBehind(slot)) return withEntry(status, slot, undefined);
    const run = slot === 'experiment' ? undefined : runNamed(w, entry.name);
    return run
      ? withEntry(status, slot, { name: entry.name, status: run.phase, message: run.message })
      : status;
  }, decided);
}

/** Why a trial is held up, for `status.message`. */
export function trialNote(w: World): string | undefined {
  const { trial } = dueTrials(w).find(({ trial }) => trial?.message && trial.outcome === 'running') ?? {};
  if (trial) return `${trial.resource.kind} ${trial.metadata.name}: ${trial.message ?? ''}`;
  return currentStep(w) ? canaryServiceGap(w) : overdueMeasurement(w);
}

/** A run's phase is told with the status write that records it or acts on it. */
export function trialEvents(w: World): KubeEvent[] {
  return SLOTS.flatMap(slot => {
    const before = entryOf(w.status, slot);
    const run = runNamed(w, before?.name);
    if (slot === 'experiment' || !before || !run || run.isCancelled || run.phase === before.status) return [];
    const message = `${ANALYSIS_SLOTS[slot].type} Analysis Run '${before.name}' Status New: '${run.phase}' Previous: '${before.status}'`;
    return [(run.outcome === 'failed' ? warning : normal)(`AnalysisRun${run.phase}`, message)];
  });
}
