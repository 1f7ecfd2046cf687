import { REPLICA_SETS } from '../../src/api/resources.js';
import { play } from './support/play.js';
import { healthy, HOUR, imageOf, MINUTE, ROUTED, SECOND } from './support/release.js';
import { behind } from './support/routers.js';

const STEPS = [{ setWeight: 50 }, { pause: {} }];
const capped = (replicas, canary = {}, spec = {}) =>
  healthy({
    replicas,
    strategy: { canary: { ...ROUTED, steps: STEPS, dynamicStableScale: true, maxSurge: '10%', ...canary } },
    ...spec,
  });

/** The most pods that were ever asked for at once. */
function peakOf({ server }) {
  const sizes = {};
  const totals = server.history
    .filter(({ resource }) => resource === REPLICA_SETS)
    .map(({ object }) => {
      sizes[imageOf(object)] = object.spec.replicas;
      return Object.values(sizes).reduce((sum, size) => sum + size, 0);
    });
  return Math.max(...totals);
}

test('20 replicas with a maxSurge of 10% never have more than 22 pods behind a router', () => {
  const release = capped(20)
    .setImage('web:2')
    .run(10 * MINUTE);
  expect([release.status.phase, release.weight, release.sizes]).toEqual([
    'Paused',
    50,
    { 'web:1': 10, 'web:2': 10 },
  ]);
  release.promote().run(10 * MINUTE);
  expect([release.status.phase, release.sizes, peakOf(release)]).toEqual(['Healthy', { 'web:2': 20 }, 22]);
});

test('a full promotion keeps to the surge cap', () => {
  const release = capped(20)
    .setImage('web:2')
    .run(SECOND)
    .promoteFull()
    .run(10 * MINUTE);
  expect([release.status.phase, peakOf(release)]).toEqual(['Healthy', 22]);
});

test('each batch under the surge cap counts as progress', () => {
  const deadline = { progressDeadlineSeconds: 20, progressDeadlineAbort: true };
  expect(capped(40, { maxSurge: 1, steps: [] }, deadline).setImage('web:2').run(HOUR).status.phase).toBe(
    'Healthy',
  );
});

test.each([
  ['no maxSurge', { maxSurge: undefined }, 30],
  ['no dynamicStableScale', { dynamicStableScale: undefined }, 30],
  ['setCanaryScale', { steps: [{ setCanaryScale: { replicas: 15 } }, { pause: {} }] }, 35],
])('a routed canary with %s has no surge cap', (_, canary, peak) => {
  expect(
    peakOf(
      capped(20, canary)
        .setImage('web:2')
        .run(10 * MINUTE),
    ),
  ).toBe(peak);
});

test.each([
  ['a maxSurge of 0', 7, { maxSurge: 0 }, 9],
  ['a surge that rounding uses up', 150, { maxSurge: 1 }, 153],
  ['minPodsPerReplicaSet above the surge', 10, { maxSurge: 1, minPodsPerReplicaSet: 3 }, 13],
  ['one replica', 1, { maxSurge: 0 }, 2],
])('an update with %s finishes, on the fewest pods that let its weight move', (_, replicas, canary, most) => {
  const release = capped(replicas, { steps: [{ setWeight: 33 }], ...canary })
    .setImage('web:2')
    .run(HOUR);
  expect([release.status.phase, release.sizes]).toEqual(['Healthy', { 'web:2': replicas }]);
  expect(peakOf(release)).toBeLessThanOrEqual(most);
});

test('an abort brings stable back at once, past the surge cap', () => {
  const release = capped(20)
    .setImage('web:2')
    .run(10 * MINUTE)
    .abort()
    .run(SECOND);
  expect(release.sizes).toEqual({ 'web:1': 20, 'web:2': 10 });
  expect(release.run(10 * SECOND).weight).toBe(0);
});

test('scaling in the middle of a capped step gives both revisions their share, within the new cap', () => {
  const release = capped(20)
    .setImage('web:2')
    .run(12 * SECOND)
    .scale(40)
    .run(10 * MINUTE);
  expect([release.sizes, peakOf(release)]).toEqual([{ 'web:1': 20, 'web:2': 20 }, 44]);
});

test("a newer revision adds no pod until the overtaken canary's have gone", () => {
  const release = capped(20)
    .setImage('web:2')
    .run(10 * MINUTE)
    .setImage('web:3')
    .run(10 * MINUTE);
  expect([release.sizes, peakOf(release)]).toEqual([{ 'web:1': 10, 'web:3': 10 }, 30]);
});

