import { ago } from '../support/plan.js';
import {
  ABORTED,
  given,
  HASH,
  INVALID,
  NEVER_HEALTHY,
  planFor,
  ROUTED,
  starting,
  templateOf,
  weights,
} from './scene.js';

const BLUE_GREEN = { blueGreen: { activeService: 'active' } };
const HALFWAY = { canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } };

describe('a finished Rollout', () => {
  const it = given({});

  it(
    'is Healthy, in the words that Argo Rollouts uses',
    {},
    {
      status: {
        phase: 'Healthy',
        message: undefined,
        selector: 'app=web',
        observedGeneration: '1',
        canary: {},
        blueGreen: {},
      },
      conditions: {
        Available: 'True AvailableReason: Rollout has minimum availability',
        Progressing: 'True NewReplicaSetAvailable: ReplicaSet "web-v1" has successfully progressed.',
        Completed: 'True RolloutCompleted: RolloutCompleted',
        Healthy: 'True RolloutHealthy: Rollout is healthy',
        Paused: undefined,
      },
      cause: 'report-status: Healthy',
    },
  );
  for (const [name, strategy] of Object.entries({
    basic: {},
    routed: { canary: ROUTED },
    'blue-green': BLUE_GREEN,
  }))
    it(
      `is quiet once its status is written: ${name}`,
      { ...strategy, before: {} },
      { isWritten: false, writes: [], reads: [], wakesIn: undefined },
    );
  it(
    'is quiet if its status spells out what is empty',
    { before: {}, status: { abort: false, pauseConditions: [], canary: undefined } },
    { isWritten: false },
  );
  it(
    'is quiet if its CRD prunes the duration',
    {
      before: { status: { duration: { rolloutStartedAt: ago(9) } } },
      status: { duration: { rolloutStartedAt: ago(9) } },
    },
    { isWritten: false },
  );
  it(
    'stays Healthy while a pin is put back',
    {
      canary: { stableService: 'stable' },
      before: { services: {} },
      services: { stable: { managedBy: 'web' } },
    },
    { isWritten: false },
  );
  it(
    'is not Healthy under spec.paused',
    { spec: { paused: true } },
    {
      status: { phase: 'Paused', message: 'manually paused' },
      conditions: {
        Healthy: 'False RolloutHealthy: Rollout is not healthy',
        Paused: 'True RolloutPaused: Rollout is paused',
      },
    },
  );
  it(
    'is not Healthy without its pods',
    { sets: { v1: starting(4, 3) } },
    {
      conditions: {
        Healthy: 'False RolloutHealthy: Rollout is not healthy',
        Available: 'False AvailableReason: Rollout does not have minimum availability',
        Completed: 'True RolloutCompleted: RolloutCompleted',
      },
      cause: 'report-status: Progressing: updated replicas are still becoming available',
    },
  );
  it(
    'has no Healthy condition until it first is',
    { sets: { v1: starting(4, 3) }, conditions: NEVER_HEALTHY },
    { conditions: NEVER_HEALTHY },
  );
  it(
    "keeps another program's condition",
    { conditions: { Audited: 'True Passed: Fine' } },
    { conditions: { Audited: 'True Passed: Fine' } },
  );
  it(
    'writes zero counts as Go does',
    { spec: { replicas: 0 }, sets: { v1: 0 }, status: { collisionCount: 0 } },
    { status: { replicas: undefined, collisionCount: 0, phase: 'Healthy' } },
  );
});

describe('the message of a Progressing Rollout', () => {
  const it = given({});
  const says = message => ({ status: { phase: 'Progressing', message } });
  const ROUTED_AWAY = { canary: ROUTED, status: { stableRS: 'v2' } };

  it(
    'names too few pods',
    { sets: { v1: { size: 4, pods: 3, available: 3 } } },
    says('more replicas need to be updated'),
  );
  it(
    'names pods that are not available',
    { ...BLUE_GREEN, sets: { v1: starting(4, 3), v2: 4 } },
    says('updated replicas are still becoming available'),
  );
  it(
    'names new pods that are not available, though old ones are',
    { ...ROUTED_AWAY, sets: { v1: 4, v2: starting(4, 3) } },
    says('updated replicas are still becoming available'),
  );
  it(
    'names old pods',
    { sets: { v0: { size: 0, pods: 1 }, v1: 4 } },
    says('old replicas are pending termination'),
  );
  it(
    'names the steps',
    { canary: { ...ROUTED, steps: weights(100) }, sets: { v1: 4, v2: 4 } },
    says('waiting for all steps to complete'),
  );
  it(
    'names an active Service without a pin',
    { ...BLUE_GREEN, services: { active: null } },
    says('active service cutover pending'),
  );
  it(
    'names a switch that is yet to be recorded',
    { ...BLUE_GREEN, sets: { v1: 4, v2: 4 }, services: { active: 'v2' }, image: 'v3' },
    says('waiting for post-promotion verification to complete'),
  );
  it(
    'names a rollback whose traffic is yet to follow',
    { canary: ROUTED, image: 'v1', sets: { v1: { size: 4, revision: 3 }, v2: 2 } },
    says('waiting for traffic and pods to follow the promotion'),
  );
});

