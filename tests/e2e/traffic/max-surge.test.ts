import { PODS } from '../../../src/api/resources.js';
import { waitFor, type Cluster } from '../support/index.js';
import { deploy, example, update } from './examples.js';
import { realTraffic } from './rig/index.js';

const e2e = realTraffic();

/** Terminating pods count: a request can fail for as long as one has yet to stop. */
const onlyPodsOf = (cluster: Cluster, image: string) =>
  waitFor(`only pods of ${image}`, async () =>
    (await cluster.list('Pod')).every(pod => pod.spec.containers[0].image === image),
  );

e2e(
  'a climb under maxSurge keeps to 12 pods, and no request fails',
  'kubernetescrd',
  async (cluster, visitor) => {
    await deploy(cluster, example('max-surge').all);
    await visitor.start();
    const live = await cluster.watchTotal(PODS, () => 1);

    await update(cluster, 'web:2');
    await visitor.waitForSplit({ 'web:1': 40, 'web:2': 60 });
    await cluster.promote('web');
    await cluster.waitForPhase('web', 'Healthy');
    await onlyPodsOf(cluster, 'web:2');
    await visitor.waitForSplit({ 'web:2': 100 });
    visitor.expectNoFailure();
    expect(Math.max(...live())).toBe(12);
  },
);

e2e(
  'an abort between two batches of maxSurge loses no request',
  'kubernetescrd',
  async (cluster, visitor) => {
    const { all, canary } = example('max-surge');
    canary.steps = [{ setWeight: 100 }, { pause: {} }];
    await deploy(cluster, all);
    await visitor.start();

    // The abort comes with the third weight, when stable has given up four pods.
    let weights = 0;
    const aborted = new Promise(resolve => {
      cluster.proxy.before(
        { method: 'PATCH', path: 'traefikservices' },
        async () => {
          if (++weights === 3) resolve(await cluster.abort('web'));
        },
        3,
      );
    });
    await cluster.setImage('web', 'web:2');
    await aborted;
    await onlyPodsOf(cluster, 'web:1');
    await visitor.waitForSplit({ 'web:1': 100 });
    visitor.expectNoFailure();
    expect(await cluster.eventReasons('web')).not.toContain('RolloutStepCompleted');
  },
);
