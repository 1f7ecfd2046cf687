/** Apps that Helm 4 ships, under our chart with its default values, on a cluster that serves the selector policy. */
import { POD_HASH_LABEL, SELECTOR_POLICY } from '../../../src/api/names.js';
import { DESTINATION_RULES, SERVICES } from '../../../src/api/resources.js';
import { example, MESH_CRDS, pauseAt } from '../mesh/support.js';
import { CHART } from '../support/helm.js';
import { blueGreen, e2e, template, waitFor } from '../support/index.js';
import { useOwnSandbox } from '../switch/support.js';
import { AMBASSADOR_CRDS, GATEWAY_CRDS, resourceIn, TRAEFIK_CRDS } from '../traffic/crds.js';
import { helm, release } from './rig/helm.js';
import { startInstalledController } from './rig/installed.js';
import { becomes, runs, serves } from './rig/serving.js';
import { statefulApp } from './rig/stateful-set.js';

const ROUTER_CRDS = [...MESH_CRDS, ...GATEWAY_CRDS, ...TRAEFIK_CRDS, ...AMBASSADOR_CRDS];
const HTTP_ROUTES = resourceIn(GATEWAY_CRDS, 'HTTPRoute');
const FIRST_TO_SERVE_POLICY = 34;
const servesPolicy = Number(process.env.GLIDEPATH_E2E_KUBERNETES_MINOR) >= FIRST_TO_SERVE_POLICY;

useOwnSandbox({
  crds: ROUTER_CRDS,
  podStartDelayMs: 200,
  apiServerFlags: servesPolicy
    ? [
        '--feature-gates=MutatingAdmissionPolicy=true',
        '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
      ]
    : [],
});

let controller, notes;
beforeAll(async () => {
  const kubeconfig = process.env.GLIDEPATH_E2E_KUBECONFIG;
  const home = { kubeconfig, namespace: 'glidepath' };
  notes = await helm(home, 'install', 'glidepath', CHART, '--create-namespace', '--wait');
  controller = await startInstalledController(kubeconfig);
}, 300_000);
afterAll(() => controller?.kill());

const withHelm = (title, body) => e2e(title, body, { controller: false, sinceMinor: FIRST_TO_SERVE_POLICY });

// Longer than any test, so that only the Rollout's own verdict can end a wait.
const WAIT = ['--wait', '--timeout=10m'];
const NEVER_STARTS = 'web:error';

const switched = (image, strategy = {}) =>
  blueGreen(
    { scaleDownDelaySeconds: 0, ...strategy },
    { template: template('web', { image }), progressDeadlineSeconds: image === NEVER_STARTS ? 3 : 600 },
  );

/** A router's example, with this image and these settings. */
function routed(router, image, canary = {}) {
  const objects = example(router);
  const { spec } = objects.find(({ kind }) => kind === 'Rollout');
  spec.replicas = 4;
  spec.template.spec.containers[0].image = image;
  const [managed] = spec.strategy.canary.trafficRouting.managedRoutes ?? [];
  const header = spec.strategy.canary.steps.filter(step => managed && step.setHeaderRoute?.match);
  Object.assign(
    spec.strategy.canary,
    { steps: [...header, ...pauseAt(25)], scaleDownDelaySeconds: 0 },
    canary,
  );
  return objects;
}

const pinsOf = ({ spec }) =>
  (spec.subsets?.map(({ labels }) => labels) ?? [spec.selector]).map(labels => labels?.[POD_HASH_LABEL]);

/** Returns a check that nothing which is pinned now is ever seen without its pin. */
async function watchPins(cluster) {
  const histories = await Promise.all(
    [SERVICES, DESTINATION_RULES].map(kind => cluster.history(undefined, kind)),
  );
  const pinned = histories
    .flat()
    .filter(object => pinsOf(object).every(Boolean))
    .map(({ metadata }) => metadata.uid);
  expect(pinned).not.toEqual([]);
  return () => {
    const versions = histories.flat().filter(({ metadata }) => pinned.includes(metadata.uid));
    expect(versions.filter(object => !pinsOf(object).every(Boolean))).toEqual([]);
  };
}

