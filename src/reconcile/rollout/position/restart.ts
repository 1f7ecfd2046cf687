/** Whether `spec.restartAt` asks for a restart. */
import type { Pod } from '../../../api/kinds/pod.js';
import { parseTime, timestamp } from '../../../api/time.js';
import { rule } from '../world/language.js';
import type { World } from '../world/world.js';

const restartTime = ({ spec }: World): number => parseTime(spec.restartAt) ?? 0;

export function isRestartPending({ spec, status }: Pick<World, 'spec' | 'status'>): boolean {
  const time = parseTime(spec.restartAt);
  return time !== undefined && time !== parseTime(status.restartedAt);
}

export const isRestartDue = (w: World): boolean => isRestartPending(w) && restartTime(w) <= w.now;

export const isFromBeforeRestart = (w: World, { metadata }: Pod): boolean =>
  (parseTime(metadata.creationTimestamp) ?? 0) < restartTime(w);

export const awaitRestartTime = rule('await-restart-time', {
  when: w => isRestartPending(w) && !isRestartDue(w),
  because: w => `the restart is due at ${timestamp(restartTime(w))}`,
  wakeAt: restartTime,
});
