import { readFileSync } from 'node:fs';
import { ROLLOUTS } from '../../src/api/resources.js';
import { e2e, objectsIn, type Cluster } from './support/index.js';

const MEMBERS = ['web', 'api'];
const imageOf = (release: string) => `nginx:${release}-alpine`;
const [OLD, NEW] = [imageOf('1.27'), imageOf('1.28')];

/** The example's members, with this release's name and images. */
const membersOn = (release: string) =>
  objectsIn(readFileSync('examples/group.yaml', 'utf8').replaceAll('1.27', release));
const says = (cluster: Cluster, name: string, text: string) =>
  cluster.waitForRollout(name, text, ({ status }) => status.message?.includes(text));
const each = (act: (name: string) => Promise<unknown>) => Promise.all(MEMBERS.map(act));

async function deployGroup(cluster: Cluster) {
  await cluster.apply(membersOn('1.27'));
  await each(name => cluster.waitForPhase(name, 'Healthy'));
}

async function bothPause(cluster: Cluster) {
  await each(name => cluster.waitForPhase(name, 'Paused', { step: 1 }));
  await each(name => cluster.waitForPods(name, { [OLD]: 3, [NEW]: 1 }));
}

e2e('the members of the group example arrive one by one, and take their steps together', async cluster => {
  await deployGroup(cluster);
  const versions = await cluster.history(undefined, ROLLOUTS);
  const [web, api] = membersOn('1.28');

  await cluster.apply(web);
  await says(cluster, 'web', 'Rollout api of its group has yet to take up release "1.28", and is on "1.27"');
  await cluster.settle(500);
  await cluster.waitForPods('web', { [OLD]: 4 });
  await cluster.apply(api);
  await bothPause(cluster);

  await cluster.promote('web');
  await says(cluster, 'web', 'Rollout api of its group has yet to finish step 2');
  await cluster.controller.kill();
  cluster.controller.start();
  await cluster.scale('web', 8);
  await cluster.waitForPods('web', { [OLD]: 6, [NEW]: 2 });
  await says(cluster, 'web', 'Rollout api of its group has yet to finish step 2');

  await cluster.promote('api');
  await each(name => cluster.waitForPhase(name, 'Healthy'));
  await cluster.waitForPods('web', { [NEW]: 8 });
  await cluster.waitForPods('api', { [NEW]: 4 });

  const steps = { web: 0, api: 0 };
  const leads = versions
    .filter(({ status }) =>
      status.conditions.some(it => it.type === 'Group' && it.message.includes('"1.28"')),
    )
    .map(({ metadata, status }) => {
      steps[metadata.name] = status.currentStepIndex;
      return Math.abs(steps.web - steps.api);
    });
  expect(Math.max(...leads)).toBe(1);
  await cluster.settle(500);
  await cluster.staysQuiet(1000);
  expect(cluster.proxy.requests.filter(({ status }) => status === 403)).toEqual([]);
});

for (const [first, second] of [MEMBERS, MEMBERS.toReversed()])
  e2e(
    `a group follows an abort of api across a crash, and goes on if ${first} is retried first`,
    async cluster => {
      await deployGroup(cluster);
      await cluster.apply(membersOn('1.28'));
      await bothPause(cluster);

      await cluster.controller.kill();
      await cluster.patchStatus('api', { abort: true });
      cluster.controller.start();
      await says(cluster, 'web', 'Its group is aborted, beginning with Rollout api');
      await each(name => cluster.waitForPhase(name, 'Degraded'));
      await each(name => cluster.waitForPods(name, { [OLD]: 4 }));
      expect(await (await cluster.controller.fetch('metrics')).text()).toMatch(
        /^glidepath_aborts_total\{cause="Group"\} 1$/m,
      );

      await cluster.retry(first);
      await says(cluster, first, `Rollout ${second} of its group is aborted`);
      await cluster.controller.kill();
      cluster.controller.start();
      // A scaling shows that the new process has looked at the retried member.
      await cluster.scale(first, 5);
      await cluster.waitForPods(first, { [OLD]: 5 });
      await cluster.scale(first, 4);
      await cluster.waitForPods(first, { [OLD]: 4 });
      expect((await cluster.rollout(first)).status.phase).toBe('Progressing');

      await cluster.retry(second);
      await bothPause(cluster);
    },
  );
