import { judge } from '../../../src/reconcile/analysis/judge.js';

const verdictOn = (result, successCondition, failureCondition = '', more = {}) =>
  judge({ successCondition, failureCondition }, { result, ...more }, 0);

test.each([
  [[0.99], 'result[0] >= 0.95', '', 'Successful'],
  [[0.9], 'result[0] >= 0.95', 'result[0] < 0.5', 'Inconclusive'],
  [[0.9], 'true', 'true', 'Failed'],
  [1, '', '', 'Successful'],
  [0, 'result == 0', '', 'Successful'],
  [false, '!result', '', 'Successful'],
  [1, '', 'result > 1', 'Successful'],
  [2, '', 'result > 1', 'Failed'],
  [{ a: null, b: 'NaN' }, '', '', 'Successful'],
  [{ ok: true, errors: [], note: '' }, 'result.ok', '', 'Successful'],
  [[1], 'all(filter(result, {# > 5}), {# < 9})', '', 'Successful'],
  [[1], 'len(filter(result, {# > 5})) == 0', '', 'Successful'],
  [[1], 'find(result, {# > 5}) == nil', '', 'Successful'],
  [[1], 'let bad = filter(result, {# > 5}); none(bad, {true})', '', 'Successful'],
  [{ ok: true }, 'result.ok == true', 'result.error == true', 'Successful'],
  [{ ok: true, error: '' }, 'result.ok', 'result.error contains "fatal"', 'Successful'],
  [{ id: 7 }, 'result.id != ""', '', 'Successful'],
  [{ code: 200 }, 'result.code in [200, "ok"]', '', 'Successful'],
  [{ a: 1 }, 'let note = result.note ?? ""; note != "bad"', '', 'Successful'],
])('data %j with success "%s" and failure "%s" is %s', (result, success, failure, phase) => {
  expect(verdictOn(result, success, failure)).toEqual({ phase });
});

