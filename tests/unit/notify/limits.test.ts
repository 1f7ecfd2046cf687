import * as E from 'fp-ts/lib/Either.js';
import { problemsOf, subscriptionsOf } from '../../../src/reconcile/notify/subscriptions.js';
import { parseYaml } from '../../../src/api/yaml/settings.js';
import { configOf, SLACK } from './fixtures.js';

const names = count => Array.from({ length: count }, (_, i) => `n${i}`);
const PAUSED = 'on-rollout-paused';

const subscribing = (trigger, recipients) => {
  const listed = JSON.stringify([{ trigger, destinations: [{ service: 'slack', recipients }] }]);
  const annotations = { 'notifications.argoproj.io/subscriptions': listed };
  return subscriptionsOf({ annotations, labels: {} }, [configOf(SLACK)]);
};

test.each([
  [1, 1000, []],
  [1, 1001, ['beyond 1000 are left out']],
  [5000, 5000, ['beyond 1000 are left out']],
])('%i triggers for %i recipients come to 1,000 subscriptions', (triggers, recipients, expected) => {
  const { subscriptions, problems } = subscribing(Array(triggers).fill(PAUSED), names(recipients));
  expect(subscriptions).toHaveLength(1000);
  expect(problems.map(({ message }) => message)).toEqual(expected.map(text => expect.stringContaining(text)));
});

test.each([
  ['defaultTriggers', 100, n => Array(n).fill(PAUSED), 'more than 100'],
  ['trigger.a', 100, n => Array(n).fill({ send: ['rollout-paused'] }), 'more than 100'],
  ['trigger.a', 100, n => [{ send: Array(n).fill('rollout-paused') }], 'more than 100'],
  ['service.slack', 1024, n => ({ token: '$kib'.repeat(n) }), 'characters from the Secret'],
  ['template.a', 100, n => `other: ${'['.repeat(n - 1)}${']'.repeat(n - 1)}`, 'more than 100 levels'],
  ['template.a', 1000, n => `a: &a ${'x'.repeat(999)}\nb: [${'*a,'.repeat(n)}]`, 'aliases expand'],
])('%s is read at its limit of %i, and named just past it', (key, limit, sized, message) => {
  const at = size => problemsOf(configOf({ [key]: sized(size) }, { secrets: { kib: 'x'.repeat(1024) } }));
  expect(at(limit)).toEqual([]);
  expect(at(limit + 1)).toEqual([{ key, message: expect.stringContaining(message) }]);
});

test.each([
  ['a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a, z: ~}', { a: { x: 1, y: 2 }, b: { x: 1, y: 3 } }],
  ['[no, 010, "1", 1.5, true, !!binary aGk=]', ['no', 10, '1', 1.5, true, 'aGk=']],
  ['', null],
])('%j is read as YAML', (text, value) => {
  expect(parseYaml(text)).toEqual(E.right(value));
});

test.each([
  ['a: 1\na: 2', 'duplicate key, also on line 1 (line 2)'],
  ['&a [*a]', 'no complete anchor'],
  ['message: {{.rollout}}', 'in quotes'],
  ['a\n---\nb', 'more than one document'],
  ['['.repeat(100_000), 'more than 100 levels'],
])('bad YAML is named (%#)', (text, cause) => {
  expect(parseYaml(text)).toEqual(E.left(expect.stringContaining(cause)));
});

test.each(['password: *hunter2', 'password: !hunter2^', 'password: !hunter2! x', 'password: "hunter2'])(
  'the fault in %j does not quote the value',
  text => {
    expect(parseYaml(text)).toEqual(E.left(expect.not.stringContaining('hunter2')));
  },
);
