import * as E from 'fp-ts/lib/Either.js';
import { PODS, REPLICA_SETS } from '../../src/api/resources.js';
import { healthy, HOUR, MINUTE, ROUTED, SECOND } from './support/release.js';

const PAUSING = { steps: [{ setWeight: 25 }, { pause: {} }] };
const uidsOf = release => release.server.list(PODS).map(({ metadata }) => metadata.uid);

/** Restarts, and returns the fewest ready pods that any revision had meanwhile. */
function fewestDuringRestart(release, meanwhile = () => release) {
  const isReady = pod => pod.status?.conditions !== undefined;
  const ready = new Map(release.server.list(PODS).map(pod => [pod.metadata.uid, pod]));
  const owners = new Set([...ready.values()].map(pod => pod.metadata.ownerReferences[0].uid));
  const from = release.server.history.length;
  release.restart().run(2 * SECOND);
  meanwhile().run(10 * MINUTE);
  const counts = release.server.history
    .slice(from)
    .filter(({ resource }) => resource === PODS)
    .flatMap(({ type, object }) => {
      if (type !== 'DELETED' && isReady(object)) ready.set(object.metadata.uid, object);
      else ready.delete(object.metadata.uid);
      return [...owners].map(
        uid => [...ready.values()].filter(pod => pod.metadata.ownerReferences[0].uid === uid).length,
      );
    });
  return Math.min(...counts);
}

test.each([
  ['a canary', 1, { canary: {} }],
  ['a canary that allows 1 unavailable pod', 1, { canary: { maxUnavailable: 1 } }],
  ['a routed canary', 1, { canary: ROUTED }],
  ['blue-green', 1, { blueGreen: { activeService: 'stable' } }],
  ['a canary that allows 2 unavailable pods', 2, { canary: { maxUnavailable: 2 } }],
])('a restart of %s with %d replicas always leaves a ready pod', (_, replicas, strategy) => {
  const release = healthy({ replicas, strategy });
  const before = uidsOf(release);
  expect(fewestDuringRestart(release)).toBe(1);
  expect([release.status.phase, release.sizes]).toEqual(['Healthy', { 'web:1': replicas }]);
  expect(uidsOf(release).filter(uid => before.includes(uid))).toEqual([]);
  expect(release.replicaSets[0].metadata.annotations).not.toHaveProperty(['glidepath.dev/spare-pod']);
});

test("a restart of a paused update does not take the canary's only pod", () => {
  const release = healthy({ strategy: { canary: { ...PAUSING, ...ROUTED } } })
    .setImage('web:2')
    .run();
  expect(fewestDuringRestart(release)).toBe(1);
  expect([release.status.restartedAt, release.sizes]).toEqual([
    release.rollout.spec.restartAt,
    { 'web:1': 4, 'web:2': 1 },
  ]);
});

test.each([[{ maxSurge: 0, maxUnavailable: 1 }], [{ maxUnavailable: '100%' }]])(
  'a restart with %j replaces the only pod without a spare',
  canary => {
    const release = healthy({ replicas: 1, strategy: { canary } });
    expect([fewestDuringRestart(release), release.status.phase]).toEqual([0, 'Healthy']);
    const sets = release.server.history.filter(({ resource }) => resource === REPLICA_SETS);
    expect(Math.max(...sets.map(({ object }) => object.spec.replicas))).toBe(1);
  },
);

describe('a spare pod that cannot start', () => {
  const stuck = () =>
    healthy({ replicas: 1, strategy: { canary: {} } })
      .sicken('web:1')
      .restart()
      .run(HOUR);

  test('leaves the old one running, and status says so', () => {
    expect(stuck().status).toMatchObject({
      phase: 'Progressing',
      availableReplicas: 1,
      message: 'rollout is restarting; the only pod of revision 1 stays until its replacement is available',
    });
  });

  test.each([
    ['the restart is called off', release => release.edit({ restartAt: null }), { 'web:1': 1 }],
    ['the Rollout is scaled up', release => release.scale(3), { 'web:1': 3 }],
    ['the Rollout is scaled to 2', release => release.scale(2), { 'web:1': 2 }],
    ['the Rollout is scaled to 0', release => release.scale(0), {}],
    ['a new image is released', release => release.setImage('web:2'), { 'web:2': 1 }],
  ])('goes when %s', (_, change, sizes) => {
    const release = change(stuck()).run(10 * MINUTE);
    expect(release.sizes).toEqual(sizes);
    expect(release.replicaSets[0].metadata.annotations).not.toHaveProperty(['glidepath.dev/spare-pod']);
  });
});

test('a restart replaces an only pod that is down at once, with no spare', () => {
  const release = healthy({ replicas: 1, strategy: { canary: {} } })
    .sicken('web:1', 1)
    .run();
  release.sick.clear();
  expect(release.restart().run(SECOND).sizes).toEqual({ 'web:1': 1 });
  expect(release.run().status.phase).toBe('Healthy');
});

test('a policy that refuses to patch the only pod holds the restart, with its reason, until that pod is deleted', () => {
  const release = healthy({ replicas: 1, strategy: { canary: {} } });
  const handle = release.server.handle.bind(release.server);
  release.server.handle = request =>
    request.verb === 'patch' && request.target.resource === PODS
      ? E.left({ code: 403, message: 'denied by policy' })
      : handle(request);
  expect(release.restart().run(HOUR).status).toMatchObject({
    phase: 'Progressing',
    availableReplicas: 1,
    message: expect.stringContaining('denied by policy'),
  });
  const [{ metadata }] = release.server.list(PODS);
  release.server.delete({ resource: PODS, namespace: metadata.namespace, name: metadata.name });
  expect(release.run(HOUR).status.phase).toBe('Healthy');
});

test('a restart still ends if someone removes the annotation of its spare', () => {
  const release = healthy({ replicas: 1, strategy: { canary: {} } });
  const fewest = fewestDuringRestart(release, () => {
    const [{ metadata }] = release.replicaSets;
    expect(metadata.annotations).toHaveProperty(['glidepath.dev/spare-pod']);
    const target = { resource: REPLICA_SETS, namespace: metadata.namespace, name: metadata.name };
    release.server.update(target, { metadata: { annotations: { 'glidepath.dev/spare-pod': null } } });
    return release;
  });
  expect([fewest, release.status.phase, release.sizes]).toEqual([1, 'Healthy', { 'web:1': 1 }]);
});
