import fc from 'fast-check';
import { SERVICES } from '../../../src/api/resources.js';
import { at, CHECK, HASH, ROUTE, routeAt, SECOND } from './release.js';

const optional = (...values) => fc.constantFrom(undefined, ...values);

const step = fc.oneof(
  fc.record({ setWeight: fc.constantFrom(0, 5, 25, 50, 75, 100) }),
  fc.constantFrom({ pause: {} }, { pause: { duration: 20 } }, { analysis: CHECK }),
);
const steps = fc.array(step, { maxLength: 4 });
const role = name => optional({ labels: { role: name } });

const canary = fc
  .record({
    steps,
    budget: fc.constantFrom(
      {},
      { maxSurge: 1, maxUnavailable: 0 },
      { maxSurge: 0, maxUnavailable: 1 },
      { maxSurge: '100%', maxUnavailable: '50%' },
    ),
    services: optional({ stableService: 'stable', canaryService: 'canary' }),
    analysis: optional(undefined, CHECK, { ...CHECK, startingStep: 1 }),
    canaryMetadata: role('canary'),
    stableMetadata: role('stable'),
  })
  .map(({ budget, services, ...rest }) => ({ canary: { ...budget, ...services, ...rest } }));

const blueGreen = fc.record({
  blueGreen: fc.record({
    activeService: fc.constant('stable'),
    previewService: optional('canary'),
    previewReplicaCount: optional(1),
    autoPromotionEnabled: optional(false),
    autoPromotionSeconds: optional(20),
    scaleDownDelaySeconds: optional(0, 200),
    abortScaleDownDelaySeconds: optional(5),
    prePromotionAnalysis: optional(CHECK),
    postPromotionAnalysis: optional(CHECK),
    activeMetadata: role('active'),
  }),
});

const routed = fc.record({
  canary: fc.record({
    steps,
    stableService: fc.constant('stable'),
    canaryService: fc.constant('canary'),
    trafficRouting: fc.constant({ traefik: { weightedTraefikServiceName: 'web' } }),
    analysis: optional(undefined, CHECK),
    dynamicStableScale: optional(true),
    minPodsPerReplicaSet: optional(undefined, 2),
    abortScaleDownDelaySeconds: optional(5),
    stableMetadata: role('stable'),
  }),
});

const strategy = fc.oneof(canary, routed, blueGreen);

const spec = fc.record({
  replicas: fc.constantFrom(1, 2, 3, 4, 10),
  strategy,
  minReadySeconds: optional(3),
  progressDeadlineSeconds: fc.constant(60),
  progressDeadlineAbort: optional(true),
  revisionHistoryLimit: optional(0, 1),
  rollbackWindow: optional({ revisions: 2 }),
});

/** What people, the cluster and the network do. Each takes the release and the arguments that were drawn. */
export const MOVES = {
  setImage: (release, image) => release.setImage(image),
  scale: (release, replicas) => release.scale(replicas),
  promote: release => release.promote(),
  promoteFull: release => release.promoteFull(),
  skipStep: release => release.skipStep(),
  abort: release => release.abort(),
  retry: release => release.retry(),
  pause: (release, paused) => release.edit({ paused }),
  restart: release => release.restart(),
  setSteps: (release, steps) =>
    release.rollout.spec.strategy.canary && release.edit({ strategy: { canary: { steps } } }),
  setStrategy: (release, strategy) => release.edit({ strategy: null }).edit({ strategy }),
  breakSpec: (release, broken) => release.edit({ progressDeadlineSeconds: broken ? 0 : 60 }),
  addHpa: release => release.addHpa(2),
  annotate: (release, value) =>
    release.server.update(release.target, { metadata: { annotations: { note: String(value) } } }),
  unpin: (release, name) =>
    release.server.update(at(SERVICES, name), { spec: { selector: { [HASH]: null } } }),
  measure: (release, verdict) => release.measuring(verdict),
  resetRoute: release => release.server.update(ROUTE, routeAt(0)),
  killPod: (release, index) => release.killPod(index),

  /** The controller sends some requests on whatever its cache shows, and the last one may be lost. */
  work({ cluster }, requests, fault) {
    for (let sent = 1; sent <= requests; sent++)
      cluster.controller.step(sent === requests ? fault : undefined);
  },
  /** A command lands between what a pass observes and what it writes. */
  race(release, command) {
    MOVES.freeze(release, 6);
    MOVES.deliver(release, Infinity);
    MOVES[command](release);
    MOVES.work(release, 5);
  },
  deliver: ({ cluster }, count) => cluster.controller.deliver(count),
  syncPods: ({ cluster }) => cluster.workloads.step(),
  crash: ({ cluster }) => cluster.restartController(),
  /** Time passes while the controller does nothing and sees nothing. */
  freeze({ cluster }, seconds) {
    syncTwice(cluster);
    cluster.now += seconds * SECOND;
    syncTwice(cluster);
  },
  run: (release, seconds) => release.run(seconds * SECOND),
};

const move = (weight, name, ...args) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...args) });

const moves = fc.oneof(
  move(8, 'setImage', fc.constantFrom('web:1', 'web:2', 'web:3', 'web:4', 'web:bad')),
  move(4, 'scale', fc.constantFrom(0, 1, 2, 4, 7)),
  move(4, 'promote'),
  move(1, 'promoteFull'),
  move(2, 'skipStep'),
  move(3, 'abort'),
  move(2, 'retry'),
  move(1, 'pause', fc.boolean()),
  move(1, 'restart'),
  move(1, 'setSteps', steps),
  move(1, 'setStrategy', strategy),
  move(1, 'breakSpec', fc.boolean()),
  move(1, 'addHpa'),
  move(1, 'annotate', fc.nat(3)),
  move(1, 'unpin', fc.constantFrom('stable', 'canary')),
  move(1, 'resetRoute'),
  move(3, 'measure', fc.constantFrom('Successful', 'Failed', 'Inconclusive')),
  move(3, 'killPod', fc.nat(10)),
  move(14, 'work', fc.integer({ min: 1, max: 5 }), optional(undefined, 'lost-request', 'lost-reply')),
  move(10, 'deliver', fc.constantFrom(1, 3, 1000, 1000)),
  move(5, 'syncPods'),
  move(5, 'race', fc.constantFrom('abort', 'promote', 'promoteFull', 'retry', 'skipStep')),
  move(3, 'crash'),
  move(3, 'freeze', fc.constantFrom(1, 6, 90)),
  move(8, 'run', fc.constantFrom(0, 6, 25, 90)),
);

export const histories = fc.record({
  spec,
  /** Most histories begin with the first revision up; some interrupt the first deploy. */
  warmUpSeconds: fc.constantFrom(30, 30, 30, 0),
  moves: fc.array(moves, { minLength: 1, maxLength: 60, size: 'max' }),
});

/** Once to act, and once more to report it. */
function syncTwice({ workloads }) {
  workloads.step();
  workloads.step();
}
