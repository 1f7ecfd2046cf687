/** A sync writes its objects one by one. Where nothing tells that the last has come, a new revision gives them time. */
import { CONFIG_COPIES, OF_RELEASE } from '../../../api/names.js';
import { SECOND, parseTime } from '../../../api/time.js';
import { releaseOf } from './group.js';
import type { Hold } from './holds.js';
import type { World } from './world.js';

const REST_OF_SYNC_MS = 10 * SECOND;

const endOfSync = ({ current }: Pick<World, 'current'>): number =>
  (parseTime(current?.metadata.creationTimestamp) ?? 0) + REST_OF_SYNC_MS;

/** What a revision has that depends on another object of the sync. */
function dependency({ current, stable, observed }: Omit<World, 'holds' | 'held'>): string | undefined {
  // A pod could start with the new config and the old image, or the other way round.
  if (current && CONFIG_COPIES in current.metadata.annotations) return 'with versioned config';
  // Its peers have finished that release, so they would hold nobody until their own edits came.
  const release = observed.peers && releaseOf(observed);
  return release && stable?.metadata.annotations[OF_RELEASE] === release
    ? "that keeps its group's release name"
    : undefined;
}

export const restOfSync = {
  name: 'hold-for-sync',
  reason(w) {
    const what = w.stage === 'updating' && w.current?.size === 0 && w.now < endOfSync(w) && dependency(w);
    return what && `a new revision ${what} gets no pod for ${REST_OF_SYNC_MS / SECOND} s`;
  },
  until: endOfSync,
  waitingFor: 'any other edit of the same sync',
  next: 'its update begins, unless another edit takes its place',
  stopsClock: true,
  yieldsToFullPromote: true,
} as const satisfies Hold;
