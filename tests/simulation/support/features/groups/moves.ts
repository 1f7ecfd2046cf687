import { mingle } from '../mingle.js';
import { GROUP, holderOf, memberAt, RELEASE, stepsIn } from './members.js';

const fault = dice => dice.oneOf(null, null, 'lost-request', 'lost-reply', 'late-reply');
const gap = dice =>
  dice.oneOf([], [], [['proceed', dice.between(1, 8), fault(dice)]], [['run', dice.oneOf(0, 6, 25, 90)]]);

export function draw(history, dice) {
  if (!history.spec.strategy.canary) return undefined;
  const peers = dice.chance(0.2) ? ['api', 'db'] : ['api'];
  const peer = () => dice.oneOf(...peers);
  const member = () => dice.oneOf('web', peer());
  const inAnyOrder = (own, others) =>
    (dice.chance(0.5) ? [own, ...others] : [...others, own]).flatMap(moves => [...moves, ...gap(dice)]);
  const tellAll = command =>
    inAnyOrder(
      [[command]],
      peers.map(name => [['tellPeer', name, command]]),
    );

  let latest = 1;
  /** One new image in six is a fix, or an undo, under the name of the last release. Some peers never come. */
  function release(setImage) {
    if (dice.chance(1 / 6)) return [setImage];
    const name = String(++latest);
    const ship = each => [
      ['nameRelease', each, name],
      ['setPeerImage', each, dice.oneOf(latest, latest, latest, 1)],
    ];
    return inAnyOrder(
      [['nameRelease', 'web', name], setImage],
      peers.filter(() => dice.chance(0.9)).map(ship),
    );
  }
  const moves = history.moves.flatMap(move => {
    if (move[0] === 'setImage') return release(move);
    return ['setSteps', 'setStrategy'].includes(move[0]) && dice.chance(0.8)
      ? [move, ['matchSteps']]
      : [move];
  });
  const abort = () => dice.oneOf(['abort'], ['tellPeer', peer(), 'abort']);
  const table = [
    [4, () => [['run', 25], ...tellAll('promote')]],
    [3, () => [['tellPeer', peer(), dice.oneOf('promote', 'abort', 'retry', 'promoteFull')], ...gap(dice)]],
    [
      4,
      () => [['run', 6], abort(), ...gap(dice), ...tellAll('retry'), ...(dice.chance(0.5) ? [abort()] : [])],
    ],
    [2, () => [['run', 6], ['silence', 'Rollout'], abort(), ['work', 3], ...tellAll('retry'), ['resume']]],
    [2, () => [['setPeerImage', peer(), dice.oneOf(1, 'fix', 'bad')], ...gap(dice)]],
    [1, () => [['pausePeer', peer(), dice.chance(0.7)]]],
    [1, () => [['deletePeer', peer()], ...gap(dice), ...(dice.chance(0.5) ? [['providePeers']] : [])]],
    [2, () => [...(dice.chance(0.5) ? [abort(), ['run', 6]] : []), ['loseStatusOf', member()], ...gap(dice)]],
  ];
  return { ...history, peers, moves: mingle(moves, dice, dice.between(1, 4), table) };
}

const podsOf = (app, tag) => ({
  metadata: { labels: { app } },
  // The scene knows one image that never starts.
  spec: { containers: [{ name: app, image: tag === 'bad' ? 'web:bad' : `${app}:${tag}` }] },
});

/** As many as `web` has. A peer makes no runs, so all those of the scene are still `web`'s. */
const stepsFor = (scene, pause) =>
  stepsIn(scene.rollout).map((_, index) => (index % 2 ? { pause } : { setWeight: 50 }));

function change(scene, name, changes) {
  if (scene.server.get(memberAt(name))) scene.server.update(memberAt(name), changes);
}

const COMMANDS = {
  abort: () => ({ abort: true }),
  retry: () => ({ abort: false }),
  promote: () => ({ pauseConditions: null }),
  promoteFull: status => (status.stableRS === status.currentPodHash ? {} : { promoteFull: true }),
};

export const moves = {
  nameRelease(scene, name, release) {
    const holder = holderOf(scene, name);
    if (scene.server.get(holder))
      scene.server.update(holder, { metadata: { annotations: { [RELEASE]: release } } });
  },
  setPeerImage: (scene, name, tag) => change(scene, name, { spec: { template: podsOf(name, tag) } }),
  tellPeer: (scene, name, command) =>
    change(scene, name, { status: COMMANDS[command](scene.server.get(memberAt(name))?.status ?? {}) }),
  pausePeer: (scene, name, paused) => change(scene, name, { spec: { paused } }),
  deletePeer: (scene, name) => scene.server.get(memberAt(name)) && scene.server.delete(memberAt(name)),
  loseStatusOf: (scene, name) => change(scene, name, { status: null }),
  matchSteps(scene, pause = {}) {
    for (const name of scene.peers)
      change(scene, name, { spec: { strategy: { canary: { steps: stepsFor(scene, pause) } } } });
  },
  providePeers(scene) {
    const release = scene.server.get(holderOf(scene, 'web')).metadata.annotations[RELEASE];
    for (const name of scene.peers.filter(name => !scene.server.get(memberAt(name))))
      scene.server.create(memberAt(name), {
        metadata: { annotations: { [GROUP]: ['web', ...scene.peers].join(), [RELEASE]: release } },
        spec: {
          replicas: 2,
          selector: { matchLabels: { app: name } },
          template: podsOf(name, 1),
          strategy: { canary: { steps: stepsFor(scene, {}) } },
          progressDeadlineSeconds: 60,
          progressDeadlineAbort: scene.rollout.spec.progressDeadlineAbort,
        },
      });
  },
};
