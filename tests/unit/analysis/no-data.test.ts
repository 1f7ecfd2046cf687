import { passedOnNoData, patienceOf } from '../../../src/reconcile/analysis/no-data.js';

test.each([
  [{}, false, 40],
  [{ consecutiveErrorLimit: '' }, false, 40],
  [{ consecutiveErrorLimit: '1' }, false, 10],
  [{ interval: '1m', failureLimit: 3 }, false, 40],
  [{ interval: '1m', failureLimit: 3 }, true, 180],
  [{ interval: '1s', failureLimit: 3 }, true, 40],
  [{ interval: '1m', count: 5 }, true, 40],
  [{ failureLimit: 3 }, true, 40],
  [{ interval: '1m', failureLimit: -1, count: 5 }, true, 300],
  [{ interval: '1m', failureLimit: -1 }, true, Infinity],
])('a metric with %j, whose conditions fail a gap: %s, waits %d s for data', (metric, fails, seconds) => {
  expect(patienceOf(metric, { fails })).toBe(seconds * 1000);
});

test.each([
  ['prometheus', 'all(result, {# < {{args.most}}})', '', true],
  ['prometheus', 'len(filter(result, {# > 1})) == 0', '', true],
  ['prometheus', '', 'len(filter(result, {# > 1})) > 0', true],
  ['prometheus', '', 'any(result, {# > 1})', false],
  ['prometheus', 'result[0] < 1', '', false],
  ['prometheus', 'len(result) == 0 || result[0] < 1', '', false],
  ['prometheus', 'result <', '', false],
  ['prometheus', '', '', false],
  ['datadog', 'result != 1', '', true],
  ['datadog', 'default(result, 0) < 1', '', false],
  ['cloudWatch', 'all(result[0].Values, {# < 1})', '', true],
  ['skywalking', 'all(result.a.values.values, {.value > 1})', '', true],
  ['newRelic', 'result.state != "bad"', '', true],
  ['web', '', 'result.state == "bad"', true],
  ['web', 'result.state == "good"', '', false],
  ['web', 'result.error == nil', '', false],
  ['wavefront', 'result != 1', '', false],
  ['graphite', 'all(result, {# < {{args.most}}})', '', true],
  ['datadog', '', 'result == 1', false],
  ['influxdb', 'result[0] != 1', '', true],
  ['influxdb', '', 'result[0] == 1', false],
  ['cloudWatch', 'none(result[0].Timestamps, {# == 1})', '', true],
  ['cloudWatch', '', 'any(result[0].Values, {# > 1})', false],
  ['newRelic', '', 'result.errors == 1', false],
  ['web', 'all(result.a.items, {# < 1}) && all(result.b, {# < 1})', '', true],
  ['web', 'all(result.pages[0].items, {# < 1})', '', true],
  ['web', '', 'any(result.items, {# > 1})', true],
  ['job', 'all(result, {# < 1})', '', false],
])(
  'whether %s with success "%s" and failure "%s" used to pass on no data, and no longer does: %s',
  (field, successCondition, failureCondition, expected) => {
    expect(passedOnNoData({ provider: { [field]: {} }, successCondition, failureCondition })).toBe(expected);
  },
);
