import { asksForRollback } from '../../../api/command-notes.js';
import { isReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { timestamp } from '../../../api/time.js';
import { normal, type KubeEvent } from '../../../dsl/action.js';
import { wasStable } from '../../analysis/evidence.js';
import { NO_PAUSE } from '../position/pause.js';
import { isStillOnStandby } from '../position/rollback.js';
import {
  missingStableOf,
  recordedStable,
  recoverPingPong,
  recoverStable,
  stableAtLostAbort,
} from '../position/stable.js';
import { decide, firstOf, rule, type Decision } from '../world/language.js';
import { hashesOfSteps, stepsChanged } from '../world/strategy.js';
import { isWithinWindow } from '../world/window.js';
import type { World } from '../world/world.js';
import { NO_ABORT } from './commands.js';

/** Stores a changed spec in status, which starts its update. */
export const startUpdate = firstOf(
  rule('start-revision', {
    when: w => w.desired !== w.current && w.desired,
    because: (_, desired) => `revision ${desired.revision} is new to status`,
    then: (w, desired) => [start(w, desired, 'start')],
  }),
  rule('restart-steps', {
    when: w => stepsChanged(w.spec, w.status) && w.desired,
    because: () => 'the steps or the strategy have changed',
    then: (w, desired) => [start(w, desired, 'restart-steps')],
  }),
  // One sync can bring a workload's template a moment ahead of the Rollout's annotation.
  rule('restart-for-hook', {
    when: w => lacksBeforeHook(w) && w.desired,
    because: () => 'the update began before its before hook was named',
    then: (w, desired) => [start(w, desired, 'restart-steps')],
  }),
);

const lacksBeforeHook = ({ settings, stage, current, hooks }: World): boolean =>
  settings.before !== undefined &&
  stage === 'updating' &&
  current !== undefined &&
  !wasStable(current) &&
  !hooks.some(({ hook }) => hook === 'before');

/** Even with an invalid spec, a Rollout that has lost its status takes up its pods, or it could not scale them. */
export const resumeRevision = rule('resume-revision', {
  when: w => {
    const stable =
      !w.isValid && !w.status.currentPodHash && w.template && w.spec.strategy && recoverStable(w);
    return stable && (w.desired ?? stable);
  },
  because: (_, set) => `status has no record of revision ${set.revision}`,
  then: (w, set) => [start(w, set, 'start')],
});

/** Takes up a changed spec: `desired` becomes the current revision, at its first step. */
function start(w: World, desired: Revision, move: 'start' | 'restart-steps'): Decision {
  const { canary } = w.spec.strategy ?? {};
  const recovered = w.status.stableRS ? undefined : recoverStable(w);
  const lostAbort = stableAtLostAbort(w, desired);
  const wasAborted = lostAbort !== undefined;
  const stableRS =
    (recordedStable(w) ?? lostAbort ?? missingStableOf(w, recovered ?? desired) ?? recovered?.hash) ||
    undefined;
  const isStable = desired.hash === stableRS;
  const stepCount = canary?.steps?.length ?? 0;
  // New steps are no retry. And an abort that we have yet to record may be meant for this very revision.
  const staysAborted =
    wasAborted || (w.status.abort === true && !isStable && (move === 'restart-steps' || !w.status.abortedAt));
  const skipsSteps = isStable || (!staysAborted && isWithinWindow(w, desired));
  const isShortcut = isStillOnStandby(w, desired) || asksForRollback(w.status, desired.hash);
  const goesStraightBack = move === 'start' && !isStable && !staysAborted && isShortcut;

  // Finding the stable revision again after a lost status is no news.
  const isNews = move === 'start' && recovered !== desired && !wasAborted;
  const events = isNews
    ? [...announce(desired), ...(skipsSteps && stepCount > 0 ? [skipped(isStable)] : [])]
    : [];
  const { weights, stablePingPong = recoverPingPong(w, stableRS) } = w.status.canary ?? {};
  const { activeSelector, previewSelector } = w.status.blueGreen ?? {};
  return decide(
    move,
    {
      currentPodHash: desired.hash,
      stableRS,
      currentStepHash: canary && hashesOfSteps(canary).current,
      currentStepIndex: stepCount === 0 ? undefined : skipsSteps ? stepCount : 0,
      ...NO_PAUSE,
      // A standby and a request both end once the revision is current, so the shortcut is stored as a full promotion.
      promoteFull: goesStraightBack || (move === 'restart-steps' && !isStable && w.status.promoteFull),
      ...(staysAborted ? {} : NO_ABORT),
      ...(wasAborted && { abort: true, abortedAt: timestamp(w.now) }),
      canary: canary ? { weights, stablePingPong } : {},
      blueGreen: canary ? {} : { activeSelector, previewSelector },
    },
    { events, abortCause: wasAborted ? 'it was aborted before its status was lost' : undefined },
  );
}

function announce(desired: Revision): KubeEvent[] {
  const {
    metadata: { name },
    revision,
    firstRevision,
  } = desired;
  const updated = normal('RolloutUpdated', `Rollout updated to revision ${revision}`);
  const created = normal('NewReplicaSetCreated', `Created ReplicaSet ${name} (revision ${revision})`);
  return isReplicaSet(desired) && revision === firstRevision ? [updated, created] : [updated];
}

const skipped = (isStable: boolean): KubeEvent =>
  normal('SkipSteps', isStable ? 'Rollback to the stable ReplicaSet' : 'Rollback within the rollback window');
