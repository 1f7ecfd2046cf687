import { Catalog } from '../../src/api/catalog.js';
import { ANALYSIS_TEMPLATES, DEPLOYMENTS, HPAS, SERVICES } from '../../src/api/resources.js';
import { forecastLines } from '../../src/cli/plan/lines.js';
import { spansOf } from '../../src/cli/common/terminal.js';
import { queryId, Unanswered } from '../../src/inspect/explain/replay.js';
import { affectedRollouts } from '../../src/inspect/plan/affected.js';
import { forecast } from '../../src/inspect/plan/forecast.js';
import { explained } from './support/explained.js';
import { at, CHECK, healthy, ROUTED, templateOf } from './support/release.js';
import { pluginStep } from './support/step-plugin.js';

const documentOf = ({ apiVersion, kind }, name, body) => ({
  apiVersion,
  kind,
  name,
  object: { apiVersion, kind, metadata: { name }, ...body },
});

/** Plans as a user who may make no dry run. */
function planned({ server, cluster }, ...documents) {
  const application = {
    answers: new Map(),
    documents: new Catalog(documents),
    namespace: 'shop',
    now: cluster.now,
  };
  for (;;) {
    try {
      const [key] = documents.flatMap(document => affectedRollouts(application, document));
      const result = key && forecast(application, key).right;
      const lines = result ? forecastLines(result).map(line => spansOf(line).map(span => span.text)) : [];
      return result && { ...result, text: lines.map(line => line.join('')).join('\n') };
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

const rolloutOf = (release, spec = {}) =>
  documentOf(release.target.resource, 'web', { spec: { ...release.rollout.spec, ...spec } });
const withContainer = (more = {}) => ({
  template: { ...templateOf('web:1'), spec: { containers: [{ name: 'web', image: 'web:1', ...more }] } },
});
const canary = (...steps) => ({ strategy: { canary: { steps } } });
const detailsOf = ({ effects }, kind) => effects.find(effect => effect.kind === kind)?.details;
const itemsOf = ({ text }) =>
  text
    .split('differs\n')[1]
    ?.replace(/^ {2}- /gm, '')
    .split('\n');

test('plan names each difference of a pod template, and shows no value that may be a credential', () => {
  const release = healthy({
    ...canary(),
    ...withContainer({
      env: [
        { name: 'TOKEN', value: 'hunter1' },
        { name: 'OLD', value: 'hunter2' },
      ],
      args: ['hunter3'],
      resources: { limits: { cpu: '500m', memory: '1Gi' } },
    }),
  });
  const { template } = withContainer({
    env: [
      { name: 'NEW', value: 'hunter4' },
      { name: 'TOKEN', value: 'hunter5' },
    ],
    args: ['hunter6'],
    resources: { limits: { cpu: 1, memory: '1024Mi' } },
    readinessProbe: {
      httpGet: { port: 80, path: '/hunter7', httpHeaders: [{ name: 'K', value: 'hunter8' }] },
    },
  });
  const metadata = { ...template.metadata, annotations: { 'a.b/key': 'hunter9', 'KEY=hunter10': '' } };
  const plan = planned(release, rolloutOf(release, { template: { ...template, metadata } }));
  expect(plan.effects).toMatchObject([{ kind: 'new-revision' }]);
  expect(itemsOf(plan).map(item => item.replace('spec.template.spec.containers[web].', ''))).toEqual([
    'spec.template.metadata.annotations[a.b/key]: added',
    'spec.template.metadata.annotations[*****]: added',
    'args: changed',
    'env[TOKEN].value: changed',
    'env[OLD]: removed',
    'env[NEW]: added',
    'resources.limits.cpu: 500m -> 1',
    'readinessProbe.httpGet.httpHeaders[K]: added',
    'readinessProbe.httpGet.path: added',
    'readinessProbe.httpGet.port: added (80)',
  ]);
  expect(JSON.stringify({ ...plan, examined: [] })).not.toContain('hunter');
});

test('plan sees no difference in defaults that are spelt out, and sees one in the order of variables', () => {
  const env = ['A', 'B'].map(name => ({ name, value: '1' }));
  const release = healthy({ ...canary(), ...withContainer({ env, ports: [{ containerPort: 80 }] }) });
  const ports = [{ containerPort: 80, protocol: 'TCP' }];
  const spelt = { env, ports, imagePullPolicy: 'IfNotPresent', resources: {} };
  expect(planned(release, rolloutOf(release, withContainer(spelt)))).toMatchObject({
    effects: [],
    changes: [],
  });
  const turned = withContainer({ ...spelt, env: env.toReversed() });
  expect(planned(release, rolloutOf(release, turned)).changes).toMatchObject([{ change: 'reordered' }]);
});

const [W20, W50, OPEN, GATE] = [{ setWeight: 20 }, { setWeight: 50 }, { pause: {} }, { analysis: CHECK }];
const pause = duration => ({ pause: { duration } });
const blueGreen = more => ({ strategy: { blueGreen: { activeService: 'stable', ...more } } });
const METRIC = 'metric "errors" in the steps';

test.each([
  [[W20, OPEN, W50, OPEN], [W20, W50, OPEN], ['[1]: removed (pause)']],
  [
    [W20, OPEN, W50],
    [{ setWeight: 5 }, OPEN, W20, OPEN, W50],
    ['[0]: added (setWeight: 5)', '[1]: added (pause)'],
  ],
  [
    [W20, OPEN, W50, OPEN],
    [W50, pause('5s'), W50, OPEN],
    ['[0].setWeight: 20 -> 50', '[1].pause.duration: added (5s)'],
  ],
])('plan tells the steps %j from %j by those that differ', (before, after, items) => {
  const release = healthy(canary(...before));
  const plan = planned(release, rolloutOf(release, canary(...after)));
  expect(itemsOf(plan)).toEqual(items.map(item => `spec.strategy.canary.steps${item}`));
});

test.each([
  ['a removed analysis step', canary(W20, GATE), canary(W20), `${METRIC} is no longer measured`],
  [
    'one analysis step of two',
    canary(GATE, W20, GATE),
    canary(W20, GATE),
    `${METRIC}: runs that count: 2 -> 1`,
  ],
  [
    'a gate at a higher weight',
    canary(W20, GATE),
    canary(W50, GATE),
    `${METRIC}: it runs at weight 50, not 20`,
  ],
  [
    'a new dry run',
    canary(GATE),
    canary({ analysis: { ...CHECK, dryRun: [{ metricName: '.*' }] } }),
    `${METRIC} becomes a dry run`,
  ],
  [
    'an open pause that gets a time',
    canary(OPEN),
    canary(pause('1h')),
    'pauses that wait for a person: 1 -> 0',
  ],
  [
    'an open pause that comes after more traffic',
    canary(W20, OPEN, W50),
    canary(W20, W50, OPEN),
    'a pause that waits for a person comes at weight 50, not 20',
  ],
  [
    'a timed pause at a higher weight',
    canary(W20, pause(5)),
    canary(W50, pause(5)),
    'a pause comes at weight 50, not 20',
  ],
  [
    'a background analysis that starts at a higher weight',
    { strategy: { canary: { analysis: { ...CHECK, startingStep: 1 }, steps: [W20, W50] } } },
    { strategy: { canary: { analysis: { ...CHECK, startingStep: 1 }, steps: [W50, W50] } } },
    'metric "errors" in the background: it runs at weight 50, not 20',
  ],
  [
    'a weight that becomes a larger share',
    {
      strategy: {
        canary: {
          ...ROUTED,
          trafficRouting: { ...ROUTED.trafficRouting, maxTrafficWeight: 1000 },
          steps: [W20, GATE],
        },
      },
    },
    { strategy: { canary: { ...ROUTED, steps: [W20, GATE] } } },
    `${METRIC}: it runs at weight 20, not 2`,
  ],
  ['a shorter pause', canary(pause('1m')), canary(pause(5)), 'time in timed pauses: 60s -> 5s'],
  [
    'a removed background analysis',
    { strategy: { canary: { analysis: CHECK } } },
    canary(),
    'metric "errors" in the background is no longer measured',
  ],
  [
    'a blue-green release that now promotes itself',
    blueGreen({ autoPromotionEnabled: false }),
    blueGreen({}),
    'pauses that wait for a person: 1 -> 0',
  ],
  [
    'a removed pre-promotion analysis',
    blueGreen({ prePromotionAnalysis: CHECK }),
    blueGreen({}),
    'metric "errors" before the promotion is no longer measured',
  ],
])('plan marks %s as a loosened gate', (_, before, after, detail) => {
  const release = healthy(before);
  expect(detailsOf(planned(release, rolloutOf(release, after)), 'gate-loosened')).toEqual([detail]);
});

test('plan marks no gate when pauses and analyses are only added', () => {
  const release = healthy(canary(W20, pause(5), GATE));
  const plan = planned(release, rolloutOf(release, canary(GATE, W20, OPEN, GATE, W50, GATE)));
  expect(plan.effects).toMatchObject([{ kind: 'other' }]);
});

describe('a file with only an analysis template', () => {
  const metric = {
    name: 'errors',
    count: 5,
    interval: '1m',
    initialDelay: '5m',
    successCondition: 'result[0] >= {{args.least}}',
    failureCondition: 'result[1] > 10',
    provider: { web: { url: 'http://metrics/hunter1', headers: [{ key: 'K', value: 'hunter2' }] } },
  };
  const specOf = (more = {}, least = '0.99') => ({
    args: [{ name: 'least', value: least }],
    metrics: [{ ...metric, ...more }],
  });
  const inner = spec => documentOf(ANALYSIS_TEMPLATES, 'inner', { spec });
  const objects = [
    { resource: ANALYSIS_TEMPLATES, name: 'inner', spec: specOf() },
    { resource: ANALYSIS_TEMPLATES, name: 'outer', spec: { templates: [{ templateName: 'inner' }] } },
  ];
  const release = healthy(canary({ analysis: { templates: [{ templateName: 'outer' }] } }), { objects });
  const other = { web: { url: 'http://metrics/hunter3', headers: [{ key: 'K', value: 'hunter4' }] } };

  test.each([
    [{ failureLimit: 2 }, undefined, 'gate-loosened', 'failureLimit 0 -> 2'],
    [{ count: 2 }, undefined, 'gate-loosened', 'count 5 -> 2'],
    [{ interval: '5s' }, undefined, 'gate-loosened', 'interval 60s -> 5s'],
    [{ initialDelay: undefined }, undefined, 'gate-loosened', 'initialDelay 300s -> 0s'],
    [{}, '0.5', 'gate-loosened', 'successCondition >= 0.99 becomes >= 0.5'],
    [
      { failureCondition: 'result[1] > 50' },
      undefined,
      'gate-loosened',
      'failureCondition > 10 becomes > 50',
    ],
    [{ successCondition: undefined }, undefined, 'gate-loosened', 'its successCondition is removed'],
    [{ successCondition: 'result == "hunter5"' }, undefined, 'gate-changed', 'its successCondition changes'],
    [{ provider: other }, undefined, 'gate-changed', 'its query or provider changes'],
    [{ count: 9, failureCondition: 'result[1] > 5' }, '0.999', 'other', undefined],
  ])('with %j and the argument %s is, for the Rollout that uses it, %s', (more, least, kind, detail) => {
    const plan = planned(release, inner(specOf(more, least)));
    expect(plan.effects).toMatchObject([{ kind, details: detail ? [`${METRIC}: ${detail}`] : [] }]);
    expect(plan.changes[0]).toMatchObject({ kind: 'AnalysisTemplate', name: 'inner' });
    expect(JSON.stringify({ ...plan, examined: [] })).not.toContain('hunter');
  });

  test('that is unchanged changes nothing', () => {
    expect(planned(release, inner(specOf()))).toMatchObject({ effects: [], changes: [] });
  });
});

describe('a metric with a successCondition alone, and an argument in its address', () => {
  const specOf = (more = {}) => ({
    args: [{ name: 'of' }, { name: 'unused' }],
    metrics: [
      {
        name: 'errors',
        successCondition: 'result < 1',
        provider: { web: { url: 'http://m/{{args.of}}' } },
        ...more,
      },
    ],
  });
  const gateOf = (of, unused = '') => {
    const args = Object.entries({ of, unused }).map(([name, value]) => ({ name, value }));
    return canary({ analysis: { templates: [{ templateName: 'own' }], args } });
  };
  const objects = [{ resource: ANALYSIS_TEMPLATES, name: 'own', spec: specOf() }];
  const release = healthy(gateOf('web:1'), { objects });

  test('is loosened by a failureCondition, since a miss then no longer fails', () => {
    const spec = specOf({ failureCondition: 'result > 9' });
    expect(
      detailsOf(planned(release, documentOf(ANALYSIS_TEMPLATES, 'own', { spec })), 'gate-loosened'),
    ).toEqual([`${METRIC}: with a failureCondition, a miss of its successCondition is only inconclusive`]);
  });

  test('may be looser if the argument points it at something else', () => {
    const plan = planned(release, rolloutOf(release, gateOf('hunter1')));
    expect(detailsOf(plan, 'gate-changed')).toEqual([`${METRIC}: the argument "of" of its query changes`]);
    expect(plan.text).not.toContain('hunter');
  });

  test('is the same gate if the argument follows the new image, or the metric does not use it', () => {
    const plan = planned(
      release,
      rolloutOf(release, { ...gateOf('web:2', 'x'), template: templateOf('web:2') }),
    );
    expect(plan.effects).toMatchObject([{ kind: 'new-revision' }]);
  });
});

test('plan says that an abort stands when its revision is applied again, also with other steps', () => {
  const release = healthy(canary(W20, OPEN)).setImage('web:2').run().abort().run();
  for (const spec of [{}, canary(W50, OPEN)])
    expect(planned(release, rolloutOf(release, spec)).text).toMatch(
      /the abort of revision 2 stands[^]*stable revision 1 \(web:1\) keeps serving[^]*retry rollout web/,
    );
  expect(release.edit(canary(W50, OPEN)).run().status.abort).toBe(true);

  release.setImage('web:1').run();
  const again = planned(release, rolloutOf(release, { template: templateOf('web:2') }));
  expect(detailsOf(again, 'new-revision')).toContain('its last attempt was aborted');
});

test("plan compares a Rollout's own HPA, and not another's", () => {
  const specOf = (name, maxReplicas) => ({ maxReplicas, scaleTargetRef: { kind: 'Rollout', name } });
  const objects = ['web', 'db'].map(name => ({ resource: HPAS, name, spec: specOf(name, 9) }));
  const release = healthy(canary(), { objects });
  const hpas = ['web', 'db'].map(name => documentOf(HPAS, name, { spec: specOf(name, 20) }));
  const plan = planned(release, rolloutOf(release), ...hpas);
  expect(itemsOf(plan)).toEqual(['HorizontalPodAutoscaler web: spec.maxReplicas: 9 -> 20']);
  expect(plan.examined).not.toContain(hpas[1]);
});

test('plan and explain warn of a Deployment with the same selector, until it is scaled to 0', () => {
  const specOf = (app, replicas) => ({
    replicas,
    selector: { matchLabels: { app } },
    template: { ...templateOf('old:1'), metadata: { labels: { app } } },
  });
  const objects = [
    { resource: DEPLOYMENTS, name: 'old', spec: specOf('web', 2) },
    { resource: DEPLOYMENTS, name: 'bystander', spec: specOf('db', 2) },
  ];
  const release = healthy(canary(), { objects });
  const words = 'Deployment "old" runs beside the Rollout with the same selector (app=web)';
  expect(planned(release, rolloutOf(release)).text).toContain(`warning: spec.selector: ${words}`);
  const { notes, snapshot } = explained(release);
  expect(notes).toEqual([expect.stringContaining(words)]);
  expect(snapshot).not.toContain('bystander');

  const atZero = documentOf(DEPLOYMENTS, 'old', { spec: specOf('web', 0) });
  expect(planned(release, rolloutOf(release), atZero).warnings).toEqual([]);
  release.server.update(at(DEPLOYMENTS, 'old'), { spec: { replicas: 0 } });
  expect(explained(release).notes).toEqual([]);
});

test("plan calls a Service's field or a Rollout's annotation removed only if it was applied before", () => {
  const release = healthy({ strategy: { canary: { stableService: 'stable' } } });
  const recording = (object, annotations = {}) => ({
    annotations: {
      ...annotations,
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object),
    },
  });
  const specOf = (port = {}) => ({ selector: { app: 'web' }, ports: [{ port: 80, ...port }] });
  release.server.update(at(SERVICES, 'stable'), {
    metadata: recording({ spec: specOf({ targetPort: 8080 }) }),
    spec: specOf({ targetPort: 8080, protocol: 'TCP' }),
  });
  const annotations = { 'notifications.argoproj.io/subscribe.slack': 'ops' };
  release.server.update(release.target, {
    metadata: recording({ metadata: { annotations }, spec: release.rollout.spec }, annotations),
  });
  const service = documentOf(SERVICES, 'stable', { spec: specOf() });
  expect(itemsOf(planned(release.run(), rolloutOf(release), service))).toEqual([
    'metadata.annotations[notifications.argoproj.io/subscribe.slack]: removed',
    'Service stable: spec.ports[0].targetPort: removed (8080)',
  ]);
});

describe('plan, of an edit to a plugin step,', () => {
  const step = pluginStep({ token: 'hunter2' });
  const release = healthy(canary(step, { setWeight: 50 }));

  test.each([
    ['that removes it', [{ setWeight: 50 }], 'gate-loosened', 'plugin "acme/check" is no longer run'],
    [
      'that moves it',
      [{ setWeight: 50 }, step],
      'gate-loosened',
      'plugin "acme/check": it runs at weight 50, not 0',
    ],
    [
      'of its config',
      [pluginStep({ token: 'hunter3' }), { setWeight: 50 }],
      'gate-changed',
      'plugin "acme/check": its config changes',
    ],
  ])('%s says what becomes of the gate, and shows no config', (_, steps, kind, detail) => {
    const plan = planned(release, rolloutOf(release, canary(...steps)));
    expect(detailsOf(plan, kind)).toEqual([detail]);
    expect(plan.text).not.toContain('hunter');
  });
});

test('plan gives the peak of a new revision that grows in batches under maxSurge', () => {
  const capped = { ...ROUTED, steps: [{ setWeight: 50 }], dynamicStableScale: true, maxSurge: '10%' };
  const release = healthy({ replicas: 20, strategy: { canary: capped } });
  const result = planned(release, rolloutOf(release, { template: templateOf('web:2') }));
  expect(detailsOf(result, 'new-revision')).toContain(
    'maxSurge makes the canary grow in batches, with up to 22 pods in all',
  );
});
