import { copy } from '../../../src/simulation/json.js';
import { Dice } from '../../support/dice.js';
import { withFeatures } from './features/index.js';
import { specOf, stepsOf, strategyOf, withPlugins } from './specs.js';

const image = dice =>
  dice.oneOf('web:1', 'web:2', 'web:2', 'web:3', 'web:3', 'web:4', 'web:bad', 'web:flaky');
const fault = dice => dice.oneOf(undefined, 'lost-request', 'lost-reply', 'late-reply');
const skew = dice => dice.oneOf(0, 0, 2, -2, 45, -45);
const gap = dice => dice.oneOf(0, 0, 2, 8);
const service = dice => dice.oneOf('stable', 'canary');
const lending = dice => [dice.between(1, 12), dice.between(1, 12)];
const WATCHED = ['Rollout', 'ReplicaSet', 'Service', 'AnalysisRun', 'Experiment', 'Job'];

/** Each is a weight, the name of a move, how to draw its arguments, and any moves that set the stage for it. */
const ALWAYS = [
  [6, 'setImage', dice => [image(dice)]],
  [3, 'scale', dice => [dice.oneOf(0, 1, 2, 4, 4, 7)]],
  [4, 'promote'],
  [1, 'promoteFull'],
  [1, 'skipStep'],
  [2, 'abort'],
  [2, 'retry'],
  [3, 'race', dice => [dice.oneOf('abort', 'promote', 'promoteFull', 'retry', 'skipStep')]],
  [8, 'work', dice => [dice.between(1, 5), fault(dice)]],
  [12, 'proceed', dice => [dice.between(1, 8), fault(dice)]],
  [5, 'deliver', dice => [dice.oneOf(1, 3, 1000, 1000)]],
  [1, 'reply'],
  [2, 'syncPods'],
  [2, 'crash', dice => [skew(dice)]],
  [2, 'freeze', dice => [dice.oneOf(1, 6, 90)]],
  [6, 'run', dice => [dice.oneOf(0, 6, 25, 90)]],
];

const TESTING_CANARY = [
  ['setSteps', [{ setWeight: 50 }, { analysis: { templates: [{ templateName: 'smoke' }] } }]],
  ['setImage', 'web:5'],
  ['awaitRun', 'AnalysisRun'],
];

/** A history takes only some of these groups. With all at once, each would mostly undo the others' work. */
const SOMETIMES = {
  edits: [
    [2, 'pause', dice => [dice.chance(0.5)]],
    [2, 'restart', dice => [dice.oneOf(0, 0, 20)]],
    [1, 'setSteps', dice => [stepsOf(dice)]],
    [2, 'setStrategy', dice => [strategyOf(dice)]],
    [1, 'setOption', dice => [dice.oneOf('selector-policy', 'standard-status'), dice.chance(0.7)]],
  ],
  mistakes: [
    [2, 'breakSpec', dice => [dice.chance(0.5)]],
    [2, 'misspellService', dice => [dice.chance(0.6)]],
    [1, 'takeName', dice => [image(dice)]],
    [0.5, 'delete', () => ['ReplicaSet', 0], ['breakSpec', true]],
    [1, 'refuseRoutes'],
    [2, 'breakTrafficPlugin', dice => [dice.oneOf('missing', 'hangs', 'silent', 'unverified', undefined)]],
    [1, 'heal'],
  ],
  gitOps: [
    [1, 'addHpa'],
    [1, 'dropReplicas'],
    [1, 'annotate', dice => [dice.between(0, 3)]],
    [2, 'unpin', dice => [service(dice)]],
    [2, 'resetRoute'],
    [1, 'deployWith', dice => [dice.oneOf('argocd-controller', 'helm')]],
  ],
  sickness: [
    [4, 'killPod', dice => [dice.between(0, 10)]],
    [2, 'sicken', dice => [image(dice), dice.oneOf(0, 1, 1, 10)]],
  ],
  runs: [
    [4, 'measure', dice => [dice.oneOf('Successful', 'Failed', 'Inconclusive', 'Error')]],
    [2, 'terminate', dice => [dice.oneOf('AnalysisRun', 'Experiment')]],
    [1, 'createRun', dice => [dice.oneOf('check', 'job', undefined)]],
    [0.5, 'createExperiment'],
    [1, 'editExperiment', undefined, ['run', 6]],
    [1, 'breakJobImage', undefined, ['awaitRun', 'Job']],
    [
      0.5,
      'terminate',
      () => ['AnalysisRun'],
      ['createRun', 'job'],
      ['awaitRun', 'Job'],
      ['deny', 'Job'],
      ['run', 0],
    ],
    [1, 'delete', () => ['Job', 0], ['awaitRun', 'Job']],
    [2, 'promote', undefined, ['measure', 'Inconclusive'], ['run', 25]],
    [2, 'lend', lending, ['awaitRun', 'AnalysisRun']],
    [3, 'proceed', dice => [dice.between(1, 8), fault(dice)], ['awaitRun', 'AnalysisRun']],
  ],
  plugins: [
    [
      5,
      'breakStepPlugin',
      dice => [dice.maybe(0.8, 'running', 'fails', 'errors', 'missing', 'hangs', 'disabled')],
    ],
    [6, 'awaitPlugin'],
    ...['abort', 'promoteFull', 'skipStep'].map(command => [1.5, command, undefined, ['awaitPlugin']]),
    [1.5, 'setImage', dice => [image(dice)], ['awaitPlugin']],
    [1.5, 'crash', dice => [skew(dice)], ['awaitPlugin']],
    [1.5, 'retry', undefined, ['awaitPlugin'], ['abort'], ['awaitPlugin']],
    [1, 'setSteps', dice => [withPlugins(dice, stepsOf(dice))], ['awaitPlugin']],
    [1, 'run', () => [25], ['breakStepPlugin', 'fails']],
  ],
  views: [
    [4, 'silence', dice => [dice.oneOf(...WATCHED)]],
    [1, 'silenceRoutes'],
    [1, 'deny', dice => [dice.oneOf('ReplicaSet', 'Service', 'Job')]],
    [2, 'resume'],
    [4, 'relist', dice => [dice.maybe(0.6, ...WATCHED)]],
  ],
  rivals: [
    [3, 'failOver', dice => [skew(dice)]],
    [4, 'rivalWorks', dice => [dice.between(1, 4)]],
    [4, 'overlap', dice => [dice.between(1, 8)]],
    [1, 'lend', lending],
  ],
  namesakes: [
    [1.5, 'remakeRollout', dice => [dice.oneOf('background', 'orphan', 'restored'), gap(dice)]],
    [1, 'remakeService', dice => [service(dice), gap(dice)]],
    [1, 'remakeRoute', dice => [dice.between(0, 1), gap(dice)]],
    [1.5, 'replace', dice => [dice.oneOf('ReplicaSet', 'AnalysisRun'), dice.between(0, 2), gap(dice)]],
    [3, 'delete', dice => [dice.oneOf('ReplicaSet', 'AnalysisRun', 'Experiment', 'Job'), dice.between(0, 2)]],
  ],
  shortcuts: [
    [2, 'deleteStable'],
    [2, 'loseStatus'],
    [1, 'loseStatus', undefined, ['abort'], ['run', 6]],
    // A test of the canary Service loses its pods, or its pin, while it runs.
    [0.7, 'sicken', () => ['web:5', 10], ...TESTING_CANARY],
    [0.3, 'unpin', () => ['canary'], ...TESTING_CANARY],
    // The stable ReplicaSet goes while the one before it has pods, and an invalid spec cannot make it again.
    [
      0.3,
      'scale',
      () => [0],
      ['setImage', 'web:5'],
      ['run', 6],
      ['promoteFull'],
      ['run', 6],
      ['breakSpec', true],
      ['deleteStable'],
    ],
    // An earlier revision is applied again, after a later one has been made stable.
    [
      2,
      'setImage',
      dice => [image(dice)],
      ['abort'],
      ['run', 6],
      ['setImage', 'web:5'],
      ['run', 6],
      ['promoteFull'],
      ['run', 25],
    ],
  ],
  messages: [
    [1, 'subscribe', dice => [dice.oneOf('usual', 'usual', 'custom')]],
    [3, 'sendMessage'],
    [2, 'recordMessages'],
    [1, 'chatIsDown', dice => [dice.chance(0.6)]],
  ],
};