describe('in status', () => {
  const sets = { v1: { size: 4, ready: 3, available: 2 }, v2: { size: 3, pods: 2, ready: 1, available: 1 } };
  const it = given({ sets });

  it(
    "a canary's counts are of every revision",
    {},
    {
      status: {
        replicas: 6,
        updatedReplicas: 2,
        readyReplicas: 4,
        availableReplicas: 3,
        HPAReplicas: 6,
        selector: 'app=web',
      },
    },
  );
  it("blue-green's counts are of the active revision", BLUE_GREEN, {
    status: {
      replicas: 6,
      updatedReplicas: 2,
      readyReplicas: 3,
      availableReplicas: 2,
      HPAReplicas: 4,
      selector: `app=web,${HASH}=v1`,
    },
  });
  it(
    'blue-green is Available once the active revision is pinned and full',
    { ...BLUE_GREEN, sets: { v1: 4 } },
    { conditions: { Available: expect.stringMatching(/^True/) } },
  );
  it(
    'an invalid selector is not published',
    { spec: { selector: { matchLabels: { app: 'api' } } }, status: { selector: 'app=web' } },
    { status: { selector: 'app=web' } },
  );

  const failing = failure => ({ size: 2, failure });
  it(
    "a ReplicaSet's failure is copied, the current one's first",
    { sets: { v1: failing('a'), v2: failing('b') } },
    { conditions: { ReplicaFailure: 'True FailedCreate: b' } },
  );
  it(
    "another ReplicaSet's failure is copied if the current one has none",
    { sets: { v0: 0, v1: failing('a'), v2: 2 } },
    { conditions: { ReplicaFailure: 'True FailedCreate: a' } },
  );
  it(
    "a ReplicaSet's failure is removed when it ends",
    { conditions: { ReplicaFailure: 'True FailedCreate: a' } },
    { conditions: { ReplicaFailure: undefined } },
  );
  it(
    "blue-green's counts follow the switch",
    { ...BLUE_GREEN, services: { active: 'v2' } },
    { status: { availableReplicas: 1, selector: `app=web,${HASH}=v2` } },
  );
});

describe('InvalidSpec', () => {
  const it = given({});
  const negative = (...fields) => fields.map(field => `spec.${field}: must not be negative`).join('; ');
  const says = causes => ({
    conditions: { InvalidSpec: `True InvalidSpec: The Rollout "web" is invalid: ${causes}` },
  });

  it(
    'names three causes, and counts the rest',
    { spec: { replicas: -1, minReadySeconds: -1, revisionHistoryLimit: -1, ...INVALID } },
    says(`${negative('replicas', 'minReadySeconds', 'revisionHistoryLimit')}; and 1 more`),
  );
  it(
    'cuts a long cause short',
    { canary: { maxSurge: 'x'.repeat(3000) } },
    says('spec.strategy.canary.maxSurge: "'.padEnd(2000, 'x')),
  );
  it(
    'names a bad field of the pods',
    {
      spec: {
        template: {
          ...templateOf('v1'),
          spec: { containers: [{ name: 'web', resources: { limits: { memory: 'invalid' } } }] },
        },
      },
    },
    { conditions: { InvalidSpec: expect.stringContaining('limits') }, writes: [] },
  );
  it(
    'is the only condition of a new Rollout',
    { spec: INVALID, sets: {}, status: null },
    { status: { conditions: [expect.objectContaining({ type: 'InvalidSpec' })] } },
  );
  it(
    'comes before an abort in the message',
    { ...HALFWAY, spec: INVALID, status: ABORTED },
    { status: { message: expect.stringMatching(/^InvalidSpec/) } },
  );
  it(
    'comes before a failed write in the message',
    { spec: { ...INVALID, replicas: 5 }, refuses: { 'ReplicaSet web-v1': 500 } },
    { status: { message: expect.stringMatching(/^InvalidSpec/) } },
  );
  it(
    'goes with its cause',
    { conditions: { InvalidSpec: 'True InvalidSpec: Bad' } },
    { conditions: { InvalidSpec: undefined }, status: { phase: 'Healthy' } },
  );
});

test.each([
  ['nothing', 'True RolloutHealthy: Rollout is healthy', 3600, 9],
  ['its message', 'True RolloutHealthy: Fine', 3600, 0],
  ['its reason', 'True Fine: Rollout is healthy', 3600, 0],
  ['its status', 'False RolloutHealthy: Rollout is healthy', 0, 0],
])('the times of a condition, when %s changes', (_, Healthy, transition, update) => {
  const { conditions } = planFor({ conditions: { Healthy }, idle: 9 }).status;
  expect(conditions.find(({ type }) => type === 'Healthy')).toMatchObject({
    lastTransitionTime: ago(transition),
    lastUpdateTime: ago(update),
  });
});
