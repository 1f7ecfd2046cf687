import type { ExperimentStatus } from '../../../api/schema/experiment.js';
import { timestamp } from '../../../api/time.js';
import { isCompleted } from '../../analysis/phase.js';
import type { World } from '../world/world.js';

type Condition = NonNullable<ExperimentStatus['conditions']>[number];

export function conditionsOf(w: World, phase: string | undefined): Condition[] {
  const stored = (type: string) => w.status.conditions?.find(condition => condition.type === type);
  const condition = (type: string, status: string, reason: string, message: string): Condition => {
    const before = stored(type);
    if (before?.status === status && before.reason === reason && before.message === message) return before;
    const now = timestamp(w.now);
    const lastTransitionTime = before?.status === status ? before.lastTransitionTime : now;
    return { type, status, reason, message, lastUpdateTime: now, lastTransitionTime };
  };
  const progressing = (status: string, reason: string, text: string) =>
    condition('Progressing', status, reason, `Experiment "${w.experiment.metadata.name}" ${text}.`);

  const progress = () => {
    if (phase === 'Successful')
      return progressing('False', 'ExperimentCompleted', 'has successfully ran and completed');
    if (isCompleted(phase) || w.problem) return stored('Progressing');
    return phase === 'Running'
      ? progressing('True', 'NewReplicaSetAvailable', 'is running')
      : progressing('True', 'ReplicaSetUpdated', 'is progressing');
  };
  const invalid =
    w.problem === undefined || w.problem === w.blindSpot
      ? undefined
      : condition('InvalidSpec', 'True', 'InvalidSpec', w.problem);
  return w.finished
    ? [...(w.status.conditions ?? [])]
    : [progress(), invalid].filter(found => found !== undefined);
}
