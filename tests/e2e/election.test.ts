import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { launch } from '../../src/sandbox/process.js';
import { CLI, e2e, isWrite, sleep, waitFor, workload } from './support/index.js';

const LEASES = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' };
const LOCK = 'argo-rollouts-controller-lock';
const timing = (lease, deadline) => [
  `--leader-election-lease-duration=${lease}s`,
  `--leader-election-renew-deadline=${deadline}s`,
  '--leader-election-retry-period=500ms',
];
/** Long enough that only a release, never expiry, can explain a handover within a test. */
const PATIENT = timing(300, 200);

/** Declares a test that starts its own replicas. Their Lease is in the test's namespace. */
function election(name, body) {
  const run = async cluster => {
    const children = [];
    const start = async (...flags) => {
      const logFile = join(dirname(cluster.kubeconfig), `${cluster.namespace}.${children.length}.log`);
      const command = [process.execPath, CLI, 'controller', ...cluster.controller.flags, '--leader-elect'];
      const env = { POD_NAMESPACE: cluster.namespace };
      const child = launch({ name: 'replica', command: [...command, ...flags], logFile, env });
      children.push(child);
      const logs = () => readFileSync(logFile, 'utf8');
      const says = pattern => waitFor(`${pattern} in the log`, () => expect(logs()).toMatch(pattern) ?? true);
      await says(/Controller started/);
      const get = async path =>
        (await fetch(`http://127.0.0.1:${new RegExp(`${path}Port=(\\d+)`).exec(logs())[1]}/${path}`)).text();
      return { ...child, logs, says, get };
    };
    try {
      await body(cluster, start);
    } finally {
      await Promise.all(children.map(child => child.kill()));
    }
  };
  e2e(name, run, { controller: false });
}

/** A Lease as Argo Rollouts writes it. Its times are long past, which must not matter. */
const argoLease = (holderIdentity, leaseDurationSeconds, name = LOCK) => ({
  apiVersion: LEASES.apiVersion,
  kind: 'Lease',
  metadata: { name },
  spec: { holderIdentity, leaseDurationSeconds, renewTime: '2001-01-01T00:00:00.000000Z' },
});
const argoPod = (name, ...args) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec: { containers: [{ name: 'controller', image: 'argo-rollouts', args }] },
});
const canary = () => workload('Rollout', 'web', { strategy: { canary: { steps: [{ pause: {} }] } } });
const objectWrites = cluster => cluster.proxy.matching(r => isWrite(r) && !r.path.includes('/leases'));

election(
  'a standby serves its ports, and takes over after SIGTERM on a fresh list',
  async (cluster, start) => {
    const first = await start(...PATIENT);
    await first.says(/Leading/);
    expect((await cluster.get(LEASES, LOCK)).spec.holderIdentity).toMatch(/^.+_[\da-f-]{36}$/);
    await cluster.apply(canary());
    await cluster.waitForPhase('web', 'Healthy');

    // The standby's watches deliver nothing, so its cache still shows the first revision when it is elected.
    cluster.proxy.reset();
    const second = await start(...PATIENT);
    await second.says(/Standing by.*is held by/);
    expect(await second.get('healthz')).toBe('ok\n');
    expect(await second.get('metrics')).toMatch(/^glidepath_leader 0$/m);
    await waitFor(
      'a warm cache',
      () => cluster.proxy.matching(r => r.watch && /rollouts/.test(r.path)).length,
    );
    const watches = cluster.proxy.matching(request => request.watch);
    cluster.proxy.holdWatches(request => watches.includes(request));
    await cluster.setImage('web', 'web:2');
    await cluster.waitForPhase('web', 'Paused');

    await first.kill('SIGTERM');
    expect(await first.exited).toBe(0);
    await second.says(/Leading/);
    await cluster.promote('web');
    await cluster.waitForPhase('web', 'Healthy');
    expect(await cluster.replicaSets()).toHaveLength(2);
    expect(second.logs()).not.toMatch(/create ReplicaSet|level=(warn|error)/);
    expect(await second.get('metrics')).toMatch(/^glidepath_leader 1$/m);
  },
);

