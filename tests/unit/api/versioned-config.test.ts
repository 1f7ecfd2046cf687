import { configMapsIn, renameConfigMaps } from '../../../src/api/config-references.js';
import { copyName, digestOf } from '../../../src/api/kinds/versioned-config.js';

const container = name => ({
  env: [{ name: 'A', value: name }, { valueFrom: { configMapKeyRef: { name: `${name}-env`, key: 'k' } } }],
  envFrom: [{ configMapRef: { name: `${name}-all` } }, { secretRef: { name: 'secret' } }],
});
const pods = {
  spec: {
    initContainers: [container('init')],
    containers: [null, container('main')],
    volumes: [
      { name: 'a', configMap: { name: 'volume', items: [{ key: 'k', path: 'p' }] } },
      { projected: { sources: [{ secret: { name: 'secret' } }, { configMap: { name: 'projected' } }] } },
      { configMap: null },
    ],
  },
};

test('every place in a pod template that names a ConfigMap is found, and no Secret', () => {
  expect(configMapsIn(pods).sort()).toEqual(
    ['volume', 'projected', 'init-env', 'init-all', 'main-env', 'main-all'].sort(),
  );
});

test("renaming a pod template's ConfigMaps changes nothing else, and leaves the original alone", () => {
  const before = JSON.stringify(pods);
  const renamed = renameConfigMaps(pods, name => `${name}!`);
  expect(JSON.stringify(renamed).replaceAll('!', '')).toBe(before);
  expect(configMapsIn(renamed).every(name => name.endsWith('!'))).toBe(true);
  expect(JSON.stringify(pods)).toBe(before);
});

test("a ConfigMap's digest follows its content, and not the order of its keys or an empty map", () => {
  const digest = digestOf({ data: { a: '1', b: '2' } });
  expect(digestOf({ data: { b: '2', a: '1' }, binaryData: {} })).toBe(digest);
  expect(digestOf({ data: { a: '1' }, binaryData: { b: '2' } })).not.toBe(digest);
  expect(digestOf({ data: { a: '1', b: '2\n' } })).not.toBe(digest);
});

test("a copy's name is valid at any length, and differs between Rollouts whose names run together", () => {
  const nameOf = (rollout, source) => copyName({ rollout, source }, 'digest');
  expect(nameOf('a-b', 'c')).not.toBe(nameOf('a', 'b-c'));
  const long = nameOf('web', `${'a'.repeat(237)}.${'b'.repeat(15)}`);
  expect(long).toMatch(/^web-a+-[0-9a-f]{10}$/);
  expect(nameOf('web', 'a'.repeat(253))).toHaveLength(253);
});
