import * as E from 'fp-ts/lib/Either.js';
import { isInconclusive } from '../../../api/rollout-facts.js';
import { failedRunText } from '../../../api/stored-texts.js';
import { normal } from '../../../dsl/action.js';
import { readMetadata } from '../../../dsl/instance.js';
import {
  bindingRuns,
  canaryServiceGap,
  canTellWhatIsDue,
  closedGate,
  dueRuns,
  freeName,
  misledRuns,
  type Due,
} from '../position/gates.js';
import { NO_PAUSE, pauseFor, wasPromoted } from '../position/pause.js';
import { afterReading, decide, firstOf, rule, ruleForEach, send, type Change } from '../world/language.js';
import { ANALYSIS_SLOTS, withEntry, withoutEntries, type Run } from '../world/runs.js';
import type { World } from '../world/world.js';
import { abort } from './commands.js';
import { createRun, followInstance, readsFor, runTarget } from './runs.js';

const titleOf = ({ slot }: Due) =>
  slot === 'experiment' ? 'Experiment analysis' : ANALYSIS_SLOTS[slot].title;
const nameOf = ({ resource, name = '' }: Due) => `${resource.kind} ${name}`;
const withOutcome = (w: World, outcome: Run['outcome']) =>
  dueRuns(w).filter(({ run }) => run?.outcome === outcome);

/** A failure ends the update even while it is paused or its spec is invalid. */
export const abortOnFailure = rule('abort-on-failed-run', {
  when: w => bindingRuns(w).find(({ run }) => run?.outcome === 'failed'),
  because: (_, due) => `${nameOf(due)} has failed`,
  then: (w, due) => [abort(w, failedRunText(titleOf(due), due.run?.message))],
});

/** It is forgotten even while the update is held, and starts afresh once the Service leads to a new pod again. */
export const dropMisledRun = rule('drop-misled-run', {
  when: w => canTellWhatIsDue(w) && misledRuns(w)[0],
  because: (_, due) =>
    `${nameOf(due)} may reach the stable pods, as the canary Service has left the new revision`,
  then: (w, { slot }) => [decide('change-runs', withoutEntries(w.status, [slot]))],
});

/** A run that is due holds the update until it has passed. Either strategy goes on only when none of these fires. */
export const gates = firstOf(
  rule('rerun-inconclusive', {
    when: w => wasPromoted(w) && w.stored.pause?.isInconclusive,
    because: () => 'someone promoted the Rollout after an inconclusive result',
    then: w => {
      const slots = withOutcome(w, 'inconclusive').map(({ slot }) => slot);
      return [decide('change-runs', { ...NO_PAUSE, ...withoutEntries(w.status, slots) })];
    },
  }),
  rule('hold-inconclusive', {
    when: w => dueRuns(w).length > 0 && isInconclusive(w.status),
    because: () => 'a result was inconclusive, so a person must promote or abort',
  }),
  rule('await-canary-service', { when: canaryServiceGap, because: (_, gap) => gap }),
  rule('reserve-run', {
    when: w => dueRuns(w).find(due => due.name === undefined || holderOf(w, due) === 'stranger'),
    because: (_, due) => `${titleOf(due)} is due`,
    then: (w, due) => {
      const cached = [...w.observed.analysisRuns, ...w.observed.experiments].map(
        ({ metadata }) => metadata.name,
      );
      const name = unusedName(w, due, [...cached, due.name ?? '']);
      const sections = { canary: w.status.canary, blueGreen: w.status.blueGreen };
      return afterReading(
        w,
        [{ verb: 'get', target: runTarget(w, { ...due, name }) }],
        [decide('change-runs', withEntry(sections, due.slot, { name, status: 'Pending' }))],
      );
    },
  }),
  ruleForEach('start-run', {
    when: w => dueRuns(w).filter(({ run }) => !run),
    because: (_, due) => `${nameOf(due)} is not running here`,
    then: (w, due) => afterReading(w, readsFor(w, due), [start(w, due)]),
  }),
  rule('pause-on-inconclusive', {
    // A promote that is still to be acted on was meant for the pause before this one.
    when: w => !wasPromoted(w) && withOutcome(w, 'inconclusive')[0],
    because: (_, due) =>
      `${nameOf(due)} ${due.run?.phase === 'Error' ? 'could not measure' : 'is inconclusive'}`,
    then: (w, { slot }) => [
      decide(
        'pause',
        pauseFor(w, slot === 'experiment' ? 'InconclusiveExperiment' : 'InconclusiveAnalysisRun'),
      ),
    ],
  }),
  rule('await-gate', {
    when: closedGate,
    because: (_, due) => `${nameOf(due)} has not passed yet`,
    // The flag of an earlier pause must not later pass for a promote of this gate.
    then: w => (w.status.controllerPause ? [decide('resume', NO_PAUSE)] : []),
  }),
);

const liveMetadata = (w: World, due: Due) => readMetadata(w.observed.memory, runTarget(w, due));

/** An earlier attempt under another controller instance is not in the cache, and its verdict must not count. */
function unusedName(w: World, due: Due, taken: readonly string[]): string {
  const name = freeName(w, due.slot, taken);
  return liveMetadata(w, { ...due, name }) ? unusedName(w, due, [...taken, name]) : name;
}

/** Whose is an object that exists under the run's name, but not in our cache. */
function holderOf(w: World, due: Due): 'us' | 'stranger' | undefined {
  const live = due.run ? undefined : liveMetadata(w, due);
  return live && (live.controller?.uid === w.rollout.metadata.uid ? 'us' : 'stranger');
}

function start(w: World, due: Due): Change {
  const live = liveMetadata(w, due);
  if (live) return followInstance(w, due.resource, live);
  const write = createRun(w, due);
  if (E.isLeft(write))
    return abort(w, `${titleOf(due)} cannot start: ${write.left.field}: ${write.left.message}`);
  return due.slot === 'experiment'
    ? send(write.right, normal('ExperimentCreated', `Created Experiment '${due.name ?? ''}'`))
    : send(write.right);
}
