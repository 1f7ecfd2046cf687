import {
  abortText,
  failedHookText,
  failedRunText,
  OUTAGE_TEXTS,
  timeoutText,
} from '../../../src/api/stored-texts.js';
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

test.each([
  ['first-deploy', 'Failed', 'a', 'Error'],
  ['first-deploy', 'Failed', 'b', 'Progressing'],
  ['first-deploy', 'Owed', 'a', 'Progressing'],
  ['after', 'Failed', 'a', 'Progressing'],
])("a's %s hook, when %s and %s is current, leaves the phase %s", async (hook, state, current, phase) => {
  const revision = { hash: 'a', revision: 1, images: [], stableHash: '' };
  const message = JSON.stringify([{ hook, state, id: '1', run: 'web-a', since: '', ...revision }]);
  const hooked = rollout({ type: 'Progressing', reason: 'ReplicaSetUpdated' }, { type: 'Hooks', message });
  Object.assign(hooked.status, { stableRS: 'a', currentPodHash: current });
  expect(await scrape({ Rollout: [hooked] })).toContain(
    `rollout_phase{…,strategy="canary",phase="${phase}"} 1`,
  );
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

test('a comparison has a type of its own, and other plugins keep theirs', async () => {
  const metrics = ['glidepath/compare', 'acme/other'].map(name => ({
    name,
    provider: { plugin: { [name]: {} } },
  }));
  const lines = await scrape({ AnalysisTemplate: [{ metadata, spec: { metrics } }] });
  expect(lines.filter(line => line.startsWith('analysis_template_metric_info'))).toEqual([
    'analysis_template_metric_info{…,metric="glidepath/compare",type="Compare"} 1',
    'analysis_template_metric_info{…,metric="acme/other",type="RPCPlugin"} 1',
  ]);
});

describe('an update', () => {
  const OPEN = { stableRS: 'a', currentPodHash: 'b', currentStepHash: 's', availableReplicas: 4 };
  const SETTLED = { currentPodHash: 'a', conditions: [{ type: 'Healthy' }] };
  const steps = [{ setWeight: 20 }, { pause: { duration: '2s' } }, { setWeight: 50 }, { pause: {} }];
  const time = seconds => new Date(seconds * 1000).toISOString();
  const pausedFor = reason => ({ pauseConditions: [{ reason, startTime: time(100) }] });
  const aborted = cause => ({
    abort: true,
    conditions: [{ type: 'Progressing', reason: 'RolloutAborted', message: abortText(2, cause) }],
  });

  /** Its `glidepath_rollout_` series, but for the one that every Rollout has. */
  async function seriesOf(status, spec = {}, ReplicaSet = []) {
    const Rollout = [
      {
        metadata: { ...metadata, uid: 'u' },
        spec: { replicas: 4, strategy: { canary: { steps } }, ...spec },
        status: { ...OPEN, ...status },
      },
    ];
    return (await scrape({ Rollout, ReplicaSet }))
      .filter(line => /^glidepath_rollout_(?!available)/.test(line))
      .map(line => line.replace(/^glidepath_rollout_|\{…\}|…,/g, ''));
  }
  const matching = async (pattern, ...scene) => (await seriesOf(...scene)).filter(line => pattern.test(line));

  test('that has ended leaves no series', async () => {
    expect(await seriesOf({ ...SETTLED, currentStepIndex: 4 }, { paused: true })).toEqual([]);
  });

  test('has the weight that is asked for and that in effect as shares, and its step counted from 1', async () => {
    const canary = { steps, trafficRouting: { nginx: {}, maxTrafficWeight: 200 } };
    const status = { currentStepIndex: 2, canary: { weights: { canary: { weight: 20 } } } };
    expect(await seriesOf(status, { strategy: { canary } })).toEqual([
      'desired_weight_ratio 0.25',
      'actual_weight_ratio 0.1',
      'step 3',
      'steps 4',
    ]);
  });

  test('without a router has the share of its own available pods in effect', async () => {
    const set = (uid, available) => ({ metadata: { controller: { uid } }, hash: 'b', available });
    expect(await matching(/^actual/, {}, {}, [set('other', 3), set('u', 1)])).toEqual([
      'actual_weight_ratio 0.25',
    ]);
  });

  test('that is past its last step stays at that step', async () => {
    expect(await matching(/^step/, { currentStepIndex: 4 })).toEqual(['step 4', 'steps 4']);
  });

  test.each([
    ['Command', undefined],
    ['Analysis', failedRunText('Step-based analysis', 'Metric "errors" assessed Failed')],
    ['Experiment', failedRunText('Experiment analysis')],
    ['Hook', failedHookText({ run: 'web-b-2-before', cause: 'Metric "migrate" assessed Failed' })],
    ['ProgressDeadline', timeoutText('web-b')],
  ])('that is aborted has the cause %s, asks for no weight, and is at no step', async (cause, text) => {
    expect(await seriesOf(aborted(text), { paused: true })).toEqual([
      'desired_weight_ratio 0',
      'actual_weight_ratio 0',
      `aborted{cause="${cause}"} 1`,
    ]);
  });

  const blueGreen = settings => ({ strategy: { blueGreen: settings } });
  const since = (paused, opened) => ({
    conditions: [
      { type: 'Paused', lastTransitionTime: time(paused) },
      { type: 'Completed', lastTransitionTime: time(opened) },
    ],
  });
  test.each([
    ['a pause with no end', 'CanaryPauseStep', { ...pausedFor('CanaryPauseStep'), currentStepIndex: 3 }, {}],
    ['a preview', 'BlueGreenPause', pausedFor('BlueGreenPause'), blueGreen({ autoPromotionEnabled: false })],
    ['an inconclusive result', 'InconclusiveAnalysisRun', pausedFor('InconclusiveAnalysisRun'), {}],
    ['spec.paused', 'SpecPaused', since(100, 50), { paused: true }],
    ['a spec.paused that is older than itself', 'SpecPaused', since(50, 100), { paused: true }],
    [
      'spec.paused during a timed pause',
      'SpecPaused',
      { ...since(50, 40), duration: { manualPauseStartedAt: time(100) } },
      { paused: true },
    ],
    [
      'spec.paused on a first deploy',
      'SpecPaused',
      { ...since(100, 100), currentPodHash: 'a', availableReplicas: 0 },
      { paused: true },
    ],
  ])('waits for a person at %s, since a time that status gives', async (_, reason, status, spec) => {
    expect(await matching(/^manual/, status, spec)).toEqual([
      `manual_pause_start_time_seconds{reason="${reason}"} 100`,
    ]);
  });

  test.each([
    ['a timed pause', { ...pausedFor('CanaryPauseStep'), currentStepIndex: 1 }, {}],
    ['a timed preview', pausedFor('BlueGreenPause'), blueGreen({ autoPromotionSeconds: 86_400 })],
  ])('waits for nobody at %s', async (_, status, spec) => {
    expect(await matching(/^manual/, status, spec)).toEqual([]);
  });

  const says = (type, message) => ({ conditions: [{ type, status: 'False', message }] });
  test.each([
    ['one pod of 100 unready', { availableReplicas: 99 }, []],
    ['one pod of 100 unready, once finished', { ...SETTLED, availableReplicas: 99 }, []],
    ['just its minimum', { availableReplicas: 75 }, []],
    ['less than its minimum', { availableReplicas: 74 }, ['update_unavailable 1']],
    ['no pod in a first deploy', { currentPodHash: 'a', availableReplicas: 0 }, ['update_unavailable 1']],
    [
      'a Service that selects no pod',
      {
        availableReplicas: 100,
        ...says('Available', 'Service "web" selects a=b, which the pods do not have'),
      },
      ['update_unavailable 1'],
    ],
    ['an outage too recent for the event', says('Progressing', OUTAGE_TEXTS.recent), []],
    ['an outage that had its event', says('Progressing', OUTAGE_TEXTS.long), ['unavailable 1']],
  ])('is unavailable or not, as the event counts, with %s', async (_, status, series) => {
    expect(await matching(/unavailable/, status, { replicas: 100 })).toEqual(series);
  });
});
