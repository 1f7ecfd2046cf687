/** A group as the stored status of its members tells of it. It loads no rules, so that commands can use it. */
import { membershipIn, standingOn, type AwaitedPeer, type Standing } from '../api/group.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { findCondition } from '../api/rollout-facts.js';
import { settingOf } from '../api/rollout-settings.js';
import type { RolloutStatus } from '../api/schema/rollout-status.js';
import { pauseOf } from './health.js';

export const peerNames = (rollout: Rollout): string[] =>
  (settingOf('group', rollout) ?? []).filter(name => name !== rollout.metadata.name);

/** The release that its current revision belongs to. */
export function currentRelease({ status = {} }: Rollout): string | undefined {
  const membership = membershipIn(status);
  return membership?.hash === status.currentPodHash ? membership?.release : undefined;
}

/** The peer that the controller says it waits for, and its words. */
export const holdingPeer = (status: RolloutStatus): AwaitedPeer | undefined =>
  status.abort ? undefined : membershipIn(status)?.awaits;

export const standingIn = (release: string, peer?: Rollout): Standing =>
  standingOn(release, peer && !peer.metadata.deletionTimestamp ? (peer.status ?? {}) : undefined);

export const needsPromote = (peer: Rollout): boolean =>
  Boolean(peer.spec.paused) || (Boolean(peer.status?.pauseConditions?.length) && pauseOf(peer) !== 'Timed');

/** Ends a sentence that begins with the peer's name. */
export function doing(release: string, peer?: Rollout): string {
  const standing = standingIn(release, peer);
  const invalid = findCondition(peer?.status ?? {}, 'InvalidSpec') ? ', and its spec is invalid' : '';
  switch (standing.kind) {
    case 'missing':
      return 'is not found in this namespace, under this controller instance';
    case 'elsewhere':
      return `is on ${standing.release ? `release "${standing.release}"` : 'no release'}${peer?.status?.abort ? ', and is aborted' : ''}${invalid}`;
    case 'went back':
      return 'has gone back to an earlier revision';
    case 'finished':
      return 'has finished this release';
    case 'aborted':
      return standing.followed ? `has followed the abort of ${standing.followed}` : 'is aborted';
    case 'moving': {
      if (standing.index < 0) return `waits for a hook${invalid}`;
      const count = peer?.spec.strategy?.canary?.steps?.length ?? 0;
      const place = standing.index < count ? `at step ${standing.index + 1} of ${count}` : 'past its steps';
      const pause = peer?.status?.pauseConditions?.length ? ', in a timed pause' : '';
      return `is ${place}${peer && needsPromote(peer) ? ', and waits for a promote' : pause}${invalid}`;
    }
  }
}
