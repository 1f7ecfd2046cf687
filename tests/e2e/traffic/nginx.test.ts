import { scriptedCheck } from '../analysis/support.js';
import { e2e, isReady, sleep, waitFor, type Cluster } from '../support/index.js';
import { advance, deploy, example, finish, INGRESS, update, waitForProblem } from './examples.js';

const NGINX = 'nginx.ingress.kubernetes.io';
const CANARY = 'web-web-canary';

const weightIn = ingress => ingress.metadata.annotations[`${NGINX}/canary-weight`];
const waitForWeight = (cluster: Cluster, weight: string) =>
  waitFor(`weight ${weight}`, async () => weightIn(await cluster.get(INGRESS, CANARY)) === weight);

e2e('the canary Ingress follows the steps and the stable Ingress, which is never written', async cluster => {
  const { all, Ingress, canary } = example('nginx');
  Ingress.spec.tls = [{ hosts: ['web.example.com'], secretName: 'web-tls' }];
  await deploy(cluster, all);
  const created = await cluster.get(INGRESS, CANARY);
  expect(created.metadata.annotations).toEqual({
    [`${NGINX}/canary`]: 'true',
    [`${NGINX}/canary-weight`]: '0',
    [`${NGINX}/canary-by-header`]: 'X-Canary',
  });
  expect(created.spec).toEqual(JSON.parse(JSON.stringify(Ingress.spec).replace('web-stable', 'web-canary')));

  await update(cluster, 'web:2');
  expect(weightIn(await cluster.get(INGRESS, CANARY))).toBe('20');

  await cluster.patch(INGRESS, CANARY, { metadata: { annotations: { 'example.com/note': 'kept' } } });
  delete Ingress.spec.tls;
  Ingress.spec.rules[0].host = 'shop.example.com';
  await cluster.apply(Ingress);
  canary.trafficRouting.nginx.additionalIngressAnnotations = null;
  await cluster.patch('Rollout', 'web', { spec: { strategy: { canary } } });
  await waitFor('the canary Ingress to follow', async () => {
    const { metadata, spec } = await cluster.get(INGRESS, CANARY);
    expect([spec.tls, spec.rules[0].host]).toEqual([undefined, 'shop.example.com']);
    expect(metadata.annotations).toEqual({
      [`${NGINX}/canary`]: 'true',
      [`${NGINX}/canary-weight`]: '20',
      'example.com/note': 'kept',
    });
    return true;
  });

  await advance(cluster, 3);
  await cluster.patch(INGRESS, CANARY, { metadata: { annotations: { [`${NGINX}/canary-weight`]: '0' } } });
  await waitForWeight(cluster, '60');
  await finish(cluster);
  await waitForWeight(cluster, '0');
  expect(cluster.proxy.writes().filter(({ path }) => /ingresses\/web(\?|$)/.test(path))).toEqual([]);
});

e2e(
  "a missing Ingress, or someone else's in the canary's place, is named until it is put right",
  async cluster => {
    const { all, Ingress } = example('nginx');
    await cluster.apply(all.filter(object => object !== Ingress));
    await waitForProblem(cluster, 'Ingress "web" not found');
    const theirs = await cluster.apply({ ...Ingress, metadata: { name: CANARY } });
    await cluster.apply(Ingress);
    await waitForProblem(cluster, `needs the name "${CANARY}"`);
    expect(await cluster.get(INGRESS, CANARY)).toEqual(theirs);
    await cluster.delete(INGRESS, CANARY);
    await cluster.waitForPhase('web', 'Healthy');

    await update(cluster, 'web:2');
    await cluster.delete(INGRESS, 'web');
    await waitForProblem(cluster, 'Ingress "web" not found');
    await cluster.abort('web');
    await waitForWeight(cluster, '0');
  },
);

e2e('a Rollout that is made again after an orphaning delete adopts its canary Ingress', async cluster => {
  const { all, Rollout } = example('nginx');
  await deploy(cluster, all);
  await update(cluster, 'web:2');
  const before = await cluster.get(INGRESS, CANARY);
  await cluster.delete('Rollout', 'web', 'Orphan');
  await waitFor('the Rollout to go', async () => (await cluster.list('Rollout')).length === 0);
  expect((await cluster.get(INGRESS, CANARY)).metadata.ownerReferences).toBeUndefined();

  Rollout.spec.template.spec.containers[0].image = 'web:2';
  const { metadata } = await cluster.apply(Rollout);
  await cluster.waitForPhase('web', 'Paused', { step: 1 });
  const after = await cluster.get(INGRESS, CANARY);
  expect(after.metadata).toMatchObject({
    uid: before.metadata.uid,
    annotations: before.metadata.annotations,
    ownerReferences: [{ kind: 'Rollout', uid: metadata.uid, controller: true }],
  });
  expect(await cluster.replicaSets('web')).toHaveLength(2);
});

