import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import type { Decision } from '../language.js';
import { hasLostStable } from '../lost-stable.js';
import { isRelabelling } from '../pod-metadata.js';
import { isRestartDone } from '../restart.js';
import { trialNote, withTrials } from '../trials/report.js';
import type { World } from '../world.js';
import { conditionsOf } from './conditions.js';
import { countsOf } from './counts.js';
import { durationOf } from './duration.js';
import { normalize } from './normalize.js';
import { phaseOf, shortfallOf } from './phase.js';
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
  const decided = withTrials(w, decision ? { ...w.status, ...decision.status } : w.status);
  const status: RolloutStatus = {
    ...decided,
    ...countsOf(w, decided),
    ...(takesUpSpec(w, decision) && generationsOf(w)),
    restartedAt: isRestartDone(w) ? w.spec.restartAt : decided.restartedAt,
    promoteFull: decided.promoteFull && decided.stableRS !== decided.currentPodHash,
  };

  const shortfall = shortfallOf(w, status) ?? unfinishedWork(w, status, outstanding);
  const draft = { status, decision, complete: shortfall === undefined };
  const conditions = conditionsOf(w, draft);
  const { phase, message } = phaseOf(w, status, conditions, shortfall);
  const failure = phase === 'Degraded' ? undefined : outstanding.failure?.message;
  const isStillWaiting =
    decision?.timedOut ??
    (!decision && (phase === 'Progressing' || (phase === 'Degraded' && w.problems.length === 0)));
  const notes = [failure ?? message, isStillWaiting ? trialNote(w) : undefined, missingStable(w, status)]
    .filter(Boolean)
    .join('; ');
  const duration = durationOf(w, draft);
  return normalize(
    withStandardStatus(w, { ...status, conditions, duration, phase, message: notes || undefined }),
  );
}

/** Clients must not take the status of an earlier spec for that of one that we have yet to take up. */
const takesUpSpec = (w: World, decision?: Decision): boolean =>
  !w.specChanged || decision?.starts === 'revision' || decision?.starts === 'steps' || w.problems.length > 0;

const generationsOf = ({ rollout, observed: { workload } }: World): RolloutStatus => ({
  observedGeneration: String(rollout.metadata.generation),
  workloadObservedGeneration: workload && String(workload.metadata.generation),
});

/** What keeps a Rollout from Healthy even though its counts are right. */
function unfinishedWork(w: World, status: RolloutStatus, outstanding: Outstanding): string | undefined {
  if (w.specChanged && outstanding.failure) return 'the new spec cannot be taken up';
  // Services, routes and pod labels follow a promotion only once it is stored, so its own write is never Healthy.
  const isHandingOver =
    status.stableRS !== w.status.stableRS ||
    status.currentPodHash !== w.status.currentPodHash ||
    (w.status.phase !== 'Healthy' && (outstanding.delaysHealthy || w.replicaSets.some(isRelabelling)));
  return isHandingOver ? 'waiting for traffic and pods to follow the promotion' : undefined;
}

function missingStable(w: World, { stableRS }: RolloutStatus): string | undefined {
  const isMissing = stableRS && stableRS === w.status.stableRS && hasLostStable(w);
  return isMissing ? `the stable ReplicaSet (${stableRS}) is missing` : undefined;
}
