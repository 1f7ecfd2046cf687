import { isNote } from '../../../api/command-notes.js';
import { hasLongInteger, sameJson } from '../../../api/json.js';
import { OUR_MANAGER } from '../../../api/names.js';
import { ROLLOUTS } from '../../../api/resources.js';
import { hasSeenSpec } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { warning, type Cause, type Operation } from '../../../dsl/action.js';
import type { StatusUpdate } from '../../../dsl/reconciler.js';
import { guardedPatch, pointer, set, test } from '../../../dsl/writes.js';
import { giveWayMs, STATUS_WAIT_MS } from '../../../engine/pacing.js';
import type { Decision } from '../world/language.js';
import { entryOf, pathOfName, SLOTS } from '../world/runs.js';
import { progressDeadlineMs } from '../world/strategy.js';
import { total, type World } from '../world/world.js';
import { eventsOf } from './events.js';
import { nextStatus, normalize, type Outstanding } from './next.js';
import { pluginGuards } from './plugins.js';

/** The cause of a status write that stores no decision. */
export const REPORT_STATUS = 'report-status';

/** Whether status is written, how soon, and under which guards. */
export function statusUpdate(
  w: World,
  decision: (Decision & Cause) | undefined,
  outstanding: Outstanding,
): StatusUpdate | undefined {
  const next = nextStatus(w, decision, outstanding);
  const stored = normalize(w.status);
  // Older CRDs prune `duration`, so it is no reason to write. It never changes alone.
  if (sameJson(next, { ...stored, duration: next.duration })) return undefined;

  const events = eventsOf(w, next, decision);
  const { failure } = outstanding;
  if (failure?.isRoute && next.message !== stored.message)
    events.push(warning('TrafficRoutingError', failure.message));

  const cause = decision ?? {
    rule: REPORT_STATUS,
    reason: [next.phase, next.message].filter(Boolean).join(': '),
  };
  const write = guardedPatch(ROLLOUTS, w.rollout, OUR_MANAGER, [
    ...guards(w, decision),
    set('/status', next),
  ]);
  const action = { ...write, subresource: 'status', rule: cause.rule, reason: cause.reason, events } as const;
  if (!decision && mayBeHalfApplied(w)) return { action, mayWaitMs: STATUS_WAIT_MS.missingObjects };
  if (decision || events.length > 0 || !sameJson(essentials(next), essentials(stored))) {
    return { action, first: decision?.first };
  }
  const isResizing = next.replicas !== (total(w.revisions, 'size') || undefined);
  const isUnderWay = next.phase === 'Progressing' && next.observedGeneration === stored.observedGeneration;
  const isQuietlyMoving =
    isUnderWay && (isResizing || (w.stage === 'updating' && next.replicas === stored.replicas));
  const isNewsToHpa = w.observed.hpa !== undefined && next.HPAReplicas !== stored.HPAReplicas;
  return {
    action,
    mayWaitMs: isQuietlyMoving ? STATUS_WAIT_MS.countsMidUpdate : STATUS_WAIT_MS.counts,
    mayGiveWayMs: isUnderWay && !isNewsToHpa ? giveWayMs(progressDeadlineMs(w.spec)) : 0,
  };
}

/** Until status takes up such a spec, every client shows it as Progressing. */
const mayBeHalfApplied = ({ awaitsOtherObjects, rollout }: World): boolean =>
  awaitsOtherObjects && !hasSeenSpec(rollout);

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
function guards(w: World, decision?: Decision): Operation[] {
  const { rollout, spec, status } = w;
  const movesRevisions = decision && ('currentPodHash' in decision.status || 'stableRS' in decision.status);
  const specFields = [
    ...(decision && !rollout.unreadableSpec ? (['strategy', 'paused'] as const) : []),
    ...(movesRevisions ? (['template', 'workloadRef'] as const) : []),
  ];
  return [
    ...specFields
      .filter(field => !hasLongInteger(spec[field]))
      .map(field => test(pointer('spec', field), spec[field])),
    ...(rollout.status
      ? GUARDED_STATUS.map(field => test(pointer('status', field), status[field]))
      : [test('/status', undefined)]),
    ...noteGuard(status),
    ...ledgerGuard(status),
    ...pluginGuards(w),
    // An abort and a retry can lead back to the same step, where the earlier attempt's verdict no longer counts.
    ...(decision ? SLOTS : []).flatMap(slot => {
      const entry = entryOf(status, slot);
      return entry ? [test(pointer('status', ...pathOfName(slot)), entry.name)] : [];
    }),
  ];
}

/** A command's note comes to the head of the conditions, and leaves from there. Other programs append theirs. */
function noteGuard({ conditions: [head] = [] }: RolloutStatus): Operation[] {
  const field = head && isNote(head) ? 'message' : 'type';
  return head ? [test(`/status/conditions/0/${field}`, head[field])] : [];
}

/** A deposed leader must not turn a hook's verdict back into a debt. */
const ledgerGuard = ({ conditions = [] }: RolloutStatus): Operation[] =>
  conditions.flatMap(({ type, message }, index) =>
    type === 'Hooks' ? [test(pointer('status', 'conditions', index, 'message'), message)] : [],
  );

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
