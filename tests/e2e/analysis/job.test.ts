import { e2e, waitFor } from '../support/index.js';
import { ended, job, run, statusWhen } from './runs.js';

/** A metric whose Job has more fields, of its spec and of its pods' spec and annotations. */
function jobWith(command, { spec = {}, pod = {}, annotations = {} }) {
  const metric = job('job', { command });
  const { template, ...own } = metric.provider.job.spec;
  const fuller = {
    ...own,
    ...spec,
    template: { metadata: { annotations }, spec: { ...template.spec, ...pod } },
  };
  return { ...metric, provider: { job: { spec: fuller } } };
}

const first = (cluster, kind) => waitFor(`a ${kind}`, async () => (await cluster.list(kind))[0]);
const says = async (cluster, name, cause) =>
  expect(await statusWhen(cluster, name, status => cause.test(status.message))).toMatchObject({
    phase: 'Running',
  });

e2e('a run whose only Job fails within failureLimit is Inconclusive', async cluster => {
  await cluster.apply(run('run', [job('job', { command: ['false'] }, { count: 1, failureLimit: 1 })]));
  expect(await ended(cluster, 'run')).toMatchObject({
    phase: 'Inconclusive',
    message: expect.stringContaining('no passing measurement (1 failed'),
  });
});

e2e('a Job that finishes while the controller is down gets its TTL only after its verdict', async cluster => {
  await cluster.apply(run('run', [jobWith(['sleep', '5'], { spec: { ttlSecondsAfterFinished: 0 } })]));
  await statusWhen(cluster, 'run', status => status.metricResults);
  await cluster.controller.kill();
  await waitFor('the Job to finish', async () => (await first(cluster, 'Job')).status.completionTime);
  expect((await first(cluster, 'Job')).spec.ttlSecondsAfterFinished).toBeUndefined();
  cluster.controller.start();

  expect(await ended(cluster, 'run')).toMatchObject({ phase: 'Successful' });
  await waitFor('the TTL to apply', async () =>
    (await cluster.list('Job')).every(({ spec }) => spec.ttlSecondsAfterFinished === 0),
  );
  expect(cluster.proxy.matching({ method: 'POST', path: 'jobs' })).toHaveLength(1);
});

e2e(
  'a Job past its deadline fails the run while its pod is still terminating',
  async cluster => {
    const stuck = {
      spec: { activeDeadlineSeconds: 4 },
      pod: { terminationGracePeriodSeconds: 3600 },
      annotations: { 'sandbox.glidepath.dev/stop-delay': '1h' },
    };
    await cluster.apply(run('run', [jobWith(['sleep', '1000'], stuck)]));
    expect((await ended(cluster, 'run')).phase).toBe('Failed');
    expect((await first(cluster, 'Job')).status.conditions.map(({ type }) => type)).toEqual([
      'FailureTarget',
    ]);
    const { metadata } = await first(cluster, 'Pod');
    await cluster.patch('Pod', metadata.name, { metadata: { annotations: null } });
  },
  { sinceMinor: 31 },
);

e2e('an Indexed Job runs, whatever its metric is called', async cluster => {
  const indexed = jobWith(['true'], { spec: { completionMode: 'Indexed', completions: 2, parallelism: 2 } });
  await cluster.apply(run('run', [{ ...indexed, name: 'smoke.tests.of.the.checkout.and.the.basket' }]));
  expect((await ended(cluster, 'run')).phase).toBe('Successful');
});

e2e('a run says that its Job is suspended, until it is resumed', async cluster => {
  await cluster.apply(run('run', [jobWith(['sleep', '1000'], { spec: { suspend: true } })]));
  await says(cluster, 'run', /it is suspended/);
  await cluster.patch('Job', (await first(cluster, 'Job')).metadata.name, { spec: { suspend: false } });
  await statusWhen(cluster, 'run', status => status.phase === 'Running' && !status.message);
});

e2e("a run says that its Job's pod cannot be scheduled", async cluster => {
  await cluster.apply(run('run', [jobWith(['true'], { pod: { schedulingGates: [{ name: 'later' }] } })]));
  await says(cluster, 'run', /cannot be scheduled: .*scheduling gates/);
});

e2e("a run says that quota refuses its Job's pods, and passes once there is room", async cluster => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'none' } };
  await cluster.apply({ ...quota, spec: { hard: { pods: '0' } } });
  await waitFor('the quota to count', async () => (await first(cluster, 'ResourceQuota')).status.hard);
  await cluster.apply(run('run', [jobWith(['true'], {})]));
  await says(cluster, 'run', /its pods are refused: exceeded quota: none/);
  await cluster.delete('ResourceQuota', 'none');
  const { phase, message } = await ended(cluster, 'run');
  expect([phase, message]).toEqual(['Successful', undefined]);
});

e2e("a run names the volume, and then the Secret, that its Job's pod lacks", async cluster => {
  const annotations = { 'sandbox.glidepath.dev/start-delay': '1h' };
  await cluster.apply(run('run', [jobWith(['true'], { annotations })]));
  // The simulated node mounts nothing, so the test speaks for the kubelet.
  const { name, namespace, uid } = (await first(cluster, 'Pod')).metadata;
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: 'mount' },
    involvedObject: { kind: 'Pod', name, namespace, uid },
    type: 'Warning',
    reason: 'FailedMount',
    message: 'configmap "cases" not found',
  });
  await says(cluster, 'run', /FailedMount.*configmap "cases" not found/);

  const waiting = { reason: 'CreateContainerConfigError', message: 'secret "db" not found' };
  const containerStatuses = [{ name: 'check', state: { waiting } }];
  await cluster.patch('Pod', name, { status: { containerStatuses } }, 'status');
  await says(cluster, 'run', /container check cannot start.*secret "db" not found/);
});
