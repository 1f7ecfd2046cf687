import type { Saver } from '../../api/saved/censor.js';
import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import type { Service, ServicePort } from '../../api/kinds/service.js';
import type { KubeObject, Labels, Resource, Target } from '../../api/object.js';
import type { Problem } from '../../api/problem.js';
import type { LabelSelector } from '../../api/schema/pod.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import type { SetHeaderRoute, SetMirrorRoute } from '../../api/schema/traffic.js';
import type { KubeEvent, Write } from '../../dsl/action.js';
import type { WeightedAction } from '../../dsl/aws-calls.js';
import type { Results } from '../../dsl/call.js';
import type { SetTraffic } from '../../dsl/plugin-calls.js';
import type { Key, View } from '../../dsl/reconciler.js';
import type { Doubt } from './acceptance.js';
import type { Adoption } from './adoption.js';

/** How a route tells the stable pods from the canary's. Routers with the same answer share those selectors. */
export type Backends = 'services' | 'pingPong' | 'subsets';

export type Feature = 'headerRoutes' | 'mirrorRoutes' | 'maxTrafficWeight' | 'pingPong' | 'experimentWeights';

/** What a router may know of a Rollout's surroundings, beside its own objects. */
export interface Surroundings {
  /** The Services that the strategy names, where they exist. */
  readonly services: readonly Service[];
  /** For a router that is reached by calls: the ReplicaSets, which hold its records, and what the calls have brought. */
  readonly replicaSets?: readonly ReplicaSet[];
  readonly results?: Results;
}

export interface RouterContext extends Surroundings {
  readonly rollout: Rollout;
  readonly canary: CanaryStrategy;
  /** The Services that now have each role; with ping-pong they swap at every promotion. Empty if unset. */
  readonly stableService: string;
  readonly canaryService: string;
  /** The weight that stands for all traffic. */
  readonly maxWeight: number;
}

/** One side of a split: the revision that it selects, if it is pinned to one. */
export interface Selector {
  readonly hash?: string;
  /** Whether this Rollout has pinned it before. */
  readonly claimed: boolean;
  /** For a subset: what a pod needs to be in it, beside the hash. */
  readonly requires?: readonly RequiredLabels[];
}

export interface RequiredLabels {
  /** What selects them, as a message names it. */
  readonly by: string;
  readonly labels: Labels;
}

/** A subset that a Rollout has pinned, as found by its claim alone. */
export interface ClaimedSubset {
  readonly holder: KubeObject;
  readonly name: string;
  readonly hash: string;
  /** What else it selects. */
  readonly labels: Labels;
}

/** What a router's objects say right now. */
export interface Routes {
  /** Missing or ambiguous routes, or a missing CRD. The routes that were found are still reported and driven. */
  readonly problems: readonly Problem[];
  /** The canary's weight in each route that was found, out of `maxWeight`. */
  readonly weights: readonly number[];
  /** The canary's weight as we last wrote it, if the objects have it on record. A sync may have reset it since. */
  readonly writtenWeight?: number;
  /** Where weight is a share of other backends' traffic too: the weight that is all of the Rollout's. */
  readonly fullWeight?: number;
  /** What the routes' own status has against them. Until there is none, `weights` are only what was written. */
  readonly doubts?: readonly Doubt[];
  /** Whether the proxy has confirmed the weights, where it can be asked. */
  readonly isVerified?: boolean;
  /** For a router that is reached by calls: since when it has owed the confirmation of a change. */
  readonly awaitedSince?: number;
  /** The route cannot be read, and is not known to have been set. It may still be as its owner left it. */
  readonly isUnknown?: boolean;
  /** The revisions that it may lead to until then, whatever the sides select. */
  readonly earlierHashes?: readonly string[];
  /** For a router whose weights AWS can be asked about. */
  readonly actions?: readonly WeightedAction[];
  /** Whether a session stays on the side where it began, whatever the weights are by now. */
  readonly isSticky?: boolean;
  /** Whether a header or mirror route leads to the canary. */
  readonly hasManagedRoutes: boolean;
  /** For a router whose backends are `subsets`. */
  readonly subsets?: { readonly stable?: Selector; readonly canary?: Selector };
  /** The ports of the Service that those subsets divide. */
  readonly ports?: readonly ServicePort[];
}

export type ManagedRoute =
  | { readonly name: string; readonly header: SetHeaderRoute }
  | { readonly name: string; readonly mirror: SetMirrorRoute };

/** An experiment's pods. Their weight comes out of the stable revision's. */
export interface ExtraDestination {
  readonly serviceName: string;
  readonly podTemplateHash: string;
  readonly weight: number;
  /** Those of its Service. */
  readonly ports?: readonly ServicePort[];
}

