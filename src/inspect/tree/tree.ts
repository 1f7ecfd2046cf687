/** A Rollout or an Experiment, and all below it, as data. */
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import type { Experiment } from '../../api/kinds/experiment.js';
import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { revisionOf, type Revision, type RevisionRecord } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { EXPERIMENT_TEMPLATE, HOOK_LABEL, SCALE_DOWN_DEADLINE } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { parseTime } from '../../api/time.js';
import { experimentHealthOf, healthOf } from '../health.js';
import { isOfStatefulSet, runsRevision } from '../stateful.js';
import { ownedBy, type Dependents } from './dependents.js';
import type { PodSummary } from './pods.js';
import { evidenceIn, rateText } from '../comparison.js';

const ROLES = ['stable', 'canary', 'active', 'preview', 'ping', 'pong'] as const;
export type Role = (typeof ROLES)[number];

export type TreeNode = {
  readonly name: string;
  readonly status?: string;
  readonly createdAt?: string | null;
  readonly children?: readonly TreeNode[];
} &
  /** A revision is no object: it groups those that share its number. */
  (
    | { readonly kind: 'Rollout' | 'Revision' | 'Experiment' | 'Job' }
    | { readonly kind: 'ReplicaSet'; readonly roles: readonly Role[]; readonly scaleDownAt?: number }
    | { readonly kind: 'ControllerRevision'; readonly roles: readonly Role[] }
    | ({ readonly kind: 'Pod' } & Pick<PodSummary, 'ready' | 'containers' | 'restarts'>)
    /** How many of its measurements ended in each phase. */
    | {
        readonly kind: 'AnalysisRun';
        readonly hook?: string;
        /** Such as `canary 0.5%, baseline 0.4%`, for each comparison that has counted requests. */
        readonly comparisons?: readonly string[];
        readonly measurements: Readonly<Record<string, number>>;
      }
  );

export function rolesOf({ spec, status = {} }: Rollout, { hash }: RevisionRecord): Role[] {
  const { canary, blueGreen } = spec.strategy ?? {};
  const stable = hash === status.stableRS;
  const isCanary = Boolean(canary) && !stable && hash === status.currentPodHash;
  const active = Boolean(blueGreen) && hash === status.blueGreen?.activeSelector;
  const preview = Boolean(blueGreen) && !active && hash === status.blueGreen?.previewSelector;
  const hasSide = Boolean(canary?.pingPong) && (stable || isCanary);
  const ping = hasSide && stable === (status.canary?.stablePingPong === 'ping');
  const roles = { stable, canary: isCanary, active, preview, ping, pong: hasSide && !ping };
  return ROLES.filter(role => roles[role]);
}

const about = ({ metadata }: KubeObject) => ({ name: metadata.name, createdAt: metadata.creationTimestamp });

const podNode = ({ metadata, ...summary }: PodSummary): TreeNode => ({
  kind: 'Pod',
  ...about({ metadata }),
  ...summary,
});

function replicaSetStatus({ caughtUp, failure, available, size }: ReplicaSet): string {
  if (caughtUp && failure) return 'ReplicaFailure';
  if (!caughtUp || available < size) return 'Progressing';
  return size === 0 ? 'ScaledDown' : 'Healthy';
}

const replicaSetNode = (set: ReplicaSet, roles: readonly Role[], { pods }: Dependents): TreeNode => ({
  kind: 'ReplicaSet',
  ...about(set),
  status: replicaSetStatus(set),
  roles,
  scaleDownAt: parseTime(set.metadata.annotations[SCALE_DOWN_DEADLINE]),
  children: ownedBy(set, pods).map(podNode),
});

const isUp = ({ status, ready, containers }: PodSummary): boolean =>
  status === 'Running' && ready === containers;

/** The revisions of a Rollout's StatefulSet, each with its pods, lowest first. */
function statefulRevisions(rollout: Rollout, { controllerRevisions, pods }: Dependents) {
  const own = pods
    .filter(pod => isOfStatefulSet(rollout, pod))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }));
  return controllerRevisions
    .filter(revision => isOfStatefulSet(rollout, revision))
    .map(revision => {
      const members = own.filter(pod => runsRevision(pod, revision));
      return { ...revision, members, pods: members.length, available: members.filter(isUp).length };
    });
}
type StatefulRevision = ReturnType<typeof statefulRevisions>[number];

/** Whichever kind of object stands for them. */
export const revisionsBelow = (rollout: Rollout, dependents: Dependents) => [
  ...ownedBy(rollout, dependents.replicaSets),
  ...statefulRevisions(rollout, dependents),
];

