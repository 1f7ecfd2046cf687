/** What goes ahead of what: within a plan, and among the passes of all Rollouts. */
import { PODS, REPLICA_SETS } from '../../api/resources.js';
import { isRead, resourceOf, type Action } from '../../dsl/action.js';
import type { Plan } from '../../dsl/reconciler.js';
import { changesOf, type Trace } from '../../dsl/rule.js';
import { isActive } from './position/blue-green.js';
import { isRouted } from './position/goal.js';
import { firedRule, trafficRuleNames, type RuleName } from './rules.js';
import { highestWeight } from './world/channels.js';
import type { Change, Decision } from './world/language.js';
import type { World } from './world/world.js';

/** Puts a plan's requests in order, and says which of them are urgent, and from when its Rollout is. */
export function prioritize(w: World, plan: Plan & { trace: Trace<Change> }, decision?: Decision): Plan {
  const isAborting = decision?.move === 'abort';
  // What a deadline waits for stands between the update and its abort.
  const isOverdue = Boolean(firedRule(plan, 'defer-deadline') ?? firedRule(plan, 'abort-at-deadline'));
  // Traffic follows the stored status, so a failure is stored first. A person's abort is stored already.
  const isStoredFirst = isAborting && w.stage !== 'aborted';
  const isTrafficUrgent = w.stage === 'aborted' || isOverdue;
  const actions = isTrafficUrgent ? markingTraffic(plan.trace, plan.actions) : plan.actions;
  const isUrgentNow =
    isPartitionOpen(w) || (w.stage === 'aborted' ? hasTrafficToReturn(w) : isAborting || isOverdue);
  return {
    ...plan,
    actions: actions.toSorted((a, b) => rankOf(a) - rankOf(b)),
    status:
      plan.status && isAborting
        ? { action: { ...plan.status.action, isUrgent: true }, first: isStoredFirst }
        : plan.status,
    urgentAt: isUrgentNow ? w.now : firedRule(plan, 'await-deadline')?.wakeAt,
  };
}

/** The sooner it is shut again, the fewer pods can slip through. */
const isPartitionOpen = ({ stateful }: World): boolean => stateful?.set.claim?.openAt !== undefined;

/** A plugin's route is written through its record, on a ReplicaSet. */
const isRoute = ({ rule }: Action): boolean => rule === ('update-route' satisfies RuleName);

function markingTraffic(trace: Trace<Change>, actions: readonly Action[]): Action[] {
  const resized = changesOf(trace).flatMap(change =>
    change.kind === 'edit' && change.size !== undefined ? [change.revision.metadata.name] : [],
  );
  const onlyAnnotates = (action: Action) =>
    !isRead(action) &&
    action.target.resource === REPLICA_SETS &&
    !resized.includes(action.target.name) &&
    !isRoute(action);
  return actions.map(action =>
    trafficRuleNames.includes(action.rule) && !onlyAnnotates(action) ? { ...action, isUrgent: true } : action,
  );
}

/**
 * An abort's routes and Services go first, and then its sizes. Writes to pods always go last: there can be thousands,
 * and a pass sends only so many. The rest keep the order of their rules.
 */
function rankOf(action: Action): number {
  if (action.isUrgent) return resourceOf(action) === REPLICA_SETS && !isRoute(action) ? 1 : 0;
  return resourceOf(action) === PODS ? 3 : 2;
}

function hasTrafficToReturn(w: World): boolean {
  if (w.strategy.kind === 'blueGreen') return isActive(w, w.current);
  if (!isRouted(w)) return (w.current?.size ?? 0) > 0;
  return w.channels.some(channel => highestWeight(channel) > 0 || channel.hasManagedRoutes);
}
