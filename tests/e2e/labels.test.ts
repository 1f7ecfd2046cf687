import { blueGreen, canary, conditionOf, e2e, service, waitFor } from './support/index.js';

const STRATEGY = {
  stableService: 'stable',
  canaryService: 'canary',
  steps: [{ setWeight: 10 }, { pause: {} }],
};
const basic = () => [service('stable', 'web'), service('canary', 'web'), canary(STRATEGY)];

/** As a chart does it: the same labels go on the pods and into every Service's selector. */
const labelled = (manifests, labels) =>
  structuredClone(manifests).map(manifest => {
    const { selector, template } = manifest.spec;
    Object.assign(template?.metadata.labels ?? selector, labels);
    return manifest;
  });

/** An apply would replace the whole selector, pin and all. A merge keeps the pin, as Helm's does. */
async function upgrade(cluster, manifests) {
  for (const { kind, metadata, spec } of manifests) await cluster.patch(kind, metadata.name, { spec });
}

async function podsBehind(cluster, name) {
  const { selector } = (await cluster.get('Service', name)).spec;
  return cluster.podNames(
    Object.entries(selector)
      .map(label => label.join('='))
      .join(','),
  );
}

const keeps = (cluster, name, pods) =>
  waitFor(`Service ${name} to have its pods`, async () => {
    expect(await podsBehind(cluster, name)).toEqual(pods);
    return true;
  });

e2e(
  'the stable Service keeps its very pods when it gains a label, through an abort and an undo',
  async cluster => {
    await cluster.deploy(basic());
    const pods = await podsBehind(cluster, 'stable');
    await upgrade(cluster, labelled(basic(), { tier: 'front' }));
    await cluster.waitForPhase('web', 'Paused');
    await keeps(cluster, 'stable', pods);

    await cluster.abort('web');
    await cluster.waitForPhase('web', 'Degraded');
    await cluster.patch('Rollout', 'web', { spec: { template: { metadata: { labels: { tier: null } } } } });
    const rollout = await cluster.waitForPhase('web', 'Healthy');
    expect(conditionOf(rollout, 'Available').status).toBe('True');
    await keeps(cluster, 'stable', pods);
    await cluster.settle();
    await cluster.staysQuiet(500);
  },
);

e2e(
  "the active Service keeps its very pods when a label's value changes, and they get theirs back",
  async cluster => {
    const chart = version => labelled(blueGreen({ autoPromotionEnabled: false }), { chart: version });
    await cluster.deploy(chart('one'));
    const pods = await podsBehind(cluster, 'active');
    await upgrade(cluster, chart('two'));
    await cluster.waitForPhase('web', 'Paused');
    await keeps(cluster, 'active', pods);
    expect((await podsBehind(cluster, 'preview')).filter(name => !pods.includes(name))).toHaveLength(2);

    await cluster.promote('web');
    await cluster.waitForPhase('web', 'Healthy');
    expect(await cluster.podNames('chart=one')).toEqual(pods);

    await upgrade(cluster, chart('one'));
    await cluster.waitForPhase('web', 'Healthy');
    await keeps(cluster, 'active', pods);
  },
);

e2e(
  "a Service is named, and the Rollout is not available, when it selects a new value of a label in the Rollout's selector",
  async cluster => {
    await cluster.deploy(basic());
    const pods = await podsBehind(cluster, 'stable');
    const renamed = labelled(basic(), { app: 'shop' });
    renamed[2].spec.selector.matchLabels.app = 'shop';
    await expect(upgrade(cluster, renamed)).rejects.toThrow('immutable');

    const message = 'Service "stable" selects app=shop, which the pods of revision 1 do not have';
    const rollout = await cluster.waitForRollout('web', 'the cause', ({ status }) =>
      status.message?.includes(message),
    );
    expect(conditionOf(rollout, 'Available')).toMatchObject({ status: 'False', message });

    await upgrade(cluster, basic());
    expect(conditionOf(await cluster.waitForPhase('web', 'Healthy'), 'Available').status).toBe('True');
    expect(await podsBehind(cluster, 'stable')).toEqual(pods);
  },
);
