import { podSpecDigest } from '../../../src/api/hash/index.js';
import { orphansFor, ReplicaSets } from '../../../src/api/kinds/replica-set.js';
import { Rollouts } from '../../../src/api/kinds/rollout.js';
import { POD_HASH_LABEL } from '../../../src/api/names.js';
import { Store } from '../../../src/engine/store.js';

const podSpec = image => ({ containers: [{ name: 'web', image }] });
const object = (version, { image = 'web:1', replicas = 1, ...metadata } = {}) => ({
  metadata: {
    name: 'web',
    namespace: 'shop',
    uid: 'one',
    resourceVersion: String(version),
    generation: 1,
    ...metadata,
  },
  spec: { replicas, selector: {}, template: { spec: podSpec(image) }, strategy: { canary: {} } },
});

test("a Rollout's versions share the parts of its spec that are unchanged", () => {
  const store = new Store(Rollouts);
  const specAfter = raw => store.event('MODIFIED', raw)[0].after.spec;
  const first = specAfter(object(1));
  expect(specAfter(object(2))).toBe(first);

  const scaled = specAfter(object(3, { replicas: 2 }));
  expect(scaled.replicas).toBe(2);
  expect(scaled.template).toBe(first.template);

  const updated = specAfter(object(4, { image: 'web:2' }));
  expect(updated).toEqual(object(4, { image: 'web:2' }).spec);
  expect(updated.strategy).toBe(first.strategy);
});

test.each([
  ['is edited', store => store.event('MODIFIED', object(2, { image: 'web:2', generation: 2 }))],
  ['is made anew', store => store.event('ADDED', object(2, { image: 'web:2', uid: 'two' }))],
  [
    'comes back from a backup of etcd',
    store => {
      store.beginList();
      store.addPage([object(1, { image: 'web:2' })]);
      store.completeList('1');
    },
  ],
])("a ReplicaSet's digest follows its pod spec when it %s", (_, change) => {
  const store = new Store(ReplicaSets);
  store.event('ADDED', object(1));
  change(store);
  expect(store.get('shop', 'web').podSpecDigest).toBe(podSpecDigest(podSpec('web:2')));
});

test.each([
  ['its own label, after a shared one', 'cart', { matchLabels: { env: 'prod', app: 'cart' } }, ['cart']],
  ['a part of its name', 'prod-basket', { matchLabels: { env: 'prod', app: 'basket' } }, ['basket']],
  ['any other label', 'checkout', { matchLabels: { app: 'cart' } }, ['cart']],
  [
    'expressions alone',
    'cart',
    { matchExpressions: [{ key: 'app', operator: 'Exists' }] },
    ['basket', 'cart'],
  ],
])('a Rollout that selects by %s finds the orphans that it may adopt', (_, name, selector, found) => {
  const store = new Store(ReplicaSets);
  for (const app of ['basket', 'cart'])
    store.event('ADDED', object(1, { name: app, labels: { env: 'prod', app, [POD_HASH_LABEL]: 'abc' } }));
  const orphans = store.indexed(orphansFor({ namespace: 'shop', name }, selector));
  expect(orphans.map(({ metadata }) => metadata.name)).toEqual(found);
});
