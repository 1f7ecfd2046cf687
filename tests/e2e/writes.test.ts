import { decodeMetadata, targetOf } from '../../src/api/object.js';
import { REPLICA_SETS, ROLLOUTS } from '../../src/api/resources.js';
import { applyTo, guardedPatch, set, test as guard } from '../../src/dsl/writes.js';
import { execute } from '../../src/kube/executor.js';
import { e2e, waitFor, workload } from './support/index.js';

const scenario = (name, body) => e2e(name, body, { controller: false });
const observed = raw => ({ metadata: decodeMetadata(raw).right });

scenario('a create never overwrites what exists', async cluster => {
  const stored = observed(await cluster.apply(workload('ReplicaSet', 'web', { replicas: 2 })));
  const body = workload('ReplicaSet', 'web', { replicas: 0 });
  const create = { verb: 'create', target: targetOf(REPLICA_SETS, stored), manager: 'ours', body };
  expect(await execute(cluster.client, create)).toMatchObject({ left: { code: 409 } });
  expect((await cluster.get('ReplicaSet', 'web')).spec.replicas).toBe(2);
});

scenario('an apply outlasts other writers, but does not bring a deleted object back', async cluster => {
  const stored = observed(await cluster.apply(workload('ReplicaSet', 'web', { replicas: 0 })));
  const resize = applyTo(REPLICA_SETS, stored, 'ours', { spec: { replicas: 1 } });
  await cluster.scale('web', 2, 'ReplicaSet');
  expect(await execute(cluster.client, resize)).toMatchObject({ right: [{ spec: { replicas: 1 } }] });
  await cluster.delete('ReplicaSet', 'web');
  expect(await execute(cluster.client, resize)).toMatchObject({ _tag: 'Left' });
  expect(await cluster.replicaSets()).toEqual([]);
});

scenario('a guarded patch passes over scaling, but stops at a command', async cluster => {
  const stored = observed(await cluster.apply(workload('Rollout', 'web', { replicas: 1 })));
  await cluster.patchStatus('web', { message: 'first' });
  const operations = [guard('/status/abort', undefined), set('/status', { message: 'ours' })];
  const write = { ...guardedPatch(ROLLOUTS, stored, 'ours', operations), subresource: 'status' };
  await cluster.scale('web', 2);
  expect(await execute(cluster.client, write)).toMatchObject({ _tag: 'Right' });
  await cluster.abort('web');
  expect(await execute(cluster.client, write)).toMatchObject({ left: { code: 422 } });
  expect((await cluster.rollout('web')).status).toEqual({ message: 'ours', abort: true });
});

e2e('with nothing to do, a controller writes nothing, even after a restart', async cluster => {
  for (let run = 0; run < 2; run++) {
    await waitFor('the controller to start', () => cluster.controller.logs().split('\n').length > run + 1);
    await cluster.settle();
    await cluster.staysQuiet(500);
    expect(cluster.controller.rssMiB()).toBeLessThan(130);
    await cluster.controller.restart();
  }
  expect(cluster.proxy.writes()).toEqual([]);
});
