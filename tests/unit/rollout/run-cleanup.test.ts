import { ago } from '../support/plan.js';
import { CANCELLED, experiment, run } from './runs.js';
import { ABORTED, given, HASH, INVALID } from './scene.js';

describe('a run that is not needed', () => {
  const it = given({
    sets: { v0: 0, v1: 4 },
    spec: { analysis: { successfulRunHistoryLimit: 1, unsuccessfulRunHistoryLimit: 2 } },
  });
  const ended = (name, phase, age, hash = 'v1') =>
    run(name, phase, { creationTimestamp: ago(age), labels: { [HASH]: hash } });
  const deletes = (...names) => ({ writes: names.map(name => `delete AnalysisRun ${name}`) });
  const TOO_MANY = {
    objects: [ended('a', 'Successful', 3), ended('b', 'Successful', 1), ended('c', 'Successful', 2)],
  };

  it(
    'is cancelled',
    { objects: [run('a', 'Running')] },
    {
      patches: {
        'AnalysisRun a': {
          'spec/terminate': true,
          'metadata/annotations': {},
          [`metadata/annotations/${CANCELLED}`]: 'true',
        },
      },
      fired: { 'cancel-run': 'the update no longer needs AnalysisRun a' },
    },
  );
  it(
    'is not cancelled if it is already ending',
    {
      objects: [run('a', 'Running', { terminate: true }), run('b', 'Running', { deletionTimestamp: ago(1) })],
    },
    deletes(),
  );
  it('is deleted beyond the history limit, oldest last', TOO_MANY, deletes('c', 'a'));
  it(
    'counts only against the history limit of its own outcome',
    {
      objects: [
        ended('a', 'Error', 4),
        ended('b', 'Successful', 3),
        ended('c', 'Failed', 2),
        ended('d', 'Inconclusive', 1),
      ],
    },
    deletes('a'),
  );
  it(
    'counts only against the history limit of its own kind',
    {
      objects: [
        ended('a', 'Successful', 2),
        experiment('b', 'Successful', { labels: { [HASH]: 'v1' }, creationTimestamp: ago(1) }),
      ],
    },
    deletes(),
  );
  it(
    'is deleted beyond a history of 5 by default',
    {
      spec: { analysis: undefined },
      objects: [1, 2, 3, 4, 5, 6].map(age => ended(`r${age}`, 'Failed', age)),
    },
    deletes('r6'),
  );
  it(
    'is deleted with its revision, and then takes up no place in the history',
    { objects: [ended('a', 'Successful', 2), ended('b', 'Successful', 1, 'gone')] },
    deletes('b'),
  );
  it('is kept while the spec is invalid', { ...TOO_MANY, spec: INVALID }, deletes());
  it(
    'is kept while the update is aborted',
    { ...TOO_MANY, sets: { v1: 4, v2: 0 }, status: ABORTED },
    deletes(),
  );
  it(
    'is left alone while the strategy in force is not in the spec',
    {
      blueGreen: { activeService: 'active' },
      spec: { strategy: undefined },
      sets: { v1: 4, v2: 4 },
      objects: [run('a', 'Running')],
    },
    { patches: {} },
  );
  it(
    'is cancelled after an abort, though the strategy in force is not in the spec',
    {
      spec: { strategy: undefined },
      sets: { v1: 4, v2: 0 },
      status: ABORTED,
      objects: [run('a', 'Running')],
    },
    { writes: ['patch AnalysisRun a'] },
  );
});
