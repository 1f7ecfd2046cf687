import { ago, inSeconds } from '../support/plan.js';
import {
  ABORTED,
  DEADLINE,
  given,
  INVALID,
  MANAGED_BY,
  NEVER_HEALTHY,
  pausedFor,
  PROMOTED,
  STABLE_AT,
  starting,
} from './scene.js';

const PAUSED = pausedFor('BlueGreenPause');
const APPROVED = { blueGreen: { scaleUpPreviewCheckPoint: true } };
const MANUAL = { autoPromotionEnabled: false };
const PREVIEWING = {
  blueGreen: { activeService: 'active', previewService: 'preview' },
  sets: { v1: 4, v2: 4 },
  services: { preview: 'v2' },
};
const isApproved = {
  'blueGreen.scaleUpPreviewCheckPoint': true,
  pauseConditions: undefined,
  controllerPause: undefined,
};

describe('a preview', () => {
  const it = given(PREVIEWING);

  it(
    'comes up at full size, and has its Service from the start',
    { sets: { v1: 4, v2: 0 }, services: { preview: 'v1' } },
    {
      sizes: { v2: 4 },
      pins: { preview: 'v2' },
      fired: { 'await-full-size': '0 of 4 pods of the new revision available' },
    },
  );
  it(
    'comes up at previewReplicaCount, if that is set',
    { blueGreen: { previewReplicaCount: 2 }, sets: { v1: 4, v2: 1 } },
    { sizes: { v2: 2 }, fired: { 'await-preview': '1 of 2 pods of the new revision available' } },
  );
  it(
    'has no pod at 0 replicas',
    { blueGreen: { ...MANUAL, previewReplicaCount: 2 }, spec: { replicas: 0 } },
    { sizes: { v1: 0, v2: 0 } },
  );
  it(
    'is approved as soon as it is up',
    { blueGreen: { previewReplicaCount: 2 }, sets: { v1: 4, v2: 2 } },
    { status: isApproved, sizes: {}, reasons: [] },
  );
  it(
    'pauses without automatic promotion',
    { blueGreen: MANUAL },
    {
      status: { ...pausedFor('BlueGreenPause', 0), phase: 'Paused', message: 'BlueGreenPause' },
      conditions: { Paused: 'True RolloutPaused: Rollout is paused' },
      pins: {},
    },
  );
  it(
    'waits for a person without automatic promotion, even with autoPromotionSeconds',
    { blueGreen: { ...MANUAL, autoPromotionSeconds: 5 }, status: PAUSED },
    {
      fired: { 'hold-preview': 'the preview waits for someone to promote it' },
      pins: {},
      wakesIn: undefined,
    },
  );
  it(
    'pauses for autoPromotionSeconds',
    { blueGreen: { autoPromotionSeconds: 60 } },
    { status: { phase: 'Paused' }, pins: {} },
  );
  it(
    'counts autoPromotionSeconds from when the pause began',
    { blueGreen: { autoPromotionSeconds: 60 }, status: PAUSED },
    { fired: { 'hold-preview': `the preview is promoted at ${inSeconds(50)}` }, wakesIn: 50 },
  );
  it(
    'is approved when autoPromotionSeconds have passed',
    { blueGreen: { autoPromotionSeconds: 10 }, status: PAUSED },
    { fired: { 'end-preview': 'the preview needs no more waiting' }, status: isApproved },
  );
  it(
    'is approved by a promote',
    { blueGreen: MANUAL, status: PROMOTED },
    { fired: { 'end-preview': 'someone promoted the preview' }, status: isApproved, pins: { active: 'v2' } },
  );
  it(
    'is approved by a full promotion',
    { blueGreen: MANUAL, status: { ...PAUSED, promoteFull: true } },
    { status: isApproved },
  );
  it(
    'grows to full size once it is approved',
    { blueGreen: { ...MANUAL, previewReplicaCount: 1 }, sets: { v1: 4, v2: 1 }, status: APPROVED },
    { sizes: { v2: 4 }, pins: {} },
  );
  it(
    'starts the deadline afresh when it is approved',
    { blueGreen: { previewReplicaCount: 2 }, sets: { v1: 4, v2: 2 }, idle: 60 },
    { restartsClock: true },
  );
  it(
    'does not grow, or get its Service, while it is held',
    { spec: { paused: true }, sets: { v1: 4, v2: 1 }, services: { preview: 'v1' } },
    { sizes: {}, pins: {} },
  );
  it(
    'shrinks with a scale-in while it is held',
    { spec: { paused: true, replicas: 2 } },
    { sizes: { v1: 2, v2: 2 } },
  );
  it(
    'has its Service pinned under spec.paused, if the Rollout is finished',
    { spec: { paused: true }, sets: { v1: 4 } },
    { pins: { preview: 'v1' } },
  );
  it(
    'counts the pods that are up',
    { sets: { v1: 4, v2: starting(4, 3) } },
    { fired: { 'await-full-size': '3 of 4 pods of the new revision available' } },
  );
  it(
    'is not approved a second time',
    { status: APPROVED, sets: { v1: 4, v2: 1 } },
    { fired: { 'end-preview': undefined } },
  );
});

