import { readFileSync } from 'node:fs';
import { POD_HASH_LABEL } from '../../../src/api/names.js';
import { CONFIG_MAPS, DESTINATION_RULES, VIRTUAL_SERVICES } from '../../../src/api/resources.js';
import { glidepath } from '../inspect/support.js';
import { example } from '../mesh/support.js';
import { ENDLESS, hooksExample } from '../support/hooks.js';
import {
  blueGreen,
  canary,
  HALF_THEN_PAUSE,
  objectsIn,
  service,
  template,
  waitFor,
  workload,
} from '../support/index.js';
import { copiesIn, mounted } from '../support/versioned-config.js';
import { passJobs, runningJobs } from '../switch/support.js';
import { becomes, EXAMPLE, readyImages, realArgoCd, runs, serves } from './rig/index.js';
import { statefulApp } from './rig/stateful-set.js';

const e2e = realArgoCd({ values: { versionedConfig: { enabled: true } } });

/** As people write an Application for Argo Rollouts. */
const forArgoRollouts = (...syncOptions) => ({
  syncPolicy: {
    automated: { prune: true, selfHeal: true },
    syncOptions: ['RespectIgnoreDifferences=true', ...syncOptions],
  },
  ignoreDifferences: [
    { kind: 'Service', jsonPointers: [`/spec/selector/${POD_HASH_LABEL}`] },
    { group: 'networking.istio.io', kind: 'VirtualService', managedFieldsManagers: ['rollouts-controller'] },
    {
      group: 'networking.istio.io',
      kind: 'DestinationRule',
      jqPathExpressions: [`.spec.subsets[].labels["${POD_HASH_LABEL}"]`],
    },
  ],
});
const APPLICATIONS = Object.entries({
  'the example Application': EXAMPLE,
  RespectIgnoreDifferences: forArgoRollouts(),
  'RespectIgnoreDifferences and server-side apply': forArgoRollouts('ServerSideApply=true'),
});

/** Each of these differs from what Go would write. */
const untidy = (image, more = {}) =>
  template(
    'web',
    {
      image,
      env: [{ name: 'FLAGS', value: '' }],
      resources: { requests: { cpu: '1000m', memory: '1024Mi' } },
    },
    { hostNetwork: false, ...more },
  );
const basic = (image, more?) => [canary({ steps: HALF_THEN_PAUSE }, { template: untidy(image, more) })];
const switched = image =>
  blueGreen(
    { autoPromotionEnabled: false, scaleDownDelaySeconds: 0 },
    { template: template('web', { image }) },
  );

function meshed(image, edit: (route, rule) => unknown = () => undefined) {
  const [rollout, service, route, rule] = example('istio');
  rollout.spec.template.spec.containers[0].image = image;
  rollout.spec.strategy.canary.scaleDownDelaySeconds = 0;
  edit(route, rule);
  return [rollout, service, route, rule];
}

/** The weight of each route, with the ready pods that its subset selects. */
async function meshOf(cluster) {
  const [route, rule] = await Promise.all(
    [VIRTUAL_SERVICES, DESTINATION_RULES].map(kind => cluster.get(kind, 'web')),
  );
  const podsOf = ({ destination }) => {
    const { labels } = rule.spec.subsets.find(({ name }) => name === destination.subset);
    return readyImages(
      cluster,
      Object.entries(labels)
        .map(label => label.join('='))
        .join(','),
    );
  };
  const routes = route.spec.http.map(async ({ name, route }) => [
    name,
    await Promise.all(
      route.filter(({ weight }) => weight > 0).map(async each => [each.weight, await podsOf(each)]),
    ),
  ]);
  return Object.fromEntries(await Promise.all(routes));
}
const meshIs = (cluster, expected) => becomes('the mesh', () => meshOf(cluster), expected);
const meshRestsOn = (cluster, image) => meshIs(cluster, { primary: [[100, { [image]: 5 }]] });
const meshSplits = (cluster, stable, next) =>
  meshIs(cluster, {
    testers: [[100, { [next]: 1 }]],
    primary: [
      [80, { [stable]: 5 }],
      [20, { [next]: 1 }],
    ],
  });
