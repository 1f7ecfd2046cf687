import { pauseLength } from '../../../src/reconcile/rollout/world/strategy.js';
import { validatePods, validateSpec } from '../../../src/reconcile/rollout/world/validate.js';
import { ROUTED } from './scene.js';

const canary = (fields = {}) => ({ strategy: { canary: fields } });
const blueGreen = fields => ({ strategy: { blueGreen: { activeService: 'web', ...fields } } });
const step = fields => canary({ steps: [fields] });
const routedStep = fields => canary({ ...ROUTED, steps: [fields] });
const workload = (fields, spec = {}) => ({
  ...canary(),
  workloadRef: { kind: 'Deployment', name: 'web', ...fields },
  ...spec,
});
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const preferring = weight => ({ antiAffinity: { [PREFERRED]: { weight } } });
const template = { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web' }] } };
const described = problems => problems.map(({ field, message }) => `${field}: ${message}`);

test.each([
  [{}, 'strategy', 'either canary or blueGreen'],
  [{ strategy: { canary: {}, blueGreen: { activeService: 'web' } } }, 'strategy', 'both'],
  [{ ...canary(), minReadySeconds: 600 }, 'progressDeadlineSeconds', 'greater than minReadySeconds'],
  [workload({ kind: 'DaemonSet' }), 'workloadRef.kind', 'Deployment, StatefulSet, ReplicaSet or PodTemplate'],
  [workload({ name: '' }), 'workloadRef.name', 'required'],
  [workload({}, { template }), 'template', 'must be empty'],
  [canary({ maxSurge: 0, maxUnavailable: '0%' }), 'strategy.canary.maxSurge', 'cannot be 0'],
  ...['half', -1, '-5%', '5%%', '1.5'].map(maxUnavailable => [
    canary({ maxUnavailable }),
    'strategy.canary.maxUnavailable',
    `"${maxUnavailable}" is not a number of pods or a percentage`,
  ]),
  [canary({ stableService: 'web', canaryService: 'web' }), 'strategy.canary.stableService', 'must differ'],
  [
    canary({ replicaProgressThreshold: { type: 'Share', value: 1 } }),
    'strategy.canary.replicaProgressThreshold.type',
    'Percent or Pods',
  ],
  [canary({ antiAffinity: {} }), 'strategy.canary.antiAffinity', 'exactly one'],
  [canary(preferring(0)), `strategy.canary.antiAffinity.${PREFERRED}.weight`, 'between 1 and 100'],
  [blueGreen(preferring(101)), `strategy.blueGreen.antiAffinity.${PREFERRED}.weight`, 'between 1 and 100'],
  [
    canary({ trafficRouting: { appMesh: {} } }),
    'strategy.canary.trafficRouting.appMesh',
    'AWS has retired App Mesh',
  ],
  [
    canary({ pingPong: { pingService: 'a', pongService: 'a' } }),
    'strategy.canary.pingPong.pongService',
    'must differ',
  ],
  [step({}), 'strategy.canary.steps[0]', 'is empty'],
  [step({ setWeight: 10, pause: {} }), 'strategy.canary.steps[0]', 'only one'],
  [step({ setWeight: 101 }), 'strategy.canary.steps[0].setWeight', 'between 0 and 100'],
  [step({ setWeight: -1 }), 'strategy.canary.steps[0].setWeight', 'between 0 and 100'],
  [
    step({ pause: { duration: '1d' } }),
    'strategy.canary.steps[0].pause.duration',
    '"1d" is not a number of seconds',
  ],
  [
    step({ setCanaryScale: { replicas: 1 } }),
    'strategy.canary.steps[0].setCanaryScale',
    'needs trafficRouting',
  ],
  [
    step({ plugin: { name: 'a/b', config: { ids: [2 ** 60] } } }),
    'strategy.canary.steps[0].plugin.config',
    '2^53',
  ],
  [step({ plugin: { name: 'x' } }), 'strategy.canary.steps[0].plugin.name', 'owner/name'],
  [step({ analysis: {} }), 'strategy.canary.steps[0].analysis.templates', 'required'],
  [step({ experiment: { templates: [] } }), 'strategy.canary.steps[0].experiment.templates', 'at least one'],
  [blueGreen({ activeService: '' }), 'strategy.blueGreen.activeService', 'required'],
  [blueGreen({ previewService: 'web' }), 'strategy.blueGreen.previewService', 'must differ'],
  [blueGreen({ maxUnavailable: 'half' }), 'strategy.blueGreen.maxUnavailable', '"half" is not'],
])('%j is refused at spec.%s', (spec, field, cause) => {
  expect(validateSpec(spec)).toMatchObject([
    { field: `spec.${field}`, message: expect.stringContaining(cause) },
  ]);
});

const DELAYS = ['scaleDownDelaySeconds', 'scaleDownDelayRevisionLimit', 'abortScaleDownDelaySeconds'];

test.each([
  ...['replicas', 'minReadySeconds', 'revisionHistoryLimit'].map(field => [
    field,
    { ...canary(), [field]: -1 },
  ]),
  ...[...DELAYS, 'minPodsPerReplicaSet'].map(field => [
    `strategy.canary.${field}`,
    canary({ ...ROUTED, [field]: -1 }),
  ]),
  ...[...DELAYS, 'previewReplicaCount', 'autoPromotionSeconds'].map(field => [
    `strategy.blueGreen.${field}`,
    blueGreen({ [field]: -1 }),
  ]),
  ...['weight', 'replicas'].map(field => [
    `strategy.canary.steps[0].setCanaryScale.${field}`,
    routedStep({ setCanaryScale: { [field]: -1 } }),
  ]),
  [
    'strategy.canary.replicaProgressThreshold.value',
    canary({ replicaProgressThreshold: { type: 'Pods', value: -1 } }),
  ],
])('spec.%s must not be negative', (field, spec) => {
  expect(described(validateSpec(spec))).toEqual([`spec.${field}: must not be negative`]);
});

test.each([
  workload({ scaleDown: '' }, { template: { metadata: {}, spec: { containers: [] } } }),
  workload({}, { template: {} }),
  canary({ maxSurge: 0, maxUnavailable: '1%' }),
  canary(preferring(1)),
  canary(preferring(100)),
  step({ setWeight: 100 }),
  blueGreen({ scaleDownDelayRevisionLimit: 11 }),
  workload({ scaleDown: 'soon' }),
  workload({}, { template: { spec: template.spec } }),
  workload({}, { template: { metadata: template.metadata } }),
  canary({ maxSurge: '2' }),
  canary({ dynamicStableScale: true, scaleDownDelaySeconds: 60 }),
  canary({ ...ROUTED, dynamicStableScale: true, scaleDownDelaySeconds: 60 }),
])('%j is valid', spec => {
  expect(validateSpec(spec)).toEqual([]);
});

const WEB = { matchLabels: { app: 'web' } };

test.each([
  [undefined, template, 'selector: is required'],
  [{}, template, 'selector: must not be empty, as it would select every pod'],
  [{ matchLabels: { app: 'shop' } }, template, 'template.metadata.labels: do not match spec.selector'],
  [WEB, { spec: template.spec }, 'template.metadata.labels: do not match spec.selector'],
  [WEB, { metadata: template.metadata }, 'template.spec.containers: needs at least one container'],
  [WEB, { ...template, spec: { containers: [] } }, 'template.spec.containers: needs at least one container'],
  [
    { matchExpressions: [{ key: 'app', operator: 'Like' }] },
    template,
    'selector.matchExpressions[0].operator: must be one of In, NotIn, Exists, DoesNotExist',
  ],
])('the selector %j with the template %j is refused', (selector, pods, problem) => {
  expect(described(validatePods(canary(), pods, selector))).toEqual([`spec.${problem}`]);
});

test('a missing template is refused', () => {
  expect(validatePods(canary(), undefined, WEB)).toHaveLength(2);
});

test.each([
  ['canary', 'canaryMetadata', 'app'],
  ['canary', 'stableMetadata', 'rollouts-pod-template-hash'],
  ['blueGreen', 'activeMetadata', 'app'],
  ['blueGreen', 'previewMetadata', 'app'],
])('%s.%s may not set the label %s', (kind, field, label) => {
  const spec = { strategy: { [kind]: { [field]: { labels: { [label]: 'x' } } } } };
  expect(described(validatePods(spec, template, WEB))).toEqual([
    `spec.strategy.${kind}.${field}.labels: "${label}" is a selector label, which must not change`,
  ]);
});

test.each([
  [undefined, Infinity],
  [10, 10_000],
  ['10', 10_000],
  ['+10', 10_000],
  ['1h30m', 5_400_000],
  ['1.5m', 90_000],
  ['0', 0],
  ['1.5', undefined],
  ['-5s', undefined],
  ['10 s', undefined],
  ['', undefined],
])('a pause of %j lasts %j ms', (duration, length) => {
  expect(pauseLength({ duration })).toBe(length);
});

test('labels beside a workloadRef that do not complete the selector are refused in the words that Argo Rollouts uses', () => {
  const spec = {
    workloadRef: { kind: 'Deployment', name: 'web' },
    template: { metadata: { labels: { team: 'a' } } },
  };
  expect(validatePods(spec, template, { matchLabels: { app: 'shop' } })).toContainEqual(
    expect.objectContaining({
      field: 'spec.template',
      message: 'template must be empty for workload reference rollout',
    }),
  );
});
