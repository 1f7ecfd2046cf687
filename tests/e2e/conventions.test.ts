import { SERVICES } from '../../src/api/resources.js';
import { execute } from '../../src/kube/executor.js';
import { canary, e2e, service, template, waitFor } from './support/index.js';

const apiVersion = 'argoproj.io/v1alpha1';
const pods = { restartPolicy: 'Never', containers: [{ name: 'check', image: 'check:1', command: ['true'] }] };
const metrics = [{ name: 'check', provider: { job: { spec: { template: { spec: pods } } } } }];
const jobCheck = { apiVersion, kind: 'AnalysisTemplate', metadata: { name: 'check' }, spec: { metrics } };
const ANALYSIS = { analysis: { templates: [{ templateName: 'check' }] } };

/** A name may have dots, and start with a digit. */
const nameOf = (length: number) => '1.web.'.padEnd(length, 'x');
const named = (name: string, strategy = {}) => ({
  ...canary(strategy, { replicas: 1, template: template('web', { ports: [{ containerPort: 80 }] }) }),
  metadata: { name },
});

e2e('a Rollout with a long name gets all of its children, and its events', async cluster => {
  const name = nameOf(230);
  const backend = { service: { name: 'stable', port: { number: 80 } } };
  const ingress = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    // The canary Ingress's name is cut at this dot.
    metadata: { name: 'www-shop-local.example.com' },
    spec: { rules: [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }] },
  };
  const templates = [{ name: 'new', specRef: 'canary', service: {} }];
  const strategy = {
    stableService: 'stable',
    canaryService: 'canary',
    trafficRouting: { nginx: { stableIngress: ingress.metadata.name } },
    steps: [{ setWeight: 50 }, ANALYSIS, { experiment: { templates, duration: '1s' } }],
  };
  const services = [service('stable', 'web'), service('canary', 'web')];
  await cluster.deploy([jobCheck, ...services, ingress, named(name, strategy)]);
  await cluster.update(name, 'web:2');
  await waitFor('its events', async () => (await cluster.eventReasons(name)).includes('RolloutCompleted'));
  expect(cluster.proxy.matching({ method: 'POST', path: /services$/ })).toMatchObject([{ status: 201 }]);
  expect(cluster.controller.complaints()).toEqual([]);
});

e2e('a name that leaves no room for a hash is Degraded with the cause, and harms nothing', async cluster => {
  await cluster.apply(named(nameOf(253)));
  const { status } = await cluster.waitForPhase(nameOf(253), 'Degraded');
  expect(status.message).toMatch(/metadata\.name.*no more than 253/);
  await cluster.deploy(named(nameOf(242)));
});

e2e('a name that leaves no room for an AnalysisRun holds the gate, and says why', async cluster => {
  const name = nameOf(242);
  await cluster.deploy([jobCheck, named(name, { steps: [ANALYSIS] })]);
  await cluster.setImage(name, 'web:2');
  const says = ({ status }) => /metadata\.name.*no more than 253/.test(status.message);
  expect((await cluster.waitForRollout(name, 'the cause', says)).status.currentStepIndex).toBe(0);
});

e2e('an expired token is no error of a Job metric', async cluster => {
  // The client itself tries again once.
  cluster.proxy.refuse({ method: 'POST', path: /jobs$/ }, 401, 2);
  await cluster.apply({ ...jobCheck, kind: 'AnalysisRun' });
  const { metricResults } = await waitFor('the run to end', async () => {
    const { status } = await cluster.get('AnalysisRun', 'check');
    return status.completedAt && status;
  });
  expect(metricResults[0].measurements.map(({ phase }) => phase)).toEqual(['Successful']);
});

e2e('a 403 from an API server that has just come back makes no Rollout invalid', async cluster => {
  await cluster.deploy([service('stable', 'web'), canary({ stableService: 'stable' })]);
  const versions = await cluster.history('web');
  const comeBack = cluster.proxy.drop({}, 'before', Infinity);
  cluster.proxy.reset();
  cluster.proxy.cutWatches();
  await waitFor('a long outage', () => cluster.proxy.matching({ path: /rollouts$/ }).length > 3);
  cluster.proxy.refuse({ method: 'POST', path: /replicasets$/ }, 403, 1);
  comeBack();
  await cluster.update('web', 'web:2');
  expect(cluster.proxy.refusedWrites().map(({ status }) => status)).toContain(403);
  expect(versions.map(({ status }) => status.phase)).not.toContain('Degraded');
});

e2e(
  'a create in a namespace that is being deleted is not taken for a bad object',
  async cluster => {
    await cluster.send({ method: 'DELETE', path: `/api/v1/namespaces/${cluster.namespace}` });
    let tries = 0;
    // Admission learns of the deletion through a cache.
    const refusal = await waitFor('a refusal', async () => {
      const target = { resource: SERVICES, namespace: cluster.namespace, name: `late-${tries++}` };
      const body = service(target.name, 'web');
      const outcome = await execute(cluster.client, { verb: 'create', target, manager: 'test', body });
      return outcome.left;
    });
    expect(refusal).toMatchObject({ code: 503, message: expect.stringContaining('being terminated') });
  },
  { controller: false },
);