/** Most faults take only a few moves, so most histories are short. A few have up to 60. */
const lengthOf = dice => dice.between(3, dice.chance(0.1) ? 60 : 14);

/** The same seed always gives the same history, as plain data. It has the `feature` if it can. */
export const historyOf = (seed, feature?) => withFeatures(plainHistoryOf(seed), seed, feature);

/** With none of the optional features. */
export function plainHistoryOf(seed) {
  const dice = new Dice(seed);
  const groups = Object.keys(SOMETIMES).filter(() => dice.chance(0.3));
  const table = [ALWAYS, ...groups.map(name => SOMETIMES[name])].flat();
  const draw = () => {
    const [, name, argumentsOf, ...before] = dice.weighted(table);
    const given = argumentsOf?.(dice) ?? [];
    return [...before, [name, ...given.slice(0, given.findLastIndex(value => value !== undefined) + 1)]];
  };
  // Most histories begin with an update to a Rollout that is up; some interrupt the first deploy.
  const opening = dice.chance(0.85)
    ? [
        ['run', 30],
        ['setImage', image(dice)],
      ]
    : [];
  const spec = specOf(dice, groups.includes('runs'));
  const { canary } = spec.strategy;
  if (canary && groups.includes('plugins')) canary.steps = withPlugins(dice, canary.steps);
  const history = copy({
    spec,
    image: dice.maybe(0.05, 'web:bad', 'web:flaky'),
    subscribed: groups.includes('messages') ? dice.maybe(0.7, 'usual') : undefined,
    moves: [...opening, ...dice.times(lengthOf(dice), draw).flat()],
    // A whole further update costs as much as all the moves.
    endsWithRelease: dice.maybe(0.1, true),
    isCharted: dice.maybe(0.1, true),
  });
  return withJobCluster(withVerification(history, dice), dice);
}

/** In some histories with runs, a Job loses its mark, as if Argo Rollouts had made it, and then its run. */
function withJobCluster(history, dice) {
  if (!/"(job|Job)"/.test(JSON.stringify(history)) || dice.chance(0.7)) return history;
  const ending = [
    ['createRun', 'job'],
    ['awaitRun', 'Job'],
    ['unmarkJobs'],
    ['run', 0],
    ['delete', 'AnalysisRun', 0],
  ];
  return { ...history, moves: [...history.moves, ...ending], hasJobCluster: true };
}

/** Half of the histories in which AWS would be asked have it asked, and its answers change along the way. */
function withVerification(history, dice) {
  if (!/"(alb|blueGreen)"/.test(JSON.stringify(history)) || dice.chance(0.5)) return history;
  const verdict = () => dice.oneOf('Verified', 'Verified', 'Pending', 'Unknown', 'Unbound', 'silent');
  const moves = history.moves.flatMap(move => (dice.chance(0.2) ? [['awsSays', verdict()], move] : [move]));
  return { ...history, moves, isVerified: true };
}
