import { analysisRunReconciler } from '../../../src/reconcile/analysis/index.js';
import { ago, inSeconds, NOW } from '../support/plan.js';
import { given, WEB } from './scene.js';

const metrics = (...names) => ({ metrics: names.map(name => ({ name, provider: WEB })) });
const TERMINATED = { spec: { terminate: true } };

describe('a measurement is asked for', () => {
  const it = given({ metric: { interval: '1m' } });
  const waits = wakesIn => ({ asked: [], wakesIn });

  it(
    "once the run's start is stored",
    { status: null },
    {
      status: {
        phase: 'Running',
        startedAt: ago(0),
        completedAt: undefined,
        metricResults: undefined,
        runSummary: { count: 1 },
      },
      asked: [],
      cause: 'report-status: Running',
      reasons: [],
    },
  );
  const metric = { name: 'm', provider: { web: { url: '{{args.url}}' } } };
  const args = [{ name: 'url', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }];
  it(
    'as it is written, so that no plan holds a secret',
    { spec: { metrics: [metric], args } },
    {
      measures: [
        { verb: 'measure', id: 'uid/m/1', namespace: 'shop', metric, args, runStartedAt: NOW - 60_000 },
      ],
      fired: { measure: 'measurement 1 of "m" is due' },
      isWritten: false,
    },
  );
  it(
    'for every metric at once',
    { spec: metrics('a', 'b') },
    { measures: ['a', 'b'].map(name => expect.objectContaining({ id: `uid/${name}/1`, args: [] })) },
  );
  it(
    'after initialDelay',
    { metric: { initialDelay: '61s' } },
    { ...waits(1), fired: { 'await-next-measurement': `measurement 1 of "m" is due at ${inSeconds(1)}` } },
  );
  it('an interval after the last', { taken: 'S', since: 20 }, { ...waits(40), isWritten: false });
  it('under a number that counts errors too', { taken: 'SES', since: 60 }, { asked: ['uid/m/4'] });
  it('10 s after an error', { taken: 'E', since: 3 }, waits(7));
  it('at most once a second', { metric: { interval: '10ms' }, taken: 'S' }, waits(1));
  it(
    'not beyond count',
    { metric: { count: 2 }, taken: 'SS', since: 99 },
    { ...waits(undefined), status: { phase: 'Successful' } },
  );
  it(
    'nor for a metric that has ended',
    {
      spec: {
        metrics: [
          { name: 'm', provider: WEB, interval: '1s' },
          { name: 'b', provider: WEB },
        ],
      },
      taken: 'S',
      since: 9,
      result: { phase: 'Successful' },
    },
    { asked: ['uid/b/1'] },
  );
  it('nor by a run that is terminated', TERMINATED, {
    ...waits(undefined),
    status: { phase: 'Successful', message: 'Run Terminated' },
  });
  it(
    'or is being deleted',
    { metadata: { deletionTimestamp: ago(1) }, status: null },
    { asked: [], isWritten: false, writes: [] },
  );
  it('or is gone', { isDeleted: true }, { asked: [], isWritten: false });
});

