import * as E from 'fp-ts/lib/Either.js';
import type { Kind, KubeObject } from '../api/object.js';
import { SECOND } from '../api/time.js';
import type { Action, KubeEvent, Outcome } from '../dsl/action.js';
import { Measurements, type Measure, type MeasureResult } from '../dsl/call.js';
import { memoize } from '../dsl/memoize.js';
import type { Carried, Key, PassMemory, Plan, View } from '../dsl/reconciler.js';
import { Dependencies, topics, topicsOf } from '../engine/dependencies.js';
import { runPass, type PassResult } from '../engine/pass.js';
import { cachedMetadata, record, type Delta } from '../engine/store.js';
import type { AnyReconciler } from '../reconcile/reconcilers.js';
import type { ApiServer } from './api-server.js';
import { SimulatedCache } from './cache.js';

/** What can happen to a request on its way. A late reply holds up its own pass, and no other. */
export type Fault = 'lost-request' | 'lost-reply' | 'late-reply';

/** What a pass knew when it planned. */
export interface Knowledge {
  readonly reconciler: AnyReconciler;
  readonly observed: unknown;
  /** Every cached object that it looked up. */
  readonly seen: readonly KubeObject[];
}

/** One request. */
export interface Sent extends Knowledge {
  readonly action: Action;
  readonly outcome: Outcome;
  readonly at: number;
  readonly by: SimulatedController;
}

export interface ControllerOptions {
  readonly reconcilers: readonly AnyReconciler[];
  /** How far its clock is ahead of the server's. */
  readonly skewMs?: number;
  /** Limits the objects that it runs, as an instance id does. */
  readonly labelSelector?: string;
}

/** One key. Its times are on the server's clock. */
interface Slot {
  readonly id: string;
  readonly key: Key;
  dueAt: number;
  knowledge: Knowledge;
  carried?: Carried;
  measurements?: Measurements;
  pass?: Pass;
}

interface Pass {
  readonly steps: Generator<Action, PassResult, Outcome>;
  readonly action: Action;
  /** The action has been handled, and this is on its way back. */
  late?: { readonly outcome: Outcome; readonly uidBefore?: string; arrivesAt: number };
}

const BACKOFF_MS = { rest: Infinity, again: 0, failed: 5 * SECOND, refused: 300 * SECOND };
const kindTopic = memoize(topics.kind);
const LATE_MS = 20 * SECOND;
const NO_REPLY: Outcome = E.left({ code: 0, message: 'no reply' });

/**
 * The operator without its I/O: the same caches, dependencies, passes and rules, moved one request at a time.
 * Throwing it away is a crash.
 */
export class SimulatedController {
  readonly events: (KubeEvent & Key & { at: number })[] = [];
  readonly cache: SimulatedCache;
  /** Called after each request has reached the server, or failed to. */
  onSent?: (sent: Sent) => void;
  onPlan?: (plan: Plan, knowledge: Knowledge) => void;
  onChange?: (change: Delta) => void;
  beforeSending?: (action: Action) => void;
  /** Stands for every metric provider. A result arrives at its `finishedAt`, on the controller's clock. */
  provider?: (measure: Measure, now: number) => MeasureResult;
  private readonly slots = new Map<string, Slot>();
  private readonly dependencies = new Dependencies();
  private readonly skewMs: number;

  constructor(
    private readonly server: ApiServer,
    private readonly serverTime: () => number,
    private readonly options: ControllerOptions,
  ) {
    this.skewMs = options.skewMs ?? 0;
    const listener = {
      changed: this.changed.bind(this),
      availabilityChanged: (kind: Kind<KubeObject>) => {
        this.wakeDependents(topics.kind(kind));
      },
    };
    this.cache = new SimulatedCache(server, listener, kind =>
      options.reconcilers.some(reconciler => reconciler.kind === kind)
        ? { labelSelector: options.labelSelector }
        : {},
    );
    for (const kind of options.reconcilers.flatMap(({ kind, watches }) => [kind, ...watches]))
      this.cache.watch(kind);
  }

