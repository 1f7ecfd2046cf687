import { inGoForm, podHashes } from '../../../src/api/hash/index.js';
import { ago } from '../support/plan.js';
import { given, HASH, MANAGED_BY, TEMPLATE_HASH, templateOf } from './scene.js';

const TRACKED = { 'argocd.argoproj.io/tracking-id': 'web:argoproj.io/Rollout:shop/web' };
const IN_GO_FORM = { containers: [{ name: 'web', image: 'web:v1', resources: {} }] };

describe("Go's form of a pod spec", () => {
  const untidy = {
    hostNetwork: false,
    volumes: [],
    newerField: { kept: true },
    containers: [
      {
        name: 'web',
        env: [{ name: 'A', value: '' }],
        ports: null,
        resources: { limits: { cpu: '1000m', memory: '1024Mi' }, requests: { cpu: 0.5, memory: null } },
      },
    ],
  };

  test('has canonical quantities and no empty values, and keeps the fields that it does not know', () => {
    const resources = { limits: { cpu: '1', memory: '1Gi' }, requests: { cpu: '500m' } };
    expect(inGoForm(untidy)).toEqual({
      containers: [{ name: 'web', env: [{ name: 'A' }], resources }],
      newerField: { kept: true },
    });
  });

  test('has the same hashes, and needs no second change', () => {
    expect(podHashes({ spec: inGoForm(untidy) }, undefined)).toEqual(podHashes({ spec: untidy }, undefined));
    expect(inGoForm(inGoForm(untidy))).toBeUndefined();
  });

  test('may be that of an older Argo CD, which writes a null creationTimestamp', () => {
    const volumeClaimTemplate = { metadata: { creationTimestamp: null }, spec: { resources: {} } };
    expect(
      inGoForm({ ...IN_GO_FORM, volumes: [{ name: 'v', ephemeral: { volumeClaimTemplate } }] }),
    ).toBeUndefined();
  });

  test('does not exist for a value that Go would refuse', () => {
    expect(inGoForm({ containers: [{ resources: { limits: { cpu: 'lots' } } }] })).toBeUndefined();
  });
});

describe('the pod spec of a Rollout', () => {
  const it = given({ metadata: { annotations: TRACKED } });
  const REWRITTEN = { patches: { 'Rollout web': { 'spec/template/spec': IN_GO_FORM } } };

  it(
    "is put in Go's form if Argo CD tracks it, unless it has been edited since",
    {},
    {
      ...REWRITTEN,
      guards: { 'Rollout web': { 'metadata/uid': 'uid-web', 'spec/template/spec': templateOf('v1').spec } },
    },
  );
  it(
    "is put in Go's form if only a field manager shows Argo CD",
    { metadata: { managedFields: [{ manager: 'argocd-controller' }] } },
    REWRITTEN,
  );
  it(
    "is put in Go's form while the spec is invalid, so that the fix can arrive",
    { canary: { stableService: 'typo' }, services: { typo: 'missing' } },
    REWRITTEN,
  );
  it('is left alone without Argo CD', { metadata: {} }, { writes: [] });
  it(
    "is left alone once it is in Go's form",
    { spec: { template: { ...templateOf('v1'), spec: IN_GO_FORM } } },
    { patches: {} },
  );
  it(
    'is left alone until the match with an inherited ReplicaSet is on record',
    { sets: { v1: { size: 4, annotations: { [TEMPLATE_HASH]: undefined } } } },
    { writes: ['apply ReplicaSet web-v1'] },
  );

  const owning = fields => ({ 'f:spec': { 'f:template': { 'f:spec': fields } } });
  const rewrittenAfter = operation => ({
    metadata: {
      managedFields: [
        { manager: 'argocd-controller', operation, fieldsV1: owning({ 'f:volumes': {} }) },
        { manager: 'glidepath-pod-spec', operation: 'Update', fieldsV1: owning({ 'f:containers': {} }) },
      ],
    },
  });
  it('goes back to the manager that applies it server-side', rewrittenAfter('Apply'), {
    patches: {
      'Rollout web': {
        'metadata/managedFields/0/fieldsV1': owning({ 'f:volumes': {}, 'f:containers': {} }),
        'metadata/managedFields/1': null,
      },
    },
  });
  it('is given up if nobody applies it server-side', rewrittenAfter('Update'), {
    patches: { 'Rollout web': { 'metadata/managedFields/1': null } },
  });
  const misspelt = { ...templateOf('v2'), spec: { ...IN_GO_FORM, volums: [1] } };
  it(
    'with a misspelt field, is refused with the advice to edit the live object too',
    {
      spec: { template: misspelt },
      refuses: { [`ReplicaSet web-${podHashes(misspelt, undefined).right.current}`]: 400 },
    },
    { status: { message: expect.stringMatching(/InvalidSpec.*kubectl edit as well as in Git/) } },
  );
});

