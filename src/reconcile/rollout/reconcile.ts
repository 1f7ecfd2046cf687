import { targetId } from '../../api/object.js';
import { isRead, type Action } from '../../dsl/action.js';
import type { Plan } from '../../dsl/reconciler.js';
import { changesOf, hasFired, wakeTimeOf } from '../../dsl/rule.js';
import { actionsOf } from './actions.js';
import { DELETION_RULE_NAMES, planForDeleted } from './deletion.js';
import type { Observed } from './observe.js';
import { groundwork, lanes } from './rules.js';
import type { Outstanding } from './status/next.js';
import { statusUpdate } from './status/update.js';
import { worldOf } from './world.js';

export const ruleNames = [...groundwork.names, ...lanes.names, ...DELETION_RULE_NAMES];

/** From what was observed to what to do about it. No I/O, no clock. */
export function reconcile(observed: Observed, now: number): Plan {
  const { rollout } = observed;
  if (!rollout || rollout.metadata.deletionTimestamp) return planForDeleted(observed);
  const w = worldOf(observed, rollout, now);

  const opening = groundwork(w);
  if (hasFired(opening)) {
    return { actions: actionsOf(w, changesOf(opening)), wakeAt: wakeTimeOf(opening), trace: opening };
  }

  const trace = [...opening, ...lanes(w)];
  const changes = changesOf(trace);
  const actions = actionsOf(w, changes);
  const decision = changes.find(change => change.kind === 'decide');
  const outstanding = {
    delaysHealthy: changes.some(change => change.kind === 'send' && change.delaysHealthy),
    failure: failedWrite(observed, actions),
  };
  return { actions, status: statusUpdate(w, decision, outstanding), wakeAt: wakeTimeOf(trace), trace };
}

/** The first write that is still wanted and has failed. */
function failedWrite({ memory }: Observed, actions: readonly Action[]): Outstanding['failure'] {
  for (const action of actions) {
    if (isRead(action)) continue;
    const { resource, name } = action.target;
    const failure = memory.failures[targetId(action.target)];
    if (failure) {
      return {
        message: `cannot write ${resource.kind} "${name}": ${failure.message}`,
        isRoute: action.rule === 'update-route',
      };
    }
  }
  return undefined;
}
