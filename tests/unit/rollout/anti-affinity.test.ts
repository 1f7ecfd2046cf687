import { withoutAvoidance } from '../../../src/reconcile/rollout/pods/new-replica-set.js';
import { given, HASH } from './scene.js';

const NEW = 'ReplicaSet web-v2';

describe('anti-affinity', () => {
  const [PREFERRED, REQUIRED] = ['preferred', 'required'].map(
    form => `${form}DuringSchedulingIgnoredDuringExecution`,
  );
  const term = (value, key = HASH) => ({
    labelSelector: { matchExpressions: [{ key, operator: 'In', values: [value] }] },
    namespaces: ['shop'],
    topologyKey: 'kubernetes.io/hostname',
  });
  const weighted = hash => ({ weight: 7, podAffinityTerm: term(hash) });
  const users = term('db', 'app');
  const it = given({ canary: { antiAffinity: { [REQUIRED]: {} } }, image: 'v2' });
  const PREFERS = { canary: { antiAffinity: { [PREFERRED]: { weight: 7 } } } };
  const creates = affinity => ({ bodies: { [`${NEW}.spec.template.spec.affinity`]: affinity } });
  const having = (podAntiAffinity, more = {}) => ({
    sets: { v1: 4, v2: { size: 0, affinity: { podAntiAffinity, ...more } } },
  });
  const becomes = (podAntiAffinity, more = {}) => ({
    patches: { 'ReplicaSet web-v2': { 'spec/template/spec/affinity': { podAntiAffinity, ...more } } },
  });

  it(
    "keeps a new revision off stable's nodes",
    {},
    creates({ podAntiAffinity: { [REQUIRED]: [term('v1')] } }),
  );
  it(
    "only prefers other nodes than stable's, if the spec says so",
    PREFERS,
    creates({ podAntiAffinity: { [PREFERRED]: [weighted('v1')] } }),
  );
  it('a first revision has nothing to avoid', { sets: {}, status: null }, creates(undefined));
  it(
    'avoids the running revision after a lost status',
    { status: null },
    creates({ podAntiAffinity: { [REQUIRED]: [term('v1')] } }),
  );
  it(
    "an earlier term is replaced, and the user's are kept",
    having({ [REQUIRED]: [users, term('v0')], [PREFERRED]: [weighted('v1')] }, { nodeAffinity: {} }),
    {
      ...becomes({ [REQUIRED]: [users, term('v1')] }, { nodeAffinity: {} }),
      fired: { 'keep-off-stable-nodes': 'the anti-affinity must name the stable revision, v1' },
    },
  );
  it(
    'is added to a revision that has no affinity',
    { sets: { v1: 4, v2: 0 } },
    becomes({ [REQUIRED]: [term('v1')] }),
  );
  it(
    'is added to a revision that has only a node affinity',
    having(undefined, { nodeAffinity: {} }),
    becomes({ [REQUIRED]: [term('v1')] }, { nodeAffinity: {} }),
  );
  it('leaves a required term alone if it names stable', having({ [REQUIRED]: [users, term('v1')] }), {
    patches: {},
  });
  it(
    'leaves a preferred term alone if it names stable',
    { ...PREFERS, ...having({ [PREFERRED]: [weighted('v1')] }) },
    { patches: {} },
  );
  it('stable does not avoid itself', { image: 'v1' }, { writes: [] });
  test.each([
    [undefined, undefined],
    [{ podAntiAffinity: 'odd' }, { podAntiAffinity: 'odd' }],
    [{ podAntiAffinity: { [REQUIRED]: 'odd' } }, { podAntiAffinity: { [REQUIRED]: 'odd' } }],
    [{ podAntiAffinity: { [REQUIRED]: [term('v1')] } }, undefined],
    [{ nodeAffinity: {}, podAntiAffinity: { [PREFERRED]: [weighted('v1')] } }, { nodeAffinity: {} }],
    [
      { podAntiAffinity: { [REQUIRED]: [users, term('v1')], [PREFERRED]: [] } },
      { podAntiAffinity: { [REQUIRED]: [users] } },
    ],
  ])("an undo takes only the user's part of %j", (affinity, theirs) => {
    expect(withoutAvoidance(affinity)).toEqual(theirs);
  });
});
