import { withFirstSamples } from '../../../../src/integrations/providers/first-samples.js';

test.each([
  ['sum(increase(errors[$elapsed]))', 'errors'],
  ['sum(increase (\n a:b {path="/{id}\\"",c=\'}\'} [ $elapsed ]\n))', 'a:b {path="/{id}\\"",c=\'}\'}'],
  ["# the canary's\nsum(increase({__name__=~`a\\d`}[$elapsed]))", '{__name__=~`a\\d`}'],
])('the first samples of %j are counted', (query, counter) => {
  expect(withFirstSamples(query)).toContain(`(max_over_time(${counter}[$elapsed]) unless`);
});

test.each([
  'sum(increase(errors[5m]))',
  'sum(increase(errors[$elapsed] offset 1m))',
  'increase(sum(errors)[$elapsed:1m])',
  'errors{note="increase(a[$elapsed])"} # increase(b[$elapsed])',
  'increase(errors{a="b[$elapsed])',
])('%j has no first samples to count, and is sent as it is', query => {
  expect(withFirstSamples(query)).toBe(query);
});
