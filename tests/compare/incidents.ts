// The five failures that the project exists to end, put to each controller. tests/e2e holds Glidepath to more.
import type { Json } from '../e2e/support/api.js';
import type { Cluster } from '../e2e/support/cluster.js';
import { isWrite } from '../e2e/support/proxy.js';
import { sleep, waitFor } from '../e2e/support/wait.js';
import { canary, hpa } from '../e2e/support/workloads.js';
import { openNamespace, type Arena, type Contender } from './arena.js';
import { manifestsOf } from './manifests.js';

const DEADLINE_SECONDS = 30;
const PAST_THE_DEADLINE_MS = (DEADLINE_SECONDS + 10) * 1000;
const PATIENCE_MS = 120_000;

/** Sets the scene, calls `begin`, and returns the symptoms that only it can see. */
type Incident = (cluster: Cluster, begin: () => Promise<void>) => Promise<string[]>;

const unless = (happens: Promise<unknown>, symptom: string) =>
  happens.then(
    () => [],
    () => [symptom],
  );

/** Healthy, with just so many pods of one image and none of another. */
const arrives = (cluster: Cluster, name: string, image: string, replicas: number) =>
  waitFor(
    `${name} to arrive`,
    async () => {
      const { spec, status } = await cluster.rollout(name);
      const counts = [spec.replicas, status.replicas, status.updatedReplicas, status.availableReplicas];
      const isThere = status.phase === 'Healthy' && counts.every(count => count === replicas);
      await sleep(2000);
      return (
        isThere &&
        (await cluster.get('ReplicaSet', `${name}-${status.stableRS}`)).spec.template.spec.containers[0]
          .image === image
      );
    },
    PATIENCE_MS,
  );

async function finishUpdate(cluster: Cluster, manifests: Json[]) {
  await cluster.deploy(manifests);
  await cluster.update('web', 'web:v2', 'Paused');
  await cluster.promote('web');
  await arrives(cluster, 'web', 'web:v2', manifests.at(-1).spec.replicas);
  await cluster.settle(3000);
}

/** Watch events reach the controller up to a second late, as they do on a busy cluster. */
function withLaggingWatches(cluster: Cluster, work: () => Promise<unknown>) {
  const lag = async () => {
    const lift = cluster.proxy.holdWatches();
    await sleep(1000);
    lift();
    await sleep(50);
  };
  return cluster.meanwhile(0, lag, work);
}

const scaledAfterCompletion: Incident = async (cluster, begin) => {
  const steps = [{ setWeight: 50 }, { pause: {} }];
  await finishUpdate(cluster, [hpa('web', 2, 2), canary({ steps }, { progressDeadlineAbort: true })]);
  await cluster.backdate('web');
  await cluster.settle(3000);
  await begin();
  const scaling = withLaggingWatches(cluster, async () => {
    for (const replicas of [5, 3, 6, 2, 4]) {
      await cluster.apply(hpa('web', replicas, replicas));
      await arrives(cluster, 'web', 'web:v2', replicas);
    }
  });
  return unless(scaling, 'did not follow its HPA');
};

const manyUpdatesAtOnce: Incident = async (cluster, begin) => {
  const names = Array.from({ length: 20 }, (_, index) => `web${index}`);
  const each = action => Promise.all(names.map(action));
  const steps = [{ setWeight: 50 }, { pause: { duration: 1 } }];
  for (const name of names) await cluster.apply([hpa(name, 2, 2), canary({ steps }, {}, name)]);
  for (const name of names) await cluster.waitForPhase(name, 'Healthy');
  await begin();
  let stuck: unknown[];
  await withLaggingWatches(cluster, async () => {
    await each(name => cluster.setImage(name, 'web:v2'));
    await each(name => cluster.apply(hpa(name, 3, 3)));
    stuck = (await each(name => unless(arrives(cluster, name, 'web:v2', 3), name))).flat();
  });
  await each(name => cluster.delete('HorizontalPodAutoscaler', name));
  return stuck.length > 0 ? [`${stuck.length} of ${names.length} did not finish`] : [];
};

const abortAfterPromotion: Incident = async (cluster, begin) => {
  const strategy = { steps: [{ setWeight: 5 }, { pause: {} }] };
  const spec = { replicas: 3, revisionHistoryLimit: 1 };
  await finishUpdate(
    cluster,
    manifestsOf('web', { kind: 'routed', router: 'istio-subsets', services: false, spec, strategy }),
  );
  await begin();
  await cluster.abort('web');
  await sleep(60_000);
  const writes = cluster.proxy.writes().filter(({ path }) => path.includes('replicasets')).length;
  return writes > 0 ? [`${writes} writes to ReplicaSets in a minute`] : [];
};

