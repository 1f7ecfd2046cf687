import * as E from 'fp-ts/lib/Either.js';
import { sameJson } from '../api/json.js';
import { resourceId, type Owner, type Resource, type Target } from '../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS, STATEFUL_SETS } from '../api/resources.js';
import { matchesSelector } from '../api/selector.js';
import { SECOND, timestamp } from '../api/time.js';
import type { Operation, Outcome, Request } from '../dsl/action.js';
import { memoize } from '../dsl/memoize.js';
import { copy, leaves, merge, patch, valueAt, writableAt, type Json, type Path } from './json.js';

export interface Stored extends Json {
  metadata: {
    name: string;
    namespace?: string;
    uid: string;
    resourceVersion: string;
    generation: number;
    creationTimestamp: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: Owner[];
    managedFields?: { manager: string; operation: 'Apply' | 'Update'; fields?: readonly string[] }[];
  };
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly resource: Resource;
  readonly object: Stored;
  /** The version that it replaces. */
  readonly before?: Stored;
}

const ok = (...objects: Stored[]): Outcome => E.right(objects);
const refuse = (code: number, message: string): Outcome => E.left({ code, message });

/** These have no status subresource, so a change of status moves their generation too. */
const STATUS_COUNTS = [ANALYSIS_RUNS.kind, EXPERIMENTS.kind];

export const collectionId = memoize(resourceId);
const keyOf = ({ namespace, name }: Target) => `${namespace}/${name}`;

/**
 * The API server's storage and verbs, in memory: versions, uids, guards and field ownership, but no
 * schemas or defaults. Objects are never changed in place, and a version shares what it can with the last.
 */
export class ApiServer {
  /** Every change so far. An object's resourceVersion is its position here, counted from 1. */
  readonly history: WatchEvent[] = [];
  private readonly collections = new Map<string, Map<string, Stored>>();
  /** How many changes restores have undone. Versions are then used again, but uids never are. */
  private undone = 0;
  private forgotten = 0;

  constructor(private readonly now: () => number) {}

  get(target: Target): Stored | undefined {
    return this.collection(target.resource).get(keyOf(target));
  }

  list(resource: Resource): Stored[] {
    return [...this.collection(resource).values()];
  }

  handle(request: Request): Outcome {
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
      if (stored && stored.metadata.uid !== request.uid) return refuse(409, `${name} has another uid`);
      if (request.verb === 'evict') this.terminate(target);
      else this.delete(target);
      return ok();
    }
    if (!stored) return refuse(request.verb === 'apply' ? 409 : 404, `${name} not found`);
    if (request.verb === 'apply') {
      const isSameObject = valueAt(request.body, ['metadata', 'uid']) === stored.metadata.uid;
      return isSameObject
        ? ok(this.replace(target, stored, applied(stored, request.manager, request.body as Json)))
        : refuse(409, `${name} has another uid`);
    }
    const next = patched(stored, request.manager, request.operations);
    return next ? ok(this.replace(target, stored, next)) : refuse(422, 'the server rejected our request');
  }

  /** `shared` has members that are stored already, and so need no copy. */
  create(target: Target, body: Json, shared?: Json): Stored {
    const object = Object.assign(copy(body), shared) as Stored;
    object.metadata = {
      ...(object.metadata as object),
      name: target.name,
      ...(target.namespace && { namespace: target.namespace }),
      uid: `uid-${this.history.length + this.undone + 1}`,
      resourceVersion: '',
      generation: 1,
      creationTimestamp: timestamp(this.now()),
    };
    return this.store('ADDED', target, object);
  }

  /** A merge patch, as people and the rest of the cluster send them. */
  update(target: Target, changes: Json): void {
    const stored = this.get(target);
    if (stored) this.replace(target, stored, merge(stored, changes) as Stored);
  }

  delete(target: Target): void {
    const stored = this.get(target);
    if (stored) this.store('DELETED', target, { ...stored, metadata: { ...stored.metadata } }, stored);
  }

  /** A StatefulSet's pod keeps its place for as long a grace period as it states. Any other goes at once. */
  terminate(target: Target): void {
    const pod = this.get(target);
    const isStateful = pod?.metadata.ownerReferences?.[0]?.kind === STATEFUL_SETS.kind;
    const seconds = isStateful ? Number(valueAt(pod, ['spec', 'terminationGracePeriodSeconds'])) : 0;
    if (!(seconds > 0)) this.delete(target);
    else if (!pod?.metadata.deletionTimestamp)
      this.update(target, { metadata: { deletionTimestamp: timestamp(this.now() + seconds * SECOND) } });
  }

  /** Goes back to how things were at this version, as after a restore of etcd. */
  restore(version: number): void {
    this.undone += this.history.splice(version).length;
    this.collections.clear();
    for (const { type, resource, object } of this.history)
      this.keep(type, targetOfStored(resource, object), object);
  }

  /** Frees the changes so far, once every watch has had them. They keep their places, but cannot be restored. */
  forgetHistory(): void {
    while (this.forgotten < this.history.length) Reflect.deleteProperty(this.history, this.forgotten++);
  }

  private replace(target: Target, stored: Stored, changed: Stored): Stored {
    if (changed === stored) return stored;
    const next = { ...changed, metadata: { ...changed.metadata } };
    // Kubernetes stores no empty map of labels.
    if (next.metadata.labels && Object.keys(next.metadata.labels).length === 0) delete next.metadata.labels;
    if (sameJson(stored, next)) return stored;
    const isNewStatus =
      STATUS_COUNTS.includes(target.resource.kind) && !sameJson(stored.status, changed.status);
    if (isNewStatus || !sameJson(stored.spec, changed.spec)) next.metadata.generation++;
    return this.store('MODIFIED', target, next, stored);
  }

  private store(type: WatchEvent['type'], target: Target, object: Stored, before?: Stored): Stored {
    object.metadata.resourceVersion = String(this.history.length + 1);
    this.history.push({ type, resource: target.resource, object, before });
    this.keep(type, target, object);
    return object;
  }

  private keep(type: WatchEvent['type'], target: Target, object: Stored): void {
    if (type === 'DELETED') this.collection(target.resource).delete(keyOf(target));
    else this.collection(target.resource).set(keyOf(target), object);
  }

  private collection(resource: Resource): Map<string, Stored> {
    const id = collectionId(resource);
    let collection = this.collections.get(id);
    if (!collection) this.collections.set(id, (collection = new Map<string, Stored>()));
    return collection;
  }
}

