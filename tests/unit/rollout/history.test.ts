import { given, INVALID } from './scene.js';

describe('history', () => {
  const old = (count, more = {}) => ({
    sets: {
      ...Object.fromEntries(Array.from({ length: count }, (_, index) => [`v${index + 1}`, 0])),
      ...more,
      v20: 4,
    },
  });
  const it = given({ ...old(3), status: { stableRS: 'v20' }, spec: { revisionHistoryLimit: 1 } });
  const deletes = (...versions) => ({ writes: versions.map(version => `delete ReplicaSet web-${version}`) });

  it(
    'keeps the newest revisionHistoryLimit',
    {},
    {
      ...deletes('v2', 'v1'),
      fired: {
        'prune-history':
          'revision 2 is beyond revisionHistoryLimit; revision 1 is beyond revisionHistoryLimit',
      },
    },
  );
  it(
    'keeps 10 revisions by default',
    { ...old(11), spec: { revisionHistoryLimit: undefined } },
    deletes('v1'),
  );
  it(
    'keeps any revision that has pods, or may have',
    old(4, { v1: { size: 0, pods: 1 }, v2: { size: 0, isLagging: true } }),
    deletes('v3'),
  );
  it('keeps any revision that is asked for pods', old(2, { v1: { size: 1, pods: 0 } }), {
    fired: { 'prune-history': undefined },
  });
  it('keeps every revision while the spec is invalid', { spec: INVALID }, deletes());
  it(
    'keeps every revision while a new template is yet to be taken up',
    { image: 'v21' },
    { fired: { 'prune-history': undefined } },
  );
});
