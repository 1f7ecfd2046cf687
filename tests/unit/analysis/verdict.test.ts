import { inSeconds } from '../support/plan.js';
import { given, WEB } from './scene.js';

const metrics = (...names) => ({ metrics: names.map(name => ({ name, provider: WEB })) });

describe('a metric', () => {
  const it = given({ metric: { interval: '1m' } });
  const ends = (phase, cause) => ({
    status: { phase, message: `Metric "m" assessed ${phase} due to ${cause}` },
    result: { phase },
  });
  const goesOn = { status: { phase: 'Running' }, result: { phase: 'Running' } };

  it(
    'fails beyond failureLimit',
    { taken: 'F' },
    {
      ...ends('Failed', 'failed (1) > failureLimit (0)'),
      events: {
        MetricFailed: "Warning: Metric 'm' Completed. Result: Failed",
        AnalysisRunFailed: 'Warning: Analysis Completed. Result: Failed',
      },
    },
  );
  it(
    'is inconclusive beyond inconclusiveLimit',
    { metric: { inconclusiveLimit: 1 }, taken: 'II' },
    {
      ...ends('Inconclusive', 'inconclusive (2) > inconclusiveLimit (1)'),
      events: { AnalysisRunInconclusive: 'Normal: Analysis Completed. Result: Inconclusive' },
    },
  );
  it('not at it', { metric: { inconclusiveLimit: 1 }, taken: 'I' }, goesOn);
  it(
    'is an error after five in a row, with the last cause',
    { taken: 'EEEEE', last: { message: 'refused' } },
    {
      ...ends('Error', 'consecutiveErrors (5) > consecutiveErrorLimit (4): "Error Message: refused"'),
      events: { AnalysisRunError: 'Warning: Analysis Completed. Result: Error' },
    },
  );
  it('not four', { taken: 'EEEE' }, goesOn);
  it(
    'is inconclusive if count runs out before consecutiveSuccessLimit',
    { metric: { count: 2, consecutiveSuccessLimit: 2 }, taken: 'SES' },
    ends('Inconclusive', 'consecutiveSuccess (1) < consecutiveSuccessLimit (2)'),
  );
  it(
    'passes with the message of its last measurement',
    { metric: { count: 1 }, taken: 'S', last: { message: 'the result is empty' } },
    { status: { phase: 'Successful', message: undefined }, result: { message: 'the result is empty' } },
  );
  it(
    'that has no measurement left is judged by its counts',
    { taken: 'F', result: { measurements: undefined } },
    ends('Failed', 'failed (1) > failureLimit (0)'),
  );
  it(
    'in either direction',
    { metric: { count: 1 }, taken: 'S', result: { measurements: undefined } },
    { status: { phase: 'Successful' } },
  );
  it(
    'keeps the phase with which it has ended',
    { taken: 'S', result: { phase: 'Failed' } },
    { ...ends('Failed', 'its measurements'), reasons: ['AnalysisRunFailed'] },
  );
  it(
    'is not judged while a measurement is under way',
    { taken: 'FR', last: { resumeAt: inSeconds(9) }, result: { phase: 'Pending' } },
    goesOn,
  );
  it(
    'passes if its last measurement failed within the limit',
    { metric: { count: 2, failureLimit: 1 }, taken: 'SF' },
    { status: { phase: 'Successful' } },
  );
  it(
    'or its last one completes the row',
    { metric: { count: 2, consecutiveSuccessLimit: 2 }, taken: 'SS' },
    { status: { phase: 'Successful' } },
  );
});

describe('a run', () => {
  const it = given({ spec: metrics('a', 'b') });
  const ended = (a, b, more = {}) => ({
    others: [
      { name: 'a', phase: a, ...more },
      { name: 'b', phase: b },
    ],
  });
  const DRY = { spec: { dryRun: [{ metricName: 'x' }, { metricName: 'a' }], ...metrics('a', 'b', 'x') } };

  for (const [a, b, phase] of [
    ['Failed', 'Error', 'Failed'],
    ['Inconclusive', 'Error', 'Error'],
    ['Successful', 'Inconclusive', 'Inconclusive'],
  ]) {
    it(`of ${a} and ${b} is ${phase}`, ended(a, b), { status: { phase } });
  }
  it('names the first of two that failed', ended('Failed', 'Failed'), {
    status: { message: expect.stringMatching(/^Metric "a"/), runSummary: { count: 2, failed: 2 } },
  });
  it('goes on after one has passed', ended('Successful', 'Running'), {
    status: { phase: 'Running' },
    asked: ['uid/b/1'],
  });
  it(
    'or after a dry run has failed, which is counted apart',
    { ...DRY, ...ended('Failed', 'Running', { dryRun: true }), status: { phase: 'Pending' } },
    { status: { phase: 'Running', runSummary: { count: 1 }, dryRunSummary: { count: 2, failed: 1 } } },
  );
  it(
    'keeps the result of a metric that has left the spec',
    { spec: metrics('b'), ...ended('Running', 'Successful') },
    { status: { 'metricResults.0': { name: 'a', phase: 'Running' } } },
  );
  it('is not written again for summaries that its CRD prunes', ended('Successful', 'Running'), {
    isWritten: false,
  });
  it(
    'that is invalid is an Error, and measures nothing',
    { spec: metrics() },
    {
      status: { phase: 'Error' },
      asked: [],
      cause: 'refuse-spec: Analysis spec invalid: metrics: no metrics specified',
    },
  );
  it(
    'as is one with an argument without a value',
    { spec: { args: [{ name: 'x' }] } },
    { status: { message: 'Unable to resolve metric arguments: args.x was not resolved' } },
  );
  it(
    'or with a tag that names none, in any metric',
    { spec: metrics(...'abcdefghij', '{{args.x}}') },
    { status: { message: 'Unable to resolve metric arguments: failed to resolve {{args.x}}' } },
  );
});
