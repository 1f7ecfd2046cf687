import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { STABLE_AT_REVISION } from '../../api/names.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import { normal } from '../../dsl/action.js';
import { wasStable } from '../evidence.js';
import { annotate, decide, rule, type Decision } from './language.js';
import { NO_PAUSE } from './pause.js';
import { isFastTracked } from './rollback.js';
import { hasBeenHealthy } from './status/notes.js';
import type { World } from './world.js';

/** Makes the current revision the stable one, which finishes the update. */
export function promote(w: World, current: ReplicaSet, why: string): Decision {
  const { strategy, status } = w;
  const stepCount = strategy.kind === 'canary' ? (strategy.steps?.length ?? 0) : 0;
  const swapped = status.canary?.stablePingPong === 'ping' ? 'pong' : 'ping';
  const shortcut = status.promoteFull ? 'Full promotion requested' : 'Rollback within window';
  const message = `Rollout completed update to revision ${current.revision} (${current.hash}): ${isFastTracked(w) ? shortcut : why}`;
  return decide(
    {
      ...NO_PAUSE,
      stableRS: current.hash,
      currentStepIndex: stepCount || undefined,
      promoteFull: undefined,
      canary: {
        ...status.canary,
        stablePingPong: strategy.kind === 'canary' && strategy.pingPong ? swapped : undefined,
      },
      blueGreen: { ...status.blueGreen, scaleUpPreviewCheckPoint: undefined },
    },
    { events: [normal('RolloutCompleted', message)], first: w.stage === 'updating' },
  );
}

/** With nothing to compare it with or go back to, a revision is stable from the start. */
export const firstDeploy = rule('first-deploy', {
  when: w => w.stage === 'new' && w.current,
  because: () => 'there is no stable revision',
  then: (w, current) => [promote(w, current, 'Initial deploy')],
});

/** A finished update can neither time out nor abort. A first deploy is finished once it has been Healthy. */
export const isFinished = (status: RolloutStatus, current?: ReplicaSet): boolean =>
  status.stableRS !== undefined &&
  status.stableRS === status.currentPodHash &&
  (hasBeenHealthy(status) || !current || current.revision > 1 || wasStable(current));

export const markStable = rule('mark-stable', {
  when: ({ status, stable, replicas }) =>
    stable !== undefined &&
    stable.hash === status.stableRS &&
    (hasBeenHealthy(status) || stable.revision > 1 || stable.available >= replicas) &&
    stable.metadata.annotations[STABLE_AT_REVISION] !== String(stable.revision) &&
    stable,
  because: () => 'the mark tells which revision is stable, should status be lost',
  then: (_, stable) => [annotate(stable, { [STABLE_AT_REVISION]: String(stable.revision) })],
});