withHelm('the install notes ask for no Helm flag where the policy is served', () => {
  expect(notes).toMatch(/Glidepath runs in/);
  expect(notes).not.toMatch(/--server-side/);
});

withHelm('a good install and a good upgrade succeed once their pods serve', async cluster => {
  await release(cluster, switched('web:1'), '--rollback-on-failure', '--timeout=10m');
  expect((await cluster.rollout('web')).status.phase).toBe('Healthy');
  await serves(cluster, 'active', { 'web:1': 2 });
  const expectPinned = await watchPins(cluster);

  const upgrade = release(cluster, switched('web:2', { autoPromotionEnabled: false }), ...WAIT).then(() =>
    cluster.rollout('web'),
  );
  await serves(cluster, 'preview', { 'web:2': 2 });
  await cluster.waitForPhase('web', 'Paused');
  await serves(cluster, 'active', { 'web:1': 2 });
  await cluster.promote('web');
  expect((await upgrade).status.phase).toBe('Healthy');
  await serves(cluster, 'active', { 'web:2': 2 });
  expectPinned();
});

withHelm('a first install whose pods never start fails, with the cause', async cluster => {
  await expect(release(cluster, switched(NEVER_STARTS), ...WAIT)).rejects.toThrow(/timed out progressing/);
});

withHelm('a first install that no controller sees does not pass', async cluster => {
  const app = switched('web:1');
  app.at(-1).metadata.labels = { 'argo-rollouts.argoproj.io/controller-instance-id': 'nobody' };
  await expect(release(cluster, app, '--wait', '--timeout=3s')).rejects.toThrow(/No controller/);
});

withHelm('an upgrade whose pods never start fails, and the old ones keep serving', async cluster => {
  await release(cluster, switched('web:1'), ...WAIT);
  const expectPinned = await watchPins(cluster);
  await expect(release(cluster, switched(NEVER_STARTS), ...WAIT)).rejects.toThrow(/timed out progressing/);
  await serves(cluster, 'active', { 'web:1': 2 });
  expectPinned();
});

withHelm('--rollback-on-failure takes an aborted canary back, and restarts no stable pod', async cluster => {
  await release(cluster, routed('gateway-api', 'web:1'), ...WAIT);
  const [pods, expectPinned] = [await cluster.podNames(), await watchPins(cluster)];
  const outcome = release(
    cluster,
    routed('gateway-api', 'web:2'),
    '--rollback-on-failure',
    '--timeout=10m',
  ).catch(error => error.message);
  await cluster.waitForPhase('web', 'Paused');
  await cluster.abort('web');
  expect(await outcome).toMatch(/has been rolled back.*aborted/s);
  expect((await cluster.rollout('web')).status.phase).toBe('Healthy');
  await runs(cluster, { 'web:1': 4 });
  expect(await cluster.podNames()).toEqual(pods);
  expectPinned();
});

withHelm(
  'an upgrade that renames a route in the Rollout and in its VirtualService is never Degraded',
  async cluster => {
    const app = name => {
      const [rollout, service, route, rule] = routed('istio', 'web:1');
      rollout.spec.strategy.canary.trafficRouting.istio.virtualService.routes = [name];
      route.spec.http[0].name = name;
      return [rollout, service, route, rule];
    };
    const versions = await cluster.history('web');
    for (const name of ['first', 'second', 'third']) await release(cluster, app(name), ...WAIT);
    expect(versions.map(({ status }) => status.phase)).not.toContain('Degraded');
  },
);

