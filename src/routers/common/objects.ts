import * as E from 'fp-ts/lib/Either.js';
import * as J from 'fp-ts/lib/Json.js';
import * as t from 'io-ts';
import { sameJson } from '../../api/json.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { OUR_MANAGER, TRAFFIC_MANAGER } from '../../api/names.js';
import {
  childrenOf,
  controlledBy,
  decoder,
  targetOf,
  type Kind,
  type KubeObject,
  type Labels,
  type Resource,
} from '../../api/object.js';
import { notFound, type Problem } from '../../api/problem.js';
import { ROLLOUTS } from '../../api/resources.js';
import { shallow } from '../../api/schema/codec.js';
import type { Write } from '../../dsl/action.js';
import type { Key, View } from '../../dsl/reconciler.js';
import {
  editAnnotations,
  editMap,
  giveUpFields,
  guardedPatch,
  pointer,
  remove,
  set,
  test,
} from '../../dsl/writes.js';
import { doubtAbout, type Doubt } from './acceptance.js';
import type { RouterContext } from './router.js';

/** Finding and editing a user's routing objects, for every router. */

/** `spec` is whole: it also holds the fields that its type does not name, and an edit must keep them. */
export interface RouteObject<Spec> extends KubeObject {
  readonly spec: Spec;
  readonly doubt?: Doubt;
}

/** Call it once per resource, at the top of a module: each Kind has a watch of its own. */
export const routeKind = <Spec>(resource: Resource, spec: t.Type<Spec>): Kind<RouteObject<Spec>> => ({
  resource,
  decode: decoder(t.type({ spec: shallow.pipe(spec) }), (raw, metadata) => ({
    metadata,
    spec: raw.spec,
    doubt: doubtAbout(raw, resource.kind, metadata),
  })),
});

/** An object, if it is known, and what stands in the way of using it. */
export interface Lookup<T> {
  readonly object?: T;
  readonly problems: readonly Problem[];
}

/** `field` is the setting that names the object, relative to the router's own settings. */
export function lookUp<T extends KubeObject>(
  view: View,
  kind: Kind<T>,
  { namespace, name, field }: { namespace: string; name: string; field: string },
): Lookup<T> {
  const availability = view.availability(kind);
  const object = view.get(kind, namespace, name);
  // What was last seen of a route still says which pods it needs.
  if (typeof availability === 'object')
    return { object, problems: [{ field, message: availability.unavailable }] };
  return object ? { object, problems: [] } : { problems: [notFound(field, kind.resource.kind, name)] };
}

/** Of several API versions of one kind, the first that the cluster serves. Later ones are not watched. */
export const servedKind = <T extends KubeObject>(
  view: View,
  kinds: readonly [Kind<T>, ...Kind<T>[]],
): Kind<T> => kinds.find(kind => typeof view.availability(kind) !== 'object') ?? kinds[0];

/** A file that `lint` reads may have no namespace yet, and could then be applied to any. */
export const isSameNamespace = (a: string, b: string): boolean => a === b || a === '' || b === '';

/** A weight that is relative to `total`, out of `maxWeight`. Any traffic at all counts as at least 1. */
export const shareOf = (weight: number, total: number, maxWeight: number): number =>
  total > 0 ? Math.min(maxWeight, Math.ceil((weight * maxWeight) / total)) : 0;

export interface RouteEdit<Spec> {
  /** The top-level fields of the spec as they should be. Those not given stay, and undefined removes one. */
  readonly spec?: Partial<Spec>;
  /** Likewise, by key. */
  readonly annotations?: Readonly<Record<string, string | undefined>>;
  readonly labels?: Readonly<Record<string, string | undefined>>;
}

/**
 * The next write, if any, that brings a user's object to `wanted`. Once it is there and `atRest`, one more
 * write gives the fields up, so that the user's next apply needs no force.
 */
