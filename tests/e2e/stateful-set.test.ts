/** Releases of examples/stateful-set.yaml by Kubernetes' own StatefulSet controller. An image's tag names its revision. */
import { readFileSync } from 'node:fs';
import { SHUT } from '../../src/api/kinds/stateful-set.js';
import { PODS } from '../../src/api/resources.js';
import { findTool, HELM, kubernetesTool } from '../../src/sandbox/tools.js';
import { scriptedCheck } from './analysis/support.js';
import { CHART, output } from './support/helm.js';
import {
  canary,
  e2e,
  HALF_THEN_PAUSE,
  imageOf,
  isReady,
  isWrite,
  objectsIn,
  waitFor,
  type Cluster,
} from './support/index.js';

const CLAIMS = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', plural: 'persistentvolumeclaims' };
const ROLES = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', plural: 'roles' };
const CONTAINER = '/spec/template/spec/containers/0';
const TWO_PAUSES = [{ setWeight: 25 }, { pause: {} }, { setWeight: 50 }, { pause: {} }];

function example(setSpec = {}, steps: object[] = TWO_PAUSES) {
  const [service, budget, set, rollout] = objectsIn(readFileSync('examples/stateful-set.yaml', 'utf8'));
  Object.assign(set.spec, setSpec);
  set.spec.template.spec.containers[0].image = 'db:1';
  rollout.spec.strategy.canary.steps = steps;
  return { service, budget, set, rollout };
}

/**
 * Its pods end at once, so Kubernetes often fills a place before the partition opens. It has no budget: that would miss
 * so quick a change of pods, and count the old one as on its way out for two minutes.
 */
function quick(setSpec: object, steps: object[]) {
  const { set, rollout } = example(setSpec, steps);
  delete set.spec.template.spec.containers[0].lifecycle;
  return { set, rollout };
}

const tagOf = pod => imageOf(pod).replace('db:', '');

/** Runs a StatefulSet, watches its pods from then on, and gives it its Rollout. */
async function adopted(cluster: Cluster, { rollout, ...others }: Partial<ReturnType<typeof example>>) {
  const set = () => cluster.get('StatefulSet', 'db');
  /** Lowest ordinal first, such as `1 1! 2`, where `!` marks a pod that is not ready. */
  const has = (expected: string) =>
    waitFor(`the pods ${expected}`, async () => {
      const pods = await cluster.list('Pod');
      const isUp = pod => isReady(pod) && !pod.metadata.deletionTimestamp;
      expect(pods.map(pod => tagOf(pod) + (isUp(pod) ? '' : '!')).join(' ')).toBe(expected);
      return true;
    });
  await cluster.apply(Object.values(others));
  await has(Array(others.set.spec.replicas).fill(1).join(' '));
  const versions = await cluster.history(undefined, PODS);

  /** Runs `work`, and waits for the `expected` pods. Tells what the watch has shown on the way. */
  async function leadsTo(expected: string, work: () => Promise<unknown>) {
    const from = versions.length;
    await work();
    await has(expected);
    await cluster.settle(400);
    await has(expected);
    const [made, ready, counts] = [[] as string[], new Map<string, boolean>(), [] as number[]];
    versions.forEach((pod, index) => {
      const { uid, name, deletionTimestamp } = pod.metadata;
      if (index >= from && !ready.has(uid)) made.push(`${name}:${tagOf(pod)}`);
      ready.set(uid, isReady(pod) && !deletionTimestamp);
      if (index >= from - 1) counts.push([...ready.values()].filter(Boolean).length);
    });
    // Kubernetes may fill a place with a pod of the stable revision before the partition opens.
    const madeBut = (stable: number) => made.filter(pod => !pod.endsWith(`:${stable}`));
    return { made, madeBut, fewestReady: Math.min(...counts) };
  }

  /** The same, where only these pods leave the `stable` revision, in this order, and one pod is down at a time. */
  async function goesTo(expected: string, stable: number, made: string[], work: () => Promise<unknown>) {
    const seen = await leadsTo(expected, work);
    expect(seen.madeBut(stable)).toEqual(made);
    expect(seen.fewestReady).toBeGreaterThanOrEqual(expected.split(' ').length - 1);
  }

  const { made } = await leadsTo(Array(others.set.spec.replicas).fill(1).join(' '), () =>
    cluster.deploy(rollout),
  );
  expect(made).toEqual([]);
  return {
    set,
    leadsTo,
    goesTo,
    edit: (tag: number | string, initialDelaySeconds = 0) =>
      cluster.patch('StatefulSet', 'db', [
        { op: 'add', path: `${CONTAINER}/image`, value: `db:${tag}` },
        { op: 'add', path: `${CONTAINER}/readinessProbe/initialDelaySeconds`, value: initialDelaySeconds },
      ]),
    scale: (replicas: number) => cluster.scale('db', replicas, 'StatefulSet'),
    partition: async () => (await set()).spec.updateStrategy.rollingUpdate.partition,
    says: (pattern: RegExp) =>
      cluster.waitForRollout('db', `${pattern}`, ({ status }) => pattern.test(status.message)),
    pausesAt: (step: number) => cluster.waitForPhase('db', 'Paused', { step }),
    isLetGo: () =>
      waitFor('the claim to go', async () => !(await set()).metadata.labels?.['glidepath.dev/claimed']),
  };
}

