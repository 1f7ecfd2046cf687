import * as E from 'fp-ts/lib/Either.js';
import { ANALYSIS_RUNS, PODS, REPLICA_SETS, ROLLOUTS } from '../../src/api/resources.js';
import { isRead } from '../../src/dsl/action.js';
import { targetOfStored } from '../../src/simulation/api-server.js';
import {
  CHECK,
  healthy,
  HOUR,
  MINUTE,
  ROUTE,
  ROUTED,
  routeAt,
  SECOND,
  templateOf,
} from './support/release.js';

const HALF = [{ setWeight: 50 }, { pause: {} }];
const ROLE = { labels: { role: 'stable' } };

const nameOf = ({ subresource, target }) =>
  subresource ? `${target.resource.kind} status` : target.resource.kind;
const writesOf = release =>
  release.sent
    .map(({ action }) => action)
    .filter(action => !isRead(action))
    .map(nameOf);

describe.each([
  ['a canary behind a router', 'TraefikService', { canary: { ...ROUTED, steps: HALF, analysis: CHECK } }],
  [
    'a basic canary',
    'Service',
    { canary: { stableService: 'stable', canaryService: 'canary', steps: HALF, analysis: CHECK } },
  ],
  [
    'a blue-green update that has switched',
    'Service',
    { blueGreen: { activeService: 'stable', postPromotionAnalysis: CHECK } },
  ],
])('an abort of 1,000 replicas of %s', (_, route, strategy) => {
  /** Mid-update, with a new label for every pod that serves, and an analysis that is still measuring. */
  function relabelling() {
    const release = healthy({ replicas: 1000, strategy });
    release.cluster.controller.provider = () => undefined;
    release.setImage('web:2').run();
    expect(release.status.currentPodHash).not.toBe(release.status.stableRS);
    const metadata = strategy.canary
      ? { canary: { stableMetadata: ROLE } }
      : { blueGreen: { activeMetadata: ROLE } };
    return release.edit({ strategy: metadata });
  }

  /** Runs until so many pods have been written, and forgets those requests. */
  function afterPods(release, count) {
    const { cluster } = release;
    release.sent = [];
    while (writesOf(release).filter(kind => kind === 'Pod').length < count) {
      cluster.controller.deliver();
      if (!cluster.controller.step()) cluster.workloads.step();
    }
    release.sent = [];
    return release;
  }

  const labelled = release => release.server.list(PODS).filter(pod => pod.metadata.labels.role === 'stable');

  test(`by a person writes its ${route} before any other write`, () => {
    const release = relabelling().abort();
    release.sent = [];
    release.run(SECOND);
    expect(writesOf(release)[0]).toBe(route);
  });

  test(`in the middle of a pass waits only for the request under way, and the pods are relabelled afterwards`, () => {
    const release = afterPods(relabelling(), 10).abort().run();
    expect(writesOf(release).slice(0, 2)).toEqual(['Pod', route]);
    expect(labelled(release)).toHaveLength(1000);
  });

  test(`by a failed analysis is stored, and then writes its ${route} before any other write`, () => {
    const release = afterPods(relabelling(), 10);
    const [run] = release.runs;
    release.server.update(targetOfStored(ANALYSIS_RUNS, run), { status: { phase: 'Failed' } });
    release.run(SECOND);
    expect(writesOf(release).slice(0, 3)).toEqual(['Pod', 'Rollout status', route]);
  });
});

