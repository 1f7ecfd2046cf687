import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { OUR_MANAGER } from '../../api/names.js';
import { memoize } from '../../dsl/memoize.js';
import { Budget, LIMITS } from '../../expression/limits.js';
import { withoutSecrets, type Condition, type Config, type Problem } from './config.js';
import { withSent, type NotificationState } from './notified.js';
import { describesSpec, isFalselyFailed, STATES } from './states.js';
import { awaitsEvent, judge, triggerFor, type SubscribedCondition, type Verdict } from './triggers.js';
import { variablesOf, type Snapshot } from './variables.js';

/** A transition that a destination has yet to hear of. */
export interface Due {
  readonly subscribed: SubscribedCondition;
  readonly identity: string;
  /** Its key in Argo Rollouts' record, if it has one. */
  readonly sentKey?: string;
}

export interface Review {
  /** The notification state, brought up to date with everything that needs no message. */
  readonly notified: NotificationState;
  /** The notification state has a new starting point, which should be stored before status moves on. */
  readonly opens: boolean;
  readonly due: readonly Due[];
  readonly problems: readonly Problem[];
}

export interface Situation {
  readonly snapshot: Snapshot;
  /** The version that was reviewed last, if this process has seen one. */
  readonly previous?: Rollout;
  readonly conditions: readonly SubscribedCondition[];
  readonly notified: NotificationState;
  readonly now: number;
}

const ARGO_MANAGER = 'rollouts-controller';

/** What Argo Rollouts stored was its own to tell. The API server lists managers by the time of their last write. */
const isArgosWork = ({ metadata: { managers } }: Rollout): boolean =>
  managers.lastIndexOf(ARGO_MANAGER) > managers.lastIndexOf(OUR_MANAGER);

/** Unlike an abort that merely came too late, which leaves the end of the update still to be told. */
const hadShownFailure = (rollout: Rollout): boolean =>
  isFalselyFailed(rollout) && (rollout.status?.phase === 'Degraded' || isArgosWork(rollout));

/** Judges the conditions of one snapshot, which share one limit on steps. One that cannot be evaluated does not hold. */
function judgeOf(snapshot: Snapshot, now: number) {
  const budget = new Budget(LIMITS.notificationSteps);
  const variablesIn = memoize((config: Config) =>
    variablesOf(snapshot, config, { service: '', recipient: '' }),
  );
  const forAnyone = new Map<Condition, E.Either<string, Verdict>>();
  return (subscribed: SubscribedCondition, problems: Problem[]): Verdict => {
    const { condition, config, service, recipient, trigger } = subscribed;
    const variables = () => ({ ...variablesIn(config), serviceType: service, recipient });
    const verdict = forAnyone.get(condition) ?? judge(condition, variables, { now, budget });
    const isPersonal = /recipient|serviceType|secrets/.test([condition.when, condition.oncePer].join());
    if (!isPersonal) forAnyone.set(condition, verdict);
    if (E.isRight(verdict)) return verdict.right;
    problems.push({ key: `trigger.${trigger}`, message: withoutSecrets(verdict.left, config.secrets) });
    return { holds: false };
  };
}

/**
 * Compares a stored Rollout with its notification state. The caller sends what is due, enters each success with
 * `afterSending`, and stores the result. Whatever a subscription finds when it is first seen counts as told.
 */
export function review({ snapshot, previous, conditions, notified, now }: Situation): Review {
  const { rollout } = snapshot;
  const { status } = rollout;
  const isCurrent = describesSpec(rollout) && !isFalselyFailed(rollout);
  const isHealed = previous !== undefined && hadShownFailure(previous) && isCurrent;
  const told: Record<string, string> = {};
  let sent = { ...notified.sent };
  const verdictOf = judgeOf(snapshot, now);
  const due: Due[] = [];
  const problems: Problem[] = [];

  for (const subscribed of conditions) {
    const { key, trigger, condition } = subscribed;
    const state = STATES.get(trigger);
    const isPassing = !state && awaitsEvent(trigger, condition);
    if (isPassing && !condition.when) continue;
    const known = notified.told[key];
    if (!status) {
      // Nothing has happened to it yet, so nothing can be old.
      if (!isPassing) told[key] = known ?? '';
      continue;
    }

    const { holds, oncePer } = verdictOf(subscribed, isCurrent ? problems : []);
    const sentKey = oncePer ? `${oncePer}:${key}` : condition.when ? key : undefined;
    if (isCurrent && !holds) Reflect.deleteProperty(sent, key);
    // We send on the event or the state, but Argo Rollouts would send for the `when` alone.
    if (isCurrent && holds && sentKey === key && (state ?? isPassing)) sent = withSent(sent, key, now);
    if (isPassing) continue;

    const identity = state ? state.identity(status) : holds ? (oncePer ?? 'true') : undefined;
    const isTrue = holds && identity !== undefined && (state?.isShown?.(status) ?? true);
    if (known === undefined || isArgosWork(rollout) || (isHealed && !state)) {
      // With a status that lags, `oncePer` may already name the next revision, whose message is still to come.
      if (!state && oncePer && !describesSpec(rollout)) continue;
      told[key] = state?.isAhead?.(status) ? '' : (identity ?? '');
      if (isTrue && sentKey) sent = withSent(sent, sentKey, now);
    } else if (!state && !isCurrent) {
      told[key] = known;
    } else {
      told[key] = known === identity ? known : '';
      const isOnRecord = sentKey !== undefined && sentKey in sent && (!state || oncePer !== undefined);
      if (isCurrent && isTrue && known !== identity && !isOnRecord)
        due.push({ subscribed, identity, sentKey });
    }
  }
  const opens = Object.entries(told).some(
    ([key, identity]) => !(key in notified.told) || (isArgosWork(rollout) && identity !== notified.told[key]),
  );
  return { notified: { told, sent }, opens, due, problems };
}

export function afterSending(
  notified: NotificationState,
  { subscribed, identity, sentKey }: Due,
  now: number,
): NotificationState {
  return {
    told: { ...notified.told, [subscribed.key]: identity },
    sent: sentKey ? withSent(notified.sent, sentKey, now) : notified.sent,
  };
}

/** Who is to hear of a passing event. States are left to `review`, which keeps a record. */
export function subscribersTo(
  snapshot: Snapshot,
  conditions: readonly SubscribedCondition[],
  now: number,
): SubscribedCondition[] {
  const reason = snapshot.event?.reason ?? '';
  // A hook is an analysis run too, and has no other event for its failure.
  const triggers = [reason, ...(reason === 'HookFailed' ? ['AnalysisRunFailed'] : [])].map(triggerFor);
  const verdictOf = judgeOf(snapshot, now);
  return conditions
    .filter(({ trigger }) => triggers.includes(trigger) && !STATES.has(trigger))
    .filter(({ trigger, condition }) => awaitsEvent(trigger, condition))
    .filter(subscribed => verdictOf(subscribed, []).holds);
}