for (const podManagementPolicy of ['OrderedReady', 'Parallel']) {
  e2e(
    `${podManagementPolicy}: pods leave the stable revision only by a step, through deaths, an abort, a budget and scaling`,
    async cluster => {
      const db = await adopted(cluster, example({ podManagementPolicy }));
      const claims = await cluster.list(CLAIMS);
      expect(claims).toHaveLength(4);

      await db.goesTo('1 1 1 2', 1, ['db-3:2'], () => db.edit(2));
      await db.pausesAt(1);
      await db.goesTo('1 1 1 2', 1, [], () => cluster.delete('Pod', 'db-1'));
      await db.goesTo('1 1 1 2', 1, ['db-3:2'], () => cluster.delete('Pod', 'db-3'));
      await db.goesTo('1 1 2 2', 1, ['db-2:2'], () => cluster.promote('db'));
      await db.pausesAt(3);

      // A third revision begins at the first step.
      await db.goesTo('1 1 1 3', 1, ['db-3:3'], () => db.edit(3));
      await db.pausesAt(1);
      await db.goesTo('1 1 1 1', 1, [], () => cluster.abort('db'));
      await cluster.waitForPhase('db', 'Degraded');

      const allow = maxUnavailable =>
        cluster.patch('PodDisruptionBudget', 'db', { spec: { maxUnavailable } });
      await allow(0);
      const held = await db.leadsTo('1 1 1 1', async () => {
        await cluster.retry('db');
        await db.says(/cannot evict Pod db-3: .*disruption budget/);
      });
      expect([held.made, await db.partition()]).toEqual([[], SHUT]);
      await db.goesTo('1 1 1 3', 1, ['db-3:3'], () => allow(1));
      await db.pausesAt(1);

      // New pods start on the stable revision, and the step's share is then made up from the top.
      const grown = await db.leadsTo('1 1 1 3 1 3', () => db.scale(6));
      expect([grown.madeBut(1), grown.fewestReady]).toEqual([['db-5:3'], 4]);
      expect((await db.leadsTo('1 1 1 3', () => db.scale(4))).made).toEqual([]);

      await db.goesTo('1 1 3 3', 1, ['db-2:3'], () => cluster.promote('db'));
      await db.pausesAt(3);
      await db.goesTo('3 3 3 3', 1, ['db-1:3', 'db-0:3'], () => cluster.promote('db'));
      await cluster.waitForPhase('db', 'Healthy');
      expect(await db.partition()).toBe(SHUT);
      await cluster.settle(2000);
      await cluster.staysQuiet(2000);
      expect((await cluster.list(CLAIMS)).slice(0, 4)).toEqual(claims);

      await cluster.delete('Rollout', 'db');
      await db.isLetGo();
      const { metadata } = await db.set();
      expect(JSON.stringify(metadata)).not.toContain('glidepath');
      await db.goesTo('4 4 4 4', 3, ['db-3:4', 'db-2:4', 'db-1:4', 'db-0:4'], () => db.edit(4));
      expect(await cluster.eventReasons('db')).not.toContain('PartitionOpened');
    },
  );

  e2e(
    `${podManagementPolicy}: from ordinal 5, bad revisions go back, a sick stable gets its fix, and 0 replicas pass no step`,
    async cluster => {
      const check = await scriptedCheck('fail', { count: 1 });
      const objects = quick({ podManagementPolicy, replicas: 3, ordinals: { start: 5 } }, [
        { setWeight: 30 },
        { analysis: { templates: [{ templateName: 'check' }] } },
      ]);
      await cluster.apply(check.template);
      const db = await adopted(cluster, objects);

      await db.goesTo('1 1 1', 1, ['db-7:2'], async () => {
        await db.edit(2);
        await db.says(/^RolloutAborted: .*Metric/);
      });
      check.close();

      await cluster.patch('Rollout', 'db', {
        spec: { strategy: { canary: { steps: TWO_PAUSES.slice(0, 2) } } },
      });
      await db.goesTo('1 1 bad!', 1, ['db-7:bad'], () => db.edit('bad'));
      await db.goesTo('1 1 1', 1, [], () => cluster.abort('db'));

      const deadline = progressDeadlineSeconds =>
        cluster.patch('Rollout', 'db', { spec: { progressDeadlineSeconds } });
      const isOrdered = podManagementPolicy === 'OrderedReady';
      // The partition opens beneath an old pod, and must be shut before the new one is ready.
      const editToFix = () => db.edit(3, isOrdered ? 2 : 0);
      const sick = await db.leadsTo('1 1! 1', async () => {
        await cluster.setReady('db-6', false);
        await waitFor('the pod to be down', async () => (await db.set()).status.readyReplicas === 2);
        await editToFix();
        await db.says(/waiting for Pod db-6 to be available/);
      });
      expect(sick.made).toEqual([]);
      const fixed = await db.leadsTo(isOrdered ? '1 3 1' : '1 1! 3', () => deadline(4));
      expect(fixed.madeBut(1)).toEqual([isOrdered ? 'db-6:3' : 'db-7:3']);
      await deadline(600);
      await db.pausesAt(1);
      const rest = await db.leadsTo('3 3 3', () => cluster.promote('db'));
      expect([rest.madeBut(1), rest.fewestReady]).toEqual([[isOrdered ? 'db-7:3' : 'db-6:3', 'db-5:3'], 2]);
      await cluster.waitForPhase('db', 'Healthy');

      await db.goesTo('3 3 4', 3, ['db-7:4'], () => db.edit(4));
      await db.pausesAt(1);
      await db.leadsTo('', () => db.scale(0));
      expect((await db.says(/StepsBypassed.*Put back the pod template/)).status.phase).toBe('Degraded');
      await editToFix();
      await cluster.waitForPhase('db', 'Healthy');
      expect((await db.leadsTo('3 3 3', () => db.scale(3))).madeBut(3)).toEqual([]);

      await db.goesTo('3 3 5', 3, ['db-7:5'], () => db.edit(5));
      await db.goesTo('3 3 5', 3, [], async () => {
        await cluster.delete('Rollout', 'db');
        await db.isLetGo();
        await cluster.delete('Pod', 'db-5');
      });
      expect(await db.partition()).toBe(SHUT);
      await waitFor('the warning', async () =>
        (await cluster.events('db', 'StatefulSet')).some(({ reason }) => reason === 'PartitionLeftShut'),
      );
    },
  );

  e2e(
    `${podManagementPolicy}: a controller that is killed at each write still aborts, and releases, one pod at a time`,
    async cluster => {
      const db = await adopted(cluster, quick({ podManagementPolicy, replicas: 2 }, HALF_THEN_PAUSE));
      // A controller that died at every repeat of a write too could never follow an eviction with the partition.
      const fatal = new Set<string>();
      const nameOf = ({ path, body }) =>
        JSON.stringify([
          path,
          Array.isArray(body) &&
            body.filter(({ path }) =>
              /partition|claim|revision|Step|stableRS|PodHash|abort$|phase/.test(path),
            ),
        ]);
      let restarted: Promise<unknown>;
      const spare = cluster.proxy.before(
        request => isWrite(request) && !fatal.has(nameOf(request)),
        async request => {
          fatal.add(nameOf(request));
          await cluster.controller.kill();
          restarted = waitFor('the write to land', () => request.status).then(() =>
            cluster.controller.start(),
          );
        },
        Infinity,
      );
      const step = (pods: string, made: string[], phase: string, work: () => Promise<unknown>) =>
        db.goesTo(pods, 1, made, async () => {
          await work();
          await cluster.waitForPhase('db', phase);
        });

      await step('1 2', ['db-1:2'], 'Paused', () => db.edit(2));
      fatal.clear();
      await step('1 1', [], 'Degraded', () => cluster.abort('db'));
      await step('1 2', ['db-1:2'], 'Paused', () => cluster.retry('db'));
      await step('2 2', ['db-0:2'], 'Healthy', () => cluster.promote('db'));
      await waitFor('the claim to name the new stable revision', async () => {
        const { metadata, status } = await db.set();
        return (
          status.currentRevision === `db-${JSON.parse(metadata.annotations['glidepath.dev/claim']).stable}`
        );
      });
      spare();
      await restarted;
      expect(await db.partition()).toBe(SHUT);
      for (const write of ['db-0/eviction', 'db-1/eviction', `"value":${SHUT}`, '"value":0}', '/status"'])
        expect([...fatal].join()).toContain(write);
      expect(await cluster.eventReasons('db')).not.toContain('PartitionOpened');

      // One policy leaves at rest, and the other in the middle of an update.
      const isAtRest = podManagementPolicy === 'Parallel';
      await db.goesTo('2 2', 2, [], async () => {
        await cluster.controller.kill();
        if (!isAtRest) await db.edit(3);
        await cluster.delete('Rollout', 'db');
        cluster.controller.start();
        await db.isLetGo();
      });
      expect(await db.partition()).toBe(isAtRest ? 0 : SHUT);
    },
  );
}

