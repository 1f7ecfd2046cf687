import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import { parseTime, SECOND } from '../../api/time.js';
import { trafficGap } from '../traffic/shift.js';
import { currentStep, goalOf } from './canary/goal.js';
import { podGap } from './canary/pod-gap.js';
import { findCondition, hasTimedOut, peakOf, type Peak } from './status/notes.js';
import { backgroundTrial, closedGate } from './trials/due.js';
import { overdueMeasurement } from './trials/overdue.js';
import { total, type World } from './world.js';

/**
 * What counts as progress: a count above its highest so far in this step. Pods that flap, and an autoscaler
 * that moves up and down, change the counts for ever without getting anywhere.
 */
export function presentCounts(w: World): Peak {
  const { size = 0, available = 0 } = w.current ?? {};
  // When a step lowers the weight, or an earlier canary is still leaving, it is stable that has to grow.
  const waitsForStable =
    w.strategy.kind === 'canary' &&
    w.stage === 'updating' &&
    (available >= goalOf(w).canary || total(w.old, 'size') > 0);
  return { size, available, stable: waitsForStable ? (w.stable?.available ?? 0) : 0 };
}

export function hasProgressed(w: World): boolean {
  const [present, peak] = [presentCounts(w), peakOf(w.status)];
  // An update taken over from Argo Rollouts has no peak on record, and gets a full deadline if it has any left.
  if (!peak) return !hasTimedOut(w.status);
  // Pods that we have only now asked for get their time, unless an edit or a scaling added them to others.
  const specIsUnchanged = String(w.status.observedGeneration) === String(w.rollout.metadata.generation);
  return (
    present.available > peak.available ||
    present.stable > peak.stable ||
    (present.size > peak.size && (specIsUnchanged || peak.size === 0)) ||
    wasRetriedUnrecorded(w)
  );
}

/**
 * An abort is acted on before it is recorded, so one that a retry overtakes can take pods away and leave the
 * clock running. Its only trace is an explicit `false`, which our next status write removes.
 */
function wasRetriedUnrecorded({ status, stage, now }: World): boolean {
  const clock = parseTime(findCondition(status, 'Progressing')?.lastUpdateTime) ?? now;
  // Within the same second, renewing the clock would change nothing, and so not be written.
  return stage === 'updating' && status.abort === false && !hasTimedOut(status) && now >= clock + SECOND;
}

/** A wait that is part of the plan, and so no stall. Pauses are told apart by a reason of their own. */
export function isWaitingOnPurpose(w: World, status: RolloutStatus): string | undefined {
  if (w.problems.length > 0) return 'a valid spec';
  if (w.replicas === 0 && !hasTimedOut(w.status) && status.stableRS !== status.currentPodHash)
    return 'the Rollout to be scaled up from 0';
  const { trial } = closedGate(w) ?? (awaitsOnlyMeasurement(w) ? backgroundTrial(w) : undefined) ?? {};
  return trial && !(trial.awaitsTraffic && trafficGap(w)) && status.currentPodHash === w.status.currentPodHash
    ? `${trial.resource.kind} ${trial.metadata.name}`
    : undefined;
}

/** Pods that never come up give no data either, and that is a stall. */
const awaitsOnlyMeasurement = (w: World): boolean =>
  overdueMeasurement(w) !== undefined && !currentStep(w) && !podGap(w) && !trafficGap(w);
