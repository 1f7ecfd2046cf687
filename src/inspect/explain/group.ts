/** The peer that a member waits for or has followed, and the command that moves that peer. */
import { membershipIn } from '../../api/group.js';
import { ROLLOUTS } from '../../api/resources.js';
import { releaseOf, standingOf, type Peer } from '../../reconcile/rollout/world/group.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { isAborted } from '../commands/abort.js';
import { doing, needsPromote } from '../group.js';
import { waysOut, type Advice } from './advice.js';
import type { Replay } from './replay.js';
import type { Wait } from './waits.js';

/** To the rules, a peer that the user may not read looks missing. */
export const isHidden = (replay: Replay, { rollout }: World, { name }: Peer): boolean =>
  replay.ask({ verb: 'get', target: { resource: ROLLOUTS, namespace: rollout.metadata.namespace, name } })
    .code === 403;

const askOf = (name: string): Advice => ({ purpose: `Ask about ${name}`, args: `explain ${name}` });

function moveOf({ name, rollout }: Peer, isMoving: boolean): Advice[] {
  if (!rollout) return [];
  if (isAborted(rollout)) return [{ purpose: `Retry ${name}`, args: `retry rollout ${name}` }, askOf(name)];
  return isMoving && needsPromote(rollout)
    ? [{ purpose: `Promote ${name}`, args: `promote ${name}` }]
    : [askOf(name)];
}

/** Every peer that holds it, where the rule names only the first. */
export function peerWait(w: World): Partial<Wait> {
  const release = releaseOf(w.observed) ?? '';
  const behind = (w.observed.peers ?? []).flatMap(peer => {
    const standing = standingOf(peer, release);
    const isLevel =
      standing.kind === 'finished' ||
      (standing.kind === 'moving' && standing.index >= (w.status.currentStepIndex ?? 0));
    return isLevel ? [] : { peer, kind: standing.kind };
  });
  return {
    causes: behind.map(
      ({ peer, kind }) =>
        `Rollout ${peer.name} of its group ${doing(release, peer.rollout)}${kind === 'elsewhere' ? `: it has yet to take up release "${release}"` : ''}`,
    ),
    advice: [...behind.flatMap(({ peer, kind }) => moveOf(peer, kind === 'moving')), ...waysOut(w)],
  };
}

/** For an aborted member. */
export function groupAdvice({ status, observed: { peers = [] }, rollout }: World): Advice[] {
  const { followed } = membershipIn(status) ?? {};
  return [
    ...(followed ? [{ purpose: 'See what failed', args: `explain ${followed}` }] : []),
    ...(peers.some(peer => peer.rollout && isAborted(peer.rollout))
      ? [{ purpose: 'Retry the group', args: `retry rollout ${rollout.metadata.name} --group` }]
      : []),
  ];
}