test('the surge cap does not keep a fix from its pods when stable is sick', () => {
  const release = capped(20)
    .setImage('web:2')
    .run(10 * MINUTE)
    .sicken('web:1')
    .setImage('web:3')
    .run(HOUR);
  expect(release.promote().run(HOUR).sizes).toEqual({ 'web:3': 20 });
});

test('the surge cap holds, whichever write of an update the controller crashes after', () => {
  const canary = {
    ...ROUTED,
    steps: [{ setWeight: 75 }, { pause: {} }],
    dynamicStableScale: true,
    maxSurge: 2,
  };
  const acts = [['setImage', 'web:2'], ['promote']];
  const played = (crashIn?, requests?) => {
    const crash = [
      ['proceed', requests, 'lost-reply'],
      ['crash', 0],
    ];
    const moves = acts.flatMap((act, index) => [act, ...(index === crashIn ? crash : []), ['run', 120]]);
    return play({
      spec: { replicas: 4, strategy: { canary } },
      features: ['surge'],
      moves: [['run', 120], ...moves],
    });
  };
  const endOf = scene => [scene.status.phase, scene.sizes, peakOf(scene)];
  const end = ['Healthy', { 'web:2': 4 }, 6];
  const calm = played();
  expect(endOf(calm)).toEqual(end);

  for (const index of acts.keys()) {
    const sent = calm.sent.filter(
      ({ at }) => Math.floor((at - calm.sent[0].at) / (2 * MINUTE)) === index + 1,
    );
    expect(sent.length).toBeGreaterThan(5);
    for (const [earlier, { action }] of sent.entries())
      if (!['get', 'list'].includes(action.verb)) expect(endOf(played(index, earlier + 1))).toEqual(end);
  }
});

test('a router that cannot be written keeps the canary within the surge cap, however far the other could go', () => {
  const canary = { ...behind('istio', 'nginx'), steps: STEPS, dynamicStableScale: true, maxSurge: 2 };
  const moves = [['run', 30], ['refuseRoutes'], ['setImage', 'web:2'], ['run', 120]];
  const scene = play({ spec: { replicas: 10, strategy: { canary } }, features: ['surge'], moves });
  expect([scene.sizes, peakOf(scene)]).toEqual([{ 'web:1': 5, 'web:2': 5 }, 12]);
});

test('an overtaken canary that is already scaled to 0 does not lift the surge cap', () => {
  const history = {
    spec: {
      replicas: 4,
      strategy: {
        canary: {
          steps: [
            { experiment: { templates: [{ name: 'canary', specRef: 'canary' }], duration: '20s' } },
            {
              setHeaderRoute: {
                name: 'testers',
                match: [{ headerName: 'X-Test', headerValue: { exact: 'yes' } }],
              },
            },
          ],
          pingPong: { pingService: 'ping', pongService: 'pong' },
          trafficRouting: {
            alb: { ingress: 'ping-pong', rootService: 'root', servicePort: 80 },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
          abortScaleDownDelaySeconds: 5,
          antiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: {} },
          dynamicStableScale: true,
          maxSurge: 0,
        },
      },
      minReadySeconds: 3,
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['loseStatus'],
      ['silence', 'ReplicaSet'],
      ['setSteps', [{ setWeight: 50 }, { analysis: { templates: [{ templateName: 'smoke' }] } }]],
      ['setImage', 'web:5'],
      ['awaitRun', 'AnalysisRun'],
      ['awsSays', 'Verified'],
      ['unpin', 'canary'],
      ['awsSays', 'Verified'],
      ['setImage', 'web:1'],
      ['deleteStable'],
      ['scale', 4],
      ['promoteFull'],
      ['run', 12],
      ['setImage', 'web:3'],
      ['race', 'promote'],
      ['promoteFull'],
      ['run', 6],
      ['setMaxSurge', '25%'],
      ['setImage', 'web:3'],
      ['awsSays', 'Unknown'],
      ['deliver', 1000],
      ['proceed', 12, null],
      ['awsSays', 'Unbound'],
      ['freeze', 90],
      ['resume'],
      ['deliver', 1000],
    ],
    isVerified: true,
    features: ['surge'],
  };
  expect(() => play(history)).not.toThrow();
});
