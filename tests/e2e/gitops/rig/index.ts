import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { MESH_CRDS } from '../../mesh/support.js';
import type { Api } from '../../support/api.js';
import type { Controller } from '../../support/controller.js';
import { CHART } from '../../support/helm.js';
import { e2e, waitFor, type Cluster, type Options } from '../../support/index.js';
import { amend } from '../../support/wait.js';
import { Network, whyNoNetwork, withoutNetwork } from '../../traffic/rig/network.js';
import { Application } from './application.js';
import { ARGO_CD_CRDS, startArgoCd } from './argo-cd.js';
import { startInstalledController } from './installed.js';

export { EXAMPLE } from './application.js';
export * from './serving.js';

type Body = (cluster: Cluster, app: Application, another: (name: string) => Application) => Promise<unknown>;
type Declare = (name: string, body: Body, options?: Options) => void;

/** The Application of our chart, with its default values. */
export async function installChart(
  app: Application,
  namespace = 'glidepath',
  values = {},
  { afterSync, selfHeal = false }: { afterSync?: () => Promise<void>; selfHeal?: boolean } = {},
) {
  cpSync(CHART, join(app.repository.dir, 'chart'), { recursive: true });
  await app.create(undefined, {
    source: { path: 'chart', helm: { releaseName: 'glidepath', valuesObject: values } },
    namespace,
    syncPolicy: { automated: { prune: true, selfHeal }, syncOptions: ['CreateNamespace=true'] },
  });
  await app.hasSynced();
  await afterSync?.();
  // Argo CD may look again only at its next poll, which this stands in for.
  await waitFor('the chart to be Healthy', async () => {
    const { health, sync } = await app.status();
    const isDone = health.status === 'Healthy' && sync.status === 'Synced';
    if (!isDone) await app.refresh();
    return isDone;
  }).catch(async error => {
    throw amend(error, await app.describe());
  });
}

/**
 * Gives a test file a real Argo CD, on a cluster that starts without our CRDs. Returns its `e2e`, whose tests also
 * get an Application to create. With `installsChart`, Argo CD first installs the controller that they all share,
 * with these chart `values`.
 */
export function realArgoCd({ installsChart = true, values = {} } = {}): Declare {
  const obstacle = whyNoNetwork();
  if (obstacle !== undefined) return withoutNetwork(obstacle);

  const network = new Network();
  let argoCd: Api;
  let controller: Controller | undefined;
  const application = (name: string) => new Application(argoCd, network.dir, name);

  beforeAll(async () => {
    await network.start({ crds: [...ARGO_CD_CRDS, ...MESH_CRDS] });
    process.env.GLIDEPATH_E2E_KUBECONFIG = network.kubeconfig;
    const { api, restart } = await startArgoCd(network);
    argoCd = api;
    if (!installsChart) return;
    // On a busy machine, Argo CD's cache can go on showing a new CRD as not yet established. A restart lists them again.
    await installChart(application('glidepath'), 'glidepath', values, { afterSync: restart });
    controller = await startInstalledController(network.kubeconfig);
  }, 900_000);
  afterAll(async () => {
    await controller?.kill();
    argoCd?.client.close();
    await network.stop();
  });

  return (name, body, options) => {
    const run = async (cluster: Cluster) => {
      const app = application(cluster.namespace);
      try {
        await body(cluster, app, application);
      } catch (error) {
        const lines = (controller?.logs() ?? '').split('\n').filter(line => line.includes(cluster.namespace));
        throw amend(error, `${await app.describe().catch(() => '')}\n\n${lines.slice(-25).join('\n')}`);
      } finally {
        await app.delete();
      }
    };
    e2e(name, run, { controller: false, timeoutMs: 480_000, ...options });
  };
}
