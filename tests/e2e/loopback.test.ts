import { standIn } from '../unit/integrations/stand-in.js';
import { subscribe, subscribed, withSlack } from './notifications/support.js';
import { e2e, waitFor } from './support/index.js';

const PASSED = expect.objectContaining({ phase: 'Successful' });
const flags = ['--denied-addresses=link-local,metadata,loopback'];

e2e(
  "with loopback denied, a manifest cannot call a sidecar, and the controller's own settings can",
  async cluster => {
    const sidecar = await standIn(({ path }) => ({
      body: path.startsWith('/api/v1/query')
        ? { status: 'success', data: { resultType: 'scalar', result: [1, '1'] } }
        : { data: { actor: { account: { nrql: { results: [{ count: 1 }] } } } } },
    }));
    const measured = async (name, provider) => {
      const spec = {
        metrics: [{ name, consecutiveErrorLimit: 0, successCondition: 'result != nil', provider }],
      };
      await cluster.apply({
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'AnalysisRun',
        metadata: { name },
        spec,
      });
      return waitFor(
        name,
        async () => (await cluster.get('AnalysisRun', name)).status?.metricResults?.[0].measurements?.[0],
      );
    };
    Object.assign(cluster.controller.env, { ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: sidecar.url });
    await cluster.controller.start();

    const oauth2 = { tokenUrl: `${sidecar.url}/quit`, clientId: 'me', clientSecret: 'sesame' };
    for (const [name, provider] of Object.entries({
      web: { web: { url: `${sidecar.url}/quit` } },
      elsewhere: { prometheus: { address: `${sidecar.url}/admin`, query: 'up' } },
      token: { prometheus: { query: 'up', authentication: { oauth2 } } },
    }))
      expect((await measured(name, provider)).message).toMatch(/lists "loopback".*controller.extraArgs/);
    expect(sidecar.requests).toEqual([]);

    expect(await measured('environment', { prometheus: { query: 'up' } })).toEqual(PASSED);
    const stringData = {
      'personal-api-key': 'sesame',
      'account-id': '7',
      'base-url-nerdgraph': `${sidecar.url}/graphql`,
    };
    await cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'newrelic' }, stringData });
    expect(await measured('stored', { newRelic: { query: 'q' } })).toEqual(PASSED);
    sidecar.close();
  },
  { flags, controller: false },
);

withSlack(
  "with loopback denied, a service of the controller's own ConfigMap is still reached there",
  async (cluster, slack) => {
    await slack.configure();
    await cluster.deploy(subscribed('web', subscribe('on-rollout-completed')));
    await slack.hears('web: revision 1 is released');
  },
  { flags },
);
