import * as E from 'fp-ts/lib/Either.js';
import { hooksIn, withholdingHook, type HookEntry } from '../../../api/hooks.js';
import { Hpas } from '../../../api/kinds/hpa.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Revision } from '../../../api/kinds/revision.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import type { Service } from '../../../api/kinds/service.js';
import { namesStatefulSet } from '../../../api/kinds/stateful-set.js';
import { podTemplateOf, replacesDeployment, standingDrain } from '../../../api/kinds/workload.js';
import { DESIRED_REPLICAS } from '../../../api/names.js';
import { describeProblem, type Problem } from '../../../api/problem.js';
import { CONTROLLER_REVISIONS, REPLICA_SETS } from '../../../api/resources.js';
import { isSettled } from '../../../api/rollout-facts.js';
import { readSettings, type RolloutSettings } from '../../../api/rollout-settings.js';
import { imagesOf } from '../../../api/schema/pod.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import type { RolloutSpec } from '../../../api/schema/rollout.js';
import { readStored, type Stored } from '../../../api/stored-texts.js';
import { analysisProblems } from './analyses.js';
import { blindSpotOf, holdsUpdate } from './blind-spots.js';
import { channelsOf, earlierRouting, routingProblems, type Channel } from './channels.js';
import { configProblems } from './config.js';
import { groupProblems } from './group.js';
import { holdsOn, type Hold } from './holds.js';
import { hookProblems } from './hooks.js';
import type { Observed } from './observe.js';
import { labelsForRollback } from './pod-roles.js';
import { recount, withoutSpare } from './pods.js';
import {
  droppedRouting,
  objectionTo,
  refusedTemplateProblems,
  replicaSetTarget,
  serviceProblems,
} from './problems.js';
import { runsIn, type Run } from './runs.js';
import { statefulTemplate, validateForStatefulSet } from './stateful-spec.js';
import { statefulOf, type Stateful } from './stateful.js';
import {
  budgetOf,
  ONE_AT_A_TIME,
  stepsChanged,
  strategyInForce,
  type Budget,
  type Strategy,
} from './strategy.js';
import { findReplicaSet, resolveTemplate, type Template } from './template.js';
import { validateSpec } from './validate.js';
import { withVerification } from './verification.js';

/**
 * - `new`: there is no stable revision yet.
 * - `updating`: the current revision is on its way to becoming stable.
 * - `aborted`: it was, until an abort.
 * - `settled`: the current revision is the stable one.
 */
export type Stage = 'new' | 'updating' | 'aborted' | 'settled';

/** What the rules read: the observed objects, and the facts that follow from them. */
export interface World<R extends Revision = Revision> {
  readonly observed: Observed;
  readonly now: number;
  readonly rollout: Rollout;
  readonly spec: RolloutSpec;
  /** As stored. Pods and traffic follow it, never a decision that is still to be written. */
  readonly status: RolloutStatus;
  readonly stored: Stored;
  /** The ledger, as stored. */
  readonly hooks: readonly HookEntry[];
  readonly settings: RolloutSettings;
  readonly strategy: Strategy;
  readonly stage: Stage;
  /** The Rollout's size: `spec.replicas`, corrected where it is missing or undercuts an HPA. */
  readonly replicas: number;
  readonly budget: Budget;
  /** Any of these makes the Rollout `InvalidSpec`. */
  readonly problems: readonly Problem[];
  /** Why a kind that the update needs cannot be watched. That stops as much as a problem does, but blames nobody. */
  readonly blindSpot?: string;
  /** There is neither a problem nor a blind spot. */
  readonly isValid: boolean;
  /** Every problem concerns an object that the spec names, so that object's arrival or edit may end it. */
  readonly awaitsOtherObjects: boolean;
  /** Why the API server will not create the template's ReplicaSet. It is one of the problems too. */
  readonly refusedTemplate?: string;
  /** Undefined if it is invalid. */
  readonly template?: Template;

  /**
   * Every revision, oldest first. One takes three roles in turn:
   *
   *   the spec is edited ─▶ desired ─ the update starts ─▶ current ─ it is promoted ─▶ stable
   */
  readonly revisions: readonly R[];
  /** The same, where ReplicaSets stand for them. Otherwise there are none. */
  readonly replicaSets: readonly ReplicaSet[];
  /** The StatefulSet that runs the pods, if one does. */
  readonly stateful?: Stateful;
  /** Runs the spec's template. */
  readonly desired?: R;
  /** Named by `status.currentPodHash`: mid-update, the canary or the preview. */
  readonly current?: R;
  /** Named by `status.stableRS`: what an abort goes back to. If that is deleted, an earlier one that still has pods. */
  readonly stable?: R;
  /** Where a revision only serves in place of a deleted stable one: the world of the update itself. */
  readonly update?: World<R>;
  /** Those that are none of the three. */
  readonly old: readonly R[];
  readonly channels: readonly Channel[];
  readonly runs: readonly Run[];

