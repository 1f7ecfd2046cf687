import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { INSTANCE_ID_LABEL } from '../../../src/api/names.js';
import { declaration, leaseNames } from '../../../src/api/kinds/lease.js';
import { deploy, example, update } from '../mesh/support.js';
import { canary, e2e, HALF_THEN_PAUSE, service, template, waitFor } from '../support/index.js';
import { analysisTemplate, glidepath, jobProvider, reader, scratch } from './support.js';

/** Waits for the explanation to have every part, and checks that its snapshot replays to the same text. */
async function explains(cluster, name, parts: (string | RegExp)[], flags: string[] = []) {
  const file = scratch(cluster, `${name}.json`);
  const live = await waitFor(`the explanation of ${name}`, async () => {
    const { out, err } = await glidepath(cluster, 'explain', name, '--trace', '--save', file, ...flags);
    for (const part of parts) expect(out + err).toMatch(part);
    return out;
  });
  expect(await glidepath(cluster, 'explain', '-f', file, '--trace')).toEqual({ code: 0, out: live, err: '' });
  return readFileSync(file, 'utf8');
}

const deployed = (cluster, name, strategy: object = { steps: HALF_THEN_PAUSE }, spec = {}) =>
  cluster.deploy(canary(strategy, spec, name));

async function updated(cluster, name, container, podSpec = {}) {
  await deployed(cluster, name);
  await cluster.patch('Rollout', name, { spec: { template: template(name, container, podSpec) } });
  const podOf = async ({ status }) =>
    (await cluster.pods(`rollouts-pod-template-hash=${status.currentPodHash}`))[0];
  return podOf(await cluster.waitForRollout(name, 'a new pod', podOf));
}

e2e('explain names the pod that holds an update, and its fault', async cluster => {
  await updated(cluster, 'pull', { image: 'nonexistent:2' });
  await explains(cluster, 'pull', [
    'is Progressing at revision 2, step 1 of 2 (setWeight: 50)',
    /Because +pod pull-\S+: cannot pull image nonexistent:2 \(ImagePullBackOff\)/,
    /Next +in \d+m.*without progress, it turns Degraded/,
    `glidepath abort pull -n ${cluster.namespace}`,
    'FIRED  await-pods: 0 of 1 pod',
  ]);

  await updated(cluster, 'crash', { command: ['sh', '-c', 'exit 3'] });
  await explains(cluster, 'crash', ['container app keeps crashing', 'status 3']);

  await updated(cluster, 'gated', {}, { schedulingGates: [{ name: 'example.com/capacity' }] });
  await explains(cluster, 'gated', [/pod gated-\S+: cannot be scheduled: .*scheduling gates/]);

  // The kubelet's part, which the sandbox does not play.
  const { name, namespace } = (await updated(cluster, 'probe', { image: 'web:bad' })).metadata;
  const message = 'Readiness probe failed: statuscode 503 \u001b[2J';
  const involvedObject = { kind: 'Pod', name, namespace };
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name },
    type: 'Warning',
    involvedObject,
    message,
  });
  await explains(cluster, 'probe', ['has not passed its readiness probe', 'statuscode 503 \\u001b[2J']);
});

e2e('explain names a quota, and a PodDisruptionBudget that holds a restart', async cluster => {
  await deployed(cluster, 'held');
  const spec = { minAvailable: 2, selector: { matchLabels: { app: 'held' } } };
  await cluster.apply({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'keep' },
    spec,
  });
  await cluster.restartPods('held');
  await explains(cluster, 'held', [
    'a restart to replace 2 pods',
    'PodDisruptionBudget keep allows no eviction',
  ]);

  await deployed(cluster, 'web', { maxUnavailable: 0, steps: HALF_THEN_PAUSE });
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'small' },
    spec: { hard: { pods: '4' } },
  });
  await waitFor(
    'the quota',
    async () => (await cluster.get('ResourceQuota', 'small')).status?.used?.pods === '4',
  );
  await cluster.update('web', 'web:2', 'Progressing');
  await explains(cluster, 'web', [/ReplicaSet web-\S+ cannot create pods: .*exceeded quota: small/]);
});

