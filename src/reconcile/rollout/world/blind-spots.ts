import { AnalysisRuns, AnalysisTemplates, ClusterAnalysisTemplates } from '../../../api/kinds/analysis.js';
import { Experiments } from '../../../api/kinds/experiment.js';
import { Hpas } from '../../../api/kinds/hpa.js';
import { ReplicaSets } from '../../../api/kinds/replica-set.js';
import { Rollouts, type Rollout } from '../../../api/kinds/rollout.js';
import { Services } from '../../../api/kinds/service.js';
import { ControllerRevisions, StatefulPods } from '../../../api/kinds/stateful-set.js';
import { VersionedConfigs } from '../../../api/kinds/versioned-config.js';
import { workloadKind } from '../../../api/kinds/workload.js';
import type { Kind, KubeObject } from '../../../api/object.js';
import type { View } from '../../../dsl/reconciler.js';
import { analysesIn } from './analyses.js';
import { hookTemplates } from './hooks.js';

/** A kind that a Rollout uses, and that cannot be watched. What the cache lacks of it then proves nothing. */
export interface BlindSpot {
  readonly kind: string;
  readonly cause: string;
}

type AnyKind = Kind<KubeObject>;

/** No spec names these kinds, so their absence is never a spec's fault. */
const CORE: readonly AnyKind[] = [ReplicaSets, Services, Hpas, AnalysisRuns, Experiments];

/**
 * The view for one Rollout, which waits only for the kinds that this pass needs, and the blind spots that it has met.
 * Every Rollout looks for leftover Services and runs, but one that uses none can do without them.
 */
export function viewFor(view: View, rollout: Rollout, usesServices: boolean) {
  const { spec, status } = rollout;
  const unused: AnyKind[] = [
    ...(usesServices ? [] : [Services]),
    ...(analysesIn(spec).length + hookTemplates(rollout).length > 0 ? [] : [AnalysisRuns]),
    ...(spec.strategy?.canary?.steps?.some(step => step.experiment) ? [] : [Experiments]),
  ];
  const onlyForUpdates = [
    ...[AnalysisRuns, Experiments, AnalysisTemplates, ClusterAnalysisTemplates, VersionedConfigs],
    ...[ControllerRevisions, StatefulPods],
    workloadKind(spec.workloadRef?.kind),
  ];
  const spared = new Set([Hpas, ...unused, ...(status?.abort ? onlyForUpdates : [])]);
  const lastSeen = view.lastSeen ?? view;
  const touched = new Set<AnyKind>();
  const of = (kind: AnyKind): View => {
    if (kind !== Rollouts) touched.add(kind);
    return spared.has(kind) ? lastSeen : view;
  };

  const own: View = {
    get: (kind, namespace, name) => of(kind).get(kind, namespace, name),
    indexed: (kind, index) => of(kind).indexed(kind, index),
    availability: kind => of(kind).availability(kind),
    isLoaded: view.isLoaded?.bind(view),
  };
  const blindSpots = (): BlindSpot[] =>
    [...touched].flatMap(kind => {
      const state = unused.includes(kind) ? 'ready' : own.availability(kind);
      const isBlind = typeof state === 'object' && (state.isOutage === true || CORE.includes(kind));
      return isBlind ? [{ kind: kind.resource.kind, cause: state.unavailable }] : [];
    });
  return { view: own, blindSpots };
}

export const blindSpotOf = (
  { blindSpots = [] }: { readonly blindSpots?: readonly BlindSpot[] },
  { resource }: AnyKind,
): BlindSpot | undefined => blindSpots.find(({ kind }) => kind === resource.kind);

/** An HPA only sets a floor under the size, which it enforces itself too. So an update goes on without them. */
export const holdsUpdate = ({ kind }: BlindSpot): boolean => kind !== Hpas.resource.kind;
