import { JOBS, REPLICA_SETS } from '../../src/api/resources.js';
import { standIn } from '../unit/integrations/stand-in.js';
import { web } from './analysis/runs.js';
import { becomes } from './gitops/rig/serving.js';
import { ENDLESS, hooksExample, ledgerOf } from './support/hooks.js';
import { e2e, imageOf, waitFor, type Cluster } from './support/index.js';
import { passJobs, runningJobs } from './switch/support.js';

const NAME = 'hooks';
const [FIRST, SECOND, THIRD] = ['nginx:1.27-alpine', 'nginx:1.28-alpine', 'nginx:1.29-alpine'];
const SMOKE_TEST = 'smoke-test busybox:1.37';

const containerOf = job => job.spec.template.spec.containers[0];
const isDone = ({ status }) => status.conditions?.some(({ type }) => /^(Complete|Failed)$/.test(type));
/** One etcd orders the versions of all kinds. */
const versionOf = ({ metadata }) => Number(metadata.resourceVersion);
const says = (cluster: Cluster, message: RegExp) =>
  cluster.waitForRollout(NAME, String(message), ({ status }) => message.test(status.message));

/** Follows every Job and ReplicaSet from now on, those that are deleted too. */
async function follow(cluster: Cluster) {
  const [versions, sets] = [
    await cluster.history(undefined, JOBS),
    await cluster.history(undefined, REPLICA_SETS),
  ];
  const jobs = () => [...new Map(versions.map(job => [job.metadata.uid, job])).values()];
  const ofJob = job => versions.filter(({ metadata }) => metadata.uid === job.metadata.uid);
  const titles = () => jobs().map(job => `${containerOf(job).name} ${imageOf(job)}`);
  return {
    jobs,
    ran: (...expected: string[]) => becomes('the Jobs', titles, expected),
    madeAt: job => versionOf(ofJob(job)[0]),
    doneAt: job => versionOf(ofJob(job).find(isDone)),
    firstPodAt: (image: string) =>
      Math.min(...sets.filter(set => imageOf(set) === image && set.spec.replicas > 0).map(versionOf)),
  };
}

e2e('the hooks example deploys, releases, retries a failed migration and cleans up', async cluster => {
  const cache = await standIn(() => ({ status: 204 }));
  const purges = () => cache.requests.map(({ body }) => JSON.parse(body));
  const { jobs, ran, madeAt, doneAt, firstPodAt } = await follow(cluster);

  const first = (await cluster.deploy(hooksExample())).status.stableRS;
  const deployed = [`migrate ${FIRST}`, SMOKE_TEST, 'purge-cache busybox:1.37'];
  await ran(...deployed);
  const [migration, smokeTest, purge] = jobs();
  const moments = [doneAt(migration), firstPodAt(FIRST), madeAt(smokeTest), doneAt(smokeTest), madeAt(purge)];
  expect(moments).toEqual(moments.toSorted((a, b) => a - b));

  const jsonBody = { image: '{{args.image}}', from: '{{args.stable-hash}}', to: '{{args.pod-hash}}' };
  await cluster.patch('AnalysisTemplate', 'purge-cache', {
    spec: {
      args: ['image', 'stable-hash', 'pod-hash'].map(name => ({ name })),
      metrics: [web('purge', { url: cache.url, method: 'POST', jsonBody })],
    },
  });
  await cluster.update(NAME, SECOND, 'Paused');
  expect(purges()).toEqual([]);
  await cluster.promote(NAME);
  const second = (await cluster.waitForPhase(NAME, 'Healthy')).status.stableRS;
  await becomes('the purges', purges, [{ image: SECOND, from: first, to: second }]);

  await cluster.apply(hooksExample({ migrate: ['false'] })[0]);
  const failed = await cluster.update(NAME, THIRD, 'Degraded');
  expect(failed.status.message).toMatch(/^RolloutAborted: .* revision 3: Before hook failed/);
  const attempt = [`migrate ${THIRD}`, `clean-up ${THIRD}`];
  await ran(...deployed, `migrate ${SECOND}`, ...attempt);
  expect(firstPodAt(THIRD)).toBe(Infinity);
  expect(await (await cluster.controller.fetch('metrics')).text()).toMatch(
    /^glidepath_aborts_total\{cause="Hook"\} 1$/m,
  );

  await cluster.apply(hooksExample()[0]);
  await cluster.retry(NAME);
  await cluster.waitForPods(NAME, { [SECOND]: 3, [THIRD]: 1 });
  await cluster.abort(NAME);
  await ran(...deployed, `migrate ${SECOND}`, ...attempt, ...attempt);
  await cluster.waitForPods(NAME, { [SECOND]: 4 });
  expect(containerOf(jobs().at(-1)).command[1]).toBe(`Cleaning up after ${failed.status.currentPodHash}`);
  const ids = jobs().flatMap(job => containerOf(job).env?.[0].value ?? []);
  expect(new Set(ids).size).toBe(4);

  await waitFor('the clean-up to pass', async () =>
    (await ledgerOf(cluster)).some(({ hook, state }) => hook === 'on-abort' && state === 'Passed'),
  );
  await cluster.settle();
  await cluster.staysQuiet(1000);
  expect(cluster.proxy.eventReasons()).toEqual(
    expect.arrayContaining(['HookStarted', 'HookPassed', 'HookFailed']),
  );
  expect([purges().length, cluster.proxy.requests.filter(({ status }) => status === 403)]).toEqual([1, []]);
  cache.close();
});

