import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { isDeepStrictEqual } from 'node:util';
import type { Kind, KubeObject } from '../api/object.js';
import { matchesSelector } from '../api/selector.js';
import { describeProblem } from '../api/problem.js';

/** What one input did to one object. */
export interface Delta<T extends KubeObject = KubeObject> {
  readonly kind: Kind<KubeObject>;
  readonly namespace: string;
  readonly name: string;
  readonly before?: T;
  readonly after?: T;
  /** Why the object cannot be read. Given once, not again with each later version. */
  readonly error?: string;
}

/** What the watch is limited to, besides the kind's own label selector. */
export interface Scope {
  readonly namespace?: string;
  readonly labelSelector?: string;
}

/** The newest thing known about one name. Only an entry with an `object` is visible. */
interface Entry<T> {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly version: number;
  /** How many lists had begun when it was learnt. */
  readonly lists: number;
  readonly object?: T;
  readonly error?: string;
  /** A tombstone: this uid is deleted, and the watch has yet to say so. */
  readonly gone?: true;
}

const Identified = t.type({
  metadata: t.intersection([
    t.type({ name: t.string, uid: t.string, resourceVersion: t.string }),
    t.partial({ namespace: t.string, labels: t.record(t.string, t.string) }),
  ]),
});
type Identified = t.TypeOf<typeof Identified>;

const keyOf = ({ namespace = '', name }: { namespace?: string; name: string }) => `${namespace}/${name}`;

/**
 * The cache of one kind, fed by a watch and by the replies to our own requests, in any order. Nothing older
 * replaces something newer or revives something deleted. Each input returns what it changed.
 */
export class Store<T extends KubeObject> {
  /** The selector that the watch must use. */
  readonly labelSelector: string | undefined;
  readonly namespace: string | undefined;
  /** What it holds may be from before a restore of etcd, and counts for nothing until the next list. */
  isOutdated = false;
  /** How many lists have begun. */
  lists = 0;
  private excluded: ReadonlySet<string> = new Set();
  private readonly entries = new Map<string, Entry<T>>();
  private readonly indexes = new Map<string, Set<T>>();
  /** The versions of objects seen outside the selector. They hold off older news until the watch passes them. */
  private readonly outside = new Map<string, number>();
  private incoming = new Map<string, Entry<T>>();
  /** The watch has reported everything up to this version. */
  private position = 0;

  constructor(
    readonly kind: Kind<T>,
    scope: Scope = {},
  ) {
    this.labelSelector = [kind.labelSelector, scope.labelSelector].filter(Boolean).join(',') || undefined;
    this.namespace = kind.resource.clusterScoped ? undefined : scope.namespace;
  }

  get(namespace: string, name: string): T | undefined {
    return this.entries.get(keyOf({ namespace, name }))?.object;
  }

