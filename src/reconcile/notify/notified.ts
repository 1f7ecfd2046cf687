import * as E from 'fp-ts/lib/Either.js';
import * as J from 'fp-ts/lib/Json.js';
import * as t from 'io-ts';
import { isDeepStrictEqual } from 'node:util';
import type { Rollout } from '../../api/kinds/rollout.js';
import { NOTIFIED } from '../../api/names.js';
import { ROLLOUTS } from '../../api/resources.js';
import type { Write } from '../../dsl/action.js';
import { applyTo } from '../../dsl/writes.js';

const TOLD = 'notified.glidepath.dev/told';
/** A manager of its own, so that this write and the reconciler's never drop each other's annotations. */
const NOTIFIER_MANAGER = 'glidepath-notifications';

/** Argo Rollouts keeps no more. */
const MAX_SENT = 100;

/** What has been told of one Rollout. It lives in the two `notified.` annotations. */
export interface NotificationState {
  /**
   * For each `SubscribedCondition.key`, the identity of the transition that needs no more telling, or '' for none.
   * A key that is missing is a new subscription.
   */
  readonly told: Readonly<Record<string, string>>;
  /** Argo Rollouts' own record of `when` conditions, in Unix seconds. It spares a repeat after a hand-back. */
  readonly sent: Readonly<Record<string, number>>;
}

/** A record that someone has damaged counts as none, which sends nothing old. */
function read<A>(value: t.Type<A>, text = '{}'): Record<string, A> {
  const parsed = J.parse(text);
  return E.isRight(parsed) && t.record(t.string, value).is(parsed.right) ? parsed.right : {};
}

export const notifiedOf = ({ metadata: { annotations } }: Rollout): NotificationState => ({
  told: read(t.string, annotations[TOLD]),
  sent: read(t.number, annotations[NOTIFIED]),
});

export function withSent(
  sent: NotificationState['sent'],
  key: string,
  now: number,
): NotificationState['sent'] {
  if (key in sent) return sent;
  const kept = Object.entries(sent).sort(([, a], [, b]) => a - b);
  return Object.fromEntries([...kept.slice(1 - MAX_SENT), [key, Math.floor(now / 1000)]]);
}

/** The write that stores a notification state, if it is not stored yet. It has no precondition but the uid. */
export function notifiedWrite(rollout: Rollout, notified: NotificationState): Write | undefined {
  if (isDeepStrictEqual(notifiedOf(rollout), notified)) return undefined;
  const isEmpty = (record: object) => Object.keys(record).length === 0;
  // Apply cannot remove an annotation that another manager wrote, but it can empty it.
  const annotations = Object.entries({ [TOLD]: notified.told, [NOTIFIED]: notified.sent })
    .filter(([name, record]) => !isEmpty(record) || name in rollout.metadata.annotations)
    .map(([name, record]): [string, string] => [name, JSON.stringify(record)]);
  return applyTo(ROLLOUTS, rollout, NOTIFIER_MANAGER, {
    metadata: { annotations: Object.fromEntries(annotations) },
  });
}
