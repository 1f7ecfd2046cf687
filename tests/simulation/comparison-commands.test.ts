import { readFileSync } from 'node:fs';
import { Catalog } from '../../src/api/catalog.js';
import { AnalysisRuns } from '../../src/api/kinds/analysis.js';
import { ANALYSIS_TEMPLATES } from '../../src/api/resources.js';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { queryId, Unanswered } from '../../src/inspect/explain/replay.js';
import { lint } from '../../src/inspect/lint/index.js';
import { forecast } from '../../src/inspect/plan/forecast.js';
import { compare } from '../../src/integrations/providers/compare.js';
import { prometheus } from '../../src/integrations/providers/prometheus.js';
import { resultsOf } from '../../src/reconcile/history/results.js';
import { playRelease } from '../../src/simulation/release/play.js';
import { explained } from './support/explained.js';
import { healthy, MINUTE } from './support/release.js';
import { screenOf } from './support/screen.js';

const read = (...objects) =>
  parseManifests(Buffer.from(objects.map(each => JSON.stringify(each)).join('\n---\n')), 'web.yaml');
const findings = (...objects) => lint(read(...objects)).map(({ field, message }) => `${field}: ${message}`);

function example(settings = {}) {
  const { manifests } = parseManifests(readFileSync('examples/comparison.yaml'), 'web.yaml');
  const [template, service, rollout] = manifests.map(({ object }) => JSON.parse(JSON.stringify(object)));
  Object.assign(template.spec.metrics[0].provider.plugin['glidepath/compare'], settings);
  return { template, service, rollout };
}
const GATE = example().rollout.spec.strategy.canary.steps[1];
const given = (canary, stable) => [
  { name: 'canary-hash', ...canary },
  { name: 'stable-hash', ...stable },
];
const hash = podTemplateHashValue => ({ valueFrom: { podTemplateHashValue } });
const steps = (...list) => ({ canary: { steps: list } });
const gateWith = (...sides) =>
  steps({ setWeight: 25 }, { analysis: { ...GATE.analysis, args: given(...sides.map(hash)) } });
const experiment = (sides, analysis, duration?) =>
  steps({
    experiment: {
      duration,
      templates: [
        { name: 'new', specRef: 'canary' },
        { name: 'old', specRef: 'stable' },
      ],
      analyses: [
        {
          name: 'errors',
          templateName: 'compare',
          args: given(...sides.map(name => ({ value: `{{templates.${name}.podTemplateHash}}` }))),
          ...analysis,
        },
      ],
    },
  });
const REQUIRED = { requiredForCompletion: true };

describe('lint', () => {
  test('finds nothing in the example, also beside a list of plugins', () => {
    const plugins = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'argo-rollouts-config' },
      data: {},
    };
    expect(findings(...Object.values(example()), plugins)).toEqual([]);
  });

  test.each([
    [{ tolerate: '{{args.a}}', floor: '{{args.a}}', timeout: '{{args.a}}', every: '{{args.b}}' }],
    [{ bad: '{{args.a}}', total: '{{args.b}}' }],
    [{ bad: 'x{h="$hash",c="{{args.a}}"}[$elapsed]', total: 'x{h="$hash",c="{{args.b}}"}[$elapsed]' }],
    [{ bad: 'sum(increase(x{h="$hash",path="rate("}[$elapsed]))' }],
  ])('finds nothing in a template whose comparison has %j', settings => {
    const { template } = example(settings);
    template.spec.args.push({ name: 'a' }, { name: 'b' });
    expect(findings(template)).toEqual([]);
  });

  test.each([
    [{ tolerate: 1 }, /tolerate: must be a number above 1/],
    [{ bad: 'increase(x{h="{{args.canary-hash}}"}[$elapsed])' }, /bad: must select each side/],
    [{ total: 'sum(rate(x{h="$hash"}[$elapsed]))' }, /total: gives requests a second/],
    [{ bad: 'sum(increase(x{h="$hash"}[$elapsed])) or on() vector(0)' }, /bad: gives 0 when/],
    [{ baseline: '{{args.canary-hash}}' }, /baseline: is the same as canary/],
    [{ prometheus: { address: 'http://localhost:9090' } }, /controller's loopback/],
  ])('faults a template whose comparison has %j', (settings, message) => {
    expect(findings(example(settings).template)).toEqual([expect.stringMatching(message)]);
  });

  const through = strategy => {
    const { template, service, rollout } = example();
    return findings(template, service, { ...rollout, spec: { ...rollout.spec, strategy } });
  };

  test.each([
    [/weight 0, where the canary/, steps(GATE)],
    [/weight 100, where the baseline/, steps({ setWeight: 100 }, GATE)],
    [/the same value/, gateWith('Latest', 'Latest')],
    [/stable revision as its canary/, gateWith('Stable', 'Latest')],
    [/stable revision as its canary/, experiment(['old', 'new'], REQUIRED)],
    [/may take 1860s/, experiment(['new', 'old'], {}, '30m')],
    [/after the switch/, { blueGreen: { activeService: 'web', postPromotionAnalysis: GATE.analysis } }],
  ])('warns of a comparison that cannot work where a Rollout has it: %s', (message, strategy) => {
    expect(through(strategy)).toEqual([expect.stringMatching(message)]);
  });

  test('finds nothing in an experiment that waits for its comparison, or outlasts it', () => {
    expect(through(experiment(['new', 'old'], REQUIRED))).toEqual([]);
    expect(through(experiment(['new', 'old'], {}, '35m'))).toEqual([]);
  });
});

