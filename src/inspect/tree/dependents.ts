import * as E from 'fp-ts/lib/Either.js';
import { AnalysisRuns, type AnalysisRun } from '../../api/kinds/analysis.js';
import { Experiments, type Experiment } from '../../api/kinds/experiment.js';
import { ReplicaSets, type ReplicaSet } from '../../api/kinds/replica-set.js';
import type { RevisionRecord } from '../../api/kinds/revision.js';
import { ControllerRevisions } from '../../api/kinds/stateful-set.js';
import { POD_HASH_LABEL, STATEFUL_POD_LABEL } from '../../api/names.js';
import type { KubeObject, Resource } from '../../api/object.js';
import type { Problem } from '../../api/problem.js';
import { ANALYSIS_RUNS, CONTROLLER_REVISIONS, EXPERIMENTS, PODS, REPLICA_SETS } from '../../api/resources.js';
import { decodePodSummary, type PodSummary } from './pods.js';

/** A namespace's objects that may descend from a Rollout or an Experiment. */
export interface Dependents {
  readonly replicaSets: readonly ReplicaSet[];
  readonly controllerRevisions: readonly RevisionRecord[];
  readonly pods: readonly PodSummary[];
  readonly experiments: readonly Experiment[];
  readonly runs: readonly AnalysisRun[];
}

export const dependentLists = (isStateful: boolean): { resource: Resource; labelSelector?: string }[] => [
  isStateful ? { resource: CONTROLLER_REVISIONS } : { resource: REPLICA_SETS, labelSelector: POD_HASH_LABEL },
  { resource: PODS, labelSelector: isStateful ? STATEFUL_POD_LABEL : POD_HASH_LABEL },
  { resource: EXPERIMENTS },
  { resource: ANALYSIS_RUNS },
];

/** Takes the answers to `dependentLists`, in its order. Someone else's unreadable object does not spoil the view. */
export function dependentsOf(
  [sets = [], pods = [], experiments = [], runs = []]: readonly unknown[][],
  isStateful = false,
): Dependents {
  const readable = <T>(results: E.Either<Problem, T>[]) =>
    results.filter(E.isRight).map(({ right }) => right);
  return {
    replicaSets: isStateful ? [] : readable(sets.map(raw => ReplicaSets.decode(raw))),
    controllerRevisions: isStateful ? readable(sets.map(raw => ControllerRevisions.decode(raw))) : [],
    pods: readable(pods.map(raw => decodePodSummary(raw))),
    experiments: readable(experiments.map(raw => Experiments.decode(raw))),
    runs: readable(runs.map(raw => AnalysisRuns.decode(raw))),
  };
}

/** Oldest first. */
export const ownedBy = <T extends KubeObject>(owner: KubeObject, objects: readonly T[]): T[] =>
  objects
    .filter(({ metadata }) => metadata.controller?.uid === owner.metadata.uid)
    .sort(
      ({ metadata: a }, { metadata: b }) =>
        a.creationTimestamp.localeCompare(b.creationTimestamp) || a.name.localeCompare(b.name),
    );
