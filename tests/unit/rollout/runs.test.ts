import { CHECK, run, template } from './runs.js';
import { given, HASH, INVALID, PAUSE, pausedFor, PROMOTED, starting } from './scene.js';

const inSlot = (field, name, status = 'Running') => ({ [field]: { name, status } });
const BACKGROUND = 'currentBackgroundAnalysisRunStatus';
const INCONCLUSIVE = {
  Paused: 'True RolloutPaused: Rollout is paused on an inconclusive result at step index 1',
};

const MEASURING = { name: 'errors', phase: 'Running', measurements: [{ phase: 'Running' }] };

describe('a background analysis', () => {
  const NAME = 'web-v2-2';
  const it = given({
    canary: { analysis: CHECK, steps: [{ setWeight: 50 }, PAUSE] },
    sets: { v1: 2, v2: 2 },
    status: { canary: inSlot(BACKGROUND, NAME) },
    objects: [template(), run(NAME, 'Running')],
  });
  const inPhase = phase => ({ objects: [template(), run(NAME, phase)] });
  const EMPTY = { status: { canary: undefined }, objects: [template()] };

  it('starts with the update', EMPTY, {
    status: { canary: inSlot(BACKGROUND, NAME, 'Pending'), currentStepIndex: 0 },
  });
  it(
    'starts at its startingStep',
    { ...EMPTY, canary: { analysis: { ...CHECK, startingStep: 1 } }, step: 1 },
    { status: { canary: inSlot(BACKGROUND, NAME, 'Pending') } },
  );
  it(
    'does not start before its startingStep',
    { ...EMPTY, canary: { analysis: { ...CHECK, startingStep: 1 } } },
    { status: { canary: {}, currentStepIndex: 1 } },
  );
  it(
    'does not start on a full promotion',
    { ...EMPTY, status: { canary: undefined, promoteFull: true } },
    { status: { canary: {}, currentStepIndex: 2 } },
  );
  it('does not start at rest', { ...EMPTY, sets: { v1: 4 } }, { status: { canary: {} }, reads: [] });
  it(
    'is labelled Background',
    { objects: [template()] },
    {
      bodies: {
        [`AnalysisRun ${NAME}.metadata.labels`]: { app: 'web', 'rollout-type': 'Background', [HASH]: 'v2' },
      },
    },
  );
  it(
    'holds no step back, and outlasts it',
    {},
    { status: { currentStepIndex: 1, canary: inSlot(BACKGROUND, NAME) } },
  );
  it(
    'does not hold a pause back',
    { step: 1, status: pausedFor('CanaryPauseStep') },
    { fired: { 'hold-pause': expect.any(String) } },
  );
  it(
    'leaves status with the promotion',
    {
      step: 2,
      sets: { v1: 0, v2: 4 },
      objects: [template(), run('web-v2-2', 'Running', { results: [MEASURING] })],
    },
    { status: { stableRS: 'v2', canary: {} } },
  );
  it(
    'leaves status when the spec drops it',
    { canary: { analysis: undefined }, sets: { v1: 3, v2: 1 } },
    { status: { canary: {} } },
  );
  it(
    'stays in status while new steps that drop it are invalid',
    { canary: { analysis: undefined }, spec: INVALID, status: { currentStepHash: 'other' } },
    { status: { canary: inSlot(BACKGROUND, NAME) }, writes: [] },
  );
  it('aborts the update if it fails', inPhase('Failed'), {
    status: {
      message: 'RolloutAborted: Rollout aborted update to revision 2: Background analysis phase error/failed',
    },
  });
  it(
    'replaces a pause if it is inconclusive',
    {
      ...inPhase('Inconclusive'),
      step: 1,
      status: pausedFor('CanaryPauseStep'),
      conditions: { Paused: 'True RolloutPaused: Rollout is paused at step index 1' },
    },
    { status: pausedFor('InconclusiveAnalysisRun', 0), conditions: INCONCLUSIVE },
  );
  it(
    'lets a promote of a pause go first if it is inconclusive',
    { ...inPhase('Inconclusive'), step: 1, status: PROMOTED },
    { status: { currentStepIndex: 2 } },
  );
  it(
    'is Pending until its run has a status',
    { objects: [template(), { ...run(NAME, ''), status: undefined }] },
    { status: { canary: inSlot(BACKGROUND, NAME, 'Pending') } },
  );
  it(
    'is cancelled by an abort',
    { status: { abort: true, canary: inSlot(BACKGROUND, NAME) } },
    { fired: { 'cancel-run': `the update no longer needs AnalysisRun ${NAME}` } },
  );
});

