/** Whether a Rollout needs a person, and why, by its stored status. */
import { revisionOf } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { sizeOf } from '../../api/kinds/stateful-set.js';
import { describeProblem } from '../../api/problem.js';
import { findCondition, hasBeenHealthy, hasTimedOut, type ConditionType } from '../../api/rollout-facts.js';
import {
  gathersEvidence,
  readAbort,
  readEmptyBackend,
  readStored,
  readUnmeasured,
  readUnwatched,
  tellsOfFailedWrite,
  withoutShortfall,
} from '../../api/stored-texts.js';
import { parseTime, SECOND } from '../../api/time.js';
import { sentence } from '../../reconcile/analysis/pod-faults.js';
import { entriesIn } from '../../reconcile/rollout/world/plugin-entries.js';
import { closedGateOf, gatesOf } from '../gates.js';
import { holdingPeer } from '../group.js';
import { healthOf, isBelowMinimum, pauseOf, unseenChange } from '../health.js';
import {
  failedHooks,
  hasFailedFirstDeploy,
  holdingHook,
  hookFailure,
  hookTrouble,
  retriableHooks,
  runningHook,
  withoutHookNotes,
} from '../hooks.js';
import { stepOf, stepText, type Step } from '../step.js';
import type { Leader } from './leaders.js';
import { GRACE_MS, lapsed } from './pending.js';
import type { PodFault } from './pod-causes.js';

/** Worst first. An aborted update is less urgent than one that is stuck, as its traffic has gone back. */
export const CONCERNS = [
  'Unavailable',
  'Unattended',
  'Unreadable',
  'InvalidSpec',
  'StepsBypassed',
  'ProgressDeadlineExceeded',
  'Stuck',
  'Aborted',
  'HookFailed',
  'Inconclusive',
  'Paused',
] as const;
export type Concern = (typeof CONCERNS)[number];

interface Finding {
  readonly cause: string;
  /** Epoch milliseconds. */
  readonly since?: number;
}

export interface Attention extends Finding {
  readonly namespace: string;
  readonly name: string;
  readonly concern: Concern;
  readonly phase?: string;
  readonly revision?: number;
  readonly step?: Step;
}

/** One Rollout, and what is known around it. */
export interface Case {
  readonly rollout: Rollout;
  readonly status: NonNullable<Rollout['status']>;
  readonly phase: string;
  readonly editedAt: number;
  /** The Leases that stand for it. Undefined if the user may not know. */
  readonly leaders?: readonly Leader[];
  readonly faults: readonly PodFault[];
  readonly now: number;
}

export type Evidence = Pick<Case, 'editedAt' | 'leaders' | 'faults'>;

export const caseOf = (rollout: Rollout, evidence: Evidence, now: number): Case => ({
  rollout,
  status: rollout.status ?? {},
  phase: healthOf(rollout).phase,
  ...evidence,
  now,
});

/** Pods that are only starting, and routes that are only catching up, get this long. */
const PATIENCE_MS = 60 * SECOND;

const changedAt = ({ status }: Case, type: ConditionType) =>
  parseTime(findCondition(status, type)?.lastUpdateTime);
export const hasNoController = ({ leaders }: Case): boolean =>
  leaders?.every(({ isLive }) => !isLive) ?? false;
const faultIn = (each: Case) =>
  (each.faults.find(({ isLasting }) => isLasting) ?? each.faults[0])?.cause ??
  findCondition(each.status, 'ReplicaFailure')?.message;

