import { EXPERIMENTS, REPLICA_SETS, ROLLOUTS, SERVICES } from '../../../src/api/resources.js';
import { servicePorts } from '../../../src/reconcile/experiment/world/ports.js';
import { group, Lab } from './lab.js';

const served = { templates: [group('a', 'web:1', { service: {} })] };
const size = (lab, name = 'ex-a') => lab.get(REPLICA_SETS, name).spec.replicas;
const ownedBy = (kind, name, uid = 'other') => ({
  ownerReferences: [{ apiVersion: 'argoproj.io/v1alpha1', kind, name, uid, controller: true }],
});

test('an Experiment runs for its duration once the pods are up, and they stay for the delay', () => {
  const lab = new Lab({ ...served, duration: '1m' }).after(4);
  expect(lab.status.phase).toBe('Pending');
  expect(lab.after(60).status).toMatchObject({
    phase: 'Running',
    availableAt: '2030-01-01T00:00:05Z',
    templateStatuses: [
      {
        status: 'Running',
        serviceName: 'ex-a',
        podTemplateHash: lab.get(SERVICES, 'ex-a').spec.selector['rollouts-pod-template-hash'],
      },
    ],
    conditions: [{ type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable' }],
  });
  expect([lab.after(30).passed, size(lab), lab.names(SERVICES)]).toEqual([true, 1, ['ex-a']]);
  expect([size(lab.after(1)), lab.names(SERVICES), lab.nextEventAt()]).toEqual([0, [], undefined]);
  expect(lab.controller.events.map(({ reason }) => reason).join(' ')).toBe(
    'ScalingReplicaSet TemplateProgressing ExperimentPending TemplateRunning ExperimentRunning TemplateSuccessful ExperimentSuccessful ScalingReplicaSet',
  );
});

test('pods that never turn available fail an Experiment, and the other templates are scaled down too', () => {
  const lab = new Lab({ templates: [group('a'), group('b', 'web:bad')], progressDeadlineSeconds: 60 });
  expect(lab.after(59).status.phase).toBe('Pending');
  expect(lab.after(40).status).toMatchObject({
    phase: 'Failed',
    message: "Template 'b' exceeded its progressDeadlineSeconds (60)",
  });
  expect([size(lab), size(lab, 'ex-b')]).toEqual([0, 0]);
});

test('a stale cache does not time an Experiment out', () => {
  const lab = new Lab({ progressDeadlineSeconds: 10 }).after(1);
  lab.now += 20_000;
  lab.workloads.step();
  expect(lab.blindFor(0).status.phase).toBe('Running');
});

test('a terminated Experiment is Successful, but never passes, even once the flag is gone', () => {
  const lab = new Lab({ duration: '1h' })
    .after(10)
    .edit({ spec: { terminate: true } })
    .after(1);
  expect([lab.status.phase, lab.passed]).toEqual(['Successful', false]);
  expect(lab.edit({ spec: { terminate: null } }).after(1).passed).toBe(false);
});

test('a retry keeps the pods that were waiting to go', () => {
  const lab = new Lab({ ...served, duration: '1m' }).after(70).edit({ status: null }).after(50);
  expect([lab.status.phase, size(lab), lab.names(SERVICES)]).toEqual(['Running', 1, ['ex-a']]);
  expect(size(lab.after(35))).toBe(1);
});

test('a template that leaves the spec loses its pods', () => {
  const lab = new Lab({ templates: [group('a'), group('b')] }).after(10);
  lab.edit({ spec: { templates: [group('a')] } }).after(31);
  expect([lab.status.phase, size(lab), size(lab, 'ex-b')]).toEqual(['Running', 1, 0]);
});

describe("a Rollout's Experiment", () => {
  const weights = additional => ({ canary: { weight: 0 }, stable: { weight: 100 }, additional });
  const routed = { weights: weights([{ serviceName: 'ex-a', weight: 10 }]) };
  const stepOf = (canary, spec) => {
    const lab = new Lab({ ...served, duration: '10s', ...spec });
    const strategy = { canary: { trafficRouting: { smi: {} } } };
    const { metadata } = lab.create(ROLLOUTS, 'web', { spec: { strategy }, status: { canary } });
    return lab.edit({ metadata: ownedBy('Rollout', 'web', metadata.uid) });
  };

  test.each([routed, { currentExperiment: 'ex' }])(
    'keeps its pods and Service for the delay after %j ends',
    canary => {
      const lab = stepOf(canary, {}).after(600);
      lab
        .update(ROLLOUTS, 'web', { status: { canary: { weights: weights([]), currentExperiment: null } } })
        .after(29);
      expect([lab.status.phase, size(lab), lab.names(SERVICES)]).toEqual(['Successful', 1, ['ex-a']]);
      expect([size(lab.after(1)), lab.names(SERVICES)]).toEqual([0, []]);
    },
  );

  test.each([null, { canary: { weights: null } }])(
    'keeps its pods and Service while a status of %j tells nothing of the routes',
    status => {
      const lab = stepOf(routed, {}).after(600).update(ROLLOUTS, 'web', { status }).after(600);
      expect([lab.status.phase, size(lab), lab.names(SERVICES)]).toEqual(['Successful', 1, ['ex-a']]);
    },
  );

  test('keeps its pods and Service for a route that the cache has yet to show', () => {
    const lab = stepOf({ weights: weights([]) }, { scaleDownDelaySeconds: 0 }).after(6);
    lab.update(ROLLOUTS, 'web', { status: { canary: routed } }).blindFor(20);
    expect([lab.status.phase, size(lab), lab.names(SERVICES)]).toEqual(['Successful', 1, ['ex-a']]);
  });
});

test.each([SERVICES, REPLICA_SETS])(
  "someone else's $kind of the same name is left alone, and named",
  resource => {
    const lab = new Lab(served);
    const theirs = lab.create(resource, 'ex-a', { spec: { replicas: 0, template: {} } });
    expect(lab.after(60).status).toMatchObject({
      phase: 'Error',
      message: expect.stringContaining(`${resource.kind} 'ex-a' for template 'a': it already exists`),
    });
    expect(lab.get(resource, 'ex-a').spec).toEqual(theirs.spec);
  },
);

test('an Experiment waits for the Service that an earlier one still holds', () => {
  const lab = new Lab(served);
  lab.create(SERVICES, 'ex-a', {
    metadata: ownedBy(
      'Experiment',
      'ex',
      lab.create(EXPERIMENTS, 'old', { spec: { templates: [] } }).metadata.uid,
    ),
  });
  expect(lab.after(20).status.message).toBe("Service 'ex-a' still belongs to another Experiment");
  expect(lab.remove(SERVICES, 'ex-a').after(1).status.phase).toBe('Running');
});

test('several ports are each named, and none is listed twice', () => {
  const containers = [
    { ports: [{ containerPort: 80 }, { containerPort: 53, protocol: 'UDP', name: 'dns' }] },
    { ports: [{ containerPort: 80 }] },
  ];
  expect(servicePorts({ ...group('a'), template: { spec: { containers } } }).map(({ name }) => name)).toEqual(
    ['tcp-80', 'dns'],
  );
});

test.each([
  [{ duration: 'soon' }, 'spec.duration: "soon" is not a duration'],
  [{ templates: [group('a'), group('a')] }, 'spec.templates[1].name: "a" is used twice'],
  [{ templates: [group('a', 'web:1', { selector: {} })] }, 'spec.templates[0].selector: must not be empty'],
  [
    { templates: [group('a', 'web:1', { selector: group('b').selector })] },
    'spec.templates[0].template.metadata.labels',
  ],
  [{ templates: [group('a', 'web:1', { minReadySeconds: 601 })] }, 'spec.templates[0].minReadySeconds'],
  [
    { templates: [group('a', 'web:1', { template: { spec: { containers: 3 } } })] },
    'spec.templates[0].template.spec.containers',
  ],
  [{ templates: [{ name: 'a' }] }, 'spec: templates[0].selector'],
])('an invalid spec is named, and runs once it is fixed: %#', (spec, text) => {
  const lab = new Lab(spec).after(10);
  expect(lab.status.conditions).toMatchObject([
    { type: 'InvalidSpec', message: expect.stringContaining(text) },
  ]);
  expect(lab.names(REPLICA_SETS)).toEqual([]);
  lab.edit({ spec: { templates: [group('a')], duration: null } }).after(10);
  expect(lab.status).toMatchObject({ phase: 'Running', conditions: [{ type: 'Progressing' }] });
});

test('an invalid edit leaves the pods serving, and terminate still works', () => {
  const lab = new Lab({})
    .after(10)
    .edit({ spec: { templates: 'none' } })
    .after(100);
  expect(size(lab)).toBe(1);
  expect(size(lab.edit({ spec: { terminate: true } }).after(31))).toBe(0);
});
