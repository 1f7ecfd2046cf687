/** Why a row needs a person, or what it waits for, in a sentence for someone who never uses kubectl. */
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { findCondition, isSettled } from '../../api/rollout-facts.js';
import { QUOTED_ERROR, readUnmeasured, SHORTFALL_TEXTS, withoutShortfall } from '../../api/stored-texts.js';
import type { Attention, Case } from '../explain/attention.js';
import { closedGateOf, gatesOf } from '../gates.js';
import { unseenChange } from '../health.js';
import { holdingHook, runningHook } from '../hooks.js';
import { stepOf } from '../step.js';
import { isRestarting } from './state.js';

function asSentence(text: string): string {
  const trimmed = text.trim();
  // A field's path or another name keeps its spelling.
  const begun = trimmed.replace(/^[a-z](?=[a-z]*[ ,])/, letter => letter.toUpperCase());
  return /[.!?]$/.test(begun) ? begun : `${begun}.`;
}

const times = (count: string) => (count === '1' ? 'once' : `${count} times`);

/** The controller's stored texts keep the words that Argo Rollouts' clients know. Each of these says one plainly. */
const PLAIN_WORDS: readonly (readonly [RegExp | string, (...groups: string[]) => string])[] = [
  [/^Experiment analysis phase error\/failed/, () => 'the experiment failed'],
  [/^[\w/ -]+ analysis phase error\/failed/, () => 'an analysis failed'],
  [
    /Metric ("[^"]*") assessed Failed due to failed \((\d+)\) > failureLimit \((\d+)\)/,
    (name = '', count = '', limit = '') =>
      `the metric ${name} failed ${times(count)}${limit === '0' ? '' : `, and may fail only ${times(limit)}`}`,
  ],
  [
    /Metric ("[^"]*") assessed Error due to consecutiveErrors \((\d+)\) > consecutiveErrorLimit \(\d+\)/,
    (name = '', count = '') =>
      `the metric ${name} could not be measured${count === '1' ? '' : ` ${count} times in a row`}`,
  ],
  // It cannot fail once it has begun, so a long message is read only once.
  [new RegExp(`${QUOTED_ERROR}(.*?)"?$`, 's'), (message = '') => message],
  [
    /(?:ReplicaSet|ControllerRevision) "[^"]*" has timed out progressing\.?/,
    () => 'the update made no progress before its deadline',
  ],
  [/^Failed to create new replica set/, () => 'Kubernetes refused the new revision'],
  [/^(\d+ of \d+) pods available/, (count = '') => `it has ${count} pods available`],
  [/^no progress/, () => 'it is making no progress'],
  ['its latest spec', () => 'its latest change'],
  [/Lease \S+ was (?:last renewed|given up)(?: at \S+)?/, () => 'the controller seems to have stopped'],
  [
    'its deletion waits for finalizers',
    () => 'it is being deleted, but another program has yet to let go of it',
  ],
  ['rollout is restarting', () => 'its pods are being restarted'],
  [SHORTFALL_TEXTS.updated, () => 'it has yet to get all its new pods'],
  [SHORTFALL_TEXTS.available, () => 'some of its pods are not ready'],
  [SHORTFALL_TEXTS.cutover, () => 'traffic has yet to switch to the new revision'],
  [SHORTFALL_TEXTS.old, () => 'its old pods have yet to stop'],
  [SHORTFALL_TEXTS.steps, () => 'its step has yet to end'],
];

const plainly = (text: string): string =>
  PLAIN_WORDS.reduce(
    (said, [stored, plain]) =>
      said.replace(stored, (_, ...groups: unknown[]) => plain(...groups.map(String))),
    text,
  );

export const unreadableCause = (problem: string): string => asSentence(`it cannot be read: ${problem}`);

/** A row has room for few lines, and the path of a field would fill them. */
const fieldLast = (problem: string): string => problem.replace(/^(spec\S*): ([^;]*)$/, '$2 (at $1)');

