import { COMPARE } from '../../../src/api/comparison.js';
import { findTool } from '../../../src/sandbox/tools.js';
import { deploy, example } from './examples.js';
import { realTraffic } from './rig/index.js';
import { PROMETHEUS, startPrometheus } from './rig/prometheus.js';

const e2e = realTraffic();

let binary: string;
beforeAll(async () => void (binary = await findTool(PROMETHEUS)), 600_000);

// The pods fail requests in turn and not by lot, so chance has no part in the verdicts.
e2e(
  'beside stable pods that have errors too, a canary with as many passes, and one with three times as many is rolled back',
  'kubernetescrd',
  async (cluster, visitor, network) => {
    const [first, same, worse] = ['web:a-1in5', 'web:b-1in5', 'web:c-3in5'];
    const { all, AnalysisTemplate, Rollout } = example('comparison');
    const [metric] = AnalysisTemplate.spec.metrics;
    const { address } = await startPrometheus(binary, network, cluster);
    metric.initialDelay = '2s';
    Object.assign(metric.provider.plugin[COMPARE], { prometheus: { address }, every: '2s' });
    Rollout.spec.template.spec.containers[0].image = first;
    const { IngressRoute } = example('traefik');
    IngressRoute.spec.routes[0].services = [{ name: 'web', port: 80 }];
    await deploy(cluster, [IngressRoute, ...all]);
    await visitor.start();
    visitor.hurry();

    async function ratesOf(phase: string) {
      const { status } = (await cluster.list('AnalysisRun')).find(run => run.status.phase === phase);
      expect(status.metricResults[0].measurements).toHaveLength(1);
      const { canaryBad, canaryTotal, baselineBad, baselineTotal } =
        status.metricResults[0].measurements[0].metadata;
      return [canaryBad / canaryTotal, baselineBad / baselineTotal];
    }
    const about = (rate: number) => expect.closeTo(rate, 0.7);

    await cluster.update('web', same);
    expect(await ratesOf('Successful')).toEqual([about(0.2), about(0.2)]);
    await cluster.waitForPods('web', { [same]: 4 });

    const { status } = await cluster.update('web', worse, 'Degraded');
    expect(status.message).toMatch(/the canary is worse than its baseline: canary \d+ of \d+/);
    expect(await ratesOf('Failed')).toEqual([about(0.6), about(0.2)]);
    await cluster.waitForPods('web', { [same]: 4 });
    await visitor.waitForSplit({ [same]: 100 });
  },
);