  readonly now = (): number => this.serverTime() + this.skewMs;

  /** Lets the watches catch up, by at most this many changes. */
  deliver(count = Infinity): void {
    this.cache.deliver(count);
  }

  /** Sends the next request of a pass in hand, or of the next one that is due. False if there is none. */
  step(fault?: Fault): boolean {
    for (let slot = this.nextSlot(); slot; slot = this.nextSlot()) {
      const { pass } = slot;
      if (!pass) this.begin(slot);
      else if (pass.late) this.receive(slot, pass, pass.late.outcome, pass.late.uidBefore);
      else {
        this.send(slot, pass, fault);
        return true;
      }
    }
    return false;
  }

  /** The late replies arrive with the next step. */
  hasten(): void {
    for (const { pass } of this.slots.values()) if (pass?.late) pass.late.arrivesAt = this.serverTime();
  }

  /** Enters the outcome of a request in the cache. */
  record(action: Action, outcome: Outcome, uidBefore?: string): void {
    const { resource } = action.verb === 'list' ? action : action.target;
    this.changed(record(this.cache.storesOf(resource), action, outcome, uidBefore));
  }

  nextWakeAt(): number | undefined {
    let first = Infinity;
    for (const { pass, dueAt } of this.slots.values())
      first = Math.min(first, pass?.late?.arrivesAt ?? dueAt);
    return first < Infinity ? first : undefined;
  }

  private nextSlot(): Slot | undefined {
    const now = this.serverTime();
    let due: Slot | undefined;
    for (const slot of this.slots.values()) {
      if (!slot.pass) due ??= slot.dueAt <= now ? slot : undefined;
      else if ((slot.pass.late?.arrivesAt ?? now) <= now) return slot;
    }
    return due;
  }

  private send(slot: Slot, pass: Pass, fault?: Fault): void {
    const { action } = pass;
    this.beforeSending?.(action);
    const uidBefore =
      action.verb === 'get'
        ? cachedMetadata(this.cache.storesOf(action.target.resource), action.target)?.uid
        : undefined;
    const outcome = fault === 'lost-request' ? NO_REPLY : this.server.handle(action);
    const { reconciler, observed, seen } = slot.knowledge;
    this.onSent?.({ reconciler, observed, seen, action, outcome, at: this.serverTime(), by: this });

    if (fault === 'late-reply') pass.late = { outcome, uidBefore, arrivesAt: this.serverTime() + LATE_MS };
    else this.receive(slot, pass, fault ? NO_REPLY : outcome, uidBefore);
  }

  private receive(slot: Slot, { action, steps }: Pass, outcome: Outcome, uidBefore?: string): void {
    for (const event of E.isRight(outcome) ? (action.events ?? []) : [])
      this.events.push({ ...event, ...slot.key, at: this.serverTime() });
    this.record(action, outcome, uidBefore);
    this.advance(slot, steps, steps.next(outcome));
  }

  private begin(slot: Slot): void {
    slot.dueAt = Infinity;
    const steps = runPass(
      {
        plan: memory => this.plan(slot, memory),
        cachedVersion: target =>
          cachedMetadata(this.cache.storesOf(target.resource), target)?.resourceVersion,
        now: this.now,
      },
      slot.carried,
    );
    this.advance(slot, steps, steps.next());
  }

