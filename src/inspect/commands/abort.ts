/** `abort`, and `retry`, which takes one back. */
import { isUpdating, type Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet, sizeOf } from '../../api/kinds/stateful-set.js';
import { hasBeenHealthy, hasTimedOut, isSettled, showsAbort } from '../../api/rollout-facts.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import { readAbort } from '../../api/stored-texts.js';
import { set, test } from '../../dsl/writes.js';
import { retriableHooks } from '../hooks.js';
import { hooksOnAbort, hooksOnRetry } from './hooks.js';
import {
  ABORT,
  goingBack,
  hasAnswered,
  RETRY,
  statusPatch,
  superseded,
  type Failure,
  type Order,
} from './order.js';
import { firstAbort } from './patch.js';
import {
  currentRevision,
  describeCurrent,
  describeRevision,
  hasUnseenEdit,
  lacksWorkload,
  stableRevision,
} from './seen.js';
import { isPastLastStep, storedBypass } from './stateful.js';

/** A full promotion that follows a recorded abort is about to lift it. */
const isOverruled = ({ promoteFull, abortedAt }: RolloutStatus): boolean => Boolean(promoteFull && abortedAt);

export const isAborted = ({ status = {} }: Rollout): boolean =>
  status.abort === true && !isSettled(status) && !isOverruled(status);

const isRecorded = (status: RolloutStatus): boolean => status.abortedAt !== undefined || showsAbort(status);

const hasFinishedSince = (before: Rollout, latest: Rollout): boolean =>
  before.status?.stableRS !== undefined && before.status.stableRS !== latest.status?.stableRS;

const noUpdateTo =
  (verb: string): Failure =>
  seen => {
    const isDown = currentRevision(seen).number === 1 && !hasBeenHealthy(seen.rollout.status ?? {});
    const state = isDown ? 'is its first deploy, and has not come up' : 'is stable';
    return {
      cause: `has no update to ${verb}: ${describeCurrent(seen)} ${state}`,
      isIdle: true,
      instead: goingBack(seen),
    };
  };

const finishedFirst: Failure = latest => {
  const isCurrent = isSettled(latest.rollout.status ?? {});
  const stable = isCurrent ? describeCurrent(latest) : describeRevision(stableRevision(latest));
  return {
    cause: `finished its update before the abort reached it: ${stable} is stable`,
    instead: goingBack(latest),
  };
};

const tooLate: Failure = ({ rollout }) => ({
  cause: `is past the point where an abort takes its pods back. ${storedBypass(rollout) ?? ''}`,
  instead: { purpose: 'To put that template back', verb: 'undo' },
});

/** Kubernetes may be about to make the revision current, which no abort can forestall for certain. */
function raceWithKubernetes(rollout: Rollout): string | false {
  if (!namesStatefulSet(rollout.spec)) return false;
  const late = 'the abort has come too late, and status says StepsBypassed.';
  if (sizeOf(rollout) === 0) return `The StatefulSet is scaled to 0. Once its pods are gone, ${late}`;
  // The count may lag the last pod.
  const isLastDue = isPastLastStep(rollout) && (rollout.status?.updatedReplicas ?? 0) >= sizeOf(rollout) - 1;
  return isLastDue && `Its last pod was due. If that turns ready before it is taken back, ${late}`;
}

const stillUpdating: Failure = latest => ({
  cause: `was retried or edited as the abort reached it: its update to ${describeCurrent(latest)} goes on`,
  instead: ABORT,
});

export const abortedMeanwhile: Failure = latest => {
  const { cause } = readAbort(latest.rollout.status ?? {});
  return {
    cause: `has meanwhile aborted its update to ${describeCurrent(latest)}${cause ? `: ${cause}` : ''}`,
    instead: RETRY,
  };
};

