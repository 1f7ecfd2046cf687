import { AnalysisRuns, type AnalysisRun } from '../../../api/kinds/analysis.js';
import { Experiments, type Experiment } from '../../../api/kinds/experiment.js';
import { Hpas, type Hpa } from '../../../api/kinds/hpa.js';
import { orphansFor, ReplicaSets, type ReplicaSet } from '../../../api/kinds/replica-set.js';
import { inArgoForm, isNewFromHelmOrFlux, Rollouts, type Rollout } from '../../../api/kinds/rollout.js';
import { Services, type Service } from '../../../api/kinds/service.js';
import { ClaimedStatefulSets, type StatefulSet } from '../../../api/kinds/stateful-set.js';
import {
  podSelectorOf,
  DrainedDeployments,
  replacesDeployment,
  workloadKind,
  type Workload,
} from '../../../api/kinds/workload.js';
import { childrenOf } from '../../../api/object.js';
import type { Problem } from '../../../api/problem.js';
import type { RolloutSpec } from '../../../api/schema/rollout.js';
import type { Write } from '../../../dsl/action.js';
import type { Availability, Key, PassMemory, View } from '../../../dsl/reconciler.js';
import { claimedBy } from '../../../routers/common/objects.js';
import { routerContext, type ClaimedSubset } from '../../../routers/common/router.js';
import { ROUTERS, routersOf } from '../../../routers/index.js';
import { observeTemplates, type ObservedTemplates } from '../../analysis/templates.js';
import { analysesIn } from './analyses.js';
import { viewFor, type BlindSpot } from './blind-spots.js';
import { observeConfig, type ObservedConfig } from './config.js';
import { observePeers, type Peer } from './group.js';
import { hookTemplates } from './hooks.js';
import { withRouteLimit } from './route-limit.js';
import { lacksRoutingRecord, withRecordedRouting } from './routing.js';
import type { RolloutSettings } from '../../../api/rollout-settings.js';
import { observeStatefulSet, type ObservedStatefulSet } from './stateful.js';

/** All that `reconcile` knows, as plain data. */
export interface Observed {
  readonly key: Key;
  /** Undefined once it is deleted. */
  readonly rollout?: Rollout;
  /** Those of a Rollout of this name, and the orphans that its selector may match. */
  readonly replicaSets: readonly ReplicaSet[];
  /** Those that the strategy names, and those that the Rollout has claimed. */
  readonly services: readonly Service[];
  readonly analysisRuns: readonly AnalysisRun[];
  readonly experiments: readonly Experiment[];
  readonly templates: ObservedTemplates;
  readonly config?: ObservedConfig;
  /** The other members of its group. */
  readonly peers?: readonly Peer[];
  readonly hpa?: Hpa;
  readonly blindSpots?: readonly BlindSpot[];
  readonly workload?: Workload;
  readonly workloadAvailability?: Availability;
  /** For a Rollout that is to take its Deployment's size: the HPA that still aims at that. */
  readonly workloadHpa?: Hpa;
  /** The Deployments that it has scaled down. */
  readonly drained: readonly Workload[];
  readonly stateful?: ObservedStatefulSet;
  /** The StatefulSets whose partition it keeps. */
  readonly claimed?: readonly StatefulSet[];
  readonly routing: RouterObjects;
  /** Why those are too large. */
  readonly routeExcess?: Problem;
  /** The Rollout with the routing of the last valid spec, where an edit has changed that, and its routers' objects. */
  readonly earlier?: { readonly rollout: Rollout; readonly routing: RouterObjects };
  /** Where no routing is on record: the subsets that the Rollout holds, by their router's field. */
  readonly claimedSubsets?: Readonly<Record<string, readonly ClaimedSubset[]>>;
  /** The writes that would hand back the routing objects that the Rollout no longer names. */
  readonly releases: readonly Write[];
  /** For a Rollout that is new from Helm or Flux: the others in its namespace that Argo Rollouts' plugin can read. */
  readonly neighboursInArgoForm?: readonly Rollout[];
  readonly defaults?: RolloutSettings;
  readonly memory: PassMemory;
}

/** Each router's own objects, by its field. */
export type RouterObjects = Readonly<Record<string, unknown>>;

interface NamedService {
  field: string;
  name: string;
}

/** Every Service that a strategy names, with the field that names it. */
export function namedServices({ strategy }: RolloutSpec): NamedService[] {
  const { canary, blueGreen } = strategy ?? {};
  return [
    { field: 'spec.strategy.canary.stableService', name: canary?.stableService },
    { field: 'spec.strategy.canary.canaryService', name: canary?.canaryService },
    { field: 'spec.strategy.canary.pingPong.pingService', name: canary?.pingPong?.pingService },
    { field: 'spec.strategy.canary.pingPong.pongService', name: canary?.pingPong?.pongService },
    { field: 'spec.strategy.blueGreen.activeService', name: blueGreen?.activeService },
    { field: 'spec.strategy.blueGreen.previewService', name: blueGreen?.previewService },
  ].filter((service): service is NamedService => Boolean(service.name));
}

