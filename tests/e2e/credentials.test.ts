import { fileOf, glidepath } from './inspect/support.js';
import { canary, e2e, template } from './support/index.js';

const withContainer = container => canary({ maxSurge: 1 }, { template: template('web', container) });
const probe = header => ({ readinessProbe: { httpGet: { port: 80, httpHeaders: [header] } } });

const mistakes = {
  'a value in the name of a variable': [{ env: [{ name: 'DB_PASSWORD=s3cret' }] }, 'env[0].name'],
  'a variable as one text': [{ env: ['DB_PASSWORD=s3cret'] }, 'env[0]'],
  'a value in place of the name of a Secret': [
    { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 's3cret_A', key: 'k' } } }] },
    'secretKeyRef.name',
  ],
  'a whole header as its name': [probe({ name: 'Authorization: Bearer s3cret', value: '' }), 'httpHeaders'],
  'a variable as the name of a field': [{ env: [{ name: 'A', 'DB_PASSWORD=s3cret': 'x' }] }, 'env[0]'],
  'a variable in another field': [{ ports: 'DB_PASSWORD=s3cret' }, 'ports'],
  'an address in place of a choice': [{ imagePullPolicy: 'https://me:s3cret@registry' }, 'imagePullPolicy'],
} as const;

/** All that the controller and the commands write about the Rollout `web`. */
async function written(cluster, rollout): Promise<string> {
  const file = fileOf(cluster, 'web.json', rollout);
  return JSON.stringify([
    (await cluster.rollout('web')).status,
    (await cluster.events()).filter(({ involvedObject }) => involvedObject.kind === 'Rollout'),
    cluster.controller.logs(),
    await (await cluster.controller.fetch('metrics')).text(),
    await glidepath(cluster, 'lint', '-f', file),
    await glidepath(cluster, 'plan', '-f', file),
    await glidepath(cluster, 'explain', 'web', '--trace'),
  ]);
}

for (const [mistake, [container, field]] of Object.entries(mistakes)) {
  e2e(
    `${mistake} is refused by its field, and nothing that we write holds the value`,
    async cluster => {
      const rollout = withContainer(container);
      await cluster.apply(rollout);
      expect((await cluster.waitForPhase('web', 'Degraded')).status.message).toContain(field);
      expect((await written(cluster, rollout)).match(/.{0,200}s3cret/g)).toBeNull();
    },
    { flags: ['--loglevel=debug'] },
  );
}
