import type { Kind, KubeObject, Resource } from '../api/object.js';
import type { Availability } from '../dsl/reconciler.js';
import { matchesSelector, Store, type Delta, type Scope } from '../engine/store.js';
import { collectionId, type ApiServer, type WatchEvent } from './api-server.js';

interface Watch {
  readonly store: Store<KubeObject>;
  /** The version of its last list. */
  listedAt: number;
  /** The changes that it has yet to bring, while it is silent. */
  backlog?: WatchEvent[];
  availability: Availability;
}

export interface CacheListener {
  changed(changes: readonly Delta[]): void;
  availabilityChanged(kind: Kind<KubeObject>): void;
}

/** The product's stores, fed by watches that move only when they are told to. */
export class SimulatedCache {
  private readonly watches = new Map<Kind<KubeObject>, Watch>();
  private readonly byCollection = new Map<string, Watch[]>();
  private delivered: number;

  constructor(
    private readonly server: ApiServer,
    private readonly listener: CacheListener,
    private readonly scopeOf: (kind: Kind<KubeObject>) => Scope,
  ) {
    this.delivered = server.history.length;
  }

  /** How many kinds are watched. */
  get size(): number {
    return this.watches.size;
  }

  /** Starts the kind's watch when it is first asked for. */
  watch<T extends KubeObject>(kind: Kind<T>): { store: Store<T>; availability: Availability } {
    return (this.watches.get(kind) ?? this.start(kind)) as Watch & { store: Store<T> };
  }

  isLoaded(kind: Kind<KubeObject>): boolean {
    return this.watches.get(kind)?.availability === 'ready';
  }

  storesOf(resource: Resource): Store<KubeObject>[] {
    return this.byCollection.get(collectionId(resource))?.map(({ store }) => store) ?? [];
  }

  /** Lets the watches catch up, by at most this many changes. */
  deliver(count = Infinity): void {
    const { history } = this.server;
    for (let event, left = count; left > 0 && (event = history[this.delivered]); left--) {
      this.delivered++;
      for (const watch of this.byCollection.get(collectionId(event.resource)) ?? []) {
        if (watch.listedAt >= this.delivered) continue;
        if (watch.backlog) watch.backlog.push(event);
        else this.show(watch, event);
      }
    }
  }

  /** The watches of a kind bring nothing, while the others go on. With a `denial`, the controller knows why. */
  silence(kind: string, denial?: string): void {
    for (const watch of this.watches.values()) {
      if (watch.store.kind.resource.kind !== kind) continue;
      watch.backlog ??= [];
      if (denial) this.become(watch, { unavailable: denial });
    }
  }

  /** The silent watches bring all that they have missed, in order. */
  resume(): void {
    for (const watch of this.watches.values()) {
      const { backlog = [] } = watch;
      watch.backlog = undefined;
      for (const event of backlog) this.show(watch, event);
      this.become(watch, 'ready');
    }
  }

  /** Jumps to the present, over every state in between: for one kind, or for all. */
  relist(kind?: string): void {
    for (const watch of this.watches.values()) {
      if (kind === undefined || watch.store.kind.resource.kind === kind) this.list(watch);
    }
  }

  private start(kind: Kind<KubeObject>): Watch {
    const store = new Store(kind, this.scopeOf(kind));
    const watch: Watch = { store, listedAt: 0, availability: 'ready' };
    const id = collectionId(kind.resource);
    this.watches.set(kind, watch);
    this.byCollection.set(id, [...(this.byCollection.get(id) ?? []), watch]);
    this.list(watch);
    return watch;
  }

  private list(watch: Watch): void {
    const { store } = watch;
    watch.listedAt = this.server.history.length;
    watch.backlog = undefined;
    store.beginList();
    store.addPage(
      this.server
        .list(store.kind.resource)
        .filter(({ metadata }) => matchesSelector(store.labelSelector, metadata.labels ?? {})),
    );
    this.listener.changed(store.completeList(String(watch.listedAt)));
    this.become(watch, 'ready');
  }

  private show({ store }: Watch, { type, object }: WatchEvent): void {
    const isSelected = matchesSelector(store.labelSelector, object.metadata.labels ?? {});
    this.listener.changed(store.event(isSelected ? type : 'DELETED', object));
  }

  private become(watch: Watch, availability: Availability): void {
    if (watch.availability === availability) return;
    watch.availability = availability;
    this.listener.availabilityChanged(watch.store.kind);
  }
}
