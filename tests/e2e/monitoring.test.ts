import { readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { scratchDirectory } from '../../src/sandbox/process.js';
import { CHART, output } from './support/helm.js';
import { e2e, isStatusWrite, objectsIn, waitFor, workload } from './support/index.js';
import { findPromtool } from './support/promtool.js';

jest.setTimeout(300_000);

const ALERTS = resolve(CHART, 'files/alerts.yaml');
const [{ groups }] = objectsIn(readFileSync(ALERTS, 'utf8'));
const { panels } = JSON.parse(readFileSync(`${CHART}/files/dashboard.json`, 'utf8'));
const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

/** Runs promtool on a file that holds `content`. */
async function promtool(command, content) {
  const scratch = scratchDirectory(join(tmpdir(), 'glidepath-promtool-'));
  const file = join(scratch.path, 'input.yaml');
  writeFileSync(file, JSON.stringify(content));
  return output(await findPromtool(), [...command.split(' '), file]).finally(() => scratch.remove());
}

test("the dashboard's queries and the alert rules are valid", async () => {
  const rules = queries.map((expr, index) => ({ record: `panel${index}`, expr }));
  const report = await promtool('check rules', { groups: [...groups, { name: 'dashboard', rules }] });
  expect(report).toContain(`${groups[0].rules.length + rules.length} rules found`);
});

test('each alert fires on its own trouble, and none on a healthy controller', async () => {
  const queue = (le, values) => [`workqueue_queue_duration_seconds_bucket{le="${le}"}`, values];
  const troubles = {
    GlidepathNoLeader: [['glidepath_leader', '0x40']],
    GlidepathCannotWatchRollouts: [['glidepath_watch_available{kind="Rollout"}', '0x40']],
    GlidepathWatchStale: [['glidepath_watch_age_seconds', '0+60x40']],
    GlidepathQueueSlow: [queue('16', '0x40'), queue('+Inf', '0+5x40')],
    GlidepathPassesFailing: [['rollout_reconcile_error', '0+1x40']],
    GlidepathNotificationsFailing: [['notification_send_error', '_x30 1x10']],
    RolloutDegraded: [['rollout_info{phase="Abort"}', '1x40']],
    RolloutUnavailable: [['glidepath_rollout_available', '0x40']],
  };
  expect(Object.keys(troubles)).toEqual(groups[0].rules.map(({ alert }) => alert));
  const healthy = {
    glidepath_leader: '1x40',
    glidepath_watch_age_seconds: '60x40',
    glidepath_rollout_available: '1x40',
    rollout_reconcile_error: '3x40',
    notification_send_error: '3x40',
    'rollout_info{phase="Paused"}': '1x40',
  };
  const scenario = (series, firing) => ({
    interval: '1m',
    input_series: Object.entries({ ...healthy, ...Object.fromEntries(series) }).map(([series, values]) => ({
      series,
      values,
    })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '35m',
        exp_samples: firing.map(name => ({ labels: `{alertname="${name}"}`, value: 1 })),
      },
    ],
  });
  const tests = [
    scenario([], []),
    ...Object.entries(troubles).map(([name, series]) => scenario(series, [name])),
  ];
  expect(await promtool('test rules', { rule_files: [ALERTS], tests })).toContain('SUCCESS');
});

e2e("a Rollout's series follow it, and go when it does", async cluster => {
  const scrape = async () => (await cluster.controller.fetch('metrics')).text();
  const shows = pattern => waitFor(`${pattern}`, async () => expect(await scrape()).toMatch(pattern) ?? true);
  await cluster.apply(workload('Rollout', 'web', { strategy: { canary: { steps: [{ pause: {} }] } } }));
  await cluster.waitForPhase('web', 'Healthy');
  await shows(/^rollout_info\{.*name="web",strategy="canary".*phase="Completed"\} 1$/m);
  await shows(/^glidepath_watch_age_seconds\{kind="Rollout"\} \d/m);

  await cluster.setImage('web', 'web:2');
  await cluster.waitForPhase('web', 'Paused');
  await cluster.settle();
  cluster.proxy.before(isStatusWrite, () => cluster.abort('web'));
  await cluster.promote('web');
  await shows(/^glidepath_refused_guards_total\{kind="rollouts"\} [1-9]/m);
  await shows(/^rollout_info\{.*phase="Abort"\} 1$/m);
  await shows(/^rollout_duration_seconds_count\{status="Aborted"\} 1$/m);

  await cluster.delete('Rollout', 'web');
  await waitFor('its series to go', async () => !(await scrape()).includes('name="web"'));
});
