import { renderGauges } from '../../../src/operator/gauges/index.js';

const metadata = { namespace: 'shop', name: 'web' };
async function scrape(objects, leading = true) {
  const cache = { all: ({ resource }) => objects[resource.kind] ?? [] };
  const text = await renderGauges(cache, [], { isOpen: () => leading });
  return text.replaceAll('namespace="shop",name="web"', '…').split('\n');
}
const rollout = (...conditions) => ({
  metadata,
  spec: { strategy: { canary: { trafficRouting: { nginx: {} } } } },
  status: { replicas: 3, availableReplicas: 1, conditions },
});

test.each([
  ['NewReplicaSetAvailable', 'Completed'],
  ['ReplicaSetUpdated', 'Progressing'],
  ['RolloutPaused', 'Paused'],
  ['ProgressDeadlineExceeded', 'Timeout'],
  ['ReplicaSetCreateError', 'Error'],
  ['RolloutAborted', 'Abort'],
])('the reason %s is the phase %s', async (reason, phase) => {
  const lines = await scrape({ Rollout: [rollout({ type: 'Progressing', reason })] });
  expect(lines).toContain(`rollout_info{…,strategy="canary",traffic_router="Nginx",phase="${phase}"} 1`);
  expect(lines).toContain(`rollout_phase{…,strategy="canary",phase="${phase}"} 1`);
  expect(lines).toContain('rollout_info_replicas_unavailable{…} 2');
});

test('an invalid spec outranks any other phase', async () => {
  const invalid = rollout({ type: 'Progressing', reason: 'RolloutPaused' }, { type: 'InvalidSpec' });
  expect((await scrape({ Rollout: [invalid] })).join('\n')).toMatch(/^rollout_info.*"InvalidSpec"/m);
});

test('runs, templates and experiments have their series', async () => {
  const spec = {
    metrics: [{ name: 'errors', provider: { newRelic: {} } }],
    dryRun: [{ metricName: 'err.*' }],
  };
  const lines = await scrape({
    AnalysisRun: [{ metadata, spec, status: { phase: 'Running' } }],
    AnalysisTemplate: [{ metadata, spec }],
    Experiment: [{ metadata, spec: {} }],
  });
  expect(lines).toEqual(
    expect.arrayContaining([
      'analysis_run_info{…,phase="Running"} 1',
      'analysis_run_phase{…,phase="Failed"} 0',
      'analysis_run_metric_phase{…,metric="errors",type="NewRelic",dry_run="true",phase="Pending"} 1',
      'analysis_template_metric_info{…,metric="errors",type="NewRelic"} 1',
      'experiment_info{…,phase="Pending"} 1',
    ]),
  );
});

test('a standby reports no objects', async () => {
  const lines = await scrape({ Rollout: [rollout()] }, false);
  expect(lines).toContain('glidepath_leader 0');
  expect(lines.filter(line => line.includes('…'))).toEqual([]);
});

test("a user's text stays in its label, and no series is given twice", async () => {
  const metric = { name: 'a"b\\c\nd', provider: { web: {} } };
  const lines = await scrape({ AnalysisTemplate: [{ metadata, spec: { metrics: [metric, metric] } }] });
  expect(lines.filter(line => line.startsWith('analysis_template_metric_info'))).toEqual([
    String.raw`analysis_template_metric_info{…,metric="a\"b\\c\nd",type="Web"} 1`,
  ]);
});