describe('in blue-green', () => {
  const [PRE, POST] = ['prePromotionAnalysisRunStatus', 'postPromotionAnalysisRunStatus'];
  const it = given({
    blueGreen: { activeService: 'active', prePromotionAnalysis: CHECK, postPromotionAnalysis: CHECK },
    sets: { v1: 4, v2: 4 },
    objects: [template()],
  });
  const at = (field, name, phase) => ({
    status: { blueGreen: inSlot(field, name) },
    objects: [template(), ...(phase ? [run(name, phase)] : [])],
  });
  const pre = phase => at(PRE, 'web-v2-2-pre', phase);
  const post = phase => ({ ...at(POST, 'web-v2-2-post', phase), services: { active: 'v2' } });
  const labelled = (name, type) => ({
    bodies: { [`AnalysisRun ${name}.metadata.labels.rollout-type`]: type },
  });
  const abortsWith = title => ({
    status: {
      message: `RolloutAborted: Rollout aborted update to revision 2: ${title} analysis phase error/failed`,
    },
  });

  it(
    'the pre-promotion analysis starts when the preview is up',
    {},
    { status: { blueGreen: { activeSelector: 'v1', ...inSlot(PRE, 'web-v2-2-pre', 'Pending') } }, pins: {} },
  );
  it(
    'the pre-promotion analysis does not start before the preview is up',
    { sets: { v1: 4, v2: starting(4, 3) } },
    { status: { blueGreen: { activeSelector: 'v1' } } },
  );
  it(
    'the pre-promotion analysis does not start once the preview is approved',
    { status: { blueGreen: { scaleUpPreviewCheckPoint: true } } },
    { pins: { active: 'v2' }, reads: [] },
  );
  it('the pre-promotion analysis is labelled PrePromotion', pre(), labelled('web-v2-2-pre', 'PrePromotion'));
  it(
    'the pre-promotion analysis holds the switch back, even after a promote',
    { ...pre('Running'), status: { ...pre().status, ...PROMOTED } },
    { pins: {}, status: { 'blueGreen.scaleUpPreviewCheckPoint': undefined } },
  );
  it(
    'the pre-promotion analysis goes on if a pod dies',
    { ...pre('Running'), sets: { v1: 4, v2: starting(4, 3) } },
    { writes: [] },
  );
  it('the pre-promotion analysis approves the preview when it passes', pre('Successful'), {
    status: { 'blueGreen.scaleUpPreviewCheckPoint': true, [`blueGreen.${PRE}.status`]: 'Successful' },
    pins: {},
  });
  it(
    'the pre-promotion analysis stays in status after the switch',
    { ...pre('Successful'), services: { active: 'v2' } },
    { status: { [`blueGreen.${PRE}.status`]: 'Successful' } },
  );
  it(
    'the pre-promotion analysis aborts the update when it fails',
    pre('Failed'),
    abortsWith('Blue/green pre-promotion'),
  );
  it(
    'the post-promotion analysis starts after the switch',
    { services: { active: 'v2' }, status: { blueGreen: { scaleUpPreviewCheckPoint: true } } },
    {
      status: {
        stableRS: 'v1',
        blueGreen: {
          activeSelector: 'v2',
          scaleUpPreviewCheckPoint: true,
          ...inSlot(POST, 'web-v2-2-post', 'Pending'),
        },
      },
    },
  );
  it(
    'the post-promotion analysis is labelled PostPromotion',
    post(),
    labelled('web-v2-2-post', 'PostPromotion'),
  );
  it('the post-promotion analysis holds the end of the update back', post('Running'), {
    status: { stableRS: 'v1', message: 'waiting for analysis to complete' },
  });
  it('the post-promotion analysis ends the update when it passes', post('Successful'), {
    status: { stableRS: 'v2' },
  });
  it(
    'the post-promotion analysis aborts the update when it fails',
    post('Failed'),
    abortsWith('Blue/green post-promotion'),
  );

  const NO_PODS = {
    blueGreen: { prePromotionAnalysis: undefined },
    spec: { replicas: 0 },
    sets: { v1: 0, v2: 0 },
    services: { active: null },
  };
  it('the post-promotion analysis is not skipped for lack of pods', NO_PODS, { status: { stableRS: 'v1' } });
  it(
    'the post-promotion analysis is skipped by a full promotion',
    { ...NO_PODS, status: { promoteFull: true } },
    { status: { stableRS: 'v2' } },
  );
  it(
    'a pre-promotion analysis without templates counts as none',
    { blueGreen: { prePromotionAnalysis: {} } },
    { pins: { active: 'v2' } },
  );
  it(
    'a post-promotion analysis without templates counts as none',
    { ...NO_PODS, blueGreen: { prePromotionAnalysis: undefined, postPromotionAnalysis: {} } },
    { status: { stableRS: 'v2' } },
  );
  it('a promotion leaves the last run in status', post('Successful'), {
    status: { [`blueGreen.${POST}.status`]: 'Successful' },
  });
  it('an abort leaves the last run in status', post('Failed'), {
    status: { [`blueGreen.${POST}.status`]: 'Failed' },
  });
});