describe('the active Service', () => {
  const it = given(PREVIEWING);

  it(
    'switches once all the new pods are available',
    {},
    { pins: { active: 'v2' }, status: { stableRS: 'v1', message: 'active service cutover pending' } },
  );
  it('does not switch while a new pod is unavailable', { sets: { v1: 4, v2: starting(4, 3) } }, { pins: {} });
  it('does not switch while the update is held', { spec: INVALID }, { pins: {} });
  it(
    'finishes the update once it has switched',
    { services: { active: 'v2' }, status: APPROVED },
    {
      status: {
        stableRS: 'v2',
        currentStepIndex: undefined,
        canary: {},
        blueGreen: { activeSelector: 'v2', previewSelector: 'v2' },
      },
      events: {
        RolloutCompleted: 'Normal: Rollout completed update to revision 2 (v2): Completed blue-green update',
      },
      first: true,
    },
  );
  it(
    'stays on the new revision if that loses its pods',
    { spec: { paused: true }, services: { active: 'v2' }, sets: { v1: 4, v2: starting(2) } },
    { pins: {}, sizes: { v2: 4 } },
  );
  it(
    'keeps an overtaken revision at full size while it selects it',
    { services: { active: 'v2', preview: 'v3' }, sets: { v1: 4, v2: 2, v3: starting(4) } },
    { pins: {}, sizes: { v2: 4 } },
  );
  it(
    'goes back on an abort, if stable has a pod',
    { status: ABORTED, services: { active: 'v2' }, sets: { v1: starting(4, 1), v2: 4 } },
    { pins: { active: 'v1' }, annotated: {} },
  );
  it(
    'stays on the new revision after an abort, if stable has no pod',
    { status: ABORTED, services: { active: 'v2' }, sets: { v1: starting(4), v2: 4 } },
    { pins: {} },
  );
  it(
    'goes back on an abort at 0 replicas',
    { status: ABORTED, spec: { replicas: 0 }, services: { active: 'v2' }, sets: { v1: 0, v2: 0 } },
    { pins: { active: 'v1' } },
  );

  const UNPINNED = { blueGreen: MANUAL, services: { active: null } };
  const lastOn = activeSelector => ({ blueGreen: { activeSelector } });
  it(
    'gets back the pin that a sync removed',
    { ...UNPINNED, status: lastOn('v2') },
    { pins: { active: 'v2' }, status: { 'blueGreen.activeSelector': 'v2' } },
  );
  it(
    'is pinned to stable after a sync, if its last revision has no pod',
    { ...UNPINNED, status: lastOn('v2'), sets: { v1: 4, v2: starting(4) } },
    { pins: { active: 'v1' } },
  );
  it(
    'is pinned to stable after a sync, if its last revision is aborted',
    { ...UNPINNED, status: { ...ABORTED, ...lastOn('v2') } },
    { pins: { active: 'v1' } },
  );
  it(
    'is taken to be where it was while it is missing',
    { services: { active: 'missing', preview: 'v3' }, status: lastOn('v2'), sets: { v1: 4, v2: 4, v3: 4 } },
    { annotated: {}, sizes: {} },
  );
  it(
    'is claimed with no event, if it has the right pin',
    { sets: { v1: 4 }, services: { active: { hash: 'v1', managedBy: null }, preview: 'v1' } },
    {
      patches: { 'Service active': { [`metadata/annotations/${MANAGED_BY}`]: 'web' } },
      events: { SwitchService: undefined },
    },
  );
  it(
    "is left alone if it is another Rollout's",
    { status: ABORTED, services: { active: { hash: 'v2', managedBy: 'api' } } },
    { pins: {} },
  );
  it(
    'leaves stable at full size after the switch',
    { spec: { paused: true }, services: { active: 'v2' }, sets: { v1: 2, v2: 4 } },
    { sizes: { v1: 4 } },
  );
});