  /** In order of name, so that a plan does not depend on the order in which news came. */
  indexed(key: string): T[] {
    return [...(this.indexes.get(key) ?? [])].sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  all(): T[] {
    return [...this.entries.values()].flatMap(({ object }) => (object ? [object] : []));
  }

  /** How many names are remembered, tombstones included. */
  get size(): number {
    return this.entries.size;
  }

  /** The newest version of the object that the server is known to have had. */
  versionOf(namespace: string, name: string): number {
    return this.entries.get(keyOf({ namespace, name }))?.version ?? 0;
  }

  /** Drops the objects of these namespaces, and takes no more. Those of one that is left out again need a list. */
  exclude(namespaces: ReadonlySet<string>): Delta<T>[] {
    this.excluded = namespaces;
    for (const [key, { namespace }] of this.incoming)
      if (namespaces.has(namespace)) this.incoming.delete(key);
    return [...this.entries].flatMap(([key, { namespace }]) =>
      namespaces.has(namespace) ? this.put(key, undefined) : [],
    );
  }

  /** Call before a list is requested: the list outranks all that was learnt until now, whatever its version. */
  beginList(): void {
    this.lists++;
    this.incoming = new Map();
  }

  addPage(items: readonly unknown[]): void {
    for (const raw of items) {
      if (!this.takes(raw)) continue;
      const key = keyOf(raw.metadata);
      this.incoming.set(key, this.shared(key, this.decoded(raw)));
    }
  }

  /** Whether the pages so far, as of this version, cannot have followed from what was known before them. */
  isContradicted(resourceVersion: string): boolean {
    const version = Number(resourceVersion);
    if (version < this.position) return true;
    for (const known of this.entries.values())
      if (known.lists < this.lists && known.version > version) return true;
    for (const [key, listed] of this.incoming) {
      const known = this.entries.get(key);
      if (known?.lists === this.lists || known?.gone) continue;
      const isSame = known?.version === listed.version && known.object === listed.object;
      if (!isSame && listed.version <= Math.max(this.position, known?.version ?? 0)) return true;
    }
    return false;
  }

  /** Whether the pages so far lack an object that was known before them. */
  hasLostAny(): boolean {
    for (const [key, { object, lists }] of this.entries)
      if (object && lists < this.lists && !this.incoming.has(key)) return true;
    return false;
  }

  completeList(resourceVersion: string): Delta<T>[] {
    this.isOutdated = false;
    const version = Number(resourceVersion);
    const listed = this.incoming;
    this.incoming = new Map();
    const deltas = [...new Set([...this.entries.keys(), ...listed.keys()])].flatMap(key => {
      const known = this.entries.get(key);
      const entry = listed.get(key);
      // Only what was learnt during the list can be newer. An earlier, higher version means a restored etcd.
      const newer =
        known?.lists === this.lists && (known.version > version || (known.gone && known.uid === entry?.uid));
      return newer ? [] : this.put(key, entry && this.shared(key, entry));
    });
    this.advance(resourceVersion);
    return deltas;
  }

  event(type: 'ADDED' | 'MODIFIED' | 'DELETED', raw: unknown): Delta<T>[] {
    if (!Identified.is(raw)) return [];
    const { resourceVersion } = raw.metadata;
    const key = keyOf(raw.metadata);
    let deltas: Delta<T>[] = [];
    if (type !== 'DELETED') {
      if (this.isNews(raw) && this.takes(raw)) deltas = this.update(key, raw);
    } else if (Number(resourceVersion) >= (this.entries.get(key)?.version ?? 0)) {
      deltas = this.put(key, undefined);
    }
    this.advance(resourceVersion);
    return deltas;
  }

  /** The watch has reached this version, as a bookmark says. */
  advance(resourceVersion: string): void {
    this.position = Number(resourceVersion);
    for (const [key, version] of this.outside) {
      if (version <= this.position) this.put(key, undefined);
    }
  }

  /** An object from the reply to a read or a write. */
  reply(raw: unknown): Delta<T>[] {
    if (!this.takes(raw)) return [];
    const { namespace, labels = {}, resourceVersion } = raw.metadata;
    if (this.namespace !== undefined && namespace !== this.namespace) return [];
    if (Number(resourceVersion) <= this.position || !this.isNews(raw)) return [];
    const key = keyOf(raw.metadata);
    if (matchesSelector(this.labelSelector, labels)) return this.update(key, raw);
    const deltas = this.put(key, this.entry(raw));
    this.outside.set(key, Number(resourceVersion));
    return deltas;
  }

  /** The object with this uid is known to be deleted. */
  gone(namespace: string, name: string, uid: string): Delta<T>[] {
    const key = keyOf({ namespace, name });
    const known = this.entries.get(key);
    if (!known?.object || known.uid !== uid) return [];
    return this.put(key, { ...known, object: undefined, gone: true, lists: this.lists });
  }

  private takes(raw: unknown): raw is Identified {
    return Identified.is(raw) && !this.excluded.has(raw.metadata.namespace ?? '');
  }

  private isNews({ metadata }: Identified): boolean {
    const known = this.entries.get(keyOf(metadata));
    if (!known) return true;
    return Number(metadata.resourceVersion) > known.version && !(known.gone && known.uid === metadata.uid);
  }

  private entry({ metadata }: Identified, object?: T, error?: string): Entry<T> {
    const { namespace = '', name, uid, resourceVersion } = metadata;
    return { namespace, name, uid, version: Number(resourceVersion), lists: this.lists, object, error };
  }

  private decoded(raw: Identified, earlier?: T): Entry<T> {
    const result = E.flatten(
      E.tryCatch(() => E.mapLeft(describeProblem)(this.kind.decode(raw, earlier)), String),
    );
    return E.isRight(result) ? this.entry(raw, result.right) : this.entry(raw, undefined, result.left);
  }

  /** Not for a list: after a restore of etcd, the same uid and generation may stand for another spec. */
  private update(key: string, raw: Identified): Delta<T>[] {
    const known = this.entries.get(key);
    return this.put(key, this.decoded(raw, known?.uid === raw.metadata.uid ? known.object : undefined));
  }

  /** Reuses an unchanged object, so that a relist neither doubles the heap nor wakes every key. */
  private shared(key: string, entry: Entry<T>): Entry<T> {
    const cached = this.entries.get(key)?.object;
    return isDeepStrictEqual(cached, entry.object) ? { ...entry, object: cached } : entry;
  }

  private put(key: string, entry: Entry<T> | undefined): Delta<T>[] {
    const known = this.entries.get(key);
    this.outside.delete(key);
    if (entry) this.entries.set(key, entry);
    else this.entries.delete(key);

    const [before, after] = [known?.object, entry?.object];
    const error = entry?.error === known?.error ? undefined : entry?.error;
    const named = entry ?? known;
    if (!named || (before === after && error === undefined)) return [];
    this.reindex(before, after);
    return [{ kind: this.kind, namespace: named.namespace, name: named.name, before, after, error }];
  }

  private reindex(before: T | undefined, after: T | undefined): void {
    if (before) {
      for (const index of this.kind.indexes?.(before) ?? []) {
        const objects = this.indexes.get(index);
        objects?.delete(before);
        if (objects?.size === 0) this.indexes.delete(index);
      }
    }
    if (after) {
      for (const index of this.kind.indexes?.(after) ?? []) {
        this.indexes.set(index, (this.indexes.get(index) ?? new Set<T>()).add(after));
      }
    }
  }
}
