import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { targetOf } from '../../../api/object.js';
import { ROLLOUTS } from '../../../api/resources.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { readId, type KubeEvent, type Read, type Request, type Write } from '../../../dsl/action.js';
import type { Call } from '../../../dsl/call.js';
import { rulesFor } from '../../../dsl/rule.js';
import type { World } from './world.js';

/** The words in which the Rollout rules are written. */

/** A change to a revision's object. All of a pass's edits to it become one write. Only a ReplicaSet takes more than annotations. */
export interface Edit {
  readonly kind: 'edit';
  readonly revision: Revision;
  readonly size?: number;
  /** A new size ends a spare pod too. */
  readonly hasSpare?: boolean;
  readonly minReadySeconds?: number;
  /** Undefined removes the annotation. */
  readonly annotations?: Readonly<Record<string, string | undefined>>;
}

/**
 * The moves of an update, each with whether it is stored ahead of its pass's other actions. That suits one that
 * changes what pods and traffic should do, such as a new step: the other actions were planned for the old one.
 */
const GOES_FIRST = {
  start: true,
  'restart-steps': true,
  retry: true,
  rehash: true,
  step: true,
  'change-runs': true,
  promote: true,
  pause: false,
  resume: false,
  abort: false,
  'drop-abort': false,
  'time-out': false,
  'call-plugin': false,
};
export type Move = keyof typeof GOES_FIRST;

/** A move takes effect once it is stored in status. A pass stores at most one. */
export interface Decision {
  readonly kind: 'decide';
  readonly move: Move;
  readonly status: RolloutStatus;
  readonly first: boolean;
  readonly events?: readonly KubeEvent[];
  /** Left out if a person aborted the update. */
  readonly abortCause?: string;
  /** The member of its group whose abort this one follows. */
  readonly followed?: string;
}

export interface Send {
  readonly kind: 'send';
  readonly request: Request;
  readonly events?: readonly KubeEvent[];
  /** Until it is done, the update has not reached users, so the Rollout does not turn Healthy. */
  readonly delaysHealthy?: boolean;
}

/** A call goes on, and its result is kept, only for as long as each plan asks for it. */
export interface Ask {
  readonly kind: 'ask';
  readonly call: Call;
  readonly delaysHealthy?: boolean;
}

export type Change = Edit | Decision | Send | Ask;

export const { rule, ruleForEach, firstOf, allOf, until, onlyIf, andThen } = rulesFor<World, Change>();

export const resize = (set: ReplicaSet, size: number): Edit => ({ kind: 'edit', revision: set, size });

export const annotate = (revision: Revision, annotations: Edit['annotations']): Edit => ({
  kind: 'edit',
  revision,
  annotations,
});

export const send = (request: Request, ...events: KubeEvent[]): Send => ({ kind: 'send', request, events });

export const deliver = (request: Write, ...events: KubeEvent[]): Send => ({
  ...send(request, ...events),
  delaysHealthy: true,
});

export const ask = (call: Call): Ask => ({ kind: 'ask', call });

export const decide = (
  move: Move,
  status: RolloutStatus,
  details: Pick<Partial<Decision>, 'first' | 'events' | 'abortCause'> = {},
): Decision => ({ kind: 'decide', move, status, first: GOES_FIRST[move], ...details });

export const takesUpSpec = (decision?: Decision): boolean =>
  decision?.move === 'start' || decision?.move === 'restart-steps';

export const beginsAttempt = (decision?: Decision): boolean =>
  takesUpSpec(decision) || decision?.move === 'retry';

/** Not yet seen is not deleted: asks the API server first, then makes the changes if they still apply. */
export function afterReading(
  { observed }: World,
  reads: readonly Read[],
  changes: readonly Change[],
): readonly Change[] {
  // What rests on a read that is denied waits, and holds back nothing else.
  if (reads.some(read => read.mayBeDenied && readId(read) in observed.memory.failures)) return [];
  const unread = reads.filter(read => !(readId(read) in observed.memory.replies));
  return unread.length > 0 ? unread.map(read => send(read)) : changes;
}

export const readRollout = ({ rollout }: World): Read => ({
  verb: 'get',
  target: targetOf(ROLLOUTS, rollout),
});

export const pods = (count: number): string => `${count} ${count === 1 ? 'pod' : 'pods'}`;