for (const router of ['gateway-api', 'istio', 'traefik', 'apisix', 'alb', 'nginx', 'ambassador', 'smi']) {
  withHelm(`a hotfix and a rollback mid-canary succeed behind ${router}`, async cluster => {
    async function holdsAQuarter(image) {
      await runs(cluster, { 'web:1': 4, [image]: 1 });
      const { status } = await cluster.waitForPhase('web', 'Paused');
      expect(status.canary.weights.canary).toMatchObject({
        weight: 25,
        podTemplateHash: status.currentPodHash,
      });
    }
    await release(cluster, routed(router, 'web:1'), ...WAIT);
    const expectPinned = await watchPins(cluster);
    for (const image of ['web:2', 'web:3']) {
      await release(cluster, routed(router, image));
      await holdsAQuarter(image);
    }
    await helm(cluster, 'rollback', 'app', '1', ...WAIT);
    expect((await cluster.rollout('web')).status.canary.weights.canary.weight).toBe(0);
    await runs(cluster, { 'web:1': 4 });
    expectPinned();
  });
}

withHelm('a hotfix leaves traffic on the canary until a shrunken stable has its pods back', async cluster => {
  const app = image => {
    const objects = routed('gateway-api', image, {
      dynamicStableScale: true,
      scaleDownDelaySeconds: undefined,
      steps: pauseAt(75),
    });
    // Its pods turn ready only when the test says so.
    objects[0].spec.template.metadata.annotations = { 'sandbox.glidepath.dev/ready': 'false' };
    return objects;
  };
  const startPods = async () => {
    for (const { metadata } of await cluster.pods()) await cluster.setReady(metadata.name, true);
  };
  const whileStartingPods = work => cluster.meanwhile(200, () => startPods().catch(() => undefined), work);
  const weights = async () =>
    (await cluster.get(HTTP_ROUTES, 'web')).spec.rules[0].backendRefs.map(({ weight }) => weight);

  await whileStartingPods(async () => {
    await release(cluster, app('web:1'), ...WAIT);
    await release(cluster, app('web:2'));
    await runs(cluster, { 'web:1': 1, 'web:2': 3 });
    await cluster.waitForPhase('web', 'Paused');
  });
  await release(cluster, app('web:3'));
  await cluster.waitForPhase('web', 'Progressing');
  await becomes('the weights to be restored', weights, [25, 75]);
  await serves(cluster, 'web-canary', { 'web:2': 3 });

  await whileStartingPods(() => serves(cluster, 'web-canary', { 'web:3': 3 }));
});

withHelm(
  'with the policy turned off for a Rollout an upgrade conflicts, and its Services are unpinned once it is gone',
  async cluster => {
    const annotate = value =>
      cluster.patch('Rollout', 'web', { metadata: { annotations: { [SELECTOR_POLICY]: value } } });
    const servicesAre = (what, check) =>
      waitFor(what, async () => (await cluster.list('Service')).every(check));
    const isOurs = ({ metadata }) =>
      metadata.managedFields.some(({ manager }) => manager === 'rollouts-controller');
    await release(cluster, switched('web:1'), ...WAIT);
    await annotate('false');
    await servicesAre('the selectors to be ours', isOurs);
    await expect(release(cluster, switched('web:1'))).rejects.toThrow(/conflict.*rollouts-controller/s);

    await annotate(null);
    await servicesAre('the selectors to be given up', service => !isOurs(service));
    await cluster.delete('Rollout', 'web');
    await servicesAre('the pins to go', service => !pinsOf(service)[0]);
  },
);

withHelm(
  "a StatefulSet's upgrade takes the steps, is refused with a partition, and is rolled back after an abort",
  async cluster => {
    await release(cluster, statefulApp('db:1'), ...WAIT);
    await release(cluster, statefulApp('db:2'));
    await cluster.waitForPhase('db', 'Paused');
    await runs(cluster, { 'db:1': 2, 'db:2': 1 });

    const opened = statefulApp('db:2', { rollingUpdate: { partition: 0 } });
    await expect(release(cluster, opened, '--force-conflicts')).rejects.toThrow(/a Rollout releases this/);
    await cluster.abort('db');
    await runs(cluster, { 'db:1': 3 });

    const uids = async () => (await cluster.pods()).map(({ metadata }) => metadata.uid);
    const stable = await uids();
    await helm(cluster, 'rollback', 'app', '1');
    await cluster.waitForPhase('db', 'Healthy');
    expect(await uids()).toEqual(stable);
  },
);
