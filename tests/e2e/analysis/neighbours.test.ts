import { join } from 'node:path';
import { LEASES } from '../../../src/api/kinds/lease.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { never, standIns } from '../../unit/integrations/stand-in.js';
import { configMap } from '../notifications/support.js';
import { Api } from '../support/api.js';
import { Controller } from '../support/controller.js';
import { canary, HALF_THEN_PAUSE, waitFor } from '../support/index.js';
import { ended, run, statusWhen, web } from './runs.js';

const serve = standIns();
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

// The controller runs every namespace, so it has a cluster to itself.
let sandbox, controller, home;
beforeAll(async () => {
  sandbox = await startSandbox({ controller: false, podStartDelayMs: 0 });
  home = new Api(sandbox.client, 'default');
  const flags = ['--kubeconfig', sandbox.kubeconfig, '--self-service-notification-enabled'];
  const ports = ['--bind-address=127.0.0.1', '--metricsPort=0', '--healthzPort=0'];
  controller = new Controller([...flags, ...ports], join(sandbox.dir, 'ours.log'));
  controller.env = { POD_NAMESPACE: home.namespace };
  controller.start();
}, 300_000);
afterAll(async () => {
  await controller?.kill();
  await sandbox?.stop();
});

async function teams(prefix) {
  const apis = ['noisy', 'shop'].map(name => new Api(sandbox.client, `${prefix}-${name}`));
  await home.apply(
    apis.map(({ namespace: name }) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
  );
  return apis;
}

const rolloutWhen = (api, what, check) =>
  waitFor(what, async () => {
    const { status } = await api.get('Rollout', 'web');
    return check(status) && status;
  });

/** Updates a Rollout whose analysis passes twice at `url`, and must abort once `check` fails. The Lease is kept. */
async function abortsOnItsAnalysis(shop, url, check, annotations = {}) {
  const [lease] = await waitFor(
    'a leader',
    async () => (await home.list(LEASES)).length > 0 && home.list(LEASES),
  );
  const metric = web(
    'verdict',
    { url, timeoutSeconds: 10 },
    { interval: '1s', successCondition: 'result.ok' },
  );
  const rollout = canary({ steps: HALF_THEN_PAUSE, analysis: { templates: [{ templateName: 'check' }] } });
  await shop.apply([
    { ...run('check', [metric]), kind: 'AnalysisTemplate' },
    { ...rollout, metadata: { name: 'web', annotations } },
  ]);
  await rolloutWhen(shop, 'the first deploy', ({ phase }) => phase === 'Healthy');
  await shop.setImage('web', 'web:2');
  await waitFor(
    'two measurements',
    async () => (await shop.list('AnalysisRun'))[0].status.metricResults[0].successful >= 2,
  );

  check.ok = false;
  await rolloutWhen(shop, 'the abort', ({ abort }) => abort);
  const [{ status }] = await shop.list('AnalysisRun');
  expect(status.metricResults[0]).toMatchObject({ phase: 'Failed', failed: 1 });
  expect(status.metricResults[0].error).toBeUndefined();
  await waitFor('a renewal of the Lease', async () => {
    const [{ spec }] = await home.list(LEASES);
    return spec.holderIdentity === lease.spec.holderIdentity && spec.renewTime > lease.spec.renewTime;
  });
  expect(controller.running()).toBe(true);
}

test("while 100 runs of one team hang on a host, another team's analysis on that host aborts its update", async () => {
  const [noisy, shop] = await teams('hung');
  const check = { ok: true };
  const server = await serve(({ path }) => (path === '/check' ? { body: check } : never()));
  const hung = () => server.requests.filter(({ path }) => path !== '/check');
  const metrics = id =>
    times(3, index => web(`m${index}`, { url: `${server.url}/${id}/${index}`, timeoutSeconds: 3600 }));
  await noisy.apply(times(100, id => run(`run-${id}`, metrics(id))));
  await waitFor('every run to start', async () =>
    (await noisy.list('AnalysisRun')).every(({ status }) => status),
  );

  await abortsOnItsAnalysis(shop, `${server.url}/check`, check);
  expect(hung()).toHaveLength(30);
  await noisy.send({ method: 'DELETE', path: noisy.path('AnalysisRun') });
}, 300_000);

test("while one team's 300 costly conditions are judged, the Lease is kept and another team's update aborts", async () => {
  const [noisy, shop] = await teams('costly');
  const check = { ok: true };
  const server = await serve(({ path }) => ({
    body: path === '/check' ? check : times(330, index => index),
  }));
  const costly = { interval: '1s', successCondition: 'all(result, {all(result, {# >= 0 && # < 330})})' };
  await noisy.apply(
    run(
      'run',
      times(300, index => web(`m${index}`, { url: `${server.url}/${index}` }, costly)),
    ),
  );
  await statusWhen(noisy, 'run', status => status.metricResults[0].successful);

  await abortsOnItsAnalysis(shop, `${server.url}/check`, check);
  const { phase, metricResults } = (await noisy.get('AnalysisRun', 'run')).status;
  expect([phase, metricResults.filter(({ error }) => error)]).toEqual(['Running', []]);
  await noisy.delete('AnalysisRun', 'run');
}, 300_000);

test("one team's 5,000 steps and 5,000 metrics are refused by name, and its Rollout scales and aborts, as does another team's", async () => {
  const [noisy, shop] = await teams('large');
  await noisy.apply(canary({ steps: HALF_THEN_PAUSE }));
  await rolloutWhen(noisy, 'the first deploy', ({ phase }) => phase === 'Healthy');
  await noisy.setImage('web', 'web:2');
  await rolloutWhen(noisy, 'the pause', ({ phase }) => phase === 'Paused');

  const check = { ok: true };
  const server = await serve(() => ({ body: check }));
  const steps = times(5000, () => ({ analysis: { templates: [{ templateName: 'a' }] } }));
  await noisy.patch('Rollout', 'web', { spec: { strategy: { canary: { steps } } } });
  await noisy.apply(
    run(
      'run',
      times(5000, index => web(`m${index}`, { url: server.url })),
    ),
  );
  await abortsOnItsAnalysis(shop, server.url, check);
  expect((await ended(noisy, 'run')).message).toContain('metrics: has 5000 entries, and the limit is 500');
  await rolloutWhen(noisy, 'the refusal', ({ message }) =>
    message.includes('steps: has 5000 entries, and the limit is 1000'),
  );

  await noisy.patch('Rollout', 'web', { spec: { replicas: 3 } });
  await noisy.patch('Rollout', 'web', { status: { abort: true } }, 'status');
  await waitFor('only the stable pods, at the new size', async () => {
    const sets = (await noisy.list('ReplicaSet')).map(({ spec }) => [
      spec.template.spec.containers[0].image,
      spec.replicas,
    ]);
    return expect(Object.fromEntries(sets)).toEqual({ 'web:1': 3, 'web:2': 0 }) ?? true;
  });
}, 300_000);

test("while one team's triggers are costly and its messages hang, another team's abort is told through the same service", async () => {
  const [noisy, shop] = await teams('told');
  const check = { ok: true };
  const server = await serve(({ path }) => (path.includes('noisy') ? never() : { body: check }));
  const told = team => server.requests.filter(({ path }) => path === `/${team.namespace}`);
  await home.apply(
    configMap({
      'service.webhook.hook': { url: server.url },
      'template.hook': { webhook: { hook: { method: 'POST', path: '/{{.rollout.metadata.namespace}}' } } },
      'trigger.on-rollout-completed': [{ send: ['hook'] }],
      'trigger.on-rollout-aborted': [{ send: ['hook'] }],
    }),
  );
  const when = 'all(1..1000, {all(1..1000, {recipient != ""})})';
  await noisy.apply(
    configMap({
      'service.webhook.own': { url: `${server.url}/noisy` },
      'trigger.costly': times(100, () => ({ when, send: ['rollout-paused'] })),
    }),
  );
  const subscribe = (name, recipients = '') => ({
    [`notifications.argoproj.io/subscribe.${name}`]: recipients,
  });
  const annotations = {
    ...subscribe('on-rollout-completed.hook'),
    ...subscribe('costly.own', times(9, String).join(';')),
  };
  await noisy.apply(
    times(5, index => ({
      ...canary({}, { replicas: 0 }, `app-${index}`),
      metadata: { name: `app-${index}`, annotations },
    })),
  );
  await waitFor('a message to hang', () => told(noisy).length > 0);

  await abortsOnItsAnalysis(shop, `${server.url}/check`, check, subscribe('on-rollout-aborted.hook'));
  await waitFor('the message of the abort', () => told(shop).length === 1);
  expect((await noisy.list('Event')).map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/trigger.costly: .*more than 250000 steps/),
  );
}, 300_000);
