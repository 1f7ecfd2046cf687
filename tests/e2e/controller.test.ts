import {
  DESIRED_REPLICAS,
  INSTANCE_ID_LABEL,
  POD_HASH_LABEL,
  REVISION,
  SCALE_DOWN_DEADLINE,
} from '../../src/api/names.js';
import { AWAITING_CONTROLLER } from '../../src/api/schema/rollout-status.js';
import {
  blueGreen,
  canary,
  e2e,
  HALF_THEN_PAUSE,
  isStatusWrite,
  sleep,
  template,
  waitFor,
  workload,
} from './support/index.js';

e2e('a restarted controller writes nothing, whether a Rollout is idle or mid-canary', async cluster => {
  await Promise.all([
    cluster.deploy(blueGreen()),
    cluster.deploy(canary({ steps: HALF_THEN_PAUSE }, {}, 'api')),
  ]);
  await cluster.update('api', 'web:2', 'Paused');
  await cluster.waitForPods('api', { 'web:1': 1, 'web:2': 1 });
  await cluster.settle();
  await cluster.controller.kill();
  cluster.proxy.reset();
  cluster.controller.start();
  await cluster.controller.waitForPass('web');
  await cluster.controller.waitForPass('api');
  await cluster.settle();
  expect(cluster.proxy.matching(({ method }) => method !== 'GET')).toEqual([]);
});

e2e('SIGTERM lets a write in flight finish, and exits with 0', async cluster => {
  await cluster.deploy(canary());
  let exited;
  cluster.proxy.before({ method: 'POST', path: 'replicasets' }, async () => {
    exited = cluster.controller.kill('SIGTERM');
    await waitFor('the signal to arrive', () => cluster.controller.logs().includes('Stopping'));
    await sleep(300);
  });
  await cluster.setImage('web', 'web:2');
  await waitFor('the controller to exit', () => !cluster.controller.running());
  expect(await exited).toBe(0);
  expect(cluster.proxy.matching({ method: 'POST', path: 'replicasets' }).map(it => it.status)).toEqual([
    201, 201,
  ]);
  expect(cluster.controller.complaints()).toEqual([]);
});

e2e('/healthz answers, and /metrics counts a Rollout until it is deleted', async cluster => {
  const metrics = async () => (await cluster.controller.fetch('metrics')).text();
  expect((await cluster.controller.fetch('healthz')).status).toBe(200);
  await cluster.deploy(canary());
  await cluster.settle();
  expect(await metrics()).toMatch(
    /^rollout_events_total\{.*name="web".*reason="NewReplicaSetCreated".*\} 1$/m,
  );
  expect(await metrics()).toMatch(
    /^controller_clientset_k8s_request_total\{kind="replicasets",verb="Create",status_code="201"\} 1$/m,
  );
  await cluster.delete('Rollout', 'web');
  await waitFor('its series to go', async () => !(await metrics()).includes('name="web"'));
});

for (const [flags, ours, theirs] of [
  [['--instance-id=blue'], 'labelled', 'plain'],
  [[], 'plain', 'labelled'],
] as const) {
  e2e(
    `a controller ${flags[0] ?? 'with no instance id'} runs only the ${ours} Rollout`,
    async cluster => {
      const metadata = { name: 'labelled', labels: { [INSTANCE_ID_LABEL]: 'blue' } };
      await cluster.apply([canary({}, {}, 'plain'), { ...canary({}, {}, 'labelled'), metadata }]);
      await cluster.waitForPhase(ours, 'Healthy');
      await cluster.settle();
      expect((await cluster.rollout(theirs)).status).toEqual({ conditions: [AWAITING_CONTROLLER] });
      expect(await cluster.replicaSets()).toHaveLength(1);
    },
    { flags: [...flags] },
  );
}

/** A finished Rollout as Argo Rollouts can leave it: a hash that we never compute, and three false marks. */
async function leaveArgoState(cluster) {
  const hash = '7c9d5f6b84';
  const rollout = canary({ steps: [{ pause: {} }] }, { progressDeadlineAbort: true });
  const { apiVersion, kind, metadata } = await cluster.apply({
    ...rollout,
    metadata: { name: 'web', annotations: { [REVISION]: '7' } },
  });
  const labels = { app: 'web', [POD_HASH_LABEL]: hash };
  const longAgo = '2024-01-01T00:00:00Z';
  const replicaSet = {
    ...workload('ReplicaSet', 'web', {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { ...template('web'), metadata: { labels } },
    }),
    metadata: {
      name: `web-${hash}`,
      labels,
      annotations: { [REVISION]: '7', [DESIRED_REPLICAS]: '2', [SCALE_DOWN_DEADLINE]: longAgo },
      ownerReferences: [{ apiVersion, kind, name: 'web', uid: metadata.uid, controller: true }],
    },
  };
  await cluster.apply(replicaSet, { manager: 'rollouts-controller' });
  await cluster.waitForPods('web', { 'web:1': 2 });
  const condition = (type, status, reason, message) => ({
    type,
    status,
    reason,
    message,
    lastUpdateTime: longAgo,
    lastTransitionTime: longAgo,
  });
  const timedOut = `ReplicaSet "web-${hash}" has timed out progressing.`;
  await cluster.patchStatus('web', {
    observedGeneration: '1',
    phase: 'Degraded',
    message: `ProgressDeadlineExceeded: ${timedOut}`,
    abort: true,
    abortedAt: longAgo,
    currentPodHash: hash,
    stableRS: hash,
    currentStepHash: '6b9b86fbd5',
    currentStepIndex: 1,
    conditions: [
      condition('Completed', 'True', 'RolloutCompleted', 'RolloutCompleted'),
      condition('Healthy', 'False', 'RolloutHealthy', 'Rollout is not healthy'),
      condition('Progressing', 'False', 'ProgressDeadlineExceeded', timedOut),
      condition('Available', 'True', 'AvailableReason', 'Rollout has minimum availability'),
    ],
  });
  return hash;
}

e2e(
  'a takeover from Argo Rollouts heals a false timeout, with no new ReplicaSet, pod or event',
  async cluster => {
    const hash = await leaveArgoState(cluster);
    const pods = await cluster.podNames();
    cluster.controller.start();
    await cluster.waitForPhase('web', 'Healthy');
    await cluster.settle();
    const { status } = await cluster.rollout('web');
    expect(status).toMatchObject({
      phase: 'Healthy',
      currentPodHash: hash,
      stableRS: hash,
      currentStepIndex: 1,
    });
    expect([status.abort, status.abortedAt]).toEqual([undefined, undefined]);
    const sets = await cluster.replicaSets();
    expect(
      sets.map(({ metadata }) => [metadata.annotations[REVISION], metadata.annotations[SCALE_DOWN_DEADLINE]]),
    ).toEqual([['7', undefined]]);
    expect(await cluster.podNames()).toEqual(pods);
    expect(cluster.proxy.eventReasons()).toEqual([]);
    expect(cluster.proxy.matching(isStatusWrite)).toHaveLength(1);
    await cluster.staysQuiet(1000);
  },
  { controller: false },
);