const timedOutWhileHealthy =
  (shape: Json, losesPods: boolean): Incident =>
  async (cluster, begin) => {
    const strict = { revisionHistoryLimit: 0, progressDeadlineAbort: true };
    const spec = { replicas: 2, progressDeadlineSeconds: DEADLINE_SECONDS, ...strict };
    await finishUpdate(cluster, manifestsOf('web', { ...shape, spec }));
    await begin();
    const [evicted, unready] = await cluster.podNames();
    if (losesPods) await Promise.all([cluster.evict(evicted), cluster.setReady(unready, false)]);
    await sleep(PAST_THE_DEADLINE_MS);
    if (losesPods) await cluster.setReady(unready, null);
    return unless(arrives(cluster, 'web', 'web:v2', 2), 'did not return to Healthy');
  };

const NGINX_CANARY = {
  kind: 'routed',
  router: 'nginx',
  strategy: {
    maxSurge: '25%',
    maxUnavailable: 0,
    canaryMetadata: { labels: { role: 'canary' } },
    stableMetadata: { labels: { role: 'stable' } },
    analysis: {
      templates: [{ templateName: 'watch' }],
      args: [{ name: 'verdict', value: '1' }],
      startingStep: 1,
    },
    steps: [{ setWeight: 10 }, { pause: {} }],
  },
};
const BLUE_GREEN = {
  kind: 'blue-green',
  strategy: { autoPromotionEnabled: false, scaleDownDelaySeconds: 1 },
};

const newOnSlowApi =
  (othersWrite: boolean): Incident =>
  async (cluster, begin) => {
    await begin();
    cluster.proxy.delay(isWrite, 4000);
    await cluster.apply(canary({ steps: [{ setWeight: 20 }, { pause: {} }] }, { replicas: undefined }));
    const touch = async (round: number) =>
      othersWrite && cluster.patch('Rollout', 'web', { metadata: { annotations: { seen: String(round) } } });
    const starting = cluster.meanwhile(3000, touch, () => arrives(cluster, 'web', 'web:1', 1));
    return unless(starting, `not Healthy after ${PATIENCE_MS / 1000} s`);
  };

const INCIDENTS: Record<string, Incident> = {
  'Scaled after completion': scaledAfterCompletion,
  'Many updates at once': manyUpdatesAtOnce,
  'Abort after promotion': abortAfterPromotion,
  'Timed out while healthy: a canary, left alone': timedOutWhileHealthy(NGINX_CANARY, false),
  'Timed out while healthy: a canary that loses pods': timedOutWhileHealthy(NGINX_CANARY, true),
  'Timed out while healthy: blue-green that loses pods': timedOutWhileHealthy(BLUE_GREEN, true),
  'New Rollout on a slow API: alone': newOnSlowApi(false),
  'New Rollout on a slow API: another writer every 3 s': newOnSlowApi(true),
};

async function symptomsOf(arena: Arena, who: Contender, namespace: string, incident: Incident) {
  const cluster = await openNamespace(arena, who, namespace, { proxied: true });
  let versions: Json[];
  const symptoms = await incident(cluster, async () => {
    cluster.proxy.reset();
    versions = await cluster.history(undefined);
  });
  const degraded = versions.filter(({ status }) => status?.phase === 'Degraded');
  const reasons = new Set(degraded.map(({ status }) => status.message.split(':')[0]));
  const conflicts = cluster.proxy.refusedWrites().filter(({ status }) => status === 409).length;
  const stillDegraded = (await cluster.list('Rollout')).some(({ status }) => status?.phase === 'Degraded');
  return [
    ...symptoms,
    ...(reasons.size > 0
      ? [`Degraded (${[...reasons].join(', ')})${stillDegraded ? ' to the end' : ' for a time'}`]
      : []),
    ...(conflicts > 0 ? [`${conflicts} of ${cluster.proxy.writes().length} writes conflicted`] : []),
  ];
}

const AT_ONCE = 3;

/** Passes if every incident could be staged and Glidepath shows no symptom. The peer's are only reported. */
export async function runIncidents(arena: Arena) {
  const waiting = Object.entries(INCIDENTS);
  const list = (symptoms: string[]) => symptoms.join('; ') || 'no symptom';
  let passed = true;
  const stage = async () => {
    while (waiting.length > 0) {
      const [title, incident] = waiting.pop();
      const number = waiting.length;
      const run = (who: Contender) =>
        symptomsOf(arena, who, `${who}-${number}`, incident).catch(error => {
          passed = false;
          return [`DID NOT RUN: ${error.message}`];
        });
      const [ours, theirs] = await Promise.all([run('glidepath'), run('peer')]);
      console.log(`${title}\n  Glidepath: ${list(ours)}\n  The peer:  ${list(theirs)}`);
      passed &&= ours.length === 0;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, stage));
  return passed;
}
