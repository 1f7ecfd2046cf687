// Every expected hash and quantity here was computed by Argo Rollouts 1.9, 1.8 or 1.6.
import { left } from 'fp-ts/lib/Either.js';
import { podHashes, stepHashes, unknownPodFields } from '../../../src/api/hash/index.js';
import { POD_LAYOUT } from '../../../src/api/hash/pod-layout.js';
import { parseQuantity } from '../../../src/api/hash/quantity.js';
import { SCALARS } from '../../../src/api/hash/scalars.js';
import { STEP_LAYOUT } from '../../../src/api/hash/step-layout.js';
import { fixture } from './fixture.js';

const shop = () => ({ metadata: { labels: { tier: 'web', app: 'shop' } }, spec: fixture('pod-spec') });
const withContainer = fields => ({ spec: { containers: [{ name: 'web', ...fields }] } });
const hashOf = template => podHashes(template, undefined).right.current;

describe('the pod hash', () => {
  test.each([
    [undefined, '6b87f9bf77'],
    [0, '6598499cd5'],
    [258, '558847c9b'],
  ])("is Argo Rollouts 1.9's with collision count %s", (collisionCount, expected) => {
    expect(podHashes(shop(), collisionCount).right.current).toBe(expected);
  });

  test("comes with 1.8's as the older form", () => {
    const template = shop();
    // 1.8 knew neither image volumes nor variables read from files.
    template.spec.volumes = template.spec.volumes.filter(volume => !volume.image);
    template.spec.containers[0].env.pop();
    expect(podHashes(template, undefined).right).toEqual({ current: '6cd54f4cb7', older: ['7c6c849fc9'] });
  });

  test('ignores nulls and the empty values that a Go client adds', () => {
    const padded = withContainer({ args: [], tty: false, env: null, resources: { limits: { cpu: null } } });
    expect(hashOf({ ...padded, metadata: { creationTimestamp: null } })).toBe(hashOf(withContainer({})));
  });

  test('changes with a field of a newer Kubernetes, but not with the order of its keys', () => {
    const newer = hashOf(withContainer({ newer: { a: 1, b: 2 } }));
    expect(newer).not.toBe(hashOf(withContainer({})));
    expect(newer).not.toBe(hashOf(withContainer({ newer: { a: 1, b: 3 } })));
    expect(newer).toBe(hashOf(withContainer({ newer: { b: 2, a: 1 } })));
  });

  test.each([
    [
      { resources: { limits: { memory: 'invalid' } } },
      'resources.limits.memory',
      'expected a quantity such as 500m or 128Mi, got "invalid"',
    ],
    [{ env: [{ name: 'PORT', value: 80 }] }, 'env[0].value', 'expected a string, got a number'],
    [{ env: { PASSWORD: 'hunter2' } }, 'env', 'expected a list, got a map'],
    [
      { ports: [{ containerPort: 2 ** 31 }] },
      'ports[0].containerPort',
      'expected a 32-bit integer, got 2147483648',
    ],
    [{ args: 'serve' }, 'args', 'expected a list, got a string'],
    [{ resources: [] }, 'resources', 'expected an object, got []'],
    [{ resources: { limits: 1 } }, 'resources.limits', 'expected a map, got 1'],
    [{ tty: 'yes' }, 'tty', 'expected true or false, got "yes"'],
  ])('refuses %j by field', (fields, field, message) => {
    expect(podHashes(withContainer(fields), undefined)).toMatchObject(
      left({ field: `spec.template.spec.containers[0].${field}`, message }),
    );
  });
});

test('unknown pod fields are named by their paths', () => {
  expect(unknownPodFields(shop())).toEqual([]);
  expect(unknownPodFields({ spec: { containers: [{ name: 'web', imag: 'x' }], constructor: 1 } })).toEqual([
    'spec.template.spec.containers[0].imag',
    'spec.template.spec.constructor',
  ]);
});

describe('the step hash', () => {
  test('comes in the forms of 1.9, 1.8 and 1.6', () => {
    expect(stepHashes(fixture('steps'))).toEqual({
      current: '556ddfcc8d',
      older: ['69bffb4db8', '77977db7bb'],
    });
  });

  test.each([
    [undefined, '5ffbfbbd64'],
    [[], '5f8cb5778f'],
    [[{ pause: {} }], '6b9b86fbd5'],
    [[{ plugin: { name: 'check', config: { b: 1, a: '&' } } }], '6c444d757b'],
  ])('of %j has one form', (steps, current) => {
    expect(stepHashes(steps)).toEqual({ current, older: [] });
  });
});

describe('a quantity', () => {
  test.each([
    [0.001, '1m'],
    [0.5, '500m'],
    [2, '2'],
    [1e-7, '100e-9'],
    [129000000, '129M'],
    ['0.0', '0'],
    ['1000m', '1'],
    ['1.5', '1500m'],
    ['1.500', '1.500'],
    ['+1', '+1'],
    ['1024Mi', '1Gi'],
    ['0.5Gi', '512Mi'],
    ['1.5Ki', '1536'],
    ['0.1Ki', '102400m'],
    ['1000Ki', '1000Ki'],
    ['1000M', '1G'],
    ['12e6', '12e6'],
    ['1.5e3', '1500'],
    ['0.0000000001', '1n'],
    [' 64Mi ', '64Mi'],
    ['-2000', '-2k'],
  ])('%j is written as %s', (given, canonical) => {
    expect(parseQuantity(given).canonical).toBe(canonical);
  });

  test.each(['', '1K', '1 Gi', '1,5', '1e', '1e999999999', true])('%j is refused', given => {
    expect(parseQuantity(given)).toBeUndefined();
  });
});

test('every field of the layouts has a name and a known type', () => {
  const broken = [POD_LAYOUT, STEP_LAYOUT].flatMap(layout =>
    [...layout.values()]
      .flatMap(struct => [...struct])
      .filter(([key, { name }]) => key === '' || !(layout.has(name) || name in SCALARS)),
  );
  expect(broken).toEqual([]);
});
