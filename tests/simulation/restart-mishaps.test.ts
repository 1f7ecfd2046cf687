import { PODS } from '../../src/api/resources.js';
import { play } from './support/play.js';
import { CHECK } from './support/release.js';

const UP = ['run', 30];
const ONE_POD = { replicas: 1, strategy: { canary: {} } };

/** Plays `act` calmly, and again with a crash after each request that it led to. Returns how each play ended. */
function endsOf(history, act, then, endOf) {
  const played = (...moves) => play({ ...history, moves: [...history.moves, act, ...moves, ...then] });
  const calm = played();
  const since = calm.sent.filter(({ at }) => at > calm.sent[0].at + 29_000);
  const crashed = since.flatMap(({ action }, earlier) =>
    ['get', 'list'].includes(action.verb) ? [] : played(['proceed', earlier + 1, 'lost-reply'], ['crash', 0]),
  );
  expect(crashed.length).toBeGreaterThan(4);
  return new Set([calm, ...crashed].map(endOf));
}

/** The fewest pods that were ready at any time after the first one was. */
function fewestReady({ server }) {
  const ready = new Set();
  const counts = server.history
    .filter(({ resource }) => resource.kind === 'Pod')
    .map(({ type, object }) => {
      ready[type !== 'DELETED' && object.status?.conditions ? 'add' : 'delete'](object.metadata.uid);
      return ready.size;
    });
  return Math.min(...counts.slice(counts.indexOf(1)));
}

function endOfRestart(scene) {
  const pods = scene.server.list(PODS);
  const fresh = pods.filter(({ metadata }) => metadata.creationTimestamp >= scene.rollout.spec.restartAt);
  return `${scene.status.phase}, ${fresh.length} of ${pods.length} new, never under ${fewestReady(scene)}`;
}
const RESTARTED = 'Healthy, 1 of 1 new, never under 1';

test('a restart keeps the only pod until its spare is up, whichever write the controller crashes after', () => {
  expect(endsOf({ spec: ONE_POD, moves: [UP] }, ['restart'], [], endOfRestart)).toEqual(new Set([RESTARTED]));
});

test('a controller whose clock is behind does not take the only pod for one that is short of minReadySeconds', () => {
  const moves = [
    UP,
    ['run', 60],
    ['killPod', 0],
    ['run', 45],
    ['restart', -39],
    ['crash', -35],
    ['run', 120],
  ];
  const scene = play({ spec: { ...ONE_POD, minReadySeconds: 20 }, moves });
  const rules = scene.sent.map(({ action }) => action.rule).filter(rule => /spare|evict/.test(rule));
  expect([...new Set(rules)]).toEqual(['add-spare-pod', 'evict-old-pods', 'remove-spare-pod']);
});

test('an Error pauses and a promote measures again, whichever write the controller crashes after', () => {
  const history = {
    spec: { replicas: 1, strategy: { canary: { steps: [{ analysis: CHECK }] } } },
    features: ['on-error'],
    moves: [['setOnError', 'pause'], UP, ['measure', 'Error']],
  };
  const then = [['run', 120], ['measure', 'Successful'], ['promote']];
  const endOf = ({ status, runs }) => [status.phase, ...runs.map(run => run.status.phase)].join();
  expect(endsOf(history, ['setImage', 'web:2'], then, endOf)).toEqual(new Set(['Healthy,Error,Successful']));
});
