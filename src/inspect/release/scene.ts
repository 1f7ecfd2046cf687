/** A Rollout and all of its own that the viewer may read. */
import * as E from 'fp-ts/lib/Either.js';
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import type { Experiment } from '../../api/kinds/experiment.js';
import { recordsIn } from '../../api/kinds/release-record.js';
import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { revisionOf } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet, sizeOf, StatefulSets } from '../../api/kinds/stateful-set.js';
import { POD_HASH_LABEL, STATEFUL_POD_LABEL } from '../../api/names.js';
import type { KubeObject, Resource } from '../../api/object.js';
import {
  ANALYSIS_RUNS,
  CONTROLLER_REVISIONS,
  EXPERIMENTS,
  PODS,
  RELEASE_RECORDS,
  REPLICA_SETS,
  STATEFUL_SETS,
} from '../../api/resources.js';
import { hasBeenHealthy } from '../../api/rollout-facts.js';
import { wasStable } from '../../reconcile/analysis/evidence.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { revisionList, revisionsOf, type Revision } from '../commands/revisions.js';
import { examine } from '../explain/examine.js';
import { queryId, Replay, type Answer, type Answers, type Query } from '../explain/replay.js';
import { runNamesOf } from '../gates.js';
import { historyOf, type PastAttempt } from '../history/attempts.js';
import type { Part } from '../screens/release.js';
import { dependentsOf, ownedBy } from '../tree/dependents.js';
import { newestFirst, SHOWN, valueOr } from './parts.js';
import {
  currentRunsQuery,
  experimentSetsQueries,
  joined,
  named,
  partOf,
  recordsQuery,
  replicaSetsQuery,
  statefulQueries,
  whyRefused,
  withHashes,
} from './queries.js';

export interface Scene {
  /** What may not be read looks absent in here, so ask the parts below before saying that there is none. */
  readonly w: World;
  /** The number of the current revision. */
  readonly revision?: number;
  /** ReplicaSets or ControllerRevisions, as the API server lists them. Undefined if it refuses to. */
  readonly rawRevisions?: readonly unknown[];
  /** Newest first, as are the next two. */
  readonly revisions: Part<readonly Revision[]>;
  /** Of the current revision. */
  readonly experiments: Part<readonly Experiment[]>;
  /** Of the current revision and its experiments. */
  readonly runs: Part<readonly AnalysisRun[]>;
  /** Only if it names a StatefulSet: the pods that have its labels, and why its revisions' pods cannot be counted. */
  readonly stateful?: { readonly pods: Answer; readonly whyUncounted?: string };
  readonly experimentSets: readonly ReplicaSet[];
  /** Oldest first. Without records, they are what the revisions tell. */
  readonly attempts: readonly PastAttempt[];
  readonly whyNoRecords?: string;
}

function askOfStatefulSet(replay: Replay, rollout: Rollout) {
  const { namespace } = rollout.metadata;
  const queries = statefulQueries(
    rollout,
    replay.get(StatefulSets, namespace, rollout.spec.workloadRef?.name ?? ''),
  );
  const [revisions, pods] = [replay.ask(queries.revisions), replay.ask(queries.pods)];
  const whyUncounted = replay.denied.has(STATEFUL_SETS.plural)
    ? `You lack the right to get ${STATEFUL_SETS.plural} in namespace ${namespace}.`
    : pods.code
      ? whyRefused(pods, PODS, namespace)
      : undefined;
  return { revisions, pods, whyUncounted };
}

