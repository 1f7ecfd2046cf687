import { object } from '../support/plan.js';
import { DESIRED, given, hpa, INVALID, ROUTED, starting, templateOf, weights } from './scene.js';

const OURS = { managedFields: [{ manager: 'helm' }, { manager: 'glidepath-replicas' }] };

describe('a missing spec.replicas', () => {
  const it = given({
    spec: { replicas: undefined },
    sets: { v1: { size: 4, annotations: { [DESIRED]: '4' } } },
  });
  const becomes = replicas => ({ patches: { 'Rollout web': { 'spec/replicas': replicas } } });
  const sizedFor = (size, replicas) => ({ size, annotations: { [DESIRED]: replicas } });

  it(
    'becomes 1 after live reads, unless someone sets it first',
    {},
    {
      ...becomes(1),
      reads: ['get Rollout web', 'list HorizontalPodAutoscaler'],
      guards: { 'Rollout web': { 'metadata/uid': 'uid-web', 'spec/replicas': null } },
      fired: { 'fill-in-replicas': 'spec.replicas is missing, and becomes 1' },
    },
  );
  it('under an HPA, becomes the present size', { objects: [hpa(2)] }, becomes(4));
  it("or the HPA's minimum", { objects: [hpa(6)] }, becomes(6));
  it('as for a new Rollout', { objects: [hpa(2)], sets: {}, status: null }, becomes(2));
  it(
    'which the newest revision with pods has on record',
    { objects: [hpa(2)], sets: { v1: sizedFor(2, '5'), v2: sizedFor(2, '7'), v3: sizedFor(0, '9') } },
    becomes(7),
  );
  it('or else has', { objects: [hpa(2)], sets: { v1: sizedFor(3, '-1') } }, becomes(3));
  it('is left out of a spec that has no strategy', { spec: { strategy: undefined } }, { patches: {} });
  it(
    'is given up once it is written',
    { spec: { replicas: 4 }, metadata: OURS },
    { patches: { 'Rollout web': { 'metadata/managedFields/1': null } } },
  );
});

describe('spec.replicas', () => {
  const it = given({ objects: [hpa(3)] });

  it("below the HPA's minimum counts as that", { spec: { replicas: 1 } }, { sizes: { v1: 3 }, patches: {} });
  it('above it stands', { spec: { replicas: 5 } }, { sizes: { v1: 5 } });
  it('as does 0', { spec: { replicas: 0 } }, { sizes: { v1: 0 } });
  it('a negative one changes nothing', { spec: { replicas: -1 } }, { sizes: {} });
  it('even with no pods to go by', { spec: { replicas: -1 }, sets: { v1: 0 } }, { sizes: {} });
  it(
    'works when the rest of the spec is unreadable',
    { spec: { replicas: 6, paused: 'maybe' } },
    {
      sizes: { v1: 6 },
      status: {
        message: expect.stringMatching(/^InvalidSpec: The Rollout "web" is invalid: spec: paused: expected/),
      },
    },
  );
  it(
    'an HPA sees no more than that of a routed canary',
    { canary: { ...ROUTED, steps: weights(50) }, sets: { v1: 4, v2: 2 } },
    { status: { HPAReplicas: 4, replicas: 6 } },
  );
  it(
    'without one, every pod is counted',
    { canary: { ...ROUTED, steps: weights(50) }, sets: { v1: 4, v2: 2 }, objects: [] },
    { status: { HPAReplicas: 6 } },
  );
  it('as it is without a router', { sets: { v1: 4, v2: 1 } }, { status: { HPAReplicas: 5 } });
  it(
    'nothing is done while HPAs cannot be watched',
    { spec: { replicas: 1 }, unavailable: { HorizontalPodAutoscaler: 'forbidden' } },
    { fired: { 'await-access': 'forbidden' }, writes: [], isWritten: false },
  );
});

