import * as E from 'fp-ts/lib/Either.js';
import { messageOf } from '../../api/errors.js';
import {
  decodeMetadata,
  targetId,
  targetOf,
  type Kind,
  type KubeObject,
  type Target,
} from '../../api/object.js';
import { isRead, readId, type Action, type Failure, type Outcome } from '../../dsl/action.js';
import type { Carried, Key, PassMemory, Plan, View } from '../../dsl/reconciler.js';
import { redact } from '../../dsl/redact.js';
import { Dependencies, topics, topicsOf } from '../../engine/dependencies.js';
import { runPass } from '../../engine/pass.js';
import type { Delta } from '../../engine/store.js';
import type { KubeClient } from '../../kube/client.js';
import { execute } from '../../kube/executor.js';
import type { Gate } from '../../kube/gate.js';
import type { AnyReconciler } from '../../reconcile/reconcilers.js';
import type { EventRecorder } from '../telemetry/events.js';
import type { Log } from '../telemetry/log.js';
import type { Metrics, ObjectMetrics } from '../telemetry/metrics.js';
import type { Cache, CacheListener } from './cache.js';
import { Crowd } from './crowd.js';
import { Measuring, type Measurer } from './measuring.js';
import { KeyedQueue, type Next, type RunningPass } from './queue.js';

export interface Services {
  readonly client: KubeClient;
  /** `client` asks it before each write. Whatever else acts on the world must ask it too. */
  readonly gate: Gate;
  readonly cache: Cache;
  readonly measurer?: Measurer;
  readonly recorder: EventRecorder;
  readonly metrics: Metrics;
  readonly log: Log;
  /** Awaited before a status write. */
  readonly beforeStatus?: (target: Target) => Promise<void> | undefined;
}

/** What is remembered of a key between passes. */
interface KeyState {
  carried?: Carried;
  /** The failures that have been logged and have not cleared since. */
  logged?: readonly string[];
  /** The object as last planned on, which events are about. */
  subject?: KubeObject;
  /** Its last pass was put off, and only its dependencies will wake it once the cache has loaded. */
  awaitsCache?: boolean;
}

const PASSES_AT_ONCE = 16;

const idOf = ({ namespace, name }: Key): string => `${namespace}/${name}`;

/** Runs one reconciler: wakes the keys that a change concerns, and drives their passes. */
export class Controller implements CacheListener {
  private readonly queue: KeyedQueue;
  private readonly metrics: ObjectMetrics;
  private readonly measuring: Measuring;
  private readonly dependencies = new Dependencies();
  private readonly crowd = new Crowd();
  private readonly states = new Map<string, KeyState>();
  /** Objects that left the cache, until a read shows whether they were deleted. */
  private readonly departed = new Map<string, KubeObject>();

  constructor(
    private readonly reconciler: AnyReconciler,
    private readonly services: Services,
  ) {
    const { resource } = reconciler.kind;
    this.metrics = services.metrics.forObjects(resource);
    this.queue = new KeyedQueue(this.work.bind(this), PASSES_AT_ONCE, services.metrics.forQueue(resource));
    this.measuring = new Measuring(services.measurer, this.queue.wake.bind(this.queue));
  }

  changed(change: Delta): void {
    const { kind, before, after } = change;
    for (const topic of topicsOf(change)) this.wakeDependents(topic);
    if (kind === this.reconciler.kind) {
      const id = idOf(change);
      const same = before?.metadata.uid === after?.metadata.uid;
      if (before && !same && this.reconciler.deleted) this.departed.set(id, before);
      this.queue.wake(id);
      if (before && after && same && this.reconciler.isUrgent?.(before, after)) this.queue.wake(id, true);
      return;
    }
    for (const object of [before, after]) {
      for (const key of (object && this.reconciler.wakes?.(kind.resource, object)) ?? []) {
        this.queue.wake(idOf(key));
      }
    }
  }

  availabilityChanged(kind: Kind<KubeObject>): void {
    this.wakeDependents(topics.kind(kind));
  }

  stop(): Promise<void> {
    this.measuring.stop();
    return this.queue.stop();
  }

  private wakeDependents(topic: string): void {
    for (const id of this.dependencies.on(topic)) this.queue.wake(id);
  }

  private async work(id: string, running: RunningPass): Promise<Next> {
    if (!this.services.gate.isOpen()) return { next: 'rest' };
    const [namespace = '', name = ''] = id.split('/');
    const key = { namespace, name };
    const state = this.states.get(id) ?? {};
    this.states.set(id, state);
    const startedAt = performance.now();

    const result = await this.pass(key, state, running).catch((error: unknown): Next => {
      const stack = error instanceof Error ? error.stack : undefined;
      this.logOnce(key, state, [{ level: 'error', text: 'Pass failed', error: messageOf(error), stack }]);
      return { next: 'failed' };
    });
    const failed = result.next === 'failed' || result.next === 'refused';
    this.metrics.reconciled(key, (performance.now() - startedAt) / 1000, failed);

    // If the object appears, that wakes its key whatever it depends on.
    if (result.next === 'rest' && !state.awaitsCache && !this.cached(key)) {
      this.states.delete(id);
      this.crowd.note(id, false);
      this.dependencies.replace(id, new Set());
      this.metrics.forget(key);
    }
    return result;
  }