const SECRETS = {
  prometheus: {
    address: 'http://ann:otter@prometheus/narwhal',
    headers: [{ key: 'X-Key', value: 'badger' }],
  },
  bad: 'sum(increase(pelican_errors{h="$hash"}[$elapsed]))',
  total: 'sum(increase(pelican{h="$hash"}[$elapsed]))',
};

function released(settings = {}) {
  const objects = [{ resource: ANALYSIS_TEMPLATES, name: 'compare', spec: example(settings).template.spec }];
  return healthy({ strategy: steps({ setWeight: 25 }, GATE) }, { objects });
}

/** An update whose looks all find what the real provider makes of these counts: bad and total, canary first. */
async function looking(counts: number[] | Error, minutes = 2) {
  const release = released(SECRETS);
  const { now, controller } = release.cluster;
  const [metric] = example({ ...SECRETS, canary: 'new', baseline: 'old' }).template.spec.metrics;
  const asked = jest.spyOn(prometheus, 'measure').mockImplementation(async ({ query }) => {
    if (counts instanceof Error) throw counts;
    return { result: counts[2 * Number(query.includes('"old"')) + Number(!query.includes('errors'))] };
  });
  const finding = await compare.measure(
    {},
    { metric, runStartedAt: now, now: now + minutes * MINUTE, resume: {} },
  );
  asked.mockRestore();
  controller.provider = (_, at) => ({
    ...finding,
    resumeAt: finding.resumeAt && at + MINUTE,
    startedAt: at,
    finishedAt: at,
  });
  return release.setImage('web:2').run(3 * MINUTE);
}

test('explain says how a comparison stands and when it times out, and its snapshot replays with no query or credential', async () => {
  const { snapshot, ...told } = explained(await looking([3, 600, 9, 1800]));
  expect(JSON.stringify(told)).toMatch(
    /\(comparison\): not enough evidence yet \(.*of 20\): canary 3 of 600 \(0.5%\), baseline 9 of 1800.*or below 0.1%; it times out at \d{4}-/,
  );
  expect(snapshot).not.toMatch(/otter|narwhal|badger|pelican/);
});

test.each([
  [/the canary is worse than its baseline: canary 60 of 600/, [60, 600, 9, 1800], 2],
  [/timed out: the counts decide nothing.*canary 3 of 600/, [3, 600, 9, 1800], 31],
])(
  'explain and history keep the counts of a comparison that has ended: %s',
  async (message, counts, minutes) => {
    const release = await looking(counts, minutes);
    const { snapshot, ...told } = explained(release);
    expect(JSON.stringify(told)).toMatch(message);
    const [{ value }] = resultsOf(AnalysisRuns.decode(release.runs[0]).right).metrics;
    expect(value).toMatch(/^canary \d+ of 600 .*baseline 9 of 1800/);
  },
);