export function editRoute<Spec extends object>(
  { resource }: { readonly resource: Resource },
  object: RouteObject<Spec>,
  wanted: RouteEdit<Spec>,
  atRest: boolean,
): Write[] {
  const live = new Map<string, unknown>(Object.entries(object.spec));
  const specEdits = Object.entries<unknown>(wanted.spec ?? {})
    .filter(([key, value]) => !sameJson(live.get(key), value))
    .map(([key, value]) =>
      value === undefined ? remove(pointer('spec', key)) : set(pointer('spec', key), value),
    );
  const { annotations, hasAnnotations } = object.metadata;
  const operations = [
    // Only a change of the spec moves the generation, so a user's edit is never overwritten.
    ...(specEdits.length > 0 ? [test('/metadata/generation', object.metadata.generation), ...specEdits] : []),
    // Nor is what another Rollout has just put in an annotation that they share.
    ...Object.entries(wanted.annotations ?? {})
      .filter(([key, value]) => hasAnnotations && annotations[key] !== value)
      .map(([key]) => test(pointer('metadata', 'annotations', key), annotations[key])),
    ...editAnnotations(object, wanted.annotations ?? {}),
    ...editMap('/metadata/labels', object.metadata.labels, wanted.labels ?? {}),
  ];
  if (operations.length > 0) return [guardedPatch(resource, object, TRAFFIC_MANAGER, operations)];
  return atRest ? giveUpFields(resource, object, TRAFFIC_MANAGER) : [];
}

/** An annotation that holds JSON. One that does not fit the codec counts as absent. */
export function jsonAnnotation<T>({ metadata }: KubeObject, key: string, codec: t.Type<T>): T | undefined {
  const text = metadata.annotations[key];
  const parsed = text === undefined ? undefined : J.parse(text);
  const value: unknown = parsed && E.isRight(parsed) ? parsed.right : undefined;
  return codec.is(value) ? value : undefined;
}

export const managedRouteNames = ({ canary }: RouterContext): string[] =>
  (canary.trafficRouting?.managedRoutes ?? []).map(({ name }) => name);

/** What a kind's index says that a Rollout holds. It starts no watch, as most Rollouts never use the kind. */
export const claimedBy = <T extends KubeObject>(
  view: View,
  kind: Kind<T>,
  { namespace, name }: Key,
): readonly T[] =>
  view.isLoaded?.(kind) === false ? [] : view.indexed(kind, childrenOf('Rollout', namespace, name));

export const byController = ({ metadata: { namespace, controller } }: KubeObject): string[] =>
  controller ? [childrenOf(controller.kind, namespace, controller.name)] : [];

/** With neither an object nor a problem, the child can be created. `mayAdopt` recognises one that lost its owner. */
export function lookUpChild<T extends KubeObject>(
  view: View,
  kind: Kind<T>,
  { metadata: { namespace, uid } }: Rollout,
  { name, field, mayAdopt }: { name: string; field: string; mayAdopt: (orphan: T) => boolean },
): Lookup<T> {
  const found = lookUp(view, kind, { namespace, name, field });
  if (!found.object) return view.availability(kind) === 'ready' ? { problems: [] } : found;
  const { controller } = found.object.metadata;
  if (controller ? controller.uid === uid : mayAdopt(found.object)) return found;
  return {
    problems: [{ field, message: `${kind.resource.kind} "${name}" exists, and is not this Rollout's` }],
  };
}

export function createChild(
  resource: Resource,
  rollout: Rollout,
  metadata: { name: string; labels?: Labels; annotations?: Labels },
  spec: object,
): Write {
  const { apiVersion, kind } = resource;
  const { namespace } = rollout.metadata;
  const ownerReferences = [controlledBy(ROLLOUTS, rollout)];
  return {
    verb: 'create',
    target: { resource, namespace, name: metadata.name },
    manager: OUR_MANAGER,
    body: { apiVersion, kind, metadata: { ...metadata, namespace, ownerReferences }, spec },
  };
}

export const deleteChild = (resource: Resource, child: KubeObject): Write => ({
  verb: 'delete',
  target: targetOf(resource, child),
  uid: child.metadata.uid,
});
