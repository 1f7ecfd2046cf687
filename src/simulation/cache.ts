import type { Kind, KubeObject } from '../api/object.js';
import { matchesSelector } from '../api/selector.js';
import type { Failure } from '../dsl/action.js';
import { Cache } from '../engine/cache.js';
import { Store, type Scope } from '../engine/store.js';
import { WatchState, type WatchListener } from '../engine/watch-state.js';
import { collectionId, type ApiServer, type WatchEvent } from './api-server.js';

/** An informer whose requests are answered only when it is told to. */
class Watch<T extends KubeObject = KubeObject> extends WatchState<T> {
  /** The version of its last list. Infinity while it has no watch. */
  listedAt = Infinity;
  /** The changes that it has yet to bring, while it is silent. */
  backlog?: WatchEvent[];
  /** Its next list is slow, and comes only with `relist` or `resume`. */
  isHeld = false;
  /** What the server answers its lists with. */
  refusal?: Failure;

  constructor(
    store: Store<T>,
    private readonly server: ApiServer,
    private readonly listener: WatchListener,
  ) {
    super(store, listener);
  }

  start(): void {
    this.availability = 'loading';
    this.hangUp();
  }

  cut(): void {
    this.broke();
    this.hangUp();
    this.isHeld = true;
  }

  list(): void {
    const { store, server, refusal } = this;
    this.hangUp();
    this.isHeld = false;
    if (refusal) {
      this.giveUp(refusal);
      return;
    }
    this.listedAt = server.history.length;
    store.beginList();
    store.addPage(server.list(store.kind.resource).filter(object => this.selects(object)));
    this.listed(String(this.listedAt));
    this.watching();
  }

  show({ type, object }: WatchEvent): void {
    this.listener.changed(this.store.event(this.selects(object) ? type : 'DELETED', object));
  }

  private hangUp(): void {
    this.listedAt = Infinity;
    this.backlog = undefined;
  }

  private selects({ metadata }: WatchEvent['object']): boolean {
    return matchesSelector(this.store.labelSelector, metadata.labels ?? {});
  }
}

/** The product's cache, fed by watches that move only when they are told to. Without a `kind`, a method concerns all. */
export class SimulatedCache extends Cache {
  private readonly watches: Watch[] = [];
  private readonly byCollection = new Map<string, Watch[]>();
  private delivered: number;

  constructor(
    private readonly server: ApiServer,
    isReconciled: (kind: Kind<KubeObject>) => boolean,
    /** That of the kinds that are reconciled. */
    scope: Scope,
  ) {
    super(
      (kind, listener) =>
        this.add(new Watch(new Store(kind, isReconciled(kind) ? scope : {}), server, listener)),
      isReconciled,
    );
    this.delivered = server.history.length;
  }

  /** The watches that have just been started get their lists, and so do those that these lists start again. */
  load(): void {
    const isDue = ({ availability, isHeld }: Watch) => availability === 'loading' && !isHeld;
    for (let watch; (watch = this.watches.find(isDue));) watch.list();
  }

  /** Lets the watches catch up, by at most this many changes. */
  deliver(count = Infinity): void {
    const { history } = this.server;
    for (let event, left = count; left > 0 && (event = history[this.delivered]); left--) {
      this.delivered++;
      for (const watch of this.byCollection.get(collectionId(event.resource)) ?? []) {
        if (watch.listedAt >= this.delivered) continue;
        if (watch.backlog) watch.backlog.push(event);
        else watch.show(event);
      }
    }
  }

  /** The watches bring nothing, and the controller does not know. */
  silence(kind?: string): void {
    for (const watch of this.of(kind)) if (watch.listedAt < Infinity) watch.backlog ??= [];
  }

  /** The watches break, and their lists are slow to come. */
  cut(kind?: string): void {
    for (const watch of this.of(kind)) watch.cut();
  }

  /** The watches break, and their lists fail until `resume`. */
  refuse(kind: string, refusal: Failure): void {
    for (const watch of this.of(kind)) Object.assign(watch, { refusal }).list();
  }

  /**
   * The server has gone back to an earlier moment. Each watch is connected to one that is no more, and brings
   * nothing until it breaks.
   */
  strand(): void {
    for (const watch of this.watches) Object.assign(watch, { listedAt: Infinity, backlog: undefined });
    this.delivered = this.server.history.length;
  }

  /** The silent watches bring all that they have missed, in order, and the broken ones list. */
  resume(): void {
    for (const watch of this.watches) {
      const { backlog = [] } = watch;
      watch.backlog = watch.refusal = undefined;
      for (const event of backlog) watch.show(event);
    }
    for (const watch of this.watches) if (watch.listedAt === Infinity) watch.list();
    this.load();
  }

  /** Jumps to the present, over every state in between. */
  relist(kind?: string): void {
    for (const watch of this.of(kind)) watch.list();
    this.load();
  }

  private of(kind?: string): Watch[] {
    return this.watches.filter(({ store }) => kind === undefined || store.kind.resource.kind === kind);
  }

  private add<T extends KubeObject>(watch: Watch<T>): Watch<T> {
    const id = collectionId(watch.store.kind.resource);
    this.watches.push(watch);
    this.byCollection.set(id, [...(this.byCollection.get(id) ?? []), watch]);
    return watch;
  }
}
