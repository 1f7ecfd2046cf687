import { ago, object, ownedBy } from '../support/plan.js';
import {
  DEADLINE,
  DESIRED,
  given,
  HASH,
  hashOf,
  HISTORY,
  INVALID,
  reused,
  REVISION,
  STABLE_AT,
  TEMPLATE_HASH,
} from './scene.js';

const REPLACES = 'glidepath.dev/replaces';
const NEW = `ReplicaSet web-${hashOf('v2')}`;

describe('a new template', () => {
  const it = given({ image: 'v2', metadata: { generation: 2 } });
  const annotationsAre = wanted => ({
    bodies: {
      [`${NEW}.metadata.annotations`]: {
        [DESIRED]: '4',
        [TEMPLATE_HASH]: hashOf('v2'),
        [REPLACES]: 'v1',
        ...wanted,
      },
    },
  });

  const template = {
    metadata: { labels: { foo: 'bar' } },
    spec: { containers: [{ name: 'container-name', image: 'foo/bar2' }] },
  };
  const labels = { foo: 'bar', [HASH]: '5cb4fd98cf' };
  it(
    'gets an empty ReplicaSet, under the name that Argo Rollouts gives it',
    { spec: { template, selector: { matchLabels: { foo: 'bar' } }, minReadySeconds: 3 } },
    {
      bodies: {
        'ReplicaSet web-5cb4fd98cf': {
          apiVersion: 'apps/v1',
          kind: 'ReplicaSet',
          metadata: {
            name: 'web-5cb4fd98cf',
            namespace: 'shop',
            labels,
            annotations: { [REVISION]: '2', [DESIRED]: '4', [TEMPLATE_HASH]: '5cb4fd98cf', [REPLACES]: 'v1' },
            ownerReferences: ownedBy('Rollout', 'web'),
          },
          spec: {
            replicas: 0,
            minReadySeconds: 3,
            selector: { matchLabels: labels },
            template: { metadata: { labels, annotations: {} }, spec: template.spec },
          },
        },
      },
      writes: ['create ReplicaSet web-5cb4fd98cf'],
      status: { observedGeneration: '1', currentPodHash: 'v1' },
    },
  );
  it(
    "with the Rollout's own annotations",
    {
      metadata: {
        annotations: { cause: 'fix', [STABLE_AT]: '1', 'notified.example.com': '{}', 'was.notified.': 'x' },
      },
    },
    annotationsAre({ [REVISION]: '2', cause: 'fix', 'was.notified.': 'x' }),
  );
  it(
    'and the revision after the highest',
    { sets: { v7: 0, v1: 4 }, metadata: { annotations: { [REVISION]: '9' } } },
    annotationsAre({ [REVISION]: '8' }),
  );

  const DELETED = {
    sets: {},
    status: { currentPodHash: hashOf('v2'), stableRS: hashOf('v2') },
    metadata: { annotations: { [REVISION]: '5' } },
  };
  it('a deleted ReplicaSet comes back as the revision that it was', DELETED, {
    ...annotationsAre({ [REVISION]: '5', [REPLACES]: undefined }),
    writes: [`create ${NEW}`],
    status: { message: 'more replicas need to be updated' },
  });
  it('even while the spec is invalid', { ...DELETED, spec: INVALID }, { writes: [`create ${NEW}`] });
  it('but no new one is made then', { ...DELETED, spec: INVALID, image: 'v3' }, { writes: [] });
  it('nor one from an invalid template', { ...DELETED, spec: { selector: {} } }, { writes: [] });
  it(
    'nor one that is there',
    {
      ...DELETED,
      spec: INVALID,
      sets: { v2: { size: 4, hash: hashOf('v2'), annotations: { [STABLE_AT]: '2' } } },
    },
    { writes: [] },
  );

  it(
    'that the API server refuses is InvalidSpec',
    { refuses: { [NEW]: 422 } },
    {
      status: {
        phase: 'Degraded',
        message: 'InvalidSpec: The Rollout "web" is invalid: spec.template: denied',
        observedGeneration: '2',
      },
      conditions: { Progressing: 'False ReplicaSetCreateError: Failed to create new replica set: denied' },
      events: { ReplicaSetCreateError: 'Warning: Failed to create new replica set: denied' },
    },
  );
  it(
    'also on a first deploy',
    { refuses: { [NEW]: 422 }, sets: {}, status: null },
    { conditions: { Progressing: expect.stringContaining('ReplicaSetCreateError'), Available: undefined } },
  );
  it(
    'a fault that may pass is only reported',
    { refuses: { [NEW]: 500 } },
    {
      status: { phase: 'Progressing', message: `cannot write ReplicaSet "web-${hashOf('v2')}": denied` },
      events: { TrafficRoutingError: undefined },
    },
  );
  it(
    'and leaves an earlier verdict standing',
    { refuses: { [NEW]: 500 }, conditions: { InvalidSpec: 'True InvalidSpec: Bad' } },
    { status: { message: 'InvalidSpec: Bad' } },
  );

  const taken = metadata => ({
    refuses: { [NEW]: 409 },
    objects: [object('ReplicaSet', `web-${hashOf('v2')}`, { unseen: true, metadata })],
  });
  const isSalted = { status: { collisionCount: 1 }, first: true };
  const waits = {
    fired: { 'await-namesake': expect.stringContaining('still being deleted') },
    status: { collisionCount: undefined },
  };
  it('whose name is taken is salted', taken({}), isSalted);
  it(
    "also if the holder is another Rollout's",
    taken({ ownerReferences: ownedBy('Rollout', 'api') }),
    isSalted,
  );
  it(
    "or a Deployment's of the same name",
    taken({ ownerReferences: ownedBy('Deployment', 'web', 'other') }),
    isSalted,
  );
  it('or ours, with other pods', taken({ ownerReferences: ownedBy('Rollout', 'web') }), isSalted);
  it('it waits for a holder that is being deleted', taken({ deletionTimestamp: ago(1) }), waits);
  it(
    'or that belongs to a deleted Rollout of this name',
    taken({ ownerReferences: ownedBy('Rollout', 'web', 'other') }),
    waits,
  );
});