const UPDATES = [
  ['web:1', 'web:2'],
  ['web:2', 'web:3'],
];

for (const [written, spec] of APPLICATIONS) {
  e2e(
    `with ${written}, each commit becomes a basic canary, and an aborted one is reverted`,
    async (cluster, app) => {
      await app.create(
        basic('web:1', { initContainers: [{ name: 'init', image: 'init:1', command: ['true'] }] }),
        spec,
      );
      await app.shows('Healthy');
      for (const [stable, next] of UPDATES) {
        await app.push(basic(next));
        await runs(cluster, { [stable]: 1, [next]: 1 });
        await app.shows('Suspended');
        await cluster.promote('web');
        await runs(cluster, { [next]: 2 });
        await app.shows('Healthy');
        expect((await cluster.pods()).flatMap(({ spec }) => spec.initContainers ?? [])).toEqual([]);
      }
      expect(await cluster.replicaSets()).toHaveLength(3);
      const { metadata, status } = await cluster.rollout('web');
      const owners = metadata.managedFields.filter(({ fieldsV1 }) => fieldsV1['f:spec']);
      expect(owners.map(({ manager }) => manager).filter(name => name.startsWith('glidepath'))).toEqual([]);
      expect(status.observedGeneration).toBe(String(metadata.generation));

      await app.push(basic('web:4'));
      await app.shows('Suspended');
      await cluster.abort('web');
      await app.shows('Degraded');
      await runs(cluster, { 'web:3': 2 });
      const stablePods = await cluster.podNames();
      await app.revert();
      await app.shows('Healthy');
      expect(await cluster.podNames()).toEqual(stablePods);
    },
  );

  e2e(
    `with ${written}, each commit becomes an Istio canary, which self-heal does not disturb`,
    async (cluster, app) => {
      const rollouts = await cluster.history(undefined);
      await app.create(meshed('web:1'), spec);
      await app.shows('Healthy');
      for (const [stable, next] of UPDATES) {
        await app.push(meshed(next));
        await meshSplits(cluster, stable, next);
        await app.shows('Suspended');

        const routes = await cluster.history('web', VIRTUAL_SERVICES);
        await cluster.patch('Service', 'web', [
          { op: 'replace', path: '/spec/ports/0/targetPort', value: 81 },
        ]);
        await becomes(
          'self-heal',
          async () => (await cluster.get('Service', 'web')).spec.ports[0].targetPort,
          8080,
        );
        await app.shows('Suspended');
        expect(routes.map(({ spec }) => spec)).toEqual(routes.map(() => routes[0].spec));
        await meshSplits(cluster, stable, next);

        await cluster.promote('web');
        await meshRestsOn(cluster, next);
        await app.shows('Healthy');
      }
      expect(rollouts.map(({ status }) => status.phase)).not.toContain('Degraded');
    },
  );

  e2e(
    `with ${written}, each commit becomes a blue-green release, and a Deployment can take over`,
    async (cluster, app) => {
      await app.create(switched('web:1'), spec);
      await app.shows('Healthy');
      for (const [stable, next] of UPDATES) {
        await app.push(switched(next));
        await app.shows('Suspended');
        await serves(cluster, 'preview', { [next]: 2 });
        await serves(cluster, 'active', { [stable]: 2 });
        await cluster.promote('web');
        await serves(cluster, 'active', { [next]: 2 });
        await app.shows('Healthy');
      }
      const deployment = workload('Deployment', 'web', {
        replicas: 3,
        template: template('web', { image: 'web:4' }),
      });
      await app.push([service('active', 'web'), service('preview', 'web'), deployment]);
      await app.shows('Healthy');
      await serves(cluster, 'active', { 'web:4': 3 });
      await serves(cluster, 'preview', { 'web:4': 3 });
    },
  );

  e2e(
    `with ${written}, an Istio Rollout that becomes a Deployment leaves its subsets to that`,
    async (cluster, app) => {
      const [rollout, ...others] = meshed('web:1');
      await app.create([rollout, ...others], spec);
      await app.shows('Healthy');
      const deployment = workload('Deployment', 'web', {
        replicas: 5,
        template: template('web', { image: 'web:2' }),
      });
      await app.push([deployment, ...others]);
      await app.shows('Healthy');
      await meshRestsOn(cluster, 'web:2');
    },
  );
}

