import * as t from 'io-ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { listAndWatch, type Selection } from '../../kube/watch.js';
import type { Connection } from '../common/connection.js';
import { stderr } from '../common/terminal.js';

const Named = t.type({
  metadata: t.intersection([t.type({ name: t.string }), t.partial({ namespace: t.string })]),
});
const keyOf = (raw: unknown) => (Named.is(raw) ? `${raw.metadata.namespace ?? ''}/${raw.metadata.name}` : '');

/** Changes that come within this time are shown together. */
const GATHER_MS = 100;
const TICK_MS = 1000;

export const named = (name: string): string => `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;

/**
 * The objects of each selection: at once, after each change, and every second. It ends with `signal` or the
 * time-out. It outlives a lost connection, but throws if the first list fails or a right is missing.
 */
export async function* snapshots(
  connection: Connection,
  selections: readonly Selection[],
  { signal, timeoutMs = 0 }: { signal?: AbortSignal; timeoutMs?: number },
): AsyncGenerator<unknown[][]> {
  const deadline = timeoutMs > 0 ? performance.now() + timeoutMs : Infinity;
  const stop = new AbortController();
  const stores: (Map<string, unknown> | undefined)[] = selections.map(() => undefined);
  const state: { dueAt: number; cutOff?: boolean; error?: Error } = { dueAt: 0 };

  selections.forEach((selection, at) => {
    let incoming = new Map<string, unknown>();
    void listAndWatch(
      connection.client,
      selection,
      {
        page(items, first) {
          if (first) incoming = new Map();
          for (const item of items) incoming.set(keyOf(item), item);
        },
        listed() {
          stores[at] = incoming;
          Object.assign(state, { dueAt: 0, cutOff: false });
        },
        changed(type, object) {
          if (type === 'DELETED') stores[at]?.delete(keyOf(object));
          else stores[at]?.set(keyOf(object), object);
          state.dueAt = 0;
        },
        failed(failure) {
          const error = connection.errorOf(failure);
          if (!stores[at] || [401, 403].includes(failure.code)) state.error = error;
          else if (!state.cutOff) stderr.paragraph(`${error.message}; trying again`);
          state.cutOff = true;
        },
      },
      stop.signal,
    );
  });

  try {
    while (!signal?.aborted && performance.now() < deadline) {
      await sleep(GATHER_MS);
      if (state.error) throw state.error;
      if (stores.includes(undefined) || performance.now() < state.dueAt) continue;
      state.dueAt = performance.now() + TICK_MS;
      yield stores.map(store => [...(store?.values() ?? [])]);
    }
  } finally {
    stop.abort();
  }
}
