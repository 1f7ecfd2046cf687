/** A Rollout's state in a word or two. Its row and its own screen both take it from here. */
import type { Rollout } from '../../api/kinds/rollout.js';
import { sizeOf } from '../../api/kinds/stateful-set.js';
import { isSettled } from '../../api/rollout-facts.js';
import { readUnmeasured } from '../../api/stored-texts.js';
import { parseTime } from '../../api/time.js';
import { attentionFor, caseOf, type Attention, type Case, type Concern } from '../explain/attention.js';
import type { Leader } from '../explain/leaders.js';
import { leadersOf } from '../explain/pending.js';
import type { PodFault } from '../explain/pod-causes.js';
import { closedGateOf, gatesOf } from '../gates.js';
import { unseenChange } from '../health.js';
import { runningHook } from '../hooks.js';
import type { State } from '../screens/fleet.js';

/** What is known around a Rollout. What the viewer may not read is left out. */
export interface Surroundings {
  /** From `lastEdit`. */
  readonly editedAt: number;
  /** From `findLeaders`. */
  readonly leaders?: readonly Leader[];
  /** From `faultsIn`. */
  readonly faults?: readonly PodFault[];
}

export function caseFor(
  rollout: Rollout,
  { editedAt, leaders = [], faults = [] }: Surroundings,
  now: number,
): Case {
  const own = leadersOf({ rollout }, leaders);
  // A live screen sees each edit before the controller does, so a controller that holds no Lease must get its time too.
  return caseOf(rollout, { editedAt, leaders: own.length > 0 ? own : undefined, faults }, now);
}

export const UNREADABLE: State = { label: 'Unreadable', tone: 'bad' };

const CONCERN_STATES: Record<Concern, (each: Case) => State> = {
  Unavailable: ({ status }) => ({ label: status.availableReplicas ? 'Short of pods' : 'Down', tone: 'bad' }),
  Unattended: () => ({ label: 'No controller', tone: 'bad' }),
  Unreadable: () => UNREADABLE,
  InvalidSpec: () => ({ label: 'Invalid', tone: 'bad' }),
  StepsBypassed: () => ({ label: 'Steps bypassed', tone: 'bad' }),
  ProgressDeadlineExceeded: () => ({ label: 'Timed out', tone: 'bad' }),
  Stuck: () => ({ label: 'Stuck', tone: 'bad' }),
  Aborted: () => ({ label: 'Aborted', tone: 'bad' }),
  HookFailed: () => ({ label: 'Hook failed', tone: 'bad' }),
  Inconclusive: ({ status }) => ({
    label: readUnmeasured(status) ? 'Not measured' : 'Inconclusive',
    tone: 'waiting',
  }),
  Paused: ({ rollout }) => ({ label: rollout.spec.paused ? 'Paused' : 'Needs a promote', tone: 'waiting' }),
};

export const isRestarting = ({ spec, status }: Rollout): boolean =>
  (parseTime(spec.restartAt) ?? 0) > (parseTime(status?.restartedAt) ?? 0);

function activityOf({ rollout, status, phase }: Case): string {
  if (rollout.metadata.deletionTimestamp) return 'Deleting';
  if (phase === 'Paused') return 'Timed pause';
  if (runningHook(status)) return 'Running a hook';
  if (!status.stableRS) return 'Starting';
  if (unseenChange(rollout)) return 'Updating';
  const gate = closedGateOf(gatesOf(status));
  if (gate) return gate.kind === 'Experiment' ? 'Experimenting' : 'Analysing';
  return isSettled(status) && isRestarting(rollout) ? 'Restarting' : 'Updating';
}

export function stateIn(each: Case, attention: Attention | undefined): State {
  if (attention) return CONCERN_STATES[attention.concern](each);
  const { metadata } = each.rollout;
  if (each.phase !== 'Healthy' || metadata.deletionTimestamp)
    return { label: activityOf(each), tone: 'busy' };
  return sizeOf(each.rollout) === 0
    ? { label: 'Scaled to zero', tone: 'idle' }
    : { label: 'Healthy', tone: 'good' };
}

export function stateOf(rollout: Rollout, surroundings: Surroundings, now: number): State {
  const each = caseFor(rollout, surroundings, now);
  return stateIn(each, attentionFor(each)[0]);
}