election('a leader frozen past its lease sends nothing that it had queued', async (cluster, start) => {
  // At this rate the writes for six Rollouts wait in the limiter, while renewals must not.
  const frozen = await start(...timing(7, 6), '--qps=2', '--burst=20');
  await frozen.says(/Leading/);
  await cluster.apply([...'abcdef'].map(name => workload('Rollout', name, { strategy: { canary: {} } })));
  await waitFor('a backlog', () => objectWrites(cluster).length >= 12);
  process.kill(frozen.pid, 'SIGSTOP');

  const heir = await start(...PATIENT);
  await heir.says(/Leading/);
  await heir.kill();
  await cluster.settle();
  cluster.proxy.reset();
  process.kill(frozen.pid, 'SIGCONT');
  expect(await frozen.exited).toBe(1);
  expect(frozen.logs()).toMatch(/no longer the leader/);
  expect(cluster.proxy.matching(request => request.method !== 'GET')).toEqual([]);
});

election("Argo Rollouts' Lease holds us off for as long as it is renewed", async (cluster, start) => {
  await cluster.apply([argoLease('argo-1_id', 300), canary()]);
  const ours = await start(...PATIENT);
  await ours.says(/Standing by.*argo-1_id/);
  await sleep(1000);
  expect(cluster.proxy.writes()).toEqual([]);
  await cluster.apply(argoLease('argo-1_id', 1));
  await cluster.waitForPhase('web', 'Healthy');

  // A deleted Lease is made again, and one that is taken from us ends the process.
  await cluster.delete(LEASES, LOCK);
  await waitFor('the Lease', () => cluster.get(LEASES, LOCK));
  await cluster.apply(argoLease('argo-2_id', 300));
  expect(await ours.exited).toBe(1);
  expect((await cluster.get(LEASES, LOCK)).spec.holderIdentity).toBe('argo-2_id');
});

election(
  'under the one Lease name of Argo Rollouts 1.9, only the same instance waits',
  async (cluster, start) => {
    await cluster.apply([argoPod('argo-1', '--instance-id', 'blue'), argoLease('argo-1_id', 300)]);
    const ids = ['blue', 'green', ''];
    const [blue, green, plain] = await Promise.all(ids.map(id => start(...PATIENT, `--instance-id=${id}`)));
    await blue.says(/Standing by.*argo-1_id/);
    await green.says(/Leading.*controller-lock-green /);
    await plain.says(/Leading.*controller-lock\.glidepath /);
    expect((await cluster.get(LEASES, LOCK)).spec.holderIdentity).toBe('argo-1_id');
  },
);

election(
  'we give way to a controller in another namespace only if it covers ours',
  async (cluster, start) => {
    // An instance id keeps this test's Leases apart from the others', as an administrator sees them all.
    const id = cluster.namespace;
    const flags = [...PATIENT, '--kubeconfig', cluster.kubeconfig, `--instance-id=${id}`];
    const elsewhere = new cluster.constructor(cluster.client, `${id}-argo`);
    await elsewhere.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: elsewhere.namespace } });
    await waitFor('a pod to be admitted', () => elsewhere.apply(argoPod('narrow', '--namespaced')));
    await elsewhere.apply(argoLease('narrow_id', 300, `${LOCK}-${id}`));
    const first = await start(...flags);
    await first.says(/Leading/);

    await elsewhere.apply(argoLease('wide_id', 300, `${LOCK}-${id}`));
    expect(await first.exited).toBe(1);
    const second = await start(...flags);
    await second.says(new RegExp(`Standing by.*Lease ${elsewhere.namespace}/.* held by wide_id`));
    await elsewhere.apply(argoLease('wide_id', 1, `${LOCK}-${id}`));
    await second.says(/Leading/);
  },
);
