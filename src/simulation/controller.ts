import { resourceId, type Kind, type KubeObject } from '../api/object.js';
import { SECOND } from '../api/time.js';
import type { Action, KubeEvent, Outcome } from '../dsl/action.js';
import { Measurements, type Measure, type Reading } from '../dsl/measure.js';
import { runPass, type PassResult } from '../dsl/pass.js';
import type { Carried, Key, Plan, View } from '../dsl/reconciler.js';
import { earliest } from '../dsl/rule.js';
import { cachedMetadata, matchesSelector, record, Store, type Change } from '../dsl/store.js';
import type { AnyReconciler } from '../reconcile/reconcilers.js';
import type { ApiServer } from './api-server.js';

/** What can happen to a request on its way. */
export type Fault = 'lost-request' | 'lost-reply';

/** One request, with what the pass knew when it planned it. */
export interface Sent {
  readonly action: Action;
  readonly outcome: Outcome;
  readonly observed: unknown;
  readonly at: number;
}

interface Slot {
  readonly reconciler: AnyReconciler;
  readonly key: Key;
  dueAt?: number;
  carried?: Carried;
  measurements?: Measurements;
}

interface Running {
  readonly slot: Slot;
  readonly steps: Generator<Action, PassResult, Outcome>;
  next: Action;
}

const BACKOFF_MS = { rest: undefined, again: 0, failed: 5 * SECOND, refused: 300 * SECOND };
const NO_REPLY: Outcome = { ok: false, code: 0, message: 'no reply' };

/**
 * The operator without its I/O: the same caches, passes and rules, moved one request at a time. Throwing it
 * away is a crash. Any change wakes every key, but time wakes only the keys that asked for it.
 */
export class SimulatedController {
  readonly events: (KubeEvent & Key & { at: number })[] = [];
  /** Called after each request has reached the server, or failed to. */
  onSent?: (sent: Sent) => void;
  onPlan?: (plan: Plan) => void;
  /** Stands for every metric provider. A reading arrives at its `finishedAt`. */
  provider?: (measure: Measure, now: number) => Reading;
  private readonly stores = new Map<Kind<KubeObject>, { store: Store<KubeObject>; listedAt: number }>();
  private readonly slots = new Map<string, Slot>();
  private delivered: number;
  private running?: Running;
  private observed: unknown;

  constructor(
    private readonly server: ApiServer,
    private readonly now: () => number,
    private readonly reconcilers: readonly AnyReconciler[],
  ) {
    this.delivered = server.history.length;
    for (const kind of reconcilers.flatMap(({ kind, watches }) => [kind, ...watches])) this.storeOf(kind);
  }

  /** Lets the watches catch up, by at most this many changes. */
  deliver(count = Infinity): void {
    for (const { type, resource, object } of this.server.history.slice(
      this.delivered,
      this.delivered + count,
    )) {
      this.delivered++;
      for (const { store, listedAt } of this.stores.values()) {
        if (listedAt >= this.delivered || resourceId(store.kind.resource) !== resourceId(resource)) continue;
        const isSelected = matchesSelector(store.labelSelector, object.metadata.labels ?? {});
        this.wake(store.event(isSelected ? type : 'DELETED', object));
      }
    }
  }

  /** Sends the next request of the pass in hand, or of the next one that is due. False if there is none. */
  step(fault?: Fault): boolean {
    while (!this.running) {
      const slot = [...this.slots.values()].find(({ dueAt = Infinity }) => dueAt <= this.now());
      if (!slot) return false;
      this.begin(slot);
    }
    const { next: action, slot, steps } = this.running;
    const stores = this.allStores();
    const uid = 'target' in action ? cachedMetadata(stores, action.target)?.uid : undefined;
    const handled = fault === 'lost-request' ? NO_REPLY : this.server.handle(action);
    this.onSent?.({ action, outcome: handled, observed: this.observed, at: this.now() });

    const outcome = fault ? NO_REPLY : handled;
    if (outcome.ok)
      this.events.push(...(action.events ?? []).map(event => ({ ...event, ...slot.key, at: this.now() })));
    this.wake(record(stores, action, outcome, uid), slot);
    this.advance(slot, steps, steps.next(outcome));
    return true;
  }