describe('a Service that Argo CD tracks', () => {
  const RELEASED = 'glidepath.dev/released-pins';
  const it = given({ isDeleted: true });
  const released = (hash, managedBy = false) => ({
    services: { stable: { hash, managedBy, annotations: { ...TRACKED, [RELEASED]: 'web:v1' } } },
  });

  it(
    'keeps a record of the pin that a deleted Rollout removes',
    { services: { stable: { hash: 'v1', annotations: TRACKED } } },
    {
      patches: {
        'Service stable': { [`spec/selector/${HASH}`]: null, [`metadata/annotations/${RELEASED}`]: 'web:v1' },
      },
    },
  );
  it('loses that pin again if a sync writes it back', released('v1'), {
    patches: {
      'Service stable': { [`spec/selector/${HASH}`]: null, [`metadata/annotations/${MANAGED_BY}`]: 'web' },
    },
  });
  it('keeps any other pin', released('v7'), { reads: [], writes: [] });
  it('keeps that pin if another Rollout has claimed it', released('v1', 'shop'), { reads: [], writes: [] });
  it('costs no request once it is unpinned', released(undefined), { reads: [], writes: [] });
  it(
    'loses the record when a Rollout pins it again',
    { isDeleted: false, canary: { stableService: 'stable' }, ...released('v1') },
    {
      patches: {
        'Service stable': {
          [`metadata/annotations/${MANAGED_BY}`]: 'web',
          [`metadata/annotations/${RELEASED}`]: null,
        },
      },
    },
  );
  it(
    'is unpinned as soon as a deletion in the foreground has reached the pods',
    {
      isDeleted: false,
      metadata: { deletionTimestamp: ago(1) },
      sets: { v1: { size: 4, metadata: { deletionTimestamp: ago(1) } } },
      services: { stable: 'v1' },
    },
    { reads: [], pins: { stable: null } },
  );
  it(
    'keeps its selector ours under the selector policy, as an Application may ignore it by manager',
    {
      isDeleted: false,
      canary: { stableService: 'stable' },
      defaults: { selectorPolicy: true },
      services: {
        stable: {
          hash: 'v1',
          annotations: { 'glidepath.dev/pinned-hash': 'v1' },
          managers: ['argocd-controller'],
        },
      },
    },
    {
      patches: {
        'Service stable': {
          'metadata/managedFields/-': expect.objectContaining({ manager: 'rollouts-controller' }),
        },
      },
    },
  );
});

describe('the status of a spec that names a missing object', () => {
  const it = given({
    canary: { stableService: 'stable' },
    services: { stable: 'missing' },
    metadata: { generation: 2 },
  });
  it('waits, as the same sync may still bring it', {}, { mayWaitMs: 10_000, status: { phase: 'Degraded' } });
  it(
    'does not wait if the object has gone since the spec was taken up',
    { metadata: {} },
    { mayWaitMs: undefined },
  );
  it(
    'does not wait if the spec has another mistake',
    { spec: { progressDeadlineSeconds: 0 } },
    { mayWaitMs: undefined },
  );
  it(
    'does not hold up an abort',
    { sets: { v1: 2, v2: 2 }, status: { abort: true } },
    { mayWaitMs: undefined, status: { abortedAt: ago(0) } },
  );
});