e2e(
  "the chart's policy refuses what would open the partition to a new template, and nothing else",
  async cluster => {
    const kubectl = async (line: string, object?: object) =>
      output(await findTool(kubernetesTool('kubectl')), line.split(' '), {
        env: { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: `${cluster.kubeconfig}.cache` },
        input: JSON.stringify(object),
      });
    const values = 'clusterInstall=false,statefulSets.protectPartition=true';
    const flags = ['-n', cluster.namespace, '--set', values, '--show-only', 'templates/stateful-sets.yaml'];
    const items = objectsIn(await output(await findTool(HELM), ['template', 'glidepath', CHART, ...flags]));
    await kubectl('apply --server-side -f -', { apiVersion: 'v1', kind: 'List', items });

    const objects = quick({ replicas: 2 }, HALF_THEN_PAUSE);
    const db = await adopted(cluster, objects);
    const manifest = (tag: number, spec = {}) => {
      const { set } = quick({ replicas: 2, ...spec }, []);
      set.spec.template.spec.containers[0].image = `db:${tag}`;
      return set;
    };
    const open = { updateStrategy: { rollingUpdate: { partition: 0 } } };
    const isRefused = (change: Promise<unknown>) =>
      expect(change).rejects.toThrow(/Leave .*partition out.*try again in a moment.*delete the Rollout/);
    await waitFor('the policy', () =>
      isRefused(kubectl('replace --dry-run=server -f -', manifest(2))).then(() => true),
    );

    await db.goesTo('1 1', 1, [], async () => {
      await isRefused(cluster.apply(manifest(2, open)));
      // With no update to let through, the controller only has to shut it again.
      await cluster.apply(manifest(1, open));
      await waitFor('the warning', async () =>
        (await cluster.eventReasons('db')).includes('PartitionOpened'),
      );
    });
    await db.goesTo('1 2', 1, ['db-1:2'], () => cluster.apply(manifest(2)));
    await db.pausesAt(1);
    await isRefused(kubectl('replace -f -', manifest(2)));
    await isRefused(cluster.apply(manifest(2, open)));
    await isRefused(
      cluster.patch('StatefulSet', 'db', {
        spec: { updateStrategy: { type: 'OnDelete', rollingUpdate: null } },
      }),
    );

    // A controller that has died leaves the partition open. Its owner can still scale it, and can shut it.
    await cluster.controller.kill();
    await kubectl(
      'patch statefulset db --field-manager glidepath-partition -p {"spec":{"updateStrategy":{"rollingUpdate":{"partition":1}}}}',
    );
    await isRefused(db.edit(3));
    await db.leadsTo('1', () => cluster.apply(manifest(2, { replicas: 1 })));
    await db.scale(2);
    await cluster.patch('StatefulSet', 'db', {
      spec: { updateStrategy: { rollingUpdate: { partition: SHUT } } },
    });

    cluster.controller.start();
    await cluster.delete('Rollout', 'db');
    await db.isLetGo();
    await db.leadsTo('2 2', () => cluster.apply(manifest(2, open)));
  },
);

