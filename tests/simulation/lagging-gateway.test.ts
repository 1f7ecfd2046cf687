import { Dice } from '../support/dice.js';
import { at, HASH, healthy, MINUTE, SECOND } from './support/release.js';
import { behind, ROUTERS } from './support/routers.js';

/** Generated histories behind a gateway that goes on with the route that it last read, until a move has it read again. */

const { objects, read } = ROUTERS.gateway;
const ROUTE = at(objects[0].resource, objects[0].name);
const REPLICAS = 8;

function play(seed) {
  const { oneOf } = new Dice(seed);
  const steps = [1, 2, 3].flatMap(() => [
    { setWeight: oneOf(10, 25, 50, 75, 100) },
    oneOf({ pause: {} }, { pause: { duration: 5 } }),
  ]);
  const canary = {
    ...behind('gateway'),
    steps,
    ...oneOf({ dynamicStableScale: true }, { scaleDownDelaySeconds: 0 }),
  };
  const release = healthy(
    { replicas: REPLICAS, rollbackWindow: { revisions: 2 }, strategy: { canary } },
    { objects },
  );
  const { server } = release;
  server.update(ROUTE, { spec: { parentRefs: [{ name: 'edge' }] } });

  let inEffect;
  const catchUp = () => {
    inEffect = read(() => server.get(ROUTE)).weights;
    const conditions = [
      { type: 'Accepted', status: 'True', observedGeneration: server.get(ROUTE).metadata.generation },
    ];
    server.update(ROUTE, { status: { parents: [{ parentRef: { name: 'edge' }, conditions }] } });
  };
  catchUp();

  const shortfalls = [];
  release.cluster.controller.onSent = ({ action }) => {
    for (const { metadata, spec } of release.replicaSets) {
      const sides = Object.keys(inEffect).filter(side => release.pinOf(side) === metadata.labels[HASH]);
      const weight = sides.reduce((sum, side) => sum + inEffect[side], 0);
      if (spec.replicas * 100 < REPLICAS * weight)
        shortfalls.push(`${action.rule} leaves ${spec.replicas} pods with weight ${weight}`);
    }
  };
  const setImage = () => release.setImage(oneOf('web:1', 'web:2', 'web:3'));
  const { promote, promoteFull, abort, retry } = release;
  const moves = [catchUp, catchUp, catchUp, setImage, setImage, promote, promote, promoteFull, abort, retry];
  for (let move = 0; move < 25; move++) {
    oneOf(...moves)();
    release.run(oneOf(0, 6, 40) * SECOND);
  }

  release.setImage('web:4').run(0).retry();
  for (let round = 0; round < 20; round++) {
    catchUp();
    if (release.run(MINUTE).status.phase === 'Paused') release.promote();
  }
  return { seed, shortfalls, phase: release.status.phase, sizes: release.sizes, inEffect };
}

test('behind a gateway that lags, no revision has more traffic than pods, and the last update finishes', () => {
  for (let seed = 180; seed < 220; seed++) {
    expect(play(seed)).toEqual({
      seed,
      shortfalls: [],
      phase: 'Healthy',
      sizes: { 'web:4': REPLICAS },
      inEffect: { stable: 100, canary: 0 },
    });
  }
});
