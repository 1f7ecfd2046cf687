import type { Revision } from '../../../api/kinds/revision.js';
import { currentStep, goalAt, isRouted } from '../position/goal.js';
import { hasGivenUpOnStable } from '../position/stable.js';
import { surgeCap } from '../position/surge.js';
import { statefulGap } from '../stateful/goal.js';
import { pods } from '../world/language.js';
import { enoughOf } from '../world/strategy.js';
import {
  hasReplicaSets,
  isStateful,
  sizedFor,
  total,
  type ReplicaSetWorld,
  type World,
} from '../world/world.js';
import { canaryMustShrink, stableMustShrink } from './routed.js';

/** The revision has enough available pods for the Rollout's whole size. */
export const isUp = (w: World, set?: Revision): boolean =>
  (set?.available ?? 0) >= enoughOf(w.strategy, w.replicas);

/**
 * What the pods still lack for this step, if anything. They may fit the Rollout's size or the one that
 * they were last sized for, so that an autoscaler which never rests cannot keep a step from ending.
 */
export function podGap(w: World): string | undefined {
  if (!hasReplicaSets(w)) return isStateful(w) ? statefulGap(w) : undefined;
  const gap = podGapAt(w, w.replicas);
  const earlier = w.current && sizedFor(w.current);
  return gap && earlier && w.replicas > 0 && !podGapAt(w, earlier) ? undefined : gap;
}

function podGapAt(w: ReplicaSetWorld, replicas: number): string | undefined {
  const { current, stable } = w;
  if (!current) return 'a ReplicaSet is missing';
  const goal = goalAt(w, replicas);
  // Without a stable revision, the new one has all the pods at every step.
  const wanted = enoughOf(w.strategy, stable ? goal.canary : replicas);
  if (current.available < wanted) {
    const cap = current.size < goal.canary && surgeCap(w);
    const batches = cap ? `; it grows in batches, as maxSurge allows ${pods(cap)} in all` : '';
    return `${current.available} of ${pods(wanted)} of the new revision available${batches}`;
  }
  if (!stable) return undefined;
  if (!current.caughtUp || !stable.caughtUp) return 'the ReplicaSets are being resized';
  if (stableMustShrink(w)) return 'the stable revision has more pods than its traffic needs';
  // After the last step, the promotion itself retires whatever is left.
  if (!currentStep(w)) return undefined;
  if (isRouted(w)) return canaryMustShrink(w) ? 'the canary has more pods than the step wants' : undefined;

  // What is left to do waits for stable's pods.
  if (hasGivenUpOnStable(w)) return undefined;
  const extra =
    Math.max(0, current.pods - goal.canary) + Math.max(0, stable.pods - goal.stable) + total(w.old, 'pods');
  if (extra > 0) return `${pods(extra)} still to be removed`;
  return stable.size < goal.stable
    ? `the stable revision has ${stable.size} of ${pods(goal.stable)}`
    : undefined;
}
