import { PODS } from '../../../src/api/resources.js';
import { READY } from '../../../src/sandbox/node/pod.js';
import { e2e, hpa, isReady, service, template, waitFor, workload } from '../support/index.js';

const scenario = (name, body) => e2e(name, body, { controller: false });
const pod = (name, container?, spec?) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels: { app: name } },
  spec: template(name, container, spec).spec,
});
const job = (name, container, spec = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: { backoffLimit: 0, template: template(name, container, { restartPolicy: 'Never' }), ...spec },
});
const until = (cluster, kind, name, check) =>
  waitFor(`${kind} ${name} to pass ${check}`, async () => {
    const object = await cluster.get(kind, name);
    return check(object) && object;
  });
const hasStarted = ({ status }) => status.containerStatuses;

scenario('a Deployment rolls, fills its EndpointSlice, and takes its pods with it', async cluster => {
  await cluster.apply([workload('Deployment', 'web', { replicas: 3 }), service('web', 'web')]);
  await until(cluster, 'Deployment', 'web', ({ status }) => status.availableReplicas === 3);
  await cluster.setImage('web', 'web:2', 'Deployment');
  await waitFor('three new pods behind the Service', async () => {
    const pods = await cluster.list('Pod');
    expect(pods.map(pod => pod.spec.containers[0].image)).toEqual(['web:2', 'web:2', 'web:2']);
    const endpoints = (await cluster.list('EndpointSlice')).flatMap(slice => slice.endpoints);
    expect(endpoints.flatMap(e => e.addresses).sort()).toEqual(pods.map(pod => pod.status.podIP).sort());
    return true;
  });
  await cluster.delete('Deployment', 'web');
  await waitFor('no pods', async () => (await cluster.list('Pod')).length === 0);
});

scenario('broken images and commands never turn Ready, and say why', async cluster => {
  const broken = {
    tag: { image: 'web:error' },
    pull: { image: 'nonexistent:1' },
    run: { command: ['/bad-x'] },
  };
  const seen = {};
  for (const [name, container] of Object.entries(broken)) {
    await cluster.apply(pod(name, container));
    const started = await until(cluster, 'Pod', name, hasStarted);
    seen[name] = [started.status.phase, isReady(started), hasStarted(started)[0].state.waiting?.reason];
  }
  expect(seen).toEqual({
    tag: ['Running', false, undefined],
    pull: ['Pending', false, 'ImagePullBackOff'],
    run: ['Running', false, 'CrashLoopBackOff'],
  });
});

scenario('a Job ends as its command would, or at its deadline', async cluster => {
  await cluster.apply([
    job('passes', { command: ['sh', '-c'], args: ['sleep 1 && exit 0'] }),
    job('fails', { command: ['exit', '1'] }),
    // The Job controller may count the pod that it ended as a failure, and it tests backoffLimit first.
    job('overruns', { command: ['sleep', '6000'] }, { activeDeadlineSeconds: 2, backoffLimit: 6 }),
  ]);
  const verdict = ({ status }) =>
    status.conditions?.find(({ type }) => ['Complete', 'Failed'].includes(type));
  const verdicts = ['passes', 'fails', 'overruns'].map(async name =>
    verdict(await until(cluster, 'Job', name, verdict)),
  );
  expect(await Promise.all(verdicts)).toMatchObject([
    // Kubernetes 1.30 gives no reason for it.
    { type: 'Complete', status: 'True' },
    { type: 'Failed', reason: 'BackoffLimitExceeded' },
    { type: 'Failed', reason: 'DeadlineExceeded' },
  ]);
});

scenario('a readiness gate is left to its owner, and an annotation makes a pod unready', async cluster => {
  const type = 'example.com/gate';
  const gate = ({ status }) => status.conditions.find(condition => condition.type === type)?.status;
  await cluster.apply(pod('web', {}, { readinessGates: [{ conditionType: type }] }));
  const started = await until(cluster, 'Pod', 'web', hasStarted);
  expect([isReady(started), gate(started)]).toEqual([false, undefined]);

  const open = [{ op: 'add', path: '/status/conditions/-', value: { type, status: 'True' } }];
  await cluster.patch('Pod', 'web', open, 'status');
  await until(cluster, 'Pod', 'web', isReady);
  await cluster.patch('Pod', 'web', { metadata: { annotations: { [READY]: 'false' } } });
  expect(gate(await until(cluster, 'Pod', 'web', pod => !isReady(pod)))).toBe('True');
});

scenario('a deleted pod waits for its preStop hook, and goes with a terminal phase', async cluster => {
  const versions = await cluster.history('web', PODS);
  await cluster.apply(pod('web', { lifecycle: { preStop: { exec: { command: ['sleep', '1'] } } } }));
  await until(cluster, 'Pod', 'web', isReady);
  const deletedAt = Date.now();
  await cluster.delete('Pod', 'web');
  await waitFor('the pod to go', async () => (await cluster.list('Pod')).length === 0);
  expect(Date.now() - deletedAt).toBeGreaterThanOrEqual(1000);
  await waitFor('a terminal phase', () => versions.at(-1).status.phase === 'Succeeded');
});

scenario('a disruption budget refuses an eviction until it is removed', async cluster => {
  const spec = { minAvailable: 1, selector: { matchLabels: { app: 'web' } } };
  await cluster.apply(pod('web'));
  await cluster.apply({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'web' },
    spec,
  });
  await until(cluster, 'PodDisruptionBudget', 'web', ({ status }) => status.currentHealthy === 1);
  await expect(cluster.evict('web')).rejects.toMatchObject({ code: 429 });
  await cluster.delete('PodDisruptionBudget', 'web');
  await cluster.evict('web');
  await waitFor('the pod to go', async () => (await cluster.list('Pod')).length === 0);
});

scenario('the real HPA controller scales a Rollout', async cluster => {
  await cluster.apply([
    workload('Rollout', 'web', { replicas: 1, strategy: { canary: {} } }),
    hpa('web', 3, 5),
  ]);
  await until(cluster, 'Rollout', 'web', ({ spec }) => spec.replicas === 3);
});
