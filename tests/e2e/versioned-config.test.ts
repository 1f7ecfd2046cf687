import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { findTool, kubernetesTool } from '../../src/sandbox/tools.js';
import { becomes } from './gitops/rig/serving.js';
import { output } from './support/helm.js';
import { e2e, objectsIn, waitFor, type Cluster } from './support/index.js';
import { copiesIn, mounted, versionedConfigObjects } from './support/versioned-config.js';

const NAME = 'versioned-config';
const PAGE = 'index.html';
const example = () => objectsIn(readFileSync('examples/versioned-config.yaml', 'utf8'));

async function kubectl(cluster: Cluster, line: string, input?: string) {
  const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: `${cluster.kubeconfig}.cache` };
  return output(await findTool(kubernetesTool('kubectl')), line.split(' '), { env, input });
}
const install = async (cluster: Cluster, ...values: string[]) => {
  const items = await versionedConfigObjects(cluster.namespace, ...values);
  await kubectl(
    cluster,
    'apply --server-side -f -',
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
};
const edit = (cluster: Cluster, page: string) =>
  cluster.patch('ConfigMap', 'greeting', { data: { [PAGE]: page } });
const serves = (cluster: Cluster, pages: object) => becomes('the pages', () => mounted(cluster, PAGE), pages);
const keeps = (cluster: Cluster, pages: string[]) =>
  becomes('the copies', async () => (await copiesIn(cluster)).map(({ data }) => data[PAGE]).sort(), pages);

/** Returns the copy's name, once the policy is in force. It covers this test's namespace alone. */
async function deployProtected(cluster: Cluster, manifests = example()) {
  await install(cluster, 'versionedConfig.protectCopies=true');
  await cluster.deploy(manifests);
  const [{ metadata }] = await copiesIn(cluster);
  await waitFor('the policy', () =>
    kubectl(cluster, `delete configmap ${metadata.name} --dry-run=server`).then(
      () => false,
      ({ message }) => message.includes('can start no pod'),
    ),
  );
  return metadata.name;
}

e2e(
  'in the versioned config example, an edit takes the steps, and an abort returns to the old page',
  async cluster => {
    await cluster.apply(example());
    const { status } = await cluster.waitForPhase(NAME, 'Degraded');
    expect(status.message).toContain('versionedConfig.enabled=true');
    await install(cluster);
    await serves(cluster, { Hello: 4 });

    await edit(cluster, 'Oops');
    await serves(cluster, { Hello: 3, Oops: 1 });
    await cluster.abort(NAME);
    await cluster.scale(NAME, 5);
    await serves(cluster, { Hello: 5 });

    await edit(cluster, 'Hello again');
    await cluster.waitForPhase(NAME, 'Paused');
    await cluster.promote(NAME);
    await serves(cluster, { 'Hello again': 5 });
    await cluster.waitForPhase(NAME, 'Healthy');
    await cluster.settle();
    await cluster.staysQuiet(1000);
  },
);

e2e(
  'the controller prunes a protected copy, and an administrator must first take its label off',
  async cluster => {
    const [source, rollout] = example();
    Object.assign(rollout.spec, { revisionHistoryLimit: 0, strategy: { canary: {} } });
    const first = await deployProtected(cluster, [source, rollout]);
    await edit(cluster, 'Second');
    await keeps(cluster, ['Second']);
    // A list can show the deletion before its own reply has come back.
    const replies = () =>
      cluster.proxy.matching({ method: 'DELETE', path: first }).map(({ status }) => status);
    await waitFor('the reply to the deletion', () => replies()[0]);
    expect(replies()).toEqual([200]);

    const [{ metadata }] = await copiesIn(cluster);
    // With the controller away, nothing puts the label back.
    await cluster.controller.kill();
    const refusal = await kubectl(cluster, 'delete configmaps --all').catch(({ message }) => message);
    expect(refusal).toContain(`a revision of Rollout ${NAME} can start no pod without this copy`);
    await expect(cluster.send({ method: 'DELETE', path: cluster.path('ConfigMap') })).rejects.toMatchObject({
      code: 403,
    });
    await kubectl(cluster, /first run: kubectl (.*)/.exec(refusal)[1]);
    await kubectl(cluster, `delete configmap ${metadata.name}`);
    await keeps(cluster, []);
  },
);

for (const cascade of ['background', 'foreground'])
  e2e(
    `protected copies go with a Rollout that is deleted in the ${cascade}, with no controller`,
    async cluster => {
      await deployProtected(cluster);
      await cluster.controller.kill();
      await kubectl(cluster, `delete rollout ${NAME} --cascade=${cascade} --timeout=120s`);
      await keeps(cluster, []);
    },
  );

e2e('the copy that an orphaning delete leaves behind can be deleted', async cluster => {
  const copy = await deployProtected(cluster);
  await kubectl(cluster, `delete rollout ${NAME} --cascade=orphan --timeout=120s`);
  await keeps(cluster, ['Hello']);
  await kubectl(cluster, `delete configmap ${copy}`);
  await keeps(cluster, []);
});

e2e('a namespace that is deleted loses its protected copies, though their Rollout lingers', async cluster => {
  await deployProtected(cluster);
  // The garbage collector now leaves them, so only the namespace controller can have deleted them.
  await cluster.patch('Rollout', NAME, { metadata: { finalizers: ['example.com/slow'] } });
  await kubectl(cluster, `delete namespace ${cluster.namespace} --wait=false`);
  await keeps(cluster, []);
  await cluster.patch('Rollout', NAME, { metadata: { finalizers: null } });
  await kubectl(cluster, `wait --for=delete namespace/${cluster.namespace} --timeout=120s`);
});

e2e('a ConfigMap of nearly 1 MiB, half of it binary, is copied byte for byte', async cluster => {
  const [source, rollout] = example();
  // Escaped as Go does it, this would be too large a request.
  source.data[PAGE] = `é\r\n${'<'.repeat(520_000)}`;
  source.binaryData = { 'logo.png': randomBytes(520_000).toString('base64') };
  await install(cluster);
  await cluster.send({ method: 'POST', path: cluster.path('ConfigMap'), body: source });
  await cluster.deploy(rollout);
  const [{ data, binaryData, immutable }] = await copiesIn(cluster);
  const same = [data[PAGE] === source.data[PAGE], binaryData['logo.png'] === source.binaryData['logo.png']];
  expect([...same, immutable]).toEqual([true, true, true]);

  await cluster.patch('ConfigMap', 'greeting', { binaryData: { 'logo.png': 'AP8=' } });
  await becomes('the copies', async () => (await copiesIn(cluster)).length, 2);
  expect(cluster.controller.complaints()).toEqual([]);
});

e2e(
  "the watch of versioned ConfigMaps leaves those of the controller's own settings alone",
  async cluster => {
    await install(cluster);
    await cluster.deploy(example());
    const settings = (name, data, labels = {}) =>
      cluster.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels }, data });
    const complains = (text: string) =>
      waitFor(`a complaint of ${text}`, () => cluster.controller.complaints().join().includes(text));

    await settings('argo-rollouts-notification-configmap', { 'trigger.first': '[' });
    await complains('trigger.first');
    // With the label, two watches see it.
    const label = { 'glidepath.dev/versioned': 'true' };
    await settings('argo-rollouts-notification-configmap', { 'trigger.second': '[' }, label);
    await complains('trigger.second');
    await settings('argo-rollouts-config', { stepPlugins: '[' }, label);
    await complains('stepPlugins');

    await edit(cluster, 'Second');
    await keeps(cluster, ['Hello', 'Second']);
    const metrics = await (await cluster.controller.fetch('metrics')).text();
    expect(metrics.match(/^glidepath_watch_available.*ConfigMap.*/gm)).toEqual([
      'glidepath_watch_available{kind="ConfigMap"} 1',
    ]);
  },
);
