import { parseTime, SECOND } from '../../api/time.js';
import { earliest } from '../../dsl/rule.js';
import { rule } from './language.js';
import { availableAt, podsOf } from './pods.js';
import { progressDeadlineMs } from './settings.js';
import { BELOW_MINIMUM, findCondition, isLongUnavailable, LONG_UNAVAILABLE } from './status/notes.js';
import type { World } from './world.js';

/** A finished Rollout never turns Degraded, so a long spell without enough pods gets one warning instead. */
export const availability = rule('watch-availability', {
  when: w => {
    const time = warningTime(w);
    return time !== undefined && w.now < time && time;
  },
  because: () => 'the Rollout is below its minimum availability',
  wakeAt: (_, time) => time,
});

/** By a clock that is behind the cluster's, a pod turns available after the last change that would wake us. */
export const awaitMinReady = rule('await-min-ready', {
  when: w => {
    const times = w.replicaSets
      .filter(set => !set.caughtUp)
      .flatMap(set => podsOf(w.observed.memory, set)?.map(pod => availableAt(pod, set)) ?? []);
    return earliest(...times.filter(time => time > w.now && time < Infinity));
  },
  because: () => 'a pod is ready, but not yet for minReadySeconds',
  wakeAt: (_, time) => time,
});

const isBelowMinimum = ({ replicas, budget }: World, available: number): boolean =>
  available < Math.max(Math.min(1, replicas), replicas - budget.unavailable);

function warningTime(w: World): number | undefined {
  const { message, lastUpdateTime } = findCondition(w.status, 'Progressing') ?? {};
  return message === BELOW_MINIMUM
    ? (parseTime(lastUpdateTime) ?? w.now) + progressDeadlineMs(w.spec) + SECOND
    : undefined;
}

/** The Progressing message of a finished Rollout that lacks something. It is also the record of the spell. */
export function availabilityNote(w: World, available: number): string {
  if (!isBelowMinimum(w, available)) return 'Rollout is waiting on its pods or routes';
  return isLongUnavailable(w.status) || (warningTime(w) ?? Infinity) <= w.now
    ? LONG_UNAVAILABLE
    : BELOW_MINIMUM;
}
