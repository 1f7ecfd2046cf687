import { ago, ownedBy } from '../support/plan.js';
import { given, replicaSet, reused, REVISION, STABLE_AT, TEMPLATE_HASH, weights } from './scene.js';

const STEPS = { steps: weights(50) };

describe('adoption', () => {
  const orphan = (version, more = {}) =>
    replicaSet(version, { size: 4, ...more, metadata: { ownerReferences: undefined, ...more.metadata } });
  const it = given({ sets: {}, status: null });
  const isLeftAlone = { fired: { 'adopt-orphan': undefined } };

  it(
    'takes an orphan that matches, after a live read, and does nothing else',
    { objects: [orphan('v1')] },
    {
      reads: ['get Rollout web'],
      actions: [expect.objectContaining({ verb: 'apply', manager: 'glidepath-adoption' })],
      bodies: { 'ReplicaSet web-v1.metadata.ownerReferences': ownedBy('Rollout', 'web') },
      isWritten: false,
    },
  );
  it(
    'leaves an orphan that does not match the selector',
    { objects: [orphan('v1', { metadata: { labels: { app: 'api' } } })] },
    isLeftAlone,
  );
  it(
    'leaves an orphan that is being deleted',
    { objects: [orphan('v1', { metadata: { deletionTimestamp: ago(1) } })] },
    isLeftAlone,
  );
  it(
    "leaves an orphan that was an Experiment's",
    { objects: [orphan('v1', { annotations: { 'experiment.argoproj.io/name': 'x' } })] },
    isLeftAlone,
  );
  it(
    'takes no orphan while the selector is invalid',
    { objects: [orphan('v1')], spec: { selector: {} } },
    isLeftAlone,
  );
  it(
    'holds nothing else back if it is refused',
    { objects: [orphan('v1')], refuses: { 'ReplicaSet web-v1': 403 } },
    { isWritten: true },
  );
});

describe('a Rollout that has lost its status', () => {
  const marked = (size, at) => ({ size, annotations: { [STABLE_AT]: at } });
  const ofArgo = size => ({ size, annotations: { [TEMPLATE_HASH]: undefined } });
  const it = given({ status: null, canary: STEPS });
  const finds = stableRS => ({ status: { stableRS } });
  const restored = (seconds, revision = '3') => ({
    image: 'v3',
    metadata: { creationTimestamp: ago(seconds), annotations: { [REVISION]: revision } },
  });
  const [waits, goesOn] = [
    { wakesIn: 1, writes: [], isWritten: false },
    { fired: { 'await-restore': undefined } },
  ];

  it(
    'finds stable by the highest mark, and starts the update again',
    { sets: { v1: marked(4, '1'), v2: marked(2, '2'), v3: 2 } },
    { status: { stableRS: 'v2', currentPodHash: 'v3', currentStepIndex: 0 } },
  );
  it(
    'ignores the highest mark if Argo Rollouts has run a later revision',
    { sets: { v1: marked(0, '1'), v2: ofArgo(2), v3: 2 } },
    finds('v2'),
  );
  it(
    'trusts the highest mark if Argo Rollouts ran only an earlier revision',
    {
      sets: {
        v1: ofArgo(2),
        v2: { size: 2, annotations: { [STABLE_AT]: '2', [TEMPLATE_HASH]: undefined } },
        v3: 2,
      },
    },
    finds('v2'),
  );
  it(
    'finds stable by the stable Service, if nothing is marked',
    { canary: { stableService: 'stable' }, services: { stable: 'v2' }, sets: { v1: 2, v2: 2, v3: 2 } },
    finds('v2'),
  );
  it(
    'finds stable by the active Service, if nothing is marked',
    { blueGreen: { activeService: 'active' }, services: { active: 'v2' }, sets: { v1: 2, v2: 2, v3: 2 } },
    finds('v2'),
  );
  it(
    'takes the oldest revision with pods for stable, if nothing else tells',
    { sets: { v1: 0, v2: reused('2', 4, { size: 2 }), v3: 2, v5: 2 } },
    finds('v3'),
  );
  it(
    'takes the only revision with pods for stable, and announces no update',
    { sets: { v1: 0, v2: 4 } },
    { status: { stableRS: 'v2', currentStepIndex: 2 }, reasons: ['RolloutAddedToInformer'] },
  );
  it('waits up to 30 s for its ReplicaSets', { ...restored(29), sets: {} }, waits);
  it('stops waiting for its ReplicaSets after 30 s', { ...restored(30), sets: {} }, goesOn);
  it(
    'waits for its newest ReplicaSet to be restored',
    { ...restored(29), sets: { v2: marked(4, '2') } },
    waits,
  );
  it(
    'waits for its stable ReplicaSet to be restored',
    { ...restored(29), sets: { v1: marked(0, '1'), v3: 2 } },
    waits,
  );
  it(
    'stops waiting once its stable and newest ReplicaSets are back',
    { ...restored(29), sets: { v2: marked(1, '2'), v3: 2 } },
    goesOn,
  );
  it('does not wait for ReplicaSets at its first revision', { ...restored(29, '1'), sets: {} }, goesOn);
  it(
    'does not wait for ReplicaSets once it has a status again',
    { ...restored(29), sets: {}, status: {} },
    goesOn,
  );
  it('waits while no ReplicaSet tells which revision is stable', { ...restored(29), sets: { v3: 2 } }, waits);
});