export function observe(whole: View, key: Key, memory: PassMemory): Observed {
  const rollout = whole.get(Rollouts, key.namespace, key.name);
  if (!rollout) return observeWith(whole, whole, key, memory);
  const claimed = (whole.lastSeen ?? whole).indexed(Services, childrenOf('Rollout', key.namespace, key.name));
  const { view, blindSpots } = viewFor(
    whole,
    rollout,
    namedServices(rollout.spec).length + claimed.length > 0,
  );
  return { ...observeWith(view, whole, key, memory), blindSpots: blindSpots() };
}

/** A kind that cannot be watched holds the update if `view` is asked for it, and not if only `whole` is. */
function observeWith(view: View, whole: View, key: Key, memory: PassMemory): Observed {
  const { namespace, name } = key;
  const ours = childrenOf('Rollout', namespace, name);
  const claimed = view.indexed(Services, ours);
  const rollout = view.get(Rollouts, namespace, name);
  const staying = rollout?.metadata.deletionTimestamp ? undefined : rollout;
  const releases = ROUTERS.flatMap(router => router.release?.(view, key, staying) ?? []);
  const analysisRuns = view.indexed(AnalysisRuns, ours);
  const drained = claimedBy(view, DrainedDeployments, key);
  const claimedSets = claimedBy(view, ClaimedStatefulSets, key);
  const leftovers = {
    key,
    releases,
    drained,
    claimed: claimedSets,
    analysisRuns,
    experiments: view.indexed(Experiments, ours),
    memory,
  };
  if (!rollout) return { ...leftovers, replicaSets: [], templates: {}, services: claimed, routing: {} };

  const named = namedServices(rollout.spec).flatMap(
    service => view.get(Services, namespace, service.name) ?? [],
  );
  const services = [...new Set([...named, ...claimed])];
  const { workloadRef } = rollout.spec;
  const workloads = workloadKind(workloadRef?.kind);
  const workload = workloads && view.get(workloads, namespace, workloadRef?.name ?? '');
  const orphans = orphansFor(rollout.metadata, podSelectorOf(rollout.spec, workload));
  const replicaSets = [...view.indexed(ReplicaSets, ours), ...view.indexed(ReplicaSets, orphans)];
  const earlier = withRecordedRouting(rollout, replicaSets);
  // A router that the spec has left is worth waiting for only while the canary has weight in it.
  const forEarlier = rollout.status?.canary?.weights?.canary.weight ? view : whole;
  const routeExcess: Problem[] = [];
  const templates = [
    ...analysesIn(rollout.spec).flatMap(({ analysis }) => analysis.templates ?? []),
    ...hookTemplates(rollout),
  ];
  return {
    ...leftovers,
    rollout,
    replicaSets,
    services,
    templates: observeTemplates(view, namespace, templates),
    config: observeConfig(view, whole, rollout, replicaSets),
    peers: observePeers(view, rollout),
    hpa: view.indexed(Hpas, ours)[0],
    workload,
    stateful: observeStatefulSet(view, rollout, workloadRef && !workload ? claimedSets[0] : undefined),
    workloadAvailability: workloads && view.availability(workloads),
    workloadHpa:
      workload && rollout.spec.replicas === undefined && replacesDeployment(rollout.spec)
        ? view.indexed(Hpas, childrenOf('Deployment', namespace, workload.metadata.name))[0]
        : undefined,
    routing: observeRouting(withRouteLimit(view, routeExcess), rollout, services),
    routeExcess: routeExcess[0],
    earlier: earlier && {
      rollout: earlier,
      routing: observeRouting(withRouteLimit(forEarlier, []), earlier, services),
    },
    claimedSubsets: lacksRoutingRecord(rollout, replicaSets) ? observeClaims(whole, key, rollout) : undefined,
    neighboursInArgoForm: isNewFromHelmOrFlux(rollout)
      ? view.indexed(Rollouts, inArgoForm(namespace))
      : undefined,
  };
}

function observeRouting(view: View, rollout: Rollout, services: readonly Service[]): RouterObjects {
  const canary = rollout.spec.strategy?.canary ?? {};
  return Object.fromEntries(
    routersOf(canary).map(router => [
      router.field,
      router.observe(view, routerContext(rollout, canary, router.backends(canary), { services })),
    ]),
  );
}

/** This starts a watch, so a spec that names only other routers is taken at its word. */
function observeClaims(view: View, key: Key, { spec }: Rollout): Observed['claimedSubsets'] {
  const named = routersOf(spec.strategy?.canary ?? {});
  return Object.fromEntries(
    (named.length > 0 ? named : ROUTERS).map(({ field, claims }) => [
      field,
      claims?.observe(view, key) ?? [],
    ]),
  );
}
