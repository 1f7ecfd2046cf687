import * as E from 'fp-ts/lib/Either.js';
import {
  experimentSpecFrom,
  validateExperimentStep,
} from '../../../src/reconcile/experiment/world/from-step.js';
import { podHashOf } from '../../../src/reconcile/experiment/world/pod-hash.js';

const H = 'rollouts-pod-template-hash';
const revision = (image, hash) => ({
  template: {
    metadata: { labels: { app: 'web', [H]: hash } },
    spec: { containers: [{ name: 'app', image }] },
  },
  selector: { matchLabels: { app: 'web', [H]: hash } },
  minReadySeconds: 3,
});
const revisions = { stable: revision('web:1', 'aaa'), canary: revision('web:2', 'bbb') };
const specOf = (step, from = revisions, resolve = E.right) =>
  E.toUnion(experimentSpecFrom(step, from, resolve, 90));
const canary = { name: 'new', specRef: 'canary' };

test('each template copies its revision, with the labels of the step in its pods and its selector', () => {
  const metadata = { labels: { arm: 'a' }, annotations: { note: 'x' } };
  const spec = specOf({ duration: '5m', templates: [{ name: 'old', specRef: 'stable', metadata }, canary] });
  expect(spec).toEqual({
    duration: '5m',
    progressDeadlineSeconds: 90,
    templates: [
      {
        name: 'old',
        minReadySeconds: 3,
        selector: { matchLabels: { app: 'web', arm: 'a', [H]: 'aaa' } },
        template: {
          metadata: { labels: { app: 'web', arm: 'a', [H]: 'aaa' }, annotations: { note: 'x' } },
          spec: revisions.stable.template.spec,
        },
      },
      { name: 'new', ...revisions.canary },
    ],
  });
});

test('a weight brings a Service, even a weight of zero', () => {
  const templates = [
    { ...canary, weight: 0 },
    { ...canary, name: 'named', weight: 5, service: { name: 'mine' } },
  ];
  expect(specOf({ templates }).templates.map(({ service }) => service)).toEqual([{}, { name: 'mine' }]);
});

test('the pods never take the hash of a revision, even when its template spells out every default', () => {
  const hash = E.toUnion(podHashOf(revisions.canary.template));
  const [{ template }] = specOf(
    { templates: [canary] },
    { ...revisions, canary: revision('web:2', hash) },
  ).templates;
  expect(podHashOf(template)).toEqual(E.right(expect.not.stringMatching(hash)));
});

test('arguments are resolved by the Rollout, and a problem names its analysis', () => {
  const step = { templates: [canary], analyses: [{ name: 'a', templateName: 't', args: [{ name: 'x' }] }] };
  const args = [{ name: 'x', value: '1' }];
  expect(specOf(step, revisions, () => E.right(args)).analyses).toEqual([{ ...step.analyses[0], args }]);
  expect(specOf(step, revisions, () => E.left({ field: 'args[0]', message: 'no' }))).toEqual({
    field: 'analyses[0].args[0]',
    message: 'no',
  });
});

test.each([
  [{ templates: [] }, 'templates'],
  [{ templates: [canary, canary] }, 'templates[1].name'],
  [{ templates: [{ ...canary, name: 'Not a name' }] }, 'templates[0].name'],
  [{ templates: [{ ...canary, specRef: 'latest' }] }, 'templates[0].specRef'],
  [{ templates: [{ ...canary, weight: -1 }] }, 'templates[0].weight'],
  [{ templates: [{ ...canary, replicas: -1 }] }, 'templates[0].replicas'],
  [{ templates: [canary], duration: '10' }, 'duration'],
])('%j is refused at %s', (step, field) => {
  expect(validateExperimentStep(step).map(problem => problem.field)).toEqual([field]);
});