  /** The spec has a template, steps or a strategy that status has not taken up yet. */
  readonly specChanged: boolean;
  /** The spec is valid and taken up, so what it no longer names is really unwanted, and may be released or pruned. */
  readonly isSpecInForce: boolean;
  readonly holds: readonly Hold[];
  /** The update may not move forward: it has a hold, or its spec has changed. */
  readonly held: boolean;
}

export type ReplicaSetWorld = World<ReplicaSet>;
export type StatefulWorld = World & { readonly stateful: Stateful };

export const hasReplicaSets = (w: World): w is ReplicaSetWorld => w.stateful === undefined;
export const isStateful = (w: World): w is StatefulWorld => w.stateful !== undefined;

/** The kind of object that stands for its revisions. */
export const revisionKind = (w: World): string => (w.stateful ? CONTROLLER_REVISIONS : REPLICA_SETS).kind;

export function worldOf(observed: Observed, rollout: Rollout, now: number): World {
  const { spec, status = {} } = rollout;
  const replicaSets = observed.replicaSets
    .filter(
      ({ metadata }) => metadata.controller?.uid === rollout.metadata.uid && !metadata.deletionTimestamp,
    )
    .map(set => withoutSpare(recount(observed.memory, set, now)))
    .sort((a, b) => a.firstRevision - b.firstRevision || a.hash.localeCompare(b.hash));
  const stateful = replicaSets.length === 0 ? statefulOf(observed, now) : undefined;
  const revisions: readonly Revision[] = stateful?.revisions ?? replicaSets;
  const current = revisions.find(set => set.hash === status.currentPodHash);
  const stable = revisions.find(set => set.hash === status.stableRS) ?? substitute(status, replicaSets);

  const resolved =
    namesStatefulSet(spec) && observed.workload
      ? statefulTemplate(observed, stateful)
      : resolveTemplate(rollout, observed);
  const template = E.isRight(resolved) ? resolved.right : undefined;
  const desired =
    template && (stateful ? stateful.latest : findReplicaSet(rollout, observed, template, replicaSets));
  const refusedTemplate =
    template && !desired ? objectionTo(observed, replicaSetTarget(rollout, template.hash)) : undefined;

  const asked = strategyInForce(spec, status);
  const askedChannels = asked.kind === 'canary' ? channelsOf(rollout, asked, observed) : [];
  const { settings, problems: ofSettings } = readSettings(rollout.metadata.annotations, observed.defaults);
  const ofTemplate = E.isLeft(resolved) ? resolved.left : [];
  const pods = podTemplateOf(spec, observed.workload);
  const withOthers = [
    ...serviceProblems(rollout, observed, template, labelsForRollback(spec, desired, stable)),
    ...analysisProblems(rollout, observed),
    ...groupProblems(rollout, observed),
    ...configProblems(rollout, observed, pods),
    ...(template ? hookProblems(rollout, observed.templates, imagesOf(template.pods)) : []),
    ...(observed.routeExcess ? [observed.routeExcess] : routingProblems(askedChannels)),
  ];
  const ofUpdate = [...droppedRouting(rollout), ...refusedTemplateProblems(rollout, refusedTemplate)];
  const blindSpot = observed.blindSpots?.find(holdsUpdate)?.cause;
  const problems = rollout.unreadableSpec
    ? [{ field: 'spec', message: describeProblem(rollout.unreadableSpec) }]
    : [
        ...validateSpec(spec),
        ...ofSettings,
        ...(namesStatefulSet(spec) ? validateForStatefulSet(rollout) : []),
        ...(blindSpot ? [] : [...ofTemplate, ...withOthers]),
        ...ofUpdate,
      ];
  const mendable = new Set(spec.workloadRef ? [...withOthers, ...ofTemplate] : withOthers);

  const replicas = stateful?.set.replicas ?? wantedReplicas(rollout, observed, replicaSets);
  const specChanged = !desired || desired !== current || stepsChanged(spec, status);
  const isValid = problems.length === 0 && !blindSpot;
  const earlier = !isValid && asked.kind === 'canary' ? earlierRouting(observed) : undefined;
  const { strategy, channels } = earlier ?? { strategy: asked, channels: askedChannels };
  const hooks = hooksIn(status);
  const stage = stageOf(status, hooks);
  const facts = {
    observed,
    now,
    rollout,
    spec,
    status,
    stored: readStored(status),
    hooks,
    settings,
    strategy,
    stage,
    replicas,
    budget: stateful ? ONE_AT_A_TIME : budgetOf(strategy, replicas),
    problems,
    blindSpot,
    isValid,
    awaitsOtherObjects: problems.length > 0 && problems.every(problem => mendable.has(problem)),
    refusedTemplate,
    template,
    revisions,
    replicaSets,
    stateful,
    desired,
    current,
    stable,
    old: revisions.filter(set => set !== current && set !== stable && (set !== desired || !isValid)),
    channels: settings.verifyTargetGroups
      ? withVerification(channels, { stage, replicas, current, replicaSets })
      : channels,
    runs: runsIn(observed, settings.onError).filter(
      ({ metadata }) => metadata.controller?.uid === rollout.metadata.uid,
    ),
    specChanged,
    isSpecInForce: isValid && !specChanged,
  };
  const holds = holdsOn(facts);
  return Object.assign(facts, { holds, held: specChanged || holds.length > 0 });
}