const controllerRevisionNode = (revision: StatefulRevision, roles: readonly Role[]): TreeNode => ({
  kind: 'ControllerRevision',
  ...about(revision),
  status: revision.pods === 0 ? 'NoPods' : revision.available < revision.pods ? 'Progressing' : 'Healthy',
  roles,
  children: revision.members.map(podNode),
});

function runNode(run: AnalysisRun): TreeNode {
  const results = run.status?.metricResults ?? [];
  const count = (field: 'successful' | 'failed' | 'inconclusive' | 'error') =>
    results.reduce((sum, result) => sum + (result[field] ?? 0), 0);
  const comparisons = results
    .flatMap(result => evidenceIn(result) ?? [])
    .map(({ canary, baseline }) => `canary ${rateText(canary)}, baseline ${rateText(baseline)}`);
  return {
    kind: 'AnalysisRun',
    ...about(run),
    status: run.status?.phase || 'Pending',
    hook: run.metadata.labels[HOOK_LABEL],
    comparisons: comparisons.length > 0 ? comparisons : undefined,
    measurements: {
      Successful: count('successful'),
      Failed: count('failed'),
      Inconclusive: count('inconclusive'),
      Error: count('error'),
    },
    children: results
      .flatMap(result => result.measurements ?? [])
      .flatMap(({ metadata, phase, startedAt }): TreeNode[] => {
        const name = metadata?.['job-name'];
        return name ? [{ kind: 'Job', name, status: phase, createdAt: startedAt }] : [];
      }),
  };
}

export const experimentTree = (experiment: Experiment, dependents: Dependents): TreeNode => ({
  kind: 'Experiment',
  ...about(experiment),
  status: experimentHealthOf(experiment).phase,
  children: [
    ...ownedBy(experiment, dependents.replicaSets).map(set => replicaSetNode(set, [], dependents)),
    ...ownedBy(experiment, dependents.runs).map(runNode),
  ],
});

export function rolloutTree(rollout: Rollout, dependents: Dependents): TreeNode {
  const children = <T extends KubeObject>(objects: readonly T[], nodeOf: (object: T) => TreeNode) =>
    ownedBy(rollout, objects).map(object => ({
      revision: revisionOf(object.metadata),
      node: nodeOf(object),
    }));
  const all = [
    ...children(dependents.replicaSets, set => replicaSetNode(set, rolesOf(rollout, set), dependents)),
    ...statefulRevisions(rollout, dependents).map(each => ({
      revision: each.revision,
      node: controllerRevisionNode(each, rolesOf(rollout, each)),
    })),
    ...children(dependents.experiments, experiment => experimentTree(experiment, dependents)),
    ...children(dependents.runs, runNode),
  ];
  const revisions = [...new Set(all.map(({ revision }) => revision))].sort((a, b) => b - a);
  return {
    kind: 'Rollout',
    ...about(rollout),
    status: healthOf(rollout).phase,
    children: revisions.map(number => ({
      kind: 'Revision',
      name: `revision:${number}`,
      children: all.filter(({ revision }) => revision === number).map(({ node }) => node),
    })),
  };
}

/** An image that has pods, with the roles and the experiment templates that run it. */
export interface ImageInUse {
  readonly image: string;
  readonly roles: readonly Role[];
  readonly templates: readonly string[];
}

function imagesIn(
  sets: readonly (Pick<Revision, 'pods' | 'images'> & { roles?: Role[]; template?: string })[],
): ImageInUse[] {
  const running = sets.filter(set => set.pods > 0);
  return [...new Set(running.flatMap(set => set.images))].sort().map(image => {
    const users = running.filter(set => set.images.includes(image));
    return {
      image,
      roles: [...new Set(users.flatMap(({ roles = [] }) => roles))],
      templates: [...new Set(users.flatMap(({ template }) => template ?? []))],
    };
  });
}

const experimentSets = (experiment: Experiment, { replicaSets }: Dependents) =>
  ownedBy(experiment, replicaSets).map(set => ({
    ...set,
    template: set.metadata.annotations[EXPERIMENT_TEMPLATE] ?? '',
  }));

export const experimentImages = (experiment: Experiment, dependents: Dependents): ImageInUse[] =>
  imagesIn(experimentSets(experiment, dependents));

export const rolloutImages = (rollout: Rollout, dependents: Dependents): ImageInUse[] =>
  imagesIn([
    ...revisionsBelow(rollout, dependents).map(set => ({ ...set, roles: rolesOf(rollout, set) })),
    ...ownedBy(rollout, dependents.experiments).flatMap(experiment => experimentSets(experiment, dependents)),
  ]);
