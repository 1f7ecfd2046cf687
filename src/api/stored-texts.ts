/**
 * The only place where stored English is read. Argo Rollouts' CRDs would prune a status field of our own, so a few
 * facts that must outlive a restart are kept in messages. These texts are a stored format: reword none, and add none.
 */
import { findCondition, isInconclusive, showsAbort } from './rollout-facts.js';
import type { RolloutStatus, StepPluginStatus } from './schema/rollout-status.js';
import { parseTime } from './time.js';

/** The highest counts that the update has reached in its present step. */
export interface Peak {
  readonly size: number;
  readonly available: number;
  /** Stable's available pods, while the step is waiting for them. */
  readonly stable: number;
}

/** What the messages of a Rollout's conditions have on record. */
export interface Stored {
  /** What the last pause was for, which a promote erases from `pauseConditions`. */
  readonly pause?: { readonly stepIndex?: number; readonly isInconclusive: boolean };
  readonly peak?: Peak;
  /** When the Progressing condition was last renewed. */
  readonly since?: number;
  /** Whether that is the time of the last progress, and not of a wait's start. */
  readonly isClockRunning: boolean;
  /** A finished Rollout has been below its minimum availability since then: `long` once it has been warned of. */
  readonly outage?: 'recent' | 'long';
}

const INCONCLUSIVE = ' on an inconclusive result';
const WAITING = 'Rollout is waiting for ';
const PEAK = /^Furthest progress: (\d+) new pods requested, (\d+) available; (\d+) stable pods back$/;
const STOPS_CLOCK = ['RolloutPaused', 'RolloutAborted', 'NewReplicaSetAvailable', 'ReplicaSetCreateError'];

export const OUTAGE_TEXTS = {
  recent: 'Rollout does not have minimum availability',
  long: 'Rollout has been below its minimum availability for longer than its progress deadline',
};

/** Which Service or subset has traffic and selects no pod, if one does. */
export function readEmptyBackend(status: RolloutStatus): string | undefined {
  const { status: holds, message } = findCondition(status, 'Available') ?? {};
  return holds === 'False' && message?.includes(' selects ') ? message : undefined;
}

export function pauseText(status: RolloutStatus): string {
  const { pauseConditions = [], currentStepIndex } = status;
  const place =
    pauseConditions.length > 0 && currentStepIndex !== undefined ? ` at step index ${currentStepIndex}` : '';
  return `Rollout is paused${isInconclusive(status) ? INCONCLUSIVE : ''}${place}`;
}

export const peakText = ({ size, available, stable }: Peak): string =>
  `Furthest progress: ${size} new pods requested, ${available} available; ${stable} stable pods back`;

export const waitingText = (what: string): string => `${WAITING}${what}`;

export function readStored(status: RolloutStatus): Stored {
  const paused = findCondition(status, 'Paused')?.message ?? '';
  const [, step] = /at step index (\d+)$/.exec(paused) ?? [];
  const pause = { stepIndex: step ? Number(step) : undefined, isInconclusive: paused.includes(INCONCLUSIVE) };
  const [, size, available, stable] = PEAK.exec(findCondition(status, 'Completed')?.message ?? '') ?? [];
  const { reason, message = '', lastUpdateTime } = findCondition(status, 'Progressing') ?? {};
  return {
    pause: step || pause.isInconclusive ? pause : undefined,
    peak: size ? { size: Number(size), available: Number(available), stable: Number(stable) } : undefined,
    since: parseTime(lastUpdateTime),
    isClockRunning: reason !== undefined && !STOPS_CLOCK.includes(reason) && !message.startsWith(WAITING),
    outage: (['recent', 'long'] as const).find(length => OUTAGE_TEXTS[length] === message),
  };
}

// No decision rests on the next kinds of text. `explain` reads them.

const RUN_FAILED = ' phase error/failed';

export const failedRunText = (title: string, message?: string): string =>
  [title + RUN_FAILED, message].filter(Boolean).join(': ');

export const failedPluginText = ({ index, name, message }: StepPluginStatus): string =>
  [`Step Plugin ${index + 1} (${name}) failed`, message].filter(Boolean).join(': ');

const HOOK_FAILED = 'Before hook failed';

export const failedHookText = ({ run, cause = '' }: { run: string; cause?: string }): string =>
  `${HOOK_FAILED} (AnalysisRun ${run}): ${cause}`;

const FOLLOWED = 'Its group is aborted';

export const followedAbortText = (peer: string): string => `${FOLLOWED}, beginning with Rollout ${peer}`;

export const abortText = (revision: number, cause?: string): string =>
  [`Rollout aborted update to revision ${revision}`, cause].filter(Boolean).join(': ');

/** There is no `cause` if a person aborted the update. */
export function readAbort(status: RolloutStatus): { cause?: string; isByRun: boolean } {
  const { message = '' } = findCondition(status, 'Progressing') ?? {};
  const [, cause] = /^Rollout aborted update to revision \d+: (.*)/s.exec(message) ?? [];
  return { cause, isByRun: message.includes(RUN_FAILED) };
}

const UNMEASURED = ' could not measure, and a promote runs it again: ';

export const unmeasuredText = (title: string, error = ''): string => title + UNMEASURED + error;

export const isUnmeasured = (message: string): boolean => message.includes(UNMEASURED);

