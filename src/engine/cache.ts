import * as E from 'fp-ts/lib/Either.js';
import {
  decodeMetadata,
  resourceId,
  type Kind,
  type KubeObject,
  type Metadata,
  type Resource,
  type Target,
} from '../api/object.js';
import { resourceOf, type Outcome, type Request } from '../dsl/action.js';
import { memoize } from '../dsl/memoize.js';
import type { Availability } from '../dsl/reconciler.js';
import type { Delta, Store } from './store.js';

/** A store, and whether its watch keeps it current. */
export interface Watched<T extends KubeObject> {
  readonly store: Store<T>;
  readonly availability: Availability;
}

export interface CacheListener {
  changed(delta: Delta): void;
  availabilityChanged?(kind: Kind<KubeObject>): void;
}

const idOf = memoize(resourceId);

/** A store for each kind in use. Its watches tell it what they bring, and it tells its listeners. */
export class Cache {
  private readonly watched = new Map<Kind<KubeObject>, Watched<KubeObject>>();
  private readonly byResource = new Map<string, Store<KubeObject>[]>();
  private readonly listeners: CacheListener[] = [];

  constructor(private readonly startWatch: <T extends KubeObject>(kind: Kind<T>) => Watched<T>) {}

  /** Starts the kind's watch when it is first asked for. */
  watch<T extends KubeObject>(kind: Kind<T>): Watched<T> {
    const known = this.watched.get(kind);
    if (known) return known as Watched<T>;
    const watched = this.startWatch(kind);
    this.watched.set(kind, watched);
    this.byResource.set(idOf(kind.resource), [...this.storesOf(kind.resource), watched.store]);
    return watched;
  }

  isLoaded(kind: Kind<KubeObject>): boolean {
    return this.watched.get(kind)?.availability === 'ready';
  }

  /** Starts no watch: a kind that nothing has needed yet has no objects. */
  all<T extends KubeObject>(kind: Kind<T>): T[] {
    return (this.watched.get(kind) as Watched<T> | undefined)?.store.all() ?? [];
  }

  metadata({ resource, namespace, name }: Target): Metadata | undefined {
    return this.storesOf(resource)
      .map(store => store.get(namespace, name))
      .find(object => object !== undefined)?.metadata;
  }

  /** What is cached already reaches the listener as if it had just been added. */
  subscribe(listener: CacheListener): void {
    this.listeners.push(listener);
    for (const [kind, { store }] of [...this.watched]) {
      for (const after of store.all()) {
        const { namespace, name } = after.metadata;
        listener.changed({ kind, namespace, name, after });
      }
    }
  }

  publish(deltas: readonly Delta[]): void {
    for (const delta of deltas) for (const listener of this.listeners) listener.changed(delta);
  }

  publishAvailability(kind: Kind<KubeObject>): void {
    for (const listener of this.listeners) listener.availabilityChanged?.(kind);
  }

  /**
   * Enters the outcome of a request. `uidBefore` is the target's cached uid from before the request was sent: a 404
   * says nothing about an object that has been created since.
   */
  record(request: Request, outcome: Outcome, uidBefore?: string): void {
    // An evicted pod lives on until it has shut down.
    if (E.isLeft(outcome) || request.verb === 'evict') return;
    const stores = this.storesOf(resourceOf(request));
    const gone = ({ namespace, name }: Target, uid: string | undefined) =>
      uid === undefined ? [] : stores.flatMap(store => store.gone(namespace, name, uid));

    const objects = outcome.right;
    if (request.verb === 'get' && objects.length === 0) this.publish(gone(request.target, uidBefore));
    else if (request.verb === 'delete' && !objects.some(isTerminating))
      this.publish(gone(request.target, request.uid));
    else this.publish(stores.flatMap(store => objects.flatMap(object => store.reply(object))));
  }

  private storesOf(resource: Resource): readonly Store<KubeObject>[] {
    return this.byResource.get(idOf(resource)) ?? [];
  }
}

/** A finalizer or a grace period keeps the object after its delete. */
function isTerminating(raw: unknown): boolean {
  const metadata = decodeMetadata(raw);
  return E.isRight(metadata) && metadata.right.deletionTimestamp !== undefined;
}
