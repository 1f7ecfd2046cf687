import { isDeepStrictEqual } from 'node:util';
import { notesIn } from '../../api/command-notes.js';
import { HOOK_SETTINGS } from '../../api/hooks.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { REVISION } from '../../api/names.js';
import { targetOf } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import { findCondition, isInconclusive, isSettled } from '../../api/rollout-facts.js';
import { readUnmeasured } from '../../api/stored-texts.js';
import { hasImage } from '../../api/schema/pod.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import type { Operation } from '../../dsl/action.js';
import { pointer, remove, set, test } from '../../dsl/writes.js';
import { holdingPeer } from '../group.js';
import { holdingHook } from '../hooks.js';
import { abortedMeanwhile } from './abort.js';
import { hooksOnPromote } from './hooks.js';
import { hasAnswered, RETRY, statusPatch, superseded, type Order, type Refusal, type Sent } from './order.js';
import type { Patch } from './patch.js';
import { hasSeenEdit } from './pause.js';
import { currentRevision, describeCurrent, hasUnseenEdit, lacksWorkload, type Seen } from './seen.js';
import { isPastLastStep, storedBypass } from './stateful.js';

/** `pause` ends a pause and nothing else, so that a second promote cannot skip the gate that follows it. */
export type PromoteMode = 'pause' | 'step' | 'steps' | 'full';

/** What was reviewed. Any other revision is refused. */
export interface Reviewed {
  readonly revision?: number;
  readonly images?: readonly string[];
}

const VERBS = { pause: 'Promote', step: 'SkipStep', steps: 'SkipStep', full: 'PromoteFull' } as const;

export const promote = (mode: PromoteMode, reviewed: Reviewed = {}): Order => ({
  name: 'promote',
  verb: VERBS[mode],
  isAllOrNone: true,

  plan(seen) {
    if (hasUnseenEdit(seen)) return 'unseen';
    const patches = patchesOf(seen.rollout, mode);
    const wrong = mismatch(seen, reviewed);
    if (patches.length === 0 && isSettled(seen.rollout.status ?? {})) {
      const cause = `has nothing to promote: ${describeCurrent(seen)} is stable`;
      const isMet = mode === 'full' && !wrong && !obstacle(seen, mode);
      return isMet ? { patches, passedOver: cause } : { cause, isIdle: true };
    }
    // Asking for the end twice is no mistake, but a move that cannot be made is.
    const stuck = patches.length === 0 && mode !== 'full' ? noMove(seen, mode) : undefined;
    return obstacle(seen, mode) ?? wrong ?? stuck ?? { patches };
  },

  overtaken(seen, latest) {
    if (isDeepStrictEqual(guardsOf(seen, mode), guardsOf(latest.rollout, mode))) return undefined;
    return { cause: 'moved on or was edited before the promote reached it, and was left alone' };
  },

  judge(sent, latest) {
    const { status = {} } = latest;
    if (status.currentPodHash !== sent.before.status?.currentPodHash) return superseded;
    if (status.abort) return abortedMeanwhile;
    if (sent.before.spec.paused && latest.spec.paused)
      return () => ({ cause: 'has been paused again meanwhile, by a person or a sync' });
    return isTakenUp(sent, latest, mode) ? 'done' : 'waiting';
  },

  report: latest => `${mode === 'full' ? 'fully promoted' : 'promoted'}: ${describeCurrent(latest)}`,

  // Ending the pause for an inconclusive result does not pass its gate.
  remarks: ({ before, after }, latest) => [
    mode === 'pause' &&
      isInconclusive(before.status ?? {}) &&
      `${readUnmeasured(before.status ?? {}) ? 'Its analysis ended in an error' : 'Its result was inconclusive'}, so it is measured again. ${waysToSkip(before)}.`,
    after === before && 'Nothing changed, as it was fully promoted already.',
    isPastLastStep(latest) &&
      !isSettled(latest.status ?? {}) &&
      'No step is left. Once the last pod of the StatefulSet is ready on this revision, no abort can take it back.',
    ...hooksOnPromote(latest),
  ],
});

const POSITION = ['currentStepHash', 'currentStepIndex', 'pauseConditions', 'controllerPause'] as const;

/**
 * Tests that the revision is the one that was seen, and that the spec asks for no other. It does not test the
 * generation, which an autoscaler moves. A workload cannot be tested, but its next revision starts with no promote.
 */
function revisionGuards({ metadata, spec, status = {} }: Rollout): Operation[] {
  const number = metadata.annotations[REVISION];
  return [
    ...(['template', 'workloadRef'] as const).map(field => test(`/spec/${field}`, spec[field])),
    ...(number ? [test(pointer('metadata', 'annotations', REVISION), number)] : []),
    test('/status/currentPodHash', status.currentPodHash),
    test('/status/abort', status.abort),
  ];
}

/** Tests that the update is where it was seen. A full promotion holds from any step of the same revision. */
const guardsOf = (rollout: Rollout, mode: PromoteMode): Operation[] => [
  ...revisionGuards(rollout),
  ...(mode === 'full' ? [] : POSITION).map(field => test(`/status/${field}`, rollout.status?.[field])),
];

const stepCount = ({ spec }: Rollout): number => spec.strategy?.canary?.steps?.length ?? 0;

