import { INSTANCE_ID_LABEL } from '../../../src/api/names.js';
import { canary, e2e, waitFor } from '../support/index.js';
import { GATE, passJobs, runningJobs, USE_GATE } from './support.js';

const EXPERIMENT = {
  templates: [{ name: 'trial', specRef: 'canary' }],
  analyses: [{ name: 'gate', templateName: 'gate', requiredForCompletion: true }],
};

const moveTo = (cluster, id) =>
  cluster.patch('Rollout', 'web', { metadata: { labels: { [INSTANCE_ID_LABEL]: id } } });
const runs = async cluster => [...(await cluster.list('Experiment')), ...(await cluster.list('AnalysisRun'))];
const instancesOf = async cluster =>
  (await runs(cluster)).map(({ metadata }) => metadata.labels?.[INSTANCE_ID_LABEL]);

async function reachGate(cluster, step) {
  await cluster.deploy([GATE, canary({ steps: [step] }, { replicas: 1 })]);
  await cluster.setImage('web', 'web:2');
  await runningJobs(cluster, 1);
  await cluster.settle();
}

/** Stops the first controller, so that it hands nothing over, as Argo Rollouts does not. */
async function pilot(cluster) {
  await cluster.controller.kill();
  await moveTo(cluster, 'pilot');
  cluster.controller.start('--instance-id', 'pilot');
}

for (const [what, step, count] of [
  ['an analysis', { analysis: USE_GATE }, 1],
  ['an experiment, with its analysis,', { experiment: EXPERIMENT }, 2],
] as const) {
  e2e(`${what} follows its Rollout to a pilot and back, and finishes`, async cluster => {
    await reachGate(cluster, step);
    const pods = await cluster.podNames();
    const areWith = id =>
      waitFor(
        `runs with ${id}`,
        async () => expect(await instancesOf(cluster)).toEqual(Array(count).fill(id)) ?? true,
      );

    await pilot(cluster);
    await areWith('pilot');
    // No other controller runs yet, so it is the pilot that sends them back.
    await moveTo(cluster, null);
    await areWith(undefined);
    expect(await cluster.podNames()).toEqual(pods);

    await cluster.controller.restart();
    await passJobs(cluster, 1);
    await cluster.waitForPhase('web', 'Healthy');
    expect((await runs(cluster)).map(({ status }) => status.phase)).toEqual(Array(count).fill('Successful'));
  });
}

e2e('a retry under a pilot does not take the verdict of a run from before the move', async cluster => {
  await reachGate(cluster, { analysis: USE_GATE });
  const [{ metadata }] = await cluster.list('AnalysisRun');
  await cluster.abort('web');
  await waitFor(
    'the run to end',
    async () => (await cluster.get('AnalysisRun', metadata.name)).status.phase !== 'Running',
  );
  // Argo Rollouts ends a run without our mark.
  await cluster.patch('AnalysisRun', metadata.name, { metadata: { annotations: null } });

  await pilot(cluster);
  await cluster.retry('web');
  await waitFor('a new run', () => cluster.get('AnalysisRun', `${metadata.name}.1`));
  expect((await cluster.rollout('web')).status.currentStepIndex).toBe(0);
});
