/** What goes ahead of what: within a plan, and among the passes of all Rollouts. */
import { PODS, REPLICA_SETS } from '../../api/resources.js';
import { isRead, resourceOf, type Action } from '../../dsl/action.js';
import type { StatusUpdate } from '../../dsl/reconciler.js';
import { changesOf, type Trace } from '../../dsl/rule.js';
import { isActive } from './position/blue-green.js';
import { isRouted } from './position/goal.js';
import { firedRule, trafficRuleNames } from './rules.js';
import { highestWeight } from './world/channels.js';
import type { Change, Decision } from './world/language.js';
import type { World } from './world/world.js';

/**
 * An abort's routes and Services go first, and then its sizes. Writes to pods always go last: there can be thousands,
 * and a pass sends only so many. The rest keep the order of their rules.
 */
export function inOrderOfUrgency(w: World, trace: Trace<Change>, actions: readonly Action[]): Action[] {
  const marked = w.stage === 'aborted' ? markingTraffic(trace, actions) : actions;
  return marked.toSorted((a, b) => rankOf(a) - rankOf(b));
}

function markingTraffic(trace: Trace<Change>, actions: readonly Action[]): Action[] {
  const resized = changesOf(trace).flatMap(change =>
    change.kind === 'edit' && change.size !== undefined ? [change.replicaSet.metadata.name] : [],
  );
  const onlyAnnotates = (action: Action) =>
    !isRead(action) && action.target.resource === REPLICA_SETS && !resized.includes(action.target.name);
  return actions.map(action =>
    trafficRuleNames.includes(action.rule) && !onlyAnnotates(action) ? { ...action, isUrgent: true } : action,
  );
}

function rankOf(action: Action): number {
  if (action.isUrgent) return resourceOf(action) === REPLICA_SETS ? 1 : 0;
  return resourceOf(action) === PODS ? 3 : 2;
}

/** Traffic follows the stored status, so our own abort is stored first. A person's is, and its record follows the traffic. */
export function withUrgency(w: World, status?: StatusUpdate, decision?: Decision): StatusUpdate | undefined {
  if (!status || decision?.move !== 'abort') return status;
  return { action: { ...status.action, isUrgent: true }, first: w.stage !== 'aborted' };
}

/** A Rollout is urgent from its deadline or its failure, until the aborted revision has lost its traffic. */
export function urgentTimeOf(w: World, trace: Trace<Change>, decision?: Decision): number | undefined {
  const isAborting =
    w.stage === 'aborted'
      ? hasTrafficToReturn(w)
      : decision?.move === 'abort' || firedRule({ trace }, 'abort-at-deadline') !== undefined;
  return isAborting ? w.now : firedRule({ trace }, 'await-deadline')?.wakeAt;
}

function hasTrafficToReturn(w: World): boolean {
  if (w.strategy.kind === 'blueGreen') return isActive(w, w.current);
  if (!isRouted(w)) return (w.current?.size ?? 0) > 0;
  return w.channels.some(channel => highestWeight(channel) > 0 || channel.hasManagedRoutes);
}
