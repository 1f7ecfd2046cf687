import { isDeepStrictEqual } from 'node:util';
import { OUR_MANAGER } from '../../../api/names.js';
import { ROLLOUTS } from '../../../api/resources.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { warning, type Cause, type Operation } from '../../../dsl/action.js';
import type { StatusUpdate } from '../../../dsl/reconciler.js';
import { guardedPatch, pointer, set, test } from '../../../dsl/writes.js';
import type { Decision } from '../language.js';
import { isRelabelling } from '../pod-metadata.js';
import { isRestartDone } from '../restart.js';
import { withTrials } from '../trials/report.js';
import { total, type World } from '../world.js';
import { conditionsOf } from './conditions.js';
import { withCounts } from './counts.js';
import { durationOf } from './duration.js';
import { eventsOf } from './events.js';
import { phaseOf, shortfallOf } from './phase.js';
import { withStandardStatus } from './standard.js';

/** What this pass still has to do, and what it could not. */
export interface Outstanding {
  readonly delaysHealthy: boolean;
  /** A write that failed, in words. */
  readonly failure?: { readonly message: string; readonly isRoute: boolean };
}

/** Long enough for the counts of ReplicaSets that were resized together to arrive together. */
const SETTLE_MS = 100;
/** Pod counts change all the time mid-update, and the next step's write carries them anyway. */
const MID_UPDATE_MS = 5000;

export function statusUpdate(
  w: World,
  decision: (Decision & Cause) | undefined,
  outstanding: Outstanding,
): StatusUpdate | undefined {
  const next = nextStatus(w, decision, outstanding);
  const stored = normalize(w.status);
  // Older CRDs prune `duration`, so it is no reason to write. It never changes alone.
  if (isDeepStrictEqual({ ...next, duration: undefined }, { ...stored, duration: undefined }))
    return undefined;

  const events = eventsOf(w, next, decision);
  const { failure } = outstanding;
  if (failure?.isRoute && next.message !== stored.message)
    events.push(warning('TrafficRoutingError', failure.message));

  const cause = decision ?? {
    rule: 'report-status',
    reason: [next.phase, next.message].filter(Boolean).join(': '),
  };
  const write = guardedPatch(ROLLOUTS, w.rollout, OUR_MANAGER, [
    ...guards(w, decision),
    set('/status', next),
  ]);
  const action = { ...write, subresource: 'status', rule: cause.rule, reason: cause.reason, events } as const;
  if (decision || events.length > 0 || !isDeepStrictEqual(essentials(next), essentials(stored))) {
    return { action, first: decision?.first };
  }
  const isResizing = next.replicas !== (total(w.replicaSets, 'size') || undefined);
  const isQuietlyMoving =
    next.phase === 'Progressing' &&
    next.observedGeneration === stored.observedGeneration &&
    (isResizing || (w.stage === 'updating' && next.replicas === stored.replicas));
  return { action, mayWaitMs: isQuietlyMoving ? MID_UPDATE_MS : SETTLE_MS };
}

function nextStatus(w: World, decision: Decision | undefined, outstanding: Outstanding): RolloutStatus {
  const decided = withCounts(w, withTrials(w, { ...w.status, ...decision?.status }));
  // Clients must not take the status of an earlier spec for that of one that we have yet to take up.
  const isObserved =
    !w.specChanged ||
    decision?.starts === 'revision' ||
    decision?.starts === 'steps' ||
    w.problems.length > 0;
  const { workload } = w.observed;
  const status: RolloutStatus = {
    ...decided,
    ...(isObserved && {
      observedGeneration: String(w.rollout.metadata.generation),
      workloadObservedGeneration: workload && String(workload.metadata.generation),
    }),
    ...(isRestartDone(w) && { restartedAt: w.spec.restartAt }),
    promoteFull: decided.promoteFull && decided.stableRS !== decided.currentPodHash,
  };

  // Services, routes and pod labels follow a promotion only once it is stored, so its own write is never Healthy.
  const isHandingOver =
    status.stableRS !== w.status.stableRS ||
    status.currentPodHash !== w.status.currentPodHash ||
    (w.status.phase !== 'Healthy' && (outstanding.delaysHealthy || w.replicaSets.some(isRelabelling)));
  const isBlocked = w.specChanged && outstanding.failure !== undefined;
  const shortfall =
    shortfallOf(w, status) ??
    (isBlocked ? 'the new spec cannot be taken up' : undefined) ??
    (isHandingOver ? 'waiting for traffic and pods to follow the promotion' : undefined);
  const draft = { status, decision, complete: shortfall === undefined };
  const described = { ...status, conditions: conditionsOf(w, draft), duration: durationOf(w, draft) };
  const { phase, message } = phaseOf(w, described, shortfall);
  const failure = phase === 'Degraded' ? undefined : outstanding.failure?.message;
  const lostStable =
    w.status.stableRS && !w.stable && w.stage !== 'settled' && status.stableRS === w.status.stableRS;
  const notes = [
    failure ?? message,
    lostStable && `the stable ReplicaSet (${status.stableRS ?? ''}) is missing`,
  ];
  return normalize(
    withStandardStatus(w, { ...described, phase, message: notes.filter(Boolean).join('; ') || undefined }),
  );
}

/** The fields in which people give commands, and those that say what the commands apply to. */
const GUARDED_STATUS = [
  'abort',
  'promoteFull',
  'pauseConditions',
  'controllerPause',
  'currentStepIndex',
  'currentPodHash',
  'stableRS',
] as const;

/** The write fails if a command or an edit has overtaken it, and for no other reason: never for a scaling. */
function guards({ rollout, spec, status }: World, decision?: Decision): Operation[] {
  const movesRevisions = decision && ('currentPodHash' in decision.status || 'stableRS' in decision.status);
  const specFields = [
    ...(decision && !rollout.unreadableSpec ? (['strategy', 'paused'] as const) : []),
    ...(movesRevisions ? (['template', 'workloadRef'] as const) : []),
  ];
  return [
    ...specFields.map(field => test(pointer('spec', field), spec[field])),
    ...(rollout.status
      ? GUARDED_STATUS.map(field => test(pointer('status', field), status[field]))
      : [test('/status', undefined)]),
  ];
}

/** Status without what only follows the pods: the counts, and the messages and conditions that restate them. */
function essentials(status: RolloutStatus) {
  const { replicas, updatedReplicas, readyReplicas, availableReplicas, HPAReplicas, ...rest } = status;
  const { observedGeneration, message, duration, conditions = [], ...essential } = rest;
  const verdicts = conditions
    .filter(({ type }) => type !== 'Available')
    .map(({ type, status, message }) =>
      type === 'Progressing' ? status === 'False' : type === 'Completed' ? status : status + message,
    );
  return { ...essential, verdicts };
}

const ZERO_IS_A_VALUE = ['currentStepIndex', 'collisionCount', 'weight', 'totalManualPauseDurationSeconds'];

/** As Go writes it: without false, empty or zero fields. Then two statuses that mean the same are equal. */
function normalize(status: RolloutStatus): RolloutStatus {
  const text = JSON.stringify(
    { ...status, canary: status.canary ?? {}, blueGreen: status.blueGreen ?? {} },
    (key, value: unknown) => {
      const isEmpty = value === false || value === 0 || (Array.isArray(value) && value.length === 0);
      return isEmpty && !ZERO_IS_A_VALUE.includes(key) ? undefined : value;
    },
  );
  return JSON.parse(text) as RolloutStatus;
}
