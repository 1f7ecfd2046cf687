import { readFileSync } from 'node:fs';
import { e2e, service, template, waitFor, workload, type Cluster } from './support/index.js';

const H = 'rollouts-pod-template-hash';
const apiVersion = 'argoproj.io/v1alpha1';

const experiment = (spec, container = {}) => ({
  apiVersion,
  kind: 'Experiment',
  metadata: { name: 'ex' },
  spec: {
    scaleDownDelaySeconds: 0,
    templates: [
      {
        name: 'a',
        service: {},
        selector: { matchLabels: { app: 'a' } },
        template: template('a', { ports: [{ containerPort: 80 }, { containerPort: 81 }], ...container }),
      },
    ],
    ...spec,
  },
});

/** It takes no measurement while a test lasts, so the test gives the verdict. */
const idleCheck = {
  apiVersion,
  kind: 'AnalysisTemplate',
  metadata: { name: 'check' },
  spec: { metrics: [{ name: 'm', initialDelay: '1h', provider: { web: { url: 'http://127.0.0.1:1/' } } }] },
};
const analyses = [{ name: 'check', templateName: 'check', requiredForCompletion: true }];

const reaches = (cluster: Cluster, phase: string, name = 'ex') =>
  waitFor(`Experiment ${name} to be ${phase}`, async () => {
    const { status } = await cluster.get('Experiment', name);
    expect(status).toMatchObject({ phase });
    return status;
  });

const isTornDown = (cluster: Cluster) =>
  waitFor(
    'the pods and Services to go',
    async () => (await cluster.pods('app')).length + (await cluster.list('Service')).length === 0,
  );

e2e('an Experiment serves its pods, is quiet, ends on terminate and runs again on retry', async cluster => {
  await cluster.apply(experiment({}));
  const status = await reaches(cluster, 'Running');
  const [pod] = await cluster.pods();
  expect((await cluster.get('Service', 'ex-a')).spec).toMatchObject({
    selector: pod.metadata.labels,
    ports: [{ port: 80 }, { port: 81 }],
  });
  expect(status.templateStatuses).toMatchObject([
    { serviceName: 'ex-a', podTemplateHash: pod.metadata.labels[H] },
  ]);
  await cluster.settle();
  await cluster.staysQuiet(1500);

  await cluster.patch('Experiment', 'ex', { spec: { terminate: true } });
  await reaches(cluster, 'Successful');
  await isTornDown(cluster);

  await cluster.patch('Experiment', 'ex', { spec: { terminate: false, duration: '1s' }, status: null });
  expect(await reaches(cluster, 'Successful')).not.toHaveProperty('message');
  await isTornDown(cluster);
  await cluster.settle();
  await cluster.staysQuiet(1500);
});

e2e('a new AnalysisRun that has not reached the cache is never called not found', async cluster => {
  const release = cluster.proxy.holdWatches({ path: 'analysisruns' });
  cluster.proxy.drop({ method: 'POST', path: 'analysisruns' }, 'after');
  await cluster.apply([idleCheck, experiment({ analyses })]);
  await waitFor(
    'status to name the run',
    async () => (await cluster.get('Experiment', 'ex')).status.analysisRuns[0].analysisRun,
  );
  await cluster.settle();
  expect(await reaches(cluster, 'Running')).toMatchObject({ analysisRuns: [{ analysisRun: 'ex-check' }] });

  await cluster.patch('AnalysisRun', 'ex-check', { status: { phase: 'Failed', message: 'too slow' } });
  release();
  expect(await reaches(cluster, 'Failed')).toMatchObject({ message: 'too slow' });
  expect(await cluster.list('AnalysisRun')).toHaveLength(1);
});

e2e('a retry is not lost to a status write that was already on its way', async cluster => {
  await cluster.apply(experiment({}));
  await reaches(cluster, 'Running');
  await cluster.settle();
  cluster.proxy.before({ method: 'PATCH', path: 'experiments' }, () =>
    cluster.patch('Experiment', 'ex', { spec: { terminate: false }, status: null }),
  );
  await cluster.patch('Experiment', 'ex', { spec: { terminate: true } });
  await waitFor('the stale write to be refused', () =>
    cluster.proxy.requests.some(({ status }) => status === 422),
  );
  await reaches(cluster, 'Running');
});

e2e('pods that never turn ready fail the Experiment', async cluster => {
  await cluster.apply(experiment({ progressDeadlineSeconds: 1 }, { image: 'web:bad' }));
  expect((await reaches(cluster, 'Failed')).message).toBe(
    "Template 'a' exceeded its progressDeadlineSeconds (1)",
  );
  await isTornDown(cluster);
});

e2e('a pod spec that the API server refuses is named in status', async cluster => {
  await cluster.apply(experiment({}, { name: 'Not A Name' }));
  expect((await reaches(cluster, 'Error')).message).toContain('spec.template.spec.containers[0].name');
});

e2e("a step's pods stay out of the Rollout's Services", async cluster => {
  const templates = [
    { name: 'old', specRef: 'stable' },
    { name: 'new', specRef: 'canary' },
  ];
  const steps = [{ experiment: { templates, scaleDownDelaySeconds: 0 } }];
  const canary = { stableService: 'stable', canaryService: 'canary', steps };
  await cluster.apply([
    service('stable', 'web'),
    service('canary', 'web'),
    workload('Rollout', 'web', { strategy: { canary } }),
  ]);
  await cluster.waitForPhase('web', 'Healthy');
  await cluster.setImage('web', 'web:2');
  const { status } = await cluster.waitForRollout(
    'web',
    'an Experiment',
    rollout => rollout.status.canary.currentExperiment,
  );
  await reaches(cluster, 'Running', status.canary.currentExperiment);

  const sets = await cluster.replicaSets(status.canary.currentExperiment);
  expect(sets.map(({ spec }) => spec.template.spec.containers[0].image)).toEqual(['web:2', 'web:1']);
  expect(await cluster.pods(`${H} notin (${status.stableRS},${status.currentPodHash})`)).toHaveLength(2);
  for (const { spec } of await cluster.list('Service'))
    expect([status.stableRS, status.currentPodHash]).toContain(spec.selector[H]);

  await cluster.abort('web');
  await waitFor('only the stable pod to be left', async () => (await cluster.pods()).length === 1);
});

e2e('a Rollout does not adopt the ReplicaSet that a deleted Experiment left behind', async cluster => {
  await cluster.apply(experiment({}));
  await reaches(cluster, 'Running');
  await cluster.delete('Experiment', 'ex', 'Orphan');
  const owners = async () => (await cluster.get('ReplicaSet', 'ex-a')).metadata.ownerReferences;
  await waitFor('the orphan', async () => !(await owners()));
  await cluster.apply(workload('Rollout', 'a', { strategy: { canary: {} } }));
  await cluster.waitForPhase('a', 'Healthy');
  expect(await owners()).toBeUndefined();
});

e2e('the Experiment example passes its analysis and cleans up', async cluster => {
  await cluster.apply(readFileSync('examples/experiment.yaml', 'utf8'));
  expect((await reaches(cluster, 'Successful', 'compare')).message).toBe('Required AnalysisRuns completed');
  const hash = (await cluster.get('ReplicaSet', 'compare-candidate')).metadata.labels[H];
  expect((await cluster.get('AnalysisRun', 'compare-smoke-test')).spec.args).toEqual([
    { name: 'service', value: 'compare-candidate' },
    { name: 'hash', value: hash },
  ]);
  await isTornDown(cluster);
});
