import { given, HASH, hashOf, INVALID, pod, podsOf, templateOf, weights } from './scene.js';

describe('the metadata of a role', () => {
  const [RECORD, STALE] = ['rollout.argoproj.io/ephemeral-metadata', 'glidepath.dev/stale-pod-metadata'];
  const role = name => ({ labels: { role: name }, annotations: { [name]: 'yes' } });
  const text = name => JSON.stringify(role(name));
  const playing = (name, size, more = {}) => ({
    size,
    podLabels: role(name).labels,
    podAnnotations: role(name).annotations,
    annotations: { [RECORD]: text(name), ...more },
  });
  const it = given({
    canary: { steps: weights(50), stableMetadata: role('stable'), canaryMetadata: role('canary') },
  });
  const NEW = `ReplicaSet web-${hashOf('v2')}`;
  const createsAs = name => ({
    bodies: {
      [`${NEW}.spec.template.metadata`]: {
        labels: { app: 'web', [HASH]: hashOf('v2'), role: name },
        annotations: { [name]: 'yes' },
      },
      [`${NEW}.metadata.annotations`]: expect.objectContaining({ [RECORD]: text(name) }),
    },
  });
  const recordOf = (record, stale = undefined) => ({
    annotated: { v1: { [RECORD]: record, [STALE]: stale } },
  });

  it('is in a new canary from the start', { image: 'v2' }, createsAs('canary'));
  it(
    'and in a first revision, which is stable',
    { image: 'v2', sets: {}, status: null },
    createsAs('stable'),
  );
  it(
    'which keeps it until it is called so',
    { sets: { v1: playing('stable', 4) }, status: { stableRS: undefined } },
    { patches: {} },
  );
  it(
    'and in a preview',
    { image: 'v2', blueGreen: { activeService: 'active', previewMetadata: role('preview') } },
    createsAs('preview'),
  );
  it(
    'and in an active revision',
    {
      blueGreen: { activeService: 'active', activeMetadata: role('stable') },
      sets: { v1: playing('stable', 4) },
    },
    { patches: {} },
  );
  it(
    'is left alone while the roles last',
    { sets: { v0: 0, v1: playing('stable', 2), v2: playing('canary', 2) } },
    { patches: {} },
  );
  it(
    'changes in the template first, with a note of what the pods still carry',
    { sets: { v1: playing('canary', 4) } },
    {
      patches: {
        'ReplicaSet web-v1': {
          'spec/template/metadata/labels/role': 'stable',
          'spec/template/metadata/annotations/canary': null,
          'spec/template/metadata/annotations/stable': 'yes',
          [`metadata/annotations/${RECORD}`]: text('stable'),
          [`metadata/annotations/${STALE}`]: text('canary'),
        },
      },
      status: { phase: 'Progressing' },
    },
  );
  it(
    'which adds to an earlier note',
    {
      sets: {
        v1: {
          ...playing('canary', 4, { [STALE]: '{"labels":{"z":"1","a":"2"},"annotations":{"b":"3"}}' }),
          isLagging: true,
        },
      },
    },
    recordOf(
      text('stable'),
      '{"labels":{"a":"2","role":"canary","z":"1"},"annotations":{"b":"3","canary":"yes"}}',
    ),
  );
  it('or is empty, if they had no role', {}, recordOf(text('stable'), '{}'));
  it(
    'as when the record is unreadable',
    { sets: { v1: { size: 4, annotations: { [RECORD]: '{' } } } },
    recordOf(text('stable'), '{}'),
  );
  it(
    'or is of the wrong form',
    { sets: { v1: { size: 4, annotations: { [RECORD]: '{"labels":{"a":1}}' } } } },
    recordOf(text('stable'), '{}'),
  );
  it(
    'an empty map is not recorded',
    { canary: { stableMetadata: { labels: {}, annotations: { a: 'b' } } } },
    recordOf('{"annotations":{"a":"b"}}', '{}'),
  );
  it(
    'and two are no metadata',
    { canary: { stableMetadata: { labels: {}, annotations: {} } } },
    { patches: {} },
  );
  const RETIRED = { status: { stableRS: 'v2' } };
  it(
    'a revision without pods needs no note',
    { ...RETIRED, sets: { v1: playing('stable', 0), v2: playing('stable', 4) } },
    recordOf(null),
  );
  it(
    'one whose pods are leaving does',
    { ...RETIRED, sets: { v1: { ...playing('stable', 0), pods: 1 }, v2: playing('stable', 4) } },
    recordOf(null, text('stable')),
  );
  it(
    'as does one whose pods are on their way',
    { sets: { v1: { size: 4, pods: 0, available: 0 } } },
    recordOf(text('stable'), '{}'),
  );

  const own = {
    ...templateOf('v1'),
    metadata: { labels: { app: 'web', role: 'mine' }, annotations: { canary: 'mine' } },
  };
  it(
    "a key goes back to the user's value",
    { canary: { stableMetadata: undefined }, spec: { template: own }, sets: { v1: playing('canary', 4) } },
    {
      patches: {
        'ReplicaSet web-v1': expect.objectContaining({
          'spec/template/metadata/labels/role': 'mine',
          'spec/template/metadata/annotations/canary': 'mine',
        }),
      },
    },
  );
  it(
    'only in the revision that has it',
    {
      canary: { stableMetadata: undefined },
      spec: { template: own },
      sets: {
        v0: playing('canary', 0),
        v1: {
          size: 4,
          labels: { role: 'mine' },
          podLabels: { role: 'mine' },
          podAnnotations: { canary: 'mine' },
        },
      },
    },
    {
      patches: {
        'ReplicaSet web-v0': expect.objectContaining({ 'spec/template/metadata/labels/role': null }),
      },
    },
  );
  it('nothing changes while the spec is invalid', { spec: INVALID }, { patches: {} });
  it('or is yet to be taken up', { image: 'v2' }, { patches: {} });

  const FOLLOWING = { sets: { v1: playing('stable', 4, { [STALE]: text('canary') }) } };
  it(
    'then the pods follow',
    { ...FOLLOWING, objects: [pod('v1-old', role('canary')), ...podsOf('v1', 3, role('stable'))] },
    {
      reads: ['list Pod'],
      patches: {
        'Pod v1-old': {
          'metadata/labels/role': 'stable',
          'metadata/annotations/canary': null,
          'metadata/annotations/stable': 'yes',
        },
      },
    },
  );
  it(
    'once the ReplicaSet has seen its template',
    { sets: { v1: { ...FOLLOWING.sets.v1, isLagging: true } } },
    { reads: [], status: { phase: 'Progressing' } },
  );
  it(
    'and then the note goes',
    { ...FOLLOWING, objects: podsOf('v1', 4, role('stable')) },
    { annotated: { v1: { [STALE]: null } } },
  );
  it(
    'may be labels alone',
    { canary: { stableMetadata: { labels: { a: 'b' } } } },
    recordOf('{"labels":{"a":"b"}}', '{}'),
  );
  it(
    'or annotations alone',
    { canary: { stableMetadata: { annotations: { a: 'b' } } } },
    recordOf('{"annotations":{"a":"b"}}', '{}'),
  );
});
