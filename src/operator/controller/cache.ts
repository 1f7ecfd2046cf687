import { messageOf } from '../../api/errors.js';
import type { Kind, KubeObject, Metadata, Target } from '../../api/object.js';
import type { Outcome, Request } from '../../dsl/action.js';
import type { Availability } from '../../dsl/reconciler.js';
import { cachedMetadata, record, Store, type Delta, type Scope } from '../../engine/store.js';
import type { KubeClient } from '../../kube/client.js';
import { listAndWatch } from '../../kube/watch.js';
import type { Log } from '../telemetry/log.js';

export interface Watched<T extends KubeObject> {
  readonly store: Store<T>;
  availability: Availability;
  /** When the watch last showed a sign of life, on the monotonic clock. */
  heardAt?: number;
}

export interface WatchHealth {
  readonly kind: string;
  readonly available: boolean;
  readonly ageMs?: number;
}

export interface CacheListener {
  changed(change: Delta): void;
  availabilityChanged(kind: Kind<KubeObject>): void;
}

/** A store for each kind in use, each kept current by its own watch. */
export class Cache {
  private readonly watched = new Map<Kind<KubeObject>, Watched<KubeObject>>();
  private readonly stores: Store<KubeObject>[] = [];
  private readonly listeners: CacheListener[] = [];
  private readonly watches: AbortController[] = [];
  private stopped = false;

  constructor(
    private readonly client: KubeClient,
    private readonly log: Log,
    private readonly scopeOf: (kind: Kind<KubeObject>) => Scope,
  ) {}

  /** What is cached already reaches the listener as if it had just been added. */
  subscribe(listener: CacheListener): void {
    this.listeners.push(listener);
    for (const store of this.stores) {
      const added = store.all().map(after => {
        const { namespace, name } = after.metadata;
        return { kind: store.kind, namespace, name, after };
      });
      this.publish(added, [listener]);
    }
  }

  /** Lists every kind again, and counts it as loading until then. A watch can lag without any sign. */
  refresh(): void {
    for (const watch of this.watches.splice(0)) watch.abort();
    for (const watched of this.watched.values()) {
      watched.availability = 'loading';
      if (!this.stopped) void this.follow(watched);
    }
  }

  /** Starts the kind's watch when it is first asked for. */
  watch<T extends KubeObject>(kind: Kind<T>): Watched<T> {
    const known = this.watched.get(kind);
    if (known) return known as Watched<T>;
    const watched: Watched<T> = { store: new Store(kind, this.scopeOf(kind)), availability: 'loading' };
    this.watched.set(kind, watched);
    this.stores.push(watched.store);
    if (!this.stopped) void this.follow(watched);
    return watched;
  }

  isLoaded(kind: Kind<KubeObject>): boolean {
    return this.watched.get(kind)?.availability === 'ready';
  }

  /** Starts no watch: a kind that nothing has needed yet has no objects. */
  all<T extends KubeObject>(kind: Kind<T>): T[] {
    return (this.watched.get(kind) as Watched<T> | undefined)?.store.all() ?? [];
  }

  health(): WatchHealth[] {
    return [...this.watched].map(([{ resource }, { availability, heardAt }]) => ({
      kind: resource.kind,
      available: availability === 'ready',
      ageMs: heardAt === undefined ? undefined : performance.now() - heardAt,
    }));
  }

  metadata(target: Target): Metadata | undefined {
    return cachedMetadata(this.stores, target);
  }

  record(request: Request, outcome: Outcome, uidBefore: string | undefined): void {
    this.publish(record(this.stores, request, outcome, uidBefore));
  }

  stop(): void {
    this.stopped = true;
    for (const watch of this.watches) watch.abort();
  }

  private follow(watched: Watched<KubeObject>): Promise<void> {
    const { store } = watched;
    const { kind, namespace, labelSelector } = store;
    const fields = { kind: kind.resource.kind, apiVersion: kind.resource.apiVersion };
    const become = (availability: Availability) => {
      if (JSON.stringify(availability) === JSON.stringify(watched.availability)) return;
      watched.availability = availability;
      for (const listener of this.listeners) listener.availabilityChanged(kind);
    };
    const watch = new AbortController();
    this.watches.push(watch);
    let failing: number | undefined;
    const heard = () => (watched.heardAt = performance.now());

    return listAndWatch(
      this.client,
      { resource: kind.resource, namespace, labelSelector },
      {
        listing: store.beginList.bind(store),
        page: store.addPage.bind(store),
        bookmark: version => {
          heard();
          store.advance(version);
        },
        listed: version => {
          this.publish(store.completeList(version));
          if (watched.availability === 'loading') become('ready');
        },
        // A list alone does not end an outage: a role may grant `list` without `watch`.
        watching: () => {
          heard();
          if (failing !== undefined) this.log.info('Watching again', fields);
          failing = undefined;
          become('ready');
        },
        changed: (type, object) => {
          heard();
          this.publish(store.event(type, object));
        },
        failed: ({ code, message }) => {
          const missing = `the cluster does not serve ${fields.kind} (${fields.apiVersion}): is its CRD installed?`;
          const reason = code === 404 ? missing : message;
          if (code === 403 || code === 404) become({ unavailable: reason });
          if (code !== failing) this.log.warn('Cannot watch; will keep trying', { ...fields, error: reason });
          failing = code;
        },
      },
      watch.signal,
    );
  }

  private publish(changes: readonly Delta[], listeners = this.listeners): void {
    for (const change of changes) {
      const fields = { kind: change.kind.resource.kind, namespace: change.namespace, name: change.name };
      if (change.error) this.log.error('Ignoring an unreadable object', { ...fields, error: change.error });
      for (const listener of listeners) {
        try {
          listener.changed(change);
        } catch (error) {
          this.log.error('Cannot handle a change', { ...fields, error: messageOf(error) });
        }
      }
    }
  }
}
