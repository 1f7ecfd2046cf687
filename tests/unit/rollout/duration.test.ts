import { ago } from '../support/plan.js';
import { given, INVALID, pausedFor, PROMOTED, starting, weights } from './scene.js';

const HALFWAY = { canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } };

describe('status.duration', () => {
  const STARTED = { rolloutStartedAt: ago(100) };
  const WAITING = { ...STARTED, manualPauseStartedAt: ago(30), totalManualPauseDurationSeconds: 5 };
  const it = given({ ...HALFWAY, status: { duration: STARTED } });
  const is = more => ({ status: { duration: { ...STARTED, ...more } } });
  const ends = completionStatus => is({ finishedAt: ago(0), completionStatus });
  const waitsFromNow = is({ manualPauseStartedAt: ago(0) });
  const AT_END = { sets: { v1: 0, v2: 4 }, step: 2 };
  const PREVIEW = { sets: { v1: 4, v2: 4 } };

  it('ends with the promotion', AT_END, ends('Promoted'));
  it('or a full one', { ...AT_END, status: { promoteFull: true } }, ends('FastPromoted'));
  it('which is not known before it is over', { status: { promoteFull: true } }, is({}));
  it('or an abort', { status: { abort: true } }, ends('Aborted'));
  it(
    'a rollback keeps its name',
    { ...AT_END, status: { duration: { ...STARTED, completionStatus: 'RolledBack' } } },
    ends('RolledBack'),
  );
  it(
    'and is not over until it has its pods',
    {
      sets: { v1: starting(4, 3) },
      status: { duration: { ...STARTED, completionStatus: 'FastRolledBack' } },
    },
    is({ completionStatus: 'FastRolledBack' }),
  );
  it(
    'stays as it ended',
    { status: { duration: { ...STARTED, finishedAt: ago(9) } } },
    is({ finishedAt: ago(9) }),
  );
  it('notes a pause without a duration', {}, waitsFromNow);
  it('and spec.paused', { spec: { paused: true } }, waitsFromNow);
  it(
    'and a preview that waits for a person',
    { ...PREVIEW, blueGreen: { activeService: 'active', autoPromotionEnabled: false } },
    waitsFromNow,
  );
  it('not a timed pause', { canary: { steps: [{ setWeight: 50 }, { pause: { duration: 9 } }] } }, is({}));
  it(
    'nor a timed preview',
    { ...PREVIEW, blueGreen: { activeService: 'active', autoPromotionSeconds: 9 } },
    is({}),
  );
  it(
    'but an inconclusive result during either',
    {
      canary: { steps: [{ pause: { duration: 99 } }] },
      spec: INVALID,
      status: pausedFor('InconclusiveAnalysisRun'),
    },
    waitsFromNow,
  );
  it(
    'keeps the start of the wait',
    { step: 1, status: { ...pausedFor('CanaryPauseStep'), duration: WAITING } },
    is(WAITING),
  );
  it(
    'and adds it up when it ends',
    { step: 1, status: { ...PROMOTED, duration: WAITING } },
    is({ totalManualPauseDurationSeconds: 35 }),
  );
  it(
    'never below 0',
    { step: 1, status: { ...PROMOTED, duration: { ...STARTED, manualPauseStartedAt: ago(-5) } } },
    is({ totalManualPauseDurationSeconds: 0 }),
  );
});
