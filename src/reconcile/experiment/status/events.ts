import type { ExperimentStatus } from '../../../api/schema/experiment.js';
import { normal, warning, type KubeEvent } from '../../../dsl/action.js';
import { isCompleted } from '../../analysis/phase.js';

function transition(kind: string, name: string | undefined, from = '', to = '', cause?: string): KubeEvent[] {
  if (to === '' || to === from) return [];
  const record = isCompleted(to) && to !== 'Successful' ? warning : normal;
  const subject = name === undefined ? kind : `${kind} '${name}'`;
  return [record(kind + to, `${subject} transitioned from ${from} -> ${to}${cause ? `: ${cause}` : ''}`)];
}

export const eventsBetween = (before: ExperimentStatus, after: ExperimentStatus): KubeEvent[] => [
  ...(after.templateStatuses ?? []).flatMap(({ name, status, message }) =>
    transition(
      'Template',
      name,
      before.templateStatuses?.find(old => old.name === name)?.status,
      status,
      message,
    ),
  ),
  ...(after.analysisRuns ?? []).flatMap(({ name, phase, message }) =>
    transition(
      'AnalysisRun',
      name,
      before.analysisRuns?.find(old => old.name === name)?.phase,
      phase,
      message,
    ),
  ),
  ...transition('Experiment', undefined, before.phase, after.phase),
];
