import { STANDARD_STATUS } from '../../../src/api/names.js';
import { hooksExample, ledgerOf } from '../support/hooks.js';
import { canary, e2e, HALF_THEN_PAUSE, imageOf, isReady, waitFor } from '../support/index.js';
import { INGRESSES, leaveBehind, STATES, STRATEGIES } from './left-behind.js';
import { GATE, olderCrds, passJobs, runningJobs, useOwnSandbox } from './support.js';

useOwnSandbox({ crds: olderCrds() });

/** What either controller needs in order to carry on from the other. */
const HANDED_OVER = [
  ...['phase', 'currentPodHash', 'stableRS', 'currentStepHash', 'currentStepIndex'],
  ...['pauseConditions', 'controllerPause', 'abort', 'abortedAt'],
];

async function snapshot(cluster) {
  const of = async (kind, pick) =>
    (await cluster.list(kind)).map(object => [object.metadata.name, pick(object)]);
  return {
    rollouts: await of('Rollout', ({ status }) => HANDED_OVER.map(field => status[field])),
    replicaSets: await of('ReplicaSet', ({ spec }) => spec),
    services: await of('Service', ({ spec }) => spec.selector),
    ingresses: await of(INGRESSES, ({ metadata, spec }) => [metadata.annotations, spec]),
    runs: await of('AnalysisRun', ({ spec, status }) => [spec.terminate, status.phase]),
    pods: await cluster.podNames('app'),
  };
}

for (const kind of STRATEGIES) {
  e2e(
    `a ${kind} Rollout is taken over untouched in every state, and then finishes`,
    async cluster => {
      await cluster.apply(GATE);
      const names = await Promise.all(STATES.map(state => leaveBehind(cluster, kind, state)));
      await waitFor('the pods', async () =>
        (await cluster.replicaSets()).every(
          set =>
            set.status.replicas === set.spec.replicas &&
            (imageOf(set) === 'web:bad' || (set.status.availableReplicas ?? 0) === set.spec.replicas),
        ),
      );
      const before = await snapshot(cluster);

      cluster.controller.start();
      for (const name of names) await cluster.controller.waitForPass(name);
      await runningJobs(cluster, 1);
      // Longer than a status write may be put off.
      await cluster.settle(6000);
      expect(await snapshot(cluster)).toEqual(before);
      expect(await cluster.events()).toEqual([]);

      await passJobs(cluster, 1);
      await cluster.retry(`${kind}-aborted`);
      for (const pod of await cluster.pods(`app=${kind}-moving`))
        if (!isReady(pod)) await cluster.setReady(pod.metadata.name, true);
      for (const state of ['moving', 'aborted']) await cluster.waitForPhase(`${kind}-${state}`, 'Paused');
      await cluster.promote(`${kind}-paused`);
      for (const state of ['paused', 'analysing']) await cluster.waitForPhase(`${kind}-${state}`, 'Healthy');
    },
    { controller: false },
  );
}

e2e('a CRD that prunes status.duration causes no write loop', async cluster => {
  await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.settle(6000);
  expect((await cluster.rollout('web')).status.duration).toBeUndefined();
  expect(cluster.controller.complaints()).toEqual([]);
});

e2e('standard status under a CRD that wants a string says why, and stops no update', async cluster => {
  const annotations = { [STANDARD_STATUS]: 'true' };
  await cluster.deploy({ ...canary(), metadata: { name: 'web', annotations } });
  await cluster.update('web', 'web:2', 'Healthy');
  await cluster.waitForRollout('web', 'the cause', ({ status }) =>
    /observedGeneration.*must be of type string/.test(status.message),
  );
});

e2e("the ledger of hooks is stored whole under CRDs as narrow as Argo Rollouts'", async cluster => {
  const { status } = await cluster.deploy(hooksExample({ migrate: ['true'] }));
  await waitFor('the after hook', async () => (await ledgerOf(cluster)).at(-1).state === 'Passed');
  const entry = { state: 'Passed', hash: status.stableRS, revision: 1, images: ['nginx:1.27-alpine'] };
  expect(await ledgerOf(cluster)).toMatchObject(
    ['before', 'first-deploy', 'after'].map(hook => ({ hook, ...entry })),
  );
  await cluster.settle();
  expect([(await cluster.list('Job')).length, cluster.controller.complaints()]).toEqual([3, []]);
});
