import { validatePods, validateSpec } from '../../../src/reconcile/rollout/validate.js';
import { pauseLength } from '../../../src/reconcile/rollout/settings.js';

const canary = fields => ({ strategy: { canary: fields } });
const blueGreen = fields => ({ strategy: { blueGreen: { activeService: 'web', ...fields } } });
const step = fields => canary({ steps: [fields] });

test.each([
  [{}, 'strategy'],
  [{ strategy: { canary: {}, blueGreen: { activeService: 'web' } } }, 'strategy'],
  [{ ...canary({}), replicas: -1 }, 'replicas'],
  [{ ...canary({}), minReadySeconds: 600 }, 'progressDeadlineSeconds'],
  [{ ...canary({}), workloadRef: { kind: 'StatefulSet', name: 'web' } }, 'workloadRef.kind'],
  [
    { ...canary({}), workloadRef: { kind: 'Deployment', name: 'web', scaleDown: 'soon' } },
    'workloadRef.scaleDown',
  ],
  [canary({ maxSurge: 0, maxUnavailable: '0%' }), 'strategy.canary.maxSurge'],
  [canary({ maxUnavailable: 'half' }), 'strategy.canary.maxUnavailable'],
  [canary({ stableService: 'web', canaryService: 'web' }), 'strategy.canary.stableService'],
  [
    canary({ replicaProgressThreshold: { type: 'Share', value: 1 } }),
    'strategy.canary.replicaProgressThreshold.type',
  ],
  [canary({ antiAffinity: {} }), 'strategy.canary.antiAffinity'],
  [canary({ dynamicStableScale: true }), 'strategy.canary.dynamicStableScale'],
  [step({}), 'strategy.canary.steps[0]'],
  [step({ setWeight: 10, pause: {} }), 'strategy.canary.steps[0]'],
  [step({ setWeight: 101 }), 'strategy.canary.steps[0].setWeight'],
  [step({ pause: { duration: '1d' } }), 'strategy.canary.steps[0].pause.duration'],
  [step({ setCanaryScale: { replicas: 1 } }), 'strategy.canary.steps[0].setCanaryScale'],
  [step({ plugin: { name: 'x' } }), 'strategy.canary.steps[0].plugin'],
  [step({ analysis: {} }), 'strategy.canary.steps[0].analysis.templates'],
  [blueGreen({ previewService: 'web' }), 'strategy.blueGreen.previewService'],
  [blueGreen({ scaleDownDelayRevisionLimit: 11 }), 'strategy.blueGreen.scaleDownDelayRevisionLimit'],
  [blueGreen({ previewReplicaCount: -1 }), 'strategy.blueGreen.previewReplicaCount'],
])('%j is refused at spec.%s', (spec, field) => {
  expect(validateSpec(spec).map(problem => problem.field)).toEqual([`spec.${field}`]);
});

const template = { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web' }] } };

test.each([
  [canary({}), undefined, 'selector'],
  [canary({}), {}, 'selector'],
  [canary({}), { matchLabels: { app: 'shop' } }, 'template.metadata.labels'],
  [
    canary({ canaryMetadata: { labels: { app: 'x' } } }),
    { matchLabels: { app: 'web' } },
    'strategy.canary.canaryMetadata.labels',
  ],
])('%j with the selector %j is refused at spec.%s', (spec, selector, field) => {
  expect(validatePods(spec, template, selector).map(problem => problem.field)).toEqual([`spec.${field}`]);
});

test.each([
  [undefined, Infinity],
  [10, 10_000],
  ['10', 10_000],
  ['1h30m', 5_400_000],
  ['1.5m', 90_000],
  ['0', 0],
  ['-5s', undefined],
  ['10 s', undefined],
  ['', undefined],
])('a pause of %j lasts %j ms', (duration, length) => {
  expect(pauseLength({ duration })).toBe(length);
});
