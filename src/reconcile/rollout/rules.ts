import type { Cause } from '../../dsl/action.js';
import type { Plan } from '../../dsl/reconciler.js';
import { changesOf, type Trace, type Verdict } from '../../dsl/rule.js';
import { awaitAccess } from './blind.js';
import { course } from './course/course.js';
import { availability, awaitCounts, awaitSickStable, deadline } from './course/deadline.js';
import { gates } from './course/gates.js';
import { markRelease } from './course/group.js';
import { hooks } from './course/hooks.js';
import { markAborted, markStable, recordRevision } from './course/marks.js';
import { pluginCalls } from './course/plugins.js';
import { runCleanup } from './course/runs.js';
import { resumeRevision, startUpdate } from './course/start.js';
import { deletion } from './deletion.js';
import { argoCdForm } from './pods/argo-cd-form.js';
import { basicPodsAndTraffic } from './pods/basic.js';
import { blueGreenPodsAndTraffic } from './pods/blue-green.js';
import { configCopies, pruneCopies } from './pods/config-copies.js';
import { workload } from './pods/deployment.js';
import { allOf, andThen, firstOf, onlyIf, until } from './pods/language.js';
import { podMetadata } from './pods/metadata.js';
import { adoption } from './pods/recovery.js';
import { missingReplicas } from './pods/replicas.js';
import { countPodsForRestart, restart } from './pods/restart.js';
import { describeReplicaSet, provideReplicaSet, recordRouting, restoreReplicaSet } from './pods/revision.js';
import { routedPodsAndTraffic } from './pods/routed.js';
import {
  firstRevisionSize,
  history,
  sizeAnnotations,
  whileServing,
  zeroWithoutStable,
} from './pods/sizes.js';
import { isRouted } from './position/goal.js';
import { needsTemplateToServe } from './position/stable.js';
import { statefulRules } from './stateful-rules.js';
import { releaseStatefulSets } from './stateful/claim.js';
import { statefulPods } from './stateful/pods.js';
import { integerGeneration } from './status/standard.js';
import { callBackStrays, releaseRoutes } from './traffic/in-use.js';
import { releaseServices, shareSelectors } from './traffic/services.js';
import { verifying } from './traffic/verifying.js';
import type { Change } from './world/language.js';
import type { World } from './world/world.js';

const isCanary = (w: World) => w.strategy.kind === 'canary';

/** Brings pods and traffic to where the stored status says that the update is. */
const podsAndTraffic = allOf(
  firstOf(zeroWithoutStable, firstRevisionSize),
  callBackStrays,
  onlyIf(w => isCanary(w) && w.stable !== undefined && !isRouted(w), basicPodsAndTraffic),
  onlyIf(w => isCanary(w) && w.stable !== undefined && isRouted(w), routedPodsAndTraffic),
  onlyIf(w => !isCanary(w), blueGreenPodsAndTraffic),
);

const MOVING_RULES: readonly string[] = [
  ...gates.names,
  ...verifying.names,
  ...whileServing(podsAndTraffic).names,
];
const movesUpdate = ({ rule }: Cause): boolean => MOVING_RULES.includes(rule);

const resizesAny = (trace: Trace<Change>) =>
  changesOf(trace).some(change => change.kind === 'edit' && change.size !== undefined);

/** A restart takes its turn only when nothing is being resized, so the two never spend the same budget. */
const podsAndTrafficOrRestart = until(resizesAny, podsAndTraffic, restart);

/** What must be known before anything else can be planned. While one of these fires, status waits too. */
export const prerequisites = firstOf(adoption, countPodsForRestart);

/**
 * The rules of a Rollout. Of those listed here, one that waits holds back no other. Order still counts: requests go out in it, but
 * for what `urgency.ts` moves, and of several decisions only the first is stored.
 */
export const rules = allOf(
  // Take up the spec.
  missingReplicas,
  configCopies,
  firstOf(
    onlyIf(w => w.isValid || needsTemplateToServe(w), firstOf(provideReplicaSet, recordRevision)),
    onlyIf(w => w.isValid, startUpdate),
  ),
  onlyIf(w => w.isValid, allOf(describeReplicaSet, recordRouting)),
  restoreReplicaSet,
  resumeRevision,

  // Move the update on, bring the cluster to where it is, and keep its clocks.
  andThen(
    allOf(course, whileServing(allOf(podMetadata, podsAndTrafficOrRestart, sizeAnnotations)), verifying),
    changes => deadline(changes.filter(movesUpdate)),
  ),
  pluginCalls,
  hooks,
  awaitSickStable,
  availability,
  awaitCounts,
  markStable,
  markAborted,
  markRelease,

  // Keep to what other tools expect, and clear away what is no longer needed.
  argoCdForm,
  releaseServices,
  shareSelectors,
  integerGeneration,
  releaseRoutes,
  workload,
  releaseStatefulSets,
  history,
  pruneCopies,
  runCleanup,
);

export const ruleNames = [
  ...new Set([
    ...awaitAccess.names,
    ...prerequisites.names,
    ...rules.names,
    ...statefulRules.names,
    ...deletion.names,
  ]),
];
export type RuleName = (typeof ruleNames)[number];

/** The rules that carry out an abort: they move traffic, or the pods that take it. */
export const trafficRuleNames: readonly string[] = [
  ...whileServing(podsAndTraffic).names,
  ...releaseRoutes.names,
  ...statefulPods.names,
];

export const firedRule = ({ trace }: Plan, name: RuleName): Verdict<unknown>['fired'] =>
  trace.find(({ rule, fired }) => rule === name && fired)?.fired;
