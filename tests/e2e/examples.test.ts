import { readFileSync } from 'node:fs';
import { e2e } from './support/index.js';

const [OLD, NEW] = ['nginx:1.27-alpine', 'nginx:1.28-alpine'];

async function runUntilPaused(cluster, name) {
  await cluster.deploy(readFileSync(`examples/${name}.yaml`, 'utf8'));
  await cluster.update(name, NEW, 'Paused');
}

e2e('the canary example holds at one pod of four, and finishes after a promote', async cluster => {
  await runUntilPaused(cluster, 'canary');
  await cluster.waitForPods('canary', { [OLD]: 3, [NEW]: 1 });
  await cluster.promote('canary');
  await cluster.waitForPhase('canary', 'Healthy');
  await cluster.waitForPods('canary', { [NEW]: 4 });
});

e2e('the blue-green example previews, and switches after a promote', async cluster => {
  await runUntilPaused(cluster, 'blue-green');
  expect(await cluster.selectedImage('blue-green-active')).toBe(OLD);
  expect(await cluster.selectedImage('blue-green-preview')).toBe(NEW);
  await cluster.promote('blue-green');
  await cluster.waitForPhase('blue-green', 'Healthy');
  expect(await cluster.selectedImage('blue-green-active')).toBe(NEW);
  await cluster.waitForPods('blue-green', { [OLD]: 2, [NEW]: 2 });
});

e2e('the HPA example starts at the minimum, and is scaled mid-update', async cluster => {
  await runUntilPaused(cluster, 'canary-hpa');
  await cluster.waitForPods('canary-hpa', { [OLD]: 1, [NEW]: 1 });
  await cluster.patch('HorizontalPodAutoscaler', 'canary-hpa', { spec: { minReplicas: 6 } });
  await cluster.waitForPods('canary-hpa', { [OLD]: 3, [NEW]: 3 });
  await cluster.promote('canary-hpa');
  await cluster.waitForPods('canary-hpa', { [NEW]: 6 });
});
