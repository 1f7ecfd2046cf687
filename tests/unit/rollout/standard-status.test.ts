import { AWAITING_CONTROLLER } from '../../../src/api/schema/rollout-status.js';
import { ago, object } from '../support/plan.js';
import { ABORTED, given, starting, weights } from './scene.js';

const HALFWAY = { canary: { steps: weights(50) }, sets: { v1: 2, v2: 2 } };

describe('standard status', () => {
  const it = given({ defaults: { standardStatus: true }, status: { observedGeneration: 1 } });
  const has = (Reconciling, Stalled) => ({ conditions: { Reconciling, Stalled } });
  const BOTH = {
    conditions: { Reconciling: 'True RolloutPaused: Paused', Stalled: 'True RolloutDegraded: Bad' },
  };

  it(
    'makes observedGeneration an integer, in a write of its own',
    { status: { observedGeneration: '12' } },
    {
      patches: { 'Rollout web': { 'status/observedGeneration': 12 } },
      guards: { 'Rollout web': { 'metadata/uid': 'uid-web', 'status/observedGeneration': '12' } },
      actions: [expect.objectContaining({ subresource: 'status' })],
      status: { observedGeneration: '1' },
    },
  );
  for (const hash of ['5cb4', 'c54'])
    it(`makes no integer of the hash ${hash}`, { status: { observedGeneration: hash } }, { writes: [] });
  it(
    'keeps observedGeneration an integer in a new generation',
    { metadata: { generation: 2 } },
    { writes: [], status: { observedGeneration: 2 } },
  );
  it('has neither Reconciling nor Stalled when Healthy', BOTH, has(undefined, undefined));
  it(
    'is Reconciling while Progressing',
    { sets: { v1: starting(4) } },
    has('True RolloutProgressing: Rollout is progressing', undefined),
  );
  it(
    'is Reconciling while Paused',
    { spec: { paused: true } },
    has('True RolloutPaused: manually paused', undefined),
  );
  it(
    'is Stalled while Degraded',
    { ...HALFWAY, status: ABORTED },
    has(undefined, 'True RolloutDegraded: RolloutAborted: Rollout aborted update to revision 2'),
  );
  it(
    'keeps the times of a condition that stands',
    { spec: { paused: true }, conditions: { Reconciling: 'True RolloutPaused: manually paused' }, idle: 9 },
    {
      status: {
        conditions: expect.arrayContaining([
          expect.objectContaining({ type: 'Reconciling', lastUpdateTime: ago(9) }),
        ]),
      },
    },
  );
  it(
    'turned off, takes its conditions out',
    { ...BOTH, defaults: { standardStatus: false }, spec: { paused: true } },
    has(undefined, undefined),
  );
  it(
    'turned off, makes observedGeneration a string, even before a new spec is taken up',
    { defaults: { standardStatus: false }, image: 'v2' },
    { status: { observedGeneration: '1' } },
  );
});

describe('with no flag or annotation, the form of status', () => {
  const UNSEEN = {
    observedGeneration: undefined,
    currentPodHash: undefined,
    stableRS: undefined,
    currentStepHash: undefined,
    conditions: [AWAITING_CONTROLLER],
  };
  const it = given({ status: UNSEEN, sets: { v1: starting(4) } });
  const by = (manager, operation = 'Apply') => ({ metadata: { managedFields: [{ manager, operation }] } });
  const STANDARD = { conditions: { Reconciling: 'True RolloutProgressing: Rollout is progressing' } };
  const ARGOS = { conditions: { Reconciling: undefined }, status: { observedGeneration: '1' } };

  for (const manager of ['helm', 'helm.exe', 'helm-controller', 'kustomize-controller'])
    it(`is standard for a new Rollout that ${manager} applied`, by(manager), STANDARD);
  for (const manager of ['kubectl', 'argocd-controller'])
    it(`is Argo Rollouts' for a new Rollout that ${manager} applied`, by(manager), ARGOS);
  it("is Argo Rollouts' for a Rollout that Helm 3 created", by('helm', 'Update'), ARGOS);
  it(
    "is Argo Rollouts' under a CRD that has no default status",
    { ...by('helm'), status: { conditions: undefined } },
    ARGOS,
  );
  it(
    "stays Argo Rollouts' once that has run the Rollout, though it keeps the default condition",
    { ...by('helm'), status: { observedGeneration: '1', phase: 'Progressing' } },
    ARGOS,
  );
  it(
    'stays standard, whoever applies the Rollout next',
    { ...by('kubectl'), status: { observedGeneration: 1 } },
    STANDARD,
  );
  const beside = (observedGeneration, manager = 'kubectl') => ({
    ...by('helm'),
    objects: [object('Rollout', 'cart', { ...by(manager, 'Update'), status: { observedGeneration } })],
  });
  it(
    "is Argo Rollouts', with a warning, beside a Rollout that Argo Rollouts has run",
    beside('3', 'rollouts-controller'),
    {
      ...ARGOS,
      events: {
        MixedStatusForms: expect.stringMatching(/^Warning: .*"cart".*glidepath.dev\/standard-status/),
      },
    },
  );
  it("is standard, with a warning, beside any other Rollout in Argo Rollouts' form", beside('3'), {
    ...STANDARD,
    events: { MixedStatusForms: expect.stringMatching(/^Warning: .*"cart".*--as-argo-rollouts/) },
  });
  it('is standard beside a Rollout that has the standard form', beside(3), STANDARD);
  it('follows the flag, if that is false', { ...by('helm'), defaults: { standardStatus: false } }, ARGOS);
  it('counts the default for no status, so the Rollout is announced as new', by('kubectl'), {
    reasons: expect.arrayContaining(['RolloutAddedToInformer']),
  });
});
