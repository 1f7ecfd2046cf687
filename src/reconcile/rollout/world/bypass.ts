/**
 * Kubernetes takes a StatefulSet's template for its current revision once every pod runs it, and so at 0 replicas too.
 * From then on a pod that is replaced gets that template, whatever the partition, and no abort can take it back.
 */
import { isSettled } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import type { Hold } from './holds.js';
import { stepsChanged } from './strategy.js';
import { isWithinWindow } from './window.js';
import type { World } from './world.js';

type Facts = Omit<World, 'holds' | 'held'>;

/** The update has taken its steps, or may skip them. The stored index says nothing of steps that were edited since. */
export function isPastSteps(w: Facts, status = w.status): boolean {
  const current = w.revisions.find(({ hash }) => hash === status.currentPodHash);
  const stepCount = w.spec.strategy?.canary?.steps?.length ?? 0;
  return (
    status.promoteFull === true ||
    ((status.currentStepIndex ?? 0) >= stepCount && !stepsChanged(w.spec, status)) ||
    (current !== undefined && isWithinWindow(w, current))
  );
}

/** Says that this has happened to a revision that had not earned it, and what to do. */
export function bypassOf(w: Facts, status: RolloutStatus = w.status): string | undefined {
  const { metadata, fallback } = w.stateful?.set ?? {};
  if (!fallback || !status.stableRS || fallback === status.stableRS || isSettled(status)) return undefined;
  if (!status.abort && isPastSteps(w, status)) return undefined;
  const titleOf = (hash: string) => {
    const found = w.revisions.find(each => each.hash === hash);
    return found ? `revision ${found.revision}` : `the stable revision (${hash})`;
  };
  const orGoOn = status.abort ? '' : ', or skip the steps with a full promotion';
  return `Kubernetes has made ${titleOf(fallback)} the current one of StatefulSet "${metadata?.name ?? ''}", as it does at 0 replicas or once every pod runs it, so no pod can go back. Put back the pod template of ${titleOf(status.stableRS)}${orGoOn}`;
}

export const bypassed = {
  name: 'hold-bypassed',
  reason: w => w.stage === 'updating' && bypassOf(w),
  waitingFor: "the stable revision's pod template, or a full promotion",
  next: 'every pod is then replaced by one of the revision that was chosen',
  stopsClock: true,
  yieldsToFullPromote: true,
} as const satisfies Hold;