describe('a ReplicaSet that runs the template is reused', () => {
  const foreign = (more = {}) => ({
    size: 4,
    ...more,
    annotations: { [TEMPLATE_HASH]: undefined, ...more.annotations },
  });
  const it = given({ image: 'v1', metadata: { generation: 2 } });
  const isMatched = { annotated: { v1: { [TEMPLATE_HASH]: hashOf('v1') } } };
  const isNotMatched = { writes: [`create ReplicaSet web-${hashOf('v1')}`] };
  const OTHER_PODS = { sets: { v1: foreign({ image: 'v9' }) } };
  const UP_TO_DATE = { ...OTHER_PODS, status: { observedGeneration: '2' } };

  it('by equal pods, and the match is recorded', { sets: { v1: foreign() } }, isMatched);
  it('not if a label differs', { sets: { v1: foreign({ podLabels: { tier: 'x' } }) } }, isNotMatched);
  it('or an annotation', { sets: { v1: foreign({ podAnnotations: { tier: 'x' } }) } }, isNotMatched);
  it('or the pod spec', OTHER_PODS, isNotMatched);
  it(
    'the metadata of a role is no difference',
    {
      sets: {
        v1: foreign({
          podLabels: { a: 'x' },
          podAnnotations: { b: 'y' },
          annotations: {
            'rollout.argoproj.io/ephemeral-metadata': '{"labels":{"a":"x"},"annotations":{"b":"y"}}',
          },
        }),
      },
    },
    { fired: { 'create-replica-set': undefined } },
  );
  it(
    'by its hash',
    {
      sets: { v1: foreign({ image: 'v9', hash: hashOf('v1') }) },
      status: { stableRS: hashOf('v1'), currentPodHash: hashOf('v1') },
    },
    { fired: { 'create-replica-set': undefined } },
  );
  it('by the recorded match', { sets: { v1: { size: 4, podLabels: { tier: 'x' } } } }, { writes: [] });
  it('by a status that is up to date', UP_TO_DATE, isMatched);
  it(
    'unless that calls the spec invalid',
    { ...UP_TO_DATE, conditions: { InvalidSpec: 'True InvalidSpec: Bad' } },
    isNotMatched,
  );
  it(
    'or could not create a ReplicaSet',
    { ...UP_TO_DATE, conditions: { Progressing: 'False ReplicaSetCreateError: No' } },
    isNotMatched,
  );
  it(
    'or is of an earlier workload',
    { ...OTHER_PODS, status: { observedGeneration: '2', workloadObservedGeneration: '1' } },
    isNotMatched,
  );
  it(
    'or another match is on record',
    { ...UP_TO_DATE, sets: { v1: { size: 4, image: 'v9' } } },
    isNotMatched,
  );
  it(
    'and only the one that it names',
    { ...UP_TO_DATE, sets: { v0: foreign({ size: 0 }), v1: { size: 4, image: 'v9' } } },
    isNotMatched,
  );
  it('of two, the current one wins', { sets: { v0: { size: 0, image: 'v1' }, v1: 4 } }, { writes: [] });
  it(
    'or else the oldest',
    {
      image: 'v9',
      sets: { v3: { size: 0, image: 'v9' }, v2: { size: 0, image: 'v9' }, v4: 4 },
      status: { stableRS: 'v4' },
    },
    { annotated: { v2: { [REVISION]: '5', [HISTORY]: '2' } } },
  );
  it(
    'not one that is being deleted',
    { sets: { v1: { size: 4, metadata: { deletionTimestamp: ago(1) } } } },
    isNotMatched,
  );
  it(
    'nor one of an earlier Rollout of this name',
    { sets: { v1: { size: 4, metadata: { ownerReferences: ownedBy('Rollout', 'web', 'other') } } } },
    isNotMatched,
  );
});