test.each([
  [[], '', '', 'the query matched nothing'],
  [[], 'true', '', 'the query matched nothing'],
  [[], 'all(result, {# < 0.01})', '', 'the query matched nothing'],
  [[], 'none(result, {# > 0.01})', '', 'empty'],
  [[], '!any(result, {# > 0.01})', '', 'empty'],
  [[], 'result[0] < 1', '', 'empty'],
  [[], 'sum(result) < 1', '', 'empty'],
  [[], 'mean(result) < 1', '', 'empty'],
  [[], 'count(result, {# > 1}) == 0', '', 'empty'],
  [[], 'len(filter(result, {# > 1})) == 0', '', 'empty'],
  [[], 'find(result, {# > 1}) == nil', '', 'empty'],
  [[], '5 not in result', '', 'empty'],
  [[], 'result != nil', '', 'empty'],
  [[], '!isNil(result) && all(result, {# < 1})', '', 'empty'],
  [[], 'len(result) < 9 && all(result, {# < 1})', '', 'empty'],
  [[], 'let r = result; all(r, {# < 1})', '', 'empty'],
  [[], '', 'any(result, {# > 1})', 'empty'],
  [[], '', 'any(result, {string(# ?? 0) == "len"})', 'empty'],
  [[], 'all(result, {# < 1})', 'any(result, {# > 5})', 'empty'],
  [null, 'result < 1', '', 'empty'],
  [null, 'result != 1', '', 'empty'],
  [null, '', 'result == 1', 'empty'],
  [null, '', 'result == "nil"', 'empty'],
  ['', '', '', 'empty'],
  ['', 'result != "error"', '', 'empty'],
  [{}, '', '', 'empty'],
  [{}, '', 'result.len == 1', 'empty'],
  [[null], 'result[0] != 1', '', 'empty'],
  [[{ Values: [] }], 'len(result) > 0 && all(result[0].Values, {# < 1})', '', 'empty'],
  [{ id: 1 }, 'result.status != "failed"', '', 'result.status is missing'],
  [{ id: 1 }, 'result?.status != "failed"', '', 'result.status is missing'],
  [{ id: 1 }, '!result.failed', '', 'result.failed is missing'],
  [{ id: 1 }, 'result.ok', '', 'result.ok is missing'],
  [{ id: 1 }, 'result.a == result.b', '', 'result.a is missing'],
  [{ id: 1 }, 'result.a.b == nil', '', 'result.a is missing'],
  [{ id: 1 }, 'len(result.erors) == 0', '', 'result.erors is missing'],
  [{ id: 1 }, '', 'result.log contains "panic"', 'result.log is missing'],
  [{ id: 1 }, 'result.id == 1', 'result.rate > 1', 'result.rate is missing'],
  [{ id: 1 }, '(result.a ?? 0) < 1', 'result.b == 5', 'result.b is missing'],
  [{ code: 500 }, 'result.code != "500"', '', 'result.code is of another type'],
  [{ healthy: false }, '', 'result.healthy == "false"', 'result.healthy is of another type'],
  [{ failed: 'true' }, '', 'result.failed == true', 'result.failed is of another type'],
  [{ code: 500 }, '', 'result.code in ["500", "503"]', 'result.code is of another type'],
  [{ code: 500 }, 'result.code not in ["500"]', '', 'result.code is of another type'],
  [{ status: { code: 'DOWN' } }, '', 'result.status == "DOWN"', 'result.status is of another type'],
  [{ id: 1 }, 'true', 'result.error == true', 'result.error is missing'],
  [{ id: 1, status: '' }, 'result.status != "failed"', '', 'result.status is empty'],
  [{ id: 1, rates: [] }, 'all(result.rates, {# < 1})', '', 'result.rates is empty'],
  [[{ n: 1 }, {}], 'none(result, {.n == 5})', '', "an item's n is missing"],
  [[1, null], 'all(result, {# != 5})', '', 'an item is missing'],
  [[1, null], 'max(result) < 5', '', 'an item of result is missing'],
  [{ bad: 0, all: 0 }, '', 'result.bad / result.all > 0.1', 'NaN'],
  [[NaN], '', '', 'NaN'],
  [[1, NaN], '', '', 'NaN'],
  [[NaN], 'result[0] >= 0.95', '', 'NaN'],
  [[NaN], '!(result[0] > 1)', '', 'NaN'],
  [[NaN], '(result[0] ?? 0) != 1', '', 'NaN'],
  [[NaN], 'true', 'result[0] > 1', 'NaN'],
  [[NaN], '', 'len(result) > 0 && result[0] > 0.05', 'NaN'],
  [[1, NaN], 'max(result) < 5', '', 'NaN'],
  [[1, NaN], 'none(result, {# > 5})', '', 'NaN'],
  [[{ Values: [NaN] }], '', 'result[0].Values[0] > 0.05', 'NaN'],
])('%p is no data to success "%s" and failure "%s"', (result, success, failure, cause) => {
  expect(verdictOn(result, success, failure)).toMatchObject({
    phase: 'Inconclusive',
    message: expect.stringContaining(cause),
    noData: {},
  });
});