/** The next state of the routes. Every difference from the present one is safe, alone and in any order. */
export interface Split {
  readonly canaryWeight: number;
  /** What is left after the canary and `extra`. */
  readonly stableWeight: number;
  /** For subsets. Undefined leaves the subset as it is. */
  readonly canaryHash?: string;
  readonly stableHash?: string;
  readonly extra: readonly ExtraDestination[];
  /** The header and mirror routes that should exist, in the order of `managedRoutes`. */
  readonly managedRoutes: readonly ManagedRoute[];
  /** No update is using the routes, so fields that are back at the user's values can be given up. */
  readonly atRest: boolean;
  /** For subsets: an admission policy keeps their pins. */
  readonly hasSelectorPolicy?: boolean;
  /** When it is planned. */
  readonly now: number;
}

/** The rules add the Rollout to each call. */
export interface RouteCalls {
  readonly calls: readonly Omit<SetTraffic, 'rollout'>[];
  /** No answer says that the weight is set. One that is set and not yet verified is only in doubt. */
  readonly isOwed: boolean;
  readonly wakeAt?: number;
}

/** Its events are recorded on the Rollout once it has succeeded. */
export type RouteWrite = Write & { readonly events?: readonly KubeEvent[] };

/**
 * A router translates between a split and its own objects. It decides nothing: the order of pods,
 * selectors and weights is settled once, in `reconcile/rollout/traffic/shift.ts`.
 */
export interface Router<Objects = unknown> {
  /** Its place under `trafficRouting`, such as `istio`. */
  readonly field: string;
  /** Its name in the `traffic_router` label of metrics. One under `plugins` goes by its key there. */
  readonly label?: string;
  readonly features: readonly Feature[];
  /** What it lacks, and Argo Rollouts runs all the same. Such a step does nothing, and `lint` says so. */
  readonly passesOver?: readonly Feature[];
  /** Whether a Service without endpoints breaks the whole route, even at weight 0. */
  readonly needsEndpoints?: true;
  /** Whether the pods that a Service begins to select must first register with a load balancer. */
  readonly registersTargets?: true;
  isUsed(canary: CanaryStrategy): boolean;
  /** Where the spec leaves it open, its objects decide, once they have been observed. */
  backends(canary: CanaryStrategy, objects?: Objects): Backends;
  /** Checks its own settings, without a cluster. */
  validate(canary: CanaryStrategy): Problem[];
  /** For `lint`: the settings that it takes, and that have no effect. */
  idleSettings?(canary: CanaryStrategy): Problem[];
  /** Looks its objects up in the cache, as plain data. */
  observe(view: View, context: RouterContext): Objects;
  read(objects: Objects, context: RouterContext): Routes;
  /** At most one write per object, and none once the objects show the split. */
  write(objects: Objects, context: RouterContext, split: Split): RouteWrite[];
  /** For a router that is reached by calls. Its writes then only store what it asks, and what it is answered. */
  calls?(context: RouterContext, split: Split): RouteCalls | undefined;
  /**
   * What `explain --save` keeps of its settings, and of its objects' specs by their plural: only what it reads, and
   * what cannot hold a secret.
   */
  readonly saved: { readonly settings: Saver; readonly specs: Readonly<Record<string, Saver>> };
  readonly adoption?: Adoption;
  /** For `simulate`: the least that it accepts in place of an object that it names, and that the file leaves out. */
  standIn(target: Target, canary: CanaryStrategy, rolloutNamespace: string): object | undefined;
  /** The same, for a kind of object that it finds by labels, with the selector that finds it. */
  standInByLabels?(
    resource: Resource,
    canary: CanaryStrategy,
    rolloutNamespace: string,
  ): { selector: LabelSelector; body: object } | undefined;
  /**
   * The next writes that hand back what a Rollout holds and no longer names. It is asked for every Rollout,
   * whichever routers it uses, and without `rollout` once that is deleted.
   */
  release?(view: View, key: Key, rollout?: Rollout): Write[];
  /** For subsets: the objects that hold their pins. */
  pinned?(objects: Objects): KubeObject[];
  /** For subsets: those that a Rollout holds, whatever its spec says, and the writes that pin some of them anew. */
  readonly claims?: {
    observe(view: View, key: Key): ClaimedSubset[];
    repin(subsets: readonly ClaimedSubset[], hash: string, hasSelectorPolicy: boolean): Write[];
  };
}

export const maxWeightOf = (canary: CanaryStrategy): number => canary.trafficRouting?.maxTrafficWeight ?? 100;

export function routerContext(
  rollout: Rollout,
  canary: CanaryStrategy,
  backends: Backends,
  surroundings: Surroundings,
): RouterContext {
  const { pingService = '', pongService = '' } = canary.pingPong ?? {};
  const pingIsStable = rollout.status?.canary?.stablePingPong === 'ping';
  const names =
    backends === 'pingPong'
      ? {
          stableService: pingIsStable ? pingService : pongService,
          canaryService: pingIsStable ? pongService : pingService,
        }
      : { stableService: canary.stableService ?? '', canaryService: canary.canaryService ?? '' };
  return { rollout, canary, ...names, maxWeight: maxWeightOf(canary), ...surroundings };
}
