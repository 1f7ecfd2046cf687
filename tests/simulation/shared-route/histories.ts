import { copy } from '../../../src/simulation/json.js';
import { Dice } from '../../support/dice.js';
import { APPS, STAGING, WAYS } from './scene.js';

/** Both Rollouts give their added routes the same names, and test for the same header. */
const HEADER_STEP = {
  setHeaderRoute: { name: 'testers', match: [{ headerName: 'x-user', headerValue: { exact: 'beta' } }] },
};
const MIRROR_STEP = { setMirrorRoute: { name: 'shadow', match: [{ method: { exact: 'GET' } }] } };
const EXPERIMENT_STEP = {
  experiment: { duration: '20s', templates: [{ name: 'trial', specRef: 'canary', weight: 10 }] },
};

function canaryOf(dice, features) {
  const offered = (feature, step) => (features.includes(feature) && dice.chance(0.4) ? [step] : []);
  const paused = () => [{ setWeight: dice.oneOf(5, 11, 25, 33, 50, 75, 100) }, { pause: {} }];
  const added = [...offered('headerRoutes', HEADER_STEP), ...offered('mirrorRoutes', MIRROR_STEP)];
  return {
    steps: [
      ...offered('experimentWeights', EXPERIMENT_STEP),
      ...added,
      ...dice.times(dice.between(1, 2), paused).flat(),
    ],
    dynamicStableScale: dice.maybe(0.3, true),
  };
}

const app = dice => dice.oneOf(...APPS);
const tag = dice => dice.oneOf(1, 2, 2, 3, 3, 'bad');
const how = dice => dice.oneOf('edit', 'apply');
const fault = dice => dice.maybe(0.5, 'lost-request', 'lost-reply', 'late-reply');

/** Each is a weight, the name of a move, and how to draw its arguments. */
const ALWAYS = [
  [5, 'setImage', dice => [app(dice), tag(dice)]],
  [5, 'promote', dice => [app(dice)]],
  [1, 'promoteFull', dice => [app(dice)]],
  [3, 'abort', dice => [app(dice)]],
  [2, 'retry', dice => [app(dice)]],
  [2, 'scale', dice => [app(dice), dice.oneOf(1, 2, 4, 7)]],
  [1, 'upgradeChart', dice => [app(dice), dice.oneOf('one', 'two')]],
  [2, 'delete', dice => [app(dice)]],
  [2, 'create', dice => [app(dice)]],
  [2, 'sync'],
  [2, 'addPath', dice => [dice.oneOf('news', 'help'), how(dice)]],
  [6, 'work', dice => [dice.between(1, 5), fault(dice)]],
  [10, 'proceed', dice => [dice.between(1, 10), fault(dice)]],
  [3, 'deliver', dice => [dice.oneOf(1, 3, 1000)]],
  [1, 'reply'],
  [3, 'crash'],
  [1, 'freeze', dice => [dice.oneOf(1, 6)]],
  [1, 'silenceRoutes'],
  [2, 'resume'],
  [6, 'run', dice => [dice.oneOf(1, 6, 25, 90)]],
];
// No multiple of one of these is another: an edit to the number that we have multiplied a weight to would change nothing.
const WITH_LEGACY = [[4, 'setLegacyWeight', dice => [dice.oneOf(7, 13, 41), how(dice)]]];
const WITH_STAGING = [
  [3, 'create', () => [STAGING]],
  [2, 'setImage', dice => [STAGING, tag(dice)]],
  [1, 'abort', () => [STAGING]],
  [1, 'delete', () => [STAGING]],
];

/** The same seed always gives the same history, as plain data. */
export function sharedHistoryOf(seed) {
  const dice = new Dice(seed, 1);
  // In turn, so that even a short run plays every router.
  const way = Object.keys(WAYS)[seed % Object.keys(WAYS).length];
  const { fixture, features } = WAYS[way];
  const can = need => !fixture.cannot?.[need];
  const weights = can('setWeight')
    ? dice.oneOf(
        undefined,
        { web: 80, legacy: 15 },
        { web: 1, api: 1 },
        { web: 60, api: 30, legacy: 10 },
        { web: 3, api: 3, legacy: 4 },
      )
    : undefined;
  const table = [
    ...ALWAYS,
    ...(weights?.legacy ? WITH_LEGACY : []),
    ...(can('elsewhere') && dice.chance(0.5) ? WITH_STAGING : []),
  ];
  const draw = () => {
    const [, name, argumentsOf] = dice.weighted(table);
    return [name, ...(argumentsOf?.(dice) ?? []).filter(value => value !== undefined)];
  };
  const opening = [
    ...APPS.filter(() => dice.chance(0.85)).map(id => ['setImage', id, 2]),
    ['run', dice.oneOf(1, 6, 90, 90)],
  ];
  return copy({
    way,
    weights,
    isQualified: can('qualify') ? dice.maybe(0.4, true) : undefined,
    // The other routers' settings name each rule that is weighed.
    overlaps: way === 'Gateway API' && !weights?.api ? dice.maybe(0.5, true) : undefined,
    canaries: Object.fromEntries(APPS.map(id => [id, canaryOf(dice, features)])),
    moves: [...opening, ...dice.times(dice.between(3, dice.chance(0.1) ? 50 : 16), draw)],
  });
}