describe('workloadRef', () => {
  const GENERATION = 'rollout.argoproj.io/workload-generation';
  const deployment = (replicas = 4, metadata = {}) =>
    object('Deployment', 'app', {
      metadata: { generation: 7, ...metadata },
      spec: { replicas, selector: { matchLabels: { app: 'web' } }, template: templateOf('v1') },
    });
  const ref = (scaleDown = undefined, more = {}) => ({
    spec: {
      template: undefined,
      selector: undefined,
      workloadRef: { kind: 'Deployment', name: 'app', scaleDown },
      ...more,
    },
  });
  const it = given({
    ...ref(),
    objects: [deployment()],
    sets: { v1: { size: 4, annotations: { [GENERATION]: '7' } } },
    metadata: { annotations: { [GENERATION]: '7' } },
  });
  const drainsTo = replicas => ({
    patches: replicas === undefined ? {} : { 'Deployment app': { 'spec/replicas': replicas } },
  });
  const UPDATING = { status: { stableRS: 'v0' }, sets: { v0: starting(4, 2), v1: starting(2, 1) } };

  it(
    'takes the template and the selector, and leaves the Deployment alone',
    {},
    { writes: [], status: { phase: 'Healthy', selector: 'app=web', workloadObservedGeneration: '7' } },
  );
  it(
    'records its generation',
    { metadata: { annotations: { [GENERATION]: '6' } } },
    {
      bodies: {
        'Rollout web.metadata.annotations': { 'rollout.argoproj.io/revision': '1', [GENERATION]: '7' },
      },
    },
  );
  it(
    'trusts a status that is up to date with it',
    {
      status: { workloadObservedGeneration: '7' },
      image: 'v9',
      sets: { v1: { size: 4, image: 'v9', annotations: { 'glidepath.dev/template-hash': undefined } } },
    },
    { fired: { 'create-replica-set': undefined } },
  );
  it(
    'names one that is missing',
    { objects: [], status: { selector: 'app=web' } },
    {
      status: {
        selector: 'app=web',
        message: 'InvalidSpec: The Rollout "web" is invalid: spec.workloadRef: Deployment "app" not found',
      },
      writes: [],
    },
  );
  it(
    'or cannot be read',
    { objects: [], unavailable: { Deployment: 'forbidden' } },
    { status: { message: expect.stringMatching(/Deployment "app" cannot be read: forbidden$/) } },
  );
  it('onsuccess drains it once stable is fully available', ref('onsuccess'), {
    ...drainsTo(0),
    guards: { 'Deployment app': { 'metadata/uid': 'uid-app', 'spec/replicas': 4 } },
    fired: { 'drain-deployment': 'our pods have taken over, so the Deployment needs 0 pods' },
    status: { phase: 'Progressing' },
  });
  it('not before', { ...ref('onsuccess'), sets: { v1: starting(4, 3) } }, drainsTo(undefined));
  it(
    'nor during an update',
    { ...ref('onsuccess'), ...UPDATING, sets: { v0: 4, v1: 1 } },
    drainsTo(undefined),
  );
  it('nor at 0 replicas', { ...ref('onsuccess', { replicas: 0 }), sets: { v1: 0 } }, drainsTo(undefined));
  it('nor with an invalid spec', ref('onsuccess', INVALID), drainsTo(undefined));
  it(
    'nor without a stable revision',
    { ...ref('progressively'), status: { stableRS: undefined } },
    drainsTo(undefined),
  );
  it(
    'and then gives the field up',
    { ...ref('onsuccess'), objects: [deployment(0, OURS)] },
    { patches: { 'Deployment app': { 'metadata/managedFields/1': null } } },
  );
  it(
    'progressively drains it as our pods come',
    { ...ref('progressively'), sets: { v1: starting(4, 1) } },
    drainsTo(3),
  );
  it(
    'not before the first',
    { ...ref('progressively'), sets: { v1: starting(4) }, objects: [deployment(9)] },
    drainsTo(undefined),
  );
  it(
    'never upwards',
    { ...ref('progressively'), sets: { v1: starting(4, 1) }, objects: [deployment(2)] },
    drainsTo(undefined),
  );
  it(
    'to 0 once there are enough',
    {
      ...ref('progressively'),
      canary: { replicaProgressThreshold: { type: 'Pods', value: 3 } },
      sets: { v1: starting(4, 3) },
    },
    drainsTo(0),
  );
  it("counting a canary's pods", { ...ref('progressively'), ...UPDATING }, drainsTo(1));
  it(
    'not behind a router',
    { ...ref('progressively'), ...UPDATING, canary: ROUTED, services: { canary: 'v1' } },
    drainsTo(2),
  );
  it(
    "nor a preview's",
    { ...ref('progressively'), ...UPDATING, blueGreen: { activeService: 'active' } },
    drainsTo(2),
  );
  it(
    'a ReplicaSet is never scaled',
    {
      ...ref('onsuccess', { workloadRef: { kind: 'ReplicaSet', name: 'app', scaleDown: 'onsuccess' } }),
      objects: [
        {
          ...deployment(4, {
            ownerReferences: [
              { apiVersion: 'apps/v1', kind: 'Deployment', name: 'app', uid: '1', controller: true },
            ],
          }),
          kind: 'ReplicaSet',
        },
      ],
    },
    { writes: [], status: { phase: 'Healthy' } },
  );
});
