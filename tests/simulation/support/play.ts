import * as E from 'fp-ts/lib/Either.js';
import assert from 'node:assert/strict';
import { playShared } from '../shared-route/play.js';
import { playStateful } from '../stateful/play.js';
import { MOVES } from './moves.js';
import { hasLostRouter } from './promises/limits.js';
import { isHealthy, restsSoundly, staysSilent } from './promises/rest.js';
import { watchPromises } from './promises/watch.js';
import { MINUTE, SECOND } from './release.js';
import { Scene } from './scene.js';

/** Longer than any backoff, deadline and delay of a history, one after another. */
const TO_REST = 15 * MINUTE;
/** Several times what the longest history needs. */
const MAX_PLANS = 3000;

/**
 * Plays a history with the promises checked after every write, then checks convergence and silence. It throws
 * if one is broken, and the error has the `scene`.
 */
export function play(history, { onPlan, ...options } = {}) {
  if (history.way) return playShared(history, { onPlan });
  if (history.stateful) return playStateful(history, { onPlan, ...options });
  let plans = 0;
  const watch = (controller, scene) => {
    controller.onPlan = (plan, knowledge) => {
      assert.ok(++plans < MAX_PLANS, 'promise 8: a hot loop');
      onPlan?.(plan, knowledge, scene);
    };
    watchPromises(controller, scene);
  };
  const scene = new Scene(history, watch, options);
  try {
    for (const [name, ...args] of history.moves) MOVES[name](scene, ...args);
    MOVES.heal(scene);
    restsSoundly(scene.run(TO_REST));
    staysSilent(scene);
    if (!history.endsWithRelease) return scene;

    releaseGoodImage(scene);
    isHealthy(scene.run(TO_REST));
    staysSilent(scene);
    return scene;
  } catch (error) {
    throw Object.defineProperty(error, 'scene', { value: scene });
  }
}

/** Whatever has happened, a valid spec, a good image and a person's promotes must lead to Healthy. */
function releaseGoodImage(scene) {
  if (hasLostRouter(scene.rollout)) MOVES.setStrategy(scene, scene.lastRouted);
  MOVES.misspellService(scene, false);
  for (const feature of scene.features) feature.mend?.(scene);
  scene
    .edit({ paused: null, progressDeadlineSeconds: 60 })
    .measuring('Successful')
    .setImage('web:good')
    .run(5 * MINUTE);
  for (let round = 0; round < 12 && scene.status.phase !== 'Healthy'; round++) {
    if (scene.status.abort) scene.retry().run(SECOND).promoteFull();
    else if (scene.status.pauseConditions) MOVES.promote(scene);
    else if (round > 5) scene.promoteFull();
    scene.run(5 * MINUTE);
  }
}

/** The error of a history that breaks a promise. Its `kind` is the same for every history that fails that way. */
export function failureOf(history, options?) {
  try {
    play(history, options);
    return undefined;
  } catch (error) {
    return Object.assign(error, { kind: error.message.split('\n')[0] });
  }
}

/** Every request, and how things stood at the end. */
export function transcriptOf({ sent, ending, status: { conditions, ...status }, sizes }) {
  const controllers = [...new Set(sent.map(({ by }) => by).filter(Boolean))];
  const requests = sent.map(({ at, by, action, outcome }) => {
    const who = by ? `controller ${controllers.indexOf(by) + 1}` : 'notifier';
    const what = action.target
      ? `${action.target.resource.kind} ${action.target.name}`
      : action.resource.plural;
    const fate = E.isRight(outcome) ? '' : ` -> ${outcome.left.code}`;
    return `${(at - sent[0].at) / SECOND}s ${who}: ${action.verb} ${what} [${action.rule}] ${action.reason}${fate}`;
  });
  return [...requests, JSON.stringify(ending ?? { sizes, ...status })].join('\n');
}
