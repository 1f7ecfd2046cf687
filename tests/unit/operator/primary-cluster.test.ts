import * as E from 'fp-ts/lib/Either.js';
import { Informer } from '../../../src/kube/informer.js';
import { PrimaryCluster } from '../../../src/operator/primary-cluster.js';
import { widgets } from '../engine/widgets.js';
import { afterTest, startServer, until } from '../kube/server.js';

test.each([
  ["is down is an outage, and no spec's fault", 503, true],
  ['forbids the list is no outage', 403, false],
])('at the start, a primary cluster that %s', async (_, code, isOutage) => {
  const { kubeConfig } = await startServer(() => [code, { message: 'no' }]);
  const secret = { metadata: { name: 'primary' }, data: { east: btoa(kubeConfig.exportConfig()) } };
  const client = new PrimaryCluster({ send: async () => E.right({ items: [secret] }) }, {}, 'home');
  const informer = new Informer(client, widgets, {}, { changed() {} });
  afterTest(() => (informer.stop(), client.close()));
  informer.start();
  await until(() => informer.availability !== 'loading');
  expect(informer.availability).toEqual({ unavailable: expect.stringMatching(/no$/), isOutage });
});
