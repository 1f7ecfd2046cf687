import { membershipIn } from '../../../api/group.js';
import { OF_RELEASE } from '../../../api/names.js';
import { ROLLOUTS } from '../../../api/resources.js';
import { followedAbortText } from '../../../api/stored-texts.js';
import { standingOf, type Peer } from '../world/group.js';
import { afterReading, annotate, rule } from '../world/language.js';
import type { World } from '../world/world.js';
import { abort } from './commands.js';

/**
 * Members are retried one by one, so a retry must not be undone by an abort that is about to be lifted. Therefore it
 * follows only an abort that began with that peer, and after this attempt did.
 */
function abortedPeer({ observed, stage, status }: World): Peer | undefined {
  const own = observed.peers && stage === 'updating' ? membershipIn(status) : undefined;
  if (!own || own.hash !== status.currentPodHash) return undefined;
  return observed.peers?.find(peer => {
    const standing = standingOf(peer, own.release);
    return (
      standing.kind === 'aborted' &&
      standing.at &&
      !standing.followed &&
      standing.at !== own.outlasted?.[peer.name]
    );
  });
}

export const abortWithGroup = rule('abort-with-group', {
  when: abortedPeer,
  because: (_, { name }) => `Rollout ${name} of its group is aborted`,
  then: (w, { name }) =>
    afterReading(
      w,
      [{ verb: 'get', target: { resource: ROLLOUTS, namespace: w.rollout.metadata.namespace, name } }],
      [{ ...abort(w, followedAbortText(name)), followed: name }],
    ),
});

export const markRelease = rule('mark-release', {
  isBookkeeping: true,
  when: ({ observed, status, current }) => {
    const own = observed.peers && membershipIn(status);
    const isDue =
      own && current?.hash === own.hash && current.metadata.annotations[OF_RELEASE] !== own.release;
    return isDue && { current, release: own.release };
  },
  because: () => 'the mark tells which revision belongs to the release, should status be lost',
  then: (_, { current, release }) => [annotate(current, { [OF_RELEASE]: release })],
});