function stageOf(status: RolloutStatus, hooks: readonly HookEntry[]): Stage {
  // Only a hook gives a first deploy a time in which it can be aborted.
  if (!status.stableRS)
    return status.abort && (status.abortedAt ?? withholdingHook(hooks, status)) ? 'aborted' : 'new';
  if (isSettled(status)) return 'settled';
  return status.abort ? 'aborted' : 'updating';
}

/** In place of a deleted stable ReplicaSet: the oldest that has pods, so that a new revision is still a canary. */
function substitute(status: RolloutStatus, replicaSets: readonly ReplicaSet[]) {
  const oldest = status.stableRS && !isSettled(status) ? replicaSets.find(set => set.size > 0) : undefined;
  return oldest?.hash === status.currentPodHash ? undefined : oldest;
}

function wantedReplicas({ spec }: Rollout, observed: Observed, replicaSets: readonly ReplicaSet[]): number {
  const { hpa } = observed;
  const sizes = replicaSets.filter(set => set.size > 0).sort((a, b) => b.revision - a.revision);
  const presentSize = sizes[0] && (sizedFor(sizes[0]) ?? sizes[0].size);
  if (spec.replicas === undefined && replacesDeployment(spec))
    return Math.max(hpa?.minReplicas ?? 1, sizeToTakeOver(observed, presentSize));
  if (spec.replicas === undefined)
    return mayHaveHpa(observed) ? Math.max(presentSize ?? 0, hpa?.minReplicas ?? 1) : 1;
  if (spec.replicas < 0) return presentSize ?? 0;
  // A GitOps sync that resets the field must not undercut the HPA. Zero turns an HPA off, so it stands.
  return hpa && spec.replicas > 0 ? Math.max(spec.replicas, hpa.minReplicas) : spec.replicas;
}

/** Our own drain does not count: once that has begun, the size is the one that the Rollout has, or the one on record. */
function sizeToTakeOver({ workload, workloadHpa }: Observed, presentSize?: number): number {
  const drain = workload && standingDrain(workload);
  if (drain) return presentSize ?? drain.from;
  // A Deployment that has only just been made has yet to be lifted to its HPA's minimum.
  const size = workload?.replicas ? Math.max(workload.replicas, workloadHpa?.minReplicas ?? 0) : 0;
  return Math.max(presentSize ?? 0, size);
}

export const mayHaveHpa = (observed: Observed): boolean =>
  Boolean(observed.hpa ?? blindSpotOf(observed, Hpas));

/** The Rollout's size when this ReplicaSet was last sized. */
export function sizedFor({ metadata }: Revision): number | undefined {
  const replicas = Number.parseInt(metadata.annotations[DESIRED_REPLICAS] ?? '');
  return replicas >= 0 ? replicas : undefined;
}

/** Its size, in step with any scaling of the Rollout since it was last sized. */
export const scaledSize = (w: World, set: Revision, replicas = w.replicas): number =>
  Math.ceil((set.size * replicas) / Math.max(1, sizedFor(set) ?? replicas));

/** No command gives such a revision a pod. */
export const isWithheld = ({ hooks, status }: World): boolean => withholdingHook(hooks, status) !== undefined;

export const serviceNamed = ({ observed }: World, name: string | undefined): Service | undefined =>
  observed.services.find(
    ({ metadata, managedBy = observed.key.name }) =>
      metadata.name === name && managedBy === observed.key.name,
  );

export const total = (sets: readonly Revision[], count: 'size' | 'pods' | 'ready' | 'available'): number =>
  sets.reduce((sum, set) => sum + set[count], 0);

/** An adopted ReplicaSet with the hash of one that we already have. Selectors cannot tell them apart, and one is enough. */
export const isDuplicate = (w: World, set: Revision): boolean =>
  w.revisions.find(({ hash }) => hash === set.hash) !== set;
