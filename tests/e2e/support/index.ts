import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { clientFor } from '../../../src/sandbox/kubeconfig.js';
import { Api, objectsIn } from './api.js';
import { Cluster } from './cluster.js';
import { Controller } from './controller.js';
import { FaultProxy } from './proxy.js';
import { amend, waitFor } from './wait.js';

export { conditionOf, imageOf, isReady, objectsIn, type Json } from './api.js';
export type { Cluster } from './cluster.js';
export { CLI } from './controller.js';
export { isStatusWrite, isWrite } from './proxy.js';
export { sleep, waitFor } from './wait.js';
export { blueGreen, canary, HALF_THEN_PAUSE, hpa, service, template, workload } from './workloads.js';

export interface Options {
  /** False leaves it to the test to call `controller.start()`. */
  readonly controller?: boolean;
  readonly flags?: string[];
  /** Runs with no other test of its file. */
  readonly alone?: boolean;
  readonly timeoutMs?: number;
  /** The test is skipped on a Kubernetes older than 1.<this>. */
  readonly sinceMinor?: number;
}

/** Declares a test that has a namespace and a controller to itself. */
export function e2e(name: string, body: (cluster: Cluster) => Promise<unknown>, options: Options = {}) {
  const run = async () => {
    const cluster = await openCluster(options.flags ?? []);
    try {
      if (options.controller ?? true) cluster.controller.start();
      await body(cluster);
    } catch (error) {
      throw amend(error, await cluster.dump());
    } finally {
      await cluster.close();
    }
  };
  const isTooOld = Number(process.env.GLIDEPATH_E2E_KUBERNETES_MINOR) < (options.sinceMinor ?? 0);
  const declare = options.alone ? test : test.concurrent;
  (isTooOld ? test.skip : declare)(name, run, options.timeoutMs ?? 300_000);
}

/** `shared` is the administrator's kubeconfig, for a test that has a control plane of its own. */
export async function openCluster(flags: string[], shared = process.env.GLIDEPATH_E2E_KUBECONFIG) {
  const namespace = `test-${randomBytes(4).toString('hex')}`;
  const file = (suffix: string) => join(dirname(shared), `${namespace}.${suffix}`);
  const client = clientFor(shared);
  const token = await prepareNamespace(new Api(client, namespace));

  const config = JSON.parse(readFileSync(shared, 'utf8'));
  config.contexts[0].context.namespace = namespace;
  writeFileSync(file('admin'), JSON.stringify(config));

  const { server, 'certificate-authority-data': ca } = config.clusters[0].cluster;
  const proxy = new FaultProxy(server, Buffer.from(ca, 'base64'));
  // The client library speaks plain HTTP only with this set.
  config.clusters[0].cluster = { server: await proxy.listen(), 'insecure-skip-tls-verify': true };
  config.users[0].user = { token };
  writeFileSync(file('kubeconfig'), JSON.stringify(config));

  const scope = ['--kubeconfig', file('kubeconfig'), '--namespaced', '--namespace', namespace];
  const alone = [
    '--leader-elect=false',
    '--bind-address=127.0.0.1',
    '--metricsPort',
    '0',
    '--healthzPort',
    '0',
  ];
  const controller = new Controller([...scope, ...alone, ...flags], file('log'));
  return new Cluster(client, namespace, proxy, controller, file('admin'));
}

/** Returns a token with just the rights that operator.yaml grants, so that a missing one fails a test. */
async function prepareNamespace(api: Api): Promise<string> {
  const { namespace } = api;
  const apiGroup = 'rbac.authorization.k8s.io';
  const metadata = { name: 'glidepath' };
  await api.apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    { apiVersion: `${apiGroup}/v1`, kind: 'Role', metadata, rules: shippedRules() },
    {
      apiVersion: `${apiGroup}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup, kind: 'Role', ...metadata },
      subjects: [{ kind: 'ServiceAccount', namespace, ...metadata }],
    },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
  ]);
  await waitFor('the default service account', () => api.get('ServiceAccount', 'default'));
  const path = api.path('ServiceAccount', metadata.name, 'token');
  return (await api.send({ method: 'POST', path, body: { spec: {} } })).status.token;
}

let rules: object[] | undefined;

function shippedRules() {
  rules ??= readFileSync('operator.yaml', 'utf8')
    .split(/^---$/m)
    .filter(document => /^kind: (Cluster)?Role$/m.test(document))
    .flatMap(objectsIn)
    .filter(role => !role.metadata.name.includes('aggregate'))
    .flatMap(role => role.rules);
  return rules;
}
