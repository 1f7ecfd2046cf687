import * as E from 'fp-ts/lib/Either.js';
import { CANCELLED, INSTANCE_ID_LABEL, OUR_MANAGER, POD_HASH_LABEL } from '../../../api/names.js';
import { targetOf } from '../../../api/object.js';
import { normal } from '../../../dsl/action.js';
import { editAnnotations, editMap, guardedPatch, set } from '../../../dsl/writes.js';
import { readMetadata } from '../../instance.js';
import { abort } from '../commands.js';
import {
  afterReading,
  allOf,
  decide,
  firstOf,
  onlyIf,
  rule,
  ruleForEach,
  send,
  type Change,
} from '../language.js';
import { NO_PAUSE, pauseFor, wasPromoted } from '../pause.js';
import { DEFAULTS } from '../settings.js';
import { isPausedOnInconclusive } from '../status/notes.js';
import type { World } from '../world.js';
import { createTrial, readsFor, trialTarget } from './create.js';
import {
  canaryServiceGap,
  canTellWhatIsDue,
  closedGate,
  dueTrials,
  freeName,
  misledTrials,
  type Due,
} from './due.js';
import { ANALYSIS_SLOTS, withEntry, withoutEntries } from './slots.js';
import type { Trial } from './trial.js';

const titleOf = ({ slot }: Due) =>
  slot === 'experiment' ? 'Experiment analysis' : ANALYSIS_SLOTS[slot].title;
const nameOf = ({ resource, name = '' }: Due) => `${resource.kind} ${name}`;
const withOutcome = (w: World, outcome: Trial['outcome']) =>
  dueTrials(w).filter(({ trial }) => trial?.outcome === outcome);

/** A failure ends the update even while it is paused or its spec is invalid. */
export const abortOnFailure = rule('abort-on-failed-trial', {
  when: w => withOutcome(w, 'failed')[0],
  because: (_, due) => `${nameOf(due)} has failed`,
  then: (w, due) => [
    abort(w, [`${titleOf(due)} phase error/failed`, due.trial?.message].filter(Boolean).join(': ')),
  ],
});

/** It is forgotten even while the update is held, and starts afresh once the Service leads to a new pod again. */
export const dropMisledTrial = rule('drop-misled-trial', {
  when: w => canTellWhatIsDue(w) && misledTrials(w)[0],
  because: (_, due) =>
    `${nameOf(due)} may reach the stable pods, as the canary Service has left the new revision`,
  then: (w, { slot }) => [decide(withoutEntries(w.status, [slot]), { first: true })],
});

/** Each strategy's course begins with these, and goes on only when none of them fires. */
export const gates = firstOf(
  rule('rerun-inconclusive', {
    when: w => wasPromoted(w) && isPausedOnInconclusive(w.status),
    because: () => 'someone promoted the Rollout after an inconclusive result',
    then: w => {
      const slots = withOutcome(w, 'inconclusive').map(({ slot }) => slot);
      return [decide({ ...NO_PAUSE, ...withoutEntries(w.status, slots) }, { first: true })];
    },
  }),
  rule('hold-inconclusive', {
    when: w =>
      dueTrials(w).length > 0 &&
      w.status.pauseConditions?.some(({ reason }) => reason.startsWith('Inconclusive')),
    because: () => 'a result was inconclusive, so a person must promote or abort',
  }),
  rule('await-canary-service', { when: canaryServiceGap, because: (_, gap) => gap }),
  rule('reserve-trial', {
    when: w => dueTrials(w).find(due => due.name === undefined || holderOf(w, due) === 'stranger'),
    because: (_, due) => `${titleOf(due)} is due`,
    then: (w, due) => {
      const cached = [...w.observed.analysisRuns, ...w.observed.experiments].map(
        ({ metadata }) => metadata.name,
      );
      const name = unusedName(w, due, [...cached, due.name ?? '']);
      const sections = { canary: w.status.canary, blueGreen: w.status.blueGreen };
      return afterReading(
        w,
        [{ verb: 'get', target: trialTarget(w, { ...due, name }) }],
        [decide(withEntry(sections, due.slot, { name, status: 'Pending' }), { first: true })],
      );
    },
  }),
  ruleForEach('start-trial', {
    when: w => dueTrials(w).filter(({ trial }) => !trial),
    because: (_, due) => `${nameOf(due)} is not running here`,
    then: (w, due) => afterReading(w, readsFor(w, due), [start(w, due)]),
  }),
  rule('pause-on-inconclusive', {
    // A promote that is still to be acted on was meant for the pause before this one.
    when: w => !wasPromoted(w) && withOutcome(w, 'inconclusive')[0],
    because: (_, due) => `${nameOf(due)} is inconclusive`,
    then: (w, { slot }) => [
      decide(pauseFor(w, slot === 'experiment' ? 'InconclusiveExperiment' : 'InconclusiveAnalysisRun')),
    ],
  }),
  rule('await-gate', {
    when: closedGate,
    because: (_, due) => `${nameOf(due)} has not passed yet`,
    // The flag of an earlier pause must not later pass for a promote of this gate.
    then: w => (w.status.controllerPause ? [decide(NO_PAUSE)] : []),
  }),
);

