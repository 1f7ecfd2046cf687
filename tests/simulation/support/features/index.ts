import { Dice } from '../../../support/dice.js';
import { comparison } from './comparison/index.js';
import { config } from './config/index.js';
import { groups } from './groups/index.js';
import { hooks } from './hooks/index.js';
import { onError } from './on-error/index.js';
import { restart } from './restart/index.js';
import { surge } from './surge/index.js';

/** What an optional feature brings to the histories. Only `draw` is needed. */
interface Feature {
  /** Returns the history with the feature's moves in it, or nothing if it cannot have the feature. */
  draw(history, dice): object | undefined;
  moves?: object;
  /** The Rollout's annotations that its user writes, and so writes again on a remade one. */
  annotations?: string[];
  /** The kinds that it has the controller watch, for `--restores` to break and list. */
  kinds?: string[];
  /** Runs before the first controller starts. */
  setUp?(scene, history): void;
  /** Whether a pod with this spec cannot turn ready, as things stand. */
  breaksPod?(scene, podSpec): boolean;
  /** What a measurement finds, if the metric is the feature's own. */
  measure?(scene, call, now): object | undefined;
  /** Checks a write that was made for the Rollout. */
  judge?(write): void;
  /** The same, for a write that was made for any Rollout. */
  judgeAny?(write): void;
  /** Whether the update may time out at this write, though it has its pods. */
  isStalled?(write): boolean;
  /** Whether the update may be Progressing at rest. */
  mayWait?(scene): boolean;
  /** The fields for which the Rollout must now be InvalidSpec. */
  mistakes?(scene): string[];
  /** Checks the cluster at rest. */
  atRest?(scene, isInvalid): void;
  /** Undoes what would keep a good image from becoming Healthy. */
  mend?(scene): void;
}

/** Add a new one at the end: each has the stream of dice of its place, so the others' draws stay as they are. */
export const FEATURES: Record<string, Feature> = {
  config,
  hooks,
  surge,
  restart,
  'on-error': onError,
  comparison,
  groups,
};

const SHARE = 1 / 6;
/** The history itself has stream 0, and its restores have 1. */
const FIRST_STREAM = 2;

/** Gives a history each feature by chance, and the `wanted` one whenever it can have it. */
export function withFeatures(plain, seed, wanted?) {
  return Object.entries(FEATURES).reduce((history, [name, feature], index) => {
    const dice = new Dice(seed, FIRST_STREAM + index);
    const drawn = (dice.chance(SHARE) || name === wanted) && feature.draw(history, dice);
    return drawn ? { ...drawn, features: [...(history.features ?? []), name] } : history;
  }, plain);
}

export const featuresOf = ({ features = [] }) => features.map(name => FEATURES[name]);

export const FEATURE_MOVES = Object.assign({}, ...Object.values(FEATURES).map(({ moves }) => moves));
