import { standIn } from '../../unit/integrations/stand-in.js';
import { e2e } from '../support/index.js';
import { ended, run, web } from './runs.js';

const ETCD_LIMIT = 1536 * 1024;

const metrics = (length, url, count) =>
  Array.from({ length }, (_, index) =>
    web(`m${index}`, { url: `${url}/${index}` }, { count, interval: '1s', successCondition: 'result.ok' }),
  );
const reply = ok => ({ body: { ok, padding: 'x'.repeat(8000) } });

e2e('24 metrics with 8 KB values go on measuring, and a late failure fails the run', async cluster => {
  const server = await standIn(() => reply(server.requests.length < 24 * 11));
  await cluster.apply(run('run', metrics(24, server.url, 20)));

  const status = await ended(cluster, 'run');
  expect(status.phase).toBe('Failed');
  expect(JSON.stringify(status).length).toBeLessThan(ETCD_LIMIT / 2);
  expect(cluster.proxy.refusedWrites()).toEqual([]);
  server.close();
});

e2e('a run that etcd has no room for ends in Error, and says why', async cluster => {
  const server = await standIn(() => reply(true));
  const args = [{ name: 'padding', value: 'x'.repeat(ETCD_LIMIT - 12_000) }];
  await cluster.apply(run('run', metrics(3, server.url, 5), { args }));

  expect(await ended(cluster, 'run')).toMatchObject({
    phase: 'Error',
    message: expect.stringMatching(/too large to store.*request is too large/),
  });
  server.close();
});