/** The edits to status that promote a Rollout as it was seen. */
function statusEdits(rollout: Rollout, mode: PromoteMode): Operation[] {
  const { status = {} } = rollout;
  const steps = stepCount(rollout);
  if (isSettled(status) && !status.pauseConditions?.length) return [];
  if (mode === 'full') return status.promoteFull ? [] : [set('/status/promoteFull', true)];

  const index = status.currentStepIndex ?? 0;
  const goTo = (step: number) => (index < steps ? [set('/status/currentStepIndex', step)] : []);
  const isPaused = Boolean(status.pauseConditions?.length);
  const endPause = isPaused ? [remove('/status/pauseConditions')] : [];
  if (mode === 'pause') return endPause;
  // Left in place, the pause for an inconclusive result would hold the next gate too. Ended alone, it runs this one again.
  const overrule =
    isInconclusive(status) && index < steps ? [...endPause, set('/status/controllerPause', false)] : [];
  return [...overrule, ...goTo(mode === 'step' ? index + 1 : steps)];
}

/** A manual pause is ended last, so that a refused patch of status leaves it in place. */
function patchesOf(rollout: Rollout, mode: PromoteMode): Patch[] {
  const edits = statusEdits(rollout, mode);
  const resume: Patch = {
    target: targetOf(ROLLOUTS, rollout),
    type: 'json',
    body: [
      test('/metadata/uid', rollout.metadata.uid),
      ...revisionGuards(rollout),
      set('/spec/paused', false),
    ],
  };
  return [
    ...(edits.length > 0 ? [statusPatch(rollout, [...guardsOf(rollout, mode), ...edits])] : []),
    ...(rollout.spec.paused ? [resume] : []),
  ];
}

const heldBy = ({ name, note }: { name: string; note: string }, lead: string): Refusal => ({
  cause: `${lead}: ${note}`,
  hint: `It goes on once ${name} does, and \`explain\` says what moves that. To finish without the group, add --full`,
  isIdle: true,
});

/** What no promote gets past. */
function obstacle(seen: Seen, mode: PromoteMode): Refusal | undefined {
  const { status = {} } = seen.rollout;
  const invalid = findCondition(status, 'InvalidSpec');
  if (status.abort && !isSettled(status))
    return { cause: `has aborted its update to ${describeCurrent(seen)}`, instead: RETRY };
  if (invalid) return { cause: `cannot move until its spec is valid. ${invalid.message}` };
  const bypass = storedBypass(seen.rollout);
  if (bypass && mode !== 'full')
    return { cause: `can take no step. ${bypass}`, hint: 'For a full promotion, add --full' };
  // The step that it would skip may not have begun, and it would wait all the same.
  const peer = holdingPeer(status);
  if (peer && (mode === 'step' || mode === 'steps'))
    return heldBy(peer, 'skips no step while it waits for its group');
  const hasNoSteps = stepCount(seen.rollout) === 0 && (mode === 'step' || mode === 'steps');
  return hasNoSteps ? { cause: 'has no steps to skip' } : undefined;
}

function mismatch(seen: Seen, { revision, images = [] }: Reviewed): Refusal | undefined {
  if (revision === undefined && images.length === 0) return undefined;
  const current = currentRevision(seen);
  // Unlike a promote of status, the end of a manual pause would hold for an edit that is yet to be taken up.
  const isBlind =
    lacksWorkload(seen) && (seen.rollout.spec.paused === true || (images.length > 0 && !current.template));
  if (isBlind) return { cause: 'cannot be checked, as the workload in its workloadRef cannot be read' };
  if (revision !== undefined && current.number !== revision)
    return { cause: `is at ${describeCurrent(seen)}, not at revision ${revision}` };
  const missing = images.filter(image => !hasImage(current.template ?? {}, image));
  return missing.length > 0
    ? { cause: `is at ${describeCurrent(seen)}, which does not run ${missing.join(' or ')}` }
    : undefined;
}

function noMove(seen: Seen, mode: PromoteMode): Refusal {
  const { rollout } = seen;
  const { status = {} } = rollout;
  if (mode !== 'pause')
    return { cause: `has no step left to skip in its update to ${describeCurrent(seen)}` };
  const hook = holdingHook(status);
  if (hook)
    return {
      cause: `has no pause to end: its update to ${describeCurrent(seen)} waits for its ${hook.hook} hook, which no promote skips`,
      hint: `To skip the hook, remove the annotation ${HOOK_SETTINGS[hook.hook]}`,
    };
  const peer = holdingPeer(status);
  if (peer) return heldBy(peer, 'has no pause to end, and waits for its group');
  const state = isJustPromoted(status) ? 'has just been promoted' : 'is moving';
  return {
    cause: `has no pause to end: its update to ${describeCurrent(seen)} ${state}`,
    hint: waysToSkip(rollout),
  };
}

const waysToSkip = (rollout: Rollout): string =>
  stepCount(rollout) > 0
    ? 'To skip its step unmeasured, add --skip-current-step; to skip all that remains, add --full'
    : 'To skip all that remains unmeasured, add --full';

/** A promote clears the conditions, and the controller then clears the flag. */
const isJustPromoted = ({ controllerPause, pauseConditions }: RolloutStatus): boolean =>
  controllerPause === true && !pauseConditions?.length;

function isTakenUp(sent: Sent, latest: Rollout, mode: PromoteMode): boolean {
  const { before, after } = sent;
  const { status = {} } = latest;
  // A promote stays stored until the peer that holds the update lets it go on.
  if (mode === 'pause' && !before.spec.paused && holdingPeer(status)) return true;
  if (mode === 'pause' && isJustPromoted(status)) return false;
  if (before.spec.paused) return hasSeenEdit(sent, latest);
  if (hasAnswered(sent, latest)) return true;
  if (after !== before) return false;
  // Nothing was sent, since a full promotion was stored earlier or the update has finished.
  const isPastSteps = (status.currentStepIndex ?? 0) >= stepCount(latest) && !status.pauseConditions?.length;
  // While a hook holds the update, the controller's only answer is to take the note.
  const hasNoMove = isPastSteps || holdingHook(status) !== undefined;
  return isSettled(status) || (hasNoMove && !notesIn(status).some(({ verb }) => verb === 'PromoteFull'));
}
