import { sameJson } from '../api/json.js';
import { notServed, type Kind, type KubeObject } from '../api/object.js';
import type { Failure } from '../dsl/action.js';
import type { Availability } from '../dsl/reconciler.js';
import type { Watched } from '../engine/cache.js';
import { Store, type Delta, type Scope } from '../engine/store.js';
import type { ApiClient } from './client.js';
import { listAndWatch } from './watch.js';

export interface InformerScope extends Scope {
  readonly fieldSelector?: string;
}

/** The field selector for one name. */
export const named = (name: string): string => `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;

export interface InformerListener {
  /** Called for each event and each whole list, even one that changed nothing. */
  changed(deltas: readonly Delta[]): void;
  availabilityChanged?(): void;
  /** It will try again. `before` is the last failure, if the outage had begun already. */
  failed?(failure: Failure, before: Failure | undefined): void;
  recovered?(): void;
}

/** A store of one kind, kept current by a list and a watch. */
export class Informer<T extends KubeObject> implements Watched<T> {
  readonly store: Store<T>;
  availability: Availability = 'loading';
  /** A whole list has come, so what the store lacks did not exist then. */
  hasSynced = false;
  /** When the watch last showed a sign of life, on the monotonic clock. */
  heardAt?: number;
  private running?: AbortController;

  constructor(
    private readonly client: ApiClient,
    kind: Kind<T>,
    readonly scope: InformerScope,
    private readonly listener: InformerListener,
  ) {
    this.store = new Store(kind, scope);
  }

  /** One that is running lists again, and counts as loading until then. */
  start(): void {
    this.stop();
    this.running = new AbortController();
    this.availability = 'loading';
    const { store, listener } = this;
    const { kind, namespace, labelSelector } = store;
    const heard = () => (this.heardAt = performance.now());
    let failing: Failure | undefined;

    void listAndWatch(
      this.client,
      { resource: kind.resource, namespace, labelSelector, fieldSelector: this.scope.fieldSelector },
      {
        listing: store.beginList.bind(store),
        page: store.addPage.bind(store),
        listed: version => {
          this.hasSynced = true;
          listener.changed(store.completeList(version));
          if (this.availability === 'loading') this.become('ready');
        },
        // A list alone does not end an outage: a role may grant `list` without `watch`.
        watching: () => {
          heard();
          if (failing) listener.recovered?.();
          failing = undefined;
          this.become('ready');
        },
        bookmark: version => {
          heard();
          store.advance(version);
        },
        changed: (type, object) => {
          heard();
          listener.changed(store.event(type, object));
        },
        failed: failure => {
          if (failure.code === 403) this.become({ unavailable: failure.message });
          if (failure.code === 404) this.become({ unavailable: notServed(kind.resource) });
          listener.failed?.(failure, failing);
          failing = failure;
        },
      },
      this.running.signal,
    );
  }

  stop(): void {
    this.running?.abort();
  }

  private become(availability: Availability): void {
    if (sameJson(availability, this.availability)) return;
    this.availability = availability;
    this.listener.availabilityChanged?.();
  }
}
