import { parseTime, SECOND, timestamp } from '../../../api/time.js';
import { isCompleted } from '../../analysis/phase.js';
import { progressDeadlineSeconds } from '../world/validate.js';
import { endOf, isActive, type Group, type Child, type TemplateStatus, type World } from '../world/world.js';

type State = Pick<TemplateStatus, 'status' | 'message'>;

const titleOf = ({ target }: Child<unknown>) => `${target.resource.kind} '${target.name}'`;

export const childrenIn = ({ replicaSet, service }: Group): Child<unknown>[] =>
  service ? [replicaSet, service] : [replicaSet];

/** A pod that turns available is progress. One that comes or goes without ever serving is not. */
const hasProgressed = ({ stored, replicaSet }: Group): boolean =>
  (replicaSet.ours?.available ?? 0) > (stored?.availableReplicas ?? 0);

/** When a template that is waiting for pods runs out of time. */
export function progressDeadlineOf(w: World, group: Group): number | undefined {
  const since = parseTime(group.stored?.lastTransitionTime);
  if (group.stored?.status !== 'Progressing' || since === undefined || hasProgressed(group)) return undefined;
  // The stored time has lost its fraction of a second.
  return since + (progressDeadlineSeconds(w.spec) + 1) * SECOND;
}

function stateOf(w: World, group: Group): State {
  const { template, stored, replicas, replicaSet, service } = group;
  if (isCompleted(stored?.status) || !isActive(w))
    return { status: stored?.status, message: stored?.message };

  for (const child of childrenIn(group)) {
    const cause =
      child.takenBy === 'other' ? 'it already exists and is not part of this Experiment' : child.refusal;
    if (cause === undefined) continue;
    const verb = child.ours ? 'scale' : 'create';
    return {
      status: 'Error',
      message: `Failed to ${verb} ${titleOf(child)} for template '${template.name}': ${cause}`,
    };
  }

  const set = replicaSet.ours;
  if (set?.caughtUp && set.size === replicas && set.available === replicas && (!service || service.ours)) {
    const isOver = (endOf(w.spec, w.status.availableAt) ?? Infinity) <= w.now;
    const message =
      template.service && !service ? 'No Service was made, as no container declares a port' : undefined;
    return { status: isOver ? 'Successful' : 'Running', message };
  }

  const awaited = childrenIn(group).find(child => child.takenBy);
  const cause = awaited ? `${titleOf(awaited)} still belongs to another Experiment` : set?.failure?.message;
  if (w.now < (progressDeadlineOf(w, group) ?? Infinity)) return { status: 'Progressing', message: cause };
  const late = `Template '${template.name}' exceeded its progressDeadlineSeconds (${progressDeadlineSeconds(w.spec)})`;
  return { status: 'Failed', message: cause ? `${late}: ${cause}` : late };
}

export function templateStatusOf(w: World, group: Group): TemplateStatus {
  const { template, stored, replicaSet, service } = group;
  const { pods = 0, ready = 0, available = 0 } = replicaSet.ours ?? {};
  const state = stateOf(w, group);
  const hasMoved = state.status !== stored?.status || hasProgressed(group) || !stored?.lastTransitionTime;
  return {
    name: template.name,
    ...state,
    lastTransitionTime: hasMoved ? timestamp(w.now) : stored.lastTransitionTime,
    replicas: pods,
    updatedReplicas: pods,
    readyReplicas: ready,
    availableReplicas: available,
    collisionCount: stored?.collisionCount,
    serviceName: service?.ours?.metadata.name,
    podTemplateHash: service?.ours?.hash,
  };
}
