/** What a command on one member means for its group. */
import type { Rollout } from '../../api/kinds/rollout.js';
import { currentRelease, holdingPeer, needsPromote, peerNames, standingIn } from '../group.js';
import { isAborted } from './abort.js';

const namesOf = (peers: readonly Rollout[]): string => peers.map(({ metadata }) => metadata.name).join(', ');

/** For a preview, which reads no peer. */
export function groupAhead(order: string, rollout: Rollout): string[] {
  const peers = peerNames(rollout).join(', ');
  if (!peers || !currentRelease(rollout)) return [];
  const sentences: Partial<Record<string, string>> = {
    abort: `Its group follows (${peers}): each member that is still updating to this release is aborted too.`,
    retry: `Only this member is retried. It gets no pod while another of its group (${peers}) is aborted.`,
    promote: `Only this member is promoted. It takes its next step once its group (${peers}) has come as far.`,
    'skip-step': `Only this member skips. It takes its next step once its group (${peers}) has come as far.`,
    'promote-full': `It does not wait for its group (${peers}). Once it has finished, it stays on this release even if they abort.`,
  };
  return [sentences[order] ?? []].flat();
}

/** After a command. `peers` are those that could be read and did not get the command too. */
export function groupRemarks(order: string, rollout: Rollout, peers: readonly Rollout[]): string[] {
  const release = currentRelease(rollout);
  if (!release) return [];
  const { name } = rollout.metadata;
  const that = (...kinds: string[]) => peers.filter(peer => kinds.includes(standingIn(release, peer).kind));
  const say = (some: readonly Rollout[], words: (names: string) => string) =>
    some.length > 0 ? [words(namesOf(some))] : [];
  const hold = holdingPeer(rollout.status ?? {});
  switch (order) {
    case 'Abort':
      return [
        ...say(that('moving', 'aborted'), names => `Its group is aborted with it: ${names}.`),
        ...say(
          that('finished'),
          names => `These have finished release "${release}", and stay on it: ${names}.`,
        ),
      ];
    case 'Retry':
      return say(
        peers.filter(isAborted),
        names =>
          `It waits for the members of its group that are still aborted: ${names}. To retry them all, run \`retry rollout ${name} --group\`.`,
      );
    case 'PromoteFull':
      return say(
        that('moving', 'aborted', 'elsewhere'),
        names => `It does not wait for its group: ${names}.`,
      );
    case 'Promote':
    case 'SkipStep':
      return [
        ...(hold ? [`It goes no further for now: ${hold.note}.`] : []),
        ...say(
          that('moving').filter(needsPromote),
          names =>
            `These members of its group still wait for a promote: ${names}. --group promotes them all.`,
        ),
      ];
    default:
      return [];
  }
}
