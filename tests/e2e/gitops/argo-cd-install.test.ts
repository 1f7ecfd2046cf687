/** Argo CD installs and upgrades Glidepath itself. These share cluster-wide objects, so each runs alone. */
import { Api } from '../support/api.js';
import {
  emptyNotifications,
  firstOperatorYaml,
  NOTIFICATIONS,
  objectsOfFile,
} from '../support/first-release.js';
import { canary, waitFor } from '../support/index.js';
import { installChart, realArgoCd } from './rig/index.js';

const e2e = realArgoCd({ installsChart: false });
const PRUNING = { syncPolicy: { automated: { prune: true }, retry: { limit: 0 } } };
const data = { 'service.slack': 'token: $slack-token' };

e2e(
  'an upgrade of the first operator.yaml prunes no CRD, no Secret and no notification setting',
  async (cluster, app) => {
    const home = new Api(cluster.client, 'glidepath');
    await app.create(firstOperatorYaml(), { ...PRUNING, namespace: 'glidepath' });
    await app.hasSynced();
    await home.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'datadog' } });
    await home.patch('ConfigMap', NOTIFICATIONS, { data });
    await cluster.apply(canary());

    await app.push(objectsOfFile('operator.yaml'));
    await waitFor('the prune to be refused', async () =>
      /kept-on-purpose/.test(JSON.stringify((await app.status()).operationState)),
    );
    const namespace = await home.send({ method: 'GET', path: '/api/v1/namespaces/glidepath' });
    expect(namespace.status.phase).toBe('Active');
    expect((await home.get('ConfigMap', NOTIFICATIONS)).data).toEqual(data);
    expect([await home.list('Secret'), await cluster.list('Rollout')]).toMatchObject([[{}], [{}]]);
  },
  { alone: true },
);

e2e(
  'a chart with no notification values neither erases nor prunes the ConfigMap that its Application had',
  async (cluster, app) => {
    await app.create([{ ...emptyNotifications(cluster.namespace), data }], PRUNING);
    await app.hasSynced();
    await installChart(app, cluster.namespace, { installCRDs: false, clusterInstall: false });
    expect(await cluster.get('Deployment', 'glidepath')).toBeDefined();
    expect((await cluster.get('ConfigMap', NOTIFICATIONS)).data).toEqual(data);
  },
  { alone: true },
);