e2e(
  'with dynamicStableScale, the stable Service keeps an endpoint during a pause at weight 100',
  async cluster => {
    const { all, canary } = example('nginx');
    Object.assign(canary, { dynamicStableScale: true, steps: [{ setWeight: 100 }, { pause: {} }] });
    await deploy(cluster, all);
    await update(cluster, 'web:2');
    await cluster.settle();
    expect(weightIn(await cluster.get(INGRESS, CANARY))).toBe('100');

    const { selector } = (await cluster.get('Service', 'web-stable')).spec;
    const selected = Object.entries(selector)
      .map(pair => pair.join('='))
      .join(',');
    await waitFor('stable to shrink to one pod', async () => (await cluster.pods(selected)).length === 1);
    await cluster.settle();
    expect((await cluster.pods(selected)).map(isReady)).toEqual([true]);
  },
);

e2e(
  'a finished Rollout that loses its pods past the deadline is Progressing, never Degraded',
  async cluster => {
    const DEADLINE_S = 3;
    const check = await scriptedCheck('pass');
    const { all, Rollout, canary } = example('nginx');
    Object.assign(Rollout.spec, { replicas: 2, revisionHistoryLimit: 0, progressDeadlineAbort: true });
    Object.assign(canary, {
      maxSurge: '25%',
      maxUnavailable: 0,
      canaryMetadata: { labels: { role: 'canary' } },
      stableMetadata: { labels: { role: 'stable' } },
      analysis: {
        templates: [{ templateName: 'check' }],
        startingStep: 1,
        args: [
          { name: 'service', value: 'web-canary' },
          { name: 'hash', valueFrom: { podTemplateHashValue: 'Latest' } },
        ],
      },
      steps: [{ setWeight: 10 }, { pause: {} }],
    });
    await deploy(cluster, [check.template, ...all]);
    const hash = (await update(cluster, 'web:2')).status.currentPodHash;
    await waitFor('two measurements', () => check.requests.length >= 2);
    expect(check.requests[0].query).toEqual({ service: 'web-canary', hash });
    expect(await cluster.pods(`role=canary,rollouts-pod-template-hash=${hash}`)).toHaveLength(1);
    expect((await cluster.get(INGRESS, CANARY)).metadata.annotations).toMatchObject({
      [`${NGINX}/canary-weight`]: '10',
      [`${NGINX}/canary-by-header`]: 'X-Canary',
    });
    await cluster.promote('web');
    const { status } = await cluster.waitForPhase('web', 'Healthy');
    const history = await cluster.history('web');
    // Shortened only now, so that a slow machine cannot time the update itself out.
    await cluster.patch('Rollout', 'web', { spec: { progressDeadlineSeconds: DEADLINE_S } });

    const pods = await cluster.pods(`rollouts-pod-template-hash=${status.stableRS}`);
    const setReady = async (ready: string | null) => {
      const annotations = { 'sandbox.glidepath.dev/ready': ready };
      for (const { metadata } of pods)
        await cluster.patch('Pod', metadata.name, { metadata: { annotations } });
    };
    await setReady('false');
    await cluster.waitForPhase('web', 'Progressing');
    await sleep((DEADLINE_S + 3) * 1000);
    await setReady(null);
    await cluster.waitForPhase('web', 'Healthy');

    expect(new Set(history.map(({ status }) => status.phase))).toEqual(new Set(['Healthy', 'Progressing']));
    expect(JSON.stringify(history.map(({ status }) => status))).not.toMatch(
      /ProgressDeadlineExceeded|"abort"/,
    );
    expect(await cluster.pods(`role=stable,rollouts-pod-template-hash=${hash}`)).toHaveLength(2);
    expect((await cluster.list('AnalysisRun')).map(run => run.status.phase)).toEqual(['Successful']);
    check.close();
    expect(weightIn(await cluster.get(INGRESS, CANARY))).toBe('0');
  },
);
