import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { crds } from '../../src/api/crds.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { Api, objectsIn } from '../e2e/support/api.js';
import { waitFor } from '../e2e/support/wait.js';
import { analysisTemplate, fleet, ISTIO_CRDS, NAMESPACES } from './fleet.js';
import { Record } from './record.js';
import { Replica } from './replica.js';
import { Tokens } from './tokens.js';

/** Starts a control plane and two replicas with the rights of operator.yaml, and deploys the fleet. */
export async function setStage(size: number, logDir: string) {
  const sandbox = await startSandbox({
    controller: false,
    crds: [...crds(), ...ISTIO_CRDS],
    // Kubernetes' default. At the sandbox's 1 s, reading 200 scales would take up the API server.
    controllerManagerFlags: ['--horizontal-pod-autoscaler-sync-period=15s'],
  });
  const apiOf = (namespace: string) => new Api(sandbox.client, namespace);
  const record = new Record(sandbox.etcdSocket);
  await record.start();

  const install = readFileSync('operator.yaml', 'utf8')
    .split(/^---$/m)
    .filter(document =>
      /^kind: (Namespace|ServiceAccount|ConfigMap|(Cluster)?Role(Binding)?)$/m.test(document),
    );
  await apiOf('glidepath').apply(install.flatMap(objectsIn));
  const tokens = new Tokens(apiOf('glidepath'), join(sandbox.dir, 'token'));
  await tokens.rotate();
  const replicas = await Promise.all(
    ['replica-1', 'replica-2'].map(name => Replica.start(sandbox, name, tokens.file, logDir)),
  );

  const metrics = createServer((_, reply) => reply.end('{"ok": true}')).unref();
  await once(metrics.listen(0, '127.0.0.1'), 'listening');
  const template = analysisTemplate(`http://127.0.0.1:${(metrics.address() as AddressInfo).port}`);
  for (const name of NAMESPACES) {
    await apiOf(name).apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }, template]);
    await waitFor('the default service account', () => apiOf(name).get('ServiceAccount', 'default'));
  }
  for (const { namespace, manifests } of fleet(size)) await apiOf(namespace).apply(manifests);
  const healthy = () => record.latest().filter(({ status }) => status.phase === 'Healthy').length;
  await waitFor('the fleet to be Healthy', () => healthy() === size, 600_000);
  return { sandbox, apiOf, record, tokens, replicas };
}
