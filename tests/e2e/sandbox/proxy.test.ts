import { dirname, join } from 'node:path';
import { SERVICES } from '../../../src/api/resources.js';
import { clientFor } from '../../../src/sandbox/kubeconfig.js';
import { Cluster } from '../support/cluster.js';
import { e2e, service, sleep, waitFor } from '../support/index.js';

/** Runs `body` with a second view of the namespace: the controller's, through the proxy. */
const scenario = (name, body) =>
  e2e(
    name,
    async cluster => {
      const { namespace, proxy, controller, kubeconfig } = cluster;
      const client = clientFor(join(dirname(kubeconfig), `${namespace}.kubeconfig`));
      const proxied = new Cluster(client, namespace, proxy, controller, kubeconfig);
      await cluster.apply(service('web', 'web'));
      try {
        await body(cluster, proxied);
      } finally {
        proxied.disconnect();
      }
    },
    { controller: false },
  );

const label = (api, value) => api.patch('Service', 'web', { metadata: { labels: { value } } });
const valueOf = object => object.metadata.labels?.value;

scenario('a write is lost, lands unanswered, or is refused, as the test asks', async (cluster, proxied) => {
  const stored = async () => valueOf(await cluster.get('Service', 'web'));
  cluster.proxy.drop({ method: 'PATCH' }, 'before');
  await expect(label(proxied, 'a')).rejects.toMatchObject({ code: 0 });
  expect(await stored()).toBeUndefined();

  cluster.proxy.drop({ path: '/services/' }, 'after');
  await expect(label(proxied, 'b')).rejects.toMatchObject({ code: 0 });
  expect(await stored()).toBe('b');

  const lift = cluster.proxy.refuse({}, 503);
  await expect(label(proxied, 'c')).rejects.toMatchObject({ code: 503 });
  lift();
  cluster.proxy.before({}, () => label(cluster, 'first'));
  await label(proxied, 'd');
  expect(await stored()).toBe('d');
  expect(cluster.proxy.writes().map(({ body, status }) => [valueOf(body), status])).toEqual([
    ['a', undefined],
    ['b', 200],
    ['c', 503],
    ['d', 200],
  ]);
});

scenario('held watch events arrive in order once released', async (cluster, proxied) => {
  const versions = await proxied.history('web', SERVICES);
  const release = cluster.proxy.holdWatches({ path: 'services' });
  await label(cluster, 'a');
  await label(cluster, 'b');
  await sleep(300);
  expect(versions.map(valueOf)).toEqual([undefined]);
  release();
  await waitFor('both events', () => versions.length === 3);
  expect(versions.map(valueOf)).toEqual([undefined, 'a', 'b']);
});

scenario('the controller has only the rights that the chart gives it', async (_cluster, proxied) => {
  await expect(proxied.delete('Rollout', 'web')).rejects.toMatchObject({ code: 403 });
});