describe('a Rollout goes ahead of routine work', () => {
  /** Returns the function that gives how far off the urgent time of its latest plan was, when that was made. */
  function urgencyOf(release) {
    let urgentIn;
    release.cluster.controller.onPlan = ({ urgentAt }, { reconciler }) => {
      if (reconciler.kind.resource === ROLLOUTS) urgentIn = urgentAt && urgentAt - release.cluster.now;
    };
    return () => urgentIn;
  }

  test('from its progress deadline, and not while it is paused', () => {
    const release = healthy({ progressDeadlineSeconds: 60, strategy: { canary: { steps: HALF } } });
    const urgentIn = urgencyOf(release);
    release.setImage('web:bad').run(30 * SECOND);
    expect(Math.round(urgentIn() / SECOND)).toBe(61);
    release.setImage('web:2').run();
    expect([release.status.phase, urgentIn()]).toEqual(['Paused', undefined]);
  });

  test('after an abort for as long as its traffic waits for the stable pods, and no longer', () => {
    const release = healthy({ strategy: { canary: { ...ROUTED, steps: HALF, dynamicStableScale: true } } });
    const urgentIn = urgencyOf(release.setImage('web:2').run());
    expect([release.abort().run(SECOND).weight, urgentIn()]).toEqual([50, 0]);
    expect([release.run().weight, urgentIn()]).toEqual([0, undefined]);
  });
});

/** A mutating admission webhook: it may change what is written to a kind, and stamps each write. */
function mutating(release, resource, changesFor) {
  const { server } = release;
  const handle = server.handle.bind(server);
  let stamp = 0;
  server.handle = request => {
    const outcome = handle(request);
    const isEdit =
      ['apply', 'patch'].includes(request.verb) && request.target.resource.kind === resource.kind;
    if (!isEdit || E.isLeft(outcome)) return outcome;
    const changes = changesFor(outcome.right[0]);
    server.update(request.target, changes);
    server.update(request.target, { metadata: { annotations: { stamp: String(++stamp) } } });
    return E.right([server.get(request.target)]);
  };
  release.sent = [];
  return () => (server.handle = handle);
}

const countOf = (release, kind) => writesOf(release).filter(written => written === kind).length;
/** One at once, nine until the backoff is at its longest, and then one every five minutes. */
const MOST_IN_AN_HOUR = 21;

describe('under a webhook that stamps each write,', () => {
  const capAt = most => set => ({ spec: { replicas: Math.min(most, set.spec.replicas) } });
  const routed = () => healthy({ strategy: { canary: { ...ROUTED, steps: HALF } } });

  test('a capped size gets a backoff and its cause in status, until the cap is lifted', () => {
    const release = healthy({ strategy: { canary: {} } });
    const lift = mutating(release, REPLICA_SETS, capAt(6));
    release.scale(10).run(HOUR);
    expect(countOf(release, 'ReplicaSet')).toBeLessThanOrEqual(MOST_IN_AN_HOUR);
    expect(countOf(release, 'Rollout status')).toBeLessThan(6);
    expect(release.status.message).toMatch(
      /cannot write ReplicaSet "web-\w+": .*spec.replicas is 6 and not 10/,
    );
    lift();
    release.run(6 * MINUTE);
    expect([release.status.phase, release.sizes]).toEqual(['Healthy', { 'web:1': 10 }]);
  });

  test('a capped canary still has its cause in status once the update has timed out', () => {
    const release = routed();
    mutating(release, REPLICA_SETS, set => (set.spec.replicas === 2 ? capAt(1)(set) : {}));
    release.setImage('web:2').run(HOUR);
    expect(release.status.message).toMatch(/^ProgressDeadlineExceeded: .*spec.replicas is 1 and not 2/);
  });

  test('a capped size delays no other size, however long its backoff has grown', () => {
    const release = healthy({ strategy: { canary: {} } });
    mutating(release, REPLICA_SETS, capAt(6));
    release.scale(10).run(HOUR).scale(2).run(0);
    expect(release.sizes).toEqual({ 'web:1': 2 });
  });

  test('a capped weight gets a backoff, which an abort does not wait for', () => {
    const release = routed();
    mutating(release, ROUTE.resource, route =>
      route.spec.weighted.services[1].weight > 10 ? routeAt(10) : {},
    );
    release.setImage('web:2').run(5 * MINUTE);
    expect(release.status.message).toContain('cannot write TraefikService "web": the server accepted');
    expect(countOf(release.run(HOUR - 5 * MINUTE), 'TraefikService')).toBeLessThanOrEqual(
      MOST_IN_AN_HOUR + 1,
    );
    expect(release.abort().run(0).weight).toBe(0);
  });

  test("an abort's route that is undone is written again at once when someone gives a command", () => {
    const release = routed().setImage('web:2').run();
    const lift = mutating(release, ROUTE.resource, () => routeAt(50));
    release.abort().run(HOUR);
    expect(release.status.message).toMatch(/^RolloutAborted: .*cannot write TraefikService/);
    lift();
    expect(release.command({ abortedAt: null }).run(0).weight).toBe(0);
  });

  test("a Service's selector that is put back gets a backoff, and status gives the cause", () => {
    const release = healthy({ strategy: { blueGreen: { activeService: 'stable' } } });
    const selector = { 'rollouts-pod-template-hash': release.pinOf('stable') };
    mutating(release, { kind: 'Service' }, () => ({ spec: { selector } }));
    release.setImage('web:2').run(HOUR);
    expect(countOf(release, 'Service')).toBeLessThanOrEqual(MOST_IN_AN_HOUR + 1);
    expect(release.status.message).toContain('spec.selector.rollouts-pod-template-hash is not as written');
  });

  test("a pod's label that is stripped gets a backoff, and status gives the cause", () => {
    const release = healthy({ replicas: 150, strategy: { canary: {} } });
    mutating(release, PODS, () => ({ metadata: { labels: { role: null } } }));
    release.edit({ strategy: { canary: { stableMetadata: ROLE } } }).run(HOUR);
    expect(countOf(release, 'Pod')).toBeLessThanOrEqual(150 * (MOST_IN_AN_HOUR + 1));
    expect(countOf(release, 'Rollout status')).toBeLessThan(6);
    expect(release.status.message).toMatch(/cannot write Pod .*metadata.labels.role is not as written/);
  });

  test("a Rollout's status that is changed gets a backoff, and scaling still works", () => {
    const release = healthy({ strategy: { canary: {} } });
    mutating(release, ROLLOUTS, () => ({ status: { readyReplicas: 1 } }));
    release.scale(6).run(HOUR);
    expect(countOf(release, 'Rollout status')).toBeLessThanOrEqual(MOST_IN_AN_HOUR + 4);
    expect(release.scale(2).run(0).sizes).toEqual({ 'web:1': 2 });
  });
});

