import { hooksIn, openFirstDeployHook } from '../../../api/hooks.js';
import { omitEmpty } from '../../../api/json.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { namesStatefulSet } from '../../../api/kinds/stateful-set.js';
import { findCondition, hasTimedOut, isOfCanary, isSettled, showsAbort } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { SHORTFALL_TEXTS, unwatchedText } from '../../../api/stored-texts.js';
import { lostCopyNote } from '../pods/config-copies.js';
import { isRelabelling } from '../pods/metadata.js';
import { hasRestartedPods, restartNote } from '../pods/restart.js';
import { emptyBackend } from '../pods/selected.js';
import { closedGate } from '../position/gates.js';
import { isRouted } from '../position/goal.js';
import { awaitsAbortsUntil } from '../position/plugins.js';
import { isFromBeforeRestart, isRestartDue, isRestartPending } from '../position/restart.js';
import { hasLostStable } from '../position/stable.js';
import { statefulNotes } from '../stateful/pods.js';
import { awaitedTargets } from '../traffic/registration.js';
import { trafficNote } from '../traffic/shift.js';
import { verificationGap } from '../traffic/verifying.js';
import { bypassOf } from '../world/bypass.js';
import { takesUpSpec, type Decision } from '../world/language.js';
import { entriesIn, withEntries } from '../world/plugin-entries.js';
import { hasReplicaSets, isStateful, type World } from '../world/world.js';
import { conditionsOf } from './conditions.js';
import { durationOf } from './duration.js';
import { stillAwaited } from './group.js';
import { failureText, hookNotes, nextHooks } from './hooks.js';
import { albsOf } from './load-balancer.js';
import { pluginNote, withPluginSteps } from './plugins.js';
import { countsOf, errorNote, runNote, withRuns } from './report.js';
import { withStandardStatus } from './standard.js';

/** What this pass still has to do, and what it could not. */
export interface Outstanding {
  readonly delaysHealthy: boolean;
  /** A write that failed, in words. */
  readonly failure?: { readonly message: string; readonly isRoute: boolean };
}

/** The status that describes the world once a decision, if there is one, is stored. */
export function nextStatus(
  w: World,
  decision: Decision | undefined,
  outstanding: Outstanding,
): RolloutStatus {
  const decided = withPluginSteps(
    w,
    withRuns(w, decision ? { ...w.status, ...decision.status } : w.status),
    decision,
  );
  const status: RolloutStatus = {
    ...decided,
    ...countsOf(w, decided),
    ...albsOf(w, decided),
    ...(describesSpec(w, decision) && generationsOf(w)),
    restartedAt: isRestartDone(w) ? w.spec.restartAt : decided.restartedAt,
    promoteFull: decided.promoteFull && !isSettled(decided),
  };

  const current = w.revisions.find(set => set.hash === status.currentPodHash);
  const hooks = nextHooks(w, status, decision);
  const shortfall =
    shortfallOf(w, status, current) ??
    unfinishedWork(w, status, outstanding) ??
    (openFirstDeployHook(hooks) && 'waiting for the first-deploy hook');
  const draft = { status, decision, current, hooks, complete: shortfall === undefined };
  const conditions = conditionsOf(w, draft);
  const { phase, message } = phaseOf(w, { ...status, conditions }, shortfall);
  const failure = outstanding.failure?.message;
  // Clients read the beginning of a Degraded message, and an invalid spec already quotes the refusal.
  const causes = phase === 'Degraded' ? [message, w.isValid ? failure : undefined] : [failure ?? message];
  const isStillWaiting =
    decision && decision.move !== 'call-plugin'
      ? decision.move === 'time-out'
      : phase === 'Progressing' || (phase === 'Degraded' && w.isValid);
  const notes = [
    ...causes,
    isStillWaiting ? runNote(w) : undefined,
    stillAwaited(w, decision)?.note,
    errorNote(w, status),
    ...hookNotes(w, hooks),
    trafficNote(w, isStillWaiting),
    verificationGap(w)?.message,
    hasReplicaSets(w) && restartNote(w),
    ...(isStateful(w) && (!decision || decision.move === 'time-out') ? statefulNotes(w) : []),
    showsAbort({ conditions }) && bypassOf(w, status),
    missingStable(w, status),
    lostCopyNote(w),
    emptyBackend(w),
    pluginNote({ ...status, conditions }),
    blindNote(w),
  ]
    .filter(Boolean)
    .join('; ');
  const duration = durationOf(w, draft);
  return normalize(
    withStandardStatus(w, { ...status, conditions, duration, phase, message: notes || undefined }),
  );
}

function isRestartDone(w: World): boolean {
  if (!isRestartDue(w)) return false;
  // A StatefulSet's pods can outlive it, so to see none of them proves nothing while it is missing or new.
  if (hasReplicaSets(w))
    return (w.replicaSets.length > 0 || !namesStatefulSet(w.spec)) && hasRestartedPods(w);
  const { set, pods = [] } = w.stateful ?? {};
  return w.isValid && set?.caughtUp === true && !pods.some(pod => isFromBeforeRestart(w, pod));
}

export const blindNote = ({ observed: { blindSpots = [] } }: World): string | undefined =>
  blindSpots.length > 0 ? unwatchedText(blindSpots.map(({ cause }) => cause)) : undefined;

