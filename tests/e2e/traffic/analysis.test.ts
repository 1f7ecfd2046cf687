import { SCALE_DOWN_DEADLINE } from '../../../src/api/names.js';
import { findTool } from '../../../src/sandbox/tools.js';
import { scriptedCheck } from '../analysis/support.js';
import { waitFor, type Cluster, type Json } from '../support/index.js';
import { deploy, example } from './examples.js';
import { realTraffic } from './rig/index.js';
import { PROMETHEUS, startPrometheus } from './rig/prometheus.js';

const e2e = realTraffic();

let binary: string;
beforeAll(async () => void (binary = await findTool(PROMETHEUS)), 600_000);

/** Deploys an example with an analysis behind Traefik, with its minutes cut to seconds. */
async function deployWatched(cluster: Cluster, network, change?: (metric: Json) => void, name = 'analysis') {
  const { all, AnalysisTemplate } = example(name);
  const [metric] = AnalysisTemplate.spec.metrics;
  // Until Prometheus has found a new pod, a measurement waits for data.
  Object.assign(metric, { initialDelay: '8s', interval: '1s', count: 3, consecutiveErrorLimit: 8 });
  const prometheus = await startPrometheus(binary, network, cluster);
  metric.provider.prometheus.address = prometheus.address;
  change?.(metric);
  const { IngressRoute } = example('traefik');
  IngressRoute.spec.routes[0].services = [{ name: 'web', port: 80 }];
  await deploy(cluster, [IngressRoute, ...all]);
  return prometheus;
}

async function measured(cluster: Cluster) {
  const [{ status }] = await cluster.list('AnalysisRun');
  return status.metricResults[0].measurements.map(({ value }) => value);
}

e2e(
  'a release that Prometheus finds healthy promotes itself',
  'kubernetescrd',
  async (cluster, visitor, network) => {
    await deployWatched(cluster, network);
    await visitor.start();
    await cluster.update('web', 'web:2');
    expect(await measured(cluster)).toEqual(['[1]', '[1]', '[1]']);
    await visitor.waitForSplit({ 'web:2': 100 });
    visitor.expectNoFailure();
  },
);

e2e(
  'a release that serves errors is rolled back with nobody touching it',
  'kubernetescrd',
  async (cluster, visitor, network) => {
    await deployWatched(cluster, network);
    await visitor.start();
    const { status } = await cluster.update('web', 'web:500s', 'Degraded');
    expect(status.message).toContain('Metric "success-rate" assessed Failed');
    expect(await measured(cluster)).toEqual(['[0]', '[0]']);
    await cluster.waitForPods('web', { 'web:1': 4 });
    await visitor.waitForSplit({ 'web:1': 100 });
    expect(new Set(visitor.failures().map(({ body }) => body))).toEqual(new Set(['web:500s']));
  },
);

e2e(
  'a release whose query has a misspelt label is held back, and its status says why',
  'kubernetescrd',
  async (cluster, visitor, network) => {
    await deployWatched(cluster, network, metric => {
      const { prometheus } = metric.provider;
      prometheus.query = prometheus.query.replaceAll('template_hash', 'tempalte_hash');
      Object.assign(metric, { successCondition: 'all(result, {# >= 0.99})', consecutiveErrorLimit: 1 });
    });
    await visitor.start();
    const { status } = await cluster.update('web', 'web:500s', 'Paused');
    expect(status.stableRS).not.toBe(status.currentPodHash);
    expect(status.canary.currentStepAnalysisRunStatus).toMatchObject({
      status: 'Inconclusive',
      message: expect.stringContaining('the query matched nothing'),
    });
    expect(await measured(cluster)).toEqual(['[]']);
  },
);

e2e(
  'with on-error: pause, a release waits while Prometheus is down, and a promote afterwards measures it',
  'kubernetescrd',
  async (cluster, visitor, network) => {
    const impatient = metric => (metric.consecutiveErrorLimit = 1);
    const prometheus = await deployWatched(cluster, network, impatient, 'on-error');
    await visitor.start();
    await prometheus.kill();
    const { status } = await cluster.update('web', 'web:2', 'Paused');
    expect(status.message).toMatch(/could not measure, and a promote runs it again: .*success-rate/);
    await cluster.waitForPods('web', { 'web:1': 3, 'web:2': 1 });

    await prometheus.start();
    await waitFor('Prometheus to have a rate for the canary', async () => {
      const query = `rate(http_requests_total{rollouts_pod_template_hash="${status.currentPodHash}"}[1m]) > 0`;
      const reply = await fetch(`${prometheus.address}/api/v1/query?${new URLSearchParams({ query })}`);
      return ((await reply.json()) as Json).data.result.length > 0;
    });
    expect((await cluster.rollout('web')).status.phase).toBe('Paused');
    await cluster.promote('web');
    await cluster.waitForPhase('web', 'Healthy');
    const runs = await cluster.list('AnalysisRun');
    expect(runs.map(run => run.status.phase).sort()).toEqual(['Error', 'Successful']);
    await visitor.waitForSplit({ 'web:2': 100 });
    visitor.expectNoFailure();
  },
);

for (const ending of ['passes', 'is aborted']) {
  e2e(
    `a weighted experiment's pods and Service outlive their traffic when it ${ending}`,
    'kubernetesgateway',
    async (cluster, visitor) => {
      const check = await scriptedCheck('fail', { failureLimit: -1, consecutiveSuccessLimit: 1 });
      const { all, Rollout, canary } = example('gateway-api');
      Rollout.spec.replicas = 2;
      const experiment = {
        scaleDownDelaySeconds: 5,
        templates: [{ name: 'candidate', specRef: 'canary', weight: 20 }],
        analyses: [{ name: 'check', templateName: 'check', requiredForCompletion: true }],
      };
      canary.steps = [{ experiment }, { pause: {} }];
      await deploy(cluster, [check.template, ...all]);
      await visitor.start();
      await cluster.setImage('web', 'web:2');
      await visitor.waitForSplit({ 'web:1': 80, 'web:2': 20 });
      const [{ metadata }] = await cluster.list('Experiment');
      const name = `${metadata.name}-candidate`;

      // While the route cannot be written, the Experiment is over but not even its delay begins.
      const mendRoute = cluster.proxy.refuse({ method: 'PATCH', path: 'httproutes' }, 503);
      if (ending === 'passes') check.verdict = 'pass';
      else await cluster.abort('web');
      await waitFor(
        'the Experiment to end',
        async () => (await cluster.get('Experiment', metadata.name)).status.phase === 'Successful',
      );
      await visitor.waitForSplit({ 'web:1': 80, 'web:2': 20 });
      await cluster.settle();
      const set = await cluster.get('ReplicaSet', name);
      expect([set.spec.replicas, set.metadata.annotations[SCALE_DOWN_DEADLINE]]).toEqual([1, undefined]);

      mendRoute();
      await waitFor('its pod and Service to go', async () => {
        const left = [...(await cluster.list('Pod')), ...(await cluster.list('Service'))];
        return !left.some(object => object.metadata.name.startsWith(metadata.name));
      });
      await visitor.waitForSplit({ 'web:1': 100 });
      await cluster.waitForPhase('web', ending === 'passes' ? 'Paused' : 'Degraded');
      visitor.expectNoFailure();
      check.close();
    },
  );
}
