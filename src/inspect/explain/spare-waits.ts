/** A restart that keeps a revision's only pod until the spare is available. */
import { parseTime } from '../../api/time.js';
import { isAvailable, podsOf } from '../../reconcile/rollout/world/pods.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { describe, type Advice } from './advice.js';
import { shortfallCauses } from './pod-causes.js';
import type { Replay } from './replay.js';
import type { Wait } from './waits.js';

const kubectl = (purpose: string, args: string): Advice => ({ purpose, program: 'kubectl', args });

export function spareWait(w: World, replay: Replay): Wait | undefined {
  const set = w.replicaSets.find(({ withSpare }) => withSpare && withSpare.available < 2);
  if (!set?.withSpare) return undefined;
  // The world hides the spare, which is the pod to look at.
  const faults = shortfallCauses(replay, [{ ...set, size: 2 }]);
  const spare = faults.find(({ pod }) => pod)?.pod;
  const old = podsOf(w.observed.memory, set)?.find(pod => isAvailable(pod, set, w.now));
  const { name } = w.rollout.metadata;
  return {
    waitingFor: `the replacement of the only pod of revision ${set.revision} to become available`,
    since: parseTime(w.spec.restartAt),
    causes: [
      ...faults.map(({ cause }) => cause),
      ...(faults.length === 0 && set.minReadySeconds > 0
        ? [`it must stay ready for ${set.minReadySeconds}s (minReadySeconds)`]
        : []),
    ],
    next: { what: 'the old pod serves until then, and is then evicted' },
    advice: [
      ...(spare ? [describe('pod', spare)] : []),
      ...(old ? [kubectl('Accept downtime', `delete pod ${old.metadata.name}`)] : []),
      kubectl('Call it off', `patch rollout ${name} --type merge -p '{"spec":{"restartAt":null}}'`),
    ],
  };
}
