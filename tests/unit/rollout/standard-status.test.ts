import { ago } from '../support/plan.js';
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
    it(`not from the hash ${hash}`, { status: { observedGeneration: hash } }, { writes: [] });
  it('keeps it one', { metadata: { generation: 2 } }, { writes: [], status: { observedGeneration: 2 } });
  it('has neither condition when Healthy', BOTH, has(undefined, undefined));
  it(
    'is Reconciling while Progressing',
    { sets: { v1: starting(4) } },
    has('True RolloutProgressing: Rollout is progressing', undefined),
  );
  it('or Paused', { spec: { paused: true } }, has('True RolloutPaused: manually paused', undefined));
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
    { ...BOTH, defaults: undefined, spec: { paused: true } },
    has(undefined, undefined),
  );
  it(
    'and its integer, even before a new spec is taken up',
    { defaults: undefined, image: 'v2' },
    { status: { observedGeneration: '1' } },
  );
});
