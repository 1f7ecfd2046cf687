/** The dashboard's commands are the command line's own orders. */
import type { Rollout } from '../../api/kinds/rollout.js';
import { isInconclusive } from '../../api/rollout-facts.js';
import { abort, retry } from '../commands/abort.js';
import type { Order, Plan, Refusal } from '../commands/order.js';
import { pause, restart } from '../commands/pause.js';
import { promote } from '../commands/promote.js';
import { describeCurrent, describeRevision, stableRevision, type Seen } from '../commands/seen.js';
import { retriableHooks } from '../hooks.js';
import type { CommandName } from '../screens/commands.js';

/** A rollback is a sequence of its own. */
export type OrderName = Exclude<CommandName, 'rollback'>;

const ORDERS: Record<OrderName, (now: number) => Order> = {
  promote: () => promote('pause'),
  'skip-step': () => promote('step'),
  'promote-full': () => promote('full'),
  abort: () => abort,
  retry: () => retry,
  pause: () => pause,
  restart: now => restart(now, '0s'),
};

export const orderOf = (name: OrderName, now: number): Order => ORDERS[name](now);

/** Each write of an autoscaler is an edit that status lags for a moment. No button or sentence may flicker with it. */
export const asTakenUp = (rollout: Rollout): Rollout => ({
  ...rollout,
  status: { ...rollout.status, observedGeneration: String(rollout.metadata.generation) },
});

/** What the order comes to where status says that the Rollout stands. */
export function planOf(name: OrderName, { rollout, revisions }: Seen): Plan | Refusal {
  const plan = orderOf(name, 0).plan({ rollout: asTakenUp(rollout), revisions });
  if (plan === 'unseen') throw new Error(`the ${name} waits for an edit, though there is none`);
  return plan;
}

/** What the controller has taken up. The pods and the traffic may still be on their way. */
export function doneText(name: OrderName, before: Rollout, latest: Seen): string {
  const { metadata, status = {} } = before;
  const update = `The update of ${metadata.name} to ${describeCurrent(latest)}`;
  const promoted = isInconclusive(status) ? `${update} is being measured again.` : `${update} is promoted.`;
  return {
    promote: status.pauseConditions?.length ? promoted : `${metadata.name} is no longer paused.`,
    'skip-step': `${update} has skipped step ${(status.currentStepIndex ?? 0) + 1}.`,
    'promote-full': `${update} is fully promoted.`,
    abort: `${update} is aborted.${status.stableRS ? ` It goes back to ${describeRevision(stableRevision(latest))}.` : ''}`,
    retry:
      retriableHooks(status).length > 0
        ? `The hook of ${metadata.name} runs again.`
        : `${update} is retried.`,
    pause: `${metadata.name} is paused.`,
    restart: `The pods of ${metadata.name} are being replaced.`,
  }[name];
}
