import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PINNED_HASH, POD_HASH_LABEL, SELECTOR_POLICY, STANDARD_STATUS } from '../../../src/api/names.js';
import { SERVICES } from '../../../src/api/resources.js';
import { APPLY_PATCH } from '../../../src/kube/client.js';
import { CHART, findHelm, output } from '../support/helm.js';
import {
  blueGreen,
  canary,
  conditionOf,
  e2e,
  HALF_THEN_PAUSE,
  objectsIn,
  template,
  waitFor,
} from '../support/index.js';
import { useOwnSandbox } from './support.js';

useOwnSandbox({
  apiServerFlags: [
    '--feature-gates=MutatingAdmissionPolicy=true',
    '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
  ],
});

async function helm(cluster, ...args) {
  const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: `${cluster.kubeconfig}.cache` };
  return output(await findHelm(4), [...args, '--namespace', cluster.namespace], { env });
}

/** Installs or upgrades an app's chart that holds these objects. */
function release(cluster, objects, ...flags) {
  const chart = mkdtempSync(join(dirname(cluster.kubeconfig), 'app-'));
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
  objects.forEach((object, index) =>
    writeFileSync(join(chart, `templates/${index}.yaml`), JSON.stringify(object)),
  );
  return helm(cluster, 'upgrade', '--install', 'app', chart, ...flags);
}

const withImage = image => ({ template: template('web', { image }) });
const annotate = (cluster, annotations) => cluster.patch('Rollout', 'web', { metadata: { annotations } });
const ownsSelector = ({ metadata }) =>
  metadata.managedFields.some(({ manager }) => manager === 'rollouts-controller');
const selectorsAre = (cluster, what, check) =>
  waitFor(what, async () => (await cluster.list('Service')).every(check));

/** Installs the chart's policy for this namespace, and returns the flags that the chart gives the controller. */
async function installPolicy(cluster) {
  const values = 'selectorPolicy.enabled=true,clusterInstall=false,installCRDs=false';
  const objects = objectsIn(await helm(cluster, 'template', CHART, '--set', values));
  for (const body of objects.filter(({ kind }) => kind.startsWith('MutatingAdmissionPolicy'))) {
    const plural = `${body.kind.toLowerCase().replace(/y$/, 'ie')}s`;
    await cluster.send({ method: 'POST', path: `/apis/${body.apiVersion}/${plural}`, body });
  }
  return objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].args;
}

e2e(
  'with the selector policy an unforced upgrade succeeds, and no Service is ever unpinned',
  async cluster => {
    const app = image => blueGreen({ autoPromotionEnabled: false }, withImage(image));
    await release(cluster, app('web:1'));
    await cluster.waitForPhase('web', 'Healthy');
    await expect(release(cluster, app('web:1'))).rejects.toThrow(/conflict.*rollouts-controller/s);

    expect(await installPolicy(cluster)).toContain('--selector-policy');
    await cluster.controller.kill();
    cluster.controller.start('--selector-policy');
    await selectorsAre(cluster, 'the selectors to be given up', service => !ownsSelector(service));
    await waitFor('the policy to take effect', async () => {
      const query = { fieldManager: 'helm', dryRun: 'All' };
      const call = { method: 'PATCH', path: cluster.path('Service', 'active'), contentType: APPLY_PATCH };
      return (await cluster.send({ ...call, query, body: app('web:1')[0] })).spec.selector[POD_HASH_LABEL];
    });

    const versions = await cluster.history(undefined, SERVICES);
    for (const image of ['web:2', 'web:3']) {
      await release(cluster, app(image));
      await cluster.waitForPhase('web', 'Paused');
      await cluster.promote('web');
      await cluster.waitForPhase('web', 'Healthy');
      expect(await cluster.selectedImage('active')).toBe(image);
      await selectorsAre(cluster, 'the selectors to be given up', service => !ownsSelector(service));
    }
    expect(versions.filter(({ spec }) => !spec.selector[POD_HASH_LABEL])).toEqual([]);

    await annotate(cluster, { [SELECTOR_POLICY]: 'false' });
    await selectorsAre(
      cluster,
      'the selectors to be ours',
      service => !service.metadata.annotations[PINNED_HASH],
    );
    await expect(release(cluster, app('web:3'))).rejects.toThrow(/conflict.*rollouts-controller/s);

    await annotate(cluster, { [SELECTOR_POLICY]: null });
    await selectorsAre(cluster, 'the record', ({ metadata }) => metadata.annotations[PINNED_HASH]);
    await cluster.delete('Rollout', 'web');
    await selectorsAre(cluster, 'the pins to go', ({ spec }) => !spec.selector[POD_HASH_LABEL]);
  },
  // The first version to serve the chart's MutatingAdmissionPolicy.
  { sinceMinor: 34 },
);

e2e(
  'with standard status, --wait waits for a release and fails on an abort',
  async cluster => {
    const app = image => [canary({ steps: HALF_THEN_PAUSE }, withImage(image))];
    const waitForRelease = image => release(cluster, app(image), '--wait', '--timeout=10m');
    const reaches = phase =>
      waitFor(phase, async () => {
        const { metadata, status } = await cluster.rollout('web');
        return status.observedGeneration === metadata.generation && status.phase === phase;
      });
    await waitForRelease('web:1');
    await reaches('Healthy');

    const upgrade = waitForRelease('web:2').then(() => cluster.rollout('web'));
    await reaches('Paused');
    expect(conditionOf(await cluster.rollout('web'), 'Reconciling')).toMatchObject({ status: 'True' });
    await cluster.promote('web');
    expect((await upgrade).status.phase).toBe('Healthy');

    // Helm's time-out is longer than the test's, so only the abort can end this.
    const failure = waitForRelease('web:3').catch(error => error.message);
    await reaches('Paused');
    await cluster.abort('web');
    expect(await failure).toMatch(/Failed.*aborted/s);

    await annotate(cluster, { [STANDARD_STATUS]: 'false' });
    expect(conditionOf(await cluster.waitForPhase('web', 'Degraded'), 'Stalled')).toBeUndefined();
  },
  { flags: ['--standard-status'] },
);

e2e('an option that is neither true nor false is refused by name', async cluster => {
  await cluster.deploy(canary());
  await annotate(cluster, { [STANDARD_STATUS]: 'yes' });
  const { status } = await cluster.waitForPhase('web', 'Degraded');
  expect(status.message).toContain(`metadata.annotations[${STANDARD_STATUS}]: must be "true" or "false"`);
});

e2e('a pin that a forced sync removes mid-update is restored', async cluster => {
  const app = blueGreen({ autoPromotionEnabled: false });
  await cluster.deploy(app);
  await cluster.update('web', 'web:2', 'Paused');
  await cluster.apply(app.slice(0, 2));
  await selectorsAre(cluster, 'the pins', ({ spec }) => spec.selector[POD_HASH_LABEL]);
  expect([await cluster.selectedImage('active'), await cluster.selectedImage('preview')]).toEqual([
    'web:1',
    'web:2',
  ]);
});
