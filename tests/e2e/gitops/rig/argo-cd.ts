import { mkdirSync } from 'node:fs';
import { dirname, delimiter, join } from 'node:path';
import { clientFor } from '../../../../src/sandbox/kubeconfig.js';
import { findTool } from '../../../../src/sandbox/tools.js';
import { Api } from '../../support/api.js';
import { findHelm } from '../../support/helm.js';
import { waitFor } from '../../support/index.js';
import { amend } from '../../support/wait.js';
import { crd } from '../../traffic/crds.js';
import type { Network } from '../../traffic/rig/network.js';

const ARGO_CD = { binary: 'argocd', spec: 'argocd-cli=3.4', exact: true };
const REDIS = { binary: 'redis-server', spec: 'redis-server' };

export const APPLICATIONS = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  plural: 'applications',
};

export const ARGO_CD_CRDS = ['Application', 'AppProject', 'ApplicationSet'].map(kind => {
  const definition = crd('argoproj.io', 'v1alpha1', kind);
  // Argo CD writes status with the rest of the object.
  delete definition.spec.versions[0].subresources;
  return definition;
});

const labels = { 'app.kubernetes.io/part-of': 'argocd' };
const SETTINGS = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'argocd' } },
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm', labels } },
  {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'argocd-secret', labels },
    stringData: { 'server.secretkey': 'made-up' },
  },
  {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: 'default' },
    spec: {
      sourceRepos: ['*'],
      destinations: [{ namespace: '*', server: '*' }],
      clusterResourceWhitelist: [{ group: '*', kind: '*' }],
    },
  },
];

const SCRATCH_PATHS = [
  'TMPDIR',
  'HOME',
  'ARGOCD_TLS_DATA_PATH',
  'ARGOCD_SSH_DATA_PATH',
  'ARGOCD_GNUPGHOME',
  'ARGOCD_PLUGINSOCKFILEPATH',
];

/** Starts Argo CD inside the network, as one of its ports listens on every address. */
export async function startArgoCd(network: Network) {
  const [argocd, redis, helm] = [await findTool(ARGO_CD), await findTool(REDIS), await findHelm(3)];
  const api = new Api(clientFor(network.kubeconfig), 'argocd');
  await api.apply(SETTINGS);

  const scratch = SCRATCH_PATHS.map(name => [name, join(network.dir, name.toLowerCase())]);
  for (const [, path] of scratch) mkdirSync(path);
  const env = {
    ...Object.fromEntries(scratch),
    ARGOCD_ASK_PASS_SOCK: join(network.dir, 'ask.sock'),
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    PATH: [dirname(helm), process.env.PATH].join(delimiter),
  };
  async function run(name: string, healthPort: number, flags: string) {
    const command = [argocd, '--redis=127.0.0.1:6379', '--logformat=text', ...flags.split(' ')];
    const program = await network.run(name, command, { ...env, ARGOCD_BINARY_NAME: name });
    const health = `http://127.0.0.1:${await network.expose(healthPort)}/healthz`;
    // Until the program listens, the door closes on each visitor, and fetch can hang on that.
    const isUp = async () => (await fetch(health, { signal: AbortSignal.timeout(2000) })).ok;
    await waitFor(name, isUp).catch(error => {
      throw amend(error, `\n${program.logs()}`);
    });
    return program;
  }

  await network.run('redis', [redis, '--bind', '127.0.0.1', '--save', '', '--dir', network.dir]);
  await run('argocd-repo-server', 8084, '--address=127.0.0.1 --metrics-address=127.0.0.1');
  const startController = () =>
    run(
      'argocd-application-controller',
      8082,
      '--repo-server=127.0.0.1:8081 --commit-server=127.0.0.1:8086 --namespace=argocd',
    );
  let controller = await startController();
  async function restart() {
    await controller.kill();
    controller = await startController();
  }
  return { api, restart };
}
