import { startSandbox } from '../../src/sandbox/sandbox.js';
import { standIn } from '../unit/notify/stand-ins.js';
import { configMap, subscribe } from './notifications/support.js';
import { snapshotEtcd } from './support/etcd.js';
import {
  blueGreen,
  canary,
  CLI,
  e2e,
  HALF_THEN_PAUSE,
  isWrite,
  openCluster,
  service,
  waitFor,
} from './support/index.js';
import { output } from './support/helm.js';
import { Controller } from './support/controller.js';

jest.setTimeout(300_000);

const ROLES = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', plural: 'roles' };
const INGRESSES = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };
const backend = { service: { name: 'stable', port: { number: 80 } } };
const routed = (strategy = {}) => [
  service('stable', 'web'),
  service('canary', 'web'),
  {
    apiVersion: INGRESSES.apiVersion,
    kind: 'Ingress',
    metadata: { name: 'web' },
    spec: { rules: [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }] },
  },
  canary({
    stableService: 'stable',
    canaryService: 'canary',
    trafficRouting: { nginx: { stableIngress: 'web' } },
    steps: HALF_THEN_PAUSE,
    ...strategy,
  }),
];
const weightIs = (cluster, weight, timeoutMs?) =>
  waitFor(
    `weight ${weight}`,
    async () =>
      (await cluster.get(INGRESSES, 'web-web-canary')).metadata.annotations[
        'nginx.ingress.kubernetes.io/canary-weight'
      ] === String(weight),
    timeoutMs,
  );
const explain = cluster =>
  output(process.execPath, [CLI, 'explain', 'web', '--kubeconfig', cluster.kubeconfig]);

e2e('watches that break and list again on a healthy cluster are not taken for a restore', async cluster => {
  await cluster.deploy(routed());
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.delete('Service', 'canary');
  await cluster.apply(service('canary', 'web'));
  await cluster.settle();
  const kinds = ['rollouts', 'replicasets', 'services', 'ingresses'];
  cluster.proxy.reset();
  cluster.proxy.cutWatches();
  await waitFor('each kind to be listed and watched', () =>
    kinds.every(kind => {
      const requests = cluster.proxy.matching({ path: new RegExp(`/${kind}$`) });
      return requests.some(({ watch }) => !watch) && requests.at(-1).watch;
    }),
  );
  await cluster.abort('web');
  await weightIs(cluster, 0);
  expect(cluster.controller.logs()).not.toContain('Listing everything again');
});

describe('a right is withdrawn', () => {
  /** Returns the function that grants it again. RBAC does not end a watch that is open, so the test does. */
  async function withdraw(cluster, plural) {
    const { rules } = await cluster.get(ROLES, 'glidepath');
    const less = rules
      .map(rule => ({ ...rule, resources: rule.resources.filter(name => name !== plural) }))
      .filter(({ resources }) => resources.length > 0);
    await cluster.patch(ROLES, 'glidepath', { rules: less });
    const ofKind = { path: new RegExp(`/${plural}$`) };
    await waitFor('the denial', () => {
      cluster.proxy.endWatches(ofKind);
      return cluster.proxy.matching(ofKind).some(({ status }) => status === 403);
    });
    return () => cluster.patch(ROLES, 'glidepath', { rules });
  }

  const template = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AnalysisTemplate',
    metadata: { name: 'check' },
    spec: { metrics: [{ name: 'up', provider: { web: { url: 'http://127.0.0.1:1' } } }] },
  };
  const steps = [...HALF_THEN_PAUSE, { analysis: { templates: [{ templateName: 'check' }] } }];

  for (const plural of ['horizontalpodautoscalers', 'replicasets', 'services', 'analysisruns'])
    e2e(
      `without the right to ${plural}, an abort returns the traffic, and status names the right`,
      async cluster => {
        await cluster.deploy([template, ...routed({ steps })]);
        await cluster.update('web', 'web:2', 'Paused');
        const grant = await withdraw(cluster, plural);
        await cluster.abort('web');
        await weightIs(cluster, 0);
        const missing = new RegExp(`^RolloutAborted: .*cannot (list|watch) resource "${plural}"`);
        await cluster.waitForRollout('web', 'the cause', ({ status }) => missing.test(status.message));
        if (plural === 'replicasets') expect(await explain(cluster)).toMatch(/resource\s+"replicasets"/);

        await grant();
        await cluster.waitForRollout('web', 'no cause', ({ status }) => !status.message.includes(plural));
      },
    );
});

