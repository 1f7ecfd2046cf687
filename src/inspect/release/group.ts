import { membershipIn } from '../../api/group.js';
import { releaseOf } from '../../reconcile/rollout/world/group.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { isHidden } from '../explain/group.js';
import type { Replay } from '../explain/replay.js';
import { doing } from '../group.js';
import type { GroupShown } from '../screens/release.js';

/** Each peer is read with the viewer's own rights. */
export function groupShown(w: World, replay: Replay): GroupShown | undefined {
  const release = membershipIn(w.status)?.release ?? releaseOf(w.observed);
  const peers = w.observed.peers?.map(peer => ({
    name: peer.name,
    isVisible: peer.rollout !== undefined,
    standing: isHidden(replay, w, peer)
      ? 'You may not see this Rollout.'
      : `It ${doing(release ?? '', peer.rollout)}.`,
  }));
  return peers && { release, peers };
}
