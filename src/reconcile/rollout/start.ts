import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { timestamp } from '../../api/time.js';
import { normal, type KubeEvent } from '../../dsl/action.js';
import { stableAtLostAbort } from './abort-mark.js';
import { missingStableOf, recoverStable } from './adoption.js';
import { decide, type Decision } from './language.js';
import { NO_PAUSE } from './pause.js';
import { isStillOnStandby, isWithinWindow } from './rollback.js';
import { hashesOfSteps, type World } from './world.js';

/** Takes up a changed spec: `desired` becomes the current revision, at its first step. */
export function start(w: World, desired: ReplicaSet, starts: 'revision' | 'steps'): Decision {
  const { canary } = w.spec.strategy ?? {};
  const recovered = w.status.stableRS ? undefined : recoverStable(w);
  const lostAbort = stableAtLostAbort(w, desired);
  const stableRS =
    w.status.stableRS ?? lostAbort ?? missingStableOf(w, recovered ?? desired) ?? recovered?.hash;
  const isStable = desired.hash === stableRS;
  const stepCount = canary?.steps?.length ?? 0;
  // New steps are no retry. And an abort that we have yet to record may be meant for this very revision.
  const staysAborted =
    lostAbort !== undefined ||
    (w.status.abort === true && !isStable && (starts === 'steps' || !w.status.abortedAt));
  const skipsSteps = isStable || (!staysAborted && isWithinWindow(w, desired));
  const onStandby = starts === 'revision' && !isStable && !staysAborted && isStillOnStandby(w, desired);

  // Finding the stable revision again after a lost status is no news.
  const isNews = starts === 'revision' && recovered !== desired && !lostAbort;
  const events = isNews
    ? [...announce(desired), ...(skipsSteps && stepCount > 0 ? [skipped(isStable)] : [])]
    : [];
  const { weights, stablePingPong } = w.status.canary ?? {};
  const { activeSelector, previewSelector } = w.status.blueGreen ?? {};
  return decide(
    {
      currentPodHash: desired.hash,
      stableRS,
      currentStepHash: canary && hashesOfSteps(canary).current,
      currentStepIndex: stepCount === 0 ? undefined : skipsSteps ? stepCount : 0,
      ...NO_PAUSE,
      // The standby ends as soon as the revision is current, so the shortcut is stored as a full promotion.
      promoteFull: onStandby || (starts === 'steps' && !isStable && w.status.promoteFull),
      ...(staysAborted ? {} : { abort: undefined, abortedAt: undefined }),
      ...(lostAbort && { abort: true, abortedAt: timestamp(w.now) }),
      canary: canary ? { weights, stablePingPong } : {},
      blueGreen: canary ? {} : { activeSelector, previewSelector },
    },
    { starts, events, first: true, abortCause: lostAbort && 'it was aborted before its status was lost' },
  );
}

function announce({ metadata, revision, firstRevision }: ReplicaSet): KubeEvent[] {
  const updated = normal('RolloutUpdated', `Rollout updated to revision ${revision}`);
  const created = normal(
    'NewReplicaSetCreated',
    `Created ReplicaSet ${metadata.name} (revision ${revision})`,
  );
  return revision === firstRevision ? [updated, created] : [updated];
}

const skipped = (isStable: boolean): KubeEvent =>
  normal('SkipSteps', isStable ? 'Rollback to the stable ReplicaSet' : 'Rollback within the rollback window');
