import * as E from 'fp-ts/lib/Either.js';
import { createHash } from 'node:crypto';
import { evaluateCondition, evaluateExpression } from '../../expression/expr/index.js';
import type { RunOptions } from '../../expression/limits.js';
import { isIdle, type Condition } from './config.js';
import type { Subscription } from './subscriptions.js';
import type { Variables } from './variables.js';

/** `ScalingReplicaSet` fires `on-scaling-replica-set`. */
export const triggerFor = (reason: string): string =>
  `on-${reason.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])/g, '-').toLowerCase()}`;

const EVENT_TRIGGERS = new Set(
  [
    ...['AddedToInformer', 'Deleted', 'Updated', 'NotCompleted', 'StepCompleted', 'Resumed'].map(
      what => `Rollout${what}`,
    ),
    ...['Pending', 'Running', 'Successful', 'Failed', 'Error', 'Inconclusive'].map(
      phase => `AnalysisRun${phase}`,
    ),
    'NewReplicaSetCreated',
    'ReplicaSetCreateError',
    'ScalingReplicaSet',
    'SkipSteps',
    'StepsBypassed',
    'SwitchService',
    'TrafficWeightUpdated',
    'TrafficRoutingError',
    'ExperimentCreated',
  ].map(triggerFor),
);

/** In a trigger that is named after an event, `when` only narrows the event down. */
export const awaitsEvent = (trigger: string, { when, oncePer }: Condition): boolean =>
  !when || (!oncePer && EVENT_TRIGGERS.has(trigger));

export interface Verdict {
  readonly holds: boolean;
  readonly oncePer?: string;
}

/** It is stored for each recipient. */
const MAX_ONCE_PER = 10_000;

export function judge(
  { when, oncePer }: Condition,
  variables: () => Variables,
  options: RunOptions,
): E.Either<string, Verdict> {
  const holds = when ? evaluateCondition(when, variables(), options) : E.right(true);
  if (E.isLeft(holds)) return E.left(`when: ${holds.left}`);
  if (!holds.right || !oncePer) return E.right({ holds: holds.right });
  const value = evaluateExpression(`string(${oncePer}\n)`, variables(), options);
  if (E.isLeft(value)) return E.left(`oncePer: ${value.left}`);
  const text = String(value.right);
  if (text.length > MAX_ONCE_PER)
    return E.left(`oncePer: its value is longer than ${MAX_ONCE_PER} characters`);
  return E.right({ holds: true, oncePer: text });
}

/** One condition of a trigger, for one destination. */
export interface SubscribedCondition extends Subscription {
  readonly condition: Condition;
  /** As Argo Rollouts spells it in its record of what it has sent. */
  readonly key: string;
}

export function conditionsOf(subscription: Subscription): SubscribedCondition[] {
  const { config, trigger, service, recipient } = subscription;
  const conditions = config.triggers.get(trigger);
  return (conditions && E.isRight(conditions) ? conditions.right : []).flatMap((condition, index) => {
    if (isIdle(condition)) return [];
    const digest = createHash('sha1')
      .update(condition.when ?? '')
      .digest('base64url');
    const scope = config.selfService ? [config.namespace] : [];
    return {
      ...subscription,
      condition,
      key: [...scope, trigger, `[${index}].${digest}`, service, recipient].join(':'),
    };
  });
}