/** The first that finds something is told of. */
const CHECKS: Record<Exclude<Concern, 'Unreadable'>, (each: Case) => Finding | undefined | false> = {
  Unavailable(each) {
    const { rollout, status } = each;
    const count = `${status.availableReplicas ?? 0} of ${sizeOf(rollout)} pods available`;
    return (
      hasBeenHealthy(status) &&
      unseenChange(rollout) === undefined &&
      isBelowMinimum(rollout) && {
        cause:
          readEmptyBackend(status) ??
          sentence(count, faultIn(each) ?? withoutShortfall(status.message ?? '')),
        since: parseTime(findCondition(status, 'Available')?.lastTransitionTime),
      }
    );
  },

  Unattended(each) {
    const { rollout, status, phase, leaders = [], editedAt, now } = each;
    // Without any Lease, a controller may still run with no election.
    const lease = hasNoController(each) ? leaders[0] : undefined;
    const unseen = unseenChange(rollout);
    const isRefused =
      findCondition(status, 'Progressing')?.reason === 'ReplicaSetCreateError' || tellsOfFailedWrite(status);
    if (unseen && (lease || (!isRefused && (hasNoController(each) || now - editedAt > GRACE_MS))))
      return {
        cause: sentence(`no controller has acted on ${unseen}`, lease && lapsed(lease)),
        since: editedAt,
      };
    const isUnderWay = phase === 'Progressing' || (phase === 'Paused' && pauseOf(rollout) === 'Timed');
    return (
      lease && isUnderWay && { cause: `no controller moves it on: ${lapsed(lease)}`, since: lease.renewedAt }
    );
  },

  InvalidSpec(each) {
    const { unreadableSpec } = each.rollout;
    const stored = each.phase === 'Degraded' ? findCondition(each.status, 'InvalidSpec')?.message : undefined;
    const cause = stored ?? (unreadableSpec && describeProblem(unreadableSpec));
    return cause !== undefined && { cause, since: changedAt(each, 'InvalidSpec') };
  },

  // An abort does not end it, as the pods cannot go back.
  StepsBypassed(each) {
    const cause = each.phase === 'Degraded' && findCondition(each.status, 'StepsBypassed')?.message;
    return cause ? { cause, since: changedAt(each, 'StepsBypassed') } : undefined;
  },

  ProgressDeadlineExceeded: each =>
    each.phase === 'Degraded' &&
    hasTimedOut(each.status) && {
      cause: faultIn(each) ?? (each.status.message ?? '').replace(/^\w+: /, ''),
      since: changedAt(each, 'Progressing'),
    },

  Stuck(each) {
    const { rollout, status, phase, faults, now } = each;
    const deletedAt = parseTime(rollout.metadata.deletionTimestamp);
    if (deletedAt !== undefined)
      return (
        now - deletedAt > PATIENCE_MS && { cause: 'its deletion waits for finalizers', since: deletedAt }
      );
    if (phase === 'Degraded' && !tellsOfFailedWrite(status)) return undefined;

    const { since, isClockRunning } = readStored(status);
    const progressing = findCondition(status, 'Progressing');
    const isNoted =
      tellsOfFailedWrite(status) || readUnwatched(status).cause !== undefined || phase === 'Healthy';
    const lasting =
      (progressing?.reason === 'ReplicaSetCreateError' ? progressing.message : undefined) ??
      hookTrouble(status) ??
      (isNoted ? withoutHookNotes(status) : undefined) ??
      faults.find(({ isLasting }) => isLasting)?.cause ??
      findCondition(status, 'ReplicaFailure')?.message;
    if (lasting) return { cause: lasting, since };

    // A restart takes as long as its pods need, and renews no clock.
    const startedAt = Math.max(since ?? now, parseTime(rollout.spec.restartAt) ?? 0);
    if (phase !== 'Progressing' || now - startedAt <= PATIENCE_MS) return undefined;
    if (runningHook(status) && !isClockRunning) return undefined;
    // It is the slower member that may need someone.
    if (holdingPeer(status) && !isClockRunning) return undefined;
    // A plugin that is at work needs nobody, until the deadline.
    const [entry] = entriesIn(status).slice(-1);
    if (entry?.phase === 'Running' && entry.index === status.currentStepIndex) return undefined;
    const note = withoutShortfall((holdingHook(status) ? status.message : withoutHookNotes(status)) ?? '');
    const isWaitPlanned = !isClockRunning || closedGateOf(gatesOf(status)) !== undefined;
    if (isWaitPlanned && gathersEvidence(note)) return undefined;
    const cause = isWaitPlanned ? note : sentence('no progress', faultIn(each) ?? (note || status.message));
    return cause !== '' && { cause, since };
  },

  Aborted({ rollout, status, phase }) {
    if (hasFailedFirstDeploy(status)) return undefined;
    const cleanUps = failedHooks(status).filter(({ hook }) => hook === 'on-abort');
    const cause = [
      readAbort(status).cause ?? 'someone aborted the update',
      ...cleanUps.map(hookFailure),
    ].join('; ');
    const isDue = unseenChange(rollout) !== undefined;
    return (
      phase === 'Degraded' && {
        cause: isDue ? `${cause} just now` : cause,
        since: parseTime(status.abortedAt),
      }
    );
  },

  HookFailed(each) {
    const [entry] = retriableHooks(each.status);
    return entry && { cause: hookFailure(entry), since: changedAt(each, 'Hooks') };
  },

  Inconclusive(each) {
    const gate = gatesOf(each.status).find(
      ({ phase, kind }) => phase === 'Inconclusive' || kind === 'Experiment',
    );
    const outage = readUnmeasured(each.status);
    const cause = outage
      ? `${outage.title} could not measure, so someone must promote or abort: ${outage.error}`
      : `${gate ? `${gate.kind} ${gate.name}` : 'a result'} is inconclusive, so someone must promote or abort`;
    return (
      each.phase === 'Paused' && pauseOf(each.rollout) === 'Inconclusive' && { cause, since: pausedAt(each) }
    );
  },

  Paused(each) {
    if (each.phase !== 'Paused' || pauseOf(each.rollout) === 'Timed') return undefined;
    const step = stepOf(each.rollout);
    const cause = each.rollout.spec.paused
      ? 'spec.paused is set'
      : `${step ? stepText(step) : 'the preview'} waits for someone to promote it`;
    return { cause, since: pausedAt(each) };
  },
};

const pausedAt = (each: Case) =>
  parseTime(each.status.pauseConditions?.[0]?.startTime) ?? changedAt(each, 'Paused');

export function attentionFor(each: Case): Attention[] {
  const { rollout, phase } = each;
  const { namespace, name } = rollout.metadata;
  for (const concern of CONCERNS) {
    const finding = concern !== 'Unreadable' && CHECKS[concern](each);
    const revision = revisionOf(rollout.metadata) || undefined;
    if (finding) return [{ namespace, name, concern, ...finding, phase, revision, step: stepOf(rollout) }];
  }
  return [];
}