test.each([
  [[], 'len(result) == 0 || result[0] < 1', '', 'Successful'],
  [[], 'result[0] < 1 || len(result) == 0', '', 'Successful'],
  [[], '(0 == len(result) || result[0] < 1) && none(result, {# > 5})', '', 'Successful'],
  [[], 'len(result) == 0 || result[0] < 1', 'any(result, {# > 5})', 'Successful'],
  [[], 'len(result) > 0 ? result[0] < 1 : true', '', 'Successful'],
  [[], 'let r = result; len(r) == 0 || r[0] < 1', '', 'Successful'],
  [[], 'result == [] || result[0] < 1', '', 'Successful'],
  [[], 'first(result) == nil || result[0] < 1', '', 'Successful'],
  [[], '(max(result) ?? 0) < 1', '', 'Successful'],
  [[], '(result[0] ?? 0) < 1', '', 'Successful'],
  [[], 'len(result) < 3', '', 'Successful'],
  [[], '', 'len(result) > 1', 'Successful'],
  [[], 'len(result) > 0 && result[0] < 1', '', 'Failed'],
  [[], 'all(result, {# < 1}) && len(result) > 0', '', 'Failed'],
  [[], 'all(result, {# < 1})', 'len(result) == 0', 'Failed'],
  [null, 'default(result, 0) < 1', '', 'Successful'],
  [null, 'default(result, 9) < 1', '', 'Failed'],
  [null, 'isNil(result) || result < 1', '', 'Successful'],
  [null, 'len(result) == 0 || max(result) < 1', '', 'Successful'],
  [null, '(result.count ?? 0) < 1', '', 'Successful'],
  [null, '', '(result ?? 0) > 1', 'Successful'],
  ['', 'result == ""', '', 'Successful'],
  [{}, 'result.error == nil', '', 'Successful'],
  [{}, '"error" not in result', '', 'Successful'],
  [{ errors: [] }, 'len(result.errors) == 0', '', 'Successful'],
  [{ id: 1 }, 'result.a?.b == nil', '', 'Successful'],
  [{ id: 1 }, 'result.state in [nil, "ok"]', '', 'Successful'],
  [{ id: 1 }, 'result.rate != nil && result.rate < 1', '', 'Failed'],
  [[1, null], 'all(result, {# == nil || # < 5})', '', 'Successful'],
  [[NaN], 'isNaN(result[0])', '', 'Successful'],
  [[NaN], '', '!isNaN(result[0]) && result[0] > 0.05', 'Successful'],
  [[NaN], 'isNaN(result[0]) || result[0] < 1', 'any(result, {# > 5})', 'Successful'],
  [[1, NaN], 'max(filter(result, {!isNaN(#)})) < 5', '', 'Successful'],
])('%p is tested for by success "%s" and failure "%s", so it is %s', (result, success, failure, phase) => {
  expect(verdictOn(result, success, failure).phase).toBe(phase);
});

test.each([
  [{ code: 200 }, 'result.code == "200" || result.code == 200', '', 'Successful'],
  [[NaN, 9], 'all(result, {# < 5})', '', 'Failed'],
  [[9, NaN], 'max(result) < 5', '', 'Failed'],
  [[NaN, 9], '', 'any(result, {# > 5})', 'Failed'],
  [[NaN, 9], 'any(result, {# > 5})', '', 'Successful'],
  [{ ok: false }, 'result.rate < 1 && result.ok', '', 'Failed'],
])('the data in %p settles success "%s" and failure "%s" as %s', (result, success, failure, phase) => {
  expect(verdictOn(result, success, failure).phase).toBe(phase);
});

test.each([
  ['result[0] < 5', 'Failed', 'series 2 of 2'],
  ['len(result) == 0 || first(result) < 5', 'Failed', 'series 2 of 2'],
  ['result[0] < result[1]', 'Successful', undefined],
  ['len(result) == 2 && result[0] < 5', 'Successful', undefined],
  ['mean(result) < 6', 'Successful', undefined],
])('a list of a good and a bad series under "%s" is %s', (success, phase, message) => {
  expect(verdictOn([1, 9], success, '', { series: [[1], [9]], isJoined: true })).toEqual({ phase, message });
});

test.each(['result[-1] < 5', 'last(result) < 5', 'len(result) > 0 && result[len(result) - 1] < 5'])(
  '"%s" judges the end of every series',
  success => {
    const series = [
      [1, 9],
      [9, 1],
    ];
    expect(verdictOn(series.flat(), success, '', { series, isJoined: true })).toEqual({
      phase: 'Failed',
      message: 'series 1 of 2',
    });
  },
);

test('a provider can call its result empty', () => {
  expect(judge({}, { result: { id: 'a' }, isEmpty: true }, 0).phase).toBe('Inconclusive');
});

test('a condition sees the time of the measurement', () => {
  const successCondition = 'now().Year() == 2030';
  expect(judge({ successCondition }, { result: 1 }, Date.UTC(2030, 5)).phase).toBe('Successful');
});

test.each([
  [1, 'result >', /^could not evaluate successCondition "result >"/],
  [1, 'x', /^could not evaluate successCondition "x": unknown/],
  [[], 'x', /"x": the result is empty .*: unknown/],
  [[1], 'result[1] < 1', /index out of range/],
])('on %j, the faulty condition "%s" is an Error that names the cause', (result, success, cause) => {
  expect(verdictOn(result, success)).toEqual({ phase: 'Error', message: expect.stringMatching(cause) });
});
