import { given, HASH, INVALID, pod, podsOf, templateOf, weights } from './scene.js';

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
  const NEW = 'ReplicaSet web-v2';
  const createsAs = name => ({
    bodies: {
      [`${NEW}.spec.template.metadata`]: {
        labels: { app: 'web', [HASH]: 'v2', role: name },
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
    "is stable's in a first revision, from the start",
    { image: 'v2', sets: {}, status: null },
    createsAs('stable'),
  );
  it(
    "stays stable's in a first revision that status does not call stable yet",
    { sets: { v1: playing('stable', 4) }, status: { stableRS: undefined } },
    { patches: {} },
  );
  it(
    'is in a new preview from the start',
    { image: 'v2', blueGreen: { activeService: 'active', previewMetadata: role('preview') } },
    createsAs('preview'),
  );
  it(
    'is left alone in an active revision that has it',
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
    'adds what the pods still carry to an earlier note',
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
  it('leaves an empty note if the pods had no role', {}, recordOf(text('stable'), '{}'));
  it(
    'leaves an empty note if the record is unreadable',
    { sets: { v1: { size: 4, annotations: { [RECORD]: '{' } } } },
    recordOf(text('stable'), '{}'),
  );
  it(
    'leaves an empty note if the record is of the wrong form',
    { sets: { v1: { size: 4, annotations: { [RECORD]: '{"labels":{"a":1}}' } } } },
    recordOf(text('stable'), '{}'),
  );
  it(
    'is recorded without an empty map',
    { canary: { stableMetadata: { labels: {}, annotations: { a: 'b' } } } },
    recordOf('{"annotations":{"a":"b"}}', '{}'),
  );
  it(
    'counts as none if both its maps are empty',
    { canary: { stableMetadata: { labels: {}, annotations: {} } } },
    { patches: {} },
  );
  const RETIRED = { status: { stableRS: 'v2' } };
  it(
    'leaves no note on a revision without pods',
    { ...RETIRED, sets: { v1: playing('stable', 0), v2: playing('stable', 4) } },
    recordOf(null),
  );
  it(
    'leaves a note on a revision whose pods are leaving',
    { ...RETIRED, sets: { v1: { ...playing('stable', 0), pods: 1 }, v2: playing('stable', 4) } },
    recordOf(null, text('stable')),
  );
  it(
    'leaves a note on a revision whose pods are on their way',
    { sets: { v1: { size: 4, pods: 0, available: 0 } } },
    recordOf(text('stable'), '{}'),
  );

  const own = {
    ...templateOf('v1'),
    metadata: { labels: { app: 'web', role: 'mine' }, annotations: { canary: 'mine' } },
  };
  it(
    "gives a key back to the user's value",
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
    "gives the user's value back only in the revision that has it",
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
  it('does not change while the spec is invalid', { spec: INVALID }, { patches: {} });
  it('does not change while a new template is yet to be taken up', { image: 'v2' }, { patches: {} });

  const FOLLOWING = { sets: { v1: playing('stable', 4, { [STALE]: text('canary') }) } };
  it(
    'reaches the pods after the template',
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
    'reaches no pod until the ReplicaSet has seen its template',
    { sets: { v1: { ...FOLLOWING.sets.v1, isLagging: true } } },
    { reads: [], status: { phase: 'Progressing' } },
  );
  it(
    'loses its note once every pod has followed',
    { ...FOLLOWING, objects: podsOf('v1', 4, role('stable')) },
    { annotated: { v1: { [STALE]: null } } },
  );
  it(
    'may be labels alone',
    { canary: { stableMetadata: { labels: { a: 'b' } } } },
    recordOf('{"labels":{"a":"b"}}', '{}'),
  );
  it(
    'may be annotations alone',
    { canary: { stableMetadata: { annotations: { a: 'b' } } } },
    recordOf('{"annotations":{"a":"b"}}', '{}'),
  );
});