const withManagers = (object: Json, managedFields: Stored['metadata']['managedFields']): Stored =>
  ({ ...object, metadata: { ...(object.metadata as Json), managedFields } }) as Stored;

function patched(stored: Stored, manager: string, operations: readonly Operation[]): Stored | undefined {
  const next = { ...stored };
  // Kubernetes stores no empty map in a template, so a patch that adds the first annotation tests for none.
  const template = ['spec', 'template', 'metadata'];
  const isTested = operations.some(({ path }) => path === '/spec/template/metadata/annotations');
  if (isTested && sameJson(valueAt(next, [...template, 'annotations']), {}))
    delete writableAt(next, template).annotations;
  if (!patch(next, operations)) return undefined;
  const entries = next.metadata.managedFields?.filter(entry => 'manager' in entry) ?? [];
  const isKnown = entries.some(entry => entry.manager === manager && entry.operation === 'Update');
  const isSet = (path: Path) => !sameJson(valueAt(stored, path), valueAt(next, path));
  const setsFields = () =>
    Object.entries(withManagers(next, undefined)).some(
      ([key, value]) => value !== stored[key] && leaves(value, [key]).some(isSet),
    );
  return withManagers(
    next,
    !isKnown && setsFields() ? [...entries, { manager, operation: 'Update' }] : entries,
  );
}

/** Joins the keys of a field's path. No key holds one. */
const SEPARATOR = '\n';

/** Removes what the manager applied before and now omits, unless the field was there before it came. */
function applied(stored: Stored, manager: string, body: Json): Stored {
  const entries = stored.metadata.managedFields ?? [];
  const previous = entries.find(entry => entry.manager === manager && entry.operation === 'Apply');
  const owned = previous?.fields ?? [];
  const given = leaves(body).map(path => ({ path, field: path.join(SEPARATOR) }));

  const next = { ...stored };
  for (const field of owned.filter(field => !given.some(other => other.field === field))) {
    const path = field.split(SEPARATOR);
    const key = path.pop() ?? '';
    if (valueAt(next, path)) Reflect.deleteProperty(writableAt(next, path), key);
  }
  const fields = given
    .filter(
      ({ path, field }) => owned.includes(field) || !sameJson(valueAt(stored, path), valueAt(body, path)),
    )
    .map(({ field }) => field);
  const entry = { manager, operation: 'Apply' as const, fields };
  return withManagers(
    merge(next, body),
    previous ? entries.map(other => (other === previous ? entry : other)) : [...entries, entry],
  );
}

export const targetOfStored = (resource: Resource, { metadata }: Stored): Target => ({
  resource,
  namespace: metadata.namespace ?? '',
  name: metadata.name,
});
