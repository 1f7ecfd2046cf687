import type { Rollout } from '../../api/kinds/rollout.js';
import { WORKLOAD_GENERATION } from '../../api/names.js';
import {
  findCondition,
  hasBeenHealthy,
  hasSeenSpec,
  hasTimedOut,
  isSettled,
  showsAbort,
} from '../../api/rollout-facts.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import { readStored } from '../../api/stored-texts.js';

/** Something that a stored status goes on showing, so that it can still be told after a crash. */
export interface State {
  /** Tells one entry into the state from the next. Undefined when there is none to speak of. */
  identity(status: RolloutStatus): string | undefined;
  /** Whether it is true now. If left out, it is whenever it has an identity. */
  isShown?(status: RolloutStatus): boolean;
  /** It has an identity already, but has yet to come true for the first time. */
  isAhead?(status: RolloutStatus): boolean;
}

/** A first deploy is stable from the start, but has completed only once it has been Healthy. */
const hasCompleted = (status: RolloutStatus) =>
  status.stableRS !== undefined && isSettled(status) && hasBeenHealthy(status);

const identity = (holds: boolean, ...parts: (string | number | null | undefined)[]) =>
  holds ? parts.join(' ') : undefined;

export const STATES: ReadonlyMap<string, State> = new Map(
  Object.entries<State>({
    // Going back to the stable revision releases nothing, so the identity outlives an unfinished update.
    'on-rollout-completed': {
      identity: status => status.stableRS,
      isShown: hasCompleted,
      isAhead: status => !hasBeenHealthy(status),
    },
    'on-rollout-aborted': {
      identity: status =>
        identity(showsAbort(status) && !isSettled(status), status.currentPodHash, status.abortedAt),
      isShown: status => status.abort === true,
    },
    'on-rollout-paused': {
      identity: ({ pauseConditions: [pause] = [], currentPodHash, currentStepIndex }) =>
        identity(pause !== undefined, currentPodHash, currentStepIndex, pause?.startTime),
    },
    'on-progress-deadline-exceeded': {
      identity: status => identity(hasTimedOut(status) && !hasCompleted(status), status.currentPodHash),
    },
    'on-rollout-unavailable': {
      identity: status => identity(readStored(status).outage === 'long', status.stableRS),
    },
  }),
);

/** A finished Rollout that says that it has failed. The next status write heals it. */
export const isFalselyFailed = ({ status }: Rollout): boolean =>
  status !== undefined &&
  hasCompleted(status) &&
  (Boolean(status.abort ?? status.abortedAt) || showsAbort(status) || hasTimedOut(status));

/** Until then, a message would pair the status of one revision with the images of the next. */
export const describesSpec = ({ metadata, status }: Rollout): boolean =>
  status !== undefined &&
  hasSeenSpec({ metadata, status }) &&
  // The annotation stands still while the spec is invalid.
  (status.workloadObservedGeneration === metadata.annotations[WORKLOAD_GENERATION] ||
    findCondition(status, 'InvalidSpec') !== undefined);
