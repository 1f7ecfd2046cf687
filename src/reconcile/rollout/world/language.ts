import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { readId, type KubeEvent, type Read, type Request, type Write } from '../../../dsl/action.js';
import { rulesFor } from '../../../dsl/rule.js';
import type { World } from './world.js';

/** The words in which the Rollout rules are written. */

/** A change to one of our ReplicaSets. All of a pass's edits to it become one apply. */
export interface Edit {
  readonly kind: 'edit';
  readonly replicaSet: ReplicaSet;
  readonly size?: number;
  readonly minReadySeconds?: number;
  /** Undefined removes the annotation. */
  readonly annotations?: Readonly<Record<string, string | undefined>>;
}

/** A move of the update itself. It takes effect once it is stored in status; a pass stores at most one. */
export interface Decision {
  readonly kind: 'decide';
  readonly status: RolloutStatus;
  readonly events?: readonly KubeEvent[];
  /**
   * It is stored ahead of this pass's other actions. That suits a decision that changes what pods and traffic
   * should do, such as a new step: the other actions were planned for the old one.
   */
  readonly first?: boolean;
  /** What the conditions and `status.duration` need to know, and the fields above do not say. */
  readonly starts?: 'revision' | 'steps' | 'retry';
  readonly abortCause?: string;
  readonly timedOut?: boolean;
}

export interface Send {
  readonly kind: 'send';
  readonly request: Request;
  readonly events?: readonly KubeEvent[];
  /** Until it is done, the update has not reached users, so the Rollout does not turn Healthy. */
  readonly delaysHealthy?: boolean;
}

export type Change = Edit | Decision | Send;

export const { rule, ruleForEach, firstOf, allOf, until, onlyIf } = rulesFor<World, Change>();

export const resize = (replicaSet: ReplicaSet, size: number): Edit => ({ kind: 'edit', replicaSet, size });

export const annotate = (replicaSet: ReplicaSet, annotations: Edit['annotations']): Edit => ({
  kind: 'edit',
  replicaSet,
  annotations,
});

export const send = (request: Request, ...events: KubeEvent[]): Send => ({ kind: 'send', request, events });

export const deliver = (request: Write, ...events: KubeEvent[]): Send => ({
  ...send(request, ...events),
  delaysHealthy: true,
});

export const decide = (status: RolloutStatus, details: Omit<Decision, 'kind' | 'status'> = {}): Decision => ({
  kind: 'decide',
  status,
  ...details,
});

/** Not yet seen is not deleted: asks the API server first, then makes the changes if they still apply. */
export function afterReading(
  { observed }: World,
  reads: readonly Read[],
  changes: readonly Change[],
): readonly Change[] {
  const unread = reads.filter(read => !(readId(read) in observed.memory.replies));
  return unread.length > 0 ? unread.map(read => send(read)) : changes;
}

export const pods = (count: number): string => `${count} ${count === 1 ? 'pod' : 'pods'}`;
