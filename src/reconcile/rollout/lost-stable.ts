/**
 * Someone has deleted the stable ReplicaSet mid-update. The service still needs pods, so another revision serves
 * in its place. That makes nothing stable: the steps and gates hold as before.
 */
import { oncePerWorld } from '../../dsl/memoize.js';
import { readId } from '../../dsl/pass.js';
import { changesOf, type Rule } from '../../dsl/rule.js';
import { rule, send, type Change } from './language.js';
import { replicaSetTarget } from './problems.js';
import type { World } from './world.js';

export const hasLostStable = ({ status, stable, stage }: World): boolean =>
  status.stableRS !== undefined && stage !== 'settled' && stable?.hash !== status.stableRS;

/** The world as pods and traffic see it. With no other revision running, the current one is treated as stable. */
export const servingWorld = oncePerWorld((w: World): World => {
  const { current } = w;
  // An aborted revision that is down stays down.
  const mayServe = current !== undefined && (w.stage !== 'aborted' || current.size > 0);
  return hasLostStable(w) && !w.stable && mayServe
    ? { ...w, stage: 'settled', stable: current, update: w }
    : w;
});

const readStable = (w: World) =>
  ({ verb: 'get', target: replicaSetTarget(w.rollout, w.status.stableRS ?? '') }) as const;

const confirmLoss = rule('confirm-lost-stable', {
  when: () => true,
  because: () => 'the stable ReplicaSet is not in the cache, which does not prove that it is gone',
  then: w => [send(readStable(w))],
});

/** Runs the rules that bring pods and traffic to where the update is. */
export function whileServing(lanes: Rule<World, Change>): Rule<World, Change> {
  const run = (w: World) => {
    const trace = lanes(servingWorld(w));
    const isUnconfirmed = hasLostStable(w) && !(readId(readStable(w)) in w.observed.memory.replies);
    return isUnconfirmed && changesOf(trace).length > 0 ? confirmLoss(w) : trace;
  };
  return Object.assign(run, { names: [...confirmLoss.names, ...lanes.names] });
}
