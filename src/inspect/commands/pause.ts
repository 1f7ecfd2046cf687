/** `pause` and `restart`, which edit the spec. Either has happened once status describes that spec. */
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet, sizeOf } from '../../api/kinds/stateful-set.js';
import { hasSeenGeneration, isSettled } from '../../api/rollout-facts.js';
import type { Failure, Order, Sent } from './order.js';
import * as patch from './patch.js';
import { describeCurrent, describeRevision, stableRevision } from './seen.js';

export const hasSeenEdit = ({ after }: Sent, { status = {} }: Rollout): boolean =>
  hasSeenGeneration(status, after.metadata.generation);

const undone =
  (field: string): Failure =>
  () => ({ cause: `has had its ${field} changed again meanwhile, by a person or a sync` });

export const pause: Order = {
  name: 'pause',
  verb: 'Pause',
  isUrgent: () => true,
  plan: ({ rollout }) => ({ patches: rollout.spec.paused ? [] : [patch.pause(rollout.metadata)] }),

  judge(sent, latest) {
    if (!latest.spec.paused && !latest.unreadableSpec) return undone('spec.paused');
    return hasSeenEdit(sent, latest) ? 'done' : 'waiting';
  },

  report: latest =>
    `paused: ${describeCurrent(latest)}${isSettled(latest.rollout.status ?? {}) ? ' is stable, and the next update will wait' : ''}`,
  remarks: ({ before }) => [before.spec.paused && 'It was paused already.'],
};

/** `at` is in epoch milliseconds, and `delay` is how the user put it. */
export const restart = (at: number, delay: string): Order => ({
  name: 'restart',
  verb: 'Restart',
  plan: ({ rollout }) => ({ patches: [patch.restart(rollout.metadata, at)] }),

  judge(sent, latest) {
    if (latest.unreadableSpec) return () => ({ cause: 'restarts no pod until its spec can be read' });
    if (!latest.spec.restartAt) return undone('spec.restartAt');
    return hasSeenEdit(sent, latest) ? 'done' : 'waiting';
  },

  report(latest) {
    const others = isSettled(latest.rollout.status ?? {}) ? [] : [describeRevision(stableRevision(latest))];
    return `restarts in ${delay}: ${[describeCurrent(latest), ...others].join(' and ')}`;
  },
  remarks: (_, latest) => [
    namesStatefulSet(latest.spec) &&
      sizeOf(latest) === 1 &&
      'The StatefulSet has one pod, so nothing serves until that is ready again.',
  ],
});