  private async pass(key: Key, state: KeyState, running: RunningPass): Promise<Next> {
    if (this.departed.has(idOf(key))) await this.confirmDeletion(key);
    const steps = runPass(
      {
        plan: memory => {
          running.observing();
          state.subject = this.cached(key) ?? state.subject;
          const plan = this.plan(key, { ...memory, results: this.measuring.results(idOf(key)) });
          if (plan) this.measuring.follow(idOf(key), plan.calls);
          state.awaitsCache = plan === undefined;
          return plan;
        },
        cachedVersion: target => this.services.cache.metadata(target)?.resourceVersion,
        now: Date.now,
        crowdingMs: () => this.crowd.delayMs(),
      },
      state.carried,
    );

    const failed = new Map<string, Action>();
    let step = steps.next();
    while (!step.done) {
      // The process is about to exit, and the next leader plans afresh.
      if (!this.services.gate.isOpen()) return { next: 'rest' };
      const action = step.value;
      const outcome = await this.act(key, state, action, running.isUrgent());
      if (E.isLeft(outcome)) failed.set(isRead(action) ? readId(action) : targetId(action.target), action);
      step = steps.next(outcome);
    }

    // The pass has dropped the failures of writes whose object had merely moved on.
    const { failures, carried, next } = step.value;
    const problems = [...failed].flatMap(([id, action]) =>
      failures[id] ? [problem(action, failures[id])] : [],
    );
    this.logOnce(key, state, problems);
    state.carried = carried;
    this.crowd.note(idOf(key), next === 'rest' && carried.statusWaitingSince !== undefined);
    return step.value;
  }

  private plan(key: Key, memory: PassMemory): Plan | undefined {
    const lookedUp = new Set<string>();
    const loading = new Set<Kind<KubeObject>>();
    const touch = <T extends KubeObject>(kind: Kind<T>, topic?: string) => {
      const watched = this.services.cache.watch(kind);
      if (watched.availability === 'loading') loading.add(kind);
      lookedUp.add(topics.kind(kind));
      if (topic) lookedUp.add(topic);
      return watched;
    };
    const view: View = {
      get: (kind, namespace, name) =>
        touch(kind, topics.object(kind, namespace, name)).store.get(namespace, name),
      indexed: (kind, index) => touch(kind, topics.index(kind, index)).store.indexed(index),
      availability: kind => touch(kind).availability,
      isLoaded: kind => this.services.cache.isLoaded(kind),
    };

    try {
      for (const kind of this.reconciler.watches) touch(kind);
      if (touch(this.reconciler.kind).availability !== 'ready' || loading.size > 0) return undefined;
      const observed = this.reconciler.observe(view, key, memory);
      return loading.size > 0 ? undefined : this.reconciler.reconcile(observed, Date.now());
    } finally {
      this.dependencies.replace(idOf(key), lookedUp);
    }
  }

  private async act(key: Key, { subject }: KeyState, action: Action, urgent: boolean): Promise<Outcome> {
    const { client, cache, recorder, log } = this.services;
    const uidBefore = action.verb === 'get' ? cache.metadata(action.target)?.uid : undefined;
    if (action.verb === 'patch' && action.subresource) await this.services.beforeStatus?.(action.target);
    const outcome = await execute(client, action, urgent ? 'urgent' : undefined, subject);
    cache.record(action, outcome, uidBefore);

    const fields = { ...this.fieldsOf(key), rule: action.rule, reason: action.reason };
    if (E.isLeft(outcome)) {
      const message = redact(outcome.left.message, action.secrets ?? []);
      log.debug(`${describe(action)} did not go through`, { ...fields, error: message });
      return E.left({ ...outcome.left, message });
    }
    log[isRead(action) ? 'debug' : 'info'](describe(action), fields);
    for (const event of action.events ?? []) {
      if (subject) recorder.record(this.reconciler.kind.resource, subject, event);
      this.metrics.recorded(key, event);
    }
    return outcome;
  }

  /** A watch also reports an object as deleted when a new label takes it out of our selector. */
  private async confirmDeletion(key: Key): Promise<void> {
    const object = this.departed.get(idOf(key));
    this.departed.delete(idOf(key));
    const event = object && this.reconciler.deleted?.(object);
    if (!event) return;
    const { resource } = this.reconciler.kind;
    const outcome = await execute(this.services.client, { verb: 'get', target: targetOf(resource, object) });
    if (E.isLeft(outcome)) return;
    const live = decodeMetadata(outcome.right[0]);
    if (E.isRight(live) && live.right.uid === object.metadata.uid) return;
    this.services.recorder.record(resource, object, event);
  }

  private logOnce(key: Key, state: KeyState, problems: readonly Problem[]): void {
    const signature = ({ text, error }: Problem) => `${text}: ${error}`;
    for (const found of problems) {
      if (state.logged?.includes(signature(found))) continue;
      const { level, text, ...fields } = found;
      this.services.log[level](text, { ...this.fieldsOf(key), ...fields });
    }
    state.logged = problems.map(signature);
  }

  private cached({ namespace, name }: Key): KubeObject | undefined {
    return this.services.cache.watch(this.reconciler.kind).store.get(namespace, name);
  }

  private fieldsOf(key: Key) {
    return { kind: this.reconciler.kind.resource.kind, ...key };
  }
}

interface Problem {
  readonly level: keyof Log;
  readonly text: string;
  readonly error: string;
  readonly rule?: string;
  readonly reason?: string;
  readonly stack?: string;
}

const problem = (action: Action, { code, message }: Failure): Problem => ({
  // A lost connection, a busy server and a PodDisruptionBudget all pass by themselves.
  level: code === 0 || code === 429 || code >= 500 ? 'warn' : 'error',
  text: `${describe(action)} failed`,
  rule: action.rule,
  reason: action.reason,
  error: message,
});

function describe(action: Action): string {
  if (action.verb === 'list') return `list ${action.resource.plural}`;
  const part = action.verb === 'patch' && action.subresource ? ` ${action.subresource}` : '';
  return `${action.verb} ${action.target.resource.kind} ${action.target.name}${part}`;
}