function concernText({ rollout, status }: Case, { concern, cause, step }: Attention): string {
  switch (concern) {
    case 'Paused':
      if (rollout.spec.paused) return 'someone paused it, and no update goes on until it is resumed';
      return step
        ? `step ${step.number} waits for someone to promote it`
        : 'the new revision is in preview, and waits for someone to promote it';
    case 'Inconclusive': {
      const outage = readUnmeasured(status);
      if (outage)
        return `the metrics could not be measured, so someone must promote or abort: ${plainly(outage.error)}`;
      const isExperiment = status.pauseConditions?.some(({ reason }) => reason === 'InconclusiveExperiment');
      return `${isExperiment ? 'the experiment' : 'an analysis'} neither passed nor failed, so someone must promote or abort`;
    }
    case 'InvalidSpec':
      return `its settings have a mistake: ${fieldLast(cause.replace(/^The Rollout "[^"]*" is invalid: /, ''))}`;
    default:
      return plainly(cause);
  }
}

export const causeOf = (each: Case, attention: Attention): string => asSentence(concernText(each, attention));

function timedPause({ rollout, status }: Case): string {
  const { canary, blueGreen } = rollout.spec.strategy ?? {};
  const length =
    canary?.steps?.[status.currentStepIndex ?? 0]?.pause?.duration ?? blueGreen?.autoPromotionSeconds;
  if (length === undefined) return 'a timed pause to end';
  return `a pause of ${length}${/^\d+$/.test(String(length)) ? 's' : ''} to end`;
}

function awaited(each: Case): string {
  const { rollout, status, phase } = each;
  if (rollout.metadata.deletionTimestamp) return 'its deletion to finish';
  if (unseenChange(rollout)) return 'the controller to take up the latest change';
  if (phase === 'Paused') return timedPause(each);
  if (status.abort) return 'the abort to finish';
  const hook = holdingHook(status) ?? runningHook(status);
  if (hook) return `its ${hook.hook} hook`;
  const gate = closedGateOf(gatesOf(status));
  if (gate) return gate.kind === 'Experiment' ? 'the experiment to end' : 'an analysis to pass';
  if (isRestarting(rollout)) return 'its pods to be restarted';
  if (findCondition(status, 'TargetGroupsVerified')?.status === 'False') return 'the load balancer to follow';

  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, currentStepIndex = 0 } = status;
  const pods = isSettled(status) ? 'its pods to be ready' : 'the new pods to be ready';
  if (availableReplicas < replicas || (updatedReplicas === 0 && !stepOf(rollout))) return pods;
  const step = stepOf(rollout) && rollout.spec.strategy?.canary?.steps?.[currentStepIndex];
  if (namesStatefulSet(rollout.spec) && !step?.plugin)
    return step ? "this step's pods" : 'the last pods to be replaced';
  if (step) return step.plugin ? 'a plugin to finish' : "this step's pods and traffic";
  const [shortfall] = (status.message ?? '').split('; ');
  if (shortfall === SHORTFALL_TEXTS.old) return 'the old pods to stop';
  return shortfall === SHORTFALL_TEXTS.updated || shortfall === SHORTFALL_TEXTS.available
    ? pods
    : 'all traffic to reach the new revision';
}

/** Of a Rollout that goes on by itself. What the controller has to add comes after it. */
export function waitIn(each: Case): string {
  const { rollout, status } = each;
  const isCurrent = !unseenChange(rollout) && each.phase === 'Progressing';
  const [first = '', ...rest] = (status.message ?? '').split('; ');
  const isSaid = first === 'rollout is restarting' || first === 'the update is being aborted';
  const note = isCurrent ? (isSaid ? rest.join('; ') : withoutShortfall(status.message ?? '')) : '';
  return [`Waiting for ${awaited(each)}.`, note && asSentence(note)].filter(Boolean).join(' ');
}
