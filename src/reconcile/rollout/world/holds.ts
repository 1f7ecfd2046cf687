import { hasTimedOut } from '../../../api/rollout-facts.js';
import { bypassed } from './bypass.js';
import { absentPeer, slowerPeer } from './group.js';
import { awaitedHook } from './hooks.js';
import { restOfSync } from './rest-of-sync.js';
import type { World } from './world.js';

/**
 * A wait that keeps an update where it is. Scaling and abort still work. From this one entry come the rule
 * that holds the course, the stop of the progress deadline, and the words of `explain`.
 */
export interface Hold {
  readonly name: `hold-${string}`;
  /** Why it applies, if it does. */
  readonly reason: (w: Omit<World, 'holds' | 'held'>) => string | undefined | false;
  /** When it ends by itself, if it does. */
  readonly until?: (w: Omit<World, 'holds' | 'held'>) => number;
  /** Ends the sentence "Rollout is waiting for ...". */
  readonly waitingFor: string;
  /** What happens next, for `explain`. */
  readonly next: string;
  /** The progress deadline starts afresh once it ends. */
  readonly stopsClock: boolean;
  /** Nothing is on its way to end it, so the update can time out. Under any other hold, it cannot. */
  readonly isStall?: true;
  readonly yieldsToFullPromote: boolean;
}

/** Of those that apply, the first is the one that is told of. */
export const HOLDS = [
  {
    name: 'hold-invalid',
    reason: ({ problems: [first] }) => first && `${first.field}: ${first.message}`,
    waitingFor: 'a valid spec',
    next: 'it goes on by itself once that is fixed; the pods that exist keep serving',
    stopsClock: true,
    yieldsToFullPromote: false,
  },
  {
    name: 'hold-unwatched',
    reason: ({ blindSpot }) => blindSpot,
    waitingFor: 'the controller to see all that the update needs',
    next: 'it goes on by itself once that kind can be watched; the pods that exist keep serving',
    stopsClock: true,
    yieldsToFullPromote: false,
  },
  bypassed,
  {
    name: 'hold-paused',
    reason: ({ spec }) => spec.paused && 'spec.paused is set',
    waitingFor: 'someone to resume it',
    next: 'no update moves until then; scaling still works',
    stopsClock: true,
    yieldsToFullPromote: false,
  },
  {
    // At 0 replicas every step is met at once, which must not promote a revision whose pods did not start.
    name: 'hold-at-zero',
    reason: ({ replicas, stage, specChanged, status, stored: { peak } }) =>
      replicas === 0 &&
      (stage === 'updating' || stage === 'aborted') &&
      !specChanged &&
      (hasTimedOut(status) || (peak !== undefined && peak.size > 0 && peak.available === 0)) &&
      "the new revision's pods never came up, and at 0 replicas it cannot show that they do",
    waitingFor: 'a size above 0, or another pod template',
    next: 'once it is scaled up, the update goes on from this step',
    // That would erase the time-out on which it may rest.
    stopsClock: false,
    yieldsToFullPromote: true,
  },
  restOfSync,
  absentPeer,
  awaitedHook,
  slowerPeer,
] as const satisfies readonly Hold[];

export const holdsOn = (w: Omit<World, 'holds' | 'held'>): Hold[] =>
  HOLDS.filter((hold: Hold) => hold.reason(w) && !(hold.yieldsToFullPromote && w.status.promoteFull));
