import { lint } from '../../../src/inspect/lint/index.js';
import { parseManifests } from '../../../src/cli/manifests/parse.js';

const object = (kind, name, spec) => ({ apiVersion: 'argoproj.io/v1alpha1', kind, metadata: { name }, spec });
const asking = (query, address = 'http://prometheus') => ({ prometheus: { address, query } });
const template = (metric, spec = {}, name = 'errors') =>
  object('AnalysisTemplate', name, {
    metrics: [{ name, successCondition: 'result[0] < 1', provider: asking('sum(errors)'), ...metric }],
    ...spec,
  });
const rollout = analysis =>
  object('Rollout', 'web', {
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      spec: { containers: [{ name: 'app', image: 'web:1' }] },
    },
    strategy: { canary: { steps: [{ analysis: { templates: [{ templateName: 'errors' }], ...analysis } }] } },
  });

const findings = (...objects) =>
  lint(parseManifests(Buffer.from(objects.map(each => JSON.stringify(each)).join('\n---\n')), 'file')).map(
    ({ severity, field, message }) => `${severity} ${field}: ${message}`,
  );

test.each([
  ['limits that cover its count', { count: 1, failureLimit: 1 }, /limits that let every measurement miss/],
  [
    'two limits that together cover its count',
    { count: 3, interval: '1m', failureLimit: 2, inconclusiveLimit: 1 },
    /limits that let every measurement miss/,
  ],
  [
    'an all() that holds of nothing',
    { successCondition: 'all(result, # < 1)' },
    /an empty result would meet/,
  ],
  [
    'result[0] of a grouped query',
    { provider: asking('sum by (pod) (rate(errors{path="(a"}[1m]))') },
    /every series must meet/,
  ],
  ['an address on loopback', { provider: asking('up', 'http://localhost:9090') }, /controller's loopback/],
])('lint warns of a metric with %s', (_, metric, message) => {
  const found = findings(template(metric));
  expect(found).toEqual([expect.stringMatching(/^warning spec.metrics\[0\]: metric "errors" /)]);
  expect(found[0]).toMatch(message);
});

test.each([
  ['limits below its count', { count: 3, interval: '1m', failureLimit: 2 }, {}],
  [
    'a count from an argument',
    { count: '{{args.n}}', interval: '1m', failureLimit: 3 },
    { args: [{ name: 'n' }] },
  ],
  ['wide limits, as a dry run', { count: 1, failureLimit: 1 }, { dryRun: [{ metricName: '.*' }] }],
  ['a condition that accepts no data', { successCondition: 'len(result) == 0 || result[0] < 1' }, {}],
  ['a grouping inside its query', { provider: asking('histogram_quantile(0.9, sum by (le) (latency))') }, {}],
  ['a host that only begins like loopback', { provider: asking('up', 'http://localhost.example') }, {}],
])('lint has no warning for a metric with %s', (_, metric, spec) => {
  expect(findings(template(metric, spec))).toEqual([]);
});

test("lint names a metric that another template's dryRun does not reach", () => {
  const both = rollout({ templates: [{ templateName: 'errors' }, { templateName: 'trial' }] });
  expect(findings(both, template({}), template({}, { dryRun: [{ metricName: '.*' }] }, 'trial'))).toEqual([
    expect.stringMatching(/^warning spec.strategy.canary.steps\[0\].analysis: metric "errors" counts/),
  ]);
});

test.each([
  ['closes its quotes', asking('up{app="{{args.v}}"}'), 'a", env="b', /gets args.v escaped/],
  ['is an address on loopback', asking('up', '{{args.v}}'), 'http://127.0.0.1:9090', /controller's loopback/],
])("lint names a Rollout's argument that %s", (_, provider, value, message) => {
  const user = rollout({ args: [{ name: 'v', value }] });
  expect(findings(user, template({ provider }, { args: [{ name: 'v' }] }))).toEqual([
    expect.stringMatching(message),
  ]);
});

test("lint refuses a template that would show a Secret in a Job's image", () => {
  const pod = { restartPolicy: 'Never', containers: [{ name: 'test', image: 'smoke:{{args.token}}' }] };
  const args = [{ name: 'token', valueFrom: { secretKeyRef: { name: 'api', key: 'token' } } }];
  const provider = { job: { spec: { template: { spec: pod } } } };
  expect(findings(template({ provider, successCondition: undefined }, { args }))).toEqual([
    expect.stringMatching(/^error .*containers\[0\].image: args.token comes from a Secret/),
  ]);
});
