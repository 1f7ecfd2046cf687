import { isDeepStrictEqual } from 'node:util';
import { resourceId, targetId, type Owner, type Resource, type Target } from '../api/object.js';
import { timestamp } from '../api/time.js';
import type { Outcome, Request } from '../dsl/action.js';
import { matchesSelector } from '../dsl/store.js';
import { copy, leaves, merge, patch, valueAt, type Json, type Path } from './json.js';

export interface Stored extends Json {
  metadata: {
    name: string;
    namespace?: string;
    uid: string;
    resourceVersion: string;
    generation: number;
    creationTimestamp: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: Owner[];
    managedFields?: { manager: string; operation: 'Apply' | 'Update'; fields?: string[] }[];
  };
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly resource: Resource;
  readonly object: Stored;
}

const ok = (...objects: Stored[]): Outcome => ({ ok: true, objects });
const refuse = (code: number, message: string): Outcome => ({ ok: false, code, message });

/**
 * The API server's storage and verbs, in memory: versions, uids, guards and field ownership, but no
 * schemas or defaults. Objects are never changed in place, so they can be handed out without a copy.
 */
export class ApiServer {
  /** Every change so far. An object's resourceVersion is its position here, counted from 1. */
  readonly history: WatchEvent[] = [];
  private readonly collections = new Map<string, Map<string, Stored>>();
  private readonly resources = new Map<string, Resource>();

  constructor(private readonly now: () => number) {}

  get(target: Target): Stored | undefined {
    return this.collection(target.resource).get(targetId(target));
  }

  list(resource: Resource): Stored[] {
    return [...this.collection(resource).values()];
  }

  everything(): { resource: Resource; object: Stored }[] {
    return [...this.resources.values()].flatMap(resource =>
      this.list(resource).map(object => ({ resource, object })),
    );
  }

  handle(sent: Request): Outcome {
    const request = copy(sent);
    if (request.verb === 'list') {
      const matches = ({ metadata }: Stored) =>
        metadata.namespace === request.namespace &&
        matchesSelector(request.labelSelector, metadata.labels ?? {});
      return ok(...this.list(request.resource).filter(matches));
    }
    const { target } = request;
    const stored = this.get(target);
    const name = `${target.resource.kind} "${target.name}"`;
    if (request.verb === 'get') return stored ? ok(stored) : ok();
    if (request.verb === 'create') {
      return stored ? refuse(409, `${name} already exists`) : ok(this.create(target, request.body as Json));
    }
    if (request.verb === 'delete' || request.verb === 'evict') {
      if (stored?.metadata.uid === request.uid) this.delete(target);
      return ok();
    }
    if (!stored) return refuse(request.verb === 'apply' ? 409 : 404, `${name} not found`);
    if (request.verb === 'apply') {
      const isSameObject = valueAt(request.body, ['metadata', 'uid']) === stored.metadata.uid;
      return isSameObject
        ? ok(this.apply(target, stored, request.manager, request.body as Json))
        : refuse(409, `${name} has another uid`);
    }
    const next = copy(stored);
    if (!patch(next, request.operations)) return refuse(422, 'the server rejected our request');
    const isSet = (path: Path) => !isDeepStrictEqual(valueAt(stored, path), valueAt(next, path));
    const setsFields = leaves({ ...next, metadata: { ...next.metadata, managedFields: {} } }).some(isSet);
    const entries = next.metadata.managedFields?.filter(entry => 'manager' in entry) ?? [];
    const isKnown = entries.some(
      ({ manager, operation }) => manager === request.manager && operation === 'Update',
    );
    next.metadata.managedFields =
      setsFields && !isKnown ? [...entries, { manager: request.manager, operation: 'Update' }] : entries;
    return ok(this.replace(target, stored, next));
  }

  create(target: Target, body: Json): Stored {
    const identity = {
      name: target.name,
      namespace: target.namespace || undefined,
      uid: `uid-${this.history.length + 1}`,
      generation: 1,
      creationTimestamp: timestamp(this.now()),
    };
    return this.store(
      'ADDED',
      target,
      copy({ ...body, metadata: { ...(body.metadata as Json), ...identity } }) as Stored,
    );
  }

  /** A merge patch, as people and the rest of the cluster send them. */
  update(target: Target, changes: Json): void {
    const stored = this.get(target);
    if (stored) this.replace(target, stored, merge(copy(stored), copy(changes)) as Stored);
  }

  delete(target: Target): void {
    const stored = this.get(target);
    if (stored) this.store('DELETED', target, copy(stored));
  }

  /** Removes what the manager applied before and now omits, unless the field was there before it came. */
  private apply(target: Target, stored: Stored, manager: string, body: Json): Stored {
    const next = copy(stored);
    const entries = next.metadata.managedFields ?? [];
    const previous = entries.find(entry => entry.manager === manager && entry.operation === 'Apply');
    const owned = previous?.fields ?? [];
    const applied = leaves(body).map(path => ({ path, field: JSON.stringify(path) }));
    for (const field of owned.filter(field => !applied.some(other => other.field === field))) {
      const path = JSON.parse(field) as Path;
      const parent = valueAt(next, path.slice(0, -1));
      if (parent) Reflect.deleteProperty(parent, path.at(-1) ?? '');
    }
    const fields = applied
      .filter(
        ({ path, field }) =>
          owned.includes(field) || !isDeepStrictEqual(valueAt(stored, path), valueAt(body, path)),
      )
      .map(({ field }) => field);
    merge(next, body);
    const entry = { manager, operation: 'Apply' as const, fields };
    next.metadata.managedFields = previous
      ? entries.map(other => (other === previous ? entry : other))
      : [...entries, entry];
    return this.replace(target, stored, next);
  }

  private replace(target: Target, stored: Stored, next: Stored): Stored {
    // Kubernetes stores no empty map of labels.
    if (Object.keys(next.metadata.labels ?? {}).length === 0) delete next.metadata.labels;
    if (isDeepStrictEqual(stored, next)) return stored;
    if (!isDeepStrictEqual(stored.spec, next.spec)) next.metadata.generation++;
    return this.store('MODIFIED', target, next);
  }

  private store(type: WatchEvent['type'], target: Target, object: Stored): Stored {
    object.metadata.resourceVersion = String(this.history.length + 1);
    this.history.push({ type, resource: target.resource, object });
    if (type === 'DELETED') this.collection(target.resource).delete(targetId(target));
    else this.collection(target.resource).set(targetId(target), object);
    return object;
  }

  private collection(resource: Resource): Map<string, Stored> {
    const id = resourceId(resource);
    const collection = this.collections.get(id) ?? new Map<string, Stored>();
    this.collections.set(id, collection);
    this.resources.set(id, resource);
    return collection;
  }
}

export const targetOfStored = (resource: Resource, { metadata }: Stored): Target => ({
  resource,
  namespace: metadata.namespace ?? '',
  name: metadata.name,
});