// These change a whole cluster, so they have one to themselves.
describe('on a control plane of its own', () => {
  let sandbox;
  const opened = [];
  const open = async (...flags) => (opened.push(await openCluster(flags, sandbox.kubeconfig)), opened.at(-1));
  beforeAll(async () => (sandbox = await startSandbox({ controller: false, podStartDelayMs: 0 })));
  afterAll(() => sandbox?.stop());
  const closeAll = async () => {
    await Promise.all(opened.splice(0).map(cluster => cluster.close()));
  };

  describe('etcd is restored', () => {
    let held, preview, silent, previewPins;
    afterAll(closeAll);

    beforeAll(async () => {
      const timing = ['--leader-election-lease-duration=300s', '--leader-election-renew-deadline=200s'];
      [held, preview] = [await open(), await open()];
      silent = await open('--leader-elect', ...timing, '--leader-election-retry-period=300ms');
      await Promise.all(
        [held, preview, silent].map(async cluster => {
          cluster.controller.start();
          await cluster.deploy(cluster === preview ? blueGreen({ autoPromotionEnabled: false }) : routed());
          await cluster.update('web', 'web:2', 'Paused');
        }),
      );
      const restore = await snapshotEtcd(sandbox);

      // The server must not reach these versions again by itself.
      for (let count = 0; count < 300; count++)
        await held.apply({
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { name: 'others' },
          data: { count: `${count}` },
        });
      await Promise.all(
        [held, preview, silent].map(async cluster => {
          await cluster.promote('web');
          await cluster.waitForPhase('web', 'Healthy');
          if (cluster !== silent) await cluster.settle();
        }),
      );

      // Each proxy acts as a balancer: it hides the outage, and holds new requests until the server is back.
      let isBack;
      const back = new Promise(resolve => (isBack = resolve));
      for (const { proxy } of [held, preview, silent]) {
        proxy.before({}, () => back, Infinity);
        proxy.silenceWatches();
        proxy.reset();
      }
      held.proxy.endWatches();
      preview.proxy.cutWatches({ path: /services$/ });
      preview.proxy.delay(request => !request.watch && /rollouts$/.test(request.path), 1500);
      await restore();
      previewPins = await preview.history('active', {
        apiVersion: 'v1',
        kind: 'Service',
        plural: 'services',
      });
      isBack();
    });

    test('a command is heard, though the watches were to resume from a version in the future', async () => {
      await held.abort('web');
      await weightIs(held, 0);
      await held.waitForPhase('web', 'Degraded');
      await held.settle(2000);
      await held.staysQuiet(1000);
    });

    test('a paused preview stays one, though Services are listed before Rollouts', async () => {
      await waitFor(
        'Rollouts to be watched again',
        () => preview.proxy.matching(r => r.watch && /rollouts$/.test(r.path)).length,
      );
      await preview.settle();
      expect(preview.controller.logs()).toMatch(/etcd may have been restored.*a list of services/);
      expect([previewPins.length, await preview.selectedImage('active')]).toEqual([1, 'web:1']);
      expect((await preview.rollout('web')).status.phase).toBe('Paused');
      await preview.promote('web');
      await preview.waitForPhase('web', 'Healthy');
      expect(await preview.selectedImage('active')).toBe('web:2');
    });

    test('a leader learns of it from its Lease, though every watch is silent', async () => {
      await silent.abort('web');
      await weightIs(silent, 0);
      expect(silent.controller.logs()).toMatch(/etcd may have been restored.*our Lease has gone back/);
    });
  });

  describe("a cluster's controller", () => {
    const timing = ['--leader-election-retry-period=300ms'];
    let controller, team, other, slack;
    const metrics = async () => (await controller.fetch('metrics')).text();
    const says = (who, pattern) => waitFor(`${pattern} in the log`, () => pattern.test(who.logs()));

    beforeAll(async () => {
      [team, other] = [await open('--leader-elect', ...timing), await open()];
      const flags = [
        '--kubeconfig',
        sandbox.kubeconfig,
        '--bind-address=127.0.0.1',
        '--metricsPort=0',
        '--healthzPort=0',
      ];
      controller = new Controller([...flags, ...timing], `${sandbox.dir}/cluster.log`);
      controller.env = { POD_NAMESPACE: other.namespace };
      slack = await standIn();
      for (const cluster of [team, other])
        await cluster.apply(configMap({ 'service.slack': { token: 'stand-in', apiURL: slack.url } }));
      controller.start();
      await Promise.all([team, other].map(cluster => cluster.deploy(routed())));
      await team.patch('Rollout', 'web', {
        metadata: { annotations: subscribe('on-rollout-aborted', 'on-rollout-paused') },
      });
    });
    afterAll(async () => {
      slack?.close();
      await controller?.kill();
      await closeAll();
    });

    test("leaves a team's namespace to the team's controller, runs the rest, and takes it back", async () => {
      team.controller.start();
      await says(team.controller, /Leading/);
      expect(controller.logs()).toMatch(new RegExp(`Leaving a namespace.*${team.namespace}`));
      const logged = controller.logs().length;
      await Promise.all([team, other].map(cluster => cluster.update('web', 'web:2', 'Paused')));
      expect(controller.logs().slice(logged)).not.toContain(team.namespace);
      expect(
        team.proxy.matching(request => isWrite(request) && /replicasets/.test(request.path)),
      ).not.toEqual([]);

      const series = (await metrics()).split('\n');
      expect(series.filter(line => line.includes(team.namespace))).toEqual([
        `glidepath_namespace_ceded{namespace="${team.namespace}"} 1`,
      ]);
      expect(series.filter(line => /^rollout_info\{/.test(line)).join()).toContain(other.namespace);
      expect(await team.eventReasons('web')).not.toContain('RolloutDeleted');

      await waitFor('a message', () => slack.texts().length);

      await team.controller.kill('SIGTERM');
      await team.abort('web');
      await weightIs(team, 0);
      expect(controller.logs()).toMatch(/Taking back a namespace/);
      await waitFor('the second message', () => slack.texts().length > 1);
      expect(slack.texts()).toEqual([/paused/i, /aborted/i].map(text => expect.stringMatching(text)));
      expect(await metrics()).not.toContain(`ceded{namespace="${team.namespace}"}`);
    });

    test('goes on when the CRD of Experiments is deleted, and aborts a Rollout that has such a step', async () => {
      const experiment = { templates: [{ name: 'new', specRef: 'canary' }], duration: '1s' };
      await other.apply(routed({ steps: [...HALF_THEN_PAUSE, { experiment }] }).at(-1));
      await other.update('web', 'web:3', 'Paused');
      const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/experiments.argoproj.io';
      await other.send({ method: 'DELETE', path });
      await other.waitForRollout('web', 'the cause', ({ status }) => /Experiment/.test(status.message));
      expect((await other.rollout('web')).status.phase).toBe('Paused');
      await other.abort('web');
      await weightIs(other, 0);

      await team.update('web', 'web:3', 'Paused');
    });
  });
});
