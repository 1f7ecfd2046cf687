import * as E from 'fp-ts/lib/Either.js';
import { isDeepStrictEqual } from 'node:util';
import { decodePod } from '../../api/kinds/pod.js';
import { HPAS, PODS, ROLLOUTS } from '../../api/resources.js';
import { ToolUnavailableError } from '../../sandbox/tools.js';
import { PROGRAM } from '../common/help.js';
import { stdout, styled } from '../common/terminal.js';
import { manifests, podTemplate } from './app.js';
import { Timeline, type Scene } from './timeline.js';
import { inMemory, realControlPlane, type DemoCluster } from './cluster.js';

export async function runDemo(flags: { inMemory?: boolean }): Promise<void> {
  const demoCluster = await openCluster(flags.inMemory);
  try {
    await play(demoCluster);
  } finally {
    await demoCluster.close();
  }
}

async function openCluster(wantsInMemory = false): Promise<DemoCluster> {
  try {
    if (!wantsInMemory) {
      const demoCluster = await realControlPlane(message => {
        stdout.paragraph([styled('dim', message)]);
      });
      stdout.paragraph('This is a real Kubernetes control plane. Only the pods are simulated.');
      return demoCluster;
    }
  } catch (error) {
    if (!(error instanceof ToolUnavailableError)) throw error;
    stdout.paragraph([styled('yellow', error.message)]);
  }
  stdout.paragraph(
    'This demo runs on the in-memory cluster, not a real control plane. Its clock is simulated.',
  );
  return inMemory();
}

const isHealthy = ({ rollout }: Scene) => rollout.status?.phase === 'Healthy';

function chapter(title: string): void {
  stdout.print('', [styled('bold', title)]);
}

async function play(demoCluster: DemoCluster): Promise<void> {
  const timeline = new Timeline(demoCluster);
  stdout.print([styled('dim', '● a pod that is available   ○ a pod that is starting')]);

  chapter('1. A shop goes live at v1, under an HPA');
  for (const { resource, spec } of manifests(demoCluster.monitoringUrl))
    await demoCluster.create(resource, spec);
  await timeline.until('v1', isHealthy);

  chapter('2. v2 is released in steps, and the HPA scales the shop halfway through');
  await demoCluster.edit(ROLLOUTS, { template: podTemplate('v2') });
  await timeline.until('the pause', ({ rollout }) => (rollout.status?.currentStepIndex ?? 0) >= 3);
  await demoCluster.edit(HPAS, { minReplicas: 6 });
  await timeline.until('v2', scene => isHealthy(scene) && scene.rollout.spec.replicas === 6);

  chapter('3. v3 has a bug, and nobody is watching');
  const before = await livePods(demoCluster);
  await demoCluster.edit(ROLLOUTS, { template: podTemplate('v3') });
  await timeline.until(
    'the abort',
    ({ rollout, replicaSets }) =>
      rollout.status?.phase === 'Degraded' && replicaSets.filter(set => set.pods > 0).length === 1,
  );
  if (!isDeepStrictEqual(await livePods(demoCluster), before))
    throw new Error('the abort disturbed the stable pods');

  stdout.print('');
  stdout.paragraph(`v3 never got past one pod, and the same ${before.length} pods of v2 served throughout.`);
  stdout.paragraph(`To try your own Rollouts on a local control plane: ${PROGRAM} sandbox`);
}

async function livePods(demoCluster: DemoCluster): Promise<string[]> {
  const pods = (await demoCluster.list(PODS)).map(decodePod).filter(E.isRight);
  return pods.flatMap(({ right: pod }) => (pod.over ? [] : pod.metadata.uid)).sort();
}