e2e(
  'without the rights to StatefulSets, other Rollouts run and the log says so once, until they are granted',
  async cluster => {
    const { rules } = await cluster.get(ROLES, 'glidepath');
    const fewer = rules.map(({ resources, verbs, ...rule }) => ({
      ...rule,
      resources: resources.filter(name => !['statefulsets', 'controllerrevisions'].includes(name)),
      verbs: verbs.filter(verb => verb !== 'watch' || !resources.includes('pods')),
    }));
    const denials = () =>
      cluster.proxy.matching(({ path, status }) => /statefulsets$/.test(path) && status === 403);
    await cluster.patch(ROLES, 'glidepath', { rules: fewer });
    cluster.controller.start();
    await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
    await cluster.update('web', 'web:2', 'Paused');
    await cluster.promote('web');
    expect((await cluster.waitForPhase('web', 'Healthy')).status.message).toBeUndefined();
    await waitFor('several denials', () => denials().length > 3);
    expect((await cluster.controller.fetch('healthz')).status).toBe(200);
    expect(cluster.controller.complaints()).toEqual([
      expect.stringMatching(/Cannot watch.*kind=StatefulSet/),
    ]);

    const { set, rollout } = example({ replicas: 1 });
    await cluster.apply([set, rollout]);
    await cluster.waitForRollout('db', 'the cause', ({ status }) => /"statefulsets"/.test(status.message));
    await cluster.patch(ROLES, 'glidepath', { rules });
    await cluster.waitForPhase('db', 'Healthy');

    // Nor does it hold them when the rights go while it runs.
    await cluster.patch(ROLES, 'glidepath', { rules: fewer });
    cluster.proxy.reset();
    await waitFor('the denial', () => {
      cluster.proxy.endWatches({ path: /statefulsets$/ });
      return denials().some(({ query }) => query.labelSelector);
    });
    expect((await cluster.update('web', 'web:3', 'Paused')).status.message).toBe('CanaryPauseStep');
  },
  { controller: false },
);
