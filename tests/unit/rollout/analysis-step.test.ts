import { ownedBy } from '../support/plan.js';
import { CANCELLED, CHECK, METRIC, run, template } from './runs.js';
import { given, HASH, INSTANCE, pausedFor, PROMOTED, REVISION } from './scene.js';

const inSlot = (field, name, status = 'Running') => ({ [field]: { name, status } });
const STEP = 'currentStepAnalysisRunStatus';
const NO_PAUSE = { pauseConditions: undefined, controllerPause: undefined };
const INCONCLUSIVE = {
  Paused: 'True RolloutPaused: Rollout is paused on an inconclusive result at step index 1',
};

describe('an analysis step', () => {
  const NAME = 'web-v2-2-1';
  const it = given({
    canary: { steps: [{ setWeight: 50 }, { analysis: CHECK }, { setWeight: 75 }] },
    sets: { v1: 2, v2: 2 },
    step: 1,
    status: { canary: inSlot(STEP, NAME) },
  });
  const having = (...objects) => ({ objects: [template(), ...objects] });
  const reserves = name => ({ status: { canary: inSlot(STEP, name, 'Pending') }, first: true });
  const [passes, holds] = [{ status: { currentStepIndex: 2 } }, { status: { currentStepIndex: 1 } }];
  const EMPTY = { status: { canary: undefined } };

  it(
    'stores the name of its run first, after a live read',
    { ...EMPTY, ...having() },
    {
      ...reserves(NAME),
      reads: [`get AnalysisRun ${NAME}`],
      writes: [],
      fired: { 'reserve-run': 'Step-based analysis is due' },
    },
  );
  it(
    "adds a number to a run's name that is taken",
    { ...EMPTY, ...having(run(NAME, 'Failed'), run(`${NAME}.1`, 'Failed')) },
    { ...reserves(`${NAME}.2`), reads: [`get AnalysisRun ${NAME}.2`] },
  );
  it(
    'adds a number to a name that only the server knows to be taken',
    { ...EMPTY, ...having({ ...run(NAME, 'Successful'), unseen: true }) },
    reserves(`${NAME}.1`),
  );
  it(
    'picks a new name if a stranger has taken the stored one',
    having({ ...run(NAME, 'Successful', { ownerReferences: undefined }), unseen: true }),
    reserves(`${NAME}.1`),
  );
  it(
    "takes the run of an earlier Rollout of this name for a stranger's",
    having(run(NAME, 'Successful', { ownerReferences: ownedBy('Rollout', 'web', 'other') })),
    reserves(`${NAME}.1`),
  );
  for (const other of ['web-v2-2-0', 'web-v2-1-1', 'web-v2-2-11', 'web-x-v2-2-1'])
    it(
      `does not take the run ${other} for its own`,
      { status: { canary: inSlot(STEP, other) }, ...having(run(other, 'Successful')) },
      reserves(NAME),
    );
  for (const other of ['web-58c48fdff5-2-1', 'web-v2-2-1.12'])
    it(
      `takes the run ${other} for its own`,
      { status: { canary: inSlot(STEP, other) }, ...having(run(other, 'Successful')) },
      passes,
    );

  const analysis = {
    ...CHECK,
    analysisRunMetadata: { labels: { team: 'a' }, annotations: { note: 'b' } },
    dryRun: [{ metricName: 'errors' }],
  };
  it(
    'makes the run once its name is stored',
    {
      ...having(),
      canary: { steps: [{ setWeight: 50 }, { analysis }] },
      metadata: { labels: { [INSTANCE]: 'blue' } },
    },
    {
      bodies: {
        [`AnalysisRun ${NAME}`]: {
          apiVersion: 'argoproj.io/v1alpha1',
          kind: 'AnalysisRun',
          metadata: {
            name: NAME,
            namespace: 'shop',
            labels: {
              team: 'a',
              app: 'web',
              'rollout-type': 'Step',
              'step-index': '1',
              [HASH]: 'v2',
              [INSTANCE]: 'blue',
            },
            annotations: { note: 'b', [REVISION]: '2' },
            ownerReferences: ownedBy('Rollout', 'web'),
          },
          spec: { metrics: [METRIC], dryRun: analysis.dryRun },
        },
      },
      reads: [`get AnalysisRun ${NAME}`],
      reasons: [],
    },
  );
  it(
    'takes its run over from another instance',
    having({ ...run(NAME, 'Running', { labels: { [INSTANCE]: 'blue' } }), unseen: true }),
    { patches: { [`AnalysisRun ${NAME}`]: { [`metadata/labels/${INSTANCE}`]: null } } },
  );
  it(
    "labels its run for the Rollout's instance",
    { ...having({ ...run(NAME, 'Running'), unseen: true }), metadata: { labels: { [INSTANCE]: 'blue' } } },
    { patches: { [`AnalysisRun ${NAME}`]: { [`metadata/labels/${INSTANCE}`]: 'blue' } } },
  );
  it(
    'waits for its run without timing out',
    { ...having(run(NAME, 'Running')), idle: 9999 },
    {
      fired: { 'await-gate': `AnalysisRun ${NAME} has not passed yet` },
      conditions: { Progressing: `True ReplicaSetUpdated: Rollout is waiting for AnalysisRun ${NAME}` },
      status: { currentStepIndex: 1, canary: inSlot(STEP, NAME) },
      reasons: [],
      writes: [],
      cause: expect.stringMatching(/^report-status/),
    },
  );
  it("reports a change of its run's phase in an event", having(run(NAME, '')), {
    status: { canary: inSlot(STEP, NAME, 'Pending') },
    events: {
      AnalysisRunPending: `Normal: Step Analysis Run '${NAME}' Status New: 'Pending' Previous: 'Running'`,
    },
  });
  it(
    'drops the flag of an earlier pause',
    { ...having(run(NAME, 'Running')), status: PROMOTED },
    { status: { ...holds.status, ...NO_PAUSE } },
  );
  it('passes on a measured success', having(run(NAME, 'Successful')), {
    status: { currentStepIndex: 2, canary: {} },
    fired: { 'pass-gate': 'the gate of step 2 has passed' },
    events: {
      RolloutStepCompleted: 'Normal: Rollout step 2/3 completed (analysis)',
      AnalysisRunSuccessful: expect.stringMatching(/^Normal/),
    },
  });
  it(
    'passes when a person terminates its run',
    having(run(NAME, 'Successful', { message: 'Run Terminated', terminate: true })),
    passes,
  );
  it(
    'is inconclusive if a terminate was taken back',
    having(run(NAME, 'Successful', { message: 'Run Terminated' })),
    {
      status: { message: 'InconclusiveAnalysisRun' },
    },
  );
  it(
    'is inconclusive if a terminate had to stop a Job',
    having(run(NAME, 'Inconclusive', { terminate: true })),
    {
      status: { message: 'InconclusiveAnalysisRun' },
    },
  );
  it(
    'starts a new run in place of one that Glidepath cancelled',
    having(run(NAME, 'Successful', { annotations: { [CANCELLED]: 'true' }, terminate: true })),
    { ...reserves(`${NAME}.1`), reasons: [] },
  );
  for (const phase of ['Failed', 'Error']) {
    it(
      `aborts on ${phase}, even under spec.paused`,
      { ...having(run(NAME, phase, { message: 'too slow' })), spec: { paused: true } },
      {
        status: {
          abort: true,
          message:
            'RolloutAborted: Rollout aborted update to revision 2: Step-based analysis phase error/failed: too slow',
          [`canary.${STEP}`]: { name: NAME, status: phase, message: 'too slow' },
        },
        events: { [`AnalysisRun${phase}`]: expect.stringMatching(/^Warning/) },
        cause: `abort-on-failed-run: AnalysisRun ${NAME} has failed`,
      },
    );
  }
  it('pauses if its run is inconclusive', having(run(NAME, 'Inconclusive')), {
    status: pausedFor('InconclusiveAnalysisRun', 0),
    conditions: INCONCLUSIVE,
  });
  it(
    'stays paused on an inconclusive run until a person acts',
    {
      ...having(run(NAME, 'Inconclusive')),
      status: pausedFor('InconclusiveAnalysisRun'),
      conditions: INCONCLUSIVE,
    },
    { status: pausedFor('InconclusiveAnalysisRun') },
  );
  it(
    'drops an inconclusive run after a resume, to run again',
    { ...having(run(NAME, 'Inconclusive')), status: PROMOTED, conditions: INCONCLUSIVE },
    { status: { ...holds.status, ...NO_PAUSE, canary: {} }, first: true },
  );
  it(
    'ends an inconclusive pause when someone skips the step',
    { ...having(run(NAME, 'Inconclusive')), step: 2, status: pausedFor('InconclusiveAnalysisRun') },
    { status: NO_PAUSE },
  );
  it(
    'has its run dropped from status by a new revision',
    { ...having(run(NAME, 'Running')), image: 'v3', sets: { v3: 0, v1: 2, v2: 2 } },
    { status: { canary: {} }, conditions: { Progressing: expect.stringContaining('NewReplicaSetCreated') } },
  );
});