describe('a ReplicaSet that is deleted as soon as it is made', () => {
  const creates = release => release.sent.filter(({ action }) => action.verb === 'create').length;

  test('by the garbage collector, as its Rollout was made again behind a silent watch, is made once for the old one', () => {
    const release = healthy({ strategy: { canary: {} } });
    const { server, controller, workloads } = release.cluster;
    const { spec } = release.rollout;
    const handle = server.handle.bind(server);
    const owners = [];
    server.handle = request => {
      if (request.verb === 'create') owners.push(request.body.metadata.ownerReferences[0].uid);
      return handle(request);
    };
    const old = release.rollout.metadata.uid;
    controller.cache.silence('Rollout');
    server.delete(release.target);
    server.create(release.target, { spec: { ...spec, template: templateOf('web:2') } });
    for (let steps = 0; steps < 200; steps++) {
      for (const set of release.replicaSets.filter(set => set.metadata.ownerReferences[0].uid === old))
        server.delete(targetOfStored(REPLICA_SETS, set));
      workloads.step();
      controller.deliver();
      controller.step();
    }
    expect(owners.filter(uid => uid === old)).toHaveLength(1);
    expect(release.sizes).toEqual({ 'web:2': 4 });
  });

  test('by a tool that prunes it gets a backoff, and status gives the cause', () => {
    const release = healthy({ strategy: { canary: {} } });
    const { server } = release;
    const handle = server.handle.bind(server);
    server.handle = request => {
      const outcome = handle(request);
      if (request.verb === 'create') server.delete(request.target);
      return outcome;
    };
    release.sent = [];
    release.setImage('web:2').run(HOUR);
    expect(creates(release)).toBeLessThanOrEqual(MOST_IN_AN_HOUR + 2);
    expect(release.status.message).toContain('it is deleted each time that it is made');
    expect(release.sizes).toEqual({ 'web:1': 4 });
  });
});