test("explain quotes Prometheus's error at a comparison's missed look, and the snapshot does not", async () => {
  const { snapshot, ...told } = explained(await looking(new Error('no tenant walrus')), {
    quotesSecret: true,
  });
  expect(JSON.stringify(told)).toContain('no tenant walrus');
  expect(snapshot).not.toContain('walrus');
});

test("the dashboard shows a comparison's rates and its way to each verdict, and no query or credential", async () => {
  const screen = JSON.stringify(screenOf(await looking([3, 600, 18, 1800])));
  expect(screen).toMatch(
    /"Canary","text":"0.5% \(3 of 600\)".*"Baseline","text":"1% \(18 of 1800\)".*to pass","share":0\.\d+.*to fail","share":0,.*"timesOutAt":\d/,
  );
  expect(screen).not.toMatch(/otter|narwhal|badger|pelican/);
});

test.each([
  ['gathers evidence is at work', [3, 600, 9, 1800], 'Analysing'],
  ['finds no requests is stuck', [0, 0, 9, 1800], 'Stuck'],
])('after some minutes, an update whose comparison %s', async (_, counts, label) => {
  expect(screenOf(await looking(counts)).state.label).toBe(label);
});

test("a comparison that gathers evidence is told of in the page's top box, and not again beside its figures", async () => {
  const { why, analyses } = screenOf(await looking([3, 600, 9, 1800]));
  expect(JSON.stringify(why).match(/not enough evidence yet/g)).toHaveLength(1);
  expect(analyses.value[0].message).toBeUndefined();
  expect(analyses.value[0].metrics[0].standing.isWhole).toBe(true);
});

test('a comparison that gathers evidence does not hide a later one that is stuck', () => {
  const release = released();
  const target = { resource: ANALYSIS_TEMPLATES, namespace: 'shop', name: example().template.metadata.name };
  const [metric] = release.server.get(target).spec.metrics;
  release.server.update(target, { spec: { metrics: [metric, { ...metric, name: 'second' }] } });
  release.cluster.controller.provider = (measure, at) => ({
    ...{ phase: 'Running', startedAt: at, finishedAt: at, resumeAt: at + MINUTE },
    message:
      measure.metric.name === 'second' ? 'no data: bad finds no series' : 'not enough evidence yet (1 of 20)',
  });
  const { state } = screenOf(release.setImage('web:2').run(4 * MINUTE));
  expect(release.status.message).toMatch(/Metric "second": no data.* \(and 1 more\)/);
  expect(state.label).toBe('Stuck');
});

function planned(settings) {
  const { server, cluster } = released();
  const documents = new Catalog(read(example(settings).template).manifests);
  const application = { answers: new Map(), documents, namespace: 'shop', now: cluster.now };
  for (;;) {
    try {
      const { effects } = forecast(application, { namespace: 'shop', name: 'web' }).right;
      return effects.flatMap(({ kind, details = [] }) => details.map(text => `${kind}: ${text}`));
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      const { query } = error;
      const answer = query.verb.startsWith('try-')
        ? { objects: [], code: 404 }
        : { objects: query.verb === 'discover' ? [] : server.handle(query).right };
      application.answers.set(queryId(query), answer);
    }
  }
}

test('plan takes a higher tolerate or floor for a weakened gate, and a lower one for none', () => {
  expect(planned({ tolerate: 3, floor: 0.01 })).toEqual([
    expect.stringMatching(/^(.*weak|.*loos).*tolerate 2 -> 3$/i),
    expect.stringMatching(/floor 0.1% -> 1%$/),
  ]);
  expect(planned({ tolerate: 1.5, floor: undefined, timeout: '1h' })).toEqual([]);
});

test.each([
  ['30m', 6],
  ['2m', 3],
])(
  'simulate plays a comparison with a timeout of %s and a delay of 1m in %d minutes, and says so',
  (timeout, minutes) => {
    const { manifests } = read(...Object.values(example({ timeout })));
    const { phase, durationSeconds, warnings } = playRelease(manifests[2], manifests, {});
    expect([phase, Math.floor(durationSeconds / 60)]).toEqual(['Healthy', minutes]);
    expect(warnings).toEqual([expect.stringContaining(`assumed to decide in ${minutes - 1}m`)]);
    expect(playRelease(manifests[2], manifests, { failAnalysis: true }).phase).toBe('Degraded');
  },
);
