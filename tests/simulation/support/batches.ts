import { canarySize, stableSize } from '../../../src/reconcile/rollout/pods/routed.js';
import { nextWeight } from '../../../src/reconcile/rollout/traffic/next.js';
import { budgetOf } from '../../../src/reconcile/rollout/world/strategy.js';
import { worldOf } from '../../../src/reconcile/rollout/world/world.js';
import { healthy, MINUTE, ROUTED } from './release.js';

/** The real sizing and weight rules on three numbers: two sizes and a weight. With no pods and no engine, any size is cheap. */

/** A real world at the start of a routed update, with each Service on its revision. */
function worldAtStart(canary) {
  const strategy = { canary: { ...ROUTED, dynamicStableScale: true, ...canary } };
  const release = healthy({ replicas: 4, strategy });
  release.setImage('web:2').cluster.run(MINUTE, () => release.weight > 0);
  const { observed } = release.sent.find(({ action }) => /give the canary weight [1-9]/.test(action.reason));
  return worldOf(observed, observed.rollout, release.cluster.now);
}

/**
 * Gives a function that plays an update of some size until nothing moves. Stable's pods go one round late.
 * `fullWeight` is the Rollout's part of the route, and `readyOf` says how many of the canary's pods turn ready.
 */
export function batchesOf(canary, { maxTrafficWeight = 100, fullWeight, readyOf = pods => pods } = {}) {
  const start = worldAtStart(canary);
  const trafficRouting = { ...start.strategy.trafficRouting, maxTrafficWeight };
  const strategy = { ...start.strategy, trafficRouting };
  const [channel] = start.channels;
  const routers = channel.routers.map(each => ({ ...each, routes: { ...each.routes, fullWeight } }));

  return replicas => {
    const [stable, current] = [
      { ...start.stable, size: replicas, pods: replicas, available: replicas },
      { ...start.current, size: 0, pods: 0, available: 0 },
    ];
    const route = { ...channel, routers, weights: [0] };
    const world = {
      ...start,
      strategy,
      replicas,
      budget: budgetOf(strategy, replicas),
      stable,
      current,
      replicaSets: [stable, current],
      channels: [route],
    };
    let peak = replicas;
    for (let round = 0; round < 10 * (replicas + maxTrafficWeight); round++) {
      // Facts are remembered for each world, so each round has its own.
      const w = { ...world };
      const next = { stable: stableSize(w), canary: canarySize(w).size, weight: nextWeight(w, route) };
      const isStill =
        next.weight === route.weights[0] &&
        next.stable === stable.size &&
        next.canary === current.size &&
        stable.pods === stable.size;
      if (isStill) return { ...next, peak };

      peak = Math.max(peak, next.canary + Math.max(stable.size, next.stable));
      Object.assign(stable, { pods: stable.size, size: next.stable, available: next.stable });
      Object.assign(current, { pods: next.canary, size: next.canary, available: readyOf(next.canary) });
      route.weights[0] = next.weight;
    }
    throw new Error(`an update of ${replicas} replicas never came to rest`);
  };
}
