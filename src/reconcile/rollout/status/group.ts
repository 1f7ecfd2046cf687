/** What a member of a group stores for its peers, and what its status says of them. */
import { membershipIn, type AwaitedPeer, type Membership } from '../../../api/group.js';
import { OF_RELEASE } from '../../../api/names.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { wasStable } from '../../analysis/evidence.js';
import { awaitedPeer, membersOf, releaseOf, standingOf } from '../world/group.js';
import { takesUpSpec, type Decision } from '../world/language.js';
import type { World } from '../world/world.js';

/** `next` is the status with the decision in it. */
function nextMembership(w: World, next: RolloutStatus, decision?: Decision): Membership | undefined {
  if (w.isValid && membersOf(w.rollout).length === 0) return undefined;
  const stored = membershipIn(w.status) ?? recovered(w);
  const joined = joining(w, next, decision, stored) ?? stored;
  if (!joined) return undefined;
  // A first attempt at a release follows every abort of it, however early that came.
  const isAnotherAttempt =
    decision?.move === 'retry' || (joined !== stored && joined.release === stored?.release);
  return {
    release: joined.release,
    hash: joined.hash,
    awaits: stillAwaited(w, decision),
    followed: next.abort ? (decision?.followed ?? joined.followed) : undefined,
    outlasted: isAnotherAttempt ? abortsOfPeers(w, joined.release) : joined.outlasted,
  };
}

/** After a lost status, a member that had gone back must not pass for one that has finished. */
function recovered({ observed, revisions, status }: World): Membership | undefined {
  const release = observed.peers && !status.currentPodHash && releaseOf(observed);
  if (!release) return undefined;
  const [latest] = revisions
    .filter(({ metadata }) => metadata.annotations[OF_RELEASE] === release)
    .sort((a, b) => b.revision - a.revision);
  return latest && { release, hash: latest.hash };
}

/** The release and revision that the spec brings, if they are new. */
function joining(
  w: World,
  next: RolloutStatus,
  decision?: Decision,
  stored?: Membership,
): Membership | undefined {
  const [release, hash] = [releaseOf(w.observed), next.currentPodHash];
  if (!release || !hash || !w.isValid || (w.specChanged && !takesUpSpec(decision))) return undefined;
  // An earlier release's abort must not abort the members of the next. They wait for its retry instead.
  if (next.abort && decision?.move !== 'start') return undefined;
  if (stored?.release !== release) return { release, hash };
  const isReturn = hash === w.status.stableRS || w.revisions.some(set => set.hash === hash && wasStable(set));
  return stored.hash === hash || isReturn ? undefined : { release, hash };
}

function abortsOfPeers({ observed: { peers = [] } }: World, release: string): Membership['outlasted'] {
  const aborts = peers.flatMap(peer => {
    const standing = standingOf(peer, release);
    return standing.kind === 'aborted' && standing.at ? [[peer.name, standing.at] as const] : [];
  });
  return aborts.length > 0 ? Object.fromEntries(aborts) : undefined;
}

/** It is there only on a member. */
export function groupCondition(w: World, next: RolloutStatus, decision?: Decision) {
  const membership = nextMembership(w, next, decision);
  if (!membership) return undefined;
  const isOnRelease = membership.hash === next.currentPodHash;
  const reason = !isOnRelease ? 'WentBack' : membership.followed ? 'FollowedAbort' : 'OnRelease';
  return { status: isOnRelease ? 'True' : 'False', reason, message: JSON.stringify(membership) } as const;
}

/** A decision may take the update past what held it. */
export const stillAwaited = (w: World, decision?: Decision): AwaitedPeer | undefined =>
  !decision || decision.move === 'time-out' ? awaitedPeer(w) : undefined;
