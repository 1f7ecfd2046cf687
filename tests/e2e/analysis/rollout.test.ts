import { timestamp } from '../../../src/api/time.js';
import { canary, e2e, waitFor } from '../support/index.js';
import { scriptedCheck } from './support.js';

e2e('an inconclusive background run outlasts a timed pause, until a person promotes', async cluster => {
  const check = await scriptedCheck('pass');
  const steps = [{ setWeight: 50 }, { pause: { duration: '1h' } }];
  const analysis = { templates: [{ templateName: 'check' }] };
  const runs = async () => (await cluster.list('AnalysisRun')).map(({ status }) => status?.phase);
  await cluster.deploy([check.template, canary({ analysis, steps })]);
  await cluster.update('web', 'web:2', 'Paused');

  check.verdict = 'unsure';
  const { status } = await cluster.waitForRollout('web', 'the inconclusive pause', ({ status }) =>
    status.pauseConditions.some(({ reason }) => reason === 'InconclusiveAnalysisRun'),
  );
  check.verdict = 'pass';
  const startTime = timestamp(Date.now() - 2 * 3600_000);
  await cluster.patchStatus('web', {
    pauseConditions: status.pauseConditions.map(pause => ({ ...pause, startTime })),
  });
  await cluster.settle(3000);
  expect((await cluster.rollout('web')).status).toMatchObject({ phase: 'Paused', currentStepIndex: 1 });
  expect(await runs()).toEqual(['Inconclusive']);

  await cluster.promote('web');
  await waitFor('a second run', async () => (await runs()).length === 2);
  await cluster.waitForRollout(
    'web',
    'the timed pause',
    ({ status }) => status.message === 'CanaryPauseStep',
  );
  check.close();
});
