import type { CanaryStep, CanaryStrategy } from '../../../api/schema/rollout.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { maxWeightOf, type ManagedRoute } from '../../../routers/common/router.js';
import { analysesOfStep, canaryServicesIn } from '../world/analyses.js';
import { stepsChanged } from '../world/strategy.js';
import { isWithheld, scaledSize, type World } from '../world/world.js';
import { isFastTracked } from './rollback.js';

/** What the stored step asks for. The sizing and traffic rules work out how to get there safely. */
export interface Goal extends Sizes {
  readonly weight: number;
  /** The weight of the steps that are already done. */
  readonly reachedWeight: number;
  /** `setCanaryScale` has sized the canary apart from its traffic. */
  readonly scaledByHand: boolean;
  readonly managedRoutes: readonly ManagedRoute[];
}

export const canaryOf = ({ strategy }: World): CanaryStrategy => (strategy.kind === 'canary' ? strategy : {});

export const stepsOf = (w: World): readonly CanaryStep[] => canaryOf(w).steps ?? [];

export const stepIndex = (w: World): number =>
  Math.min(Math.max(0, w.status.currentStepIndex ?? 0), stepsOf(w).length);

export const currentStep = (w: World): CanaryStep | undefined => stepsOf(w)[stepIndex(w)];

/** A spec that is invalid or not yet taken up may have lost a router that still carries traffic. */
export const isRouted = (w: World): boolean =>
  canaryOf(w).trafficRouting !== undefined || (!w.isValid && w.status.canary?.weights !== undefined);

export const maxWeight = (w: World): number => Math.max(1, maxWeightOf(canaryOf(w)));

export const goalOf = oncePerWorld((w: World): Goal => goalAt(w, w.replicas));

/** The goal for a Rollout of this size. */
export function goalAt(w: World, replicas: number): Goal {
  const idle = { weight: 0, reachedWeight: 0, scaledByHand: false, managedRoutes: [] };
  // A revision whose ReplicaSet is deleted can serve no share, whatever its step asks for.
  if (w.stage !== 'updating' || !w.current || isWithheld(w)) return { ...idle, canary: 0, stable: replicas };
  if (stepsChanged(w.spec, w.status) || !w.spec.strategy?.canary)
    return hold(w, replicas, { done: [], reachedWeight: 0, stepWeight: presentWeight(w) });

  const steps = stepsOf(w);
  const atEnd = isFastTracked(w) || !currentStep(w);
  const done = isFastTracked(w) ? [] : steps.slice(0, stepIndex(w));
  const begun = atEnd ? [] : steps.slice(0, stepIndex(w) + 1);
  const weight = atEnd ? maxWeight(w) : lastWeight(w, begun);
  const reachedWeight = Math.min(weight, lastWeight(w, done));
  if (w.held) return hold(w, replicas, { done, reachedWeight, stepWeight: weight });
  const goal = { ...sizesFor(w, replicas, weight, begun), weight, reachedWeight };
  return goal.canary === 0 && needsTestPod(w)
    ? { ...goal, canary: Math.min(1, replicas), weight: 0, reachedWeight: 0 }
    : goal;
}

/** A gate that tests through the canary Service needs a new pod behind it, even before that is to have traffic. */
function needsTestPod(w: World): boolean {
  const step = currentStep(w);
  return step !== undefined && isRouted(w) && canaryServicesIn(w, analysesOfStep(step)).length > 0;
}

interface Position {
  readonly done: readonly CanaryStep[];
  readonly reachedWeight: number;
  /** The weight that the step in hand is making for. */
  readonly stepWeight: number;
}

/** A held update keeps the canary where it is, except to keep up with scaling at the weight that it has reached. */
function hold(w: World, replicas: number, { done, reachedWeight, stepWeight }: Position): Goal {
  const reached = sizesFor(w, replicas, reachedWeight, done);
  const weight = Math.max(reachedWeight, Math.min(stepWeight, presentWeight(w)));
  const size = w.current?.size ?? 0;
  if (isRouted(w)) {
    const scaled = w.current ? scaledSize(w, w.current, replicas) : 0;
    const carrying = sizesFor(w, replicas, weight, done);
    // What a shrinking stable gives up, the canary must carry, even if the step is not yet recorded as done.
    const fewest = canaryOf(w).dynamicStableScale ? carrying.canary : reached.canary;
    const canary = Math.max(fewest, Math.min(scaled, size));
    return { ...reached, canary, stable: carrying.stable, weight, reachedWeight };
  }
  const limit = sizesFor(w, replicas, stepWeight, done);
  const canary = Math.max(reached.canary, Math.min(size, limit.canary));
  return { ...reached, canary, stable: Math.max(replicas - canary, limit.stable), weight, reachedWeight };
}