export const abort: Order = {
  name: 'abort',
  verb: 'Abort',
  isUrgent: isUpdating,

  plan(seen) {
    const { rollout } = seen;
    const { status } = rollout;
    if (!status) return { patches: [firstAbort(rollout.metadata)] };
    if (storedBypass(rollout)) return tooLate(seen);
    // A new revision starts afresh after a recorded abort, so that one is no abort of what an edit may bring.
    if (isAborted(rollout)) return status.abortedAt && hasUnseenEdit(seen) ? 'unseen' : { patches: [] };
    if (isSettled(status) && !hasUnseenEdit(seen) && !lacksWorkload(seen)) return noUpdateTo('abort')(seen);
    const operations = [
      ...(status.stableRS ? [test('/status/stableRS', status.stableRS)] : []),
      set('/status/abort', true),
      ...(isOverruled(status) ? [set('/status/promoteFull', false)] : []),
    ];
    return { patches: [statusPatch(rollout, operations)] };
  },

  overtaken: (seen, latest) => (hasFinishedSince(seen, latest.rollout) ? finishedFirst(latest) : undefined),

  judge({ before }, latest) {
    const { status = {} } = latest;
    if (hasFinishedSince(before, latest)) return finishedFirst;
    if (storedBypass(latest)) return tooLate;
    if (!status.abort) return isSettled(status) ? noUpdateTo('abort') : stillUpdating;
    return isAborted(latest) && status.abortedAt ? 'done' : 'waiting';
  },

  report: latest =>
    `aborted: ${describeCurrent(latest)}, ${latest.rollout.status?.stableRS ? `back to ${describeRevision(stableRevision(latest))}` : 'with no stable revision to go back to'}`,

  remarks: ({ before }, { status }) => [
    isAborted(before) && before.status?.abortedAt && `It was aborted already, at ${before.status.abortedAt}.`,
    Boolean(status?.canary?.weights?.canary.weight) &&
      `Its traffic is still on the way back: the canary has weight ${status?.canary?.weights?.canary.weight ?? 0}.`,
    raceWithKubernetes(before),
    ...hooksOnAbort(before),
  ],
};

export const retry: Order = {
  name: 'retry',
  verb: 'Retry',

  plan(seen) {
    const { rollout } = seen;
    const { status = {} } = rollout;
    if (hasUnseenEdit(seen)) return 'unseen';
    if (retriableHooks(status).length > 0) {
      const guard = test('/status/currentPodHash', status.currentPodHash);
      return { patches: [statusPatch(rollout, [guard, set('/status/abort', false)])] };
    }
    if (isSettled(status)) return noUpdateTo('retry')(seen);
    if (status.abort) {
      const guards = [test('/status/currentPodHash', status.currentPodHash), test('/status/abort', true)];
      return { patches: [statusPatch(rollout, [...guards, set('/status/abort', false)])] };
    }
    if (isRecorded(status)) return { patches: [] };
    const state = hasTimedOut(status) ? 'has timed out, but still runs' : 'is under way';
    return {
      cause: `is not aborted: its update to ${describeCurrent(seen)} ${state}`,
      isIdle: true,
      instead: { purpose: 'To stop it, so that a retry starts it afresh', verb: 'abort' },
    };
  },

  overtaken({ status }, latest) {
    if (latest.rollout.status?.currentPodHash !== status?.currentPodHash) return superseded(latest);
    return latest.rollout.status?.abort ? undefined : { cause: 'has just been retried by someone else' };
  },

  judge(sent, latest) {
    const { status = {} } = latest;
    if (status.currentPodHash !== sent.before.status?.currentPodHash) return superseded;
    const failed = retriableHooks(sent.before.status ?? {}).map(({ id }) => id);
    if (failed.length > 0)
      return retriableHooks(status).some(({ id }) => failed.includes(id)) ? 'waiting' : 'done';
    if (status.abort) return abortedMeanwhile;
    return !isRecorded(status) && hasAnswered(sent, latest) ? 'done' : 'waiting';
  },

  report: latest => `retried: ${describeCurrent(latest)}`,
  remarks({ before }, latest) {
    const hooks = retriableHooks(before.status ?? {});
    return hooks.length > 0
      ? hooks.map(({ hook }) => `Its ${hook} hook runs again. Its pods stay as they are.`)
      : [
          latest.spec.paused && 'It is paused, and stays at its start until a promote.',
          storedBypass(latest) && `It takes no step. ${storedBypass(latest) ?? ''}.`,
          ...hooksOnRetry(before),
        ];
  },
};
