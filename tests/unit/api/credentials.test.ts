import { withoutCredentials } from '../../../src/api/credentials.js';
import { ReplicaSets } from '../../../src/api/kinds/replica-set.js';

const container = {
  name: 'app',
  args: ['--dsn=pg://me:s3cret-dsn@db', 'containers'],
  env: [
    { name: 'TOKEN', value: 's3cret-env' },
    { name: 'WORD', value: 'sesame' },
    { name: 'SPACE', value: 'shop-prod' },
  ],
};
const template = { metadata: { namespace: 'shop-prod' }, spec: { containers: [container] } };

test.each([
  ['spec.env[0].name: Invalid value: "A=b: \\"c\\"": no =', 'spec.env[0].name: Invalid value: "*****": no ='],
  [
    '[spec.template: Invalid value: core.Pod{A:"}: x", B:[]string{"y"}}: immutable, spec.x: Duplicate value: {"a":"b"}]',
    '[spec.template: Invalid value: "*****": immutable, spec.x: Duplicate value: "*****"]',
  ],
  [
    'denied: TOKEN is s3cret-env, s3cret-dsn is weak, WORD=sesame',
    'denied: TOKEN is *****, ***** is weak, WORD=*****',
  ],
])('a refusal loses the values that it quotes, and keeps field and cause: %s', (message, clean) =>
  expect(withoutCredentials(message, template)).toBe(clean),
);

test.each([
  'spec.containers[0].name: Invalid value: "Not_A_Name": must be lower case',
  'spec.template.labels: Invalid value: "a b": not a label',
  'spec.replicas: Invalid value: -1: must be positive',
  'no more containers in namespace "shop-prod"',
])('a refusal keeps names, labels and its own words: %s', message =>
  expect(withoutCredentials(message, template)).toBe(message),
);

test("a ReplicaSet's failure to make pods is read without the values that a policy quotes", () => {
  const { right } = ReplicaSets.decode({
    metadata: { name: 'web', uid: 'u', resourceVersion: '1' },
    spec: { replicas: 1, selector: {}, template: { spec: template.spec } },
    status: { conditions: [{ type: 'ReplicaFailure', message: 'denied: TOKEN is s3cret-env' }] },
  });
  expect(right.failure.message).toBe('denied: TOKEN is *****');
});
