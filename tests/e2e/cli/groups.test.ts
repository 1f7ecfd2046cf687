import { readFileSync } from 'node:fs';
import { fileOf } from '../inspect/support.js';
import { e2e, objectsIn } from '../support/index.js';
import { run } from './support.js';

const membersOn = (release: string) =>
  objectsIn(readFileSync('examples/group.yaml', 'utf8').replaceAll('1.27', release));

e2e('the commands name the peers of a group member, and --group moves them all', async cluster => {
  const all = (phase: string) => Promise.all(['web', 'api'].map(name => cluster.waitForPhase(name, phase)));
  const says = async (line: string, code: number, text: string) => {
    const { out, err, code: got } = await run(cluster, line);
    expect({ line, code: got, text: `${out} ${err}`.replace(/\s+/g, ' ') }).toEqual({
      line,
      code,
      text: expect.stringContaining(text),
    });
  };
  await cluster.apply(membersOn('1.27'));
  await all('Healthy');
  const [web, api] = membersOn('1.28');
  await says(
    `plan -f ${fileOf(cluster, 'web.json', web)}`,
    0,
    'Rollout api of its group stays on release "1.27"',
  );
  expect((await run(cluster, `plan -f ${fileOf(cluster, 'both.json', web, api)}`)).out).not.toContain(
    'would wait',
  );

  await cluster.apply([web, api]);
  await all('Paused');
  await says('abort api', 0, 'Its group is aborted with it: web');
  await all('Degraded');
  await says('status web', 1, 'beginning with Rollout api');
  await says('retry web', 0, 'still aborted: api');
  await says('retry web --group', 0, "rollout 'api' retried");
  await all('Paused');

  await says('promote web', 0, 'still wait for a promote: api');
  await cluster.waitForRollout('web', 'held', ({ status }) => status.message?.includes('Rollout api'));
  await says('promote web -c', 1, 'skips no step while it waits for its group');
  await says('explain web', 0, 'promote api');
  await says('promote web --group', 0, "rollout 'api' promoted");
  await all('Healthy');
});
