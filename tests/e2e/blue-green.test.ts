import { POD_HASH_LABEL, SCALE_DOWN_DEADLINE } from '../../src/api/names.js';
import { blueGreen, e2e, imageOf, waitFor } from './support/index.js';

const selected = async cluster => [
  await cluster.selectedImage('active'),
  await cluster.selectedImage('preview'),
];
const MANUAL = { autoPromotionEnabled: false };

e2e('a small preview grows to full size before the active Service switches', async cluster => {
  await cluster.deploy(
    blueGreen({ ...MANUAL, previewReplicaCount: 1, scaleDownDelaySeconds: 1 }, { replicas: 3 }),
  );
  expect(await selected(cluster)).toEqual(['web:1', 'web:1']);
  const { status } = await cluster.update('web', 'web:2', 'Paused');
  expect(status).toMatchObject({ message: 'BlueGreenPause', HPAReplicas: 3 });
  await cluster.waitForPods('web', { 'web:1': 3, 'web:2': 1 });
  expect(await selected(cluster)).toEqual(['web:1', 'web:2']);

  let availableAtSwitch;
  cluster.proxy.before({ method: 'PATCH', path: 'services/active' }, async () => {
    availableAtSwitch = (await cluster.replicaSets()).map(set => set.status.availableReplicas);
  });
  await cluster.promote('web');
  await cluster.waitForPhase('web', 'Healthy');
  expect(availableAtSwitch).toEqual([3, 3]);
  expect(await selected(cluster)).toEqual(['web:2', 'web:2']);
  await cluster.waitForPods('web', { 'web:2': 3 });
  await cluster.settle();
  await cluster.staysQuiet(1000);
});

e2e('autoPromotionSeconds holds the preview for that long', async cluster => {
  await cluster.deploy(blueGreen({ autoPromotionSeconds: 3 }));
  const versions = await cluster.history('web');
  await cluster.update('web', 'web:2');
  const [{ startTime }] = versions.find(it => it.status.pauseConditions).status.pauseConditions;
  const switched = cluster.proxy.matching({ method: 'PATCH', path: 'services/active' }).at(-1);
  expect(switched.at - Date.parse(startTime)).toBeGreaterThanOrEqual(3000);
  expect(await selected(cluster)).toEqual(['web:2', 'web:2']);
});

e2e('scaleDownDelayRevisionLimit cuts the delay short for the oldest revision', async cluster => {
  await cluster.deploy(blueGreen({ scaleDownDelaySeconds: 3600, scaleDownDelayRevisionLimit: 1 }));
  await cluster.update('web', 'web:2');
  await cluster.update('web', 'web:3');
  await cluster.waitForPods('web', { 'web:2': 2, 'web:3': 2 });
  const [, standby] = await cluster.replicaSets();
  expect(Date.parse(standby.metadata.annotations[SCALE_DOWN_DEADLINE])).toBeGreaterThan(
    Date.now() + 3000_000,
  );
});

e2e('an undo to a revision on standby needs no promote and no new pod', async cluster => {
  await cluster.deploy(blueGreen({ ...MANUAL, scaleDownDelaySeconds: 3600 }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.promoteFull('web');
  await cluster.waitForPhase('web', 'Healthy');
  await cluster.settle();
  const pods = await cluster.podNames();
  await cluster.undo('web', 'web:1');
  await cluster.waitForPhase('web', 'Healthy');
  expect(await selected(cluster)).toEqual(['web:1', 'web:1']);
  expect(await cluster.podNames()).toEqual(pods);
  expect((await cluster.replicaSets())[1].metadata.annotations[SCALE_DOWN_DEADLINE]).toBeUndefined();
});

e2e('an aborted preview goes after its delay, and a retry brings it back', async cluster => {
  await cluster.deploy(blueGreen({ ...MANUAL, abortScaleDownDelaySeconds: 1 }));
  const pods = await cluster.podNames();
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.abort('web');
  await cluster.waitForPhase('web', 'Degraded');
  await cluster.waitForPods('web', { 'web:1': 2 });
  expect(await cluster.podNames()).toEqual(pods);
  await cluster.retry('web');
  await cluster.waitForPhase('web', 'Paused');
  await cluster.waitForPods('web', { 'web:1': 2, 'web:2': 2 });
  expect(await selected(cluster)).toEqual(['web:1', 'web:2']);
});

e2e("preview pods avoid the active revision's nodes, and take its metadata at the switch", async cluster => {
  await cluster.deploy(
    blueGreen({
      ...MANUAL,
      activeMetadata: { labels: { role: 'active' } },
      previewMetadata: { labels: { role: 'preview' } },
      antiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: { weight: 7 } },
    }),
  );
  const { status } = await cluster.update('web', 'web:2', 'Paused');
  const preview = await cluster.pods('role=preview');
  expect(preview.map(imageOf)).toEqual(['web:2', 'web:2']);
  const labelSelector = { matchExpressions: [{ key: POD_HASH_LABEL, values: [status.stableRS] }] };
  expect(
    preview[0].spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution,
  ).toMatchObject([{ weight: 7, podAffinityTerm: { labelSelector } }]);
  await cluster.promote('web');
  await waitFor('the preview pods to be the active ones', async () => {
    expect(await cluster.podNames('role=active')).toEqual(preview.map(pod => pod.metadata.name).sort());
    return true;
  });
});

e2e('a pin that a sync removes mid-update is restored', async cluster => {
  await cluster.deploy(blueGreen(MANUAL));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.patch('Service', 'active', { spec: { selector: { [POD_HASH_LABEL]: null } } });
  expect(await waitFor('the pin', () => cluster.selectedImage('active'))).toBe('web:1');
});
