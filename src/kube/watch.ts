import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { decode } from '../api/decode.js';
import { messageOf } from '../api/errors.js';
import type { Resource } from '../api/object.js';
import type { Failure } from '../dsl/action.js';
import { pathOf, type ApiCall, type ApiClient } from './client.js';
import { backoff } from './retry.js';

export interface Selection {
  readonly resource: Resource;
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface WatchHandlers {
  /** A list is about to be requested. */
  listing?(): void;
  /** One page of a list. `first` starts a new list, which replaces all that came before. */
  page(items: readonly unknown[], first: boolean): void;
  /** The list is complete as of this version. Anything older that it lacked is gone. */
  listed(resourceVersion: string): void;
  /** The server has accepted the watch. */
  watching?(): void;
  bookmark?(resourceVersion: string): void;
  changed(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown): void;
  failed(failure: Failure): void;
}

/** A page is held whole, as text and parsed, and a ReplicaSet with its `managedFields` is over 10 KB. */
const PAGE_SIZE = '200';
/** Bookmarks are optional, so a healthy watch must end by itself before its silence passes for a dead connection. */
const WATCH_SECONDS = 20;
/** An abort that a dead connection hides waits this long. */
export const SILENCE_MS = 30_000;
const BACKOFF_MS = { first: 100, max: 10_000 };

const Page = t.type({
  items: t.array(t.unknown),
  metadata: t.intersection([t.type({ resourceVersion: t.string }), t.partial({ continue: t.string })]),
});
const WatchEvent = t.type({
  type: t.keyof({ ADDED: null, MODIFIED: null, DELETED: null, BOOKMARK: null }),
  object: t.type({ metadata: t.type({ resourceVersion: t.string }) }),
});
const WatchError = t.type({ object: t.type({ code: t.number, message: t.string }) });

/** Hands over each page of a list, and returns the list's version. */
export async function listPages(
  client: ApiClient,
  { resource, namespace, labelSelector, fieldSelector }: Selection,
  onPage: WatchHandlers['page'],
  options: Pick<ApiCall, 'signal' | 'priority'>,
): Promise<E.Either<Failure, string>> {
  const path = pathOf(resource, namespace);
  for (let token: string | undefined; ;) {
    const query = { labelSelector, fieldSelector, limit: PAGE_SIZE, continue: token };
    const reply = await client.send({ method: 'GET', path, query, ...options });
    if (E.isLeft(reply)) return reply;
    const page = decode(Page, reply.right);
    if (E.isLeft(page)) return E.left({ code: 0, message: page.left });
    onPage(page.right.items, token === undefined);
    token = page.right.metadata.continue;
    if (!token) return E.right(page.right.metadata.resourceVersion);
  }
}

/** Lists in pages, then watches from that version, until `signal` aborts. It outlives every error. */
export async function listAndWatch(
  client: ApiClient,
  selection: Selection,
  handlers: WatchHandlers,
  signal: AbortSignal,
  silenceMs = SILENCE_MS,
): Promise<void> {
  const path = pathOf(selection.resource, selection.namespace);
  const selectors = { labelSelector: selection.labelSelector, fieldSelector: selection.fieldSelector };
  let version: string | undefined;

  async function list(): Promise<Failure | undefined> {
    handlers.listing?.();
    const listed = await listPages(client, selection, handlers.page.bind(handlers), {
      signal,
      priority: 'urgent',
    });
    if (E.isLeft(listed)) return listed.left;
    version = listed.right;
    handlers.listed(version);
    return undefined;
  }

  async function watch(): Promise<Failure | undefined> {
    const query = {
      ...selectors,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: version,
      timeoutSeconds: String(WATCH_SECONDS),
    };
    const response = await client.stream({ method: 'GET', path, query, signal }, silenceMs);
    if (E.isLeft(response)) return response.left;
    handlers.watching?.();
    let partial = '';
    for await (const chunk of response.right.setEncoding('utf8')) {
      const lines = (partial + String(chunk)).split('\n');
      partial = lines.pop() ?? '';
      for (const line of lines) {
        const event: unknown = JSON.parse(line);
        if (!WatchEvent.is(event))
          return WatchError.is(event) ? event.object : { code: 0, message: 'unreadable event' };
        version = event.object.metadata.resourceVersion;
        if (event.type === 'BOOKMARK') handlers.bookmark?.(version);
        else handlers.changed(event.type, event.object);
      }
    }
    return undefined;
  }

  const stopped = () => signal.aborted;
  for (let failures = 0; !stopped();) {
    const startedAt = performance.now();
    const watching = version !== undefined;
    const failure = await (watching ? watch() : list()).catch((error: unknown) => ({
      code: 0,
      message: messageOf(error),
    }));
    if (stopped()) return;
    const lasted = performance.now() - startedAt > 1000;
    if (watching && lasted) failures = 0;
    if (!failure && (!watching || lasted)) continue;

    // Only an overloaded server is known to have kept its history. One that went away may be back on a
    // restored etcd, where a watch from our version would stay silent instead of failing.
    if (failure && failure.code !== 429) version = undefined;
    if (failure && failure.code !== 410) handlers.failed(failure);
    await sleep(backoff(BACKOFF_MS, failures++), undefined, { signal }).catch(() => undefined);
  }
}