  nextWakeAt(): number | undefined {
    return earliest(...[...this.slots.values()].map(slot => slot.dueAt));
  }

  private begin(slot: Slot): void {
    const { reconciler, key } = slot;
    slot.dueAt = undefined;
    const view: View = {
      get: (kind, namespace, name) => this.storeOf(kind).get(namespace, name),
      indexed: (kind, index) => this.storeOf(kind).indexed(index),
      availability: () => 'ready',
    };
    const steps = runPass(
      {
        plan: memory => {
          const arrived = Object.entries(slot.measurements?.readings ?? {}).filter(
            ([, { finishedAt }]) => finishedAt <= this.now(),
          );
          this.observed = reconciler.observe(view, key, { ...memory, readings: Object.fromEntries(arrived) });
          const plan = reconciler.reconcile(this.observed, this.now());
          this.onPlan?.(plan);
          this.measure(slot, plan);
          return plan;
        },
        cachedVersion: target => cachedMetadata(this.allStores(), target)?.resourceVersion,
        now: this.now,
      },
      slot.carried,
    );
    this.advance(slot, steps, steps.next());
  }

  private measure(slot: Slot, { measures = [] }: Plan): void {
    const measurements = (slot.measurements ??= new Measurements());
    const now = this.now();
    for (const measure of measurements.follow(measures).start) {
      const reading = this.provider?.(measure, now);
      if (reading) measurements.deliver(measure.id, reading);
      slot.dueAt = earliest(slot.dueAt, reading?.finishedAt);
    }
    const arrivals = Object.values(measurements.readings).map(({ finishedAt }) => finishedAt);
    slot.dueAt = earliest(slot.dueAt, ...arrivals.filter(time => time > now));
  }

  private advance(slot: Slot, steps: Running['steps'], result: IteratorResult<Action, PassResult>): void {
    this.running = result.done ? undefined : { slot, steps, next: result.value };
    if (!result.done) return;
    const { next, wakeAt, carried } = result.value;
    const backoff = BACKOFF_MS[next];
    slot.carried = carried;
    slot.dueAt = earliest(slot.dueAt, wakeAt, backoff === undefined ? undefined : this.now() + backoff);
  }

  private storeOf<T extends KubeObject>(kind: Kind<T>): Store<T> {
    const known = this.stores.get(kind);
    if (known) return known.store as Store<T>;
    const store = new Store(kind);
    const listedAt = this.server.history.length;
    this.stores.set(kind, { store, listedAt });
    store.beginList();
    store.addPage(
      this.server
        .list(kind.resource)
        .filter(({ metadata }) => matchesSelector(store.labelSelector, metadata.labels ?? {})),
    );
    this.wake(store.completeList(String(listedAt)));
    return store;
  }

  private allStores(): Store<KubeObject>[] {
    return [...this.stores.values()].map(({ store }) => store);
  }

  private wake(changes: readonly Change[], except?: Slot): void {
    for (const { kind, namespace, name, after } of changes) {
      for (const reconciler of this.reconcilers) {
        const others = after ? (reconciler.wakes?.(kind.resource, after) ?? []) : [];
        for (const key of kind === reconciler.kind ? [{ namespace, name }] : others) {
          const id = `${reconciler.kind.resource.kind}/${key.namespace}/${key.name}`;
          if (!this.slots.has(id)) this.slots.set(id, { reconciler, key });
        }
      }
    }
    for (const slot of changes.length > 0 ? this.slots.values() : []) {
      if (slot !== except) slot.dueAt = this.now();
    }
  }
}
