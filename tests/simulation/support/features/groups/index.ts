import { atRest, isStalled, judgeAny, mayWait, mistakes } from './checks.js';
import { GROUP, RELEASE } from './members.js';
import { draw, moves } from './moves.js';

function setUp(scene, { peers }) {
  scene.peers = peers;
  scene.annotate({ [GROUP]: ['web', ...peers].join() });
  moves.nameRelease(scene, 'web', '1');
  moves.providePeers(scene);
}

/** The peers get the last release too, with pauses that end by themselves. A blue-green `web` leaves the group. */
function mend(scene) {
  if (scene.rollout.spec.strategy.blueGreen) {
    for (const name of scene.peers) moves.deletePeer(scene, name);
    return void scene.annotate({ [GROUP]: null, [RELEASE]: null });
  }
  moves.providePeers(scene);
  moves.matchSteps(scene, { duration: 10 });
  for (const name of ['web', ...scene.peers]) moves.nameRelease(scene, name, 'good');
  for (const name of scene.peers) {
    moves.pausePeer(scene, name, null);
    moves.setPeerImage(scene, name, 'good');
  }
}

/** One or two more Rollouts, basic canaries, that the same controller runs in a group with `web`. */
export const groups = {
  draw,
  moves,
  annotations: [GROUP, RELEASE],
  setUp,
  mend,
  judgeAny,
  mistakes,
  atRest,
  mayWait,
  isStalled,
};