/** Clients must not take the status of an earlier spec for that of one that we have yet to take up. */
const describesSpec = (w: World, decision?: Decision): boolean =>
  !w.specChanged || takesUpSpec(decision) || w.problems.length > 0;

const generationsOf = ({ rollout, observed: { workload } }: World): RolloutStatus => ({
  observedGeneration: String(rollout.metadata.generation),
  workloadObservedGeneration: workload && String(workload.metadata.generation),
});

/** What keeps a Rollout from Healthy even though its counts are right. */
function unfinishedWork(w: World, status: RolloutStatus, outstanding: Outstanding): string | undefined {
  if (w.specChanged && (outstanding.failure ?? w.blindSpot)) return 'the new spec cannot be taken up';
  if (emptyBackend(w)) return 'traffic does not reach the pods';
  // Services, routes and pod labels follow a promotion only once it is stored, so its own write is never Healthy.
  const isHandingOver =
    status.stableRS !== w.status.stableRS ||
    status.currentPodHash !== w.status.currentPodHash ||
    (w.status.phase !== 'Healthy' &&
      (outstanding.delaysHealthy || isAwaitingTargets(w) || w.replicaSets.some(isRelabelling)));
  return isHandingOver ? 'waiting for traffic and pods to follow the promotion' : undefined;
}

/** The canary Service keeps the weight meanwhile. A wait for AWS has no end in sight, and is no fault of the release. */
const isAwaitingTargets = (w: World): boolean => (awaitedTargets(w)?.until ?? Infinity) < Infinity;

function missingStable(w: World, { stableRS }: RolloutStatus): string | undefined {
  const isMissing =
    stableRS && stableRS === w.status.stableRS && hasLostStable(w) && !namesStatefulSet(w.spec);
  return isMissing ? `the stable ReplicaSet (${stableRS}) is missing` : undefined;
}

type Phase = 'Healthy' | 'Progressing' | 'Paused' | 'Degraded';

/** What stands between a status and Healthy. */
function shortfallOf(w: World, status: RolloutStatus, current?: Revision): string | undefined {
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, currentPodHash } = status;
  const isBlueGreen = !isOfCanary(status);
  if (updatedReplicas < w.replicas) return SHORTFALL_TEXTS.updated;
  if (availableReplicas < updatedReplicas) return SHORTFALL_TEXTS.available;
  // At 0 replicas, a Service that was never pinned is left that way.
  const active = status.blueGreen?.activeSelector ?? (w.replicas === 0 ? currentPodHash : undefined);
  if (isBlueGreen && active !== currentPodHash) return SHORTFALL_TEXTS.cutover;
  if (isBlueGreen && !isSettled(status)) {
    return closedGate(w) ? SHORTFALL_TEXTS.analysis : SHORTFALL_TEXTS.verification;
  }
  if (!isBlueGreen && !isRouted(w) && replicas > updatedReplicas) return SHORTFALL_TEXTS.old;
  if (!isSettled(status)) return SHORTFALL_TEXTS.steps;
  // The count above includes old revisions that are only waiting to be scaled down.
  if ((current?.available ?? 0) < w.replicas) return SHORTFALL_TEXTS.available;
  return undefined;
}

/** The first that matches wins. */
function phaseOf(w: World, status: RolloutStatus, shortfall?: string): { phase: Phase; message?: string } {
  if (awaitsAbortsUntil(w, status) && !findCondition(status, 'InvalidSpec'))
    return { phase: 'Progressing', message: 'the update is being aborted' };
  const hasFailed = showsAbort(status) || hasTimedOut(status);
  const degraded =
    findCondition(status, 'InvalidSpec') ??
    findCondition(status, hasFailed ? 'Progressing' : 'StepsBypassed');
  if (degraded) return { phase: 'Degraded', message: `${degraded.reason}: ${degraded.message}` };
  const firstDeploy = openFirstDeployHook(hooksIn(status));
  if (firstDeploy?.state === 'Failed' && isSettled(status))
    return { phase: 'Degraded', message: `HookFailed: ${failureText(firstDeploy)}` };
  if (w.spec.paused) return { phase: 'Paused', message: 'manually paused' };
  const [pause] = status.pauseConditions ?? [];
  if (pause) return { phase: 'Paused', message: pause.reason };
  if (isRestartPending({ spec: w.spec, status }))
    return { phase: 'Progressing', message: 'rollout is restarting' };
  return shortfall ? { phase: 'Progressing', message: shortfall } : { phase: 'Healthy' };
}

const ZERO_IS_A_VALUE = [
  'currentStepIndex',
  'index',
  'collisionCount',
  'weight',
  'totalManualPauseDurationSeconds',
];

const isZero = (value: unknown, key: string): boolean =>
  (value === false && key !== 'verified') || (value === 0 && !ZERO_IS_A_VALUE.includes(key));

/** As Go writes it: without false, empty or zero fields. Then two statuses that mean the same are equal. */
export function normalize(status: RolloutStatus): RolloutStatus {
  const bare = omitEmpty(status, isZero);
  // A plugin's own status is not ours to tidy.
  const own = entriesIn(status).map(entry => entry.status);
  const entries = entriesIn(bare).map((entry, index) =>
    own[index] ? { ...entry, status: own[index] } : entry,
  );
  const normal = entries.length > 0 ? withEntries(bare, entries) : bare;
  return normal.canary && normal.blueGreen ? normal : { canary: {}, blueGreen: {}, ...normal };
}