describe('the bookkeeping of a revision', () => {
  const it = given({});
  const FINISHED = { image: 'v1', status: { stableRS: 'v5' } };

  it(
    'an earlier one gets the next number, and remembers its last',
    { ...FINISHED, sets: { v1: reused('1,2', 3), v5: 4 } },
    {
      annotated: { v1: { [REVISION]: '6', [HISTORY]: '1,2,3' } },
      fired: { 'reuse-replica-set': 'the pod template is that of revision 3' },
      status: { currentPodHash: 'v5' },
    },
  );
  it(
    'also if its number is shared',
    { ...FINISHED, sets: { v1: { size: 0, revision: 5 }, v5: 4 } },
    { annotated: { v1: { [REVISION]: '6', [HISTORY]: '5' } } },
  );
  it(
    'or missing',
    { ...FINISHED, sets: { v1: { size: 0, annotations: { [REVISION]: undefined } }, v5: 4 } },
    { annotated: { v1: { [REVISION]: '6' } } },
  );
  it(
    'the Rollout gets the number before the update starts',
    { image: 'v2', sets: { v2: 0, v1: 4 }, metadata: { annotations: { [REVISION]: '1' } } },
    {
      bodies: { 'Rollout web.metadata.annotations': { [REVISION]: '2' } },
      fired: { 'record-revision': 'the Rollout is at revision 2' },
      status: { currentPodHash: 'v1' },
    },
  );
  it(
    'unless a policy refuses that',
    {
      image: 'v2',
      sets: { v2: 0, v1: 4 },
      metadata: { annotations: { [REVISION]: '1' } },
      refuses: { 'Rollout web': 403 },
    },
    { status: { currentPodHash: 'v2' } },
  );
  it(
    'a leftover workload generation is patched away',
    { metadata: { annotations: { 'rollout.argoproj.io/workload-generation': '3' } } },
    { patches: { 'Rollout web': { 'metadata/annotations/rollout.argoproj.io/workload-generation': null } } },
  );
  it(
    "the ReplicaSet follows the Rollout's annotations",
    { metadata: { annotations: { cause: 'fix' } } },
    {
      annotated: { v1: { cause: 'fix' } },
      bodies: { 'ReplicaSet web-v1.spec': { replicas: 4 } },
      events: { ScalingReplicaSet: undefined },
    },
  );
  it(
    'and its minReadySeconds',
    { spec: { minReadySeconds: 5 } },
    { bodies: { 'ReplicaSet web-v1.spec': { replicas: 4, minReadySeconds: 5 } } },
  );
  it(
    'back to 0',
    { sets: { v1: { size: 4, minReadySeconds: 5 } } },
    { bodies: { 'ReplicaSet web-v1.spec': { replicas: 4, minReadySeconds: 0 } } },
  );
  it(
    'all edits make one apply, which repeats what is ours',
    {
      spec: { replicas: 6, minReadySeconds: 5 },
      metadata: { annotations: { cause: 'fix' } },
      sets: { v1: { size: 4, annotations: { cause: 'fix', theirs: 'x', [DEADLINE]: ago(1) } } },
    },
    {
      writes: ['apply ReplicaSet web-v1'],
      bodies: {
        'ReplicaSet web-v1.spec': { replicas: 6, minReadySeconds: 5 },
        'ReplicaSet web-v1.metadata.annotations': {
          [REVISION]: '1',
          [DESIRED]: '6',
          [STABLE_AT]: '1',
          [TEMPLATE_HASH]: hashOf('v1'),
          cause: 'fix',
        },
      },
      actions: [expect.objectContaining({ rule: 'add-pods' })],
    },
  );
  it(
    'a resize keeps minReadySeconds and inherited annotations',
    {
      spec: { replicas: 6, minReadySeconds: 5 },
      metadata: { annotations: { cause: 'fix' } },
      sets: { v1: { size: 4, minReadySeconds: 5, annotations: { cause: 'fix' } } },
    },
    { bodies: { 'ReplicaSet web-v1.spec': { replicas: 6, minReadySeconds: 5 } }, annotated: {} },
  );
});
