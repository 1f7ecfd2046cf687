import * as E from 'fp-ts/lib/Either.js';
import { AnalysisRuns, type AnalysisRun } from '../../api/kinds/analysis.js';
import { Experiments, type Experiment } from '../../api/kinds/experiment.js';
import { ReplicaSets, type ReplicaSet } from '../../api/kinds/replica-set.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import type { KubeObject, Resource } from '../../api/object.js';
import type { Problem } from '../../api/problem.js';
import { ANALYSIS_RUNS, EXPERIMENTS, PODS, REPLICA_SETS } from '../../api/resources.js';
import { decodePodSummary, type PodSummary } from './pods.js';

/** A namespace's objects that may descend from a Rollout or an Experiment. */
export interface Dependents {
  readonly replicaSets: readonly ReplicaSet[];
  readonly pods: readonly PodSummary[];
  readonly experiments: readonly Experiment[];
  readonly runs: readonly AnalysisRun[];
}

export const DEPENDENTS: readonly { readonly resource: Resource; readonly labelSelector?: string }[] = [
  { resource: REPLICA_SETS, labelSelector: POD_HASH_LABEL },
  { resource: PODS, labelSelector: POD_HASH_LABEL },
  { resource: EXPERIMENTS },
  { resource: ANALYSIS_RUNS },
];

/** Takes the lists of `DEPENDENTS`, in its order. Someone else's unreadable object does not spoil the view. */
export function dependentsOf([
  sets = [],
  pods = [],
  experiments = [],
  runs = [],
]: readonly unknown[][]): Dependents {
  const readable = <T>(results: E.Either<Problem, T>[]) =>
    results.filter(E.isRight).map(({ right }) => right);
  return {
    replicaSets: readable(sets.map(raw => ReplicaSets.decode(raw))),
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