describe('an active Service that was never pinned', () => {
  const it = given({
    blueGreen: { activeService: 'active' },
    services: { active: null },
    conditions: NEVER_HEALTHY,
  });
  const NEVER_UP = { size: 4, available: 0, annotations: { [STABLE_AT]: undefined } };
  const AT_ZERO = { spec: { replicas: 0 }, sets: { v1: 0, v2: 0 } };

  it(
    'waits for all the pods of a first deploy',
    { sets: { v1: starting(4, 3) } },
    { pins: {}, conditions: { Available: expect.stringMatching(/^False/) } },
  );
  it(
    'is pinned once a first deploy has all its pods',
    {},
    { pins: { active: 'v1' }, conditions: { Available: expect.stringMatching(/^False/) } },
  );
  it(
    'goes to stable while a preview waits',
    { blueGreen: MANUAL, sets: { v1: 4, v2: 4 } },
    { pins: { active: 'v1' } },
  );
  it(
    'goes to the fix of a first deploy that never came up',
    { blueGreen: MANUAL, sets: { v1: NEVER_UP, v2: 4 } },
    { pins: { active: 'v2' } },
  );
  const pauses = { status: { phase: 'Paused' } };
  it(
    'waits for a promote if the first deploy has a pod up',
    { blueGreen: MANUAL, sets: { v1: { ...NEVER_UP, available: 1 }, v2: 4 } },
    pauses,
  );
  it(
    'waits for a promote if the first deploy was ever up',
    { blueGreen: MANUAL, sets: { v1: starting(4), v2: 4 } },
    pauses,
  );
  it(
    'waits for a promote if the Rollout has been Healthy',
    { blueGreen: MANUAL, sets: { v1: NEVER_UP, v2: 4 }, conditions: { Healthy: 'False RolloutHealthy: No' } },
    pauses,
  );
  it(
    'waits for a promote if it turns out to be pinned',
    { blueGreen: MANUAL, sets: { v1: NEVER_UP, v2: 4 }, services: { active: 'v1' } },
    pauses,
  );
  it('stays unpinned at 0 replicas, and the update finishes', AT_ZERO, {
    pins: {},
    status: { stableRS: 'v2' },
  });
  it(
    'does not keep a Rollout at 0 replicas from Healthy',
    { ...AT_ZERO, sets: { v1: 0 } },
    {
      status: { phase: 'Healthy' },
      conditions: { Available: 'True AvailableReason: Rollout has minimum availability' },
    },
  );
  it('does not skip a manual promotion at 0 replicas', { ...AT_ZERO, blueGreen: MANUAL }, pauses);
  it(
    'switches at 0 replicas if it turns out to be pinned',
    { ...AT_ZERO, services: { active: 'v1' } },
    { pins: { active: 'v2' }, status: { stableRS: 'v1' } },
  );
  it(
    'holds the update until it is pinned',
    { sets: { v1: 4, v2: starting(4) } },
    { status: { stableRS: 'v1' } },
  );
});

describe('blue-green retirement', () => {
  const it = given(PREVIEWING);
  const FINISHED = { status: { stableRS: 'v2' } };
  const goingAt = seconds => ({ size: 4, annotations: { [DEADLINE]: inSeconds(seconds) } });

  it('takes the old pods after 30 s', FINISHED, {
    annotated: { v1: { [DEADLINE]: inSeconds(30) } },
    wakesIn: 30,
    status: { phase: 'Healthy' },
  });
  it(
    'takes the old pods after scaleDownDelaySeconds',
    { ...FINISHED, blueGreen: { scaleDownDelaySeconds: 0 }, sets: { v1: goingAt(9), v2: 4 } },
    { sizes: { v1: 0 } },
  );
  it(
    'spares the old pods while they are active',
    { ...FINISHED, services: { active: 'v1' } },
    { annotated: {} },
  );
  it(
    'takes all but the newest scaleDownDelayRevisionLimit revisions at once',
    {
      status: { stableRS: 'v4' },
      blueGreen: { scaleDownDelayRevisionLimit: 1 },
      sets: { v1: goingAt(9), v2: goingAt(8), v3: 0, v4: 4 },
    },
    { sizes: { v1: 0 }, wakesIn: 8 },
  );
  it(
    'takes nothing while stable is missing',
    { status: { stableRS: 'v0' }, services: { active: 'v2' }, spec: { paused: true } },
    { annotated: {} },
  );
  it(
    'takes an aborted preview after 30 s',
    { status: ABORTED },
    { annotated: { v2: { [DEADLINE]: inSeconds(30) } }, sizes: {} },
  );
  it(
    'leaves an aborted preview down',
    { status: ABORTED, sets: { v1: 4, v2: 0 } },
    { writes: [], wakesIn: undefined },
  );
  it(
    'spares an aborted preview if there is no stable to go back to',
    { status: ABORTED, sets: { v2: 4 } },
    { annotated: {} },
  );
  it(
    "takes a second ReplicaSet that has the active revision's hash",
    {
      ...FINISHED,
      status: { stableRS: 'v2', currentPodHash: 'v2' },
      sets: { v2: 4, v3: { size: 4, hash: 'v2', revision: 2, annotations: { [DEADLINE]: ago(1) } } },
    },
    { sizes: { v3: 0 } },
  );
});