describe('a reading', () => {
  const it = given({ metric: { interval: '1m', failureLimit: 1 } });
  const WORKING = { taken: 'R', last: { metadata: { id: '7' }, resumeAt: ago(0) } };

  it(
    'is stored, and stays asked for until it is',
    {
      reading: {
        phase: 'Successful',
        value: '1',
        message: 'ok',
        metadata: { a: 'b' },
        metricMetadata: { query: 'up' },
      },
    },
    {
      status: {
        metricResults: [
          {
            name: 'm',
            phase: 'Running',
            count: 1,
            successful: 1,
            consecutiveSuccess: 1,
            metadata: { query: 'up' },
            measurements: [
              {
                phase: 'Successful',
                value: '1',
                message: 'ok',
                metadata: { a: 'b' },
                startedAt: ago(2),
                finishedAt: ago(1),
              },
            ],
          },
        ],
      },
      asked: ['uid/m/1'],
      cause: 'store-measurement: measurement 1 of "m" is Successful',
      reasons: [],
    },
  );
  it(
    'of an error counts as none',
    { taken: 'SE', since: 60, reading: { phase: 'Error' } },
    { result: { count: 1, error: 2, consecutiveError: 2, consecutiveSuccess: undefined } },
  );
  it(
    'of a failure ends a row of errors',
    { taken: 'SE', since: 60, reading: { phase: 'Failed' } },
    { result: { count: 2, failed: 1, consecutiveError: undefined } },
  );
  it(
    'that is not final is stored with when to look again',
    { reading: { phase: 'Running', resumeAt: NOW + 15_000 } },
    {
      result: { count: undefined, phase: 'Running' },
      measurement: { phase: 'Running', finishedAt: undefined, resumeAt: inSeconds(15) },
    },
  );
  it(
    'and is waited for',
    { ...WORKING, last: { resumeAt: inSeconds(9) } },
    { asked: [], wakesIn: 9, fired: { 'await-provider': 'the provider is still working on "m"' } },
  );
  it('and then resumed', WORKING, {
    measures: [expect.objectContaining({ id: `uid/m/1/${ago(0)}`, resume: { id: '7' } })],
  });
  it(
    'at once, if it names no time',
    { taken: 'R' },
    { measures: [expect.objectContaining({ id: 'uid/m/1/resumed', resume: {} })] },
  );
  it(
    'its result takes its place',
    { ...WORKING, reading: { phase: 'Successful' } },
    {
      result: {
        measurements: [
          { phase: 'Successful', metadata: { id: '7' }, startedAt: ago(30), finishedAt: ago(1) },
        ],
      },
    },
  );
  it(
    'a terminated run does not wait for it',
    { ...WORKING, ...TERMINATED },
    { asked: [], wakesIn: undefined, status: { phase: 'Successful' }, result: { phase: 'Running' } },
  );
  it(
    'of a missing Secret ends the run',
    { taken: 'S', since: 60, reading: { phase: 'Error', unresolved: true, message: 'no such key' } },
    {
      status: {
        phase: 'Error',
        message: 'Unable to resolve metric arguments: no such key',
        completedAt: ago(0),
      },
      result: { count: 1 },
    },
  );
});

describe('the status write fails', () => {
  const it = given({ reading: { phase: 'Successful' } });
  const guards = more => ({ statusGuards: { 'metadata/uid': 'uid', 'spec/terminate': null, ...more } });

  it('if another was first', { status: null, reading: undefined }, guards({ status: null }));
  it(
    'or a first measurement has been stored',
    {},
    guards({ 'status/phase': 'Running', 'status/metricResults': null }),
  );
  it(
    'or a later one',
    { metric: { interval: '1s' }, taken: 'SEE', since: 60 },
    guards({
      'status/phase': 'Running',
      'status/metricResults/0/phase': 'Running',
      'status/metricResults/0/count': 1,
      'status/metricResults/0/error': 2,
    }),
  );
  it(
    'an unreadable spec is not tested',
    { status: null, reading: undefined, spec: { terminate: 'yes' } },
    { statusGuards: { 'metadata/uid': 'uid', status: null } },
  );
});

describe('ttlStrategy', () => {
  const it = given({
    spec: { ttlStrategy: { secondsAfterSuccess: 20, secondsAfterFailure: 30, secondsAfterCompletion: 40 } },
  });
  const ended = (phase, seconds = 10) => ({ status: { phase, completedAt: ago(seconds) } });
  const isKept = wakesIn => ({ wakesIn, writes: [], isWritten: false });

  it('after a success, with a second for the rounded time', ended('Successful'), isKept(11));
  it('after a failure', ended('Failed'), isKept(21));
  it('after any other end', ended('Error'), isKept(31));
  it('then deletes the run', ended('Error', 41), { writes: ['delete AnalysisRun run'], wakesIn: undefined });
  it(
    'without one, the run stays',
    { ...ended('Error'), spec: { ttlStrategy: undefined } },
    isKept(undefined),
  );
  it('as it does without a time', { status: { phase: 'Error' } }, isKept(undefined));
  it('or while it is running', ended('Running', 99), { writes: [], wakesIn: undefined });
});

test.each([
  [undefined, true, true],
  [true, true, false],
  [undefined, undefined, false],
])('terminate going from %s to %s goes ahead of routine work: %s', (before, after, isUrgent) => {
  const [a, b] = [before, after].map(terminate => ({ spec: { terminate } }));
  expect(analysisRunReconciler().isUrgent(a, b)).toBe(isUrgent);
});
