import type { RolloutCondition, RolloutStatus } from '../../../api/schema/rollout-status.js';
import { isRouted } from '../canary/goal.js';
import { isRestartPending } from '../restart.js';
import { closedGate } from '../trials/due.js';
import type { World } from '../world.js';
import { findCondition } from './notes.js';

export type Phase = 'Healthy' | 'Progressing' | 'Paused' | 'Degraded';

/** What stands between a status and Healthy, in the words that Argo Rollouts' clients know. */
export function shortfallOf(w: World, status: RolloutStatus): string | undefined {
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, currentPodHash, stableRS } = status;
  const isBlueGreen = status.currentStepHash === undefined;
  if (updatedReplicas < w.replicas) return 'more replicas need to be updated';
  if (availableReplicas < updatedReplicas) return 'updated replicas are still becoming available';
  // At 0 replicas, a Service that was never pinned is left that way.
  const active = status.blueGreen?.activeSelector ?? (w.replicas === 0 ? currentPodHash : undefined);
  if (isBlueGreen && active !== currentPodHash) return 'active service cutover pending';
  if (isBlueGreen && stableRS !== currentPodHash) {
    return closedGate(w)
      ? 'waiting for analysis to complete'
      : 'waiting for post-promotion verification to complete';
  }
  if (!isBlueGreen && !isRouted(w) && replicas > updatedReplicas)
    return 'old replicas are pending termination';
  if (stableRS !== currentPodHash) return 'waiting for all steps to complete';
  // The count above includes old revisions that are only waiting to be scaled down.
  const current = w.replicaSets.find(set => set.hash === currentPodHash);
  if ((current?.available ?? 0) < w.replicas) return 'updated replicas are still becoming available';
  return undefined;
}

/** The first that matches wins. */
export function phaseOf(
  w: World,
  status: RolloutStatus,
  conditions: RolloutCondition[],
  shortfall?: string,
): { phase: Phase; message?: string } {
  const degraded = [
    findCondition({ conditions }, 'InvalidSpec'),
    findCondition({ conditions }, 'Progressing'),
  ].find(
    condition =>
      condition && ['InvalidSpec', 'RolloutAborted', 'ProgressDeadlineExceeded'].includes(condition.reason),
  );
  if (degraded) return { phase: 'Degraded', message: `${degraded.reason}: ${degraded.message}` };
  if (w.spec.paused) return { phase: 'Paused', message: 'manually paused' };
  const [pause] = status.pauseConditions ?? [];
  if (pause) return { phase: 'Paused', message: pause.reason };
  if (isRestartPending({ spec: w.spec, status }))
    return { phase: 'Progressing', message: 'rollout is restarting' };
  return shortfall ? { phase: 'Progressing', message: shortfall } : { phase: 'Healthy' };
}
