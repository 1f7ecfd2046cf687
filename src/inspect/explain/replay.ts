import {
  notServed,
  resourceId,
  type Kind,
  type KubeObject,
  type Resource,
  type Target,
} from '../../api/object.js';
import { JOBS, ROLLOUTS } from '../../api/resources.js';
import type { Read } from '../../dsl/action.js';
import type { Availability, View } from '../../dsl/reconciler.js';
import { Store } from '../../engine/store.js';

/** A write that the server checks and answers, but does not store. A patch is a merge patch, as kubectl sends. */
export interface DryRun {
  readonly verb: 'try-create' | 'try-patch';
  readonly target: Target;
  readonly body: unknown;
}

/** A request that changes nothing. `discover` asks whether a resource is served. */
export type Query = Read | DryRun | { readonly verb: 'discover'; readonly resource: Resource };

export interface Answer {
  readonly objects: readonly unknown[];
  /** The server's refusal. What does not exist is a 404. */
  readonly code?: number;
  readonly message?: string;
}

export type Answers = Map<string, Answer>;

/** Saved snapshots hold their answers under these ids. */
export function queryId(query: Query): string {
  const { resource, namespace, name, labelSelector, fieldSelector } = subjectOf(query);
  return [query.verb, resourceId(resource), namespace, name, labelSelector, fieldSelector]
    .filter(Boolean)
    .join(' ');
}

/** The objects that a query is about. */
export const subjectOf = (
  query: Query,
): { resource: Resource } & Partial<
  Record<'namespace' | 'name' | 'labelSelector' | 'fieldSelector', string>
> => ('target' in query ? query.target : query);

/** Thrown at the first query without an answer. The caller fetches that one, and starts again. */
export class Unanswered extends Error {
  constructor(readonly query: Query) {
    super(`there is no answer to "${queryId(query)}"`);
  }
}

const BUILT_IN = /^(v1$|(apps|batch|autoscaling|networking\.k8s\.io)\/)/;

/** Decoding is the slow part, and every new start repeats it. */
const decoded = new WeakMap<Answer, Map<Kind<KubeObject>, Store<KubeObject>>>();

function storeOf<T extends KubeObject>(kind: Kind<T>, answer: Answer): Store<T> {
  const stores = decoded.get(answer) ?? new Map<Kind<KubeObject>, Store<KubeObject>>();
  decoded.set(answer, stores);
  const known = stores.get(kind);
  if (known) return known as Store<T>;
  const store = new Store(kind);
  store.beginList();
  store.addPage(answer.objects);
  store.completeList('0');
  stores.set(kind, store);
  return store;
}

/**
 * The cluster as a record of answers, in place of the controller's cache. Code that reads it stays pure,
 * asks only for what it needs, and runs the same on a live cluster and on a saved snapshot.
 */
export class Replay implements View {
  /** The kinds that the user may not read. They look empty. */
  readonly denied = new Set<string>();
  /** By query: the names of the objects that were used. A list also brings those of other Rollouts. */
  readonly used = new Map<string, Set<string> | 'all'>();
  private readonly touched = new Set<Kind<KubeObject>>();

  constructor(
    readonly answers: Answers,
    private readonly namespace: string,
  ) {}

  ask(query: Query): Answer {
    const answer = this.answerTo(query);
    this.used.set(queryId(query), 'all');
    return answer;
  }

  get<T extends KubeObject>(kind: Kind<T>, namespace: string, name: string): T | undefined {
    this.touched.add(kind);
    if (!name) return undefined;
    return storeOf(
      kind,
      this.ask({ verb: 'get', target: { resource: kind.resource, namespace, name } }),
    ).all()[0];
  }

  indexed<T extends KubeObject>(kind: Kind<T>, index: string): readonly T[] {
    this.touched.add(kind);
    const { resource, labelSelector } = kind;
    // Every other kind's index begins with a namespace.
    const namespace = [ROLLOUTS, JOBS].includes(resource) ? this.namespace : index.split('/')[0];
    const query: Query = { verb: 'list', resource, namespace, labelSelector };
    const found = storeOf(kind, this.answerTo(query)).indexed(index);
    const used = this.used.get(queryId(query)) ?? [];
    if (used !== 'all')
      this.used.set(queryId(query), new Set([...used, ...found.map(({ metadata }) => metadata.name)]));
    return found;
  }

  availability({ resource, labelSelector }: Kind<KubeObject>): Availability {
    const listed = this.answers.get(
      queryId({ verb: 'list', resource, namespace: this.namespace, labelSelector }),
    );
    if (
      BUILT_IN.test(resource.apiVersion) ||
      (listed && !listed.code) ||
      this.ask({ verb: 'discover', resource }).code !== 404
    )
      return 'ready';
    return { unavailable: notServed(resource) };
  }

  /** In an order that does not depend on that of the questions. */
  describeDenied(): string {
    return [...this.denied].sort().join(', ');
  }

  isLoaded(kind: Kind<KubeObject>): boolean {
    return this.touched.has(kind);
  }

  protected answerTo(query: Query): Answer {
    const answer = this.answers.get(queryId(query));
    if (!answer) throw new Unanswered(query);
    if (answer.code === 403 && ['get', 'list'].includes(query.verb))
      this.denied.add(subjectOf(query).resource.plural);
    return answer;
  }
}
