import { observeTemplates, runSpecFrom, runsForever } from '../../../src/reconcile/analysis/templates.js';

const metric = (name, more = {}) => ({ name, provider: { web: { url: 'http://shop' } }, ...more });
const ref = (templateName, clusterScope = undefined) => ({ templateName, clusterScope });

function specFrom(templates, refs, args = [], extras = {}) {
  const touched = new Set();
  const view = {
    availability: kind => (touched.add(kind.resource.kind), 'ready'),
    get: (_, namespace, name) =>
      templates[`${namespace}/${name}`] && { spec: templates[`${namespace}/${name}`] },
  };
  return { ...runSpecFrom(observeTemplates(view, 'shop', refs), refs, args, extras), touched: [...touched] };
}

test('nested templates are merged once each, even in a cycle, with the cluster’s last', () => {
  const { right } = specFrom(
    {
      'shop/a': { metrics: [metric('a')], templates: [ref('c', true), ref('b')] },
      'shop/b': { metrics: [metric('b')], templates: [ref('a')], dryRun: [{ metricName: 'b' }] },
      '/c': { metrics: [metric('c')] },
    },
    [ref('a'), ref('b')],
    [],
    { dryRun: [{ metricName: '^c' }] },
  );
  expect(right).toEqual({
    metrics: [metric('a'), metric('b'), metric('c')],
    dryRun: [{ metricName: '^c' }, { metricName: 'b' }],
  });
});

test('cluster templates are left alone unless one is named', () => {
  expect(specFrom({ 'shop/a': { metrics: [metric('a')] } }, [ref('a')]).touched).toEqual([
    'AnalysisTemplate',
  ]);
});

test('the caller’s arguments override defaults, and undeclared ones are dropped', () => {
  const token = { name: 'token', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } };
  const templates = {
    'shop/a': { metrics: [metric('a')], args: [{ name: 'x', value: '1' }, token] },
    'shop/b': { args: [{ name: 'x' }, { name: 'token' }] },
  };
  const args = [
    { name: 'x', value: '' },
    { name: 'y', value: '2' },
  ];
  expect(specFrom(templates, [ref('a'), ref('b')], args).right.args).toEqual([
    { name: 'x', value: '' },
    token,
  ]);
});

test.each([
  [
    { templates: [ref('gone', true)] },
    'templates[0].templateName',
    "ClusterAnalysisTemplate 'gone' not found",
  ],
  [{}, 'templates', 'no metrics specified'],
  [{ metrics: [metric('a'), metric('a')] }, 'templates', "two metrics have the same name 'a'"],
  [{ metrics: [metric('a')], args: [{ name: 'x' }] }, 'args', 'args.x was not resolved'],
  [{ metrics: [metric('a', { count: '{{ args.n }}' })] }, 'templates', 'failed to resolve {{ args.n }}'],
  [{ metrics: [metric('a', { count: 2 })] }, 'templates', "metric 'a': interval: interval must be specified"],
  [{ metrics: [metric('a', { failureLimit: 'two' })] }, 'templates', 'failureLimit must be a whole number'],
  [{ metrics: [metric('a', { failureLimit: -1 })] }, 'templates', 'cannot both be disabled'],
  [{ metrics: [metric('a', { interval: '5' })] }, 'templates', '"5" is not a duration'],
  [{ metrics: [metric('a', { provider: { plugin: { 'acme/x': {} } } })] }, 'templates', 'plugin "acme/x"'],
  [{ metrics: [metric('a')], dryRun: [{ metricName: '(' }] }, 'dryRun', "didn't match any metric"],
])('a bad template names its field and cause: %j', (spec, field, cause) => {
  expect(specFrom({ 'shop/a': spec }, [ref('a')]).left).toEqual({
    field,
    message: expect.stringContaining(cause),
  });
});

test.each([
  [{}, false],
  [{ interval: '1s' }, true],
  [{ interval: '1s', count: '{{args.n}}' }, false],
  [{ interval: '1s', consecutiveSuccessLimit: 3 }, true],
])('a metric with %j runs for ever: %s', (fields, expected) => {
  expect(runsForever({ metrics: [metric('a', fields)], args: [{ name: 'n', value: '3' }] })).toBe(expected);
});
