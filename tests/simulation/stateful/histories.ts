import { copy } from '../../../src/simulation/json.js';
import { Dice } from '../../support/dice.js';
import { MISTAKES } from './moves.js';

const analysisOf = dice => ({ templates: [{ templateName: dice.oneOf('check', 'check', 'job') }] });

function stepsOf(dice) {
  const gate = () =>
    dice.oneOf(
      [],
      [{ pause: {} }],
      [{ pause: {} }],
      [{ pause: { duration: 20 } }],
      [{ analysis: analysisOf(dice) }],
    );
  const weights = dice.times(dice.oneOf(0, 1, 1, 2, 2, 2, 3), () =>
    dice.oneOf(0, 10, 25, 34, 50, 50, 75, 100),
  );
  return [
    ...(dice.chance(0.1) ? gate() : []),
    ...weights.sort((a, b) => a - b).flatMap(setWeight => [{ setWeight }, ...gate()]),
  ];
}

const tag = dice => dice.oneOf(1, 2, 2, 3, 3, 4, 'bad');
const pod = dice => dice.between(0, 4);
const fault = dice => dice.maybe(0.6, 'lost-request', 'lost-reply', 'late-reply');
const WATCHED = ['Rollout', 'StatefulSet', 'StatefulSet', 'Pod', 'Pod', 'ControllerRevision', 'AnalysisRun'];

/** Each is a weight, the name of a move, how to draw its arguments, and any moves that set the stage for it. */
const ALWAYS = [
  [5, 'setImage', dice => [tag(dice)]],
  [1, 'undo'],
  [5, 'promote'],
  [1, 'promoteFull'],
  [1, 'skipStep'],
  [2, 'abort'],
  [2, 'retry'],
  [4, 'work', dice => [dice.between(1, 5), fault(dice)]],
  [10, 'proceed', dice => [dice.between(1, 12), fault(dice)]],
  [4, 'awaitEviction'],
  [4, 'awaitOpening'],
  [2, 'deliver', dice => [dice.oneOf(1, 3, 1000)]],
  [1, 'reply'],
  [2, 'syncPods'],
  [3, 'crash'],
  [3, 'freeze', dice => [dice.oneOf(1, 6, 6, 90)]],
  [7, 'run', dice => [dice.oneOf(0, 6, 25, 90)]],
];

/** A history takes only some of these groups. With all at once, each would mostly undo the others' work. */
const SOMETIMES = {
  sizes: [
    [6, 'scale', dice => [dice.oneOf(0, 1, 2, 3, 4, 6)]],
    [2, 'setFirstOrdinal', dice => [dice.oneOf(0, 1, 2, 8)]],
    [1, 'setMinReady', dice => [dice.oneOf(0, 10)]],
  ],
  edits: [
    [2, 'pause', dice => [dice.chance(0.5)]],
    [3, 'restart', dice => [dice.oneOf(0, 0, 20)]],
    [2, 'setSteps', dice => [stepsOf(dice)]],
    [3, 'measure', dice => [dice.oneOf('Successful', 'Failed', 'Inconclusive', 'Error')]],
  ],
  mistakes: [
    [4, 'breakSpec', dice => [dice.oneOf(...Object.keys(MISTAKES))]],
    [3, 'mendSpec'],
    [1, 'nameAnother'],
    [3, 'openPartition', dice => [dice.oneOf(0, 0, 2)]],
  ],
  deaths: [
    [6, 'killPod', dice => [pod(dice), dice.maybe(0.4, true)]],
    [2, 'stickNextPod', dice => [dice.oneOf(30, 300)]],
    [2, 'setBudget', dice => [dice.maybe(0.8, 0, 1, 1)]],
  ],
  sickness: [
    [4, 'crashPod', dice => [pod(dice), dice.oneOf(10, 40, 300)]],
    [3, 'sicken', dice => dice.oneOf([pod(dice)], [pod(dice), pod(dice)], [0, 1, 2, 3, 4])],
    [1, 'setImage', () => [6], ['refuseImage'], ['run', 150]],
    [2, 'awaitOpening', undefined, ['sicken', 0], ['setImage', 5], ['run', 55]],
  ],
  views: [
    [4, 'silence', dice => [dice.oneOf(...WATCHED)]],
    [1, 'deny', dice => [dice.oneOf(...WATCHED.slice(1))]],
    [1, 'cut', dice => [dice.oneOf(...WATCHED)]],
    [2, 'resume'],
    [3, 'relist', dice => [dice.maybe(0.6, ...WATCHED)]],
  ],
  lags: [[7, 'lag', dice => [dice.oneOf(2, 10, 40, 200), dice.maybe(0.5, true)]]],
  namesakes: [
    [2, 'deleteRollout'],
    [3, 'createRollout'],
    [1, 'createRollout', undefined, ['deleteRollout']],
    [3, 'loseStatus'],
    [2, 'remakeSet', dice => [dice.oneOf('background', 'orphan', 'restored'), dice.oneOf(0, 2, 8)]],
  ],
};

/** The same seed always gives the same history, as plain data. */
export function statefulHistoryOf(seed) {
  const dice = new Dice(seed, 2);
  const groups = Object.values(SOMETIMES).filter(() => dice.chance(0.33));
  const table = [ALWAYS, ...groups].flat();
  const draw = () => {
    const [, name, argumentsOf, ...before] = dice.weighted(table);
    return [...before, [name, ...(argumentsOf?.(dice) ?? []).filter(value => value !== undefined)]];
  };
  // Most histories begin with an update to a StatefulSet that is up; some interrupt the first deploy.
  const opening = dice.chance(0.9)
    ? [
        ['run', 120],
        ['setImage', tag(dice)],
      ]
    : [];
  const hooks = ['before', 'after', 'on-abort']
    .filter(() => dice.chance(0.6))
    .map(hook => [hook, dice.oneOf('check', 'job')]);
  return copy({
    stateful: true,
    podManagementPolicy: seed % 2 ? 'OrderedReady' : 'Parallel',
    replicas: dice.oneOf(1, 2, 3, 3, 4, 4, 5),
    graceSeconds: dice.oneOf(0, 3, 3, 30),
    minReadySeconds: dice.maybe(0.25, 10),
    firstOrdinal: dice.maybe(0.2, 1, 8),
    partition: dice.maybe(0.4, 0, 0, 1),
    image: dice.maybe(0.04, 'web:bad'),
    budget: dice.maybe(0.25, 1),
    steps: stepsOf(dice),
    analysis: dice.maybe(0.15, analysisOf(dice)),
    hooks: dice.maybe(0.2, hooks),
    spec: {
      progressDeadlineAbort: dice.maybe(0.15, true),
      rollbackWindow: dice.maybe(0.1, { revisions: 2 }),
    },
    moves: [...opening, ...dice.times(dice.between(3, dice.chance(0.1) ? 50 : 16), draw).flat()],
    endsWithRelease: dice.maybe(0.1, true),
  });
}
