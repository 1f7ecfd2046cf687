import * as E from 'fp-ts/lib/Either.js';
import { mingle } from '../mingle.js';

/** Restarts of revisions that have a single pod. Every history has their checks, in `promises/restart.ts`. */

const fault = dice => dice.oneOf(null, 'lost-request', 'lost-reply', 'late-reply');
const skew = dice => dice.oneOf(0, 2, -2, 45, -45);
const image = dice => dice.oneOf('web:1', 'web:2', 'web:3');

const meanwhile = dice =>
  dice.oneOf(
    [['scale', dice.oneOf(0, 1, 2, 3)]],
    [[dice.oneOf('abort', 'promote', 'promoteFull')]],
    [['setImage', image(dice)]],
    [['sicken', image(dice), dice.oneOf(0, 0, 1)]],
    [['killPod', dice.between(0, 3)]],
    [['loseStatus']],
    [['crash', skew(dice)]],
    [
      ['failOver', skew(dice)],
      ['overlap', dice.between(2, 8)],
    ],
    [
      ['failOver', 0],
      ['run', 6],
      ['rivalWorks', 3],
    ],
    [
      ['refusePods', dice.oneOf('evict', 'patch')],
      ['run', dice.oneOf(6, 40)],
    ],
    [['refusePods', null]],
    [['callOffRestart']],
    [['restart', 0]],
  );

function draw(history, dice) {
  const restart = () => [
    ['run', dice.oneOf(6, 12, 25)],
    ...(dice.chance(0.2) ? meanwhile(dice) : []),
    ['restart', dice.oneOf(0, 0, 0, 20)],
    ['proceed', dice.between(1, 14), fault(dice)],
    ...meanwhile(dice),
    ['proceed', dice.between(1, 8), fault(dice)],
  ];
  return {
    ...history,
    spec: { ...history.spec, replicas: dice.oneOf(1, 1, 1, 2, history.spec.replicas) },
    moves: [...mingle(history.moves, dice, dice.between(1, 3), [[1, restart]]), ['refusePods', null]],
  };
}

const REFUSALS = {
  evict: { code: 429, message: "Cannot evict pod as it would violate the pod's disruption budget." },
  patch: { code: 403, message: 'denied by policy' },
};

function setUp(scene) {
  const handle = scene.server.handle.bind(scene.server);
  scene.server.handle = request =>
    request.verb === scene.refusedOnPods && request.target.resource.kind === 'Pod'
      ? E.left(REFUSALS[request.verb])
      : handle(request);
}

const moves = {
  refusePods: (scene, verb) => (scene.refusedOnPods = verb),
  callOffRestart: scene => scene.edit({ restartAt: null }),
};

export const restart = { draw, moves, setUp };
