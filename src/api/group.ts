/** What a member of a group stores for its peers to read. It is the message of the condition `Group`. */
import * as t from 'io-ts';
import { jsonIn } from './decode.js';
import { hooksIn, withholdingHook } from './hooks.js';
import { findCondition, isSettled } from './rollout-facts.js';
import type { RolloutStatus } from './schema/rollout-status.js';

const AwaitedPeer = t.type({ name: t.string, note: t.string });
export type AwaitedPeer = t.TypeOf<typeof AwaitedPeer>;

const Membership = t.intersection([
  t.type({
    release: t.string,
    /** The revision that belongs to that release. An undo leaves the release's name as it was. */
    hash: t.string,
  }),
  t.partial({
    /** The peer that holds it, for the commands. No rule reads this. */
    awaits: AwaitedPeer,
    /** While it is aborted: the peer whose abort it followed. */
    followed: t.string,
    /** By peer: the time of an abort that was there already when this attempt began, and that it does not follow. */
    outlasted: t.record(t.string, t.string),
  }),
]);
export type Membership = t.TypeOf<typeof Membership>;

export const membershipIn = (status: RolloutStatus): Membership | undefined =>
  jsonIn(Membership, findCondition(status, 'Group')?.message);

/** Where a member stands on a release, by its stored status. */
export type Standing =
  | { readonly kind: 'missing' | 'went back' | 'finished' }
  | { readonly kind: 'elsewhere'; readonly release?: string }
  /** `at` is undefined until the abort is recorded. */
  | { readonly kind: 'aborted'; readonly at?: string; readonly followed?: string }
  /** It has done the steps before `index`, which is -1 while a hook keeps it from its pods. */
  | { readonly kind: 'moving'; readonly index: number };

export function standingOn(release: string, status: RolloutStatus | undefined): Standing {
  if (!status) return { kind: 'missing' };
  const membership = membershipIn(status);
  if (membership?.release !== release) return { kind: 'elsewhere', release: membership?.release };
  if (membership.hash !== status.currentPodHash) return { kind: 'went back' };
  if (isSettled(status)) return { kind: 'finished' };
  if (status.abort) return { kind: 'aborted', at: status.abortedAt, followed: membership.followed };
  // An abort puts the index back, so one that is retried and yet to be taken up is at the start.
  return {
    kind: 'moving',
    index: withholdingHook(hooksIn(status), status) ? -1 : (status.currentStepIndex ?? 0),
  };
}