/** It answers the rules' lists of a namespace's ReplicaSets and runs from narrower ones, for `explain` too. */
export function sceneOf(answers: Answers, rollout: Rollout, now: number): E.Either<string, Scene> {
  const { metadata, status = {} } = rollout;
  const { namespace } = metadata;
  const replay = new Replay(answers, namespace);
  const ask = (queries: readonly Query[]) => joined(queries.map(query => replay.ask(query)));
  const standFor = (resource: Resource, answer: Answer, labelSelector?: string) => {
    const id = queryId({ verb: 'list', resource, namespace, labelSelector });
    if (!answers.has(id)) answers.set(id, answer);
    return answer;
  };

  const ofExperiments = standFor(EXPERIMENTS, ask(currentRunsQuery(EXPERIMENTS, rollout)));
  const allExperiments = dependentsOf([[], [], [...ofExperiments.objects]]).experiments;
  const experiments = newestFirst(ownedBy(rollout, allExperiments));
  const shown = experiments.slice(0, SHOWN.experiments);

  const theirRuns = shown.flatMap(runNamesOf).slice(0, SHOWN.analyses);
  const ownRuns = ask(currentRunsQuery(ANALYSIS_RUNS, rollout));
  const byName = ownRuns.code
    ? []
    : theirRuns.map(name => named({ resource: ANALYSIS_RUNS, namespace }, name));
  const ofRuns = standFor(ANALYSIS_RUNS, joined([ownRuns, ask(byName)]));

  // A Rollout may have moved to a workload with another selector, and an experiment may give its pods other labels.
  const selected = ask([replicaSetsQuery(rollout)]);
  const found = dependentsOf([[...selected.objects]]).replicaSets;
  const others = [status.stableRS, status.currentPodHash].filter(
    hash =>
      hash &&
      !namesStatefulSet(rollout.spec) &&
      !found.some(set => set.hash === hash) &&
      selected.code !== 403,
  );
  const elsewhere = shown
    .filter(
      experiment =>
        selected.code !== 403 && ownedBy(experiment, found).length < experiment.spec.templates.length,
    )
    .flatMap(experimentSetsQueries)
    .map(query => replay.ask(query))
    .filter(({ code }) => code !== 400);
  const rest = joined([ask(withHashes(REPLICA_SETS, namespace, others)), ...elsewhere]);
  // The server refuses the selector of a spec that is invalid.
  const ofSets = standFor(
    REPLICA_SETS,
    selected.code === 400 ? rest : joined([selected, rest]),
    POD_HASH_LABEL,
  );

  const stateful = namesStatefulSet(rollout.spec) ? askOfStatefulSet(replay, rollout) : undefined;
  if (stateful) {
    standFor(CONTROLLER_REVISIONS, stateful.revisions);
    standFor(PODS, stateful.pods, STATEFUL_POD_LABEL);
  }

  const examination = examine(new Replay(answers, namespace), metadata, now);
  if (E.isLeft(examination)) return examination;
  const { w } = examination.right;
  const revision = (w.current?.revision ?? revisionOf(metadata)) || undefined;
  // A revision that has come back has a new number, and its earlier runs keep the old one.
  const isCurrent = (run: KubeObject) => revisionOf(run.metadata) === revision;
  const current = experiments.filter(isCurrent);

  const { replicaSets, runs } = dependentsOf([[...ofSets.objects], [], [], [...ofRuns.objects]]);
  const listed = stateful?.revisions ?? ofSets;
  const revisions = partOf(listed, revisionList(rollout).resource, namespace, objects =>
    revisionsOf(rollout, objects),
  );
  const records = partOf(ask([recordsQuery(metadata)]), RELEASE_RECORDS, namespace, objects =>
    recordsIn(objects).map(({ record }) => record),
  );
  return E.right({
    w,
    revision,
    rawRevisions: listed.code ? undefined : listed.objects,
    stateful,
    revisions,
    experiments: partOf(ofExperiments, EXPERIMENTS, namespace, () => current),
    runs: partOf(ofRuns, ANALYSIS_RUNS, namespace, () =>
      newestFirst([
        ...ownedBy(rollout, runs).filter(isCurrent),
        ...current.flatMap(each => ownedBy(each, runs)),
      ]),
    ),
    experimentSets: shown.flatMap(experiment => ownedBy(experiment, replicaSets)),
    attempts: historyOf(valueOr(records, []), rollout, valueOr(revisions, [])),
    whyNoRecords: 'missing' in records ? records.missing : undefined,
  });
}

/** Its first revision has yet to be Healthy. */
export const isFirstDeploy = ({ w, revision = 1 }: Scene): boolean =>
  w.stage === 'new' ||
  (w.stage === 'settled' &&
    revision === 1 &&
    !hasBeenHealthy(w.status) &&
    !(w.current && wasStable(w.current)));

/** The latest run of the current revision through its steps. */
export const currentAttempt = ({ attempts, revision, w }: Scene): PastAttempt | undefined =>
  attempts.findLast(each => each.revision === revision && each.rolloutUID === w.rollout.metadata.uid);

/** The index of the step that a run was made for, which is in its name. */
export function stepIndexIn({ w }: Scene, runName: string): number | undefined {
  const [, index] =
    /^-[a-z\d]+-\d+-(\d+)([.-]\d+)?$/.exec(runName.slice(w.rollout.metadata.name.length)) ?? [];
  return index === undefined ? undefined : Number(index);
}

/** The pods that the Rollout is to have, even for a viewer who may not read its StatefulSet. */
export const sizeIn = ({ w, stateful }: Scene): number =>
  stateful && !w.stateful ? sizeOf(w.rollout) : w.replicas;