e2e('a full promote, an abort and a newer image neither stop a migration nor get past it', async cluster => {
  const objects = hooksExample({ migrate: ENDLESS });
  const { annotations } = objects.at(-1).metadata;
  delete annotations['glidepath.dev/after'];
  await cluster.deploy([...objects.slice(0, -1), { ...objects.at(-1), metadata: { name: NAME } }]);
  const { jobs, ran, madeAt, doneAt, firstPodAt } = await follow(cluster);
  await cluster.apply(objects);
  await cluster.setImage(NAME, SECOND);
  const [pod] = await runningJobs(cluster, 1);

  await cluster.promoteFull(NAME);
  await cluster.settle();
  await says(cluster, /before hook of revision 2 is running/);
  await cluster.abort(NAME);
  await says(cluster, /^RolloutAborted.*on-abort hook of revision 2 is waiting for AnalysisRun/);
  await cluster.setImage(NAME, THIRD);
  await says(cluster, /before hook of revision 3 is waiting for the on-abort hook of revision 2/);
  await cluster.settle();
  await ran(`migrate ${SECOND}`);
  expect((await runningJobs(cluster, 1))[0].metadata.uid).toBe(pod.metadata.uid);

  await cluster.apply(hooksExample()[0]);
  await passJobs(cluster, 1);
  await cluster.waitForPhase(NAME, 'Paused');
  await cluster.waitForPods(NAME, { [FIRST]: 3, [THIRD]: 1 });
  await ran(`migrate ${SECOND}`, `clean-up ${SECOND}`, `migrate ${THIRD}`);
  const moments = [...jobs().flatMap(job => [madeAt(job), doneAt(job)]), firstPodAt(THIRD)];
  expect(moments).toEqual(moments.toSorted((a, b) => a - b));
  expect([firstPodAt(SECOND), jobs().map(({ status }) => status.succeeded)]).toEqual([Infinity, [1, 1, 1]]);
});

e2e('a migration with a TTL of 0 that ends while the controller is dead runs once', async cluster => {
  const [migrate, , , , rollout] = hooksExample({ migrate: ENDLESS });
  const { spec } = migrate.spec.metrics[0].provider.job;
  spec.ttlSecondsAfterFinished = 0;
  rollout.metadata.annotations = { 'glidepath.dev/before': 'migrate' };
  const { jobs, ran } = await follow(cluster);
  await cluster.apply([migrate, rollout]);
  await runningJobs(cluster, 1);
  await cluster.controller.kill();
  await passJobs(cluster, 1);
  await waitFor('the migration to end', () => isDone(jobs()[0]));

  // Once a later Job has met its TTL, Kubernetes has had its chance to delete the migration.
  const containers = [{ name: 'witness', image: 'busybox', command: ['true'] }];
  const witness = { ...spec, template: { spec: { restartPolicy: 'Never', containers } } };
  await cluster.apply({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'witness' }, spec: witness });
  await becomes('the Jobs that are left', async () => (await cluster.list('Job')).map(imageOf), [FIRST]);

  cluster.controller.start();
  await cluster.waitForPhase(NAME, 'Healthy');
  await becomes('the Jobs', () => cluster.list('Job'), []);
  await cluster.settle();
  await ran(`migrate ${FIRST}`, 'witness busybox');
});

e2e(
  "terminating a hook's run, deleting the run and deleting the Rollout each stop its Job",
  async cluster => {
    const [migrate, , , , rollout] = hooksExample({ migrate: ENDLESS });
    rollout.metadata.annotations = { 'glidepath.dev/before': 'migrate' };
    const { jobs, firstPodAt } = await follow(cluster);
    const run = async () => (await ledgerOf(cluster))[0].run;
    const pods = () => cluster.pods('job-name');
    await cluster.apply([migrate, rollout]);
    await runningJobs(cluster, 1);

    await cluster.patch('AnalysisRun', await run(), { spec: { terminate: true } });
    await says(cluster, /^RolloutAborted.*someone terminated it/);
    await runningJobs(cluster, 0);

    await cluster.retry(NAME);
    const [{ metadata }] = await runningJobs(cluster, 1);
    await cluster.delete('AnalysisRun', await run());
    await waitFor('its pod to go', async () => !(await cluster.podNames()).includes(metadata.name));
    await runningJobs(cluster, 1);
    await becomes('the Jobs', () => jobs().length, 3);
    const [terminated, deleted, again] = jobs().map(job => containerOf(job).env[0].value);
    expect([deleted === terminated, again === deleted]).toEqual([false, true]);

    await cluster.delete('Rollout', NAME);
    await becomes('the pods', pods, []);
    expect(firstPodAt(FIRST)).toBe(Infinity);
  },
);