e2e('explain names what is missing or refused, and who must act', async cluster => {
  await cluster.apply(canary({ stableService: 'absent' }, {}, 'lost'));
  await cluster.waitForPhase('lost', 'Degraded');
  await explains(cluster, 'lost', ['a valid spec', 'stableService: Service "absent" not found']);

  const routed = {
    stableService: 'a',
    canaryService: 'b',
    trafficRouting: { nginx: { stableIngress: 'door' } },
  };
  await cluster.apply([service('a', 'web'), service('b', 'web'), canary(routed)]);
  await cluster.waitForPhase('web', 'Degraded');
  await explains(cluster, 'web', ['nginx.stableIngress: Ingress "door" not found']);

  await cluster.apply(canary({}, { template: template('refused', { name: 'Not_A_Name' }) }, 'refused'));
  await cluster.waitForPhase('refused', 'Degraded');
  await explains(cluster, 'refused', ['the API server to accept a write', 'Not_A_Name']);

  await cluster.apply(service('front', 'paused'));
  await deployed(cluster, 'paused', { stableService: 'front', steps: HALF_THEN_PAUSE });
  await cluster.update('paused', 'web:2', 'Paused');
  await explains(cluster, 'paused', ['someone to promote it', 'glidepath promote paused']);

  const limited = await reader(cluster, 'viewer', ['rollouts']);
  const parts = ['CanaryPauseStep', 'glidepath promote paused', /may not read .*replicasets, services,/];
  expect(await explains(cluster, 'paused', parts, limited)).not.toContain('not found');

  expect(await glidepath(cluster, 'explain', 'nobody')).toMatchObject({
    code: 1,
    err: expect.stringContaining('there is no Rollout "nobody"'),
  });
});

e2e('explain names the failing measurement, and its snapshot holds no credential', async cluster => {
  const server = createServer((_, response) => response.end('{"rate": 0.81}')).unref();
  await new Promise<void>(resolve => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/?key=s3cret-query&t={{args.token}}`;
  const web = {
    url,
    jsonPath: '{$.rate}',
    headers: [{ key: 'Authorization', value: 'Bearer s3cret-header' }],
  };
  await cluster.apply([
    analysisTemplate(
      'rate',
      { successCondition: 'result >= 0.95', provider: { web } },
      { args: [{ name: 'token' }] },
    ),
    analysisTemplate('slow', { provider: jobProvider('sleep', '3600') }),
  ]);
  const analysis = { templates: [{ templateName: 'rate' }], args: [{ name: 'token', value: 's3cret-arg' }] };
  const env = [{ name: 'DB_PASSWORD', value: 's3cret-env' }];
  const rollout = canary({ steps: [{ analysis }] }, { template: template('web', { env }) });
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(rollout) };
  await cluster.deploy({ ...rollout, metadata: { name: 'web', annotations } });
  await cluster.update('web', 'web:2', 'Degraded');
  const snapshot = await explains(cluster, 'web', [
    'metric "rate" (1 failed, 0 passed): measured 0.81; successCondition is result >= 0.95',
    'glidepath retry rollout web',
  ]);
  server.close();
  expect(snapshot).toContain('DB_PASSWORD');
  expect(snapshot).not.toContain('s3cret');

  await deployed(cluster, 'job', { steps: [{ analysis: { templates: [{ templateName: 'slow' }] } }] });
  await cluster.update('job', 'web:2', 'Progressing');
  await explains(cluster, 'job', [/AnalysisRun job-\S+ to pass/, /Job \S+ has not finished/]);
});

e2e(
  'explain names an absent controller, and one of another instance id',
  async cluster => {
    const { namespace } = cluster;
    const lease = (instanceId, renewedAgoMs) => ({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        name: leaseNames(instanceId).own,
        annotations: declaration('pod_1', { namespace, instanceId }),
      },
      spec: {
        holderIdentity: 'pod_1',
        leaseDurationSeconds: 600,
        renewTime: new Date(Date.now() - renewedAgoMs).toISOString().replace('Z', '000Z'),
      },
    });
    const labelled = (name, id) => ({
      ...canary({}, {}, name),
      metadata: { name, labels: { [INSTANCE_ID_LABEL]: id } },
    });

    await cluster.apply([lease(namespace, 3_600_000), labelled('web', namespace)]);
    await explains(cluster, 'web', [
      'none is running this Rollout',
      'was last renewed',
      'create-replica-set',
    ]);

    await cluster.apply([lease(undefined, 0), labelled('other', 'nobody-runs-this')]);
    await explains(cluster, 'other', [
      'a controller with instance id "nobody-runs-this"',
      'has no instance id',
    ]);
  },
  { controller: false },
);

e2e('behind Istio, a snapshot gives the same answer, and holds no header value of a route', async cluster => {
  const objects = example('istio');
  const { spec } = objects.find(({ kind }) => kind === 'VirtualService');
  spec.http[0].headers = { request: { set: { authorization: 'Bearer s3cret' } } };
  await deploy(cluster, objects);
  await update(cluster);
  expect(await explains(cluster, 'web', ['is Paused at revision 2'])).not.toContain('s3cret');
});
