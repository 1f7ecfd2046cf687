import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { AnalysisRuns, type AnalysisRun } from '../../api/kinds/analysis.js';
import { Experiments, type Experiment } from '../../api/kinds/experiment.js';
import { ReplicaSets, type ReplicaSet } from '../../api/kinds/replica-set.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import type { Problem } from '../../api/problem.js';
import { ANALYSIS_RUNS, EXPERIMENTS, PODS, REPLICA_SETS } from '../../api/resources.js';
import type { Selection } from '../../kube/watch.js';
import { decodePodRow, type PodRow } from './pod-row.js';

export type Revision = ReplicaSet & { readonly images: readonly string[] };

/** A namespace's objects that may descend from a Rollout or an Experiment. */
export interface Family {
  readonly replicaSets: readonly Revision[];
  readonly pods: readonly PodRow[];
  readonly experiments: readonly Experiment[];
  readonly runs: readonly AnalysisRun[];
}

export const FAMILY: readonly Selection[] = [
  { resource: REPLICA_SETS, labelSelector: POD_HASH_LABEL },
  { resource: PODS, labelSelector: POD_HASH_LABEL },
  { resource: EXPERIMENTS },
  { resource: ANALYSIS_RUNS },
];

const Images = t.type({
  spec: t.type({ template: t.type({ spec: t.type({ containers: t.array(t.type({ image: t.string })) }) }) }),
});

function decodeRevision(raw: unknown): E.Either<Problem, Revision> {
  const images = Images.is(raw) ? raw.spec.template.spec.containers.map(({ image }) => image) : [];
  return E.map((set: ReplicaSet) => ({ ...set, images }))(ReplicaSets.decode(raw));
}

/** Takes the lists of `FAMILY`, in its order. Someone else's unreadable object does not spoil the view. */
export function familyOf([sets = [], pods = [], experiments = [], runs = []]: readonly unknown[][]): Family {
  const readable = <T>(results: E.Either<Problem, T>[]) =>
    results.filter(E.isRight).map(({ right }) => right);
  return {
    replicaSets: readable(sets.map(decodeRevision)),
    pods: readable(pods.map(raw => decodePodRow(raw))),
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
