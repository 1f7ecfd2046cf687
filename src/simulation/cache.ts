import type { Kind, KubeObject } from '../api/object.js';
import type { Availability } from '../dsl/reconciler.js';
import { Cache } from '../engine/cache.js';
import { matchesSelector } from '../api/selector.js';
import { Store, type Scope } from '../engine/store.js';
import { collectionId, type ApiServer, type WatchEvent } from './api-server.js';

interface Watch<T extends KubeObject = KubeObject> {
  readonly store: Store<T>;
  /** The version of its last list. */
  listedAt: number;
  /** The changes that it has yet to bring, while it is silent. */
  backlog?: WatchEvent[];
  availability: Availability;
}

/** The product's cache, fed by watches that move only when they are told to. */
export class SimulatedCache extends Cache {
  private readonly watches: Watch[] = [];
  private readonly byCollection = new Map<string, Watch[]>();
  private delivered: number;

  constructor(
    private readonly server: ApiServer,
    scopeOf: (kind: Kind<KubeObject>) => Scope,
  ) {
    super(kind => this.start(new Store(kind, scopeOf(kind))));
    this.delivered = server.history.length;
  }

  /** The watches that have just been started get their first lists. */
  load(): void {
    for (const watch of this.watches) if (watch.availability === 'loading') this.list(watch);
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
    for (const watch of this.watches) {
      if (watch.store.kind.resource.kind !== kind) continue;
      watch.backlog ??= [];
      if (denial) this.become(watch, { unavailable: denial });
    }
  }

  /** The silent watches bring all that they have missed, in order. */
  resume(): void {
    for (const watch of this.watches) {
      const { backlog = [] } = watch;
      watch.backlog = undefined;
      for (const event of backlog) this.show(watch, event);
      this.become(watch, 'ready');
    }
  }

  /** Jumps to the present, over every state in between: for one kind, or for all. */
  relist(kind?: string): void {
    for (const watch of this.watches) {
      if (kind === undefined || watch.store.kind.resource.kind === kind) this.list(watch);
    }
  }

  private start<T extends KubeObject>(store: Store<T>): Watch<T> {
    const watch: Watch<T> = { store, listedAt: Infinity, availability: 'loading' };
    const id = collectionId(store.kind.resource);
    this.watches.push(watch);
    this.byCollection.set(id, [...(this.byCollection.get(id) ?? []), watch]);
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
    this.publish(store.completeList(String(watch.listedAt)));
    this.become(watch, 'ready');
  }

  private show({ store }: Watch, { type, object }: WatchEvent): void {
    const isSelected = matchesSelector(store.labelSelector, object.metadata.labels ?? {});
    this.publish(store.event(isSelected ? type : 'DELETED', object));
  }

  private become(watch: Watch, availability: Availability): void {
    if (watch.availability === availability) return;
    watch.availability = availability;
    this.publishAvailability(watch.store.kind);
  }
}
