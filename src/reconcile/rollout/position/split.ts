/** The arithmetic between weights and pods. */

export interface Sizes {
  readonly canary: number;
  readonly stable: number;
}

export const podsForWeight = (replicas: number, weight: number, maxWeight: number): number =>
  Math.ceil((replicas * weight) / maxWeight);

/** The most weight that some available pods can carry. */
export const weightForPods = (replicas: number, pods: number, maxWeight: number): number =>
  pods >= replicas ? maxWeight : Math.floor((maxWeight * pods) / replicas);

/**
 * Without a router, the canary's share of the pods is its share of the traffic. This is the split that
 * comes nearest to a weight, with one extra pod if surge allows. Ties round towards the canary, and a
 * weight between 0 and 100 leaves neither side empty if that can be helped.
 */
export function splitPods(replicas: number, weight: number, surge: number): Sizes {
  if (replicas === 0) return { canary: 0, stable: 0 };
  const exact = (replicas * weight) / 100;
  const mayBeEmpty = replicas === 1 && surge === 0;
  const totals = surge > 0 ? [replicas, replicas + 1] : [replicas];

  let best = { canary: 0, stable: replicas, error: Infinity };
  for (const total of totals) {
    const mayRoundUp = mayBeEmpty || Math.ceil(exact) < total;
    const isTie = mayRoundUp && (total * weight) % 100 === 50;
    const candidates = [
      { canary: Math.ceil(exact), allowed: mayRoundUp },
      { canary: Math.floor(exact), allowed: !isTie && (mayBeEmpty || Math.floor(exact) > 0) },
    ];
    for (const { canary, allowed } of candidates) {
      const error = Math.abs((canary * 100) / total - weight);
      if (allowed && error < best.error) best = { canary, stable: total - canary, error };
    }
  }
  return { canary: best.canary, stable: best.stable };
}
