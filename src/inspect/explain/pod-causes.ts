import * as t from 'io-ts';
import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import type { Resource } from '../../api/object.js';
import { EVENTS, PODS } from '../../api/resources.js';
import { LabelSelector } from '../../api/schema/pod.js';
import { selects } from '../../api/selector.js';
import {
  containerFault,
  containersOf,
  Event,
  hasBadImage,
  isCrashing,
  latest,
  livePods,
  schedulingFault,
  sentence,
  sidecarsIn,
  type Container,
  type Pod,
} from '../../reconcile/analysis/pod-faults.js';
import { listPods } from '../../reconcile/rollout/world/pods.js';
import type { Replay } from './replay.js';

/** Why pods are not available. */

export interface PodFault {
  readonly pod: string;
  readonly cause: string;
  /** It is more than a pod that is still starting. */
  readonly isLasting?: boolean;
}

const MAX_FAULTS = 3;

const holds = ({ status }: Pod, condition: string) =>
  status.conditions?.some(({ type, status }) => type === condition && status === 'True') ?? false;

interface Fault {
  readonly cause: string;
  /** The same for pods that have the same fault, if their causes may differ in details such as a restart count. */
  readonly group?: string;
  /** Only an event has the details, such as a probe's reply or a volume that is missing. */
  readonly mayHaveWarning?: true;
  readonly hasRestarted?: boolean;
}

function faultOf(pod: Pod): Fault {
  const unscheduled = schedulingFault(pod);
  if (unscheduled) return { cause: sentence(unscheduled.cause, unscheduled.detail), group: 'scheduling' };
  for (const container of containersOf(pod)) {
    const fault = containerFault(container);
    if (!fault) continue;
    const { name = '', image = '' } = container;
    const group = hasBadImage(container)
      ? `image/${image}`
      : `${isCrashing(container) ? 'crash' : 'start'}/${name}`;
    return { cause: sentence(fault.cause, fault.detail), group };
  }

  const { initContainerStatuses: inits = [], containerStatuses = [] } = pod.status;
  const sidecars = sidecarsIn(pod.spec?.initContainers);
  const isSidecar = ({ name = '' }: Container) => sidecars.includes(name);
  const running = [...inits, ...containerStatuses].filter(({ state, ready }) => state?.running && !ready);
  // A sidecar that has started holds up no init container after it.
  const init = running.find(each => inits.includes(each) && !isSidecar(each));
  if (init) return { cause: `init container ${init.name ?? ''} is still running`, mayHaveWarning: true };
  const [unready] = running;
  if (unready) {
    const { name = '', started, restartCount } = unready;
    const probe = started === false ? 'startup' : 'readiness';
    const group = `${isSidecar(unready) ? 'sidecar' : 'container'} ${name} runs, but has not passed its ${probe} probe`;
    const cause = restartCount ? `${group} (restarts: ${restartCount})` : group;
    return { cause, group, mayHaveWarning: true, hasRestarted: Boolean(restartCount) };
  }
  const gate = pod.spec?.readinessGates?.find(({ conditionType }) => !holds(pod, conditionType));
  return gate && holds(pod, 'ContainersReady')
    ? { cause: `the readiness gate ${gate.conditionType} is not open` }
    : { cause: 'not started yet', mayHaveWarning: true };
}

function latestWarning(replay: Replay, { metadata: { namespace, name } }: Pod): string | undefined {
  const fieldSelector = `involvedObject.kind=Pod,involvedObject.name=${name},type=Warning`;
  const { objects } = replay.ask({ verb: 'list', resource: EVENTS, namespace, fieldSelector });
  return latest(objects.filter(Event.is))?.message;
}

export const faultsOf = (replay: Replay, pods: readonly Pod[]): PodFault[] =>
  faultsAmong(pods, pod => latestWarning(replay, pod));

/** One line for each different fault, however many pods have it. */
export function faultsAmong(pods: readonly Pod[], warningOf?: (pod: Pod) => string | undefined): PodFault[] {
  const unready = pods.filter(pod => !holds(pod, 'Ready')).map(pod => ({ pod, ...faultOf(pod) }));
  const groupOf = ({ group, cause }: Fault) => group ?? cause;
  return unready
    .filter((fault, index) => unready.findIndex(other => groupOf(other) === groupOf(fault)) === index)
    .slice(0, MAX_FAULTS)
    .map(fault => {
      const { name } = fault.pod.metadata;
      const others = unready.filter(other => groupOf(other) === groupOf(fault)).length - 1;
      const subject = `pod ${name}${others > 0 ? ` and ${others} more` : ''}`;
      const warning = fault.mayHaveWarning && warningOf?.(fault.pod);
      const isLasting = fault.hasRestarted ?? fault.group !== undefined;
      return { pod: name, cause: sentence(subject, fault.cause, warning), isLasting };
    });
}

function podsIn(replay: Replay, set: ReplicaSet): Pod[] {
  const read = listPods(set);
  return livePods(read.verb === 'list' ? replay.ask(read).objects : []).filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === set.metadata.uid),
  );
}

/** Why ReplicaSets have fewer available pods than they should. `pod` is empty where no pod is to blame. */
export const shortfallCauses = (replay: Replay, sets: readonly ReplicaSet[]): PodFault[] =>
  sets
    .filter(set => set.available < set.size)
    .flatMap(set => {
      const { metadata, failure, ready, available, minReadySeconds } = set;
      const own = [
        failure && `ReplicaSet ${metadata.name} cannot create pods: ${failure.message}`,
        ready > available && `pods must stay ready for ${minReadySeconds}s (minReadySeconds)`,
      ];
      return [
        ...own.flatMap(cause => (cause ? [{ pod: '', cause }] : [])),
        ...faultsOf(replay, podsIn(replay, set)),
      ];
    });

export function jobCauses(replay: Replay, namespace: string, job: string): PodFault[] {
  const { objects } = replay.ask({
    verb: 'list',
    resource: PODS,
    namespace,
    labelSelector: `job-name=${job}`,
  });
  return faultsOf(replay, livePods(objects));
}

const BUDGETS: Resource = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
};
const Budget = t.type({
  metadata: t.type({ name: t.string }),
  spec: t.type({ selector: LabelSelector }),
  status: t.type({ disruptionsAllowed: t.number, currentHealthy: t.number, desiredHealthy: t.number }),
});

/** The PodDisruptionBudgets that let none of these revisions' pods go. */
export function budgetCauses(
  replay: Replay,
  namespace: string,
  sets: readonly Pick<ReplicaSet, 'size' | 'podLabels'>[],
): string[] {
  const budgets = replay.ask({ verb: 'list', resource: BUDGETS, namespace }).objects.filter(Budget.is);
  const covering = sets
    .filter(set => set.size > 0)
    .map(set => budgets.filter(({ spec }) => selects(spec.selector, set.podLabels)));
  const rivals = covering.find(({ length }) => length > 1)?.map(({ metadata }) => metadata.name);
  if (rivals)
    return [
      `PodDisruptionBudgets ${rivals.join(' and ')} select the same pods, and Kubernetes evicts no such pod`,
    ];
  return [...new Set(covering.flat())]
    .filter(({ status }) => status.disruptionsAllowed === 0)
    .map(
      ({ metadata, status }) =>
        `PodDisruptionBudget ${metadata.name} allows no eviction: it wants ${status.desiredHealthy} healthy pods and has ${status.currentHealthy}`,
    );
}
