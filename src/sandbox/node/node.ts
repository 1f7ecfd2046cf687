import * as E from 'fp-ts/lib/Either.js';
import { describeProblem } from '../../api/problem.js';
import { PODS } from '../../api/resources.js';
import { timestamp } from '../../api/time.js';
import type { ApiCall, KubeClient } from '../../kube/client.js';
import { listAndWatch } from '../../kube/watch.js';
import { NODE_NAME, PodWorker, type Host } from './pod-worker.js';
import { decodePod } from './pod.js';
import { addressesOnly, type PodRuntime } from './runtime.js';

export interface NodeOptions {
  /** How long a pod takes to start, unless it is annotated. One second by default. */
  readonly podStartDelayMs?: number;
  readonly podRuntime?: PodRuntime;
  /** True by default. A pod that is not bound costs the API server half the writes, and goes as soon as it is deleted. */
  readonly bindsPods?: boolean;
}

const MAX_REQUESTS = 16;

/** Stands in for the scheduler and the kubelet. Resolves with the function that stops it. */
export async function startNode(
  client: KubeClient,
  options: NodeOptions,
  warn: (message: string) => void,
): Promise<() => Promise<void>> {
  const stopping = new AbortController();
  const host: Host = {
    runtime: options.podRuntime ?? addressesOnly(),
    startDelayMs: options.podStartDelayMs ?? 1000,
    bindsPods: options.bindsPods ?? true,
    send: sender(client, stopping.signal),
    warn,
  };
  await host.send({ method: 'POST', path: '/api/v1/nodes', body: nodeObject() });

  const workers = new Map<string, PodWorker>();
  let unlisted = new Set<string>();

  function forget(uid: string) {
    void workers.get(uid)?.end();
    workers.delete(uid);
  }

  function observe(raw: unknown, deleted: boolean) {
    const decoded = decodePod(raw);
    if (E.isLeft(decoded)) {
      warn(`a pod could not be read: ${describeProblem(decoded.left)}`);
      return;
    }
    const pod = decoded.right;
    const { uid } = pod.metadata;
    unlisted.delete(uid);
    if (deleted || (pod.nodeName && pod.nodeName !== NODE_NAME)) {
      forget(uid);
      return;
    }
    const worker = workers.get(uid) ?? new PodWorker(pod, host);
    workers.set(uid, worker);
    worker.update(pod);
  }

  const watching = listAndWatch(
    client,
    { resource: PODS },
    {
      page(items, first) {
        if (first) unlisted = new Set(workers.keys());
        for (const item of items) observe(item, false);
      },
      listed() {
        unlisted.forEach(forget);
      },
      changed(type, object) {
        observe(object, type === 'DELETED');
      },
      failed({ message }) {
        warn(`watching pods: ${message}`);
      },
    },
    stopping.signal,
  );

  return async () => {
    stopping.abort();
    await watching;
    await Promise.all([...workers.values()].map(worker => worker.end()));
  };
}

/** Bounds the requests in flight, so that a thousand new pods do not open a thousand connections. */
function sender(client: KubeClient, stopping: AbortSignal): Host['send'] {
  const waiting: (() => void)[] = [];
  let free = MAX_REQUESTS;
  return async (call: ApiCall) => {
    if (free > 0) free--;
    else await new Promise<void>(resolve => waiting.push(resolve));
    const reply = stopping.aborted ? E.right(undefined) : await client.send(call);
    const next = waiting.shift();
    if (next) next();
    else free++;
    // The pod is gone, replaced or already bound, and the watch will say so.
    if (E.isLeft(reply) && ![404, 409].includes(reply.left.code)) throw new Error(reply.left.message);
  };
}

function nodeObject() {
  const capacity = { cpu: '1000', memory: '4Ti', pods: '65000' };
  const now = timestamp(Date.now());
  const ready = { type: 'Ready', status: 'True', lastHeartbeatTime: now, lastTransitionTime: now };
  return {
    metadata: {
      name: NODE_NAME,
      labels: { 'kubernetes.io/hostname': NODE_NAME, 'kubernetes.io/os': 'linux' },
    },
    status: { capacity, allocatable: capacity, conditions: [ready] },
  };
}