/** The run whose Error has paused the update, and the message from its error on. The pause's reason does not tell. */
export function readUnmeasured(status: RolloutStatus): { title: string; error: string } | undefined {
  const [before = '', error] = (status.message ?? '').split(UNMEASURED);
  return isInconclusive(status) && error !== undefined
    ? { title: before.split('; ').at(-1) ?? '', error }
    : undefined;
}

export const timeoutText = (name: string, kind = 'ReplicaSet'): string =>
  `${kind} "${name}" has timed out progressing.`;

export const ABORT_CAUSES = [
  'Command',
  'Analysis',
  'Experiment',
  'Plugin',
  'Hook',
  'Group',
  'ProgressDeadline',
  'Other',
] as const;
export type AbortCause = (typeof ABORT_CAUSES)[number];

/** What aborted the update, as one word for programs. Undefined unless an abort is on record. */
export function abortCauseOf(status: RolloutStatus): AbortCause | undefined {
  if (!showsAbort(status)) return undefined;
  const { cause } = readAbort(status);
  if (!cause) return 'Command';
  if (cause.startsWith('Step Plugin ')) return 'Plugin';
  if (cause.startsWith(HOOK_FAILED)) return 'Hook';
  if (cause.startsWith(FOLLOWED)) return 'Group';
  if (cause.startsWith('Experiment analysis')) return 'Experiment';
  if (/^([\w/ -]+ analysis |Metric )/.test(cause)) return 'Analysis';
  return /^(ReplicaSet|ControllerRevision) "[^"]*" has timed out/.test(cause) ? 'ProgressDeadline' : 'Other';
}

/** What stands between a status and Healthy, in the words that Argo Rollouts' clients know. One begins a message. */
export const SHORTFALL_TEXTS = {
  updated: 'more replicas need to be updated',
  available: 'updated replicas are still becoming available',
  cutover: 'active service cutover pending',
  analysis: 'waiting for analysis to complete',
  verification: 'waiting for post-promotion verification to complete',
  old: 'old replicas are pending termination',
  steps: 'waiting for all steps to complete',
};

export function withoutShortfall(message: string): string {
  const [first = '', ...notes] = message.split('; ');
  return Object.values(SHORTFALL_TEXTS).includes(first) ? notes.join('; ') : message;
}

export const failedWriteText = (kind: string, name: string, cause: string): string =>
  `cannot write ${kind} "${name}": ${cause}`;

export const refusedServiceText = (name: string, cause: string): string =>
  `Service "${name}" cannot be changed: ${cause}`;

export const tellsOfFailedWrite = ({ message = '' }: RolloutStatus): boolean =>
  /^cannot write |cannot be changed: /.test(message);

export const unreadSecretText = (name: string, cause: string): string =>
  `cannot read Secret "${name}": ${cause}`;

export const tellsOfUnreadSecret = (message: string): boolean => message.startsWith('cannot read Secret ');

const UNWATCHED = 'the controller cannot watch all that it needs: ';

/** It ends a message. */
export const unwatchedText = (causes: readonly string[]): string => UNWATCHED + causes.join('; ');

/** A message without its `unwatchedText`, and the causes in that. */
export function readUnwatched({ message = '' }: RolloutStatus): { rest: string; cause?: string } {
  const [rest = '', cause] = message.split(UNWATCHED);
  return { rest: rest.replace(/; $/, ''), cause };
}

/** Why an AnalysisRun or an Experiment is Successful without having passed. A gate's verdict rests on these. */
export const UNPROVEN_TEXTS = {
  runTerminated: 'Run Terminated',
  experimentTerminated: 'Experiment terminated',
  notMeasured: 'The experiment ended before every metric had a successful measurement',
};

export const whyUnproven = ({ message }: { readonly message?: string } = {}): string | undefined =>
  Object.entries(UNPROVEN_TEXTS).find(([, text]) => text === message)?.[0];

// `explain --save` reads the rest, to keep our own words in a message and hide those of a metric's back end.

/** What comes before a measurement's error in the message of its AnalysisRun. */
export const QUOTED_ERROR = '"Error Message: ';

/** What comes before a step plugin's own words in a Rollout's message. */
export const QUOTED_PLUGIN = ', and says: ';

const OWN_WORDS =
  /^(received non 2xx response code: \d+|HTTP \d+|request to \S+ failed: (timed out after [\d.]+s|(connect|getaddrinfo|read) E[A-Z_]+( [\w.:-]+)?)|(run|metric) terminated)/i;

const FIGURE = String.raw`[\d.e+-]+`;
const SIDE = String.raw`\d+ of \d+ \(${FIGURE}%\)`;
export const COMPARED_COUNTS = `canary ${SIDE}, baseline ${SIDE}`;

/** How a comparison stands. */
const STANDING = new RegExp(
  String.raw`^(timed out: )?(no data: (total finds no requests to the (canary|baseline)|bad finds no series on either side)|(not enough evidence yet|the canary is|there were too few|the counts decide)[a-z\d .,:()+-]{1,140}: ${COMPARED_COUNTS}$)`,
);

/** The beginning of a measurement's error that holds nothing from the server. It may be empty. */
export const ownWordsIn = (message: string): string =>
  (OWN_WORDS.exec(message) ?? STANDING.exec(message))?.[0] ?? '';

/** Begins the message of a comparison that has data and no verdict, which its Rollout's message repeats. */
export const NEEDS_EVIDENCE = 'not enough evidence yet';

export const gathersEvidence = (message: string): boolean => message.includes(`": ${NEEDS_EVIDENCE} (`);