function presentWeight(w: World): number {
  if (isRouted(w)) {
    const { canary } = w.status.canary?.weights ?? {};
    const recorded = canary?.podTemplateHash === w.current?.hash ? (canary?.weight ?? 0) : 0;
    const live = w.channels
      .filter(channel => channel.canary?.hash === w.current?.hash)
      .flatMap(channel => channel.weights);
    return Math.max(recorded, ...live);
  }
  const [canary, stable] = [w.current?.size ?? 0, w.stable?.size ?? 0];
  return canary === 0 ? 0 : Math.ceil((100 * canary) / (canary + stable));
}

function lastWeight(w: World, steps: readonly CanaryStep[]): number {
  const weight = steps.findLast(step => step.setWeight !== undefined)?.setWeight ?? 0;
  return Math.min(Math.max(0, weight), maxWeight(w));
}

function sizesFor(w: World, replicas: number, weight: number, steps: readonly CanaryStep[]) {
  if (!isRouted(w))
    return { ...splitPods(replicas, weight, w.budget.surge), scaledByHand: false, managedRoutes: [] };

  const managedRoutes = managedRoutesAfter(w, steps);
  const scale = steps.findLast(step => step.setCanaryScale)?.setCanaryScale;
  const byHand = scale?.matchTrafficWeight ? {} : (scale ?? {});
  const byWeight = podsToCarry(w, byHand.weight ?? loadOf(w, weight), replicas);
  const scaledByHand = byHand.replicas !== undefined || byHand.weight !== undefined;
  // A header route at weight 0 still needs a pod to lead to.
  const fewest = managedRoutes.length > 0 && !scaledByHand ? podsToCarry(w, 1, replicas) : 0;
  const canary = replicas === 0 ? 0 : Math.max(byHand.replicas ?? byWeight, fewest);
  // A canary that is scaled to 0 takes no traffic, whatever its weight.
  const stableWeight = maxWeight(w) - (canary > 0 ? weight : 0);
  return {
    canary,
    stable: canaryOf(w).dynamicStableScale ? podsToCarry(w, stableWeight, replicas) : replicas,
    scaledByHand,
    managedRoutes,
  };
}

const fullWeight = (w: World): number =>
  Math.min(
    maxWeight(w),
    ...w.channels.flatMap(({ routers }) => routers.flatMap(({ routes }) => routes.fullWeight ?? [])),
  );

/** The share of the Rollout's own traffic that a canary has at this weight. Other backends may have the rest of a route. */
export const loadOf = (w: World, weight: number): number =>
  Math.min(maxWeight(w), Math.ceil((weight * maxWeight(w)) / fullWeight(w)));

/** The most weight that a canary's pods can carry. */
export const weightForCanary = (w: World, pods: number): number =>
  pods >= w.replicas ? maxWeight(w) : weightForPods(w.replicas, pods, fullWeight(w));

/** The size for a share of routed traffic, lifted to `minPodsPerReplicaSet`. */
export function podsToCarry(w: World, weight: number, replicas = w.replicas): number {
  const size = podsForWeight(replicas, Math.max(0, weight), maxWeight(w));
  return size === 0 ? 0 : Math.max(size, Math.min(replicas, canaryOf(w).minPodsPerReplicaSet ?? 0));
}

/** The last step that names a route decides it, and one without `match` removes it. */
function managedRoutesAfter(w: World, steps: readonly CanaryStep[]): ManagedRoute[] {
  return (canaryOf(w).trafficRouting?.managedRoutes ?? []).flatMap(({ name }): ManagedRoute[] => {
    const { setHeaderRoute: header, setMirrorRoute: mirror } =
      steps.findLast(step => step.setHeaderRoute?.name === name || step.setMirrorRoute?.name === name) ?? {};
    if (header?.name === name) return header.match?.length ? [{ name, header }] : [];
    return mirror?.match?.length ? [{ name, mirror }] : [];
  });
}

interface Sizes {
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
