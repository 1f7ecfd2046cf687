import { judge } from '../../../src/reconcile/analysis/judge.js';

test.each([
  [[0.99], 'result[0] >= 0.95', '', 'Successful', undefined],
  [[0.9], 'result[0] >= 0.95', 'result[0] < 0.5', 'Inconclusive', undefined],
  [[0.9], 'true', 'true', 'Failed', undefined],
  [[NaN], 'result[0] >= 0.95', '', 'Failed', 'NaN'],
  [[NaN], 'isNaN(result[0])', '', 'Successful', 'NaN'],
  [[NaN], '', '', 'Inconclusive', 'NaN'],
  [[NaN], '', 'result[0] > 0.05', 'Inconclusive', 'NaN'],
  [[NaN], '', 'len(result) > 0 && result[0] > 0.05', 'Inconclusive', 'NaN'],
  [[{ Values: [NaN] }], '', 'result[0].Values[0] > 0.05', 'Inconclusive', 'NaN'],
  [[NaN], '', '!isNaN(result[0]) && result[0] > 0.05', 'Successful', 'NaN'],
  [[], 'result[0] >= 0.95', '', 'Error', 'the result is empty'],
  [[], 'len(result) == 0', '', 'Successful', 'the result is empty'],
  [null, 'default(result, 0) < 1', '', 'Successful', 'the result is empty'],
  [1, '', '', 'Successful', undefined],
  [1, '', 'result > 1', 'Successful', undefined],
  [2, '', 'result > 1', 'Failed', undefined],
  [{ a: null, b: 'NaN' }, '', '', 'Successful', undefined],
  ['', '', '', 'Successful', undefined],
  [[1, NaN], '', '', 'Inconclusive', 'the result has NaN in it, and no condition accepts that'],
  [null, '', 'result == 1', 'Inconclusive', 'empty, and failureCondition does not say what that means'],
  [null, '', '(result ?? 0) > 1', 'Successful', 'the result is empty'],
  [[], '', 'len(result) > 1', 'Successful', 'the result is empty'],
  [[NaN], 'true', 'result[0] > 1', 'Successful', 'NaN'],
  [1, '', 'result >', 'Error', 'could not evaluate failureCondition "result >"'],
])(
  '%p with success "%s" and failure "%s" is %s',
  (result, successCondition, failureCondition, phase, cause) => {
    expect(judge({ successCondition, failureCondition }, { result }, 0)).toEqual({
      phase,
      message: cause && expect.stringContaining(cause),
    });
  },
);

test('a provider can call its result empty', () => {
  expect(judge({}, { result: {}, isEmpty: true }, 0).phase).toBe('Inconclusive');
});

test('a condition sees the time of the measurement', () => {
  const successCondition = 'now().Year() == 2030';
  expect(judge({ successCondition }, { result: 1 }, Date.UTC(2030, 5)).phase).toBe('Successful');
});

test('the cause of an error comes after the condition, and after what is odd about the result', () => {
  const causeFor = result => judge({ successCondition: 'x' }, { result }, 0).message;
  expect(causeFor(1)).toMatch(/^could not evaluate successCondition "x": unknown/);
  expect(causeFor([])).toMatch(/"x": the result is empty: unknown/);
});
