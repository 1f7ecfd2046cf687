import assert from 'node:assert/strict';
import { MINUTE } from '../support/release.js';
import { MOVES } from './moves.js';
import { isAsWritten, restsSoundly, staysSilent, watchPromises } from './promises.js';
import { APPS, SharedRoute } from './scene.js';

/** Longer than any backoff, deadline and delay of a history, one after another. */
const TO_REST = 25 * MINUTE;
/** Several times what the longest history needs. */
const MAX_PLANS = 6000;

/** As `play`, for a history of several Rollouts. Each then releases a good image, which must leave the route as written. */
export function playShared(history, { onPlan } = {}) {
  let plans = 0;
  const scene = new SharedRoute(history, scene => {
    scene.controller.onPlan = (plan, knowledge) => {
      assert.ok(++plans < MAX_PLANS, 'promise 8: a hot loop');
      onPlan?.(plan, knowledge, scene);
    };
    watchPromises(scene);
  });
  try {
    for (const [name, ...args] of history.moves) MOVES[name](scene, ...args);
    MOVES.resume(scene);
    restsSoundly(scene.run(TO_REST));
    staysSilent(scene);

    releaseGoodImages(scene);
    restsSoundly(scene);
    isAsWritten(scene);
    staysSilent(scene);
    return scene;
  } catch (error) {
    throw Object.defineProperty(error, 'scene', { value: scene });
  }
}

function releaseGoodImages(scene) {
  for (const app of APPS) {
    MOVES.create(scene, app);
    MOVES.setImage(scene, app, 'good');
  }
  const unfinished = () => APPS.filter(app => scene.rollout(app).status.phase !== 'Healthy');
  scene.run(5 * MINUTE);
  for (let round = 0; round < 4 && unfinished().length > 0; round++) {
    for (const app of unfinished()) MOVES[scene.rollout(app).status.abort ? 'retry' : 'promote'](scene, app);
    scene.run(5 * MINUTE);
  }
  assert.deepEqual(unfinished(), [], 'promise 8: did not converge');
}
