/** What `maxSurge` will do behind a router, told before an update has begun. */
import { canaryOf, maxWeight, podsToCarry } from '../../reconcile/rollout/position/goal.js';
import { weightForPods } from '../../reconcile/rollout/position/goal.js';
import { isIgnored, isSticky } from '../../reconcile/rollout/world/channels.js';
import { pods } from '../../reconcile/rollout/world/language.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { routersOf } from '../../routers/index.js';
import { warning, type Warning } from './problem.js';

const CANARY = 'spec.strategy.canary';
/** Bounds the work, as `replicas` and `maxTrafficWeight` may both be huge. */
const MAX_BATCHES = 1000;

const asksForCap = (w: World) => canaryOf(w).maxSurge !== undefined && routersOf(canaryOf(w)).length > 0;

/** Why stable keeps all its pods, and so makes no room. */
function obstacle(w: World): { why: string; fix: string } | undefined {
  if (!canaryOf(w).dynamicStableScale)
    return { why: 'behind a router without dynamicStableScale', fix: 'set dynamicStableScale, or remove it' };
  if (w.channels.some(isSticky))
    return { why: 'with sticky sessions, as stable keeps its pods', fix: 'turn them off, or remove it' };
  if (w.channels.some(isIgnored))
    return { why: "while the proxy ignores the route's weights", fix: 'correct the route' };
  return undefined;
}

export const isCapped = (w: World): boolean => asksForCap(w) && !obstacle(w);

const stepsByHand = (w: World): number[] =>
  (canaryOf(w).steps ?? []).flatMap(({ setCanaryScale: scale }, index) =>
    scale && !scale.matchTrafficWeight ? index : [],
  );

/** The cap, or what the smallest batches need if that is more. */
function mostPods(w: World): number {
  const full = maxWeight(w);
  let most = w.replicas + w.budget.surge;
  for (let weight = 0, batch = 0; weight < full && batch < MAX_BATCHES; batch++) {
    const canary = podsToCarry(w, weight + 1);
    most = Math.max(most, canary + podsToCarry(w, full - weight));
    weight = Math.max(weight + 1, weightForPods(w.replicas, canary, full));
  }
  return most;
}

export function batchesAhead(w: World): string | undefined {
  if (!isCapped(w) || w.replicas === 0) return undefined;
  const except = stepsByHand(w).length > 0 ? ', except under setCanaryScale' : '';
  return `maxSurge makes the canary grow in batches, with up to ${pods(mostPods(w))} in all${except}`;
}

/** Where a written `maxSurge` will not be kept. */
export function surgeWarnings(w: World): Warning[] {
  if (!asksForCap(w)) return [];
  const idle = obstacle(w);
  if (idle) return [warning(`${CANARY}.maxSurge`, `has no effect ${idle.why}`, idle.fix)];
  const needed = mostPods(w) - w.replicas;
  const { minPodsPerReplicaSet = 0 } = canaryOf(w);
  return [
    ...(needed > w.budget.surge
      ? [
          warning(
            `${CANARY}.maxSurge`,
            `allows ${pods(w.budget.surge)} above ${w.replicas}, but the weight needs up to ${needed} to move, and gets them`,
            `raise it to ${needed}${minPodsPerReplicaSet > w.budget.surge ? ', or lower minPodsPerReplicaSet' : ''}`,
          ),
        ]
      : []),
    ...stepsByHand(w).map(index =>
      warning(
        `${CANARY}.steps[${index}].setCanaryScale`,
        'overrides maxSurge, for as long as it sizes the canary',
        'leave room for its pods, or remove it',
      ),
    ),
  ];
}
