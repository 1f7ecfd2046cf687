import assert from 'node:assert/strict';
import { MINUTE } from '../support/release.js';
import { MOVES, NEEDS_ROLLOUT } from './moves.js';
import { isHealthy, restsSoundly, staysSilent } from './rest.js';
import { StatefulScene } from './scene.js';
import { watchPromises } from './watch.js';

/** Longer than any backoff, deadline and delay of a history, one after another. */
const TO_REST = 30 * MINUTE;
/** Several times what the longest history needs. */
const MAX_PLANS = 5000;

/** As `play`, for a history of a StatefulSet. `prepare` is given the scene before the first move. */
export function playStateful(history, { onPlan, prepare, ...options } = {}) {
  let plans = 0;
  const scene = new StatefulScene(history, options);
  scene.controller.onPlan = (plan, knowledge) => {
    assert.ok(++plans < MAX_PLANS, 'promise 8: a hot loop');
    onPlan?.(plan, knowledge, scene);
  };
  watchPromises(scene);
  prepare?.(scene);
  try {
    for (const move of [...history.moves, ['heal']]) make(scene, ...move);
    restsSoundly(scene.run(TO_REST));
    staysSilent(scene);
    // A whole further update costs as much as all the moves, so it goes mostly where it may be hard.
    if (!history.endsWithRelease && !/Degraded|Progressing/.test(scene.status.phase)) return scene;
    if (!history.endsWithRelease && scene.status.abort && !scene.pods.includes('!')) return scene;

    releaseGoodImage(scene);
    restsSoundly(scene);
    isHealthy(scene);
    staysSilent(scene);
    return scene;
  } catch (error) {
    throw Object.defineProperty(error, 'scene', { value: scene });
  } finally {
    const { conditions, ...status } = scene.status;
    scene.note(JSON.stringify({ pods: scene.pods, ...status }));
  }
}

function make(scene, name, ...args) {
  scene.note(`move: ${JSON.stringify([name, ...args])}`);
  if (scene.rollout || !NEEDS_ROLLOUT.includes(name)) MOVES[name](scene, ...args);
}

/** A valid spec, a good image and promotes must lead to Healthy. Only bypassed steps take a full promotion. */
function releaseGoodImage(scene) {
  for (const move of [['createRollout'], ['mendSpec'], ['pause', false], ['measure', 'Successful']])
    make(scene, ...move);
  make(scene.run(TO_REST), 'setImage', 'good');
  for (let round = 0; round < 8 && scene.run(TO_REST).status.phase !== 'Healthy'; round++) {
    const { message = '', abort, pauseConditions } = scene.status;
    if (message.includes('StepsBypassed')) make(scene, 'promoteFull');
    else if (abort) make(scene, 'retry');
    else if (pauseConditions) make(scene, 'promote');
  }
}