  private plan(slot: Slot, memory: PassMemory): Plan | undefined {
    const { reconciler } = slot.knowledge;
    const results = Object.entries(slot.measurements?.results ?? {});
    const arrived = results.filter(([, { finishedAt }]) => finishedAt <= this.now());
    const kindsBefore = this.cache.size;
    slot.knowledge = this.observe(slot, { ...memory, results: Object.fromEntries(arrived) });
    // The operator puts a pass off while a kind loads, and then observes again.
    if (this.cache.size > kindsBefore) return this.plan(slot, memory);
    slot.dueAt = Infinity;
    if (!this.cache.isLoaded(reconciler.kind)) return undefined;

    const plan = reconciler.reconcile(slot.knowledge.observed, this.now());
    this.onPlan?.(plan, slot.knowledge);
    if (plan.calls?.length) this.measure(slot, plan);
    else slot.measurements = undefined;
    return plan;
  }

  private observe({ id, key, knowledge: { reconciler } }: Slot, memory: PassMemory): Knowledge {
    const lookedUp = new Set([kindTopic(reconciler.kind)]);
    const seen: KubeObject[] = [];
    const touch = <T extends KubeObject>(kind: Kind<T>, topic?: string) => {
      lookedUp.add(kindTopic(kind));
      if (topic) lookedUp.add(topic);
      return this.cache.watch(kind);
    };
    const view: View = {
      get: (kind, namespace, name) => {
        const object = touch(kind, topics.object(kind, namespace, name)).store.get(namespace, name);
        if (object) seen.push(object);
        return object;
      },
      indexed: (kind, index) => {
        const objects = touch(kind, topics.index(kind, index)).store.indexed(index);
        seen.push(...objects);
        return objects;
      },
      availability: kind => touch(kind).availability,
      isLoaded: kind => this.cache.isLoaded(kind),
    };
    const observed = reconciler.observe(view, key, memory);
    this.dependencies.replace(id, lookedUp);
    return { reconciler, observed, seen };
  }

  private measure(slot: Slot, { calls = [] }: Plan): void {
    const measurements = (slot.measurements ??= new Measurements());
    const now = this.now();
    for (const measure of measurements.follow(calls).start) {
      const result = this.provider?.(measure, now);
      if (!result) continue;
      measurements.deliver(measure.id, result);
      this.wakeAt(slot, result.finishedAt);
    }
    for (const { finishedAt } of Object.values(measurements.results)) {
      if (finishedAt > now) this.wakeAt(slot, finishedAt);
    }
  }

  private advance(slot: Slot, steps: Pass['steps'], result: IteratorResult<Action, PassResult>): void {
    slot.pass = result.done ? undefined : { steps, action: result.value };
    if (!result.done) return;
    const { next, wakeAt = Infinity, carried } = result.value;
    slot.carried = carried;
    this.wakeAt(slot, Math.min(wakeAt, this.now() + BACKOFF_MS[next]));
  }

  /** `time` is on the controller's clock. */
  private wakeAt(slot: Slot, time: number): void {
    slot.dueAt = Math.min(slot.dueAt, time - this.skewMs);
  }

  private changed(changes: readonly Delta[]): void {
    for (const change of changes) {
      const { kind, namespace, name, before, after } = change;
      for (const topic of topicsOf(change)) this.wakeDependents(topic);
      for (const reconciler of this.options.reconcilers) {
        if (kind === reconciler.kind) this.wake(reconciler, { namespace, name });
        else {
          for (const object of [before, after]) {
            for (const key of (object && reconciler.wakes?.(kind.resource, object)) ?? [])
              this.wake(reconciler, key);
          }
        }
      }
      this.onChange?.(change);
    }
  }

  private wakeDependents(topic: string): void {
    for (const id of this.dependencies.on(topic)) {
      const slot = this.slots.get(id);
      if (slot) slot.dueAt = this.serverTime();
    }
  }

  private wake(reconciler: AnyReconciler, key: Key): void {
    const id = `${reconciler.kind.resource.kind}/${key.namespace}/${key.name}`;
    const slot = this.slots.get(id);
    if (slot) slot.dueAt = this.serverTime();
    else {
      const knowledge = { reconciler, observed: undefined, seen: [] };
      this.slots.set(id, { id, key, dueAt: this.serverTime(), knowledge });
    }
  }
}
