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
  it(
    'ends as FastPromoted with a full promotion',
    { ...AT_END, status: { promoteFull: true } },
    ends('FastPromoted'),
  );
  it('is not called FastPromoted before the update is over', { status: { promoteFull: true } }, is({}));
  it('ends with an abort', { status: { abort: true } }, ends('Aborted'));
  it(
    'keeps the name of a rollback when it ends',
    { ...AT_END, status: { duration: { ...STARTED, completionStatus: 'RolledBack' } } },
    ends('RolledBack'),
  );
  it(
    'does not end a rollback until that has its pods',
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
  it('notes spec.paused as a manual pause', { spec: { paused: true } }, waitsFromNow);
  it(
    'notes a preview that waits for a person as a manual pause',
    { ...PREVIEW, blueGreen: { activeService: 'active', autoPromotionEnabled: false } },
    waitsFromNow,
  );
  it(
    'does not note a timed pause',
    { canary: { steps: [{ setWeight: 50 }, { pause: { duration: 9 } }] } },
    is({}),
  );
  it(
    'does not note a timed preview',
    { ...PREVIEW, blueGreen: { activeService: 'active', autoPromotionSeconds: 9 } },
    is({}),
  );
  it(
    'notes an inconclusive result during a timed pause',
    {
      canary: { steps: [{ pause: { duration: 99 } }] },
      spec: INVALID,
      status: pausedFor('InconclusiveAnalysisRun'),
    },
    waitsFromNow,
  );
  it(
    'keeps the start of a manual pause',
    { step: 1, status: { ...pausedFor('CanaryPauseStep'), duration: WAITING } },
    is(WAITING),
  );
  it(
    'adds a manual pause up when it ends',
    { step: 1, status: { ...PROMOTED, duration: WAITING } },
    is({ totalManualPauseDurationSeconds: 35 }),
  );
  it(
    'never counts a manual pause as less than 0',
    { step: 1, status: { ...PROMOTED, duration: { ...STARTED, manualPauseStartedAt: ago(-5) } } },
    is({ totalManualPauseDurationSeconds: 0 }),
  );
});