const liveMetadata = (w: World, due: Due) => readMetadata(w.observed.memory, trialTarget(w, due));

/** An earlier attempt under another controller instance is not in the cache, and its verdict must not count. */
function unusedName(w: World, due: Due, taken: readonly string[]): string {
  const name = freeName(w, due.slot, taken);
  return liveMetadata(w, { ...due, name }) ? unusedName(w, due, [...taken, name]) : name;
}

/** Whose is an object that exists under the trial's name, but not in our cache. */
function holderOf(w: World, due: Due): 'us' | 'stranger' | undefined {
  const live = due.trial ? undefined : liveMetadata(w, due);
  return live && (live.controller?.uid === w.rollout.metadata.uid ? 'us' : 'stranger');
}

function start(w: World, due: Due): Change {
  const live = liveMetadata(w, due);
  if (live) {
    // The Rollout has moved here from another controller instance, and its trial follows it.
    const label = { [INSTANCE_ID_LABEL]: w.rollout.metadata.labels[INSTANCE_ID_LABEL] };
    return send(
      guardedPatch(
        due.resource,
        { metadata: live },
        OUR_MANAGER,
        editMap('/metadata/labels', live.labels, label),
      ),
    );
  }
  const write = createTrial(w, due);
  if (E.isLeft(write))
    return abort(w, `${titleOf(due)} cannot start: ${write.left.field}: ${write.left.message}`);
  return due.slot === 'experiment'
    ? send(write.right, normal('ExperimentCreated', `Created Experiment '${due.name ?? ''}'`))
    : send(write.right);
}

const notDue = (w: World): Trial[] => {
  const due = dueTrials(w).map(({ trial }) => trial);
  return w.trials.filter(trial => !due.includes(trial) && !trial.metadata.deletionTimestamp);
};

export const trialCleanup = onlyIf(
  w => w.trials.length > 0 && canTellWhatIsDue(w),
  allOf(
    ruleForEach('cancel-trial', {
      when: w => notDue(w).filter(trial => trial.outcome === 'running' && !trial.isEnding),
      because: (_, { resource, metadata }) => `the update no longer needs ${resource.kind} ${metadata.name}`,
      then: (_, trial) => [
        send(
          guardedPatch(trial.resource, trial, OUR_MANAGER, [
            set('/spec/terminate', true),
            ...editAnnotations(trial, { [CANCELLED]: 'true' }),
          ]),
        ),
      ],
    }),
    ruleForEach('prune-trial', {
      when: beyondHistory,
      because: (_, { resource, metadata }) =>
        `${resource.kind} ${metadata.name} is beyond the run history limit, or its revision is gone`,
      then: (_, trial) => [
        send({ verb: 'delete', target: targetOf(trial.resource, trial), uid: trial.metadata.uid }),
      ],
    }),
  ),
);

function beyondHistory(w: World): Trial[] {
  // The run that aborted the update is what a person will want to look at.
  if (w.problems.length > 0 || w.stage === 'aborted') return [];
  const {
    successfulRunHistoryLimit = DEFAULTS.runHistoryLimit,
    unsuccessfulRunHistoryLimit = DEFAULTS.runHistoryLimit,
  } = w.spec.analysis ?? {};
  const hasRevision = ({ metadata }: Trial) =>
    w.replicaSets.some(set => set.hash === metadata.labels[POD_HASH_LABEL]);
  const over = notDue(w)
    .filter(trial => trial.outcome !== 'running')
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  const isSuccessful = (trial: Trial) => trial.phase === 'Successful';
  return over.filter(trial => {
    const peers = over.filter(
      other =>
        other.resource === trial.resource &&
        isSuccessful(other) === isSuccessful(trial) &&
        hasRevision(other),
    );
    return (
      !hasRevision(trial) ||
      peers.indexOf(trial) >= (isSuccessful(trial) ? successfulRunHistoryLimit : unsuccessfulRunHistoryLimit)
    );
  });
}
