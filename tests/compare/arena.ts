import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { crds } from '../../src/api/crds.js';
import { clientFor } from '../../src/sandbox/kubeconfig.js';
import { startSandbox, type Sandbox } from '../../src/sandbox/sandbox.js';
import { Api, objectsIn } from '../e2e/support/api.js';
import { Cluster } from '../e2e/support/cluster.js';
import { CLI } from '../e2e/support/controller.js';
import { FaultProxy } from '../e2e/support/proxy.js';
import { waitFor } from '../e2e/support/wait.js';
import { ANALYSIS_TEMPLATES, VERDICT_PORT } from './manifests.js';
import { ROUTER_CRDS } from './routers.js';

/** Spends memory to save CPU. */
const GO_ENV = { GOGC: '800' };

export type Contender = 'glidepath' | 'peer';

export interface Arena {
  readonly sandbox: Sandbox;
  readonly commands: Record<Contender, string[]>;
}

/** One control plane for both controllers, and a metric server that answers `/N` with the number N. */
export async function startArena(peer: string, peerCrds?: string): Promise<Arena> {
  const definitions = [...(peerCrds ? crdsIn(peerCrds) : crds()), ...ROUTER_CRDS];
  const verdicts = createServer((request, reply) => reply.end(`{"value":${Number(request.url.slice(1))}}`));
  await once(verdicts.listen(VERDICT_PORT, '127.0.0.1'), 'listening');
  const sandbox = await startSandbox({ crds: definitions, controller: false, podStartDelayMs: 200 });
  return { sandbox, commands: { glidepath: [process.execPath, CLI, 'controller'], peer: [peer] } };
}

function crdsIn(directory: string) {
  const found = readdirSync(directory)
    .filter(file => /\.ya?ml$/.test(file))
    .flatMap(file => objectsIn(readFileSync(join(directory, file), 'utf8')))
    .filter(({ kind }) => kind === 'CustomResourceDefinition');
  if (found.length === 0) throw new Error(`--peer-crds: ${directory} holds no CRD`);
  return found;
}

/** A namespace with one controller to itself. `proxied` puts the fault proxy between it and the API server. */
export async function openNamespace(
  { sandbox, commands }: Arena,
  who: Contender,
  namespace: string,
  { proxied = false, flags = [] as string[] } = {},
) {
  const client = clientFor(sandbox.kubeconfig);
  const api = new Api(client, namespace);
  await api.apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    ...ANALYSIS_TEMPLATES,
  ]);
  await waitFor('the default service account', () => api.get('ServiceAccount', 'default'));

  const config = JSON.parse(readFileSync(sandbox.kubeconfig, 'utf8'));
  const { server, 'certificate-authority-data': ca } = config.clusters[0].cluster;
  const proxy = new FaultProxy(server, Buffer.from(ca, 'base64'), config.users[0].user.token);
  if (proxied)
    config.clusters[0].cluster = { server: await proxy.listen(), 'insecure-skip-tls-verify': true };
  const kubeconfig = join(sandbox.dir, `${namespace}.kubeconfig`);
  writeFileSync(kubeconfig, JSON.stringify(config));

  const scope = ['--kubeconfig', kubeconfig, '--namespaced', '--namespace', namespace];
  const alone = ['--leader-elect=false', '--metricsPort=0', '--healthzPort=0'];
  sandbox.run(namespace, [...commands[who], ...scope, ...alone, ...flags], {
    ...GO_ENV,
    POD_NAMESPACE: namespace,
  });
  return new Cluster(client, namespace, proxy, undefined, sandbox.kubeconfig);
}
