/** The ways round a gate that a Rollout must not offer. */
import { VIRTUAL_SERVICES } from '../../../src/api/resources.js';
import { serves } from '../gitops/rig/serving.js';
import { deploy, istioApp } from '../mesh/support.js';
import { output } from '../support/helm.js';
import { canary, CLI, e2e, service, sleep, waitFor } from '../support/index.js';
import { GATE, passJobs, runningJobs, USE_GATE } from '../switch/support.js';
import { scriptedCheck } from './support.js';

const CHECK = { templates: [{ templateName: 'check' }] };
const glidepath = (cluster, ...args) =>
  output(process.execPath, [CLI, ...args], { env: { KUBECONFIG: cluster.kubeconfig } });
const statusOf = async cluster => (await cluster.rollout('web')).status;

e2e('a second promote does not skip the analysis that follows the pause', async cluster => {
  await cluster.deploy([GATE, canary({ steps: [{ pause: {} }, { analysis: USE_GATE }] })]);
  await cluster.update('web', 'web:2', 'Paused');
  await glidepath(cluster, 'promote', 'web');
  await runningJobs(cluster, 1);
  await expect(glidepath(cluster, 'promote', 'web')).rejects.toMatchObject({
    code: 1,
    message: expect.stringMatching(/no pause to end.*--skip-current-step.*--full/s),
  });
  expect((await statusOf(cluster)).currentStepIndex).toBe(1);
  await glidepath(cluster, 'promote', 'web', '--skip-current-step');
  await cluster.waitForPods('web', { 'web:2': 2 });
});

e2e('an aborted Rollout that comes back with no status stays aborted until a retry', async cluster => {
  await cluster.deploy(canary({ steps: [{ setWeight: 50 }, { pause: { duration: '5s' } }] }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.abort('web');
  await cluster.waitForPods('web', { 'web:1': 2 });
  await cluster.settle();

  const { apiVersion, kind, metadata, spec } = await cluster.rollout('web');
  await cluster.delete('Rollout', 'web', 'Orphan');
  await waitFor('the Rollout to go', async () => (await cluster.list('Rollout')).length === 0);
  await cluster.apply({
    apiVersion,
    kind,
    metadata: { name: 'web', annotations: metadata.annotations },
    spec,
  });
  expect((await cluster.waitForPhase('web', 'Degraded')).status.message).toMatch(
    /aborted before its status was lost/,
  );
  await cluster.waitForPods('web', { 'web:1': 2 });
  await cluster.retry('web');
  await cluster.waitForPods('web', { 'web:2': 2 });
});

e2e(
  'a revision that failed its analysis is measured again inside the rollback window, and a stable one is not',
  async cluster => {
    const check = await scriptedCheck('fail', { count: 1 });
    await cluster.deploy([
      check.template,
      canary({ steps: [{ analysis: CHECK }] }, { rollbackWindow: { revisions: 3 } }),
    ]);
    await cluster.update('web', 'web:2', 'Degraded');
    check.verdict = 'pass';
    await cluster.update('web', 'web:3');
    check.verdict = 'fail';
    await cluster.update('web', 'web:2', 'Degraded');
    await cluster.waitForPods('web', { 'web:3': 2 });
    await cluster.update('web', 'web:1');
    check.close();
  },
);

e2e(
  'with the stable ReplicaSet deleted, the canary serves, and its analysis and pause still hold',
  async cluster => {
    const steps = [{ setWeight: 50 }, { analysis: USE_GATE }, { pause: {} }];
    const { status } = await cluster.deploy([
      GATE,
      service('stable', 'web'),
      canary({ stableService: 'stable', steps }),
    ]);
    await cluster.setImage('web', 'web:2');
    await runningJobs(cluster, 1);
    await cluster.delete('ReplicaSet', `web-${status.stableRS}`);
    await serves(cluster, 'stable', { 'web:2': 2 });
    await cluster.settle();
    expect(await statusOf(cluster)).toMatchObject({ stableRS: status.stableRS, currentStepIndex: 1 });

    await passJobs(cluster, 1);
    expect((await cluster.waitForPhase('web', 'Paused')).status.stableRS).toBe(status.stableRS);
    await cluster.promote('web');
    await cluster.waitForPhase('web', 'Healthy');
  },
);

e2e("a weighted experiment's clock does not start while its route cannot be written", async cluster => {
  const experiment = { duration: '1s', templates: [{ name: 'new', specRef: 'canary', weight: 20 }] };
  await deploy(cluster, istioApp({ steps: [{ experiment }, { pause: {} }] }));
  const allow = cluster.proxy.refuse({ method: 'PATCH', path: VIRTUAL_SERVICES.plural }, 500);
  await cluster.setImage('web', 'web:2');
  const experimentStatus = async () => (await cluster.list('Experiment'))[0].status;
  await waitFor('its pods', async () => (await experimentStatus()).phase === 'Running');
  await sleep(3000);
  expect(await experimentStatus()).toMatchObject({
    phase: 'Running',
    message: expect.stringMatching(/waiting for the routes/),
  });
  allow();
  await cluster.waitForPhase('web', 'Paused', { step: 1 });
});

e2e('a smoke test through the canary Service reaches a new pod, which has no traffic', async cluster => {
  const { rollout, route } = istioApp();
  const hosts = ['web-stable', 'web-canary'];
  route.spec.http[0].route = hosts.map((host, index) => ({ destination: { host }, weight: index ? 0 : 100 }));
  rollout.spec.strategy.canary = {
    stableService: hosts[0],
    canaryService: hosts[1],
    trafficRouting: { istio: { virtualService: { name: 'web' } } },
    steps: [{ analysis: USE_GATE }, { pause: {} }],
  };
  const smokeTest = structuredClone(GATE);
  smokeTest.spec.metrics[0].provider.job.spec.template.spec.containers[0].args = [
    'curl',
    'http://web-canary/health',
  ];
  await deploy(cluster, [rollout, route, smokeTest, ...hosts.map(host => service(host, 'web'))]);
  await cluster.setImage('web', 'web:2');
  await waitFor('the run', async () => (await cluster.list('AnalysisRun')).length > 0);
  expect(await cluster.selectedImage('web-canary')).toBe('web:2');
  await serves(cluster, 'web-canary', { 'web:2': 1 });
  expect((await cluster.get(VIRTUAL_SERVICES, 'web')).spec).toEqual(route.spec);
});
