/** Helm 4 and other appliers on a cluster that does not serve the selector policy. */
import { STANDARD_STATUS } from '../../../src/api/names.js';
import { DESTINATION_RULES, SERVICES, VIRTUAL_SERVICES } from '../../../src/api/resources.js';
import { deploy, istioApp, update } from '../mesh/support.js';
import { blueGreen, canary, conditionOf, e2e, template, waitFor } from '../support/index.js';
import { helm, release } from './rig/helm.js';
import { serves } from './rig/serving.js';

const app = image => blueGreen({ scaleDownDelaySeconds: 0 }, { template: template('web', { image }) });
const annotate = (cluster, value) =>
  cluster.patch('Rollout', 'web', { metadata: { annotations: { [STANDARD_STATUS]: value } } });
const warningOf = cluster =>
  waitFor('a warning', async () => (await cluster.events('web')).find(({ type }) => type === 'Warning'));

e2e(
  'the flag that the install notes give upgrades and rolls back an app whose Services are pinned',
  async cluster => {
    await release(cluster, app('web:1'), '--wait');
    const versions = await cluster.history(undefined, SERVICES);
    await expect(release(cluster, app('web:1'))).rejects.toThrow(/conflict.*rollouts-controller/s);

    await release(cluster, app('web:2'), '--server-side=false', '--wait');
    expect(await cluster.selectedImage('active')).toBe('web:2');
    await helm(cluster, 'rollback', 'app', '1', '--server-side=false', '--wait');
    expect(await cluster.selectedImage('active')).toBe('web:1');
    expect(versions.filter(({ spec }) => !spec.selector['rollouts-pod-template-hash'])).toEqual([]);
  },
);

e2e(
  'a Service that a forced apply unpins mid-update is pinned again, with a warning that names the writer',
  async cluster => {
    const objects = blueGreen({ autoPromotionEnabled: false });
    await cluster.deploy(objects);
    await cluster.update('web', 'web:2', 'Paused');
    await cluster.apply(objects.slice(0, 2), { manager: 'pipeline' });
    expect(await warningOf(cluster)).toMatchObject({
      reason: 'SelectorOverwritten',
      message: expect.stringMatching(/^Service "(active|preview)" lost its pod hash .*"pipeline"/),
    });
    await serves(cluster, 'active', { 'web:1': 2 });
    await serves(cluster, 'preview', { 'web:2': 2 });
  },
);

e2e(
  'subsets that a forced apply unpins are pinned again with a warning, and their header route stays',
  async cluster => {
    const { rollout, rule, ...others } = istioApp();
    const match = [{ headerName: 'x-canary', headerValue: { exact: 'yes' } }];
    rollout.spec.strategy.canary.steps.unshift({ setHeaderRoute: { name: 'testers', match } });
    await deploy(cluster, { rollout, rule, ...others });
    await update(cluster);
    const [pinned, routes] = [
      await cluster.get(DESTINATION_RULES, 'web'),
      await cluster.history('web', VIRTUAL_SERVICES),
    ];
    await cluster.apply(rule, { manager: 'pipeline' });
    expect((await warningOf(cluster)).message).toMatch(
      /^DestinationRule "web" lost its pod hash .*"pipeline"/,
    );
    await cluster.settle();
    expect((await cluster.get(DESTINATION_RULES, 'web')).spec).toEqual(pinned.spec);
    expect(routes.map(({ spec }) => spec.http.map(({ name }) => name))).toEqual([['testers', 'primary']]);
  },
);

e2e(
  "a Rollout that kubectl made keeps Argo Rollouts' form of status when Helm takes it over",
  async cluster => {
    await cluster.deploy(canary());
    await release(cluster, [canary({}, { replicas: 3 })], '--take-ownership', '--force-conflicts');
    const { status } = await cluster.waitForRollout(
      'web',
      '3 pods',
      ({ status }) => status.availableReplicas === 3,
    );
    expect(status.observedGeneration).toBe('2');
    expect(conditionOf({ status }, 'Reconciling')).toBeUndefined();
  },
);

e2e(
  "the annotation gives Helm's Rollout either form of status, and takes only true or false",
  async cluster => {
    const hasGeneration = value =>
      cluster.waitForRollout('web', 'the form', ({ status }) => status.observedGeneration === value);
    await release(cluster, [canary()], '--wait');
    await hasGeneration(1);
    await annotate(cluster, 'false');
    await hasGeneration('1');
    await annotate(cluster, 'yes');
    const { status } = await cluster.waitForPhase('web', 'Degraded');
    expect(status.message).toContain(`metadata.annotations[${STANDARD_STATUS}]: must be "true" or "false"`);
    await annotate(cluster, 'true');
    await hasGeneration(1);
  },
);