e2e(
  'with the example Application, edits to a route and its subsets apply, at rest and mid-canary',
  async (cluster, app) => {
    const edited = (seconds, host) => (route, rule) => {
      route.spec.hosts.push(host);
      route.spec.http[0].timeout = `${seconds}s`;
      rule.spec.subsets[0].trafficPolicy = { connectionPool: { tcp: { connectTimeout: `${seconds}s` } } };
    };
    const applies = (seconds, host) =>
      waitFor('the edits', async () => {
        const { hosts, http } = (await cluster.get(VIRTUAL_SERVICES, 'web')).spec;
        const [{ trafficPolicy }] = (await cluster.get(DESTINATION_RULES, 'web')).spec.subsets;
        const found = [hosts[1], http.at(-1).timeout, trafficPolicy?.connectionPool.tcp.connectTimeout];
        expect(found).toEqual([host, `${seconds}s`, `${seconds}s`]);
        return true;
      });
    await app.create(meshed('web:1'), EXAMPLE);
    await app.shows('Healthy');
    await app.push(meshed('web:1', edited(5, 'a.example.com')));
    await applies(5, 'a.example.com');
    await meshRestsOn(cluster, 'web:1');

    await app.push(meshed('web:2', edited(5, 'a.example.com')));
    await app.shows('Suspended');
    await app.push(meshed('web:2', edited(9, 'b.example.com')));
    await applies(9, 'b.example.com');
    await meshSplits(cluster, 'web:1', 'web:2');
    await app.shows('Suspended');

    // The list of routes is ours until the update ends, so an edit to that alone waits until then.
    const later = meshed('web:2', edited(9, 'b.example.com'));
    later[2].spec.http[0].retries = { attempts: 3 };
    await app.push(later);
    await app.shows('Suspended');
    await cluster.promote('web');
    await meshRestsOn(cluster, 'web:2');
    await waitFor(
      'the last edit',
      async () => (await cluster.get(VIRTUAL_SERVICES, 'web')).spec.http[0].retries,
    );
    await app.shows('Healthy');
  },
);

e2e(
  'with the example Application, a revert does not wait behind the failed sync of a PostSync hook',
  async (cluster, app) => {
    const hook = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'released', annotations: { 'argocd.argoproj.io/hook': 'PostSync' } },
    };
    await app.create([...basic('web:1'), hook], EXAMPLE);
    await app.shows('Healthy');
    await app.push([...basic('web:2'), hook]);
    await runs(cluster, { 'web:1': 1, 'web:2': 1 });
    await cluster.abort('web');
    await cluster.waitForPhase('web', 'Degraded');
    await app.revert();
    await cluster.waitForPhase('web', 'Healthy');
    await runs(cluster, { 'web:1': 2 });
  },
);

e2e('the example Experiment succeeds, though Argo CD applies its template after it', async (cluster, app) => {
  await app.create(readFileSync('examples/experiment.yaml', 'utf8'), EXAMPLE);
  await becomes(
    'the Experiment',
    async () => (await cluster.get('Experiment', 'compare')).status.phase,
    'Successful',
  );
});

e2e(
  'a rollback names its Application, and the revert that it asks for restarts no pod',
  async (cluster, app) => {
    await app.create(basic('web:1'), {
      ...EXAMPLE,
      syncPolicy: { ...EXAMPLE.syncPolicy, automated: { prune: true } },
    });
    await app.shows('Healthy');
    await app.push(basic('web:2'));
    await app.shows('Suspended');
    await cluster.promote('web');
    await app.shows('Healthy');

    expect(await glidepath(cluster, 'rollback', 'web')).toMatchObject({
      code: 0,
      err: expect.stringMatching(
        `^Argo CD's Application "${app.name}" deploys Rollout web. Revert in Git .* with web:1`,
      ),
    });
    await runs(cluster, { 'web:1': 2 });
    const pods = await cluster.podNames('app=web');
    await app.revert();
    await app.shows('Healthy');
    expect(await cluster.podNames('app=web')).toEqual(pods);
  },
);

