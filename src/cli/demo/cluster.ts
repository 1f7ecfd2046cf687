import * as E from 'fp-ts/lib/Either.js';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Resource } from '../../api/object.js';
import { HPAS, ROLLOUTS } from '../../api/resources.js';
import { SECOND } from '../../api/time.js';
import { MERGE_PATCH, pathOf, type ApiCall } from '../../kube/client.js';
import { judge } from '../../reconcile/analysis/judge.js';
import { startSandbox } from '../../sandbox/sandbox.js';
import { SimulatedCluster, startsIn } from '../../simulation/cluster.js';
import { valueAt, type Json } from '../../simulation/json.js';
import { errorRateOf, NAME, NAMESPACE } from './app.js';

/** Where the demo plays. Every object in it is named after the shop. */
export interface DemoCluster {
  readonly monitoringUrl: string;
  now(): number;
  wait(ms: number): Promise<void>;
  create(resource: Resource, spec: object): Promise<void>;
  edit(resource: Resource, spec: Json): Promise<void>;
  list(resource: Resource): Promise<unknown[]>;
  close(): Promise<void>;
}

/** Rejects with a ToolUnavailableError on a machine that can get no control plane. */
export async function realControlPlane(progress: (message: string) => void): Promise<DemoCluster> {
  const sandbox = await startSandbox({ progress });
  const monitoring = createServer((request, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ errorRate: errorRateOf(decodeURIComponent(request.url ?? '')) }));
  });
  await once(monitoring.listen(0, '127.0.0.1'), 'listening');

  async function send(call: ApiCall): Promise<unknown> {
    const reply = await sandbox.client.send(call);
    if (E.isLeft(reply)) throw new Error(`${call.method} ${call.path}: ${reply.left.message}`);
    return reply.right;
  }
  return {
    monitoringUrl: `http://127.0.0.1:${(monitoring.address() as AddressInfo).port}`,
    now: Date.now,
    wait: ms => sleep(ms),
    async create(resource, spec) {
      const body = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name: NAME }, spec };
      await send({ method: 'POST', path: pathOf(resource, NAMESPACE), body });
    },
    async edit(resource, spec) {
      await send({
        method: 'PATCH',
        path: pathOf(resource, NAMESPACE, NAME),
        body: { spec },
        contentType: MERGE_PATCH,
      });
    },
    list: async resource =>
      valueAt(await send({ method: 'GET', path: pathOf(resource, NAMESPACE) }), ['items']) as unknown[],
    async close() {
      monitoring.close();
      await sandbox.stop();
    },
  };
}

export function inMemory(): DemoCluster {
  const cluster = new SimulatedCluster({ startAt: Date.now(), startUp: startsIn(2 * SECOND) });
  cluster.controller.provider = ({ metric, args }, now) => {
    const result = errorRateOf(args[0]?.value ?? '');
    return { ...judge(metric, { result }, now), value: String(result), startedAt: now, finishedAt: now };
  };
  const target = (resource: Resource) => ({ resource, namespace: NAMESPACE, name: NAME });
  const done = (work: () => unknown) => Promise.resolve(void work());
  return {
    monitoringUrl: 'http://monitoring',
    now: () => cluster.now,
    wait: ms => done(() => cluster.run(ms)),
    create: (resource, spec) => done(() => cluster.server.create(target(resource), { spec })),
    edit: (resource, spec) =>
      done(() => {
        cluster.server.update(target(resource), { spec });
        // There is no HPA controller here to act on a new minimum.
        if (resource === HPAS)
          cluster.server.update(target(ROLLOUTS), { spec: { replicas: spec.minReplicas } });
      }),
    list: resource => Promise.resolve(cluster.server.list(resource)),
    close: () => Promise.resolve(),
  };
}
