import { DEPLOYMENTS, ROLLOUTS } from '../../../../../src/api/resources.js';
import { condition } from '../../promises/limits.js';
import { at } from '../../release.js';

export const [GROUP, RELEASE] = ['glidepath.dev/group', 'glidepath.dev/release'];

export const memberAt = name => at(ROLLOUTS, name);
/** The object that holds a member's pod template, and so the name of its release. */
export const holderOf = (scene, name) =>
  name === 'web' && scene.rollout.spec.workloadRef ? at(DEPLOYMENTS, name) : memberAt(name);
export const stepsIn = rollout => rollout.spec.strategy.canary?.steps ?? [];
export const peersOf = ({ metadata }) =>
  (metadata.annotations?.[GROUP]?.split(',') ?? []).filter(name => name !== metadata.name);
export const storedIn = (status = {}) => JSON.parse(condition(status, 'Group')?.message ?? '{}');
export const isFinished = (status = {}) => status.stableRS && status.stableRS === status.currentPodHash;

/** The release to which its current revision belongs, if any. */
export function releaseIn(status = {}) {
  const { release, hash } = storedIn(status);
  return hash === status.currentPodHash ? release : undefined;
}

/** How many steps of the release a peer has done. Undefined if it is not taking part. */
export function progressOf(peer, release) {
  if (!peer || peer.metadata.deletionTimestamp || !release || releaseIn(peer.status) !== release)
    return undefined;
  if (isFinished(peer.status)) return Infinity;
  return peer.status.abort ? undefined : (peer.status.currentStepIndex ?? 0);
}