e2e(
  'with the example Application, one config change ships and another aborts, and no copy is pruned',
  async (cluster, app) => {
    const greeting = page => {
      const [source, rollout] = objectsIn(readFileSync('examples/versioned-config.yaml', 'utf8'));
      return [{ ...source, data: { 'index.html': page } }, rollout];
    };
    const shows = async (pages, health) => {
      await becomes('the pages', () => mounted(cluster, 'index.html'), pages);
      await app.shows(health);
    };
    const versions = await cluster.history(undefined, CONFIG_MAPS);
    expect(EXAMPLE.syncPolicy.automated).toMatchObject({ prune: true, selfHeal: true });
    await app.create(greeting('one'), EXAMPLE);
    await shows({ one: 4 }, 'Healthy');
    await app.push(greeting('two'));
    await shows({ one: 3, two: 1 }, 'Suspended');
    await cluster.promote('versioned-config');
    await shows({ two: 4 }, 'Healthy');

    await app.push(greeting('bad'));
    await shows({ two: 3, bad: 1 }, 'Suspended');
    await cluster.abort('versioned-config');
    await shows({ two: 4 }, 'Degraded');
    const pods = await cluster.podNames();
    await app.revert();
    await shows({ two: 4 }, 'Healthy');
    expect(await cluster.podNames()).toEqual(pods);

    // Each copy was made once and never touched. Nor did Argo CD try, which the policy would hide.
    const copies = versions.filter(({ immutable }) => immutable);
    expect(copies.map(({ data }) => data['index.html'])).toEqual(['one', 'two', 'bad']);
    expect((await app.status()).resources.map(({ name }) => name)).toEqual(['greeting', 'versioned-config']);
    await expect(cluster.delete('ConfigMap', copies[1].metadata.name)).rejects.toThrow(/can start no pod/);

    // Argo CD prunes in the foreground, so it waits for the copies to go.
    await app.push([service('other', 'other')]);
    await becomes('the Rollouts', () => cluster.list('Rollout'), []);
    expect(await copiesIn(cluster)).toEqual([]);
    await app.shows('Healthy');
  },
);

e2e(
  'Argo CD shows a first deploy as Progressing while a hook holds it, and as Degraded once one has failed',
  async (cluster, app) => {
    const waitsFor = async (hook: string) => {
      await cluster.waitForRollout('hooks', hook, ({ status }) =>
        status.message?.includes(`the ${hook} hook of revision 1 is running`),
      );
      await app.refresh();
      await app.shows('Progressing');
    };
    await app.create(hooksExample({ migrate: ENDLESS, 'smoke-test': ENDLESS }), EXAMPLE);
    await waitsFor('before');
    await cluster.waitForPods('hooks', {});
    await passJobs(cluster, 1);
    await waitsFor('first-deploy');

    const [{ metadata }] = await runningJobs(cluster, 1);
    await cluster.patch('Pod', metadata.name, { status: { phase: 'Failed' } }, 'status');
    await app.shows('Degraded');
    await cluster.waitForPods('hooks', { 'nginx:1.27-alpine': 4 });
    await cluster.retry('hooks');
    await passJobs(cluster, 1);
    await app.shows('Healthy');
  },
);

e2e(
  'under self-heal a StatefulSet stays Synced through its steps, a sync mid-update, an abort and a revert',
  async (cluster, app) => {
    const edited = { annotations: { note: 'edited' } };
    await app.create(statefulApp('db:1'), EXAMPLE);
    await app.shows('Healthy');
    await app.push(statefulApp('db:2'));
    await app.shows('Suspended');
    await app.push(statefulApp('db:2', edited));
    await app.hasSynced();
    await runs(cluster, { 'db:1': 2, 'db:2': 1 });

    await cluster.abort('db');
    await runs(cluster, { 'db:1': 3 });
    await app.shows('Degraded');
    await app.push(statefulApp('db:1', edited));
    await app.shows('Healthy');
    expect((await cluster.events('db')).map(({ reason }) => reason)).not.toContain('PartitionOpened');
  },
);
